package table

import (
	"slices"
	"strings"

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
	// Limited says that the cells were numbers beyond a model's range. TakenFor is the end nearer to the first.
	Limited bool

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
	case n.Limited:
		return option.Sprintf("%s: %s in column %q is out of the model's range, and its trend is held as at %s (%d in all)",
			n.Where, n.First, n.Column, takenFor, n.Cells)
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

// Add merges in the notes on later rows.
func (notes Notes) Add(later Notes) Notes {
	type topic struct {
		column, whole            string
		unseen, missing, limited bool
	}
	topicOf := func(n Note) topic {
		if n.Cells == 0 {
			return topic{column: n.Column, whole: n.TakenFor + n.caveat}
		}
		return topic{column: n.Column, unseen: n.TakenFor == "", missing: n.Missing, limited: n.Limited}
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

// columnNotes says how a column, which has so many missing cells, was taken for the field.
func (f *Field) columnNotes(c Column, missing int) (notes Notes) {
	if f.Name != norm.NFC.String(c.Name()) && f.Name != c.Name() {
		notes = append(notes, Note{Column: c.Name(), TakenFor: quote(f.Name)})
	}
	if f.Numeric() && c.cells.Assumed {
		notes = append(notes, Note{
			Column: c.Name(), TakenFor: "dates" + describeOrder(c.cells.Order) + ", as in training",
			advice: "; %s sets another order", remedy: option.Dates,
		})
	}
	if note := c.farDates(); note.Cells > 0 && f.Numeric() {
		if f.FirstYear == 0 && !strings.Contains(note.First, "9999") {
			note.TakenFor = "a date as in training, which moved a leading year into 1940 to 2039; fit the model again"
		} else {
			note.TakenFor, note.advice, note.remedy = "a real date", `; if it stands for "never", give it to %s`, option.Missing
		}
		notes = append(notes, note)
	}
	if missing > 0 {
		notes = append(notes, Note{Column: f.Name, Cells: missing, Where: c.where(first(c.len(), c.Missing)), Missing: true})
	}
	return notes
}

// farDates notes the dates that are outside the years 1600 to 2299.
func (c Column) farDates() (note Note) {
	for row := 0; row < c.len() && c.cells.Unit == store.Date; row++ {
		switch {
		case !c.cells.IsFar(c.at(row)):
		case note.Cells == 0:
			note = Note{Column: c.Name(), Cells: 1, First: c.Text(row), Where: c.where(row)}
		default:
			note.Cells++
		}
	}
	return note
}
