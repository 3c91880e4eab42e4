package optimize_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/optimize"
)

func TestEveryMethodReachesKnownMinima(t *testing.T) {
	cases := map[string]struct {
		f           function
		start, want []float64
	}{
		"rosenbrock":             {rosenbrock, []float64{-1.2, 1}, []float64{1, 1}},
		"tiny values":            {bowl.affine(1e-20, 0), []float64{5, 5}, []float64{1, -2}},
		"huge values":            {bowl.affine(1e20, 0), []float64{5, 5}, []float64{1, -2}},
		"a large constant":       {bowl.affine(1, 1e12), []float64{0, 0}, []float64{1, -2}},
		"tiny variables":         {rosenbrock.inUnits(1e-12, 1e-12), []float64{-1.2e-12, 1e-12}, []float64{1e-12, 1e-12}},
		"variables in two units": {bowl.inUnits(1e-4, 1e4), []float64{5e-4, 5e4}, []float64{1e-4, -2e4}},
		"a far start":            {bowl, []float64{1e12, -1e9}, []float64{1, -2}},
		"starting at the answer": {bowl, []float64{1, -2}, []float64{1, -2}},
		"no variables":           {func(_, _ []float64) float64 { return 3 }, nil, nil},
		"a minimum at zero": {func(x, grad []float64) float64 {
			return bowl([]float64{x[0] + 1, x[1] - 2}, grad)
		}, []float64{3, 4}, []float64{0, 0}},
		"a full Newton step leaves the domain": {func(x, grad []float64) float64 {
			grad[0] = 1 - 1/x[0]
			return x[0] - math.Log(x[0])
		}, []float64{10}, []float64{1}},
		"Brown's function": {brown, []float64{1, 1}, []float64{1e6, 2e-6}},
		"a concave start": {func(x, grad []float64) float64 {
			grad[0] = -2*x[0] + x[0]*x[0]*x[0]/2
			return -x[0]*x[0] + math.Pow(x[0], 4)/8
		}, []float64{0.5}, []float64{2}},
		"a variable that hardly matters": {func(x, grad []float64) float64 {
			a, b := x[0]-math.Pi, x[1]-math.E
			grad[0], grad[1] = 2*a, 2e-20*b
			return a*a + 1e-20*b*b
		}, []float64{1, 1}, []float64{math.Pi, math.E}},
	}
	badlyScaled := []string{"variables in two units", "Brown's function", "a variable that hardly matters"}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			everyMethod(t, func(t *testing.T, m optimize.Method, k kind) {
				t.Helper()
				if k == miniBatch || k == firstOrder && slices.Contains(badlyScaled, name) {
					mayReach(t, c.f, c.start, m, optimize.Settings{MaxIterations: 2000}, c.want, 1e-8)
				} else {
					mustReach(t, c.f, c.start, m, optimize.Settings{}, c.want, 1e-8)
				}
			})
		})
	}
}

func TestTheTableHasEveryNamedMethod(t *testing.T) {
	for _, name := range optimize.Names() {
		// Gauss-Newton needs more of a problem than the table's have, so it has a test of its own.
		if name != "gauss-newton" && methods[curved][name] == nil && methods[firstOrder][name] == nil && methods[miniBatch][name] == nil {
			t.Errorf("%s is not tested", name)
		}
	}
}

func TestBrownsFunctionToTheRoundingFloor(t *testing.T) {
	for name, m := range methods[curved] {
		t.Run(name, func(t *testing.T) {
			mustReach(t, brown, []float64{1, 1}, m, optimize.Settings{Tol: optimize.RoundingFloor}, []float64{1e6, 2e-6}, 1e-13)
		})
	}
}

func TestRosenbrockFromEverywhere(t *testing.T) {
	for name, m := range methods[curved] {
		t.Run(name, func(t *testing.T) {
			rng, starts := rand.New(rand.NewPCG(1, 2)), 50
			if name == "lbfgs" {
				starts = 5000
			}
			for range starts {
				start := []float64{4*rng.Float64() - 2, 4*rng.Float64() - 2}
				mustReach(t, rosenbrock, start, m, optimize.Settings{}, []float64{1, 1}, 1e-8)
			}
		})
	}
}

