package optimize_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

// movedTo returns f with its origin at the given place.
func (f function) movedTo(origin []float64) function {
	return func(x, grad []float64) float64 { return f(floats.SubTo(make([]float64, len(x)), x, origin), grad) }
}

// among returns f of the first k variables, plus a bowl in all the others that is least at zero.
func (f function) among(k int) function {
	return func(x, grad []float64) float64 {
		value := f(x[:k], grad[:k])
		for j := k; j < len(x); j++ {
			grad[j] = 2 * float64(1+j%7) * (x[j] - float64(j))
			value += grad[j] * (x[j] - float64(j)) / 2
		}
		return value
	}
}

func compiled(t *testing.T, text string) function {
	t.Helper()
	f, err := formula.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	p := f.Problem()
	return func(x, grad []float64) float64 {
		at, err := p.At(t.Context(), x)
		if err != nil {
			t.Fatal(err)
		}
		copy(grad, at.Grad)
		return at.F
	}
}

// peak is the squared misfit of a unit Gaussian centred at x to one at zero. It is level far to either side.
var peak function = func(x, grad []float64) (sum float64) {
	grad[0] = 0
	for u := -5.0; u <= 5; u += 0.5 {
		fitted := math.Exp(-(u - x[0]) * (u - x[0]) / 2)
		misfit := fitted - math.Exp(-u*u/2)
		sum, grad[0] = sum+misfit*misfit, grad[0]+2*misfit*fitted*(u-x[0])
	}
	return sum
}

var mainMethods = []optimize.Method{optimize.LBFGS{}, optimize.TrustRegion{}, optimize.Newton{}}

func TestMovingTheOriginChangesNoResult(t *testing.T) {
	for name, c := range map[string]struct {
		f     function
		start []float64
		least float64
	}{
		"cosh":                     {compiled(t, "cosh(x)"), []float64{10}, 1},
		"cosh from far up":         {compiled(t, "cosh(x)"), []float64{100}, 1},
		"cosh from nearby":         {compiled(t, "1000 + cosh(x)"), []float64{0.5}, 1001},
		"a peak":                   {peak, []float64{2}, 0},
		"a peak from its flank":    {peak, []float64{-2.6}, 0},
		"linear from afar":         {compiled(t, "sqrt(1 + x^2)"), []float64{-1e6}, 1},
		"a quadratic":              {bowl.affine(1, 1), []float64{3, 3}, 1},
		"rosenbrock":               {rosenbrock, []float64{-1.2, 1}, 0},
		"a saddle on the way":      {compiled(t, "(x^2-1)^2 + (y-1)^2"), []float64{0, 0}, 0},
		"a saddle at the start":    {compiled(t, "(x*y-1)^2 + (x-y)^2"), []float64{0, 0}, 0},
		"a saddle between axes":    {compiled(t, "((x-y)^2-1)^2 + (x+y-1)^2"), []float64{2, 2}, 0},
		"an inflection on the way": {compiled(t, "x^3 + x^4"), []float64{1}, -27.0 / 256},
	} {
		t.Run(name, func(t *testing.T) {
			n := len(c.start)
			for _, origin := range [][]float64{{0, 0}, {1000, 1000}, {-1e6, 1e6}, {1.7e9, 1.7e9}, {1.7e9, 0}} {
				p, start := c.f.movedTo(origin[:n]).problem(), floats.AddTo(make([]float64, n), c.start, origin[:n])
				everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
					t.Helper()
					must, s := slices.Contains(mainMethods, m), optimize.Settings{}
					if !must {
						s.MaxPasses = 300
					}
					got, _ := optimize.Minimize(t.Context(), p, start, m, s)
					converged := got.Status == optimize.Converged
					if converged && math.Abs(got.F-c.least) > 1e-7 || must && !converged {
						t.Errorf("with the origin at %v: %s at f = %g (%s)", origin[:n], got.Status, got.F, got.Reason)
					}
				})
			}
		})
	}
}

