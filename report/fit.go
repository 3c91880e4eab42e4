package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/table"
)

// A Fit is a model, and what [nadir.Fit] made it from.
type Fit struct {
	Model *nadir.Model
	// Table may be nil. The page then has only what the model itself holds, and nothing is fitted again.
	Table   *table.Table
	Options nadir.Options
	// Steps are the solver's, from a [compare.Recorder] given as the options' Trace. They may be nil.
	Steps []compare.Step
}

// Page fits again, for the coefficients' paths and for predictions of held-out
// rows, unless the model did not converge. If one of those fits fails the page
// says so in place of the plot. The only error is the context's.
func (f Fit) Page(ctx context.Context) (*Page, error) {
	t := f.Model.Training()
	p := &Page{content{Command: "fit", Title: f.title(), Verdict: verdictOn(t.Status, t.Reason), Remarks: t.Remarks}}
	if t.Status == optimize.Converged && t.Gap != nil {
		p.Verdict.Detail = fmt.Sprintf("the objective, %s, is proven within a relative %s of the optimum.", number(t.Objective, 9), number(*t.Gap, 2))
		if *t.Gap >= 1 { // as is true of any model, since no loss is negative
			p.Verdict.Detail = "the tolerance is so loose that nothing is proven."
		}
	}
	f.addFacts(p)
	if f.Model.Network() != nil {
		p.Verdict.Detail = strings.Replace(p.Verdict.Detail, "iteration", f.iteration(), 1)
		if t.Status == optimize.Converged {
			p.Verdict.Detail = "to a stationary point; a lower one may exist."
		}
		f.addLearning(p)
		f.addHeldOut(ctx, p)
	} else {
		f.addLinear(ctx, p)
	}
	if finished(t.Status) && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return p, nil
}

func (f Fit) addLinear(ctx context.Context, p *Page) {
	t := f.Model.Training()
	terms := f.Model.Additive() != nil
	if terms {
		f.addTerms(p, f.Model.Effects())
	} else if t.Validation != nil {
		f.addPenalty(ctx, p)
	}
	f.addHeldOut(ctx, p)
	if !terms && t.Status != linear.Separated && t.Status != optimize.Diverged {
		f.addCoefficients(p)
	}
	if f.Options.EarlyStopping > 0 {
		f.addLearning(p)
	}
	p.addDescent(f.Steps, t.Status, "Objective")
}

func (f Fit) title() string {
	switch m := f.Model; {
	case m.Family() == neural.Autoencoder:
		return "Autoencoder"
	case m.Family() == neural.ICA:
		return "Reconstruction ICA"
	case m.Network() != nil:
		return "Neural network for " + name(m.Target())
	default:
		return family.Of(m.Family()).Title + " for " + name(m.Target())
	}
}

func (f Fit) addFacts(p *Page) {
	m, t := f.Model, f.Model.Training()
	if f.Table != nil && f.Table.Source() != "" {
		p.addFact("Data", name(filepath.Base(f.Table.Source())))
	}
	rows := describeRows(t.Rows, t.Skipped)
	if t.EarlyStop != nil {
		rows += english.Sprintf(", and %d held out", t.EarlyStop.Rows)
	}
	p.addFact("Rows", rows)
	switch {
	case m.Additive() != nil:
		p.addFact("Terms", english.Sprint(len(m.Effects())))
	case t.L1 > 0 && len(m.Largest(1)) > 0:
		p.addFact("Features", english.Sprintf("%d kept of %d", len(m.Used()), m.Encoding().Len()))
	default:
		p.addFact("Features", english.Sprint(m.Encoding().Len()))
	}
	p.addTargetFacts(m)
	if n := m.Network(); n != nil {
		units := lists.Map(n.Hidden(), func(size int) string { return english.Sprint(size) })
		p.addFact("Hidden units", fmt.Sprintf("%s, %s", strings.Join(units, " → "), n.Activation))
		if !neural.Reconstructs(n.Family) {
			p.addFact("Loss", string(m.Family()))
		}
		if t.Sparsity != nil {
			p.addFact("Sparsity", fmt.Sprintf("%s × %s", number(t.Sparsity.Weight, 3), strings.ToUpper(string(t.Sparsity.Kind))))
		}
	}
	var penalties []string
	for i, size := range []float64{t.L1, t.L2} {
		if size > 0 {
			penalties = append(penalties, fmt.Sprintf("L%d = %s", i+1, number(size, 3)))
		}
	}
	if m.Additive() != nil {
		penalties = []string{"one for each term"}
	}
	p.addFact("Penalty", cmp.Or(strings.Join(penalties, ", "), "none"))
	p.addFact("Solver", fmt.Sprintf("%s, %s", t.Solver, count(t.Iterations, f.iteration())))
}

