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

	"golang.org/x/text/unicode/norm"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// Notes lists what Apply met that training had not, and the cells that were missing.
type Notes []Note

// A Note counts the cells of one column that were missing, whose level did not occur
// in training, or that were taken for one that did. For numbered features Column is
// empty, and it counts the values whose index did not occur, which contribute nothing.
type Note struct {
	Column string
	Cells  int    // 0 if the note is about the column as a whole
	First  string // the first such level or index
	Where  string // and its row
	// TakenFor is empty if the cells were missing, or unknown.
	TakenFor string
	// Missing says that the cells were missing. Column is then the field's name.
	Missing bool

	averaged bool   // unknown cells got the levels' shares
	advice   string // a format that follows TakenFor and names remedy
	remedy   option.Name
	caveat   string // about the file, in place of all the above
}

func (n Note) String() string { return n.Text().String() }

// Text is the note as a sentence.
func (n Note) Text() option.Text {
	takenFor := option.Sprintf("%s", n.TakenFor)
	if n.advice != "" {
		takenFor = append(takenFor, option.Sprintf(n.advice, n.remedy)...)
	}
	switch {
	case n.caveat != "":
		return option.Sprintf("%s", n.caveat)
	case n.Cells == 0:
		return option.Sprintf("column %q was taken for %s", n.Column, takenFor)
	case n.Missing:
		return option.Sprintf("%s: column %q has a missing cell (%d in all)", n.Where, n.Column, n.Cells)
	case n.TakenFor != "":
		return option.Sprintf("%s: %s in column %q was taken for %s (%d in all)", n.Where, quote(n.First), n.Column, takenFor, n.Cells)
	case n.Column == "":
		return option.Sprintf("%s: index %s was not seen in training and contributes nothing (%d in all)", n.Where, n.First, n.Cells)
	case n.averaged:
		return option.Sprintf("%s: %s in column %q was not seen in training and gets the levels' mean effect (%d in all)",
			n.Where, quote(n.First), n.Column, n.Cells)
	default:
		return option.Sprintf("%s: %s in column %q was not seen in training and contributes nothing (%d in all)",
			n.Where, quote(n.First), n.Column, n.Cells)
	}
}

// Add counts in the notes on later rows.
func (notes Notes) Add(later Notes) Notes {
	type topic struct {
		column, whole   string
		unseen, missing bool
	}
	topicOf := func(n Note) topic {
		if n.Cells == 0 {
			return topic{column: n.Column, whole: n.TakenFor + n.caveat}
		}
		return topic{column: n.Column, unseen: n.TakenFor == "", missing: n.Missing}
	}
	places := make(map[topic]int, len(notes))
	for i, n := range notes {
		places[topicOf(n)] = i
	}
	for _, n := range later {
		if i, ok := places[topicOf(n)]; ok {
			notes[i].Cells += n.Cells
		} else {
			notes = append(notes, n)
		}
	}
	return notes
}

func (t *Table) caveats() (notes Notes) {
	for _, caveat := range t.contents.Caveats {
		notes = append(notes, Note{caveat: t.title() + ": " + caveat})
	}
	return notes
}

// levelNotes counts the spellings that are not a field's own, given where each was found.
func (f *Field) levelNotes(c Column, spellings []level, positions []int) Notes {
	var unseen, matched Note
	for i, s := range spellings {
		note, takenFor := &unseen, ""
		if k := positions[i]; k >= 0 {
			if f.Levels[k] == norm.NFC.String(s.Text) {
				continue
			}
			note, takenFor = &matched, quote(f.Levels[k])
		}
		if note.Cells == 0 {
			*note = Note{Column: c.Name(), First: s.Text, Where: c.where(s.firstRow), TakenFor: takenFor, averaged: f.averages(positions[i])}
		}
		note.Cells += s.Count
	}
	return slices.DeleteFunc(Notes{unseen, matched}, func(n Note) bool { return n.Cells == 0 })
}

