package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// describeData says which rows were used and what each column was taken for.
func describeData(p *page, m *nadir.Model) {
	t := m.Training()
	held := ""
	if t.EarlyStop != nil {
		held = "; " + count(t.EarlyStop.Rows, "more row") + " held out"
	}
	p.linef("%s, %s%s%s", count(t.Rows, "row"), count(m.Encoding().Len(), "feature"), held, describeSkipped(t.Skipped))
	// Columns that were treated alike share a line.
	var order []string
	columns := map[string][]string{}
	for _, d := range t.Columns {
		treatment, name := describeColumn(d, t.L1+t.L2 > 0 || m.Network() != nil)
		if columns[treatment] == nil {
			order = append(order, treatment)
		}
		columns[treatment] = append(columns[treatment], name)
	}
	for _, treatment := range order {
		p.list(treatment, columns[treatment])
	}
	p.list("redundant, left at 0", t.Aliased)
	p.line()
	describeRemarks(p, t.Remarks)
}

func describeSkipped(s nadir.Skipped) string {
	var causes []string
	for cause, rows := range map[string]int{"no target": s.NoTarget, "weight 0": s.ZeroWeight, "a missing cell": s.Incomplete} {
		if rows > 0 {
			causes = append(causes, fmt.Sprintf("%s with %s", count(rows, "row"), cause))
		}
	}
	if causes == nil {
		return ""
	}
	slices.Sort(causes)
	return "; skipped " + strings.Join(causes, " and ")
}

func describeColumn(d table.Decision, imputing bool) (treatment, name string) {
	var details []string
	switch d.Kind {
	case table.Number:
		treatment = "number"
		if d.Missing > 0 && imputing {
			treatment = "number, imputed"
		}
	case table.Category:
		treatment, details = "category", []string{count(d.Levels, "level")}
	case table.Words:
		treatment = "text, read as words"
	case table.Operand:
		treatment = "only in a formula"
	default:
		return "left out: " + string(d.Kind), d.Column
	}
	if d.Missing > 0 {
		details = append(details, fmt.Sprintf("%d missing", d.Missing))
	}
	if details == nil {
		return treatment, d.Column
	}
	return treatment, fmt.Sprintf("%s (%s)", d.Column, strings.Join(details, ", "))
}

// describeModel names the model and its penalty or its terms, and gives its cross-validated scores.
func describeModel(p *page, m *nadir.Model, effects []effect.Effect) {
	t, classes, target := m.Training(), m.Classes(), m.Target()
	if m.Exposure() != "" {
		target += " in proportion to " + m.Exposure()
	}
	if parameter, value := m.Parameter(); parameter != "" {
		target += ", with " + parameter + " " + fourDigits(value)
	}
	switch kind := family.Of(m.Family()); {
	case neural.Reconstructs(m.Family()):
		p.linef("Model: %s", m.Family())
	case kind.HasDelta:
		p.linef("Model: %s, for %s, with δ = %s", m.Family(), m.Target(), fourDigits(t.Delta))
	case kind.Link.Binary():
		p.linef("Model: %s, for %s = %s against %s", m.Family(), m.Target(), classes[1], classes[0])
	case kind.Link == family.Multinomial:
		p.linef("Model: %s, for the %d classes of %s", m.Family(), len(classes), m.Target())
	default:
		p.linef("Model: %s, for %s", m.Family(), target)
	}
	if threshold := m.Threshold(); threshold != 0 {
		why := ""
		if t.ChoseThreshold {
			why = ", which gave held-out rows the best F1"
		}
		p.linef("Threshold: %s is predicted from a probability of %.3g%s", classes[1], threshold, why)
	}
	var weights []string
	for k, weight := range t.ClassWeights {
		weights = append(weights, fmt.Sprintf("%s × %.3g", classes[k], weight))
	}
	describeList(p, "Class weights:", weights)
	describeNetwork(p, m)
	if m.Additive() != nil {
		describeSearch(p, m, effects)
	} else {
		describePenalty(p, m)
	}
	describeEarlyStop(p, t.EarlyStop)
	if t.Validation != nil {
		describeValidation(p, m, beyondLines(effects))
	}
	p.line()
}

