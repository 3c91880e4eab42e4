package read

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// A headerSniffer decides whether the first of some rows holds names or data.
type headerSniffer struct {
	Options
	missing store.Missing
}

func (h headerSniffer) isHeader(rows []row) (bool, error) {
	switch {
	case h.Header != DetectHeader:
		return h.Header == WithHeader, nil
	case h.namesTheFields(rows[0]):
		return true, nil
	case h.model().Headerless != nil:
		return false, nil
	}
	isHeader, sure := h.weigh(rows).verdict()
	if !sure {
		return false, atLine(rows[0].line, "this row could hold names or data; say which with %s", option.Header)
	}
	return isHeader, nil
}

// followsTitle reports whether rows start with a header, which makes the row above a title.
func (h headerSniffer) followsTitle(above row, rows []row) bool {
	if h.namesTheFields(rows[0]) {
		return true
	}
	if h.Header == DetectHeader && h.model().Headerless != nil {
		return false
	}
	e := h.weigh(rows)
	isHeader, _ := e.verdict()
	// Above columns of text any row of words looks like a header, so the row above must clearly be a title.
	return isHeader && h.Header != NoHeader && (e.wordsOverNumbers > 0 || codec.Filled(above.cells) == 1 && above.cells[0] != "")
}

// isLoneTitle reports whether the first row is a title of one cell, whatever follows it.
func (h headerSniffer) isLoneTitle(rows []row, width int) bool {
	cells := rows[0].cells
	switch {
	case width == 1 || codec.Filled(cells[1:]) > 0 || store.IsNumber(cells[0]):
		return false
	case len(cells) == 1:
		return true
	case width < 3 || h.Header == WithHeader:
		return false
	}
	// A spreadsheet pads its title with separators, so that it looks like a row with
	// missing cells. In a file to predict from, such a row may well have a new level.
	e := h.weigh(rows)
	return e.wordsOverNumbers > 0 || e.words > e.recurringWords && h.Like == nil
}

// namesTheFields reports whether a row names every column that the model needs.
func (h headerSniffer) namesTheFields(r row) bool {
	if len(h.model().Inputs()) == 0 {
		return false
	}
	names := map[string]bool{}
	for _, cell := range r.cells {
		names[store.NameKey(cell)] = true
	}
	return !slices.ContainsFunc(h.Like.Inputs(), func(f table.Field) bool { return !names[store.NameKey(f.Name)] })
}

// evidence compares the cells of a row with the columns below them.
type evidence struct {
	words            int
	wordsOverNumbers int
	recurringWords   int // that occur again below
	loneWords        int // that do not, though the words below repeat

	numbers  []float64
	outliers int     // numbers far from those below
	chance   float64 // that a row of data would have these numbers
	corner   bool    // the first cell is blank above a full column, as above pandas' index
	rows     int     // below
}

const (
	enoughNumbers = 5 // to compare with
	// A row's cells are not independent, so no one of them counts as rarer than this.
	leastChance = 0.05
	// A row is below this if it has two cells of the least chance, or three with a chance of one in ten.
	tooUnlikely = 0.02
)

func (h headerSniffer) weigh(rows []row) evidence {
	below := ofWidth(rows[1:], len(rows[0].cells))
	e := evidence{chance: 1, rows: len(below)}
	if rows[0].cells[0] == "" && len(below) > 0 && h.profile(below, 0).cells == len(below) {
		e.corner, e.chance = true, leastChance
	}
	if !hasNumber(rows[0]) && slices.ContainsFunc(below, hasNumber) {
		// Files that were joined end to end repeat their header.
		below = slices.DeleteFunc(below, func(r row) bool { return repeats(rows[0].cells, r.cells) })
	}
	const together = 16 // columns, whose profiles are made on all the cores
	profiles := make([]profile, together)
	for j, cell := range rows[0].cells {
		if j%together == 0 {
			kernel.Parallel(context.Background(), min(together, len(rows[0].cells)-j), func(k int) { profiles[k] = h.profile(below, j+k) })
		}
		if !h.missing.HasText(cell) {
			e.add(cell, profiles[j%together])
		}
	}
	return e
}

