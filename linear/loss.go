package linear

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// A Loss is a family's loss on checked data, for a model that finds its scores
// in some other way, as a network does. It is safe for concurrent use.
type Loss struct {
	X       matrix.Matrix // the rows whose weight is not zero
	Weights []float64     // theirs, summing to one
	// Mean and Deviation describe the columns, and Shift is what a linear model takes off them.
	Mean, Deviation, Shift []float64

	// Intercept is the best constant score for each output. Scores are measured from Center.
	Intercept []float64
	Center    float64
	// Spread is the size of amounts about Center, and 1 for classes and counts.
	Spread float64
	// Reach is how far scores must go from Center. It is Spread, unless Huber's δ is small: Spread is the root of a loss.
	Reach float64
	Delta float64 // of [Huber], or the width over which the corner of [Quantile]'s loss is rounded

	family family.Loss
}

// Loss returns the fitter's loss.
func (f *Fitter) Loss() *Loss {
	o := f.objective
	l := &Loss{
		X: f.x, Weights: o.Weights, Mean: f.moments.Mean, Deviation: f.moments.Deviation, Shift: o.Design.Shift,
		Intercept: o.Base.Intercept, Center: o.Base.Center, Spread: 1, family: o.Loss,
	}
	if family.Of(f.options.Family).Link == family.Identity && o.Base.Loss > 0 {
		l.Spread = math.Sqrt(2 * o.Base.Loss)
	}
	l.Reach = l.Spread
	if o.Base.Delta > 0 {
		l.Delta, l.Reach = o.Base.Delta, max(l.Spread, o.Loss.Rows().MedianSize())
	}
	if o.Base.Width > 0 {
		l.Delta, l.Reach = o.Base.Width, max(o.Base.Width, o.Loss.Rows().MedianSize())
	}
	return l
}

// Evaluate returns the weighted sum of some rows' losses, and replaces their
// scores by its slopes. It leaves in state, which is as long as scores, what [Loss.HessianTimes] needs.
func (l *Loss) Evaluate(rows []int, scores, state []float64) float64 {
	return family.Partial(l.family, rows, 1).Evaluate(l.batch(rows, scores, state))
}

// HessianTimes replaces changes in some rows' scores by the changes that they make in the slopes.
func (l *Loss) HessianTimes(rows []int, changes, state []float64) {
	family.Partial(l.family, rows, 1).HessianTimes(l.batch(rows, changes, state))
}

func (l *Loss) batch(rows []int, scores, state []float64) (design.Batch, design.Mat) {
	n, k := len(rows), len(l.Intercept)
	scratch := make([]float64, 2*n)
	return design.Batch{End: n, Z: kernel.Wrap(n, k, scores), Scratch: [2][]float64{scratch[:n], scratch[n:]}}, kernel.Wrap(n, k, state)
}
