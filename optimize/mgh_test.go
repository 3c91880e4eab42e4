package optimize_test

import (
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// solvedBy reports whether f is a published minimum, to the six digits that the paper gives.
func (p mghProblem) solvedBy(f float64) bool {
	return slices.ContainsFunc(p.minima, func(least float64) bool { return math.Abs(f-least) <= 1e-5*least+1e-16 })
}

func (p mghProblem) problem() optimize.Problem { return function(p.residuals.sumOfSquares).problem() }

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
				got, err := optimize.Minimize(t.Context(), p.problem(), p.start, methods[curved][name], optimize.Settings{Tol: tol})
				if err != nil || !p.solvedBy(got.F) {
					t.Errorf("%s on %s to %g: f = %g, %v; want one of %v", name, p.name, tol, got.F, err, p.minima)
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
			got, _ := optimize.Minimize(t.Context(), p.problem(), p.start, m, budget)
			// Box's function also levels off towards its least value, and rounding decides which way a run goes.
			claims := got.Status == optimize.Converged || got.Status == optimize.Unbounded
			if claims && !p.solvedBy(got.F) || got.Status == optimize.Failed {
				t.Errorf("%s: %s at f = %g (%s)", p.name, got.Status, got.F, got.Reason)
			}
		}
	})
}
