package nadir

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

// PredictRecord predicts one row, given as its cells by column name. A cell is
// a string, a number, a bool or a time, or nil if it is missing; see [table.Encoding.Record].
func (m *Model) PredictRecord(cells map[string]any) (p Prediction, err error) {
	err = m.PredictInto(&p, cells)
	return p, err
}

// PredictStruct predicts one row, given as a struct or a pointer to one. Its fields are columns as in [table.FromStructs].
func (m *Model) PredictStruct(row any) (p Prediction, err error) {
	err = m.PredictInto(&p, row)
	return p, err
}

// PredictRow predicts one row, given as a value for each feature of [Model.Encoding].
// For a level that is unknown or missing, [table.Encoding.Record] gives the values.
//
// The row may go on to all the [Model.Features]. The slots of the terms follow from the rest, so their values are not read.
func (m *Model) PredictRow(features []float64) (p Prediction, err error) {
	err = m.PredictRowInto(&p, features)
	return p, err
}

// PredictInto is [Model.PredictStruct] or [Model.PredictRecord] that reuses the memory of p's slices. Given a pointer
// or a map it allocates nothing, unless it has to parse a cell such as "$1,200". After an error p is unchanged.
func (m *Model) PredictInto(p *Prediction, row any) error {
	w := m.takeWorkspace()
	defer m.workspaces.Put(w)
	for _, j := range w.stored {
		w.features[j] = 0
	}
	w.stored = w.stored[:0]
	if err := encodeRow(m.schema.Encoding, row, func(j int, value float64) {
		w.features[j], w.stored = value, append(w.stored, j)
	}); err != nil {
		return err
	}
	if w.offset == nil {
		return m.predictOne(p, w, w.features, w.stored, 0)
	}
	cell := math.NaN()
	if err := encodeRow(w.offset, row, func(_ int, value float64) { cell = value }); err != nil {
		return err
	}
	offset, err := m.schema.Offset(cell)
	if err != nil {
		return fmt.Errorf("column %s: %w", m.schema.Columns.Offset, err)
	}
	return m.predictOne(p, w, w.features, w.stored, offset)
}

// PredictRowInto is [Model.PredictRow] that reuses the memory of p's slices, and so allocates nothing.
func (m *Model) PredictRowInto(p *Prediction, features []float64) error {
	if name := m.schema.Columns.Offset; name != "" {
		return fmt.Errorf("the model needs its offset or exposure %s; use PredictRecord", name)
	}
	own, slots := len(m.deviation), 0
	for _, t := range m.terms() {
		slots += len(t.Shares)
	}
	if len(features) != own && len(features) != own+slots {
		return fmt.Errorf("the model has %d features and the row has %d", own, len(features))
	}
	w := m.takeWorkspace()
	defer m.workspaces.Put(w)
	w.given = append(w.given[:0], features[:own]...) // the copy lets the caller's row stay on its stack
	return m.predictOne(p, w, w.given, nil, 0)
}

func (m *Model) predictOne(p *Prediction, w *workspace, features []float64, stored []int, offset float64) error {
	values, err := w.predict(features, stored, offset)
	if err != nil {
		return err
	}
	own := m.prediction(values)
	own.Probabilities, own.Codes = reuse(p.Probabilities, own.Probabilities), reuse(p.Codes, own.Codes)
	*p = own
	return nil
}

// reuse copies values into the memory of another slice. Nil stays nil.
func reuse(memory, values []float64) []float64 {
	if values == nil {
		return nil
	}
	return append(memory[:0], values...)
}

func encodeRow(e *table.Encoding, row any, visit func(feature int, value float64)) error {
	if cells, ok := row.(map[string]any); ok {
		return e.Record(cells, visit)
	}
	return e.Struct(row, visit)
}

// A workspace is what one goroutine needs to predict a row.
type workspace struct {
	predict  linear.RowPredictor
	offset   *table.Encoding // of that column alone, if the model has one
	features []float64       // zero but for the stored ones
	stored   []int
	given    []float64
}

func (m *Model) takeWorkspace() *workspace {
	if w, ok := m.workspaces.Get().(*workspace); ok {
		return w
	}
	e := m.schema.Encoding
	w := &workspace{predict: m.predictor.RowPredictor(), features: make([]float64, e.Len()), stored: []int{}}
	if name := m.schema.Columns.Offset; name != "" {
		w.offset = &table.Encoding{Fields: []table.Field{{Name: name}}, Missing: e.Missing, DecimalComma: e.DecimalComma}
		if at := slices.IndexFunc(e.Reserved, func(f table.Field) bool { return f.Name == name }); at >= 0 {
			w.offset.Fields[0] = e.Reserved[at]
		}
	}
	return w
}
