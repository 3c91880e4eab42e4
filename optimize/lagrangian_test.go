package optimize_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

func subjectTo(t *testing.T, objective string, constraints ...string) optimize.Problem {
	t.Helper()
	f, err := formula.Parse(objective)
	if err != nil {
		t.Fatal(err)
	}
	parsed := series(len(constraints), func(i int) optimize.Constraint {
		c, err := f.Constraint(constraints[i])
		if err != nil {
			t.Fatal(err)
		}
		return c
	})
	p := f.Problem()
	p.Constraints = parsed
	return p
}

func times(factor float64, p optimize.Problem) optimize.Problem {
	return plain(p).affine(factor, 0).problem()
}

func TestHockAndSchittkowskiInAnyUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, p := range problems.HockSchittkowski() {
		unit, scaled := math.Pow10(rng.IntN(41)-20), p.WithoutHessians()
		scaled.At = times(unit, p.Problem).At
		for i, c := range p.Constraints {
			scaled.Constraints[i].At = times(math.Pow10(rng.IntN(41)-20), optimize.Problem{At: c.At}).At
		}
		for unit, problem := range map[float64]optimize.Problem{1: p.Problem, unit: scaled} {
			got, err := optimize.Minimize(t.Context(), problem, p.Start, nil, optimize.Settings{})
			near := func(least float64) bool { return math.Abs(got.F/unit-least) <= 1e-6*math.Abs(least)+1e-12 }
			// No multipliers exist at HS13's cusp, and HS7 has a second minimum that is not published.
			if err != nil && !p.IsA("HS13") || err == nil && !slices.ContainsFunc(p.Minima, near) && !(p.IsA("HS7") && near(math.Sqrt(3))) {
				t.Errorf("%s in units of %g: f = %.10g, %v; want %v", p.Name, unit, got.F/unit, err, p.Minima)
			}
		}
	}
}

func TestConstrainedMinimaAndTheirPrices(t *testing.T) {
	for _, c := range []struct {
		texts              []string
		start, want, price []float64
	}{
		{[]string{"x^2 + y^2", "x + y >= 2", "x <= 10"}, []float64{3, 0}, []float64{1, 1}, []float64{2, 0}},
		{[]string{"x^2 + y^2", "x + y = 2", "2*x + 2*y = 4"}, []float64{3, 0}, []float64{1, 1}, nil},
		{[]string{"x^2 + y^2", "1e-9*(x + y) = 2e-9"}, []float64{1, 1}, []float64{1, 1}, []float64{2e9}},
		{[]string{"x + y", "x^2 + y^2 = 2"}, []float64{0, 0}, []float64{-1, -1}, []float64{-0.5}},
		{[]string{"x + y", "x^2 + y^2 = 2"}, []float64{1, 1}, []float64{-1, -1}, []float64{-0.5}}, // from the maximum
		{[]string{"x^2 + y^2", "x + y = 2"}, []float64{1e9, 3}, []float64{1, 1}, []float64{2}},
		{[]string{"-exp(x)", "x <= 10"}, []float64{0.5}, []float64{10}, []float64{-math.Exp(10)}},
		{[]string{"-exp(x)", "x <= 100"}, []float64{0.5}, []float64{100}, []float64{-math.Exp(100)}},
		{[]string{"x + y", "x*y >= 1e12", "x >= 0"}, []float64{1, 1}, []float64{1e6, 1e6}, []float64{1e-6, 0}},
		{[]string{"2*r^2 + 2*r*h", "r^2*h = 250", "r >= 0"}, []float64{1, 1}, []float64{5, 10}, []float64{0.4, 0}},
		{[]string{"-log(x) - log(y)", "x + 2*y <= 1e-3"}, []float64{1, 1}, []float64{5e-4, 2.5e-4}, []float64{-2000}},
		{[]string{"-3*x - 2*y", "x + y <= 4", "x <= 3", "y >= 0"}, []float64{0, 0}, []float64{3, 1}, []float64{-2, -1, 0}},
		{[]string{"(x-3e6)^2 + (y-2e6)^2", "x + y <= 3e6"}, []float64{2e6, 1e6}, []float64{2e6, 1e6}, []float64{-2e6}},
	} {
		for _, m := range mainMethods {
			got, err := optimize.Minimize(t.Context(), subjectTo(t, c.texts[0], c.texts[1:]...), c.start, m, optimize.Settings{})
			if err != nil || !agree(got.X, c.want, 1e-7) || c.price != nil && !agree(got.Multipliers, c.price, 1e-5) {
				t.Errorf("%q by %T: %v at a price of %v, %v", c.texts, m, got.X, got.Multipliers, err)
			}
		}
	}
}

func TestConstrainedRunsThatCannotConvergeSayWhy(t *testing.T) {
	for _, c := range []struct {
		texts []string
		want  optimize.Status
		says  string
	}{
		{[]string{"x + y", "x^2 + y^2 <= 1", "x >= 2"}, optimize.Infeasible, "is broken by"},
		{[]string{"x^2 + y^2", "x = 1", "x = 1.000001"}, optimize.Infeasible, "5e-07"},
		{[]string{"x", "y^2 + 1 = 0"}, optimize.Infeasible, "y^2 + 1 = 0"},
		{[]string{"x^2 + y^2", "exp(x) <= -1"}, optimize.Infeasible, "is broken by 1"},
		{[]string{"-x", "y <= x", "y >= x + 1"}, optimize.Infeasible, "is broken by"},
		{[]string{"x", "y = 0"}, optimize.Unbounded, "fell"},
		{[]string{"-x - y", "y = 0.3*x + 1"}, optimize.Unbounded, "fell"},
		{[]string{"x + y", "log(x - 1) = 0"}, optimize.Failed, "log(x - 1) = 0 or its gradient is NaN at the start"},
	} {
		got, err := optimize.Minimize(t.Context(), subjectTo(t, c.texts[0], c.texts[1:]...), []float64{0, 1}, nil, optimize.Settings{})
		if err == nil || got.Status != c.want || !strings.Contains(got.Reason, c.says) {
			t.Errorf("%q: %s (%s)", c.texts, got.Status, got.Reason)
		}
	}
}

