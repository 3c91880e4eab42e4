package proxnewton

import (
	"context"
	"iter"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A damping adds curvature to the rows of a quadratic model. A row that is
// predicted with certainty has next to none, so the model would let its score
// run any distance the wrong way, and the line search would cut the whole step.
// It fades as steps are taken whole, which leaves Newton's method.
type damping struct {
	// least is, for each output and row of a loss that saturates, the curvature
	// that recent steps met there. In text, a few long documents meet it all.
	least [][]float64
	floor float64 // for every row, as a share of the baseline's curvature
}

// rows yields the rows and their weights, until ctx ends.
func (w *workingSet) rows(ctx context.Context) iter.Seq2[int, float64] {
	const between = 1024 // rows from one look at ctx to the next
	return func(yield func(int, float64) bool) {
		for i, weight := range w.Weights {
			if i%between == 0 && ctx.Err() != nil || !yield(i, weight) {
				return
			}
		}
	}
}

// observe records the secants of a whole step, which took the rows' slopes from before to where they are.
func (d *damping) observe(ctx context.Context, w *workingSet, before [][]float64) {
	const short, long, noticed = 2, 100, 1e-3 // changes in a score, and a fall in probability
	if d.least == nil {
		d.least = w.vectors()
	}
	for i, weight := range w.rows(ctx) {
		// Under softmax a score counts against those of the classes that lost probability.
		lost, origin, top := 0.0, 0.0, math.Inf(-1)
		for k := 0; w.Outputs > 1 && k < w.Outputs; k++ {
			top = max(top, w.change[k][i])
			if fall := before[k][i] - w.slopes[k][i]; fall > 0 {
				lost += fall
				origin += fall / lost * (w.change[k][i] - origin)
			}
		}
		for k, least := range d.least {
			least[i] /= 2
			fall := before[k][i] - w.slopes[k][i]
			if change := math.Abs(w.change[k][i] - origin); change > short {
				if secant := math.Abs(fall) / weight / min(change, long); secant > least[i] {
					least[i] = secant
				}
			}
			// A class that lost its probability also counts against the one whose score rose most.
			// The winner's own curvature holds nothing once it has all the probability.
			if behind := top - w.change[k][i]; behind > short && fall > noticed*weight {
				least[i] = max(least[i], fall/weight/min(behind, long))
			}
		}
	}
}

// adapt learns from a step that was halved so many times.
func (d *damping) adapt(w *workingSet, halvings int) {
	tolerated, fitted := 0, w.value/w.Base.Size
	if w.Base.Saturates {
		tolerated = 4
	}
	switch {
	case halvings > tolerated:
		d.floor = min(max(d.floor, 1e-6*fitted)*math.Ldexp(1, min(2*(halvings-tolerated), 10)), 0.5)
	case halvings > 0:
	case d.floor > 1e-8*fitted:
		d.floor /= 8
	default:
		d.floor = 0
	}
}

// apply changes the working set's curvature.
func (d *damping) apply(ctx context.Context, w *workingSet) {
	c := w.curvature
	switch {
	case c.Constant:
	case c.P == nil:
		kernel.Axpy(d.floor*w.Base.Curvature, w.Weights, c.H[0])
		for _, least := range d.least {
			for i, weight := range w.Weights {
				c.H[0][i] = max(c.H[0][i], weight*least[i])
			}
		}
	case d.least != nil:
		for i, weight := range w.rows(ctx) {
			sum := 0.0
			for k, p := range c.P {
				p[i] = max(p[i], d.least[k][i], d.floor/float64(w.Outputs))
				sum += p[i]
			}
			for k, p := range c.P {
				p[i] /= sum
				c.H[k][i] = weight * p[i]
			}
		}
	}
}