func TestEachToleranceIsMet(t *testing.T) {
	everyMethod(t, func(t *testing.T, m optimize.Method, k kind) {
		t.Helper()
		rng, sizes := rand.New(rand.NewPCG(3, 4)), []int{1, 2, 3}
		if k == curved {
			sizes = append(sizes, 8, 21)
		}
		if m == (optimize.LBFGS{}) || m == (optimize.NewtonCG{}) {
			sizes = append(sizes, 60) // too many for a dense test of stationarity
		}
		for _, n := range sizes {
			f, least := randomQuadratic(rng, n)
			for _, tol := range []float64{1e-4, 1e-8, 1e-11} {
				got := mayReach(t, f.affine(1, 7), make([]float64, n), m, optimize.Settings{Tol: tol}, least, 1.1*tol)
				if k != miniBatch && got.Status != optimize.Converged {
					t.Errorf("%d variables to %g: %s", n, tol, got.Reason)
				}
			}
		}
	})
}

func TestRunsThatCannotConvergeSayWhy(t *testing.T) {
	constant := func(value, slope float64) optimize.Problem {
		return function(func(_, grad []float64) float64 { grad[1] = slope; return value }).problem()
	}
	flip := func(at *optimize.Point) { at.Grad[0], at.Grad[1] = -at.Grad[0], -at.Grad[1] }
	cases := map[string]struct {
		problem optimize.Problem
		status  optimize.Status
		says    string
	}{
		"always NaN":       {constant(math.NaN(), 0), optimize.Failed, "NaN at the start"},
		"always infinite":  {constant(math.Inf(1), 0), optimize.Failed, "+Inf at the start"},
		"NaN gradient":     {constant(1, math.NaN()), optimize.Failed, "the derivative by coordinate 1 is NaN"},
		"short gradient":   {bowl.amended(func(at *optimize.Point) { at.Grad = at.Grad[:1] }), optimize.Failed, "1 coordinates"},
		"no function":      {optimize.Problem{}, optimize.Failed, "no function"},
		"flipped gradient": {bowl.amended(flip), optimize.Stalled, "coordinate 1 fails the gradient check"},
		"a slope without end": {function(func(x, grad []float64) float64 {
			grad[0], grad[1] = 1, 2*x[1]
			return x[0] + x[1]*x[1]
		}).problem(), optimize.Unbounded, "fell"},
		"a dome": {bowl.affine(-1, 0).problem(), optimize.Unbounded, "fell"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			everyMethod(t, func(t *testing.T, m optimize.Method, k kind) {
				t.Helper()
				got, err := optimize.Minimize(t.Context(), c.problem, []float64{3, 3}, m, optimize.Settings{MaxIterations: 900})
				if c.status == optimize.Unbounded && got.Status == optimize.Limit && (k != curved || samplesCurvature(m)) {
					return // steps of a fixed length never get far enough to tell
				}
				if err == nil || got.Status != c.status || !strings.Contains(err.Error(), c.says) {
					t.Errorf("got %s at %v, %v; want %s saying %q", got.Status, got.X, err, c.status, c.says)
				}
			})
		})
	}
}

func TestAnAsymptoteIsNotAMinimum(t *testing.T) {
	for name, f := range map[string]function{
		"exp(-x)":   func(x, grad []float64) float64 { grad[0] = -math.Exp(-x[0]); return -grad[0] },
		"1+exp(-x)": func(x, grad []float64) float64 { grad[0] = -math.Exp(-x[0]); return 1 - grad[0] },
		"-atan(x)":  func(x, grad []float64) float64 { grad[0] = -1 / (1 + x[0]*x[0]); return -math.Atan(x[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
				t.Helper()
				if got, _ := optimize.Minimize(t.Context(), f.problem(), []float64{1}, m, optimize.Settings{MaxIterations: 3000}); got.Status == optimize.Converged {
					t.Errorf("got %+v", got)
				}
			})
		})
	}
}

func TestAPlateauIsAMinimum(t *testing.T) {
	hinge := function(func(x, grad []float64) float64 { grad[0] = 2 * min(x[0]-1.1, 0); return 1 + grad[0]*grad[0]/4 })
	if got, err := optimize.Minimize(t.Context(), hinge.problem(), []float64{1}, nil, optimize.Settings{}); err != nil || got.F != 1 || got.X[0] < 1.2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func samplesCurvature(m optimize.Method) bool {
	return m == optimize.SubsampledNewton{} || m == optimize.DynamicNewton{}
}

func TestTheIterationLimit(t *testing.T) {
	everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
		t.Helper()
		var values []float64
		s := optimize.Settings{MaxIterations: 3, Trace: func(r optimize.Result) { values = append(values, r.F) }}
		got, err := optimize.Minimize(t.Context(), rosenbrock.problem(), []float64{-1.2, 1}, m, s)
		if !errors.Is(err, optimize.ErrNotConverged) || got.Status != optimize.Limit || got.Iterations != 3 {
			t.Errorf("got %+v, %v", got, err)
		}
		if len(values) != 4 || got.F > slices.Min(values) {
			t.Errorf("traced %v and returned %v", values, got.F)
		}
	})
}