func TestANarrowValleyFarFromTheOriginEndsAtItsMinimumOrSaysWhyNot(t *testing.T) {
	// Brown's second variable cannot be its 2e-6, and the nearest that it can be is 2⁻¹⁹.
	const brown = (1e6*0x1p-19 - 2) * (1e6*0x1p-19 - 2)
	for name, least := range map[string]float64{
		"Powell badly scaled": 0, "Brown badly scaled": brown, "Meyer": 87.94585517, "Osborne 1": 5.464894697e-5,
	} {
		p := mgh[slices.IndexFunc(mgh, func(p problems.Problem) bool { return p.Name == name })]
		n := len(p.Start)
		for _, origin := range [][]float64{slices.Repeat([]float64{1.7e9}, n), append(make([]float64, n-1), 1.7e9)} {
			f, start := plain(p.Problem).movedTo(origin), floats.AddTo(make([]float64, n), p.Start, origin)
			for _, m := range mainMethods {
				got, _ := optimize.Minimize(t.Context(), f.problem(), start, m, optimize.Settings{MaxIterations: 1000})
				if got.Status == optimize.Converged && got.F > least*(1+1e-5)+1e-12 {
					t.Errorf("%s from %v by %T: converged at f = %g", name, origin, m, got.F)
				}
			}
		}
	}
	for _, n := range []int{2, 47} {
		f, start := compiled(t, "(1e4*x*y - 1)^2 + (exp(-x) + exp(-y) - 1.0001)^2").among(2), make([]float64, n)
		origin := append([]float64{1.7e9}, start[1:]...)
		for j := range start {
			start[j] = origin[j] + float64(j)
		}
		got, _ := optimize.Minimize(t.Context(), f.movedTo(origin).problem(), start, optimize.Newton{}, optimize.Settings{})
		if got.Status == optimize.Converged || n == 2 && !strings.Contains(got.Reason, "too coarse near 1.7e+09") {
			t.Errorf("with %d variables: %s at f = %g (%s)", n, got.Status, got.F, got.Reason)
		}
	}
}

func TestAFallOfTheThirdOrderIsFoundInAnyUnit(t *testing.T) {
	for text, k := range map[string]int{"x^3 + x^4": 1, "x*y*z + (x^2 + y^2 + z^2)^2": 3} {
		for _, n := range []int{k, k + 1, 60} {
			for _, unit := range []float64{0x1p-40, 1, 0x1p40} {
				p := compiled(t, text).among(k).inUnits(slices.Repeat([]float64{unit}, n)...).problem()
				if got, err := optimize.Minimize(t.Context(), p, make([]float64, n), nil, optimize.Settings{}); got.F > -1e-5 {
					t.Errorf("%s among %d in units of %g: f = %g, %v", text, n, unit, got.F, err)
				}
			}
		}
	}
}

