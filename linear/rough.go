package linear

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

const epsilon32 = 0x1p-23

// hastyDescent is L-BFGS with its products in float32, at twice the speed, for
// as long as their rounding is far below its steps. Its proof is in float64.
type hastyDescent struct {
	*objective
	method optimize.Method
}

// suitsHaste reports whether a pass is mostly products, and long enough to matter.
func (o *objective) suitsHaste() bool {
	return o.penalised && !o.design.Sparse() && o.outputs >= 4 && o.design.Width() >= 32 && o.design.PassCost(o.outputs) > 10*negligibleCost
}

func (m hastyDescent) Minimize(r *optimize.Run, at *optimize.Point) error {
	m.hasty = true
	defer func() { m.hasty = false }()
	return m.method.Minimize(r, at)
}

// mayBeRough compares the gain that the step to x promises with the most that
// float32's error in the gradient can cost, which is along the least penalised feature.
func (o *objective) mayBeRough(x []float64) bool {
	from := o.latest
	if !o.hasty || from == nil {
		return false
	}
	const margin = 20
	gain := math.Abs(kernel.Dot(from.grad, x) - kernel.Dot(from.grad, from.x))
	noise := epsilon32 / 2 * (from.slopeSize() + o.base.Curvature*math.Sqrt(kernel.Dot(x, x)))
	return gain*slices.Min(o.penalty[:len(o.design.Scale)]) > margin*noise*noise
}

// roughGap is only a sign of when to refine. Once the end is near, the points to come are not rough.
func (p *point) roughGap(want float64) (float64, error) {
	if p.unproven {
		return math.Inf(1), nil
	}
	const near = 5 // about an iteration's worth
	gap := p.looseGap()
	p.hasty = p.hasty && gap > near*want
	return gap, nil
}

func (p *point) refine() (*optimize.Point, error) {
	p.hasty, p.rough = false, false
	err := p.evaluate()
	return p.public(), err
}
