package report

import (
	"path/filepath"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// An Evaluation is a model, and what [nadir.Model.Evaluate] made of a table.
type Evaluation struct {
	Model  *nadir.Model
	Table  *table.Table
	Result nadir.Evaluation
}

// Page draws the model's predictions of the table's rows beside their targets.
func (e Evaluation) Page() *Page {
	m, r := e.Model, e.Result
	p := &Page{content{Command: "eval", Title: Fit{Model: m}.title()}}
	p.Remarks = lists.Map(r.Notes, func(n table.Note) string { return n.Text().WithFlags() })
	if t := m.Training(); !finished(t.Status) {
		p.Verdict = verdictOn(t.Status, t.Reason)
	}
	if source := e.Table.Source(); source != "" {
		p.addFact("Data", name(filepath.Base(source)))
	}
	p.addFact("Rows", describeRows(r.Rows, r.Skipped))
	p.addTargetFacts(m)
	text := "The model was not fitted again. The scores are fair only if none of these rows took part in its fit."
	if r.Predictions.Weights != nil {
		text += " They count rows by their weights."
	}
	p.Sections = []section{{
		Title: "Predictions", Text: text,
		Scores: scoreFacts(r.Metrics, r.Scores, nil), Figures: predictionFigures(m, r.Predictions.WithValues()),
	}}
	return p
}
