package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

func (j job) readDelimited(t *text) error {
	s := j.chooseDialect(t.sample)
	if s.err != nil && (len(s.rows) < 2 || errors.Is(s.err, errColumns)) {
		return s.err
	}
	l, err := j.arrange(s.rows, s.delimiter)
	if err != nil {
		return err
	}
	l.caveats = append(l.caveats, keptBackslashes(s.rows)...)
	// Room for the expected rows saves growing, which would double the memory.
	expected := t.size * int64(bytes.Count(t.sample, newline)) / int64(len(t.sample))
	expected = min(expected+expected/16, t.size/int64(l.width))
	from, to := j.portion.of(int(expected))
	l.continues = j.portion != nil && j.portion.to < j.portion.size
	return j.byLines(t, s.dialect, func(rows io.Reader, before int) error {
		source := newRecords(rows, s.dialect)
		source.before = before
		return j.readGrid(source, l, to-from)
	})
}

func (b *builder) nameColumns(l *layout) error {
	names := l.header
	if names == nil {
		trained := &table.Headerless{Columns: l.width}
		if b.Like != nil && b.Like.Headerless != nil {
			trained = b.Like.Headerless
		}
		if names = lineUp(l.width, trained); names == nil {
			return fmt.Errorf("the file has no header and %d columns, but the training file had %d", l.width, trained.Columns)
		}
		b.Positions = trained.Columns
	}
	written := map[string]bool{}
	for _, name := range names {
		written[name] = true
	}
	copies := map[string]int{}
	for j, name := range names {
		cells := &store.Cells{Name: name, Unnamed: name == ""}
		if cells.Unnamed {
			name = store.PositionName(j)
		}
		// A made-up name gives way to one that the header really has.
		for cells.Name = name; copies[cells.Name] > 0 || written[cells.Name] && cells.Name != names[j]; {
			copies[name] = max(copies[name], 1) + 1
			cells.Name = fmt.Sprintf("%s.%d", name, copies[name])
		}
		copies[cells.Name] = 1
		if j == 0 && l.rowNames {
			cells.Type = store.RowLabels
		}
		b.addColumn(cells)
	}
	return nil
}

// lineUp names the columns of a headerless file after those of the training file.
// It may lack the target, or all the reserved columns. Otherwise the result is nil.
func lineUp(width int, trained *table.Headerless) []string {
	lacking := trained.Columns - width
	if lacking < 0 || lacking > len(trained.Reserved) || lacking > 1 && lacking < len(trained.Reserved) {
		return nil
	}
	var names []string
	for j := range trained.Columns {
		if name := store.PositionName(j); !slices.Contains(trained.Reserved[:lacking], name) {
			names = append(names, name)
		}
	}
	if len(names) != width {
		return nil
	}
	return names
}
