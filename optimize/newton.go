package optimize

import (
	"errors"
	"fmt"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spd"
)

// Newton is Newton's method with a dense Cholesky factor and an Armijo search.
// Where the Hessian is not positive definite it adds to the diagonal (Nocedal
// and Wright, algorithm 3.3). Bad conditioning does not slow it, but a step
// costs the cube of the number of variables, which is limited to 5,000.
type Newton struct{}

// Minimize implements [Method].
func (Newton) Minimize(r *Run, at *Point) error {
	if n := len(at.X); n > spd.MaxSize {
		return fmt.Errorf("dense Newton takes at most %d variables and there are %d; use Newton-CG or L-BFGS", spd.MaxSize, n)
	}
	for r.Continue(at) {
		hessian, err := r.denseHessian(at)
		if err != nil {
			return err
		}
		factor, shift, err := spd.Factor(r.ctx, hessian, 0)
		if errors.Is(err, spd.ErrNotFinite) {
			return errHessianNotFinite
		} else if err != nil {
			return err
		}
		d := scaled(-1, at.Grad)
		kernel.CholeskySolve(factor, d)
		if at, err = r.newtonSearch(at, d, shift == 0); err != nil {
			return err
		}
	}
	return nil
}
