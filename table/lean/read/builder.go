package read

import (
	"slices"

	"github.com/nadir/nadir/table/internal/store"
)

// A builder collects named columns, and emits them whole or in batches.
type builder struct {
	job
	*store.Contents
	missing store.Missing
	hints   func(column string) store.Hints
	batched bool // some rows have been emitted
}

func newBuilder(j job) *builder {
	contents := &store.Contents{Metadata: store.Metadata{Missing: j.Missing, NotMissing: j.NotMissing}}
	return &builder{job: j, Contents: contents, missing: store.NewMissing(j.Missing), hints: j.hints()}
}

// hints returns what the user and the model say about each column.
func (o Options) hints() func(column string) store.Hints {
	trained := map[string]*store.Reading{} // by name, and also by the key of the name
	for _, spell := range []func(string) string{store.NameKey, func(name string) string { return name }} {
		for _, f := range slices.Concat(o.model().Reserved, o.model().Inputs()) {
			if f.Numeric() {
				trained[spell(f.Name)] = &store.Reading{
					Unit: store.Unit(f.Unit), Order: store.DateOrder(f.DateOrder), FirstYear: f.FirstYear,
				}
			}
		}
	}
	return func(column string) store.Hints {
		hints := store.Hints{
			Order: store.DateOrder(o.Dates), Percent: o.Percent, NotMissing: o.NotMissing,
			Trained: trained[column], ForModel: o.Like != nil,
		}
		if hints.Trained == nil && len(trained) > 0 {
			hints.Trained = trained[store.NameKey(column)]
		}
		return hints
	}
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

// finishRows gives the rows so far their final values.
func (b *builder) finishRows() {
	for j, cells := range b.Columns {
		cells.Finish(b.Rows)
		if b.Columns[j] = cells.Without(b.missing); !b.raw {
			b.Columns[j].Interpret(b.hints(cells.Name))
		}
	}
}

// nextBatch emits the finished rows, and starts on those after them.
func (b *builder) nextBatch() error {
	done := b.Contents
	done.Unfinished, b.batched = true, true
	b.Contents = &store.Contents{Before: done.Before + done.Rows, Metadata: done.Metadata, Keyed: done.Keyed}
	b.Caveats = nil // the batch before has them
	for _, cells := range done.Columns {
		b.Columns = append(b.Columns, cells.Next())
	}
	return b.emit(done)
}
