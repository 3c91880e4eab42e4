package nadir

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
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
	// Predictions are those that were scored.
	Predictions validate.Predictions `json:"-"`
}

// Evaluate scores the model on the rows of t that have a target. If the model
// was fitted with weights or counts and t has those columns, they count here too.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (Evaluation, error) {
	return guarded(ctx, t, Options{}, func(ctx context.Context) (Evaluation, error) {
		if t != nil && t.Matrix() != nil && len(t.Columns()) == 0 && !m.schema.Reconstructs() {
			return Evaluation{}, dataset.ErrNoLabels(t)
		}
		rows, p, err := m.besideTruth(ctx, t)
		if err != nil {
			return Evaluation{}, err
		}
		metrics, notes := rows.Metrics(), slices.Concat(rows.Notes, m.noteExcesses(ctx, rows.Table, rows.Data.X))
		return Evaluation{len(p.Y), Skipped(rows.Skipped), metrics, p.ScoreContext(ctx, metrics...), notes, p}, nil
	})
}

// besideTruth predicts the rows of t that can be scored.
func (m *Model) besideTruth(ctx context.Context, t *table.Table) (rows *dataset.Set, p validate.Predictions, err error) {
	if t == nil {
		return nil, p, errNoTable
	}
	if rows, err = m.schema.Apply(t.WithContext(ctx)); err != nil {
		return nil, p, err
	}
	if err := m.checkFilled(rows.Table, rows.Notes); err != nil {
		return nil, p, err
	}
	scores, err := rows.FiniteScores(ctx, m.predictor, rows.Data.X, rows.Data.Offsets)
	return rows, rows.Kind().Predictions(scores, rows.Data.Y, rows.Weights), rows.Locate(rows.Table, err)
}

// MaxConfusionClasses is the most classes that [Model.Confusion] takes.
const MaxConfusionClasses = 1000

// Confusion returns a row for each true class, which counts the rows of t by
// their predicted class. It takes rows and weights as [Model.Evaluate] does.
func (m *Model) Confusion(ctx context.Context, t *table.Table) ([][]float64, error) {
	return guarded(ctx, t, Options{}, func(ctx context.Context) ([][]float64, error) {
		switch classes := len(m.schema.Classes); {
		case classes == 0:
			return nil, errors.New("only a classifier has a confusion matrix")
		case classes > MaxConfusionClasses:
			return nil, fmt.Errorf("%d classes are past the limit of %d for a confusion matrix", classes, MaxConfusionClasses)
		}
		_, p, err := m.besideTruth(ctx, t)
		if err != nil {
			return nil, err
		}
		return p.Confusion(), nil
	})
}