func TestAnErrorOrCancellationKeepsTheBestPoint(t *testing.T) {
	broken := errors.New("broken")
	everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
		t.Helper()
		for want, status := range map[error]optimize.Status{broken: optimize.Failed, context.Canceled: optimize.Interrupted} {
			ctx, cancel := context.WithCancel(t.Context())
			var values []float64
			p := optimize.Func(func(x, grad []float64) (float64, error) {
				if len(values) == 4 && status == optimize.Failed {
					return 0, broken
				}
				if values = append(values, rosenbrock(x, grad)); len(values) == 5 {
					cancel()
				}
				return values[len(values)-1], nil
			})
			got, err := optimize.Minimize(ctx, p, []float64{-1.2, 1}, m, optimize.Settings{})
			cancel()
			if !errors.Is(err, want) || got.Status != status || got.Evaluations != 5 {
				t.Errorf("got %+v, %v; want %s", got, err, status)
			}
			if best := slices.Min(values); got.F != best || rosenbrock(got.X, make([]float64, 2)) != best {
				t.Errorf("returned f = %v at %v, but saw %v", got.F, got.X, best)
			}
		}
	})
}

func TestABadHessianCostsLittleAndMisleadsNoOne(t *testing.T) {
	for name, product := range map[string]func(v []float64) []float64{
		"NaN":         func([]float64) []float64 { return []float64{math.NaN(), 0} },
		"unsymmetric": func(v []float64) []float64 { return []float64{v[0] + 50*v[1], -50*v[0] + v[1]} },
	} {
		t.Run(name, func(t *testing.T) {
			everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
				t.Helper()
				p := rosenbrock.amended(func(at *optimize.Point) {
					at.Hessian = func(dst, v []float64) error { copy(dst, product(v)); return nil }
				})
				got, err := optimize.Minimize(t.Context(), p, []float64{-1.2, 1}, m, optimize.Settings{MaxIterations: 200})
				if got.HessianProducts > 5000 || got.Reason == "" || err == nil && got.F > 1e-15 {
					t.Errorf("got %+v, %v", got, err)
				}
			})
		})
	}
}

func TestAProvenGapDecides(t *testing.T) {
	everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
		t.Helper()
		p := bowl.affine(1, 2).amended(func(at *optimize.Point) {
			at.Gap = func(float64) (float64, error) { return at.F - 2, nil }
		})
		got, err := optimize.Minimize(t.Context(), p, []float64{-1.2, 1}, m, optimize.Settings{Tol: 1e-3})
		if err != nil || !got.Proven || got.Gap > 1e-3 || got.Gap != max((got.F-2)/got.F, 0x1p-52) {
			t.Errorf("got %+v, %v", got, err)
		}

		loose := bowl.affine(1, 2).amended(func(at *optimize.Point) {
			at.Gap = func(float64) (float64, error) { return at.F - 1, nil }
		})
		got, err = optimize.Minimize(t.Context(), loose, []float64{3, 3}, m, optimize.Settings{})
		if got.Status != optimize.Stalled && got.Status != optimize.Stopped || math.Abs(got.Gap-0.5) > 1e-9 {
			t.Errorf("with a bound that never closes: got %+v, %v", got, err)
		}
	})
}

func TestAnExactPreconditionerSolvesAQuadraticInOneStep(t *testing.T) {
	p := bowl.affine(1, 1).amended(func(at *optimize.Point) {
		at.Gap = func(float64) (float64, error) { return at.F - 1, nil }
		at.Precondition = func(float64) (optimize.Preconditioner, error) {
			return optimize.Preconditioner{Apply: func(dst, v []float64) {
				dst[0], dst[1] = (20*v[0]-v[1])/39, (2*v[1]-v[0])/39
			}}, nil
		}
	})
	for _, m := range []optimize.Method{optimize.LBFGS{}, optimize.NewtonCG{}} {
		if got, err := optimize.Minimize(t.Context(), p, []float64{9, 9}, m, optimize.Settings{}); err != nil || got.Iterations != 1 {
			t.Errorf("%T: got %+v, %v", m, got, err)
		}
	}
}
