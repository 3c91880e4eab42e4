package optimize_test

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

type function func(x, grad []float64) float64

func (f function) problem() optimize.Problem {
	return optimize.Func(func(x, grad []float64) (float64, error) { return f(x, grad), nil })
}

// affine returns scale·f + shift.
func (f function) affine(scale, shift float64) function {
	return func(x, grad []float64) float64 {
		value := f(x, grad)
		for j := range grad {
			grad[j] *= scale
		}
		return scale*value + shift
	}
}

// inUnits returns f with coordinate j measured in units[j].
func (f function) inUnits(units ...float64) function {
	return func(x, grad []float64) float64 {
		inner := make([]float64, len(x))
		for j := range x {
			inner[j] = x[j] / units[j]
		}
		value := f(inner, grad)
		for j := range grad {
			grad[j] /= units[j]
		}
		return value
	}
}

var rosenbrock function = func(x, grad []float64) float64 {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	grad[0], grad[1] = -2*a-400*x[0]*b, 200*b
	return a*a + 100*b*b
}

// brown is Brown's badly scaled function, least at (1e6, 2e-6).
var brown function = func(x, grad []float64) float64 {
	a, b, c := x[0]-1e6, x[1]-2e-6, x[0]*x[1]-2
	grad[0], grad[1] = 2*a+2*c*x[1], 2*b+2*c*x[0]
	return a*a + b*b + c*c
}

// bowl is a quadratic that is least at (1, -2).
var bowl function = func(x, grad []float64) float64 {
	a, b := x[0]-1, x[1]+2
	grad[0], grad[1] = 2*a+b, a+20*b
	return a*a + a*b + 10*b*b
}

// randomQuadratic returns ½‖A(x − least)‖² + ½‖x − least‖², with columns of A on many scales.
func randomQuadratic(rng *rand.Rand, n int) (f function, least []float64) {
	least = make([]float64, n)
	a := make([][]float64, n)
	for i := range a {
		least[i] = 1 + rng.Float64()
		a[i] = make([]float64, n)
		for j := range n {
			a[i][j] = rng.NormFloat64() * math.Pow(30, float64(j)/float64(n))
		}
	}
	return func(x, grad []float64) float64 {
		value := 0.0
		for j := range x {
			grad[j] = x[j] - least[j]
			value += grad[j] * grad[j] / 2
		}
		for _, row := range a {
			r := 0.0
			for j := range x {
				r += row[j] * (x[j] - least[j])
			}
			value += r * r / 2
			for j := range x {
				grad[j] += r * row[j]
			}
		}
		return value
	}, least
}

// amended returns f as a problem whose every point has been changed by amend.
func (f function) amended(amend func(*optimize.Point)) optimize.Problem {
	return optimize.Problem{At: func(ctx context.Context, x []float64) (*optimize.Point, error) {
		at, err := f.problem().At(ctx, x)
		amend(at)
		return at, err
	}}
}

// A kind of method has its own limits, which are the only excuses that it gets.
type kind int

const (
	curved     kind = iota // learns the curvature
	firstOrder             // slows with the condition number
	miniBatch              // ends when its epochs do
)

var methods = map[kind]map[string]optimize.Method{
	curved: {
		"lbfgs": optimize.LBFGS{}, "newton": optimize.Newton{}, "trust-region": optimize.TrustRegion{},
		"newton-cg": optimize.NewtonCG{}, "shifted": optimize.NewtonCG{Nonconvex: optimize.Shift},
		"superlinear": optimize.NewtonCG{Forcing: optimize.Superlinear}, "quadratic": optimize.NewtonCG{Forcing: optimize.Quadratic},
		"cg": optimize.NonlinearCG{}, "owlqn": optimize.OWLQN{}, "orthant-newton": optimize.OrthantNewton{},
		"subsampled-newton": optimize.SubsampledNewton{}, "subsampled-lbfgs": optimize.SubsampledLBFGS{},
		"dynamic-newton": optimize.DynamicNewton{}, "hessian-free": optimize.HessianFree{},
	},
	firstOrder: {
		"gd": optimize.GradientDescent{}, "gd-linesearch": optimize.SteepestDescent{}, "momentum": optimize.Momentum{},
		"nesterov": optimize.Nesterov{}, "cd": optimize.CoordinateDescent{}, "fista": optimize.FISTA{},
		"linear forcing": optimize.NewtonCG{Forcing: optimize.Linear},
	},
	miniBatch: {"sgd": optimize.SGD{}, "adam": optimize.Adam{}, "svrg": optimize.SVRG{}},
}

func everyMethod(t *testing.T, test func(t *testing.T, m optimize.Method, k kind)) {
	t.Helper()
	for k, group := range methods {
		for name, m := range group {
			t.Run(name, func(t *testing.T) { test(t, m, k) })
		}
	}
}

// mustReach checks that a run converges to within tol of want, relative unless want is zero.
func mustReach(t *testing.T, f function, start []float64, m optimize.Method, s optimize.Settings, want []float64, tol float64) {
	t.Helper()
	if got := mayReach(t, f, start, m, s, want, tol); got.Status != optimize.Converged {
		t.Fatalf("from %v: %s (%s) at %v after %d iterations", start, got.Status, got.Reason, got.X, got.Iterations)
	}
}

// mayReach is like mustReach, but allows a run to say truthfully that it fell short.
func mayReach(t *testing.T, f function, start []float64, m optimize.Method, s optimize.Settings, want []float64, tol float64) optimize.Result {
	t.Helper()
	got, err := optimize.Minimize(t.Context(), f.problem(), start, m, s)
	switch got.Status {
	case optimize.Converged:
		if err != nil || !agree(got.X, want, tol) {
			t.Fatalf("from %v: converged at %v (%s, %v), want %v", start, got.X, got.Reason, err, want)
		}
	case optimize.Stopped, optimize.Limit, optimize.Stalled:
		if (err == nil) != (got.Status == optimize.Stopped) || got.F > f(start, make([]float64, len(start))) {
			t.Fatalf("from %v: got %+v, %v", start, got, err)
		}
	default:
		t.Fatalf("from %v: %v", start, err)
	}
	return got
}

// agree reports whether x is within tol of want, relative unless want is zero.
func agree(x, want []float64, tol float64) bool {
	return slices.EqualFunc(x, want, func(a, w float64) bool { return math.Abs(a-w) <= tol*cmp.Or(math.Abs(w), 1) })
}

func series[T any](n int, term func(i int) T) []T { return lists.Map(lists.UpTo(n), term) }
