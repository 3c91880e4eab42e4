package read

import (
	"cmp"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// An outline is what must be known of some rows before they are joined with others.
// Its size does not grow with the rows. Its fields are exported so that [Share] can send it.
type outline struct {
	store.Metadata
	Rows         int
	Keyed, Lines bool
	Files        []store.File // that a converted file was made from
	Columns      []columnOutline
	Matrix       shape
}

type columnOutline struct {
	Name            string
	Aliases         []string
	Unnamed         bool
	Notation        store.Notation
	Survey          store.Survey
	Decimals        bool
	Spellings, Text int // at most so many, of so many bytes
	Blanks          int // the parts that have any
}

// outlineOf takes rows that have not been interpreted.
func outlineOf(c *store.Contents) outline {
	columns := lists.Map(c.Columns, func(cells *store.Cells) columnOutline {
		return columnOutline{
			cells.Name, cells.Aliases, cells.Unnamed, cells.Notation, cells.Survey(),
			len(cells.Decimals) > 0, cells.Spellings.Len(), len(cells.Spellings.Text), min(len(cells.Blanks), 1),
		}
	})
	return outline{c.Metadata, c.Rows, c.Keyed, len(c.Lines) > 0, c.Files, columns, shapeOf(c)}
}

// add merges in the outline of the rows that follow. Where either lacks a column, its cells are missing.
func (o *outline) add(later outline) {
	if later.Rows == 0 {
		return
	}
	if o.Rows == 0 {
		o.HeaderlessColumns, o.Keyed, o.Files = later.HeaderlessColumns, later.Keyed, later.Files
	}
	o.Lines, o.Shifted = o.Lines || later.Lines, o.Shifted || later.Shifted
	o.Missing, o.Caveats = union(o.Missing, later.Missing), union(o.Caveats, later.Caveats)
	o.NotMissing = union(o.NotMissing, later.NotMissing)
	o.Dates, o.Percent = cmp.Or(o.Dates, later.Dates), cmp.Or(o.Percent, later.Percent)
	o.Matrix.add(later.Matrix)
	for k, j := range o.match(later.names()) {
		from := &later.Columns[k]
		if j < 0 {
			j, o.Columns = len(o.Columns), append(o.Columns, columnOutline{Name: from.Name, Unnamed: from.Unnamed, Notation: from.Notation})
		}
		to := &o.Columns[j]
		if to.Aliases = union(to.Aliases, from.Aliases); from.Name != to.Name {
			to.Aliases = union(to.Aliases, []string{from.Name})
		}
		to.Notation = commonNotation(to, from)
		to.Survey.Rows = o.Rows
		to.Survey.Add(from.Survey)
		to.Decimals, to.Spellings, to.Text = to.Decimals || from.Decimals, to.Spellings+from.Spellings, to.Text+from.Text
		to.Blanks += from.Blanks
	}
	o.Rows += later.Rows
}

func union(list, more []string) []string {
	for _, text := range more {
		if !slices.Contains(list, text) {
			list = append(slices.Clip(list), text)
		}
	}
	return list
}

// commonNotation returns the notation for the prices and percentages in two parts of a column. Their plain
// numbers have been read already. A part with no decimals follows the other. If they disagree, it is Strict.
func commonNotation(a, b *columnOutline) store.Notation {
	undecided := func(c *columnOutline) bool { return c.Notation == store.Plain || c.Notation == store.Strict }
	if undecided(a) {
		a, b = b, a
	}
	switch {
	case a.Notation == b.Notation, undecided(b) && (a.Notation == store.Point || a.Notation == store.Comma && !b.Survey.Fractions):
		return a.Notation
	default:
		return store.Strict
	}
}

func (o *outline) names() []string {
	return lists.Map(o.Columns, func(c columnOutline) string { return c.Name })
}

// match returns the column that has each name, or else one like it that no other has taken, or else -1.
func (o *outline) match(names []string) []int {
	if slices.Equal(names, o.names()) {
		return lists.UpTo(len(names))
	}
	places := slices.Repeat([]int{-1}, len(names))
	taken := make([]bool, len(o.Columns))
	for _, key := range []func(string) string{func(name string) string { return name }, store.NameKey} {
		free := map[string]int{}
		for j, name := range slices.Backward(o.names()) {
			if !taken[j] {
				free[key(name)] = j
			}
		}
		for k, name := range names {
			if j, ok := free[key(name)]; ok && places[k] < 0 && !taken[j] {
				places[k], taken[j] = j, true
			}
		}
	}
	return places
}
