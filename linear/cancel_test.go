package linear

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAFitStopsWhereverItIsCancelled(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	tall, classes := simulate(rng, Softmax, 300, 20)
	wide, wideClasses := simulate(rng, Softmax, 30, 300)
	for name, c := range map[string]struct {
		data    Data
		penalty Penalty
		solver  Solver
	}{
		"Hessians":      {Data{X: dense(tall), Y: classes}, Penalty{L2: 1e-4}, Newton},
		"wide":          {Data{X: dense(wide), Y: wideClasses}, Penalty{L2: 1e-4}, NewtonCG},
		"dense lasso":   {Data{X: dense(tall), Y: classes}, Penalty{L1: 1e-3}, Auto},
		"lasso, blocks": {Data{X: sparse(tall), Y: classes}, Penalty{L1: 1e-3}, Auto},
	} {
		for asked := int64(0); ; asked += 1 + asked/8 {
			ctx := &fuse{Context: t.Context()}
			ctx.left.Store(asked)
			result, err := must(NewFitter(t.Context(), c.data, Options{Family: Softmax, Solver: c.solver})).FitPenalty(ctx, c.penalty)
			if ctx.left.Load() >= 0 {
				break
			}
			if !errors.Is(err, context.Canceled) || result.Status != optimize.Interrupted {
				t.Fatalf("%s, after %d looks at the context: %s, %v", name, asked, result.Status, err)
			}
		}
	}
}
