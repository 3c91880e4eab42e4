package curve

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// A wave is a sine, cosine or tangent of one column. Where that column's values lie on a grid, frequencies that
// differ by a whole period for each of its steps give the same wave in every row, and are each other's aliases.
type wave struct {
	equation    *equation
	angle       *formula.Node
	period      float64 // of the function
	first, step float64 // of the grid
	parameters  []int   // the free ones in the angle
}

// waves finds those within a part of the formula.
func (m *Model) waves(node *formula.Node) (waves []wave) {
	for _, arg := range node.Args {
		waves = append(waves, m.waves(arg)...)
	}
	period := map[string]float64{"sin": 2 * math.Pi, "cos": 2 * math.Pi, "tan": math.Pi}[node.Op]
	if period == 0 {
		return waves
	}
	w := wave{equation: m.equation, angle: node.Args[0], period: period}
	var columns []int
	for variable, binding := range m.equation.bindings {
		switch {
		case !w.angle.Uses(variable):
		case binding.column:
			columns = append(columns, binding.index)
		case !m.Fixed(binding.index):
			w.parameters = append(w.parameters, binding.index)
		}
	}
	if len(columns) != 1 || w.parameters == nil {
		return waves
	}
	w.first, w.step = grid(m.Columns[columns[0]])
	return append(waves, w)
}

// grid returns the least value, and the longest step of which nearly all gaps are about a multiple, as they are
// for months in days or in rounded years. The step is zero if there is none.
func grid(column []float64) (first, step float64) {
	const finest, slack = 12, 0.125
	values := slices.Compact(slices.Sorted(slices.Values(column)))
	gaps := lists.Map(lists.UpTo(len(values)-1), func(i int) float64 { return values[i+1] - values[i] })
	slices.Sort(gaps)
	for parts := 1.0; parts <= finest && len(gaps) > 0; parts++ {
		guess, span, steps, off := gaps[len(gaps)/2]/parts, 0.0, 0.0, 0
		for _, gap := range gaps {
			if whole := math.Round(gap / guess); math.Abs(gap/guess-whole) <= slack {
				span, steps = span+gap, steps+whole
			} else {
				off++
			}
		}
		if off <= len(gaps)/10 {
			return values[0], span / steps
		}
	}
	return values[0], 0
}

// at returns the angle at a value of the column, with parameter j changed to a value.
func (w wave) at(input float64, b []float64, j int, value float64) float64 {
	return w.angle.Value(func(variable int) float64 {
		switch binding := w.equation.bindings[variable]; {
		case binding.column:
			return input
		case binding.index == j:
			return value
		default:
			return b[binding.index]
		}
	})
}

// turn returns how far the angle moves in one step of the grid.
func (w wave) turn(b []float64, j int, value float64) float64 {
	return math.Abs(w.at(w.first+w.step, b, j, value) - w.at(w.first, b, j, value))
}

// power returns that of parameter j to which the frequency is proportional: 1 for a frequency, −1 for a period, 0 for a phase.
func (w wave) power(b []float64, j int) float64 {
	return math.Round(2*math.Log2(w.turn(b, j, 2*b[j])/w.turn(b, j, b[j]))) / 2
}

// shiftedBy reports whether parameter j is simply added to the angle, or taken from it.
func (w wave) shiftedBy(b []float64, j int) bool {
	shifts := func(input float64) bool {
		return math.Abs(math.Abs(w.at(input, b, j, 1)-w.at(input, b, j, 0))-1) < 1e-6
	}
	return shifts(0) && shifts(1)
}

