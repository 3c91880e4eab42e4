package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

var errNoRows = errors.New("the table is empty: it has no rows of data")

func readDelimited(t *text, o Options) (*store.Contents, error) {
	l, err := inferLayout(t.sample, o)
	if err != nil {
		return nil, err
	}
	contents := &store.Contents{Missing: o.Missing}
	if err := nameColumns(contents, l, o.Like); err != nil {
		return nil, err
	}
	// Room for the expected rows saves growing, which would double the memory.
	expected := t.size * int64(bytes.Count(t.sample, newline)) / int64(len(t.sample))
	expected = min(expected+expected/16, t.size/int64(l.width))
	for j, cells := range contents.Columns {
		cells.Notation, cells.Values = l.notations[j], make([]float64, 0, expected)
	}
	if err := readRows(contents, newRecords(t, l.delimiter), l.firstLine); err != nil {
		return nil, err
	}
	if contents.Rows == 0 {
		return nil, errNoRows
	}
	contents.Lines = contents.Lines[:contents.Rows]
	missing := store.NewMissing(o.Missing)
	for j, cells := range contents.Columns {
		cells.Finish(contents.Rows)
		contents.Columns[j] = cells.Without(missing)
	}
	if endsInTotals(contents) {
		return nil, atLine(contents.Lines[contents.Rows-1], "this row holds totals, not data; remove it")
	}
	return contents, nil
}

var totalWord = regexp.MustCompile(`(?i)^((grand )?total(s|e)?|sum(me|a)?|gesamt|all):?$`)

// endsInTotals reports whether the last row both calls itself a total and is one.
func endsInTotals(contents *store.Contents) bool {
	last := contents.Rows - 1
	named := func(c *store.Cells) bool { return totalWord.MatchString(c.Text(last)) }
	addsUp := func(c *store.Cells) bool {
		sum, terms := 0.0, 0
		for _, v := range c.Values[:last] {
			if math.Abs(v) > 0 { // neither zero nor missing
				sum, terms = sum+v, terms+1
			}
		}
		return terms > 2 && math.Abs(c.Values[last]-sum) < 1e-3*math.Abs(sum)
	}
	return slices.ContainsFunc(contents.Columns, named) && slices.ContainsFunc(contents.Columns, addsUp)
}

// readRows adds the rows from firstLine on. It counts in Rows all but the closing
// ones of separators only, which spreadsheets leave behind.
func readRows(contents *store.Contents, r *records, firstLine int) error {
	const batchCells = 1 << 17
	width := len(contents.Columns)
	parts := min(width, runtime.GOMAXPROCS(0))
	// One batch is converted while the next is split.
	var batch, converting []string
	var conversion sync.WaitGroup
	defer conversion.Wait()
	flush := func() {
		conversion.Wait()
		batch, converting = converting[:0], batch
		for part := range parts {
			conversion.Go(func() { addCells(contents.Columns, converting, part*width/parts, (part+1)*width/parts) })
		}
	}
	for {
		cells, line, err := r.next()
		if errors.Is(err, io.EOF) {
			flush()
			return nil
		} else if err != nil {
			return err
		}
		blank := strings.TrimSpace(cells[0]) == "" && filled(cells) == 0
		if line < firstLine || blank && len(cells) != width {
			continue
		}
		if len(cells) != width {
			return atLine(line, "the row has %d cells, but the table has %d columns", len(cells), width)
		}
		contents.Lines = append(contents.Lines, line)
		if !blank || width == 1 {
			contents.Rows = len(contents.Lines)
		}
		if batch = append(batch, cells...); len(batch) >= batchCells {
			flush()
		}
	}
}

// addCells extends columns[from:to] from whole rows, given one after another.
func addCells(columns []*store.Cells, cells []string, from, to int) {
	// Enough rows to fill cache lines of each column, and few enough for their text to stay in cache.
	const tileRows = 32
	for tile := range slices.Chunk(cells, tileRows*len(columns)) {
		for j := from; j < to; j++ {
			for i := j; i < len(tile); i += len(columns) {
				columns[j].Add(tile[i])
			}
		}
	}
}

func nameColumns(contents *store.Contents, l *layout, like *table.Encoding) error {
	names := l.header
	if names == nil {
		trained := &table.Headerless{Columns: l.width}
		if like != nil && like.Headerless != nil {
			trained = like.Headerless
		}
		if names = lineUp(l.width, trained); names == nil {
			return fmt.Errorf("the file has no header and %d columns, but the training file had %d", l.width, trained.Columns)
		}
		contents.Positions = trained.Columns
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
		contents.Columns = append(contents.Columns, cells)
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
