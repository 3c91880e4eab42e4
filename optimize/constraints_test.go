package optimize_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

var inf = math.Inf(1)

// takers runs a test for every method that takes what the problem has, and checks that the others refuse it.
func takers(t *testing.T, p optimize.Problem, start []float64, test func(t *testing.T, got optimize.Result)) {
	t.Helper()
	everyMethod(t, func(t *testing.T, m optimize.Method, _ kind) {
		t.Helper()
		var traits optimize.Traits
		if m, ok := m.(interface{ Traits() optimize.Traits }); ok {
			traits = m.Traits()
		}
		got, err := optimize.Minimize(t.Context(), p, start, m, optimize.Settings{})
		switch {
		case p.L1 != nil && !traits.L1 || (p.Lower != nil || p.Upper != nil) && !traits.Bounds:
			if got.Status != optimize.Failed || !strings.Contains(err.Error(), "owlqn") {
				t.Errorf("got %+v, %v; want a refusal", got, err)
			}
		case err != nil:
			t.Errorf("got %+v, %v", got, err)
		default:
			test(t, got)
		}
	})
}

func TestBoundsAreMetExactlyAndNeverCrossed(t *testing.T) {
	for name, c := range map[string]struct {
		f                         function
		lower, upper, start, want []float64
	}{
		"a wall across the valley": {rosenbrock, nil, []float64{0.5, inf}, []float64{-1.2, 1}, []float64{0.5, 0.25}},
		"a corner":                 {bowl, []float64{2, 0}, nil, []float64{5, 5}, []float64{2, 0}},
		"a start outside":          {bowl, []float64{-inf, 0}, []float64{9, 9}, []float64{20, -7}, []float64{0, 0}},
		"bounds that do not bind":  {bowl, []float64{-3, -3}, []float64{3, 3}, []float64{3, -3}, []float64{1, -2}},
		"a fixed coordinate":       {bowl, []float64{-inf, 2}, []float64{inf, 2}, []float64{3, 3}, []float64{-1, 2}},
		"a dome":                   {bowl.affine(-1, 0), []float64{0, -3}, []float64{4, 4}, []float64{3, 3}, []float64{4, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			p := function(func(x, grad []float64) float64 {
				for j, v := range x {
					if c.lower != nil && v < c.lower[j] || c.upper != nil && v > c.upper[j] {
						t.Errorf("evaluated at %v", x)
					}
				}
				return c.f(x, grad)
			}).problem()
			p.Lower, p.Upper = c.lower, c.upper
			takers(t, p, c.start, func(t *testing.T, got optimize.Result) {
				t.Helper()
				if !agree(got.X, c.want, 1e-8) {
					t.Errorf("got %v, want %v", got.X, c.want)
				}
			})
		})
	}
}

// A regression is half the mean squared error of correlated rows.
type regression struct {
	rows [][]float64
	y    []float64
}

func newRegression(terms, n int) regression {
	rng := rand.New(rand.NewPCG(7, 8))
	rows := series(terms, func(int) []float64 {
		shared := rng.NormFloat64()
		return series(n, func(int) float64 { return shared + rng.NormFloat64() })
	})
	return regression{rows, series(terms, func(i int) float64 { return 2*rows[i][0] - 3*rows[i][1] + rows[i][2] + rng.NormFloat64() })}
}

func (r regression) value(x, grad []float64) (f float64) {
	clear(grad)
	for i, row := range r.rows {
		e := floats.Dot(row, x) - r.y[i]
		f += e * e / float64(2*len(r.y))
		floats.AddScaled(grad, e/float64(len(r.y)), row)
	}
	return f
}

func (r regression) problem() optimize.Problem {
	p := function(r.value).problem()
	p.Terms, p.Sample = len(r.y), func(terms []int) optimize.Problem {
		rows := series(len(terms), func(i int) []float64 { return r.rows[terms[i]] })
		return regression{rows, series(len(terms), func(i int) float64 { return r.y[terms[i]] })}.problem()
	}
	return p
}

func TestTheLassoMeetsItsOptimalityConditions(t *testing.T) {
	for name, c := range map[string]struct {
		terms, n     int
		weight, most float64
	}{
		"tall": {600, 12, 0.1, inf}, "wide": {25, 60, 0.05, inf}, "all zeros": {50, 5, 100, inf}, "with bounds": {100, 12, 0.1, 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegression(c.terms, c.n)
			p := r.problem()
			p.L1 = slices.Repeat([]float64{c.weight}, c.n)
			p.L1[3] = 0
			if c.most < inf {
				p.Upper = slices.Repeat([]float64{c.most}, c.n)
			}
			takers(t, p, slices.Repeat([]float64{0.1}, c.n), func(t *testing.T, got optimize.Result) {
				t.Helper()
				grad := make([]float64, c.n)
				f := r.value(got.X, grad)
				for j, x := range got.X {
					f += p.L1[j] * math.Abs(x)
					slope := grad[j] + math.Copysign(p.L1[j], x)
					if x == 0 && math.Abs(grad[j]) > p.L1[j] || x == c.most && slope > 0 || x != 0 && x != c.most && math.Abs(slope) > 1e-7 {
						t.Errorf("coordinate %d is %g with a gradient of %g", j, x, grad[j])
					}
				}
				if !slices.Contains(got.X, 0) || math.Abs(f-got.F) > 1e-12 {
					t.Errorf("got f = %v at %v, where it is %v", got.F, got.X, f)
				}
			})
		})
	}
}

func TestImpossibleKinksAreRefused(t *testing.T) {
	for says, p := range map[string]optimize.Problem{
		"L1 has 1 coordinates":      {L1: []float64{1}},
		"coordinate 1 is -1":        {L1: []float64{1, -1}},
		"coordinate 0 lies between": {Lower: []float64{2, 0}, Upper: []float64{1, 0}},
		"coordinate 1 lies between": {Lower: []float64{0, math.NaN()}},
	} {
		p.At = bowl.problem().At
		if _, err := optimize.Minimize(t.Context(), p, []float64{0, 0}, nil, optimize.Settings{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
