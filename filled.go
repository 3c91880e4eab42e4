package nadir

import (
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/table"
)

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
	if m.linear() == nil {
		return true
	}
	named, err := dataset.ByFeature(m.schema.Encoding, map[string]bool{column: true}, false)
	return err == nil && slices.ContainsFunc(m.Used(), func(j int) bool { return named[j] })
}
