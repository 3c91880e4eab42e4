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
		hessian, err := denseHessian(r.f, at)
		if err != nil {
			return err
		}
		factor, shift, err := spd.Factor(r.Context(), hessian, 0)
		if errors.Is(err, spd.ErrNotFinite) {
			return errHessianNotFinite
		} else if err != nil {
			return err
		}
		d := scaled(-1, at.Grad)
		kernel.CholeskySolve(factor, d)
		at = newtonSearch(r, at, d, shift == 0)
	}
	return r.f.takeErr()
}

// denseHessian returns a matrix whose upper triangle is the Hessian's.
func denseHessian(f *evaluator, at *Point) (h kernel.Mat[float64], err error) {
	n := len(at.X)
	if at.DenseHessian != nil {
		f.account.work += at.source.share
		values, err := at.DenseHessian()
		switch {
		case err != nil:
			return h, fmt.Errorf("forming the Hessian: %w", err)
		case len(values) != n*n:
			return h, fmt.Errorf("the Hessian of %d variables has %d entries", n, len(values))
		}
		return kernel.Wrap(n, n, values), nil
	}
	h, product := kernel.NewMat[float64](n, n), f.hessian(at)
	for j := 0; j < n && f.err == nil; j++ {
		product(h.Row(j), axis(n, j, 1))
	}
	return h, f.takeErr()
}

// newtonSearch follows a Newton step. Only a convex model says how far to go,
// so without one the search may lengthen the step. If the step is of no use,
// the gradient takes its place.
func newtonSearch(r *Run, at *Point, d []float64, convex bool) *Point {
	switch {
	case !(allFinite(d) && dot(at.slope, d) < 0):
		return wolfe(r.f, at, r.scales.steepestStep(at), looseSearch)
	case convex:
		return armijo(r.f, at, d)
	}
	return wolfe(r.f, at, d, looseSearch)
}
