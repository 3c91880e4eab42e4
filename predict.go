package nadir

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table"
)

// A Prediction is what a model says of one row.
type Prediction struct {
	Class         string    // from a classifier: the likeliest, unless it has a [Model.Threshold]
	Probabilities []float64 // in the order of [Model.Classes]; nil from an SVM, which has none
	Value         float64   // the expected target or its quantile from a regression, or an SVM's score for its second class

	// An autoencoder gives its hidden units, and the mean over the scaled features of the squared error.
	Codes               []float64
	ReconstructionError float64
}

func (m *Model) prediction(values []float64) Prediction {
	if last := len(values) - 1; m.schema.Reconstructs() {
		return Prediction{Codes: values[:last:last], ReconstructionError: values[last]}
	}
	if m.schema.Classes == nil {
		return Prediction{Value: values[0]}
	}
	class := m.schema.Classes[slices.Index(values, slices.Max(values))]
	if threshold := m.Threshold(); threshold != 0 {
		class = m.schema.Classes[kernel.Bit(values[1] >= threshold)]
	}
	if family.Of(m.schema.Family).Link == family.Margin {
		return Prediction{Class: class, Value: values[1]}
	}
	return Prediction{Class: class, Probabilities: values}
}

// Predict returns a prediction for every row of t, whose columns it finds by
// name. The notes count the missing cells, the levels that training never saw, and the numbers
// that a model with terms had to limit. A column that is empty may be refused; see [Model.CheckFilled].
func (m *Model) Predict(ctx context.Context, t *table.Table) (predictions []Prediction, notes table.Notes, err error) {
	if err := t.Guard(func() error {
		predictions, notes, err = m.predict(ctx, t)
		return err
	}); err != nil {
		return nil, nil, err
	}
	return predictions, notes, nil
}

func (m *Model) predict(ctx context.Context, t *table.Table) ([]Prediction, table.Notes, error) {
	if t == nil {
		return nil, nil, errNoTable
	}
	x, offsets, notes, err := m.schema.Encode(t.WithContext(ctx))
	if err == nil {
		err = m.checkFilled(t, notes)
	}
	if err != nil {
		return nil, nil, err
	}
	values, err := m.predictor.Predict(ctx, x, offsets)
	if err != nil {
		return nil, nil, m.schema.Locate(t, err)
	}
	predictions := make([]Prediction, 0, t.Rows())
	for row := range slices.Chunk(values, m.predictor.Width()) {
		predictions = append(predictions, m.prediction(row))
	}
	return predictions, append(notes, m.noteExcesses(ctx, t, x)...), ctx.Err()
}

// CheckFilled refuses a column that was mostly filled in training and is empty in all of so many
// new rows, if that is too many to be chance. The notes are those of the rows.
//
// [Model.Predict] and [Model.Evaluate] call it, except on one of a file's several batches:
// add up their notes and rows, and call it after the last.
func (m *Model) CheckFilled(notes table.Notes, rows int) error {
	// Missing cells come in runs, so a few rows tell nothing, however many were filled in training.
	const fewestRows, leastChance = 10, 1e-6
	trained := m.training.Rows + m.training.Skipped.Incomplete
	if stop := m.training.EarlyStop; stop != nil {
		trained += stop.Rows
	}
	for _, note := range notes {
		if !note.Missing || note.Cells < rows || rows < fewestRows {
			continue
		}
		at := slices.IndexFunc(m.training.Columns, func(d table.Decision) bool { return d.Column == note.Column })
		if at < 0 {
			continue
		}
		missing := m.training.Columns[at].Missing
		if 2*missing <= trained && chanceOfEmpty(missing, trained, rows) < leastChance && m.uses(note.Column) {
			return fmt.Errorf("column %q is empty in all %d rows from %s on, but %d of %d training rows had it; "+
				"fill it in, or fit a model without it", note.Column, rows, note.Where, trained-missing, trained)
		}
	}
	return nil
}

// checkFilled is [Model.CheckFilled] for the rows of a table.
func (m *Model) checkFilled(t *table.Table, notes table.Notes) error {
	if t.IsPart() {
		return nil
	}
	return m.CheckFilled(notes, t.Rows())
}

// chanceOfEmpty is the chance that all of some new cells are missing, by Laplace's rule of succession.
func chanceOfEmpty(missing, trained, cells int) float64 {
	chance := 1.0
	for i := range cells {
		chance *= float64(missing+i+1) / float64(trained+i+2)
	}
	return chance
}

// uses reports whether a column can change a prediction, which under L1 it may not.
func (m *Model) uses(column string) bool {
	return m.linear() == nil || m.schema.InFormula(column) || m.parts().Uses(column)
}
