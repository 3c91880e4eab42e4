package linear

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// Options describe a model and how to fit it. Only Family is required.
type Options struct {
	Family      Family
	NoIntercept bool
	// Standardize marks the features whose coefficients are penalised in units
	// of their column's standard deviation. Nil marks none.
	Standardize []bool
	// Factors multiply each feature's penalties, and 0 leaves it free. Nil is all ones.
	Factors []float64
	// Lower and Upper bound each feature's coefficients, in the data's own
	// units. They must allow 0, and may be infinite. Nil is no bound.
	Lower, Upper []float64
	// Delta is the residual at which [Huber] turns straight. By default it is
	// 1.345 times a robust standard deviation of the residuals.
	Delta float64
	// Impute lets NaN stand for a missing value, which takes its column's mean.
	Impute bool
	Solver Solver // defaults to [Auto]
	Tuning Tuning
	Seed   uint64 // for sampling rows; it changes the route and not the optimum
	// Settings has the tolerance on the relative gap. By default a small
	// unpenalised fit goes on to [optimize.RoundingFloor].
	Settings optimize.Settings
}

func (o Options) check(features int) error {
	if o.Standardize != nil && len(o.Standardize) != features {
		return fmt.Errorf("there are %d features and Standardize marks %d", features, len(o.Standardize))
	}
	if !(o.Delta >= 0 && o.Delta <= largest) {
		return fmt.Errorf("the Huber δ is %v, and it must be above 0 and at most %g", o.Delta, largest)
	}
	for _, list := range []struct {
		name     string
		values   []float64
		from, to float64
	}{{"penalty factor", o.Factors, 0, largest}, {"lower bound", o.Lower, math.Inf(-1), 0}, {"upper bound", o.Upper, 0, math.Inf(1)}} {
		if list.values != nil && len(list.values) != features {
			return fmt.Errorf("there are %d features and %d %ss", features, len(list.values), list.name)
		}
		for j, value := range list.values {
			if !(value >= list.from && value <= list.to) {
				return fmt.Errorf("the %s of feature %d is %v, and it must be from %v to %v", list.name, j, value, list.from, list.to)
			}
		}
	}
	return nil
}

// nonsmooth reports whether a fit is beyond the smooth solvers' proof.
func (o Options) nonsmooth(p Penalty) bool {
	return p.L1 > 0 || o.Lower != nil || o.Upper != nil || p.L2 > 0 && slices.Contains(o.Factors, 0) || o.Solver == ProxNewton
}

// A Penalty is L2/2·‖W‖² + L1·‖W‖₁: ridge, the lasso, or with both the elastic net.
type Penalty struct{ L1, L2 float64 }

func (p Penalty) check() error {
	for _, size := range []float64{p.L1, p.L2} {
		if !(size >= 0) || math.IsInf(size, 1) {
			return fmt.Errorf("the penalty is %v, and it must be finite and not negative", size)
		}
	}
	return nil
}