func TestMalformedConstraintsAreRefused(t *testing.T) {
	at := bowl.problem().At
	for says, c := range map[string]optimize.Constraint{
		"constraint 0 has no function": {},
		"between its limits":           {At: at, Lower: 2, Upper: 1},
		"not among the 2":              {At: at, Of: []int{0, 2}},
		"its gradient has 1":           {At: bowl.amended(func(at *optimize.Point) { at.Grad = at.Grad[:1] }).At},
	} {
		p := bowl.problem()
		p.Constraints = []optimize.Constraint{c}
		if got, err := optimize.Minimize(t.Context(), p, []float64{3, 3}, nil, optimize.Settings{}); err == nil || !strings.Contains(got.Reason, says) {
			t.Errorf("got %q, want %q", got.Reason, says)
		}
	}
}

// The nearest rising sequence to one that alternates pools each pair at its mean.
func TestManyConstraintsOnTwoVariablesEach(t *testing.T) {
	const n = 200
	target := series(n, func(j int) float64 { return float64(j/2) + 1 - 0.4*float64(j%2) })
	p := function(func(x, grad []float64) (sum float64) {
		for j := range x {
			grad[j] = 2 * (x[j] - target[j])
			sum += grad[j] * grad[j] / 4
		}
		return sum
	}).problem()
	rise := function(func(x, grad []float64) float64 { grad[0], grad[1] = -1, 1; return x[1] - x[0] }).problem()
	for j := 1; j < n; j++ {
		c := optimize.AtLeast(rise, 0)
		c.Of = []int{j - 1, j}
		p.Constraints = append(p.Constraints, c)
	}
	got, err := optimize.Minimize(t.Context(), p, target, nil, optimize.Settings{})
	if err != nil || !agree(got.X, series(n, func(j int) float64 { return float64(j/2) + 0.8 }), 1e-7) || !agree(got.Multipliers[:2], []float64{0.4, 0}, 1e-5) {
		t.Errorf("got %v at a price of %v after %d evaluations, %v", got.X[:4], got.Multipliers[:2], got.Evaluations, err)
	}
}

func TestConstraintsGoWithAnL1TermAndMaximize(t *testing.T) {
	p := subjectTo(t, "-x^2 - y^2", "x + y/10 = 1")
	p.L1 = []float64{1, 1}
	got, err := optimize.Maximize(t.Context(), p, []float64{3, 3}, nil, optimize.Settings{})
	if err != nil || got.X[1] != 0 || !agree([]float64{got.F, got.Multipliers[0]}, []float64{-2, -3}, 1e-6) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAConstrainedRunIsTracedAndLimitedAsOne(t *testing.T) {
	p, traced := subjectTo(t, "x + y", "x^2 + y^2 = 2"), 0
	s := optimize.Settings{MaxIterations: 12, Trace: func(r optimize.Result) {
		if r.Iterations != traced || r.F != r.X[0]+r.X[1] || math.Abs(r.Violation-math.Abs(r.X[0]*r.X[0]+r.X[1]*r.X[1]-2)) > 1e-12 {
			t.Errorf("iterate %d is %+v", traced, r)
		}
		traced++
	}}
	if got, _ := optimize.Minimize(t.Context(), p, []float64{3, 0}, nil, s); got.Status != optimize.Limit || traced != 13 {
		t.Errorf("%s after %d were traced", got.Status, traced)
	}
}

func TestAFailedConstraintIsTheLastEvaluation(t *testing.T) {
	broken := errors.New("broken")
	for _, text := range []string{"x^2 + y^2 = 2", "x^2 + y^2 = -2"} {
		for failAt, calls := 1, 1; failAt <= calls+1; failAt++ {
			p := subjectTo(t, "x + y", text)
			at := p.Constraints[0].At
			calls, p.Constraints[0].At = 0, func(ctx context.Context, x []float64) (*optimize.Point, error) {
				if calls++; calls == failAt {
					return nil, broken
				}
				return at(ctx, x)
			}
			if _, err := optimize.Minimize(t.Context(), p, []float64{3, 0}, nil, optimize.Settings{}); calls > failAt || calls == failAt && !errors.Is(err, broken) {
				t.Fatalf("failing at call %d: %v after %d", failAt, err, calls)
			}
			if calls < failAt {
				break
			}
		}
	}
}

func TestTheBestOfSeveralStartsIsFeasible(t *testing.T) {
	// The cubic has one root, and turns back short of zero at x = −1, where f is lower.
	p := subjectTo(t, "x", "x^3 - 3*x = 3")
	got, err := optimize.BestOf(t.Context(), p, [][]float64{{-1.2}, {3}, {-0.9}}, nil, optimize.Settings{})
	if err != nil || math.Abs(got.Best.F-2.1038034027) > 1e-8 {
		t.Errorf("got %+v, %v", got.Best, err)
	}
}
