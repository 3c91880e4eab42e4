package nadir

import (
	"context"
	"errors"
	"fmt"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// An Evaluation is a model's scores on labelled rows.
type Evaluation struct {
	Rows    int // scored
	Skipped Skipped
	Metrics []validate.Metric // the keys of Scores, in the order to read them
	Scores  validate.Scores
	Notes   table.Notes
}

// Evaluate scores the model on the rows of t that have a target. If the model
// was fitted with weights or counts and t has those columns, they count here too.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (Evaluation, error) {
	return guarded(ctx, t, nil, func(ctx context.Context) (Evaluation, error) { return m.evaluate(ctx, t) })
}

func (m *Model) evaluate(ctx context.Context, t *table.Table) (e Evaluation, err error) {
	if t == nil {
		return e, errNoTable
	}
	if t.Matrix() != nil && len(t.Columns()) == 0 && !m.reconstructs() {
		return e, errNoLabels(t)
	}
	p, err := m.besideTruth(ctx, t, &e)
	if err != nil {
		return e, err
	}
	e.Rows, e.Metrics = len(p.Y), m.allMetrics()
	e.Scores = p.Score(e.Metrics...)
	return e, nil
}

// besideTruth predicts the rows of t that can be scored. It tells e which were skipped, and what was noted of the rest.
func (m *Model) besideTruth(ctx context.Context, t *table.Table, e *Evaluation) (p validate.Predictions, err error) {
	if t, e.Skipped, err = m.usableRows(t, nil); err != nil {
		return p, err
	}
	data, notes, err := m.labelled(t.WithContext(ctx))
	if err == nil {
		err = m.checkFilled(t, notes)
	}
	if err != nil {
		return p, err
	}
	scores, err := m.finiteScores(ctx, data.X, data.Offsets)
	if err != nil {
		return p, m.locate(t, err)
	}
	e.Notes = notes
	return m.kind().Predictions(scores, data.Y, data.Weights), nil
}

// MaxConfusionClasses is the most classes that [Model.Confusion] takes.
const MaxConfusionClasses = 1000

// Confusion returns a row for each true class, which counts the rows of t by
// their predicted class. It takes rows and weights as [Model.Evaluate] does.
func (m *Model) Confusion(ctx context.Context, t *table.Table) ([][]float64, error) {
	return guarded(ctx, t, nil, func(ctx context.Context) ([][]float64, error) { return m.confusion(ctx, t) })
}

func (m *Model) confusion(ctx context.Context, t *table.Table) ([][]float64, error) {
	switch {
	case t == nil:
		return nil, errNoTable
	case m.classes == nil:
		return nil, errors.New("only a classifier has a confusion matrix")
	case len(m.classes) > MaxConfusionClasses:
		return nil, fmt.Errorf("%d classes are past the limit of %d for a confusion matrix", len(m.classes), MaxConfusionClasses)
	}
	p, err := m.besideTruth(ctx, t, new(Evaluation))
	if err != nil {
		return nil, err
	}
	return p.Confusion(), nil
}
