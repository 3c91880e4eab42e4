package read

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// A rowSource gives the rows of delimited text or of a sheet, and then io.EOF.
type rowSource interface {
	// next returns a row and the line that it starts on. The next call may reuse the slice.
	next() (cells []string, line int, err error)
}

// A grid fills a builder from rows of one width. It converts one block of cells
// while the next is being split.
type grid struct {
	*builder
	block, converting []string
	conversion        sync.WaitGroup
	ending            ending
	blanks            []int // the lines of empty rows that no data has followed yet
}

// readGrid emits the rows of data, with room made for the number expected.
func (j job) readGrid(source rowSource, l *layout, expected int, pipe *arrivals) error {
	if l.width > maxColumns {
		return codec.ErrColumns
	}
	g := &grid{builder: newBuilder(j)}
	defer g.conversion.Wait()
	if err := g.nameColumns(l); err != nil {
		return err
	}
	for k, cells := range g.Columns {
		if cells.Notation = l.notations[k]; !j.inBatches {
			cells.Values = make([]float64, 0, expected)
		}
	}
	if !j.inBatches {
		g.Lines = make([]int, 0, expected)
	}
	pipe.onPause(func() error {
		if err := g.addBlanks(); err != nil || g.Rows == 0 { // the writer may be waiting for their answers
			return err
		}
		g.Caveats, l.caveats = l.caveats, nil // there may be no later batch
		return g.endBatch()
	})
	if err := g.addRows(source, l); err != nil {
		return err
	}
	if g.Rows == 0 && !g.batched {
		return codec.ErrNoRows
	}
	g.flush()
	if err := g.ending.check(); err != nil {
		return err
	}
	return g.emit(g.Contents)
}

// addRows adds the rows of data, but for the closing ones of separators
// only, which spreadsheets leave behind.
func (g *grid) addRows(source rowSource, l *layout) error {
	width := len(g.Columns)
	for expected := l.firstLine; ; {
		cells, line, err := source.next()
		switch {
		case errors.Is(err, io.EOF) && l.continues:
			return g.addBlanks()
		case errors.Is(err, io.EOF):
			g.Caveats = slices.Concat(l.caveats, g.skipped(g.blanks))
			return nil
		case err != nil:
			return err
		}
		switch blank := strings.TrimSpace(cells[0]) == "" && codec.Filled(cells) == 0; {
		case line < l.firstLine || blank && len(cells) != width:
			continue
		case len(cells) == 1 && width > 1:
			return atLine(line, "the row has 1 cell, but the table has %d columns", width)
		case len(cells) != width:
			return atLine(line, "the row has %d cells, but the table has %d columns%s", len(cells), width, whySplit(cells))
		case repeats(l.header, cells):
			return atLine(line, "this row repeats the header; remove it")
		case blank && width > 1:
			g.blanks = append(g.blanks, line)
			continue
		case width == 1 && g.Like != nil:
			// With one column a blank line is a missing cell, and is owed a prediction.
			for ; expected < line; expected++ {
				g.blanks = append(g.blanks, expected)
			}
			expected = line + 1 + strings.Count(cells[0], "\n")
		}
		if err := cmp.Or(g.addBlanks(), g.reconsider(l, cells, line), g.add(cells, line)); err != nil {
			return err
		}
	}
}

// skipped returns a caveat about empty rows, if the user might expect predictions for them.
func (o Options) skipped(lines []int) []string {
	if o.Like == nil || len(lines) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("line %d is empty and was skipped (%d in all)", lines[0], len(lines))}
}

func (g *grid) addBlanks() (err error) {
	for i := 0; i < len(g.blanks) && err == nil; i++ {
		err = g.add(make([]string, len(g.Columns)), g.blanks[i])
	}
	g.blanks = g.blanks[:0]
	return err
}

// reconsider lets a row that came too late for the sample decide how numbers are read, from this row on.
func (g *grid) reconsider(l *layout, cells []string, line int) error {
	if l.late == nil || !l.late.add(cells, line) {
		return nil
	}
	before := l.notations
	if l.findNotations(l.late.rows, g.Options); slices.Equal(before, l.notations) {
		return nil
	}
	if err := g.endBatch(); err != nil {
		return err
	}
	for k, column := range g.Columns {
		if before[k] == l.notations[k] {
			continue
		}
		if r, found := l.late.misread(k, column.Notation, l.notations[k]); found && g.hints(column.Name).Trained != nil {
			return atLine(line, "this row shows that %q on line %d may have been read with the wrong decimal mark; give it to %s",
				r.cells[k], r.line, option.Decimal)
		}
		column.Notation = l.notations[k]
	}
	return nil
}

