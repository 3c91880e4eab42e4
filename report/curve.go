package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/curve"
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

// Page has the curve over its points, the parameters with their intervals, and the residuals of held-out rows, for which it fits again.
func (c Curve) Page(ctx context.Context) (*Page, error) {
	left, right := c.Model.Equation()
	r := c.Result
	if left == "" {
		return nil, errors.New("a report needs a curve that came from a formula")
	}
	p := &Page{content{Command: "curve", Verdict: verdictOn(r.Status, r.Reason)}}
	p.setFormulaTitle(left + " = " + right)
	p.addFact("Rows", english.Sprint(c.Model.Rows()))
	p.addFact("Residual sum of squares", number(r.RSS, 8))
	if r.DegreesOfFreedom > 0 {
		p.addFact("Residual standard deviation", number(math.Sqrt(r.RSS/float64(r.DegreesOfFreedom)), 4))
	}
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
	p.add("The fit", "", drawn, c.parameters())
	if err := c.addHeldOut(ctx, p, name(left), observed); err != nil {
		return nil, err
	}
	steps := scaled(c.Steps, 2) // the solver minimises half the sum of squares
	// A search for the start may leave the last run nothing to do.
	if len(steps) > 0 && (r.Status != optimize.Converged || steps[0].F > r.RSS*(1+1e-9)) {
		p.addDescent(steps, r.Status, "Residual sum of squares")
	}
	return p, nil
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
	sampled := scatter(&chart, "rows fitted", x, observed)
	chart.Add("fitted curve", plot.Line, seriesClass(1), zip(grid, values)...)
	// If the curve has a pole between the points, its values there must not set the scale.
	bottom, top := floats.Min(observed), floats.Max(observed)
	near := slices.DeleteFunc(values, func(v float64) bool { return !(v >= 2*bottom-top && v <= 2*top-bottom) })
	chart.Y = chart.Y.Scale(append(near, bottom, top))
	return figure{Title: "The curve over its points", Caption: strings.TrimSpace(sampled), Chart: chart.Draw()}, nil
}

func (c Curve) parameters() figure {
	r := c.Result
	list := &listing{Head: []string{"Name", "Estimate", "Std. error", "95% interval"}}
	for j, parameter := range c.Model.Parameters[:min(len(r.X), mostListed)] {
		interval := "none"
		if r.DegreesOfFreedom > 0 && !math.IsNaN(r.StdErr[j]) {
			halfWidth := r.StdErr[j] * distuv.StudentsT{Sigma: 1, Nu: min(float64(r.DegreesOfFreedom), 1e7)}.Quantile(0.975)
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
