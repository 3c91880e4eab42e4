package report

import (
	"context"
	"fmt"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

const heldOutTitle, notConverged = "Predictions of held-out rows", "There are none, because the fit did not converge."

func (f Fit) addHeldOut(ctx context.Context, p *Page) {
	m, t := f.Model, f.Model.Training()
	if !finished(t.Status) {
		p.add(heldOutTitle, notConverged)
		return
	}
	h, err := m.HeldOut(ctx, f.Table, f.Options)
	if err != nil {
		p.add(heldOutTitle, fmt.Sprintf("There are none: %s.", option.TextOf(err).WithFlags()))
		return
	}
	s := section{Title: heldOutTitle, Text: f.provenance(h), Scores: scores(h, t)}
	switch {
	case neural.Reconstructs(m.Family()):
		s.Figures = []figure{histogram(h.Values, "Reconstruction errors", "Root mean squared error of a row's scaled features",
			" Rows far to the right are unlike those it learned from.")}
	case m.Classes() == nil:
		s.Figures = newResiduals(h.Values, h.Y, name(m.Target()), family.Of(m.Family()).Likelihood).figures()
	default:
		c := classified{h.Predictions, name(m.Target()), m.Classes()}
		s.Figures = c.roc()
		if family.Of(m.Family()).Link.Probabilities() {
			s.Figures = append(s.Figures, c.calibration())
		}
		s.Figures = append(s.Figures, c.confusion()...)
	}
	p.Sections = append(p.Sections, s)
}

// provenance says how the predictions were got.
func (f Fit) provenance(h *nadir.HeldOut) string {
	t, weighted := f.Model.Training(), ""
	if h.Weights != nil {
		weighted = " The scores count rows by their weights."
	}
	if h.EarlyStop {
		return fmt.Sprintf("These are the model's own predictions of the %s that were kept out of its training. "+
			"Those rows chose when to stop, so the scores are a little optimistic; nadir cv gives fair ones.%s",
			count(len(h.Y), "row"), weighted)
	}
	text := fmt.Sprintf("These %s come from fitting again with the same options, by %s, so none is of a row that its fit had seen.",
		count(len(h.Y), "prediction"), h.Scheme.Describe(h.Splits))
	if h.Fitted+h.Failed < h.Splits {
		text += fmt.Sprintf(" To save time, it used only %d of the %d splits.", h.Fitted, h.Splits)
	}
	if f.Options.Init != nil && f.Options.Neural() {
		text += " Those fits start from random weights, since the model given to start from may have seen the rows."
	}
	if h.Failed > 0 {
		text += fmt.Sprintf(" They leave out %s whose fit did not converge.", count(h.Failed, "split"))
	}
	text += weighted
	if t.ClassWeights != nil {
		text += " The class weights apply to the fits, and not to the scores here."
	}
	if t.Validation != nil {
		text += " The penalty was chosen on all the rows, so they are a little optimistic; nadir cv gives a fair score."
	}
	return text
}

func scores(h *nadir.HeldOut, t nadir.Training) (facts []fact) {
	all := h.Score(h.Metrics...)
	for _, metric := range h.Metrics {
		if metric == validate.MSE || math.IsNaN(all[metric]) { // the root of the MSE stands for it
			continue
		}
		score := fact{Name: capital(metric.Name()), Value: number(all[metric], 4)}
		if v := t.Validation; v != nil {
			if baseline, ok := v.NoSkill[metric]; ok && !math.IsNaN(baseline.Mean) {
				score.Aside = "no skill " + number(baseline.Mean, 4)
			}
		}
		facts = append(facts, score)
	}
	return facts
}
