package optimize

import (
	"fmt"
	"math"
	"slices"
)

// Far from the origin, rounding x keeps it off the floor of a narrow, curved valley. The Hessian there differs from
// the floor's by more than its least eigenvalue, so Newton's step says nothing of how far the floor sinks.

// grain returns the share of the greatest curvature that rounding x may blur, or zero if that does not matter.
// The costs are what rounding each coordinate may add to f.
func (r *Run) grain(at *Point, costs []float64) float64 {
	cost, f, fall := maxAbs(costs), math.Abs(at.F), math.Abs(r.start.F-at.F)
	if !r.bends.any || cost <= max(r.settings.Tol, DefaultTol)*f || f+cost <= unprovable*fall {
		return 0
	}
	// That is about the spacing of x as a share of the way that the run has come, in f or in x.
	j := costliest(costs)
	share := max(math.Sqrt(cost/(f+fall)), epsilon*math.Abs(at.X[j]/(at.X[j]-r.start.X[j])))
	return min(8*share, 0.5) // a run may end several spacings off
}

// tooCoarse returns the ending that names the coordinate whose rounding costs most.
func (r *Run) tooCoarse(at *Point, costs []float64) error {
	j := costliest(costs)
	return &ending{Stalled, fmt.Sprintf("float64 is too coarse near %.3g to place %s; measure it from a nearer origin",
		at.X[j], r.problem.name(j))}
}

func costliest(costs []float64) int { return max(slices.Index(costs, maxAbs(costs)), 0) }
