package read

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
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

// combine makes one outline of those of some files, if they can be one data set.
func combine(names []string, files []outline) (whole outline, err error) {
	first := slices.IndexFunc(files, func(o outline) bool { return o.Rows > 0 })
	if first < 0 {
		return whole, fmt.Errorf("%s: %w", title(names), codec.ErrNoRows)
	}
	var sources []store.File
	for k, file := range files {
		switch kind, firstKind := file.describe(), files[first].describe(); {
		case file.Rows == 0:
			whole.Caveats = append(whole.Caveats, names[k]+" has no rows")
			continue
		case kind != firstKind:
			return whole, fmt.Errorf("%s has %s, but %s has %s, so they are not one data set", names[k], kind, names[first], firstKind)
		case !files[first].Matrix.Present && slices.Max(files[first].match(file.names())) < 0:
			return whole, fmt.Errorf("%s has none of the columns of %s, so they are not one data set", names[k], names[first])
		case differ(whole.Dates, file.Dates) || differ(whole.Percent, file.Percent):
			return whole, option.Errorf("%s was converted with other %s or %s than the files before it",
				names[k], option.Dates, option.Percent)
		case file.Files == nil:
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
		lacking := slices.Index(file.match(whole.names()), -1)
		if lacking < 0 || file.Rows == 0 {
			continue
		}
		name := whole.Columns[lacking].Name
		if !file.Keyed {
			other := slices.IndexFunc(files, func(o outline) bool { return o.match([]string{name})[0] >= 0 })
			return whole, fmt.Errorf("%s has no column %.80q, which %s has; files of one data set need the same columns",
				names[k], name, names[max(other, 0)])
		}
		whole.Caveats = append(whole.Caveats, fmt.Sprintf("no record of %s has %.80q, which counts as missing there", names[k], name))
	}
	return whole, nil
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

func (o *outline) describe() string {
	switch {
	case o.Matrix.Indexed:
		return "features by index, as in LIBSVM"
	case o.Matrix.Present:
		return fmt.Sprintf("%d numbered features", o.Matrix.Cols)
	case o.HeaderlessColumns > 0:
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

// mixedBases returns a caveat if the indices of one LIBSVM file are, at both ends, one above another's.
// It is no error, since either may only lack a feature.
func mixedBases(names []string, files []outline) []string {
	fromZero := map[int]string{} // by the last index
	for k, file := range slices.Backward(files) {
		if file.Matrix.HasZero {
			fromZero[file.Matrix.Last] = names[k]
		}
	}
	for k, file := range files {
		last := file.Matrix.Last
		if other, ok := fromZero[last-1]; ok && !file.Matrix.HasZero {
			return []string{fmt.Sprintf("%s has indices 0 to %d, and %s has 1 to %d; if they mean the same features, "+
				"convert the first with its indices shifted by 1", other, last-1, names[k], last)}
		}
	}
	return nil
}

// repeatedSources returns a caveat if a converted file seems to hold rows that another file has too,
// as when a pattern matches both the parts and what was made of them.
func repeatedSources(names []string, files []outline) []string {
	type source struct {
		file int
		path string
	}
	seen := map[string][]source{} // by the number of rows and the base name
	for k, file := range files {
		sources := file.Files
		if sources == nil {
			sources = []store.File{{Name: names[k]}}
		}
		end := file.Rows
		for _, s := range slices.Backward(sources) {
			rows, base := end-s.First, filepath.Base(s.Name)
			like, path := fmt.Sprint(rows, " ", base), "/"+filepath.ToSlash(filepath.Clean(s.Name))
			if end = s.First; rows == 0 || s.Name == sourceName("-") {
				continue
			}
			for _, other := range seen[like] {
				converted := file.Files != nil || files[other.file].Files != nil
				if converted && other.file != k && (strings.HasSuffix(path, other.path) || strings.HasSuffix(other.path, path)) {
					return []string{fmt.Sprintf("%s and %s both have the rows of a file named %s, which may count twice",
						names[other.file], names[k], base)}
				}
			}
			seen[like] = append(seen[like], source{k, path})
		}
	}
	return nil
}
