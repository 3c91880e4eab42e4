package linear

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/optimize"
)

// mixedPrecision runs a method with its products in single precision, at twice the speed, for
// as long as their rounding is far below its steps. Its proof is in double precision.
type mixedPrecision struct {
	problem *problem
	method  optimize.Method
}

func (m mixedPrecision) Minimize(r *optimize.Run, at *optimize.Point) error {
	m.problem.single = true
	defer func() { m.problem.single = false }()
	return m.method.Minimize(r, at)
}

// mayUseSingle compares the gain that the step to x promises with the most that
// single precision's error in the gradient can cost, which is along the least penalised feature.
func (p *problem) mayUseSingle(x []float64) bool {
	from := p.Latest()
	if !p.single || from == nil {
		return false
	}
	const margin, roundoff = 20, 0x1p-24
	gain := math.Abs(kernel.Dot(from.Grad, x) - kernel.Dot(from.Grad, from.X))
	noise := roundoff * (p.SlopeSize(from.F) + p.Base.Curvature*math.Sqrt(kernel.Dot(x, x)))
	return gain*slices.Min(p.L2[:len(p.Design.Scale)]) > margin*noise*noise
}

// presentSingle gives a point an estimate in place of its gap, which tells the run when to refine it.
// Once the end is near, the points to come are in double precision.
func (p *problem) presentSingle(at *glm.Point, point *optimize.Point) {
	point.Gap = func(want float64) (float64, error) {
		if !p.alwaysProve {
			return math.Inf(1), nil
		}
		const near = 5 // about an iteration's worth
		gap := proof.Estimate(at)
		p.single = p.single && gap > near*want
		return gap, nil
	}
	point.Refine = func() (*optimize.Point, error) {
		p.single = false
		refined, err := p.At(at.Ctx, at.X)
		if err != nil {
			return nil, err
		}
		return p.present(refined), nil
	}
}
