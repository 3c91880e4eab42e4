package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// examine diagnoses a formula where every variable is 1.5.
func examine(t *testing.T, text, bounds string) (*formula.Formula, Report) {
	t.Helper()
	f := must(formula.Parse(text))
	lower, upper, err := formula.Bounds(bounds, f.Variables)
	if err != nil {
		t.Fatal(err)
	}
	return f, must(Formula(t.Context(), f, slices.Repeat([]float64{1.5}, len(f.Variables)), lower, upper, Options{}))
}

func TestVerdicts(t *testing.T) {
	for want, formulas := range map[Verdict][]string{
		Proved: {
			"x^2 + 3*(y-1)^4", "x - log(x)", "-log(sigmoid(2*x-y)) - log(1-sigmoid(x))", "-log(1/(1+exp(-x)))", "log(exp(x) + exp(y^2) + 1)",
			"x^2 + x*y + y^2", "x*x/2 + abs(y)", "max(x, y^2) - min(x, log(y))", "1/sqrt(x)", "2^x", "x^1.5", "x + y", "1/x | x=0:", "x^3 | x=0:",
		},
		Refuted: {
			"(1-x)^2 + 100*(y-x^2)^2", "x*y", "x^2 + 3*x*y + y^2", "x^3", "1/x", "log(x)", "sqrt(abs(x))", "-abs(x)", "(x^2-1)^2", "min(x^2, (x-3)^2)",
			"1e12 - x^2", "1e-20*sin(x)", "x^2 + 1e-3*sin(100*x)", "(x-y)^2 - 1e-6*(x+y)^2", "sigmoid(x)",
		},
		NotRefuted: {"x*log(x)", "sqrt(1+x^2)", "sqrt(x^2+y^2)", "x^2 + sin(x)", "x*x - 2*x*y + y*y", "(1e9+x)*3/3 - 1e9 + 0*sin(x)", "sin(x) | x=1.5:1.5"},
	} {
		for _, text := range formulas {
			text, bounds, _ := strings.Cut(text, "|")
			f, report := examine(t, text, bounds)
			if report.Convexity.Verdict != want || (report.Convexity.Witness != nil) != (want == Refuted) {
				t.Errorf("%s: got %+v, want %s", text, report.Convexity, want)
			} else if w := report.Convexity.Witness; w != nil {
				value := func(x []float64) float64 { return must(f.Problem().At(t.Context(), x)).F }
				between := floats.AddScaledTo(make([]float64, len(w.A)), floats.ScaleTo(make([]float64, len(w.A)), w.T, w.A), 1-w.T, w.B)
				if value(between) <= w.T*value(w.A)+(1-w.T)*value(w.B) {
					t.Errorf("%s: %+v is no witness", text, w)
				}
			}
		}
	}
}

func randomFormula(random *rand.Rand, depth int) string {
	leaves := []string{"x", "y", "x-y", "2", "1", "0", "-0.5"}
	forms := []string{
		"A+B", "A-(B)", "(A)*(B)", "(A)*(A)", "(A)/(B)", "-(A)", "(A)^2", "(A)^3", "(A)^1.5", "(A)^-1", "(A)^-2", "(A)^-0.5", "(A)^(B)", "exp(A)",
		"log(A)", "sqrt(A)", "abs(A)", "cosh(A)", "sigmoid(A)", "1-sigmoid(A)", "softplus(A)", "max(A,B)", "min(A,B)",
	}
	if depth == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	return strings.NewReplacer("A", randomFormula(random, depth-1), "B", randomFormula(random, random.IntN(depth))).Replace(forms[random.IntN(len(forms))])
}

func TestWhatTheRulesProveHasNoWitness(t *testing.T) {
	random, proved := rand.New(rand.NewPCG(1, 1)), 0
	for proved < 500 {
		f := must(formula.Parse("x + y + " + randomFormula(random, 1+random.IntN(4))))
		p := f.Problem()
		if proved%2 == 0 {
			p.Lower, p.Upper = []float64{1e-9, -inf}, []float64{inf, -1e-9} // at 0, float64 gives exp(-1/x) a value that it has not
		}
		if s := (box{p.Lower, p.Upper}).shapeOf(f.Root); !s.convex || s.degree < 2 {
			continue
		}
		proved++
		h := &witnessSearch{ctx: t.Context(), problem: p, random: random}
		for range 60 {
			h.try(h.near([]float64{0, 0}, 2), h.near([]float64{0, 0}, 2))
		}
		if h.witness != nil {
			t.Errorf("%s within %v, %v: %+v", f.Root.Text, p.Lower, p.Upper, h.witness)
		}
	}
}

func TestThePromisedRatesAreMet(t *testing.T) {
	f, report := examine(t, "(x+y)^2/4 + 25*(x-y)^2 + 10*z^2", "")
	c := report.Conditioning
	if got := []float64{c.Least.Value, c.Greatest.Value, c.Kappa, c.MaxStep, c.Rate, c.MomentumRate}; !floats.EqualApprox(got, []float64{1, 100, 100, 0.02, 99.0 / 101, 9.0 / 11}, 1e-12) {
		t.Fatalf("got %v", got)
	}
	for _, method := range [][3]float64{{c.Step, 0, c.Rate}, {c.MomentumStep, c.Momentum, c.MomentumRate}} {
		const steps = 1000
		x, velocity := []float64{1, 2, 3}, make([]float64, 3)
		for range steps {
			floats.Scale(method[1], velocity)
			floats.AddScaled(velocity, -method[0], must(f.Problem().At(t.Context(), x)).Grad)
			floats.Add(x, velocity)
		}
		if rate := math.Pow(floats.Norm(x, 2), 1.0/steps); math.Abs(rate/method[2]-1) > 0.01 {
			t.Errorf("step, momentum and rate %v gave the rate %v", method, rate)
		}
	}
}

func TestNoStepIsPromisedWithoutPositiveCurvature(t *testing.T) {
	for text, kappa := range map[string]string{"x^2 - y^2": "NaN", "(x+y)^2": "+Inf", "x + y": "+Inf"} {
		if _, r := examine(t, text, ""); fmt.Sprint(r.Conditioning.Kappa) != kappa || !math.IsNaN(r.Conditioning.Step) || !math.IsNaN(r.Conditioning.MomentumRate) {
			t.Errorf("%s: %+v", text, r.Conditioning)
		}
	}
}

func TestAFlatDirectionIsLeftOut(t *testing.T) {
	p := must(formula.Parse("(x-y)^2 + 10*z^2")).Problem()
	if c := must(Condition(t.Context(), p, []float64{1, 2, 3}, Options{Flat: []float64{2, 2, 0}})); math.Abs(c.Kappa-5) > 1e-12 {
		t.Errorf("got %+v", c)
	}
}

func TestAWrongDerivativeIsNamed(t *testing.T) {
	p := optimize.Func(func(x, grad []float64) (float64, error) {
		floats.ScaleTo(grad, 2, x)
		grad[1] *= 1.01
		return floats.Dot(x, x), nil
	})
	if r := must(Problem(t.Context(), p, []float64{1, 2, 3}, Options{})); r.Gradient.OK() || r.Gradient.Coordinate != 1 || r.Convexity.Verdict != NotRefuted {
		t.Errorf("got %+v", r)
	}
}

func TestFailures(t *testing.T) {
	for text, want := range map[string]string{"log(x)": "not finite", "x^1.5": "Hessian is not finite", "x+y": "each of"} {
		if _, err := Formula(t.Context(), must(formula.Parse(text)), []float64{0}, nil, nil, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Formula(ctx, must(formula.Parse("sin(x)")), []float64{0}, nil, nil, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
