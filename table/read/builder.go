package read

import (
	"math"
	"slices"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

// A builder collects named columns, and emits them whole or in batches.
type builder struct {
	job
	*store.Contents
	missing store.Missing
	// trained holds the model's numeric fields, by name and also by the key of the name.
	trained map[string]*store.Reading
}

func newBuilder(j job) *builder {
	b := &builder{job: j, Contents: &store.Contents{Missing: j.Missing}, missing: store.NewMissing(j.Missing), trained: map[string]*store.Reading{}}
	for _, spell := range []func(string) string{store.NameKey, func(name string) string { return name }} {
		for _, f := range j.fields() {
			if f.Levels == nil {
				b.trained[spell(f.Name)] = &store.Reading{Unit: store.Unit(f.Unit), Order: store.DateOrder(f.DateOrder)}
			}
		}
	}
	return b
}

// fields returns the columns that the model takes, if the rows are for one.
func (o Options) fields() []table.Field {
	if o.Like == nil {
		return nil
	}
	return o.Like.Fields
}

func (b *builder) addColumn(cells *store.Cells) {
	if b.Verbatim {
		cells.Written = []string{}
	}
	b.Columns = append(b.Columns, cells)
}

func (b *builder) full() bool {
	return b.inBatches && (b.Rows >= batchRows || b.Rows*len(b.Columns) >= batchCells)
}

// settle gives the rows so far their final values.
func (b *builder) settle() {
	for j, cells := range b.Columns {
		cells.Finish(b.Rows)
		cells = cells.Without(b.missing)
		hints := store.Hints{Order: store.DateOrder(b.Dates), Percent: b.Percent, Trained: b.trained[cells.Name]}
		if hints.Trained == nil && len(b.trained) > 0 {
			hints.Trained = b.trained[store.NameKey(cells.Name)]
		}
		cells.Interpret(hints)
		b.Columns[j] = cells
	}
}

// nextBatch emits the settled rows, and starts on those after them.
func (b *builder) nextBatch() error {
	done := b.Contents
	b.Contents = &store.Contents{Before: done.Before + done.Rows, Missing: done.Missing, Positions: done.Positions}
	for _, cells := range done.Columns {
		b.Columns = append(b.Columns, cells.Next())
	}
	return b.emit(done)
}

var totalWord = store.Pattern(`(?i)^((grand )?total(s|e)?|sum(me|a)?|gesamt|all):?$`)

// A total is the sum of a column so far.
type total struct {
	sum   float64
	terms int
}

func (t *total) add(values []float64) {
	for _, v := range values {
		if math.Abs(v) > 0 { // neither zero nor missing
			t.sum, t.terms = t.sum+v, t.terms+1
		}
	}
}

// endsInTotals reports whether the last row both calls itself a total and is one,
// given the totals of earlier batches.
func (b *builder) endsInTotals(totals []total) bool {
	last := b.Rows - 1
	if !slices.ContainsFunc(b.Columns, func(c *store.Cells) bool { return c.IsWord(last) && totalWord().MatchString(c.Text(last)) }) {
		return false
	}
	for j, t := range totals {
		values := b.Columns[j].Values
		if t.add(values[:last]); t.terms > 2 && math.Abs(values[last]-t.sum) < 1e-3*math.Abs(t.sum) {
			return true
		}
	}
	return false
}
