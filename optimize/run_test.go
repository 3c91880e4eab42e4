package optimize_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

type script func(r *optimize.Run, start *optimize.Point) error

func (s script) Minimize(r *optimize.Run, start *optimize.Point) error { return s(r, start) }

func TestPassesAreCountedByShare(t *testing.T) {
	data, start := newRegression(100, 4), make([]float64, 4)
	got, err := optimize.Minimize(t.Context(), data.problem(), start, script(func(r *optimize.Run, at *optimize.Point) error {
		sample, err := r.AtSample([]int{0, 1, 2, 3, 4}, at.X)
		if err != nil {
			return err
		}
		_, err = r.Monitor(at.X)
		r.Charge(2)
		if err := errors.Join(err, r.Hessian(sample)(make([]float64, 4), at.Grad)); err != nil {
			return err
		}
		return r.Stop("done")
	}), optimize.Settings{})
	if err != nil || got.Status != optimize.Stopped || math.Abs(got.Passes-3.1) > 1e-12 || got.F != data.value(start, make([]float64, 4)) {
		t.Errorf("got %+v, %v; want the start's value after 3.1 passes", got, err)
	}
}

func TestChosenRulesStopARun(t *testing.T) {
	grad := make([]float64, 2)
	for says, c := range map[string]struct {
		settings optimize.Settings
		met      func(before, now optimize.Result) bool
	}{
		"changed": {optimize.Settings{MinChange: 1e-3}, func(before, now optimize.Result) bool { return before.F-now.F <= 1e-3*before.F }},
		"norm":    {optimize.Settings{MinGradient: 0.1}, func(_, now optimize.Result) bool { rosenbrock(now.X, grad); return length(grad) <= 0.1 }},
		"passes":  {optimize.Settings{MaxPasses: 20}, func(_, now optimize.Result) bool { return now.Passes >= 20 }},
		"time":    {optimize.Settings{MaxTime: time.Nanosecond}, nil},
	} {
		var trace []optimize.Result
		c.settings.Trace = func(r optimize.Result) { trace = append(trace, r) }
		got, err := optimize.Minimize(t.Context(), rosenbrock.problem(), []float64{-1.2, 1}, optimize.SteepestDescent{}, c.settings)
		if err != nil || got.Status != optimize.Stopped || !strings.Contains(got.Reason, says) {
			t.Fatalf("got %+v, %v; want it to say %q", got, err, says)
		}
		for i := 1; i < len(trace) && c.met != nil; i++ {
			if c.met(trace[i-1], trace[i]) != (i == len(trace)-1) {
				t.Errorf("%s: stopped at iteration %d, wrongly given iteration %d", says, got.Iterations, i)
			}
		}
	}
}

func TestEarlyStoppingReturnsTheBestScoredPoint(t *testing.T) {
	var scores []float64
	score := func(x []float64) float64 { return floats.Distance(x, []float64{0, 0}, 2) } // the valley passes near there
	got, err := optimize.Minimize(t.Context(), rosenbrock.problem(), []float64{-1.2, 1}, nil, optimize.Settings{
		Patience: 7,
		Validate: func(x []float64) (float64, error) { scores = append(scores, score(x)); return score(x), nil },
	})
	best := floats.MinIdx(scores)
	if err != nil || got.Status != optimize.Stopped || score(got.X) != scores[best] || got.Iterations != best+7 || got.F != rosenbrock(got.X, make([]float64, 2)) {
		t.Errorf("got %+v, %v after the scores %.2f", got, err, scores)
	}
}

func TestAFixedStepThatIsTooLongDiverges(t *testing.T) {
	for _, m := range []optimize.Method{
		optimize.GradientDescent{Step: 0.11}, optimize.GradientDescent{Step: 1e100}, optimize.Momentum{Step: 1}, optimize.Nesterov{Step: 1, Momentum: 0.9},
	} {
		got, err := optimize.Minimize(t.Context(), bowl.problem(), []float64{3, 3}, m, optimize.Settings{})
		if !errors.Is(err, optimize.ErrNotConverged) || got.Status != optimize.Diverged || got.F > bowl([]float64{3, 3}, make([]float64, 2)) {
			t.Errorf("%+v: got %+v, %v", m, got, err)
		}
	}
}

func TestHeavyMomentumIsNotMistakenForAStall(t *testing.T) {
	mustReach(t, bowl, []float64{3, 3}, optimize.Momentum{Step: 1e-4, Momentum: 0.995}, optimize.Settings{}, []float64{1, -2}, 1e-8)
}

