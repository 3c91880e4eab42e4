package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/option"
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
	o := outline{
		Metadata: c.Metadata, Rows: c.Rows, Keyed: c.Keyed, Lines: len(c.Lines) > 0, Files: c.Files,
		Columns: make([]columnOutline, len(c.Columns)), Matrix: shapeOf(c),
	}
	for j, cells := range c.Columns {
		o.Columns[j] = columnOutline{
			cells.Name, cells.Aliases, cells.Unnamed, cells.Notation, cells.Survey(),
			len(cells.Decimals) > 0, cells.Spellings.Len(), len(cells.Spellings.Text), min(len(cells.Blanks), 1),
		}
	}
	return o
}

// add counts in the rows that follow. Where either lacks a column, its cells are missing.
func (o *outline) add(later outline) {
	if later.Rows == 0 {
		return
	}
	if o.Rows == 0 {
		o.Positions, o.Keyed, o.Files = later.Positions, later.Keyed, later.Files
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

// commonNotation is for the prices and percentages of a column; each file has read its plain numbers.
// A part with no decimals follows the other, and parts that disagree take nothing that could be either.
func commonNotation(a, b *columnOutline) store.Notation {
	undecided := func(c *columnOutline) bool { return c.Notation == store.Plain || c.Notation == store.Wary }
	if undecided(a) {
		a, b = b, a
	}
	switch {
	case a.Notation == b.Notation, undecided(b) && a.Notation == store.Point, undecided(b) && a.Notation == store.Comma && !b.Survey.Fractions:
		return a.Notation
	default:
		return store.Wary
	}
}

func (o *outline) names() []string {
	names := make([]string, len(o.Columns))
	for j := range names {
		names[j] = o.Columns[j].Name
	}
	return names
}

// match returns the column that has each name, or else one like it that no other has taken, or else -1.
func (o *outline) match(names []string) []int {
	places := slices.Repeat([]int{-1}, len(names))
	if slices.Equal(names, o.names()) {
		for j := range places {
			places[j] = j
		}
		return places
	}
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

// lacks returns a column that the other has and o has not, or "".
func (o *outline) lacks(other *outline) string {
	if k := slices.Index(o.match(other.names()), -1); k >= 0 {
		return other.Columns[k].Name
	}
	return ""
}

// combine makes one outline of those of some files, if they can be one data set.
func combine(names []string, files []outline) (whole outline, err error) {
	first := slices.IndexFunc(files, func(o outline) bool { return o.Rows > 0 })
	if first < 0 {
		return whole, fmt.Errorf("%s: %w", title(names), errNoRows)
	}
	var sources []store.File
	for k, file := range files {
		if file.Rows == 0 {
			whole.Caveats = append(whole.Caveats, names[k]+" has no rows")
			continue
		}
		if err := agree(names[first], names[k], &files[first], &file); err != nil {
			return whole, err
		}
		if differ(whole.Dates, file.Dates) || differ(whole.Percent, file.Percent) {
			return whole, option.Errorf("%s was converted with other %s or %s than the files before it",
				names[k], option.Dates, option.Percent)
		}
		if file.Files == nil {
			file.Files = []store.File{{Name: names[k]}}
		}
		for _, source := range file.Files {
			sources = append(sources, store.File{Name: source.Name, First: whole.Rows + source.First})
		}
		whole.add(file)
	}
	whole.Files = sources
	whole.Caveats = union(whole.Caveats, slices.Concat(mixedBases(names, files), repeatedSources(names, files)))
	for k, file := range files {
		switch name := file.lacks(&whole); {
		case name == "" || file.Rows == 0:
		case file.Keyed:
			whole.Caveats = append(whole.Caveats, fmt.Sprintf("no record of %s has %.80q, which counts as missing there", names[k], name))
		default:
			other := slices.IndexFunc(files, func(o outline) bool { return o.match([]string{name})[0] >= 0 })
			return whole, fmt.Errorf("%s has no column %.80q, which %s has; files of one data set need the same columns", names[k], name, names[max(other, 0)])
		}
	}
	return whole, nil
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// agree returns why two files cannot be one data set.
func agree(nameA, nameB string, a, b *outline) error {
	if kindA, kindB := a.describe(), b.describe(); kindA != kindB {
		return fmt.Errorf("%s has %s, but %s has %s, so they are not one data set", nameB, kindB, nameA, kindA)
	}
	if !a.Matrix.Present && slices.Max(a.match(b.names())) < 0 {
		return fmt.Errorf("%s has none of the columns of %s, so they are not one data set", nameB, nameA)
	}
	return nil
}

func (o *outline) describe() string {
	switch {
	case o.Matrix.Indexed:
		return "features by index, as in LIBSVM"
	case o.Matrix.Present:
		return fmt.Sprintf("%d numbered features", o.Matrix.Cols)
	case o.Positions > 0:
		return "no header"
	default:
		return "named columns"
	}
}

// title is what messages call a data set.
func title(names []string) string {
	switch len(names) {
	case 1:
		return names[0]
	case 2:
		return names[0] + " (with " + names[1] + ")"
	default:
		return fmt.Sprintf("%s (with %d more files)", names[0], len(names)-1)
	}
}
