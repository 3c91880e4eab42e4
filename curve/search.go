package curve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/optimize"
)

const (
	defaultStarts = 40
	drawsPerStart = 10 // a draw costs about as much as an iteration
)

var trialSettings = optimize.Settings{Tol: 1e-6, MaxIterations: 100}

// search fills in the values of a start that are NaN. It draws many guesses,
// descends a short way from the most promising, and returns the lowest end.
// Some hundreds of rows are enough to show the curve's shape, if they can be taken apart.
func (f *fitter) search(ctx context.Context, given []float64) ([]float64, error) {
	sample := new(*f.model)
	if sample.Loss.Kind == leastsq.Huber { // its least value may be that of a curve with a pole at the wildest row
		sample.Loss.Kind = leastsq.Cauchy
	}
	if size := max(blockRows, 10*len(given)); sample.Rows() > size && sample.rowWise() {
		sample = sample.selected(f.random.Perm(sample.Rows())[:size])
	}
	var best optimize.Result
	for range cmp.Or(f.options.Starts, defaultStarts) {
		start, err := f.guess(ctx, sample, given)
		if err != nil {
			return given, err
		}
		if start == nil {
			continue
		}
		// A trial run that fails shows only that the guess was poor.
		run, _ := optimize.Minimize(ctx, sample.Problem(), start, levenbergMarquardt{sample, fullRadius}, trialSettings)
		f.work.add(run, float64(sample.Rows())/float64(f.model.Rows()))
		if f.rescales {
			if err := sample.tighten(ctx, &run, &best); err != nil {
				return given, err
			}
		}
		if (best.X == nil || preferable(run, best)) && f.model.checkStart(ctx, run.X) == nil {
			best = run
		}
	}
	if best.X != nil {
		return best.X, nil
	}
	// A row at fault is named, since the cause is often in the data, as with the log of a zero.
	hint := errors.New("the curve was not finite at any start tried; give one")
	if err := f.model.checkStart(ctx, f.fill(f.model, given)); err != nil {
		hint = fmt.Errorf("%w, or check the data (%w)", hint, err)
	}
	return given, cmp.Or(ctx.Err(), hint)
}

// preferable reports whether a run ended lower than the best. Of two that end alike, as they do where
// signs cancel, it prefers the one with fewer negative parameters.
func preferable(run, best optimize.Result) bool {
	return run.F < best.F*(1-1e-6) || run.F <= best.F*(1+1e-9) && negatives(run.X) < negatives(best.X)
}

func negatives(b []float64) int { return len(lists.Filter(b, func(b float64) bool { return b < 0 })) }

// fill draws the values that are not given.
func (f *fitter) fill(m *Model, given []float64) []float64 {
	b := slices.Clone(given)
	for j := range b {
		if math.IsNaN(b[j]) {
			b[j] = f.within(m, j, f.draw(m))
		}
	}
	return b
}

// guess returns the best of some draws, or nil if none is finite.
func (f *fitter) guess(ctx context.Context, m *Model, given []float64) (best []float64, err error) {
	lowest := math.Inf(1)
	for range drawsPerStart {
		b, err := m.solveLinear(ctx, f.fill(m, given))
		if errors.Is(err, errJacobian) {
			continue
		} else if err != nil {
			return nil, err
		}
		at, err := m.Problem().At(ctx, b)
		if err != nil {
			return nil, err
		}
		if at.F < lowest && !slices.ContainsFunc(at.Grad, kernel.NotFinite) {
			best, lowest = b, at.F
		}
	}
	return best, nil
}

// draw guesses a parameter. Most are pure numbers such as exponents, places in
// the range of a column, widths that are a part of that range, or rates that are one over it.
func (f *fitter) draw(m *Model) float64 {
	column := m.Columns[f.random.IntN(len(m.Columns))]
	width := cmp.Or(floats.Max(column)-floats.Min(column), 1) * math.Exp(f.random.NormFloat64()-1.5)
	sign := 1.0
	if f.random.IntN(4) == 0 { // people write their curves so that the parameters are positive
		sign = -1
	}
	switch f.random.IntN(4) {
	case 0:
		return sign * math.Exp(f.random.NormFloat64())
	case 1:
		return column[f.random.IntN(len(column))] + width*f.random.NormFloat64()/10
	case 2:
		return sign * width
	default:
		return sign / width
	}
}

// within returns a guess at parameter j if that is within its bounds, and otherwise another that is.
func (f *fitter) within(m *Model, j int, guess float64) float64 {
	switch lower, upper := m.bounds().Of(j); {
	case lower <= guess && guess <= upper:
		return guess
	case math.IsInf(upper, 1):
		return lower + math.Abs(guess)
	case math.IsInf(lower, -1):
		return upper - math.Abs(guess)
	case lower > 0: // the bounds may be many powers of ten apart
		return lower * math.Pow(upper/lower, f.random.Float64())
	default:
		share := f.random.Float64()
		return (1-share)*lower + share*upper
	}
}

// solveLinear sets the parameters on which the curve depends linearly, such as
// amplitudes, to their best values for the others (variable projection). So they need no good guess.
func (m *Model) solveLinear(ctx context.Context, b []float64) ([]float64, error) {
	var linear, others []int
	axis, column := make([]float64, len(b)), make([]float64, len(b))
	for j := range b {
		axis[j] = 1
		if err := m.hessianProduct(ctx, b, unchanged, column, axis); err != nil {
			return nil, err
		}
		axis[j] = 0
		if column[j] == 0 && !slices.ContainsFunc(linear, func(k int) bool { return column[k] != 0 }) {
			linear = append(linear, j)
		} else {
			others = append(others, j)
		}
	}
	a, err := m.axesAt(ctx, b, others...)
	if err != nil {
		return nil, err
	}
	return m.bounds().Clamp(a.move(b, a.distances(0))), nil
}