func TestPlainIgnoresThePreconditioner(t *testing.T) {
	p := bowl.amended(func(at *optimize.Point) {
		at.Precondition = func(float64) (optimize.Preconditioner, error) { return optimize.Preconditioner{}, errors.New("built") }
	})
	for _, plain := range []bool{true, false} {
		if _, err := optimize.Minimize(t.Context(), p, []float64{3, 3}, nil, optimize.Settings{Plain: plain}); (err == nil) != plain {
			t.Errorf("with Plain %v: %v", plain, err)
		}
	}
}

// wells is least at (±1, 0), with a saddle at the origin.
var wells function = func(x, grad []float64) float64 {
	a := x[0]*x[0] - 1
	grad[0], grad[1] = 4*a*x[0], 2*x[1]
	return a*a + x[1]*x[1]
}

func TestSteppingOffASaddle(t *testing.T) {
	everyMethod(t, func(t *testing.T, m optimize.Method, k kind) {
		t.Helper()
		for _, start := range [][]float64{{0, 0}, {0, 3}} {
			got, err := optimize.Minimize(t.Context(), wells.problem(), start, m, optimize.Settings{})
			if err != nil || got.F > 1e-15 && (k != miniBatch || got.Status == optimize.Converged) {
				t.Errorf("from %v: got %+v, %v", start, got, err)
			}
		}
	})
	for power, want := range map[float64]optimize.Status{3: optimize.Unbounded, 4: optimize.Converged} {
		flat := function(func(x, grad []float64) float64 {
			grad[0] = power * math.Pow(x[0], power-1)
			return math.Pow(x[0], power)
		})
		for _, start := range []float64{0, 1} {
			if got, err := optimize.Minimize(t.Context(), flat.problem(), []float64{start}, optimize.Newton{}, optimize.Settings{}); got.Status != want {
				t.Errorf("x^%g from %g: got %+v, %v", power, start, got, err)
			}
		}
	}
	fenced := wells.problem()
	fenced.Upper = []float64{0, inf}
	if got, err := optimize.Minimize(t.Context(), fenced, []float64{0, 0}, nil, optimize.Settings{}); err != nil || !agree(got.X, []float64{-1, 0}, 1e-8) {
		t.Errorf("from a saddle on a bound: got %+v, %v", got, err)
	}
}

func TestMaximize(t *testing.T) {
	hill := bowl.affine(-1, 5).amended(func(at *optimize.Point) {
		at.Hessian = func(dst, v []float64) error { dst[0], dst[1] = -2*v[0]-v[1], -v[0]-20*v[1]; return nil }
		at.DenseHessian = func() ([]float64, error) { return []float64{-2, -1, -1, -20}, nil }
	})
	for _, m := range []optimize.Method{optimize.Newton{}, optimize.TrustRegion{}} {
		var last float64
		got, err := optimize.Maximize(t.Context(), hill, []float64{3, 3}, m, optimize.Settings{Trace: func(r optimize.Result) { last = r.F }})
		if err != nil || got.F != 5 || last != 5 || !agree(got.X, []float64{1, -2}, 1e-9) || got.Iterations > 6 {
			t.Errorf("%T: got %+v, %v", m, got, err)
		}
	}
	if got, err := optimize.Maximize(t.Context(), bowl.problem(), []float64{3, 3}, nil, optimize.Settings{}); got.Status != optimize.Unbounded || got.F < 1e20 {
		t.Errorf("a bowl: got %+v, %v", got, err)
	}
}

