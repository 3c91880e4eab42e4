package linear

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/spd"
)

// Penalties returns two landmarks for a search over the penalty. At largest
// there is next to no fit. By decisive even the feature in the smallest units,
// or most like the others, is nearly free: a rise in held-out loss below it is
// due to overfitting, and no feature is still waiting for its turn.
func (f *Fitter) Penalties(ctx context.Context) (largest, decisive float64, err error) {
	o := &f.objective
	release, err := f.reserve(ctx, o, Auto)
	if err != nil {
		return 0, 0, err
	}
	defer release()
	o.penalty = f.penalties(0)
	start, err := o.at(ctx, o.baselinePoint())
	if err != nil {
		return 0, 0, err
	}
	o.latest = nil
	density, err := o.design.Density(ctx, o.weights)
	if err != nil {
		return 0, 0, err
	}
	novelty, err := o.novelty(ctx)
	if err != nil {
		return 0, 0, err
	}
	gain, decisive := 0.0, math.Inf(1) // a penalty λ lets the loss fall by gain/λ at most
	for j := range o.design.Scale {
		unit := f.penaltyUnit(j) * math.Sqrt(f.factor(j))
		if unit == 0 {
			continue
		}
		for _, g := range start.grad[j*o.outputs : (j+1)*o.outputs] {
			gain += g / unit * g / unit / 2
		}
		// At this penalty the feature's coefficient is halved. One that is
		// mostly zero is judged by the rows that have it.
		halving := o.base.Curvature / unit / unit
		largest, decisive = max(largest, 100*halving), min(decisive, halving*o.grip()*novelty[j]/density[j]/10)
	}
	if start.f > 0 {
		largest = max(largest, gain/(0.01*start.f))
	}
	if largest == 0 { // no penalty makes any difference
		return 1, 1, nil
	}
	const most = 1e280
	return min(largest, most), min(max(decisive, 1/most), largest, most), nil
}

// novelty returns the share of each column's variance that the earlier columns
// do not explain, as for an end time beside a start time. It is 1 for a column
// that they determine exactly, and for all if there are too many to factor.
func (o *objective) novelty(ctx context.Context) ([]float64, error) {
	n, width := o.design.AllRows(), o.design.Width()
	novelty := slices.Repeat([]float64{1}, width)
	if width > 1000 || n < 2*width { // in wide data, chance alone explains every column
		return novelty, nil
	}
	var sample design.Sample
	for row := range o.design.Rows() {
		if uniform(o.seed, o.design.Share().First+row)*float64(n) < float64(20*width+1000) {
			sample.Add(row, o.weights[row])
		}
	}
	gram, err := o.design.Gram(ctx, sample, false)
	if err != nil {
		return nil, err
	}
	// A determined column's pivot is made of the shift alone, and grows with it.
	factor, _, err := spd.Factor(ctx, gram, leastShift)
	if err != nil {
		return nil, err
	}
	shifted, _, err := spd.Factor(ctx, gram, 10*leastShift)
	if err != nil {
		return nil, err
	}
	for j := range novelty {
		if pivot := factor.Row(j)[j]; shifted.Row(j)[j] < 1.5*pivot {
			novelty[j] = min(pivot*pivot/gram.Row(j)[j], 1)
		}
	}
	return novelty, nil
}

// grip is the share of the baseline's curvature that holds the rows at their distance from it.
// It is small if Huber's δ is, and a penalty must then be as much smaller to leave a feature free.
func (o *objective) grip() float64 {
	if delta := o.base.Delta; delta > 0 && o.base.Loss > 0 {
		return min(delta*delta/o.base.Loss, 1)
	}
	return 1
}
