package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// A Curve is an equation that was fitted by least squares.
type Curve struct {
	Model  *curve.Model // from [curve.FromFormula]
	Result curve.Result
	Steps  []compare.Step // of the run that gave the result; they may be nil
	Seed   uint64         // deals the rows into folds
}

// Page has the curve and its band over the points, the parameters with their intervals, and the
// residuals of held-out rows, for which it fits again.
func (c Curve) Page(ctx context.Context) (*Page, error) {
	left, right := c.Model.Equation()
	r := c.Result
	if left == "" {
		return nil, errors.New("a report needs a curve that came from a formula")
	}
	p := &Page{content{Command: "curve", Verdict: verdictOn(r.Status, r.Reason)}}
	p.setFormulaTitle(left + " = " + right)
	p.addFact("Rows", english.Sprint(c.Model.Rows()))
	objective := c.addMisfit(p)
	p.addFact("Work", count(r.Iterations, "iteration")+" in "+count(r.Runs, "run"))
	if r.Status == optimize.Converged && r.Undetermined != nil {
		p.Remarks = []string{fmt.Sprintf("The data do not determine %s: other values fit as well.", strings.Join(r.Undetermined, ", "))}
	}
	if r.Status == optimize.Interrupted {
		p.add("The fit", "", c.parameters())
		return p, nil
	}
	observed, err := c.Model.Observed(ctx)
	if err != nil {
		return nil, err
	}
	drawn, err := c.draw(ctx, name(left), observed)
	if err != nil {
		return nil, err
	}
	p.add("The fit", "", append([]figure{drawn, c.parameters()}, c.correlations()...)...)
	if err := c.addHeldOut(ctx, p, name(left), observed); err != nil {
		return nil, err
	}
	steps := scaled(c.Steps, 2) // the solver minimises half the sum of squares
	// A search for the start may leave the last run nothing to do.
	if len(steps) > 0 && (r.Status != optimize.Converged || steps[0].F > 2*r.F*(1+1e-9)) {
		p.addDescent(steps, r.Status, objective)
	}
	return p, nil
}

// addMisfit gives the size of the residuals, and returns the name of what was minimised.
func (c Curve) addMisfit(p *Page) (objective string) {
	switch r := c.Result; {
	case r.Delta > 0:
		objective = wording.Capital(string(c.Model.Loss.Kind)) + " loss"
		p.addFact(objective, number(2*r.F, 8))
		p.addFact("Its delta", number(r.Delta, 4))
		p.addFact("Outliers", english.Sprint(len(r.Outliers)))
	case c.Model.KnownErrors:
		objective = "Chi-square"
		p.addFact(objective, number(r.RSS, 8))
		p.addFact("Degrees of freedom", english.Sprint(r.DegreesOfFreedom))
	default:
		objective = "Residual sum of squares"
		p.addFact(objective, number(r.RSS, 8))
		if r.DegreesOfFreedom > 0 {
			p.addFact("Residual standard deviation", number(math.Sqrt(r.RSS/float64(r.DegreesOfFreedom)), 4))
		}
	}
	return objective
}

// draw puts the curve over its points or, if it has no one input, the points against the curve's values.
func (c Curve) draw(ctx context.Context, response string, observed []float64) (figure, error) {
	const steps = 400
	input, x, ok := c.Model.Input()
	chart := plot.Chart{X: plot.Axis{Title: name(input)}, Y: plot.Axis{Title: response}, Class: "tall"}
	if !ok {
		fitted, err := c.Model.Fitted(ctx, c.Result.X)
		if err != nil {
			return figure{}, err
		}
		chart.X.Title = "The curve's value"
		sampled := scatter(&chart, "", fitted, observed)
		ends := []float64{floats.Min(fitted), floats.Max(fitted)}
		chart.Add("", plot.Line, "c1", zip(ends, ends)...)
		caption := "The curve is not of one column, so each row that was fitted is placed by the curve's value there." + sampled
		return figure{Title: "The points against the curve", Caption: caption, Chart: chart.Draw()}, nil
	}
	low, high := floats.Min(x), floats.Max(x)
	grid := floats.Span(make([]float64, steps), low, high)
	// An input such as a dose may span several powers of ten.
	if middle := slices.Sorted(slices.Values(x))[len(x)/2]; low > 0 && high > 100*low && middle < high/20 {
		chart.X.Log, grid = true, floats.LogSpan(grid, low, high)
	}
	values, err := c.Model.At(ctx, c.Result.X, grid)
	if err != nil {
		return figure{}, err
	}
	band, err := c.band(ctx, grid, values)
	if err != nil {
		return figure{}, err
	}
	caption := scatter(&chart, "rows fitted", x, observed)
	chart.Add("fitted curve", plot.Line, seriesClass(1), zip(grid, values)...)
	if band != nil {
		chart.Add("95% confidence band", plot.Line, "thin k2 c1 d1", band...)
		caption += " At each place, the band holds the true curve with 95% confidence. Single rows scatter more widely."
	}
	// If the curve has a pole between the points, its values there must not set the scale.
	bottom, top := floats.Min(observed), floats.Max(observed)
	values = append(values, lists.Map(band, func(p plot.Point) float64 { return p.Y })...)
	near := slices.DeleteFunc(values, func(v float64) bool { return !(v >= 2*bottom-top && v <= 2*top-bottom) })
	chart.Y = chart.Y.Scale(append(near, bottom, top))
	return figure{Title: "The curve over its points", Caption: strings.TrimSpace(caption), Chart: chart.Draw()}, nil
}