func TestBestOfSeveralStarts(t *testing.T) {
	p := function(func(x, grad []float64) float64 { f := wells(x, grad); grad[0] += 0.1; return f + 0.1*x[0] }).problem()
	p.Lower, p.Upper = []float64{-2, -1}, []float64{2, inf}
	starts, err := optimize.RandomStarts(p, []float64{0, 0}, 30, 1)
	again, _ := optimize.RandomStarts(p, []float64{0, 0}, 30, 1)
	outside := func(x []float64) bool { return math.Abs(x[0]) > 2 || x[1] < -1 }
	if err != nil || !slices.EqualFunc(starts, again, slices.Equal) || slices.ContainsFunc(starts, outside) {
		t.Fatalf("drew %v, %v, and then %v", starts, err, again)
	}
	got, err := optimize.BestOf(t.Context(), p, starts, nil, optimize.Settings{})
	if err != nil || len(got.Minima) != 2 || got.Minima[0].Count+got.Minima[1].Count != 30 || got.Best.F != got.Minima[0].F || got.Best.X[0] > -1 {
		t.Errorf("got %+v and %+v, %v", got.Best, got.Minima, err)
	}

	// A local minimum is not the answer once another start has fallen without end.
	cubic := function(func(x, grad []float64) float64 { grad[0] = 3*x[0]*x[0] - 3; return x[0]*x[0]*x[0] - 3*x[0] })
	got, err = optimize.BestOf(t.Context(), cubic.problem(), [][]float64{{1.2}, {-3}}, nil, optimize.Settings{})
	if err == nil || got.Best.Status != optimize.Unbounded || len(got.Minima) != 1 {
		t.Errorf("a cubic: got %+v, %v", got, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err = optimize.BestOf(ctx, p, starts, nil, optimize.Settings{}); !errors.Is(err, context.Canceled) || len(got.Runs) != 1 {
		t.Errorf("cancelled: got %+v, %v", got, err)
	}
}

func TestChecksNameTheWorstCoordinate(t *testing.T) {
	q := withEigenvalues(1, 10, 100, 1000)
	for _, slip := range []float64{1, 1.001} {
		p := function(q.value).amended(func(at *optimize.Point) {
			at.Grad[2] *= slip
			at.Hessian = func(dst, v []float64) error { err := q.times(dst, v); dst[1] *= slip * slip; return err }
		})
		gradient, err := optimize.CheckGradient(t.Context(), p, []float64{1, 1e-30, 0, -50}, 0)
		if err != nil || gradient.Checked != 4 || gradient.OK() != (slip == 1) || slip != 1 && gradient.Coordinate != 2 {
			t.Errorf("the gradient, times %g: got %+v, %v", slip, gradient, err)
		}
		hessian, err := optimize.CheckHessian(t.Context(), p, []float64{1, 2, 3, 4}, 0)
		if err != nil || hessian.Checked != 4 || hessian.OK() != (slip == 1) || slip != 1 && hessian.Coordinate != 1 {
			t.Errorf("the Hessian, times %g: got %+v, %v", slip, hessian, err)
		}
	}
	for _, p := range mgh {
		if got, err := optimize.CheckGradient(t.Context(), p.Problem, p.Start, 0); err != nil || !got.OK() {
			t.Errorf("%s: got %+v, %v", p.Name, got, err)
		}
	}
}

func TestAFunctionWithAProvenGapIsNotCalledUnbounded(t *testing.T) {
	p := function(func(x, grad []float64) float64 {
		grad[0] = 2 * (x[0] - 1e30)
		return 1e50 + (x[0]-1e30)*(x[0]-1e30)
	}).amended(func(at *optimize.Point) {
		at.Gap = func(float64) (float64, error) { return at.F, nil } // true, and never small enough
	})
	if got, _ := optimize.Minimize(t.Context(), p, []float64{0}, nil, optimize.Settings{}); got.Status != optimize.Stalled || got.X[0] < 1e29 {
		t.Errorf("got %+v", got)
	}
}

// The evaluator keeps an error until an exit takes it, so the failure is put at each evaluation in turn.
func TestAFailedEvaluationIsTheLastAndGivesNoVerdict(t *testing.T) {
	broken := errors.New("broken")
	for _, text := range []string{"(x-1)^2 + 3*(y+x)^2", "x^2 - y^2 + y^4", "(x-1)^2 + 0*y", "abs(x-1) + y^2"} {
		f := compiled(t, text)
		for _, name := range optimize.Names() {
			method, _ := optimize.Named(name, optimize.Tuning{})
			for failAt, calls := 1, 1; failAt <= calls+1 && failAt < 150; failAt++ {
				calls = 0
				p := optimize.Func(func(x, grad []float64) (float64, error) {
					if calls++; calls == failAt {
						return 0, broken
					}
					return f(x, grad), nil
				})
				got, err := optimize.Minimize(t.Context(), p, []float64{3, 0}, method, optimize.Settings{MaxIterations: 20})
				if calls >= failAt && (calls > failAt || got.Status != optimize.Failed || !errors.Is(err, broken)) {
					t.Fatalf("%s by %s, failing at evaluation %d: %s after %d: %v", text, name, failAt, got.Status, calls, err)
				}
			}
		}
	}
}
