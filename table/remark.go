package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// A Remark is something that a user should know about how the data was taken or fitted.
type Remark struct {
	Kind    RemarkKind
	Columns []string // that it concerns, if any
	Text    option.Text
}

func (r Remark) String() string { return r.Text.String() }

// A RemarkKind says what a [Remark] is about. Package nadir has more of them.
type RemarkKind string

// The kinds of remark on reading a table.
const (
	FileCaveat    RemarkKind = "file"           // the file had something that its rows do not show
	MergedColumns RemarkKind = "merged_columns" // several spellings of a name were taken for one column
	MergedLevels  RemarkKind = "merged_levels"  // or for one level
	ReadWithUnit  RemarkKind = "unit"           // dates, times, percentages or amounts became numbers
	MixedUnits    RemarkKind = "mixed_units"    // a cell in another unit kept a column from being numbers
	MayBeCodes    RemarkKind = "codes"          // numbers look like codes
	NAIsALevel    RemarkKind = "na_level"       // NA was not taken for missing
	UnusedWords   RemarkKind = "unused_words"   // a column of text was left out
	MoreRemarks   RemarkKind = "more"           // stands for the remarks that were left out of a long list
)

// remark starts its text with the column's name.
func (c Column) remark(kind RemarkKind, format string, args ...any) Remark {
	return Remark{kind, []string{c.Name()}, option.Sprintf("%s: %s", c.Name(), option.Sprintf(format, args...))}
}

// Remarks says, of the table that e was learned from, which spellings were merged and
// how dates, amounts and codes were read, in its fields and in the other columns named.
func (e *Encoding) Remarks(t *Table, others ...string) (remarks []Remark) {
	const most = 12
	add := func(name string, isText func(Column) bool) {
		c, ok := t.Lookup(name)
		if !ok || t.context().Err() != nil {
			return
		}
		if len(c.cells.Aliases) > 0 {
			remarks = append(remarks, c.remark(MergedColumns, "merged the column %s into it.", quoteAll(c.cells.Aliases)))
		}
		if isText(c) {
			remarks = append(remarks, c.describeLevels(t.context())...)
		} else if r := c.reading(); r.Unit != "" {
			remarks = append(remarks, c.remark(ReadWithUnit, "%s%s", c.describeReading(r), c.describeFarDates()))
		} else if c.spellsCodes() {
			remarks = append(remarks, c.remark(MayBeCodes, "numbers, though long or with leading zeros; "+
				"if they are codes, name the column in %s or %s.", option.Categorical, option.Drop))
		}
	}
	for _, note := range t.caveats() {
		remarks = append(remarks, Remark{Kind: FileCaveat, Text: option.Sprintf("%s.", note)})
	}
	remarks = append(remarks, e.leftOut...)
	for _, name := range others {
		add(name, func(c Column) bool { return c.cells.IsText || c.anyWords() || c.spellsCodes() })
	}
	for _, f := range e.Inputs() {
		if f.Vocabulary == nil {
			add(f.Name, func(Column) bool { return !f.Numeric() })
		}
	}
	if n := len(remarks); n > most {
		more := Remark{Kind: MoreRemarks, Text: option.Sprintf("And so for %d more columns.", n-most)}
		for _, r := range remarks[most:] {
			more.Columns = append(more.Columns, r.Columns...)
		}
		more.Columns = slices.Compact(more.Columns)
		remarks = append(remarks[:most], more)
	}
	return remarks
}

func (c Column) describeLevels(ctx context.Context) (remarks []Remark) {
	levels, merged := c.levels(ctx)
	if len(merged) > 0 {
		const most = 4
		shown := slices.Sorted(maps.Keys(merged))[:min(len(merged), most)]
		merges := lists.Map(shown, func(k int) string { return quoteAll(merged[k]) + " into " + quote(levels[k].Text) })
		if len(merged) > most {
			merges = append(merges, fmt.Sprintf("and so for %d more", len(merged)-most))
		}
		remarks = append(remarks, c.remark(MergedLevels, "merged %s.", strings.Join(merges, "; ")))
	}
	isNA := func(l level) bool { return l.Text == "NA" }
	if slices.ContainsFunc(levels, isNA) && !c.cells.HasNulls && !slices.Contains(c.contents.NotMissing, "NA") {
		remarks = append(remarks, c.remark(NAIsALevel,
			"NA is a level, like the other codes; if it means unknown, name it in %s.", option.Missing))
	}
	return append(remarks, c.describeOddUnit(levels, "a category")...)
}

// describeOddUnit names the first level that is unlike the others, if most are numbers in one unit.
func (c Column) describeOddUnit(levels []level, outcome string) []Remark {
	cells, units, counts := 0, make([]string, len(levels)), map[string]int{}
	for k, l := range levels {
		_, units[k] = store.Measure(l.Text)
		cells, counts[units[k]] = cells+l.Count, counts[units[k]]+l.Count
	}
	usual := slices.IndexFunc(units, func(unit string) bool { return unit != "" && 2*counts[unit] > cells })
	if usual < 0 || len(counts) == 1 || len(levels) <= store.FewLevels {
		return nil
	}
	others := lists.Filter(lists.UpTo(len(levels)), func(k int) bool { return units[k] != units[usual] })
	odd := levels[slices.MinFunc(others, func(j, k int) int { return levels[j].order - levels[k].order })]
	return []Remark{c.remark(MixedUnits, "%s, since %s is not in the unit of most cells; "+
		"to have numbers, give them one unit, or name such cells in %s.", outcome, quote(odd.Text), option.Missing)}
}

func (c Column) describeFarDates() option.Text {
	far := c.farDates()
	text, cells := cmp.Or(fromAll(c.view, far.First)...), c.total(far.Cells)
	if cells == 0 {
		return nil
	}
	return option.Sprintf(` If %s stands for "never", name it in %s (%d in all are outside the years 1600 to 2299).`,
		quote(text), option.Missing, cells)
}

func quoteAll(texts []string) string { return lists.Join(lists.Map(texts[:min(len(texts), 5)], quote)) }

func (c Column) describeReading(r store.Reading) string {
	text := describeUnit(string(r.Unit))
	switch r.Unit {
	case store.Date:
		first, last := math.Inf(1), math.Inf(-1)
		for row := range c.len() {
			if v := c.value(row); finite(v) {
				first, last = min(first, v), max(last, v)
			}
		}
		first, last = slices.Min(fromAll(c.view, first)), slices.Max(fromAll(c.view, last))
		day := func(days float64) string {
			return time.Unix(0, 0).UTC().AddDate(0, 0, int(math.Floor(days))).Format(time.DateOnly)
		}
		return fmt.Sprintf("%s%s from %s to %s, counted in days.", text, describeOrder(r.Order), day(first), day(last))
	case store.Time:
		return text + ", counted in hours."
	case store.Percent:
		return text + ", as fractions: 12% is 0.12."
	default:
		return text + "."
	}
}

func describeUnit(unit string) string {
	switch store.Unit(unit) {
	case "":
		return "bare numbers"
	case store.Date, store.Time:
		return unit + "s"
	case store.Percent:
		return "percentages"
	default:
		return "amounts in " + unit
	}
}

func describeOrder(order store.DateOrder) string {
	return map[store.DateOrder]string{
		store.DayFirst: " (day first)", store.MonthFirst: " (month first)", store.YearFirst: " (year first)",
	}[order]
}
