package proxnewton

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/optimize"
)

// A Fold is a solver under its next penalty, and the point that it has reached.
type Fold struct {
	*Solver
	X   []float64
	Tol float64
	// Proven says that X is within a relative gap of Tol.
	Proven bool

	inSet  evaluation // at X, with the gradient in the working set alone
	ids    []int      // the working set
	slopes [][]float64
}

// Advance solves the working set of each fold, and then checks all the features for them all in one pass. Their designs
// must be [design.Shareable]. Each keeps about so many bytes, as in [Solver.Trim].
func Advance(ctx context.Context, folds []Fold, bytes int) error {
	n := len(folds)
	designs, weights, slopes, errs := make([]*design.Design, n), make([][]float64, n), make([][][]float64, n), make([]error, n)
	kernel.Parallel(ctx, n, func(m int) {
		f := &folds[m]
		errs[m] = f.advance(ctx)
		designs[m], weights[m], slopes[m] = f.Design, f.Weights, f.slopes
		f.Trim(bytes)
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	grads := design.MulTogether(ctx, designs, weights, slopes)
	if err := ctx.Err(); err != nil {
		return err
	}
	kernel.Parallel(ctx, n, func(m int) { errs[m] = folds[m].complete(ctx, grads[m]) })
	return cmp.Or(errs...)
}

func (f *Fold) advance(ctx context.Context) error {
	at, err := f.At(ctx, f.X)
	if err != nil {
		return err
	}
	if f.X, err = f.improve(ctx, f.X, at.Grad, f.Tol, 0); err != nil {
		return err
	}
	w := &f.set
	f.inSet.f, f.slopes = w.loss, w.slopes
	for at, v := range w.variables {
		f.inSet.f += f.L2[v.ID/f.Outputs] * w.x[at] * w.x[at] / 2
		f.ids, f.inSet.grad = append(f.ids, v.ID), append(f.inSet.grad, v.Slope)
	}
	return nil
}

// complete corrects the shared pass's gradient, and tries the proof. A coefficient outside the set keeps the steepest
// slope that the product's error allows, which serves the proof as well if the penalty holds it at zero.
func (f *Fold) complete(ctx context.Context, grad []float64) error {
	doubtful := slices.DeleteFunc(f.Candidates(1, f.X, grad), func(id int) bool {
		_, inSet := slices.BinarySearch(f.ids, id)
		return inSet || id >= len(f.Design.Scale)*f.Outputs || math.Abs(grad[id]) <= f.L1(id/f.Outputs)
	})
	columns := f.set.columnsOf(ctx, doubtful)
	if err := ctx.Err(); err != nil {
		return err
	}
	for at, id := range doubtful {
		grad[id] = columns[at].Dot(f.slopes[id%f.Outputs])
	}
	for at, id := range f.ids {
		grad[id] = f.inSet.grad[at]
	}
	f.known = evaluation{x: f.X, grad: grad, l2: f.L2, f: f.inSet.f, leastLasso: f.Lasso}

	p := f.Known(ctx, f.X, f.known.f, grad)
	bound := proof.BySlopes(p)
	f.Proven = bound.Gap <= cmp.Or(f.Tol, optimize.DefaultTol)*bound.Objective && proof.CheckFreeFeatures(p) == nil
	f.solved = f.solved && !f.Proven
	return nil
}