// No float64 is √2, so the gradient is never zero, and the Hessian in y alone is convex.
func TestASaddleOnABoundIsLeft(t *testing.T) {
	p := compiled(t, "(x^2-1)^2 + (y^2-2)^2").problem()
	p.Lower = []float64{0, 1}
	got, err := optimize.Minimize(t.Context(), p, []float64{0, 3}, nil, optimize.Settings{})
	if err != nil || !agree(got.X, []float64{1, math.Sqrt2}, 1e-8) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestConfirmingAPlainMinimumTakesNoStepAlongEachAxis(t *testing.T) {
	const n = 1000
	valleys := function(func(x, grad []float64) (sum float64) {
		for j := 0; j < n; j += 2 {
			sum += rosenbrock(x[j:j+2], grad[j:j+2])
		}
		return sum
	})
	traced := 0
	s := optimize.Settings{Trace: func(r optimize.Result) { traced = r.Evaluations }}
	got, err := optimize.Minimize(t.Context(), valleys.problem(), slices.Repeat([]float64{1.1}, n), optimize.TrustRegion{}, s)
	if err != nil || got.Evaluations-traced >= 40 {
		t.Errorf("%d evaluations came after the last step; %v", got.Evaluations-traced, err)
	}
}

func TestASaddleIsLeftAmongManyVariablesAndInAnyUnit(t *testing.T) {
	const n = 100
	for _, text := range []string{"(x^2-1)^2 + (y-1)^2", "(x*y-1)^2 + (x-y)^2", "(x^2-1)^2/1000 + y^2"} {
		for _, unit := range []float64{1e-12, 1, 1e12} {
			p := compiled(t, text).among(2).inUnits(slices.Repeat([]float64{unit}, n)...).problem()
			for _, m := range mainMethods {
				if got, err := optimize.Minimize(t.Context(), p, make([]float64, n), m, optimize.Settings{}); err != nil || got.F > 1e-9 {
					t.Errorf("%s in units of %g, by %T: f = %g, %v", text, unit, m, got.F, err)
				}
			}
		}
	}
}

func TestATailOrInflectionAmongManyVariablesIsNoMinimum(t *testing.T) {
	for _, text := range []string{"1 + exp(x)", "x^3"} {
		start := make([]float64, 100)
		start[0] = 1
		for _, m := range mainMethods[:2] {
			got, _ := optimize.Minimize(t.Context(), compiled(t, text).among(1).problem(), start, m, optimize.Settings{MaxIterations: 1000})
			if got.Status == optimize.Converged {
				t.Errorf("%s by %T: converged at %g", text, m, got.X[0])
			}
		}
	}
}

func TestAValleyThatAStepLeaptIsFoundAgain(t *testing.T) {
	for _, length := range []float64{60, 500, 1e7} {
		jumped := false
		jump := script(func(r *optimize.Run, at *optimize.Point) (err error) {
			if !jumped && r.Continue(at) {
				jumped = true
				if at, err = r.At([]float64{at.X[0] - length}); err != nil {
					return err
				}
			}
			return optimize.LBFGS{}.Minimize(r, at)
		})
		mustReach(t, peak.movedTo([]float64{1000}), []float64{1002}, jump, optimize.Settings{}, []float64{1000}, 1e-9)
	}
}

func TestAQuarticCostsAlikeWith40And41Variables(t *testing.T) {
	quartic := function(func(x, grad []float64) (sum float64) {
		for j := range x {
			d := x[j] - float64(j+1)
			sum, grad[j] = sum+d*d*d*d, 4*d*d*d
		}
		return sum
	})
	for _, m := range mainMethods {
		var costs []int
		for _, n := range []int{40, 41} {
			got, err := optimize.Minimize(t.Context(), quartic.problem(), make([]float64, n), m, optimize.Settings{})
			if costs = append(costs, got.Evaluations); err != nil || got.F > 1e-24 {
				t.Errorf("%T with %d: f = %g, %v", m, n, got.F, err)
			}
		}
		if slices.Max(costs) > 2*slices.Min(costs) {
			t.Errorf("%T took %v evaluations", m, costs)
		}
	}
}

func TestAStartOnABoundWhereTheSlopeIsInfinite(t *testing.T) {
	for text, want := range map[string]float64{"x - sqrt(x)": 0.25, "x*log(x)": 1 / math.E, "sqrt(x)": 0} {
		p := compiled(t, text).problem()
		p.Lower, p.Upper = []float64{0}, []float64{4}
		if got, err := optimize.Minimize(t.Context(), p, []float64{0}, nil, optimize.Settings{}); err != nil || !agree(got.X, []float64{want}, 1e-8) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestMinimaFarFromTheOriginAreToldApart(t *testing.T) {
	const far = 1.7e9
	starts := [][]float64{{far - 2, 1}, {far - 0.5, 2}, {far + 0.5, 3}, {far + 3, 4}}
	got, err := optimize.BestOf(t.Context(), wells.movedTo([]float64{far, 0}).problem(), starts, nil, optimize.Settings{})
	if err != nil || len(got.Minima) != 2 {
		t.Errorf("got %+v, %v", got.Minima, err)
	}
}

func TestDerivativesAreCheckedFarFromTheOrigin(t *testing.T) {
	for _, text := range []string{"cosh(t - 1.7e9)*y", "exp(-(t - 1.7e9)^2) + y^2"} {
		p, x, _, _ := formula.Compile(text, "t=1700000001,y=2")
		gradient, err := optimize.CheckGradient(t.Context(), p, x, 0)
		hessian, hessianErr := optimize.CheckHessian(t.Context(), p, x, 0)
		if err != nil || hessianErr != nil || !gradient.OK() || !hessian.OK() || gradient.Checked != 2 || hessian.Checked != 2 {
			t.Errorf("%s: got %+v, %v and %+v, %v", text, gradient, err, hessian, hessianErr)
		}
	}
}
