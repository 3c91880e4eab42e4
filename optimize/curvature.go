package optimize

import (
	"math"
	"math/rand/v2"
	"slices"
)

// curvature examines the Hessian at a point, in units that do not depend on the user's.
// It is all that [stationarity] and the [secondLook] have of a run.
type curvature struct {
	f      *evaluator
	scales *scales
	seed   uint64
	random *rand.Rand
}

// clearCurvature is a share of the greatest eigenvalue that errors in a Hessian do not reach.
const clearCurvature = 1e-4

// differenceError is the relative error of a Hessian product by differences.
const differenceError = 1e-7

// rowNorms estimates the norm of each row of the Hessian in the given units, from its products with random signs.
func (c curvature) rowNorms(at *Point, units []float64) []float64 {
	const products = 3
	hessian, random := c.f.hessian(at), seeded(c.seed)
	norms, v, product := make([]float64, len(units)), make([]float64, len(units)), make([]float64, len(units))
	for range products {
		for j, unit := range units {
			v[j] = math.Copysign(unit, random.Float64()-0.5)
		}
		hessian(product, v)
		for j, p := range product {
			norms[j] = math.Hypot(norms[j], p*units[j])
		}
	}
	return norms
}

// equilibrate returns units in which the function curves about alike along every axis, and zero for the fixed
// coordinates. Otherwise the steepest would hide the rest from [CG] and [Lanczos].
func (c curvature) equilibrate(at *Point, fixed []int) []float64 {
	const chance, maxRounds = 100, 6 // random signs alone may spread the estimates by that factor
	units := c.scales.sizes(at)
	zeroAt(units, fixed)
	for range maxRounds {
		norms := c.rowNorms(at, units)
		most := maxAbs(norms)
		if !slices.ContainsFunc(norms, func(n float64) bool { return n > 0 && n < most/chance }) {
			break
		}
		for j, n := range norms {
			if factor := math.Sqrt(most / n); isFinite(factor) {
				units[j] *= factor
			}
		}
	}
	return units
}

// least returns the direction of least curvature, one search length long, and that curvature as a share of the greatest.
func (c curvature) least(at *Point) (d []float64, share float64) {
	fixed, start := c.f.stronglyActive(at), randomNormal(c.random, len(at.X))
	zeroAt(start, fixed)
	units := c.equilibrate(at, fixed)
	// A descent that took long shows a wide spectrum, which takes Lanczos's method longer too.
	products := min(max(fewVariables, int(c.f.account.passes()/8)), lanczosLimit(len(units)))
	method := Lanczos{Tol: 1e-3, Start: start, MaxIterations: products}
	if at.Hessian == nil {
		method.noise = differenceError
	}
	s := c.f.extremes(method, inUnits(c.f.hessian(at), units), len(units))
	greatest := orOne(math.Abs(s.Greatest.Value))
	// An entry that is within the vector's error would only add curvature, and hide a fall of the third order.
	doubt := min(100*s.Least.Residual/greatest+1e-8, 1e-3*maxAbs(s.Least.Vector))
	d = make([]float64, len(units))
	for j, entry := range s.Least.Vector {
		if !(math.Abs(entry) < doubt) {
			d[j] = units[j] * entry
		}
	}
	return scaled(1/orOne(c.scales.inSearchLengths(at, d)), d), s.Least.Value / greatest
}

// Far from the origin, rounding x keeps it off the floor of a narrow, curved valley. The Hessian there differs from
// the floor's by more than its least eigenvalue, so Newton's step says nothing of how far the floor sinks.

// roundingError returns the share of the greatest curvature that rounding x may blur, or zero if that does not matter.
// The costs are what rounding each coordinate may add to f.
func (c curvature) roundingError(at *Point, costs []float64) float64 {
	start := c.scales.start
	cost, f, fall := maxAbs(costs), math.Abs(at.F), math.Abs(start.F-at.F)
	if !c.scales.linearity.shortened || cost <= max(c.scales.tol, DefaultTol)*f || f+cost <= roundingGain*fall {
		return 0
	}
	// That is about the spacing of x as a share of the distance travelled, in f or in x.
	j := largestAt(costs)
	share := max(math.Sqrt(cost/(f+fall)), epsilon*math.Abs(at.X[j]/(at.X[j]-start.X[j])))
	return min(8*share, 0.5) // a run may end several spacings off
}

// tooCoarse returns the ending that names the coordinate whose rounding costs most.
func (c curvature) tooCoarse(at *Point, costs []float64) error {
	j := largestAt(costs)
	return endAs(Stalled, "float64 is too coarse near %.3g to place %s; measure it from a nearer origin",
		at.X[j], c.f.problem.name(j))
}