// band returns the upper ends of the curve's 95% intervals, and then the lower. It is nil if there are none.
func (c Curve) band(ctx context.Context, grid, values []float64) ([]plot.Point, error) {
	errs, err := c.Model.StdErrAt(ctx, c.Result, grid)
	if err != nil || !slices.ContainsFunc(errs, func(e float64) bool { return e > 0 }) {
		return nil, err
	}
	edge := func(reach float64) []plot.Point {
		return zip(grid, floats.AddScaledTo(slices.Clone(values), values, reach, errs))
	}
	reach := c.Model.Reach(c.Result, 0.95)
	return slices.Concat(edge(reach), []plot.Point{plot.Break}, edge(-reach)), nil
}

// correlations lists the pairs of estimates that are most closely tied, if there are any.
func (c Curve) correlations() []figure {
	const most = 10
	type pair struct {
		names       string
		correlation float64
	}
	var pairs []pair
	for j, row := range c.Result.Covariance {
		for k, covariance := range row[:j] {
			if correlation := covariance / c.Result.StdErr[j] / c.Result.StdErr[k]; !kernel.NotFinite(correlation) {
				pairs = append(pairs, pair{name(c.Model.Parameters[k]) + " and " + name(c.Model.Parameters[j]), correlation})
			}
		}
	}
	if pairs == nil {
		return nil
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(math.Abs(b.correlation), math.Abs(a.correlation)) })
	list := &listing{Head: []string{"Parameters", "Correlation"}}
	for _, p := range pairs[:min(len(pairs), most)] {
		list.Rows = append(list.Rows, []string{p.names, number(p.correlation, 4)})
	}
	caption := "Near 1 or −1, a change in one parameter can be made up for by the other."
	return []figure{{Title: "The strongest correlations", Caption: caption, Table: list}}
}

func (c Curve) parameters() figure {
	r := c.Result
	list := &listing{Head: []string{"Name", "Estimate", "Std. error", "95% interval"}}
	for j, parameter := range c.Model.Parameters[:min(len(r.X), mostListed)] {
		interval := "none"
		switch halfWidth := r.StdErr[j] * c.Model.Reach(r, 0.95); {
		case c.Model.Fixed(j):
			interval = "fixed"
		case slices.Contains(r.OnBound, parameter):
			interval = "on its bound"
		case !math.IsNaN(halfWidth):
			interval = "± " + number(halfWidth, 3)
		}
		list.Rows = append(list.Rows, []string{name(parameter), number(r.X[j], 6), number(r.StdErr[j], 3), interval})
	}
	caption := "The intervals take the curve to be linear in its parameters near the estimate."
	if len(r.X) > mostListed {
		caption += fmt.Sprintf(" These are the first %d of %d.", mostListed, len(r.X))
	}
	return figure{Title: "Parameters", Caption: caption, Table: list}
}

func (c Curve) addHeldOut(ctx context.Context, p *Page, response string, observed []float64) error {
	const folds, enough = 10, 20_000
	if c.Result.Status != optimize.Converged {
		p.add(heldOutTitle, notConverged)
		return nil
	}
	splits, _ := validate.KFold(make([]int, len(observed)), folds, c.Seed) // one row has no splits, and the page says so
	var predicted, truth []float64
	for _, split := range splits {
		if len(truth) >= enough {
			break
		}
		values, err := c.Model.Refit(ctx, c.Result.X, split.Train, split.Test)
		if err != nil {
			return err
		}
		for i, row := range split.Test {
			predicted, truth = append(predicted, values[i]), append(truth, observed[row])
		}
	}
	r := newResiduals(predicted, truth, response, nil)
	if len(r.residual) == 0 {
		p.add(heldOutTitle, "There are none: no fit to a part of the rows converged.")
		return nil
	}
	text := fmt.Sprintf("These %s come from fitting the curve again by %d-fold cross-validation, starting from the estimates above, "+
		"so none is of a row that its fit had seen.", count(len(r.residual), "prediction"), len(splits))
	if lost := len(truth) - len(r.residual); lost > 0 {
		text += fmt.Sprintf(" They leave out %s whose fit did not converge.", count(lost, "row"))
	}
	p.add(heldOutTitle, text, r.residualPlot(), r.histogram())
	return nil
}
