package optimize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// RandomStarts returns count places within the problem's bounds. A coordinate
// with two bounds is uniform between them. Any other is normal about the
// centre's, with twice its size for a deviation, or 2 if it is zero.
func RandomStarts(p Problem, center []float64, count int, seed uint64) ([][]float64, error) {
	if err := p.check(center); err != nil {
		return nil, err
	}
	random, starts := seeded(seed), make([][]float64, max(count, 0))
	for i := range starts {
		starts[i] = make([]float64, len(center))
		for j, c := range center {
			lower, upper := p.constraints().bounds(j)
			c = min(max(c, lower), upper)
			x := c + 2*orOne(math.Abs(c))*random.NormFloat64()
			switch {
			case isFinite(upper - lower):
				x = lower + (upper-lower)*random.Float64()
			case x < lower:
				x = 2*lower - x
			case x > upper:
				x = 2*upper - x
			}
			starts[i][j] = x
		}
	}
	return starts, nil
}

// A Survey is what runs from several starts found.
type Survey struct {
	// Best is the lowest run. One that did not converge has to be clearly lower than all that did, and to meet any constraints.
	Best Result
	// Minima lists the distinct places where runs converged, the lowest first.
	Minima []Minimum
	// Runs has a result for each start, unless the context ended.
	Runs []Result
}

// A Minimum is the lowest of Count runs that converged to one place.
type Minimum struct {
	Result
	Count int
}

// BestOf minimises from each start in turn, with the Settings' budget for each.
// The error is that of the best run, or the context's.
func BestOf(ctx context.Context, p Problem, starts [][]float64, m Method, s Settings) (Survey, error) {
	if len(starts) == 0 || slices.ContainsFunc(starts, func(x []float64) bool { return len(x) != len(starts[0]) }) {
		return Survey{}, errors.New("there must be at least one start, and all of one length")
	}
	var survey Survey
	var bestErr error
	for i, x := range starts {
		run, err := Minimize(ctx, p, x, m, s)
		survey.Runs = append(survey.Runs, run)
		if i == 0 || run.beats(survey.Best) {
			survey.Best, bestErr = run, err
		}
		if run.Status == Interrupted {
			survey.Best.Status, survey.Best.Reason, bestErr = run.Status, run.Reason, err
			break
		}
		s.Seed++
	}
	survey.Minima = distinct(survey.Runs, starts, s.Tol)
	return survey, bestErr
}

func (r Result) beats(other Result) bool {
	margin := 1e-8 * math.Abs(other.F)
	switch {
	case math.IsNaN(other.F):
		return !math.IsNaN(r.F)
	case !r.feasible() || !other.feasible():
		return !math.IsNaN(r.F) && !other.feasible() && (r.feasible() || r.Violation < other.Violation)
	case r.Status == Converged && other.Status != Converged:
		return r.F <= other.F+margin
	case r.Status != Converged && other.Status == Converged:
		return r.F < other.F-margin
	}
	return r.F < other.F
}

func (r Result) feasible() bool {
	return r.Violation == 0 || r.Status == Converged || r.Status == Unbounded
}

func distinct(runs []Result, starts [][]float64, tol float64) (minima []Minimum) {
	// A coordinate near zero takes its unit from the starts, and one far from zero from their spread.
	floor, spread := make([]float64, len(starts[0])), make([]float64, len(starts[0]))
	for _, x := range starts {
		for j := range floor {
			floor[j], spread[j] = max(floor[j], 1e-3*math.Abs(x[j])), max(spread[j], math.Abs(x[j]-starts[0][j]))
		}
	}
	runs = lists.Filter(runs, func(r Result) bool { return r.Status == Converged })
	slices.SortStableFunc(runs, func(a, b Result) int { return cmp.Compare(a.F, b.F) })
	for _, run := range runs {
		same := func(m Minimum) bool {
			for j, x := range run.X {
				size := max(math.Abs(x), floor[j])
				allowed := max(1e-4, 10*tol) * size
				if !run.Proven && spread[j] > 0 {
					allowed = min(allowed, max(1e-2*spread[j], 10*(run.Gap+m.Gap+epsilon)*size))
				}
				if math.Abs(x-m.X[j]) > allowed {
					return false
				}
			}
			return true
		}
		if i := slices.IndexFunc(minima, same); i >= 0 {
			minima[i].Count++
		} else {
			minima = append(minima, Minimum{run, 1})
		}
	}
	return minima
}