// shownMetrics are in the order of printing. The mean squared error is left out, since its root is there.
var shownMetrics = []validate.Metric{
	validate.Accuracy, validate.LogLoss, validate.SquaredHinge, validate.AUC,
	validate.Deviance, validate.Pinball, validate.RMSE, validate.MAE, validate.R2,
}

// describeValidation gives the held-out scores under the chosen penalty or terms, and those of lines alone if asked.
func describeValidation(p *page, m *nadir.Model, withLines bool) {
	v, scores := m.Training().Validation, m.Training().HeldOut()
	noSkill := v.NoSkill
	if noSkill == nil {
		noSkill = v.Baseline
	}
	headings, others := []string{"this model", "no skill"}, []validate.Estimates{noSkill}
	if withLines {
		headings, others = slices.Insert(headings, 1, "lines alone"), slices.Insert(others, 0, v.Lines)
	}
	p.line()
	p.row("Held-out score", headings)
	metrics, advice := metricsToShow(m, noSkill)
	for _, metric := range metrics {
		e, ok := scores[metric]
		if !ok || math.IsNaN(e.Mean) && (metric.ComparesClasses() || metric == validate.R2) {
			continue
		}
		cells := lists.Map(others, func(other validate.Estimates) string {
			if score, ok := other[metric]; ok {
				return fourDigits(score.Mean)
			}
			return "-"
		})
		p.row("  "+metric.Name(), slices.Insert(cells, 0, describeScore(e.Mean, e.StdErr, "overflows")))
	}
	if v.Folds > 1 {
		p.line("  ± is one standard error.")
	}
	if v.Stages != nil {
		p.line("  This score chose among a few models, so it is a little optimistic; nadir cv gives a fair one.")
	} else {
		p.line("  This score chose the penalty, so it is optimistic; nadir cv gives a fair one.")
	}
	if advice != "" {
		p.line("  " + advice)
	}
}

// metricsToShow puts accuracy last if one of two classes is rare, since a model that never predicts that class is accurate.
func metricsToShow(m *nadir.Model, noSkill validate.Estimates) (metrics []validate.Metric, advice string) {
	const rare = 0.15
	share, known := noSkill[validate.AveragePrecision] // of the positive class
	switch accuracyLast := append(slices.Clone(shownMetrics[1:]), validate.Accuracy); {
	case known && share.Mean < rare:
		metrics = slices.Concat([]validate.Metric{validate.AveragePrecision, validate.F1}, accuracyLast)
		if m.Threshold() == 0 && family.Of(m.Family()).Link.Probabilities() {
			advice = fmt.Sprintf("%s is rare, so it is seldom the likelier class; --threshold f1 chooses when to predict it.", m.Classes()[1])
		}
	case known && share.Mean > 1-rare:
		metrics, advice = accuracyLast, fmt.Sprintf("%s is rare; to score how well it is found, name it in --positive.", m.Classes()[0])
	case m.Threshold() != 0:
		metrics = append(slices.Clone(shownMetrics), validate.F1)
	default:
		metrics = slices.Clone(shownMetrics)
	}
	if chose := m.Training().Validation.Metric; chose != validate.MSE && !slices.Contains(metrics, chose) {
		metrics = append(metrics, chose)
	}
	return metrics, advice
}

// describeScore writes a score with its standard error, which may be NaN, or else the words for one that is not finite.
func describeScore(score, stderr float64, notFinite string) string {
	switch {
	case orNull(score) == nil:
		return notFinite
	case math.IsNaN(stderr):
		return fourDigits(score)
	default:
		return fourDigits(score) + " ± " + twoDigits(stderr)
	}
}

