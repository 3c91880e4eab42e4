package optimize

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// openSpans checks the spans, and makes Load return coordinates for the methods that want those.
func (b *batches) openSpans(n int) error {
	if b.Spans == nil {
		return nil
	}
	if len(b.Spans) < 2 || b.Spans[0] != 0 || b.Spans[len(b.Spans)-1] != n || !slices.IsSorted(b.Spans) {
		return fmt.Errorf("the spans must rise from 0 to %d", n)
	}
	var coordinates []int
	b.loadSpans = b.Load
	b.Load = func(terms []int) []int {
		spans := b.loadSpans(terms)
		if len(spans) == len(b.Spans)-1 && len(coordinates) == n {
			return coordinates
		}
		coordinates = coordinates[:0]
		for _, s := range spans {
			for j := b.Spans[s]; j < b.Spans[s+1]; j++ {
				coordinates = append(coordinates, j)
			}
		}
		return coordinates
	}
	return nil
}

// spanAdam is [adam] for coordinates that age together, which lets it use vector instructions and every core.
type spanAdam struct {
	*adam
	first, second []float64
	moves, last   []int // for each span: how many steps have moved it, and which did last
}

func newSpanAdam(a *adam) *spanAdam {
	a.Load = a.loadSpans
	return &spanAdam{adam: a}
}

func (a *spanAdam) restart(x []float64) {
	n, spans := len(x), len(a.Spans)-1
	a.x, a.grad, a.first, a.second = slices.Clone(x), make([]float64, n), make([]float64, n), make([]float64, n)
	a.steps, a.moves, a.last = 0, make([]int, spans), make([]int, spans)
}

func (a *spanAdam) remember(m *memory) {
	keepAll(m, "x", a.x)
	keep(m, "steps", &a.steps)
	keepAll(m, "first", a.first)
	keepAll(m, "second", a.second)
	keepAll(m, "moves", a.moves)
	keepAll(m, "last step", a.last)
}

func (a *spanAdam) epoch(step float64) ([]float64, error) {
	return a.walk(func(spans []int) {
		kernel.Divide(context.TODO(), len(spans), len(a.x)/(len(a.Spans)-1)*len(spans), func(from, to int) {
			for _, s := range spans[from:to] {
				a.move(s, step)
			}
		})
	})
}

func (a *spanAdam) move(s int, step float64) {
	from, to := a.Spans[s], a.Spans[s+1]
	if from == to {
		return
	}
	missed := float64(a.steps - a.last[s])
	a.moves[s], a.last[s] = a.moves[s]+1, a.steps
	firstOfOnes, rootOfOnes := 1-math.Pow(a.beta1, float64(a.moves[s])), math.Sqrt(1-math.Pow(a.beta2, float64(a.moves[s])))
	kernel.AdamStep{
		Gain: 1 / a.unit, Ridge: missed * a.Ridge[from] / a.unit, Beta1: a.beta1, Beta2: a.beta2,
		Rate: step * a.Scale[from] * rootOfOnes / firstOfOnes, Tiny: adamTiny * rootOfOnes,
	}.Apply(a.x[from:to], a.grad[from:to], a.first[from:to], a.second[from:to])
}

// watch evaluates the end of an epoch, with no gradient if nothing needs one.
func (b *batches) watch(x []float64) (at *Point, err error) {
	r := b.run
	if b.Value == nil || r.settings.MinGradient > 0 {
		return r.Monitor(x)
	}
	at = &Point{X: x, source: &r.whole}
	r.account.excuse(func() { at.F, err = b.Value(x) })
	if err != nil {
		return nil, fmt.Errorf("evaluating the function: %w", err)
	}
	if at.smooth = at.F; at.F < r.lowest.F && at.finite() {
		r.lowest = at
	}
	return at, nil
}
