package optimize_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

// runFormula minimises by each main method, with and without an exact Hessian, to two tolerances.
func runFormula(t *testing.T, text, start string, check func(optimize.Result) bool) {
	t.Helper()
	exact, x, names, err := formula.Compile(text, start)
	if err != nil {
		t.Fatal(err)
	}
	plain := optimize.Func(func(x, grad []float64) (float64, error) {
		at, err := exact.At(t.Context(), x)
		copy(grad, at.Grad)
		return at.F, err
	})
	plain.Names = names
	for kind, p := range map[string]optimize.Problem{"exact": exact, "plain": plain} {
		for _, name := range []string{"lbfgs", "newton", "newton-cg", "trust-region", "cg"} {
			for _, tol := range []float64{optimize.DefaultTol, optimize.RoundingFloor} {
				if got, _ := optimize.Minimize(t.Context(), p, x, methods[curved][name], optimize.Settings{Tol: tol}); !check(got) {
					t.Errorf("%s from %s, %s %s to %g: %s at f = %g, x = %g: %s", text, start, kind, name, tol, got.Status, got.F, got.X, got.Reason)
				}
			}
		}
	}
}

func TestAwkwardMinimaAreReached(t *testing.T) {
	for _, c := range []struct {
		text, start string
		least       float64
	}{
		{"(x^2-2)^2 + (y/1e12-5)^2", "x=1,y=1e12", 0},
		{"(x^2-2)^2 + (y/1e16-5)^2", "x=1,y=0", 0},
		{"(x^2-2)^2 + (y/1e20-5)^2", "x=1,y=0", 0},
		{"(x^2-2)^2 + (y/1e40-5)^2", "x=1,y=1", 0},
		{"(x^2-2)^2 + (y*1e20-5)^2", "x=1,y=0", 0},
		{"(1-x)^2 + 100*(y/1e16-x^2)^2", "x=-1.2,y=1e16", 0},
		{"x^4", "x=1.3", 0},
		{"x^200", "x=0", 0},
		{"x^3 + x^4", "x=1", -27.0 / 256},
		{"y^2 - exp(-x^2)", "x=100,y=1", -1},
		{"max(1.1-x, 0)^3", "x=0", 0},
		{"max(x+2*y, 0)^2 + (x-0.3*y+0.7)^2", "x=1,y=1", 0},
		{"(x*y-2)^2", "x=1,y=5", 0},
		{"(x*y)^2 + 1", "x=1,y=2", 1},
		{"max(x, 0)", "x=-2", 0},
		{"(x+y-1)^2", "x=1,y=0", 0},
		{"(x-1)^2 + 0*y", "x=3,y=3", 0},
	} {
		runFormula(t, c.text, c.start, func(got optimize.Result) bool {
			return got.Status == optimize.Converged && math.Abs(got.F-c.least) < 1e-15
		})
	}
}

func TestWhatIsNoMinimumIsNotConverged(t *testing.T) {
	for _, c := range [][2]string{
		{"exp(x)", "x=0"}, {"1/x", "x=1"}, {"1 + exp(x) + y^2", "x=0,y=1"}, {"exp(x+y) + (x-y)^2", "x=0,y=0"}, {"exp(x+y) + (x-y)^2", "x=1,y=0"},
		{"exp(x+2*y) + (x-0.3*y+0.7)^2", "x=1,y=1"}, {"softplus(-x-y) + softplus(x-y) + softplus(y-x-1)", "x=0,y=0"},
		{"x^3", "x=1"}, {"1/(x-1)", "x=-1"}, {"tan(x)", "x=0"}, {"log(x)", "x=1"},
		{"exp(-x^2)", "x=100"}, {"exp(-x^2) + y^2", "x=100,y=1"}, {"exp(-(x-1000)^2)", "x=0"},
	} {
		runFormula(t, c[0], c[1], func(got optimize.Result) bool { return got.Status != optimize.Converged })
	}
}

func TestAForgottenDerivativeIsNamed(t *testing.T) {
	for _, n := range []int{3, 100} {
		for says, filled := range map[string]int{"coordinate 0 fails": 0, "last fails": n - 1} {
			p := function(func(x, grad []float64) (f float64) {
				for j := range x {
					if f += (x[j] - 1) * (x[j] - 1); j < filled {
						grad[j] = 2 * (x[j] - 1)
					}
				}
				return f
			}).problem()
			if filled > 0 {
				p.Names = append(make([]string, filled), "last")
			}
			for name, m := range methods[curved] {
				got, _ := optimize.Minimize(t.Context(), p, make([]float64, n), m, optimize.Settings{})
				if got.Status != optimize.Stalled || !strings.Contains(got.Reason, says) {
					t.Errorf("%s with %d of %d derivatives: %s (%s)", name, filled, n, got.Status, got.Reason)
				}
			}
		}
	}
}

func TestAFixedStepGetsNoHelp(t *testing.T) {
	p, x, _, _ := formula.Compile("x^2", "x=1")
	for _, step := range []float64{1e-30, 1} { // too short to move, and just long enough to bounce for ever
		got, _ := optimize.Minimize(t.Context(), p, x, optimize.GradientDescent{Step: step}, optimize.Settings{})
		if got.Status != optimize.Stalled || got.F < 0.999 {
			t.Errorf("with a step of %g: got %+v", step, got)
		}
	}
}

func TestMaximizeSpeaksOfTheFunctionGiven(t *testing.T) {
	for text, says := range map[string]string{"x^2": "rose to", "-exp(-x)": "levels off as x grows"} {
		p, x, _, _ := formula.Compile(text, "x=1")
		if got, _ := optimize.Maximize(t.Context(), p, x, nil, optimize.Settings{}); !strings.Contains(got.Reason, says) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestATailThatMeetsABoundHasAMinimum(t *testing.T) {
	p, _, _, _ := formula.Compile("exp(-x)", "x=0")
	p.Upper = []float64{1000}
	for _, start := range []float64{0, 900} {
		if got, err := optimize.Minimize(t.Context(), p, []float64{start}, nil, optimize.Settings{}); err != nil || got.F != 0 {
			t.Errorf("from %g: got %+v, %v", start, got, err)
		}
	}
}

func TestValleysAndPlateausOfMinimaAreNotTails(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 1))
		rows := make([][]float64, 1+rng.IntN(12)) // each ends in its offset
		n := 2 + rng.IntN(6)
		for i := range rows {
			for j := range n + 1 {
				rows[i] = append(rows[i], rng.NormFloat64()*math.Pow10(j%3))
			}
		}
		for _, loss := range []struct{ least, power float64 }{{-inf, 2}, {0, 2}, {-inf, 4}} { // squares, squared hinges, quartics
			f := function(func(x, grad []float64) (sum float64) {
				for _, row := range rows {
					z := max(floats.Dot(row[:n], x)+row[n], loss.least)
					sum += math.Pow(z, loss.power)
					floats.AddScaled(grad, loss.power*math.Pow(z, loss.power-1), row[:n])
				}
				return sum
			})
			for _, m := range []optimize.Method{optimize.LBFGS{}, optimize.TrustRegion{}} {
				got, _ := optimize.Minimize(t.Context(), f.problem(), make([]float64, n), m, optimize.Settings{MaxIterations: 400})
				if got.Status == optimize.Unbounded || strings.Contains(got.Reason, "gradient check") {
					t.Errorf("seed %d, %+v, %T: %s at f = %g", seed, loss, m, got.Reason, got.F)
				}
			}
		}
	}
}
