package linear

import (
	"context"
	"math"
)

// Penalties returns two landmarks for a search over the penalty. At largest
// there is next to no fit. By decisive even the feature in the smallest units
// is nearly free, so a rise in held-out loss below it is due to overfitting,
// and no feature is still waiting for its turn.
func (f *Fitter) Penalties(ctx context.Context) (largest, decisive float64, err error) {
	o := &f.objective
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
	gain, decisive := 0.0, math.Inf(1) // a penalty λ lets the loss fall by gain/λ at most
	for j := range o.design.Scale {
		unit := f.penaltyUnit(j)
		if unit == 0 {
			continue
		}
		for _, g := range start.grad[j*o.outputs : (j+1)*o.outputs] {
			gain += g / unit * g / unit / 2
		}
		// At this penalty the feature's coefficient is halved. One that is
		// mostly zero is judged by the rows that have it.
		halving := o.base.curvature / unit / unit
		largest, decisive = max(largest, 100*halving), min(decisive, halving/density[j]/10)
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
