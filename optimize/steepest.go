package optimize

// SteepestDescent is gradient descent with an Armijo search, which tries twice the last step first.
type SteepestDescent struct{}

// Traits gives it a budget of 100,000 iterations, and says that it takes bounds.
func (SteepestDescent) Traits() Traits { return Traits{Bounds: true, MaxIterations: manyIterations} }

// Minimize implements [Method].
func (SteepestDescent) Minimize(r *Run, at *Point) error {
	step := 0.0
	for r.Continue(at) {
		d := scaled(-2*step, at.slope)
		if step == 0 {
			d = r.downhill(at)
		}
		next, err := r.Armijo(at, d)
		if err != nil {
			return err
		}
		step, at = norm(difference(next.X, at.X))/norm(at.slope), next
	}
	return nil
}
