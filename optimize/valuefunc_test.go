package optimize_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/optimize"
)

func (f function) values() optimize.Problem {
	return optimize.ValueFunc(func(x []float64) float64 { return f(x, make([]float64, len(x))) })
}

func TestSmoothFunctionsWithNoGradient(t *testing.T) {
	converged, tried := 0, 0
	for _, p := range mgh {
		if len(p.Start) > 5 {
			continue
		}
		got, err := optimize.Minimize(t.Context(), plain(p.Problem).values(), p.Start, nil, optimize.Settings{})
		if tried++; got.Status == optimize.Converged {
			converged++
		}
		if least := p.Minima[0]; err != nil || !solves(p, got.F) && got.F > least+1e-10 {
			t.Errorf("%s: f = %g, %v", p.Name, got.F, err)
		}
	}
	if converged < tried*2/3 {
		t.Errorf("%d of %d converged", converged, tried)
	}
}

func TestDifferencesStayWithinBoundsAndAreCounted(t *testing.T) {
	for _, m := range []optimize.Method{nil, optimize.NelderMead{}, optimize.FISTA{}} {
		calls := 0
		p := optimize.ValueFunc(func(x []float64) float64 {
			if calls++; x[0] < 0 || x[1] > 1 || x[2] != 5 {
				t.Fatalf("%T evaluated at %v", m, x)
			}
			defer clear(x) // which must do no harm
			return -math.Sqrt(x[0]) + x[0] + (x[1]-x[2])*(x[1]-x[2])
		})
		p.Lower, p.Upper = []float64{0, -inf, 5}, []float64{4, 1, 5}
		got, err := optimize.Minimize(t.Context(), p, []float64{0, 0, 5}, m, optimize.Settings{})
		if err != nil || !agree(got.X, []float64{0.25, 1, 5}, 1e-5) || got.Evaluations != calls {
			t.Errorf("%T: got %+v, %v after %d calls", m, got, err, calls)
		}
	}
}

func TestCornersStairsAndNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	misfits := func(x []float64) []float64 {
		return series(len(x), func(j int) float64 { return math.Abs(2*x[j] - 3 + x[(j+1)%len(x)]) })
	}
	sum := func(x []float64) (total float64) {
		for _, misfit := range misfits(x) {
			total += misfit
		}
		return total
	}
	for name, c := range map[string]struct {
		f   func([]float64) float64
		tol float64
	}{
		"a sum of corners": {sum, 1e-5},
		"the worst misfit": {func(x []float64) float64 { return slices.Max(misfits(x)) }, 1e-5},
		"stairs":           {func(x []float64) float64 { return math.Floor(100 * sum(x)) }, 0.02},
		"noise":            {func(x []float64) float64 { return math.Pow(length(misfits(x)), 2) + 1e-4*rng.NormFloat64() }, 0.05},
	} {
		for _, m := range []optimize.Method{nil, optimize.NelderMead{}} {
			got, err := optimize.Minimize(t.Context(), optimize.ValueFunc(c.f), make([]float64, 5), m, optimize.Settings{})
			if err != nil || !agree(got.X, []float64{1, 1, 1, 1, 1}, c.tol) || got.Status == optimize.Converged && c.tol > 1e-5 {
				t.Errorf("%s by %T: %s at %v, %v", name, m, got.Status, got.X, err)
			}
		}
	}
}

func TestDifferencesCallNothingElseAMinimum(t *testing.T) {
	for _, text := range []string{"x^3 + y^2", "exp(-x) + y^2", "x + y^2", "x^2 - y^2", "-log(x) + y^2", "0*x*y"} {
		for _, m := range []optimize.Method{nil, optimize.TrustRegion{}, optimize.NelderMead{}} {
			s := optimize.Settings{MaxIterations: 2000}
			if got, _ := optimize.Minimize(t.Context(), compiled(t, text).values(), []float64{1, 0}, m, s); got.Status == optimize.Converged {
				t.Errorf("%s by %T: converged at %v", text, m, got.X)
			}
		}
	}
	if got, _ := optimize.Minimize(t.Context(), wells.values(), []float64{0, 3}, nil, optimize.Settings{}); got.F > 1e-12 {
		t.Errorf("from a saddle: %+v", got)
	}
	if got, _ := optimize.Maximize(t.Context(), bowl.values(), []float64{0, 3}, optimize.NelderMead{}, optimize.Settings{}); got.Status != optimize.Unbounded {
		t.Errorf("up a bowl: %+v", got)
	}
}

func TestConstraintsWithNoGradients(t *testing.T) {
	p := optimize.ValueFunc(func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] })
	floor := optimize.AtLeast(optimize.ValueFunc(func(x []float64) float64 { return math.Sqrt(x[0]) }), 2)
	floor.Of = []int{1}
	p.Constraints, p.Lower = []optimize.Constraint{floor}, []float64{-inf, 0}
	got, err := optimize.Minimize(t.Context(), p, []float64{3, 1}, nil, optimize.Settings{})
	if err != nil || !agree(got.X, []float64{0, 4}, 1e-5) || !agree(got.Multipliers, []float64{32}, 1e-4) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCancellingEndsAGradientByDifferences(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	p := optimize.ValueFunc(func(x []float64) float64 {
		if calls++; calls == 10 {
			cancel()
		}
		return length(x)
	})
	if got, _ := optimize.Minimize(ctx, p, make([]float64, 1000), nil, optimize.Settings{}); got.Status != optimize.Interrupted || calls > 12 {
		t.Errorf("%s after %d calls", got.Status, calls)
	}
}
