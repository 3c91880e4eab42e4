package autodiff

import "math"

// elementwise is the chain rule for a step whose derivatives are stored in its
// node. A second derivative that is always zero is stored as an empty slice.
type elementwise struct{}

func (elementwise) pushForward(n *node) {
	pushFrom(n, n.a, n.da)
	pushFrom(n, n.b, n.db)
}

func pushFrom(n, operand *node, slope []float64) {
	if operand == nil || !operand.variable {
		return
	}
	dst := n.lanes[tangent]
	for i, t := range operand.lanes[tangent] {
		// An operand that does not move, or has overflowed as in 1/(1+exp(800)), must not pass on a NaN.
		if change := slope[i] * t; !math.IsNaN(change) || t != 0 && !math.IsInf(operand.value[i], 0) {
			dst[i] += change
		}
	}
}

func (elementwise) pullBack(n *node, l lane) {
	pullTo(n, n.a, n.da, l)
	pullTo(n, n.b, n.db, l)
}

func pullTo(n, operand *node, slope []float64, l lane) {
	if operand == nil || !operand.variable {
		return
	}
	dst := operand.lanes[l]
	for i, weight := range n.lanes[l] {
		change := slope[i] * weight
		// A NaN is dropped if the result has overflowed, or if the operand has no effect, like a in sqrt(a·0).
		if math.IsNaN(change) && (math.IsInf(n.value[i], 0) || slope[i] == 0 && operand.value[i] != 0) {
			continue
		}
		dst[i] += change
	}
}

func (elementwise) pullCurvature(n *node) {
	addCurvature(n, n.a, n.a, n.daa)
	if n.b != nil {
		addCurvature(n, n.a, n.b, n.dab)
		addCurvature(n, n.b, n.a, n.dab)
		addCurvature(n, n.b, n.b, n.dbb)
	}
}

// addCurvature accounts for the change that one operand's tangent makes in the slope by another.
func addCurvature(n, to, from *node, second []float64) {
	if !to.variable || !from.variable {
		return
	}
	dst, weights, tangents := to.lanes[adjointTangent], n.lanes[adjoint], from.lanes[tangent]
	for i, s := range second {
		if s != 0 && weights[i] != 0 && tangents[i] != 0 {
			dst[i] += s * weights[i] * tangents[i]
		}
	}
}