// aliases returns a few values for parameter j that are within its bounds, and give a lower frequency
// that looks the same on the grid. The lowest come first, and a positive value before its negative.
func (w wave) aliases(m *Model, b []float64, j int) (values []float64) {
	const enough, highest = 8, 10_000
	turn, power := w.turn(b, j, b[j]), w.power(b, j)
	lowest := math.Abs(math.Remainder(turn, w.period))
	lower, upper := m.bounds().Of(j)
	for k := 0; k < highest && len(values) < enough; k++ {
		alias := math.Abs(float64((k+1)/2)*w.period + float64(1-2*(k%2))*lowest)
		if !(alias < turn*(1-1e-9)) {
			break
		}
		size := math.Abs(b[j]) * math.Pow(alias/turn, 1/power)
		values = append(values, lists.Filter([]float64{size, -size}, func(v float64) bool { return lower <= v && v <= upper })...)
	}
	return values
}

// A simplifier replaces a fit by one that is as good, and has lower frequencies and smaller phases.
type simplifier struct {
	model   Model     // with the fit's own delta, so that values can be compared
	given   []float64 // the caller's start
	options Options
	work    *tally
	best    Result
}

// simplify returns an error only if the context ends.
func (s *simplifier) simplify(ctx context.Context) error {
	for _, w := range s.model.waves(s.model.equation.right.Root) {
		for _, j := range w.parameters {
			if w.step > 0 && math.Abs(w.power(s.best.X, j)) > 0 {
				s.lowerFrequency(ctx, w, j)
			}
		}
		for _, j := range w.parameters {
			if math.IsNaN(s.given[j]) && w.shiftedBy(s.best.X, j) {
				s.tidyPhase(ctx, w, j)
			}
		}
	}
	return ctx.Err()
}

// tidyPhase brings a phase within half a period of zero. It turns the wave over, if that makes an amplitude positive.
func (s *simplifier) tidyPhase(ctx context.Context, w wave, j int) {
	b, turned := slices.Clone(s.best.X), slices.Clone(s.best.X)
	b[j], turned[j] = math.Remainder(b[j], w.period), math.Remainder(b[j]+w.period/2, w.period)
	turned, err := s.model.solveLinear(ctx, turned)
	others := func(b []float64) []float64 { return slices.Concat(b[:j], b[j+1:]) }
	if err == nil && negatives(others(turned)) < negatives(others(b)) && negatives(s.given) == 0 && s.adopt(ctx, turned, 0) {
		return
	}
	if b[j] != s.best.X[j] {
		s.adopt(ctx, b, 0)
	}
}

// lowerFrequency holds parameter j at one alias after another, and searches for the phase that goes with it.
func (s *simplifier) lowerFrequency(ctx context.Context, w wave, j int) {
	// On a grid that is not exact, chance decides which alias fits best. So one that was
	// searched for gives way to a lower one that is within two standard errors of it.
	allowed := 0.0
	if math.IsNaN(s.given[j]) {
		allowed = 4 / float64(max(s.best.DegreesOfFreedom, 40))
	}
	for _, alias := range w.aliases(&s.model, s.best.X, j) {
		held, start := s.model, slices.Clone(s.best.X)
		for _, k := range lists.Filter(w.parameters, func(k int) bool { return w.power(s.best.X, k) == 0 }) {
			start[k] = math.NaN()
		}
		held.bound(j, alias, alias)
		if start[j] = alias; held.reduced().free != nil {
			trial, _ := fit(ctx, &held, start, Options{Starts: 6, Settings: trialSettings}, s.work)
			start = trial.X
		}
		if start != nil && s.adopt(ctx, start, allowed) {
			s.best.Aliased = append(s.best.Aliased, s.model.Parameters[j])
			return
		}
	}
}

// adopt fits from a start, and keeps the result if it is worse by no more than a share.
func (s *simplifier) adopt(ctx context.Context, start []float64, share float64) bool {
	result, _ := fit(ctx, &s.model, start, s.options, s.work)
	if result.Status != optimize.Converged {
		return false
	}
	rounding := 0.0
	if at, err := s.model.Problem().At(ctx, s.best.X); err == nil {
		rounding = 4 * at.Rounding
	}
	if result.F > s.best.F*(1+max(share, 1e-9, s.options.Tol))+rounding {
		return false
	}
	result.Aliased, s.best = s.best.Aliased, result
	return true
}