// describeLargest lists the coefficients that move the score most.
func describeLargest(p *page, m *nadir.Model) {
	largest := m.Largest(6)
	if len(largest) == 0 {
		return
	}
	features, classes, deviations := m.Features(), m.Classes(), m.Deviations()
	p.line("Largest coefficients", "per unit", "per std. dev.")
	for _, c := range largest {
		name := features[c.Feature]
		if family.Of(m.Family()).Link == family.Multinomial {
			name += " → " + classes[c.Output]
		}
		p.line("  "+name, signed(c.Value), signed(c.Value*deviations[c.Feature]))
	}
	p.line()
}

// describeOutcome says how the fit ended and, for a linear model, how close to the optimum it got.
func describeOutcome(p *page, m *nadir.Model) {
	t, network, step := m.Training(), m.Network() != nil, "iteration"
	if network && (t.Solver == linear.Adam || t.Solver == linear.SGD || t.Solver == linear.SVRG) {
		step = "epoch"
	}
	work := fmt.Sprintf("%s of %s", count(t.Iterations, step), t.Solver)
	switch {
	case t.Status == optimize.Converged && network:
		p.linef("Converged after %s, to a stationary point; a lower one may exist.", work)
	case t.Status == optimize.Converged:
		p.linef("Converged after %s.", work)
	case t.Status == optimize.Stopped && network:
		p.linef("Stopped after %s: %s.", work, strings.Replace(t.Reason, "at iteration", "at "+step, 1))
	case t.Status == optimize.Stopped:
		p.linef("Stopped, not converged, after %s: %s.", work, t.Reason)
	default:
		p.linef("Not converged (%s) after %s.", t.Status, work)
	}
	switch {
	case !network && t.Gap != nil && *t.Gap < vacuousGap:
		p.linef("The objective, %.9g, is proven within a relative %.2g of the optimum.", t.Objective, *t.Gap)
	case t.Status == optimize.Diverged:
	case network:
		p.linef("The objective is %.9g.", t.Objective)
	case t.Status != linear.Separated:
		describeUnproven(p, t.Objective)
	}
}

// vacuousGap is the least gap that is printed as 1. That proves nothing, since no loss is negative.
const vacuousGap = 0.995

func describeUnproven(p *page, objective float64) {
	p.linef("The objective is %.9g. Nothing is proven about its distance from the optimum.", objective)
}

// describeRemarks says how cells were read, what was merged, and what looks too good.
func describeRemarks(p *page, remarks []string) {
	for _, remark := range remarks {
		p.line(remark)
	}
	if len(remarks) > 0 {
		p.line()
	}
}

// describePenalty says what the penalty was, how it was chosen, and what it left.
func describePenalty(p *page, m *nadir.Model) {
	t := m.Training()
	var parts []string
	for i, size := range []float64{t.L1, t.L2} {
		if size > 0 {
			parts = append(parts, fmt.Sprintf("l%d = %.3g", i+1, size))
		}
	}
	penalty := strings.Join(parts, " and ")
	if t.Standardized {
		penalty += " in standard units"
	}
	switch v := t.Validation; {
	case parts == nil:
		p.line("Penalty: none")
	case v == nil:
		p.linef("Penalty: %s", penalty)
	case v.OneStandardError:
		p.linef("Penalty: %s, the largest within one standard error of the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	default:
		p.linef("Penalty: %s, the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	}
	describeList(p, "Penalty factors:", lists.Map(slices.Sorted(maps.Keys(t.Factors)), func(name string) string {
		return fmt.Sprintf("%s × %g", name, t.Factors[name])
	}))
	describeList(p, "Bounds:", lists.Map(slices.Sorted(maps.Keys(t.Bounds)), func(name string) string {
		return fmt.Sprintf("%s from %g to %g", name, t.Bounds[name].Lower, t.Bounds[name].Upper)
	}))
	if t.L1 > 0 {
		p.linef("Kept: %d of %s", len(m.Used()), count(m.Encoding().Len(), "feature"))
	}
}

func describeList(p *page, heading string, items []string) {
	for _, line := range wrap(items) {
		p.linef("%s %s", heading, line)
		heading = " "
	}
}