func (f *Field) missingNote(c Column, cells int) Note {
	first := 0
	for !c.Missing(first) {
		first++
	}
	return Note{Column: f.Name, Cells: cells, Where: c.where(first), Missing: true}
}

func (f *Field) columnNotes(c Column) (notes Notes) {
	if f.Name != norm.NFC.String(c.Name()) && f.Name != c.Name() {
		notes = append(notes, Note{Column: c.Name(), TakenFor: quote(f.Name)})
	}
	if f.numeric() && c.cells.Assumed {
		notes = append(notes, Note{
			Column: c.Name(), TakenFor: "dates" + describeOrder(c.cells.Order) + ", as in training",
			advice: "; %s sets another order", remedy: option.Dates,
		})
	}
	if first, cells := c.farDates(); cells > 0 && f.numeric() {
		note := Note{Column: c.Name(), Cells: cells, First: c.Text(first), Where: c.where(first)}
		if f.FirstYear == 0 && !strings.Contains(note.First, "9999") {
			note.TakenFor = "a date as in training, which moved a leading year into 1940 to 2039; fit the model again"
		} else {
			note.TakenFor, note.advice, note.remedy = "a real date", `; if it stands for "never", give it to %s`, option.Missing
		}
		notes = append(notes, note)
	}
	return notes
}

// farDates counts the dates that are outside the years 1600 to 2299.
func (c Column) farDates() (first, cells int) {
	if c.cells.Unit != store.Date {
		return 0, 0
	}
	for row := c.len() - 1; row >= 0; row-- {
		if c.cells.IsFar(c.at(row)) {
			first, cells = row, cells+1
		}
	}
	return first, cells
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
	for _, f := range e.Fields {
		add(f.Name, func(Column) bool { return !f.numeric() })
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

func (c Column) describeLevels(ctx context.Context) []Remark {
	levels, merged := c.levels(ctx)
	remarks := c.describeMerges(levels, merged)
	isNA := func(l level) bool { return l.Text == "NA" }
	if slices.ContainsFunc(levels, isNA) && !c.cells.HasNulls && !slices.Contains(c.contents.NotMissing, "NA") {
		remarks = append(remarks, c.remark(NAIsALevel,
			"NA is a level, like the other codes; if it means unknown, name it in %s.", option.Missing))
	}
	return append(remarks, c.describeOddMeasure(levels, "a category")...)
}

func (c Column) describeOddMeasure(levels []level, outcome string) []Remark {
	odd, found := oddMeasure(levels)
	if !found {
		return nil
	}
	return []Remark{c.remark(MixedUnits, "%s, since %s is not in the unit of most cells; "+
		"to have numbers, give them one unit, or name such cells in %s.", outcome, quote(odd.Text), option.Missing)}
}

func (c Column) describeFarDates() option.Text {
	first, cells := c.farDates()
	text := ""
	if cells > 0 {
		text = c.Text(first)
	}
	if text, cells = cmp.Or(fromAll(c.view, text)...), c.total(cells); cells == 0 {
		return nil
	}
	return option.Sprintf(` If %s stands for "never", name it in %s (%d in all are outside the years 1600 to 2299).`,
		quote(text), option.Missing, cells)
}

func (c Column) describeMerges(levels []level, merged map[int][]string) []Remark {
	const most = 4
	var merges []string
	for _, k := range slices.Sorted(maps.Keys(merged)) {
		if len(merges) == most {
			merges = append(merges, fmt.Sprintf("and so for %d more", len(merged)-most))
			break
		}
		merges = append(merges, quoteAll(merged[k])+" into "+quote(levels[k].Text))
	}
	if merges == nil {
		return nil
	}
	return []Remark{c.remark(MergedLevels, "merged %s.", strings.Join(merges, "; "))}
}

func quoteAll(texts []string) string {
	var quoted []string
	for _, text := range texts[:min(len(texts), 5)] {
		quoted = append(quoted, quote(text))
	}
	return strings.Join(quoted, ", ")
}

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
	return map[store.DateOrder]string{store.DayFirst: " (day first)", store.MonthFirst: " (month first)", store.YearFirst: " (year first)"}[order]
}
