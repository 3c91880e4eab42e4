package read

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// A joiner makes one table of parts whose outlines are known.
type joiner struct {
	*store.Contents
	whole    *outline
	verdicts []store.Verdict
	codes    []map[string]int32 // of each column's spellings
	room     int                // the bytes left for those maps
	filled   int                // rows
}

// spellingRoom bounds the bytes of the maps that find repeated spellings, if the table
// is on disk. Beyond it, a new spelling is listed again in each part that has it.
const spellingRoom = 4 << 20

// newJoiner is for the rows that mine outlines. In the whole, so many rows come before them.
func newJoiner(o Options, space *scratch.Space, whole, mine *outline, before int) *joiner {
	o.Dates, o.Percent = cmp.Or(o.Dates, whole.Dates), cmp.Or(o.Percent, whole.Percent)
	o.NotMissing = union(whole.NotMissing, o.NotMissing)
	j := &joiner{whole: whole, codes: make([]map[string]int32, len(whole.Columns)), room: math.MaxInt, Contents: &store.Contents{
		Rows: mine.Rows, Before: before, After: whole.Rows - before - mine.Rows, Files: whole.Files, Metadata: whole.Metadata,
	}}
	j.Dates, j.Percent, j.NotMissing = o.Dates, o.Percent, o.NotMissing
	if space != nil {
		j.room = spellingRoom
	}
	hints := o.hints()
	for _, c := range whole.Columns {
		v := c.Survey.Decide(c.Notation, store.Reading{}, hints(c.Name))
		j.verdicts = append(j.verdicts, v)
		j.Columns = append(j.Columns, &store.Cells{
			Name: c.Name, Unnamed: c.Unnamed, Aliases: c.Aliases, Declared: c.Survey.Declared,
			Notation: v.Notation, Reading: v.Reading, Doubt: v.Doubt.Within(before, before+mine.Rows),
		})
	}
	return j
}

func (j *joiner) allocate(space *scratch.Space, mine *outline) (err error) {
	sizes := make([]columnOutline, len(j.Columns))
	for k, place := range j.whole.match(mine.names()) {
		size := mine.Columns[k]
		for _, text := range j.verdicts[place].Kept(size.Survey.Declared) {
			size.Spellings, size.Text = size.Spellings+size.Blanks, size.Text+size.Blanks*len(text)
		}
		if sizes[place] = size; size.Spellings > math.MaxInt32 {
			return fmt.Errorf("column %.80q has more words than the limit of %d", size.Name, math.MaxInt32)
		}
	}
	rowsIf := func(needed bool) int {
		if needed {
			return j.Rows
		}
		return 0
	}
	j.Lines, err = scratch.Make[int](space, rowsIf(mine.Lines))
	return cmp.Or(err,
		carve(space, j.Columns, func(_ int, c *store.Cells) (*[]float64, int) { return &c.Values, j.Rows }),
		carve(space, j.Columns, func(k int, c *store.Cells) (*[]uint8, int) { return &c.Decimals, rowsIf(sizes[k].Decimals) }),
		carve(space, j.Columns, func(k int, c *store.Cells) (*[]uint8, int) { return &c.Blanks, rowsIf(sizes[k].Blanks > 0) }),
		carve(space, j.Columns, func(k int, c *store.Cells) (*[]int32, int) { return &c.Codes, rowsIf(sizes[k].Spellings > 0) }),
		carve(space, j.Columns, func(k int, c *store.Cells) (*[]byte, int) { return &c.Spellings.Text, sizes[k].Text }),
		carve(space, j.Columns, func(k int, c *store.Cells) (*[]int64, int) { return &c.Spellings.Ends, sizes[k].Spellings }))
}

// carve gives one array of every column its capacity. They share one allocation, since a process may have only so many mappings.
func carve[T scratch.Plain](space *scratch.Space, columns []*store.Cells, array func(int, *store.Cells) (*[]T, int)) error {
	total := 0
	for k, c := range columns {
		_, n := array(k, c)
		total += n
	}
	all, err := scratch.Make[T](space, total)
	if err != nil {
		return err
	}
	for k, c := range columns {
		to, n := array(k, c)
		*to, all = all[:0:n], all[n:]
	}
	return nil
}

// put interprets a part, and copies its columns in.
func (j *joiner) put(part *store.Contents) {
	names := lists.Map(part.Columns, func(cells *store.Cells) string { return cells.Name })
	for k, place := range j.whole.match(names) {
		j.verdicts[place].Apply(part.Columns[k])
		j.extend(place, part.Columns[k])
	}
	copy(j.Lines[min(j.filled, len(j.Lines)):], part.Lines)
	j.filled += part.Rows
	for _, cells := range j.Columns {
		for len(cells.Values) < j.filled {
			cells.Values = append(cells.Values, math.NaN())
		}
	}
}

func (j *joiner) extend(place int, from *store.Cells) {
	to := j.Columns[place]
	to.Values = append(to.Values, from.Values...)
	if len(from.Decimals) > 0 {
		to.Decimals = append(to.Decimals[:j.filled], from.Decimals...)
	}
	if len(from.Blanks) > 0 {
		to.Blanks = append(to.Blanks[:j.filled], from.Blanks...)
	}
	if !slices.ContainsFunc(from.Codes, func(code int32) bool { return code != 0 }) {
		return
	}
	codes := make([]int32, from.Spellings.Len()+1)
	to.Codes = to.Codes[:j.filled]
	for _, code := range from.Codes {
		if code != 0 && codes[code] == 0 {
			codes[code] = j.code(place, from.Spellings.At(int(code-1)))
		}
		to.Codes = append(to.Codes, codes[code])
	}
}

func (j *joiner) code(place int, text string) int32 {
	const (
		overhead = 48 // of an entry in a map
		assured  = 64 // spellings for each column, whatever the others have taken
	)
	if code, known := j.codes[place][text]; known {
		return code
	}
	spellings := &j.Columns[place].Spellings
	code := spellings.Append(text)
	if j.room < len(text) && (code > assured || len(text) > overhead) {
		spellings.Repeats = true
		return code
	}
	if j.codes[place] == nil {
		j.codes[place] = map[string]int32{}
	}
	j.codes[place][text], j.room = code, j.room-len(text)-overhead
	return code
}
