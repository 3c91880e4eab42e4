package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

// A formulaProblem is a formula to minimise, with what the command line says of its variables.
type formulaProblem struct {
	*formula.Formula
	problem optimize.Problem
	given   []float64 // NaN where there is no start
}

func readFormula(out *console, text, start, bounds string) (*formulaProblem, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(f.Variables) == 0 {
		return nil, errors.New("the formula has no variables")
	}
	s := &formulaProblem{Formula: f, problem: f.Problem()}
	if s.given, err = readStart(out, start, f.Variables); err != nil || bounds == "" {
		return s, err
	}
	if s.problem.Lower, s.problem.Upper, err = formula.Bounds(bounds, f.Variables); err != nil {
		return nil, fmt.Errorf("--bounds: %w", err)
	}
	for j, x := range s.given {
		if x < s.problem.Lower[j] || x > s.problem.Upper[j] {
			s.given[j] = min(max(x, s.problem.Lower[j]), s.problem.Upper[j])
			out.note("the start of %s is outside its bounds, so it is moved to %g", f.Variables[j], s.given[j])
		}
	}
	return s, nil
}

func (s *formulaProblem) forReport() report.Formula {
	return report.Formula{Text: s.Root.Text, Variables: s.Variables, Problem: s.problem}
}

// method makes use of the exact second derivatives where it can.
func (s *formulaProblem) method() optimize.Method {
	if s.problem.Lower != nil {
		return optimize.LBFGS{}
	}
	return optimize.TrustRegion{}
}

// starts returns up to n places at which the formula is defined. The first has
// all the values that were given, and the others are scattered around it.
func (s *formulaProblem) starts(ctx context.Context, n int, seed uint64) (starts [][]float64, err error) {
	if !slices.ContainsFunc(s.given, math.IsNaN) {
		starts = append(starts, s.given)
	}
	// Each round has another centre. The later ones also try positive values, where logarithms and roots are defined.
	for round, center := range []float64{0, 1, 0.1, 10, 100, 1e4} {
		const drawsPerStart = 10
		around := slices.Clone(s.given)
		for j := range around {
			if math.IsNaN(around[j]) {
				around[j] = center
			}
		}
		for draw := 0; draw < drawsPerStart*max(n, 10) && len(starts) < n; draw++ {
			x, err := s.draw(around, len(starts) == 0, round > 0 && draw%2 == 0, seed+uint64(round)<<56+uint64(draw)<<32)
			if err != nil {
				return nil, err
			}
			if _, err := optimize.Evaluate(ctx, s.problem, x); err == nil {
				starts = append(starts, x)
			} else if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	if starts == nil {
		return nil, errors.New("the formula was not finite at any start tried; give one with --start")
	}
	return starts, nil
}

func (s *formulaProblem) draw(around []float64, keepGiven, positive bool, seed uint64) ([]float64, error) {
	drawn, err := optimize.RandomStarts(s.problem, around, 1, seed)
	if err != nil {
		return nil, err
	}
	x := drawn[0]
	for j, given := range s.given {
		switch {
		case keepGiven && !math.IsNaN(given):
			x[j] = given
		case positive && (s.problem.Upper == nil || -x[j] <= s.problem.Upper[j]):
			x[j] = math.Abs(x[j])
		}
	}
	return x, nil
}

// readStart returns a value for each name, which is NaN where --start has none.
func readStart(out *console, list string, names []string) ([]float64, error) {
	start, err := formula.Values(list, names)
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	var missing []string
	for j, value := range start {
		if math.IsNaN(value) {
			missing = append(missing, names[j])
		}
	}
	if len(missing) > 0 && len(missing) < len(names) { // it may be an oversight
		out.note("--start has no value for %s, so one is chosen at random", strings.Join(missing, ", "))
	}
	return start, nil
}
