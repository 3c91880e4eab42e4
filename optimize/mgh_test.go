package optimize_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/optimize"
)

// solves reports whether f is a published minimum, to the six digits that the paper gives.
func solves(p problems.Problem, f float64) bool {
	return slices.ContainsFunc(p.Minima, func(least float64) bool { return math.Abs(f-least) <= 1e-5*least+1e-16 })
}

var mgh = problems.MoreGarbowHillstrom()

// plain returns the value and gradient of a problem that never fails.
func plain(p optimize.Problem) function {
	return func(x, grad []float64) float64 {
		at, _ := p.At(context.Background(), x)
		copy(grad, at.Grad)
		return at.F
	}
}

func TestMoreGarbowHillstrom(t *testing.T) {
	if len(mgh) != 35 {
		t.Fatalf("there are %d problems", len(mgh))
	}
	for _, name := range []string{"lbfgs", "trust-region", "newton", "newton-cg"} {
		for _, p := range mgh {
			for _, tol := range []float64{optimize.DefaultTol, optimize.RoundingFloor} {
				if testing.Short() && tol != optimize.DefaultTol {
					continue
				}
				got, err := optimize.Minimize(t.Context(), p.Problem, p.Start, methods[curved][name], optimize.Settings{Tol: tol})
				if err != nil || !solves(p, got.F) {
					t.Errorf("%s on %s to %g: f = %g, %v; want one of %v", name, p.Name, tol, got.F, err, p.Minima)
				}
			}
		}
	}
}

func TestNoMethodClaimsFalselyOnMoreGarbowHillstrom(t *testing.T) {
	budget := optimize.Settings{MaxPasses: 150}
	if testing.Short() {
		budget.MaxPasses = 10
	}
	everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
		t.Helper()
		for _, p := range mgh {
			got, _ := optimize.Minimize(t.Context(), p.Problem, p.Start, m, budget)
			// Box's function also levels off towards its least value, and rounding decides which way a run goes.
			claims := got.Status == optimize.Converged || got.Status == optimize.Unbounded
			if claims && !solves(p, got.F) || got.Status == optimize.Failed {
				t.Errorf("%s: %s at f = %g (%s)", p.Name, got.Status, got.F, got.Reason)
			}
		}
	})
}