func (e *evidence) add(cell string, p profile) {
	if value, ok := store.ParseAny(cell); ok {
		e.addNumber(value, p)
		return
	}
	e.words++
	switch words := p.cells - len(p.numbers); {
	case p.words[cell] || 2*p.formatted > p.cells && isFormatted(cell):
		e.recurringWords++
	case len(p.numbers)+2*p.formatted > words:
		e.wordsOverNumbers++
	case words > 4*len(p.words):
		e.loneWords++
	}
}

func (e *evidence) addNumber(value float64, p profile) {
	e.numbers = append(e.numbers, value)
	// The start of a sorted column, as of times from 0, is no surprise however rare it is.
	column := append([]float64{value}, p.numbers...)
	falling := func(a, b float64) int { return cmp.Compare(b, a) }
	if !slices.IsSorted(column) && !slices.IsSortedFunc(column, falling) {
		alike := len(slices.DeleteFunc(column, func(v float64) bool { return v != value }))
		e.chance *= max(float64(alike)/float64(p.cells+1), leastChance)
	}
	if len(p.numbers) < enoughNumbers {
		return
	}
	least, most := slices.Min(p.numbers), slices.Max(p.numbers)
	if spread := most - least; value < least-spread || value > most+spread {
		e.outliers++
	}
}

// verdict decides whether the row is a header. Names may be numbers: years, wavelengths, or pandas' 0, 1, 2.
func (e evidence) verdict() (isHeader, sure bool) {
	n := len(e.numbers)
	if n == 0 {
		return e.wordsOverNumbers > 0 || 2*e.recurringWords < e.words, true
	}
	rising, counting := true, n > 1
	for i, value := range e.numbers[1:] {
		rising = rising && value > e.numbers[i]
		counting = counting && value == e.numbers[i]+1
	}
	likeNames := e.recurringWords == 0 && rising && (n > 2 || isInteger(e.numbers[0]) && isInteger(e.numbers[n-1]))
	switch {
	case e.wordsOverNumbers > 0:
		isHeader = likeNames || e.wordsOverNumbers > n+e.recurringWords
		return isHeader, isHeader
	case !likeNames:
		return false, true
	case counting && e.loneWords > 0, n > 1 && 2*e.outliers > n:
		return true, true
	case e.numbers[0] == 0 && (counting || n == 1 && e.corner) && e.chance < 1:
		isHeader = e.chance < tooUnlikely
		return isHeader, isHeader || e.rows < enoughNumbers && n < 3
	default:
		suspect := counting && n > 3 || e.outliers > 0 && e.loneWords > 0
		return false, !suspect
	}
}

// A profile sums up a column of the sample.
type profile struct {
	cells     int
	numbers   []float64
	formatted int // words that are dates, prices and the like
	words     map[string]bool
}

func (h headerSniffer) profile(rows []row, column int) profile {
	p := profile{words: map[string]bool{}, numbers: make([]float64, 0, len(rows))}
	formatted := memoize(isFormatted)
	for _, r := range rows {
		cell := r.cells[column]
		if h.missing.HasText(cell) {
			continue
		}
		p.cells++
		if value, ok := store.ParseAny(cell); ok {
			p.numbers = append(p.numbers, value)
			continue
		}
		p.words[cell] = true
		if formatted(cell) {
			p.formatted++
		}
	}
	return p
}

// memoize works out a function once for each distinct cell.
func memoize[T any](of func(cell string) T) func(cell string) T {
	known := map[string]T{}
	return func(cell string) T {
		value, ok := known[cell]
		if !ok {
			value = of(cell)
			known[cell] = value
		}
		return value
	}
}

func hasNumber(r row) bool { return slices.ContainsFunc(r.cells, store.IsNumber) }

// repeats reports whether cells repeat a header that has several names and no numbers.
func repeats(header, cells []string) bool {
	same := func(name, cell string) bool { return name == strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff")) }
	return slices.EqualFunc(header, cells, same) && codec.Filled(header) > 1 && !slices.ContainsFunc(header, store.IsNumber)
}

func isFormatted(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && (store.IsDateOrTime(cell) || store.IsNumber(store.StripSymbol(cell)))
}

func isInteger(value float64) bool { return value == math.Trunc(value) }
