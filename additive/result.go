package additive

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// A Result is a fitted model and an account of how close it is to the optimum.
type Result struct {
	Model *Model // nil if the run failed
	optimize.Result
	Solver linear.Solver
	// Ridge is the L2 penalty of the lines, in standard units, on average.
	Ridge float64
}

// Fit minimises the chosen terms' objective on some data, whose rows stand for so many cases. They may be more than the
// search had, and shared among processes. The error is as in [linear.Fit].
func (c *Choice) Fit(ctx context.Context, data linear.Data, cases float64, s optimize.Settings) (Result, error) {
	l, err := newLikelihood(c.fit.family, data, cases, c.delta)
	if err != nil {
		return Result{}, err
	}
	f := c.fit.with()
	for k, before := range f.base.Intercept { // the intercept's term is measured from the baseline
		f.terms[0].coef[k] += before + f.base.Center - l.base.Intercept[k] - l.base.Center
	}
	o := newObjective(f, l)
	joint := finalBlock
	if o.rows.Local() { // several processes must choose alike, whatever their limits
		joint = int(min(finalBlock, math.Sqrt(memory.Limit()/8/8)))
	}
	minimize := f.minimize
	if l.family.Quantile != 0 && !f.hasWordsAlone() {
		minimize = f.minimizePinball
	}
	run, err := minimize(ctx, o, joint, s)
	result := Result{Result: run, Solver: o.solver}
	if run.Status == optimize.Failed || math.IsNaN(run.F) {
		return result, err
	}
	ridges := 0.0
	for at, t := range f.terms {
		if t.group == lineGroup || t.group == levelGroup {
			result.Ridge, ridges = result.Ridge+math.Log(o.ridges[at]), ridges+1
		}
	}
	result.Ridge = math.Exp(result.Ridge / max(ridges, 1))
	result.Model = f.model(context.WithoutCancel(ctx), l)
	return result, cmp.Or(result.Model.Validate(), err)
}

// model takes the fit's terms, with the baseline of a likelihood, to the data's own units.
func (f *fit) model(ctx context.Context, l *likelihood) *Model {
	_, features := f.data.X.Dims()
	lines := &linear.Model{Family: linear.Family(l.family.Name), Center: make([]float64, features), Intercept: slices.Clone(f.terms[0].coef)}
	kernel.Axpy(1, l.base.Intercept, lines.Intercept)
	lines.Intercept[0] += l.base.Center
	for range lines.Intercept {
		lines.Coef = append(lines.Coef, make([]float64, features))
	}
	m := &Model{Lines: lines, Ceiling: l.ceiling}
	for _, t := range f.terms[1:] {
		values := byOutput(kernel.Wrap(t.size, f.scores.Cols, t.values(t.coef)))
		switch column := f.frame.columns[t.columns[0]]; {
		case t.line != nil:
			for k, coef := range lines.Coef {
				coef[column.Feature] = values[k][0] * t.line.scale
			}
			if lines.Center[column.Feature] = t.line.center; column.Kind != Indicator {
				m.Ranges = append(m.Ranges, t.line.Range)
			}
		case t.group == wordGroup || t.group == levelGroup && column.Kind == Category:
			first := 0
			for _, c := range kernel.Pick(f.frame.columns, t.columns) {
				for k, coef := range lines.Coef {
					copy(coef[c.Feature:c.Feature+c.Levels], values[k][first:])
				}
				first += c.Levels
			}
		default:
			axes := lists.Map(t.axes, func(a *Axis) Axis {
				return Axis{Input: a.Input, Cycle: a.Cycle, Knots: a.Knots, Values: a.Values, Missing: a.Missing}
			})
			m.Terms = append(m.Terms, Term{Axes: axes, Coef: values, Shares: f.shares(t), Band: f.band(ctx, t, l.cases)})
		}
	}
	lines.Fill = slices.Clone(lines.Center)
	return m
}

// shares returns the weight of the rows at each of a term's slots, to four digits.
func (f *fit) shares(t *term) []float64 {
	sums := make([]float64, t.size+1)
	f.frame.addBack(sums, t.basis, kernel.Wrap(f.frame.rows, 1, f.loss.Rows().Weights))
	return lists.Map(sums[:t.size], toFourDigits)
}

func toFourDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 3, 64), 64)
	return rounded
}

// band returns a curve's [Term.Band], from the posterior of the curve, its line and the intercept.
func (f *fit) band(ctx context.Context, curve *term, cases float64) [][]float64 {
	if curve.group != curveGroup {
		return nil
	}
	axis := curve.axes[0]
	others := f.overlapping(curve.basis)
	b := &block{terms: append([]*term{curve}, others...), size: curve.size + len(others)}
	line := b.terms[len(others)].line
	b.form(ctx, f.curvature)
	if b.factor(ctx, func(t *term) float64 { return f.ridge(t) * f.cases / cases }, nil) != nil {
		return nil
	}
	shares, band := f.shares(curve), make([][]float64, f.scores.Cols)
	for slot := range curve.size {
		contrast := make([]float64, b.size) // of this slot with the mean
		kernel.Axpy(-1, shares, contrast[:curve.size])
		contrast[slot]++
		curve.transform(walk.reduce, contrast, 1)
		if line != nil && slot < len(axis.Knots) {
			contrast[b.size-1] = line.feature(axis.Knots[slot])
		}
		for k, factor := range b.factors {
			solved := slices.Clone(contrast)
			kernel.SolveForward(factor, solved)
			band[k] = append(band[k], toFourDigits(math.Sqrt(kernel.Dot(solved, solved)*f.dispersion/cases)))
		}
	}
	return band
}