// endBatch emits the rows so far, if there are any.
func (g *grid) endBatch() error {
	if g.Rows == 0 {
		return nil
	}
	g.flush()
	return g.nextBatch()
}

func (g *grid) add(cells []string, line int) error {
	if g.full() {
		if err := g.endBatch(); err != nil {
			return err
		}
	}
	g.Lines, g.Rows = append(g.Lines, line), g.Rows+1
	const blockCells, fewestRows = 1 << 14, 32 // the cells stay in cache, and fill cache lines of each column
	if g.block = append(g.block, cells...); len(g.block) >= min(max(blockCells, fewestRows*len(cells)), batchCells) {
		g.convert()
	}
	return nil
}

func (g *grid) convert() {
	g.conversion.Wait()
	g.block, g.converting = g.converting[:0], g.block
	columns, cells := g.Columns, g.converting
	parts := min(len(columns), runtime.GOMAXPROCS(0))
	for part := range parts {
		g.conversion.Go(func() { addCells(columns, cells, part*len(columns)/parts, (part+1)*len(columns)/parts) })
	}
}

// flush converts and finishes every row that was added.
func (g *grid) flush() {
	g.convert()
	g.conversion.Wait()
	if g.finishRows(); !g.raw && g.Rows > 0 {
		g.ending.add(endingOf(g.Contents))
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

func (b *builder) nameColumns(l *layout) error {
	names := l.header
	if names == nil {
		trained := cmp.Or(b.model().Headerless, &table.Headerless{Columns: l.width})
		if names = headerlessNames(l.width, trained); names == nil {
			return fmt.Errorf("the file has no header and %d columns, but the training file had %d", l.width, trained.Columns)
		}
		b.HeaderlessColumns = trained.Columns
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
		// A generated name must not take one that the header has.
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

// headerlessNames names the columns of a headerless file after those of the training file.
// It may lack the target, or all the reserved columns. Otherwise the result is nil.
func headerlessNames(width int, trained *table.Headerless) []string {
	lacking := trained.Columns - width
	if lacking < 0 || lacking > len(trained.Reserved) || lacking > 1 && lacking < len(trained.Reserved) {
		return nil
	}
	names := lists.Map(lists.UpTo(trained.Columns), store.PositionName)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(trained.Reserved[:lacking], name) })
	if len(names) != width {
		return nil
	}
	return names
}

var totalWord = store.Pattern(`(?i)^((grand )?total(s|e)?|sum(me|a)?|gesamt|all):?$`)

// An ending is the last row of a file so far, with the sums of the rows before it, to detect a row of totals.
type ending struct {
	Totals []total
	Last   []float64
	Line   int
	Named  bool // the row calls itself a total
}

type total struct {
	Sum   float64
	Terms int
}

func (t *total) add(values ...float64) {
	for _, v := range values {
		if math.Abs(v) > 0 { // neither zero nor missing
			t.Sum, t.Terms = t.Sum+v, t.Terms+1
		}
	}
}

func endingOf(c *store.Contents) ending {
	last := c.Rows - 1
	e := ending{Totals: make([]total, len(c.Columns)), Last: make([]float64, len(c.Columns)), Line: c.Lines[last]}
	for j, cells := range c.Columns {
		e.Totals[j].add(cells.Values[:last]...)
		e.Last[j] = cells.Values[last]
		e.Named = e.Named || cells.IsWord(last) && totalWord().MatchString(cells.Text(last))
	}
	return e
}

// add merges in the ending of the rows that follow, if there are any.
func (e *ending) add(later ending) {
	if len(later.Last) == 0 {
		return
	}
	for j, t := range e.Totals {
		t.add(e.Last[j])
		later.Totals[j] = total{t.Sum + later.Totals[j].Sum, t.Terms + later.Totals[j].Terms}
	}
	*e = later
}

// check refuses a last row that both calls itself a total and is one.
func (e *ending) check() error {
	for j, t := range e.Totals {
		if e.Named && t.Terms > 2 && math.Abs(e.Last[j]-t.Sum) < 1e-3*math.Abs(t.Sum) {
			return atLine(e.Line, "this row holds totals, not data; remove it")
		}
	}
	return nil
}
