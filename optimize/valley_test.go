package optimize_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

func standard(set []problems.Problem, name string) problems.Problem {
	return set[slices.IndexFunc(set, func(p problems.Problem) bool { return p.IsA(name) })]
}

func TestAFarStartConvergesOnlyAtAMinimum(t *testing.T) {
	for name, start := range map[string][]float64{
		"Osborne 1":                     {5, 15, -10, 0.1, 0.2}, // a curved valley with no end
		"Powell badly scaled":           {0, 100},               // one so narrow that rounding accounts for the slope
		"Meyer":                         {5.84, 637000, 53800},  // a coordinate falls to 1e-60
		"Gulf research and development": {194, 9.98, 21.9},      // a plateau with a dip at its edge
	} {
		p := standard(mgh, name)
		got, _ := optimize.Minimize(t.Context(), p.Problem, start, nil, optimize.Settings{})
		if got.Status == optimize.Converged && !solves(p, got.F) {
			t.Errorf("%s: converged at f = %g, x = %g", name, got.F, got.X)
		}
	}
}

// Once f is lost in the rounding of its other terms, about one run in a hundred takes the asymptote for a
// minimum, and which depends on the processor. So one is allowed here, if it is at the infimum.
func TestAnObliqueAsymptoteIsNoMinimum(t *testing.T) {
	var converged []float64 // above the infimum by so much
	for shape, infimum := range map[string]float64{"exp(x)": 0, "1 + exp(x)/1000": 1, "1/(1+x^2)": 0} {
		for _, n := range []int{7, 60} {
			for seed := range uint64(3) {
				f, start := obliquely(rand.New(rand.NewPCG(seed, 7)), n, compiled(t, shape), 1)
				if got, _ := optimize.Minimize(t.Context(), f.problem(), start, nil, optimize.Settings{}); got.Status == optimize.Converged {
					converged = append(converged, got.F-infimum)
				}
			}
		}
	}
	if len(converged) > 1 || floats.Sum(converged) > 1e-20 {
		t.Errorf("runs converged at %g above the infimum", converged)
	}
}

// linearSquares returns the sum of squares of rows·x − 1.
func linearSquares(rows [][]float64) function {
	return func(x, grad []float64) (sum float64) {
		for _, row := range rows {
			r := floats.Dot(row, x) - 1
			sum += r * r
			floats.AddScaled(grad, 2*r, row)
		}
		return sum
	}
}

// Its gains fade as its coefficients grow, as they would on an asymptote.
func TestAnIllConditionedFitIsNoAsymptote(t *testing.T) {
	rows := make([][]float64, 20)
	for i := range rows {
		rows[i] = series(7, func(j int) float64 { return math.Pow(float64(i+1)/20, float64(j+1)) })
	}
	if _, err := optimize.Minimize(t.Context(), linearSquares(rows).problem(), make([]float64, 7), nil, optimize.Settings{}); err != nil {
		t.Error(err)
	}
}

func TestAValleyOfMinimaIsAcceptedAmongManyVariables(t *testing.T) {
	p := standard(problems.Mixed(), "NONCVXU2")
	if _, err := optimize.Minimize(t.Context(), p.Problem, p.Start, nil, optimize.Settings{}); err != nil {
		t.Error(err)
	}
}

func TestAValleyOfZerosIsNotFollowedUntilItUnderflows(t *testing.T) {
	p := standard(problems.HeldOut(), "HIMMELBB")
	if got, err := optimize.Minimize(t.Context(), p.Problem, p.Start, nil, optimize.Settings{}); err != nil || got.Evaluations > 300 {
		t.Errorf("%d evaluations, %v", got.Evaluations, err)
	}
}

func TestASteepConstraintMustStillHold(t *testing.T) {
	f, err := formula.Parse("x + 0*y")
	if err != nil {
		t.Fatal(err)
	}
	hyperbola, err := f.Constraint("x*y = 1")
	if err != nil {
		t.Fatal(err)
	}
	p := f.Problem()
	p.Constraints, p.Lower, p.Upper = []optimize.Constraint{hyperbola}, []float64{0, -inf}, []float64{inf, inf}
	if got, _ := optimize.Minimize(t.Context(), p, []float64{1, 1}, nil, optimize.Settings{}); got.Status == optimize.Converged {
		t.Errorf("converged at %g, with a violation of %g", got.X, got.Violation)
	}
}
