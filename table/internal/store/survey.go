package store

import (
	"math"
	"slices"
)

// A Survey is all that decides how a column's words are read, in a size that does
// not grow with its rows. Surveys add up, so a column that comes in parts, from
// several files or on several machines, is read exactly as it would be whole.
type Survey struct {
	Declared
	Rows, Present, Words int  // cells
	Bare, NonZero        mark // the first plain number, and the first other than 0
	Fractions            bool // some plain number has decimals

	Dates    dateSurvey
	Clocks   clockSurvey
	Amounts  amountSurvey
	Measures measureSurvey
	Codes    codeSurvey
}

// FewLevels is the most that may be real categories in a small table, with a row each.
const FewLevels = 20

// A few is the first distinct texts, up to one more than FewLevels.
type few []string

func (f *few) add(texts ...string) {
	for _, text := range texts {
		if len(*f) <= FewLevels && !slices.Contains(*f, text) {
			*f = append(slices.Clip(*f), text)
		}
	}
}

// A mark is the first row of some kind, counted from 1. It is 0 if there is none.
type mark int

func (m *mark) note(row mark) {
	if *m == 0 || row > 0 && row < *m {
		*m = row
	}
}

// merge takes in the mark of a later part, which comes after so many rows.
func (m *mark) merge(later mark, rows int) {
	if later > 0 {
		m.note(later + mark(rows))
	}
}

// A word is a spelling that is no plain number.
type word struct {
	text  string
	first mark
	count int
}

// Survey sums up cells that are a part of their column, and have not been interpreted.
func (c *Cells) Survey() Survey { return c.survey(false) }

// survey may give up on a reading that most cells lack, if no other part could change that.
func (c *Cells) survey(giveUp bool) Survey {
	s := Survey{Declared: c.Declared, Rows: len(c.Values), Fractions: len(c.Decimals) > 0}
	words := make([]word, c.Spellings.Len())
	for i, v := range c.Values {
		switch code := at(c.Codes, i); {
		case !math.IsNaN(v):
			s.Present++
			s.Bare.note(mark(i + 1))
			if v != 0 {
				s.NonZero.note(mark(i + 1))
			}
			s.Fractions = s.Fractions || v != math.Trunc(v)
		case code != 0:
			s.Present, s.Words = s.Present+1, s.Words+1
			w := &words[code-1]
			if w.count++; w.count == 1 {
				w.text, w.first = Tidy(c.Spellings.At(int(code-1))), mark(i+1)
			}
		}
	}
	words = slices.DeleteFunc(words, func(w word) bool { return w.count == 0 })
	for _, note := range []func(word) bool{s.Dates.note, s.Clocks.note, s.Amounts.note, s.Measures.note, s.Codes.note} {
		failed := 0
		for _, w := range words {
			if !note(w) {
				failed += w.count
			}
			if giveUp && 2*failed > s.Present {
				break
			}
		}
		if giveUp && s.Dates.Full == s.Words {
			break
		}
	}
	return s
}

// Add counts in the cells that follow.
func (s *Survey) Add(later Survey) {
	s.Declared = s.Join(later.Declared)
	s.Bare.merge(later.Bare, s.Rows)
	s.NonZero.merge(later.NonZero, s.Rows)
	s.Dates.add(later.Dates, s.Rows)
	s.Clocks.add(later.Clocks, s.Rows)
	s.Amounts.add(later.Amounts, s.Rows)
	s.Measures.add(later.Measures, s.Rows)
	s.Codes.add(later.Codes)
	s.Rows, s.Present, s.Words = s.Rows+later.Rows, s.Present+later.Present, s.Words+later.Words
	s.Fractions = s.Fractions || later.Fractions
}
