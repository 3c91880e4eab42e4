package optimize

// OWLQN is orthant-wise L-BFGS, for a problem with an L1 term (Andrew and Gao,
// 2007). Each step follows the subgradient of least norm within one orthant, so
// a coordinate that would change sign stops at exactly zero. Only coordinates
// that leave zero have to agree with that subgradient in sign.
type OWLQN struct {
	// Memory is the number of steps remembered. It defaults to 20.
	Memory int
}

// Traits says that it takes an L1 term and bounds.
func (OWLQN) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method]. To L-BFGS, the walls of an orthant are bounds like any others.
func (m OWLQN) Minimize(r *Run, at *Point) error { return LBFGS(m).Minimize(r, at) }