func describeRows(rows int, s nadir.Skipped) string {
	if skipped := s.NoTarget + s.ZeroWeight + s.Incomplete; skipped > 0 {
		return english.Sprintf("%d (%d skipped)", rows, skipped)
	}
	return english.Sprint(rows)
}

// addTargetFacts says what a model predicts.
func (p *Page) addTargetFacts(m *nadir.Model) {
	if parameter, value := m.Parameter(); parameter != "" {
		p.addFact(wording.Capital(parameter), number(value, 4))
	}
	if m.Exposure() != "" {
		p.addFact("Exposure", name(m.Exposure()))
	}
	switch classes := m.Classes(); len(classes) {
	case 0:
	case 2:
		p.addFact("Classes", name(classes[1])+" against "+name(classes[0]))
	default:
		p.addFact("Classes", english.Sprint(len(classes)))
	}
	if m.Threshold() != 0 {
		p.addFact("Threshold", number(m.Threshold(), 3))
	}
}

// iteration returns the word for one of the solver's iterations.
func (f Fit) iteration() string {
	if slices.Contains([]linear.Solver{linear.Adam, linear.SGD, linear.SVRG}, f.Model.Training().Solver) {
		return "epoch"
	}
	return "iteration"
}

// addLearning shows a network's objective, and the loss of the rows that stopped any model early.
func (f Fit) addLearning(p *Page) {
	if len(f.Steps) < 2 {
		return
	}
	unit, network := f.iteration(), f.Model.Network() != nil
	chart := plot.Chart{X: plot.Axis{Title: wording.Capital(unit), Whole: true}, Y: plot.Axis{Title: "Loss", Log: true}, Class: "tall"}
	add := func(name string, i int, loss func(compare.Step) float64) {
		points := along(f.Steps, func(s compare.Step) float64 { return float64(s.Iteration) }, loss)
		chart.Y.Log = chart.Y.Log && positive(points)
		chart.Add(name, plot.Line, seriesClass(i), points...)
	}
	var captions []string
	if network { // a linear model's objective is in other units than its held-out loss
		add("training rows", 0, objective)
		captions = append(captions, "The training loss includes the weight decay.")
	}
	if f.Model.Training().EarlyStop != nil || !network {
		add("held-out rows", 1, func(s compare.Step) float64 { return s.Validation })
		// A run that was resumed may have had its best before these steps.
		if status := f.Model.Training().Status; f.Steps[0].Iteration == 0 && (status == optimize.Stopped || status == optimize.Limit) {
			best := slices.MinFunc(f.Steps, func(a, b compare.Step) int { return cmp.Compare(a.Validation, b.Validation) })
			chart.Marks = []plot.Mark{{Point: plot.Point{X: float64(best.Iteration), Y: math.NaN()}, Label: "kept"}}
			captions = append(captions, "The model that was kept had the least held-out loss.")
		}
	}
	p.add("Training", "", figure{Title: "Learning curve", Caption: strings.Join(captions, " "), Chart: chart.Draw()})
}

// kindOf returns a model's family, with its parameter.
func kindOf(m *nadir.Model) *family.Family {
	if name, value := m.Parameter(); name != "" {
		return family.Of(m.Family().With(value))
	}
	return family.Of(m.Family())
}
