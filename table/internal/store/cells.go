package store

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Cells is one column. Whether it holds numbers or categories is known only
// when it is used, so it keeps both the value and the spelling of every cell,
// without a string for each: an ordinary number is spelled again from its value.
type Cells struct {
	Name        string
	Unnamed     bool // the header left the name blank
	IsText      bool // the caller gave strings, so bare numbers are levels
	Interpreted bool // [Cells.Interpret] took the words for dates or amounts
	Notation    Notation
	Origin      *Contents // set if the column came from another file than its table
	Aliases     []string  // other spellings of Name that the file had
	Declared
	Reading
	Doubt *Doubt
	// Written holds the original text of every cell. [Cells.Add] fills it only if it is not nil.
	Written []string
	// StoredAs names the type that Written spells, if that is not text.
	StoredAs string
	// Values is NaN where a cell is missing or is a word.
	Values []float64

	// These three may be shorter than Values. The elements that they lack are zero.
	Decimals []uint8 // the number of digits after the point, if the last of them is 0
	Codes    []int32 // a position from 1 in Spellings
	Blanks   []uint8 // a position in UsualMissing, which [Cells.Keeping] can make a word

	Spellings Spellings // of words, and of numbers such as 007
	codeOf    map[string]int32

	hadFractions bool // in an earlier batch, which rules out a decimal comma
}

// exactDigits is how many decimal digits always survive a trip through float64.
const exactDigits = 15

// Add appends a cell, without the space around it.
func (c *Cells) Add(text string) {
	if c.Written != nil {
		if c.Type == Undeclared { // elsewhere the space is part of a string
			text = strings.TrimSpace(text)
		}
		c.Written = append(c.Written, text)
	}
	if n := len(text); n > 0 && (text[0]-'0' > 9 && text[0] != '-' || text[n-1]-'0' > 9) { // most numbers skip the call
		text = strings.TrimSpace(text)
	}
	value, ok := c.Notation.Parse(text)
	if !ok {
		value = math.NaN()
		if k := usualIndex(text); k < 0 {
			c.spellOut(text)
		} else if k > 0 {
			c.Blanks = slices.Grow(c.Blanks, cap(c.Values)-len(c.Blanks))
			c.Blanks = put(c.Blanks, len(c.Values), uint8(k))
		}
	} else if decimals, regular := c.Notation.shape(text); !regular {
		c.spellOut(text)
	} else if decimals > 0 {
		c.Decimals = slices.Grow(c.Decimals, cap(c.Values)-len(c.Decimals))
		c.Decimals = put(c.Decimals, len(c.Values), uint8(decimals))
	}
	c.Values = append(c.Values, value)
}

// shape reports whether a number can be spelled again from its value and the
// count of its decimals, which is 0 unless they end in a zero. A measurement
// such as +.5 or 1.25e-3 passes too: nobody writes a code in that way.
func (n Notation) shape(number string) (decimals int, regular bool) {
	start := skipSign(number, 0)
	end := start
	for end < len(number) && number[end]-'0' <= 9 {
		end++
	}
	if end-start > 1 && number[start] == '0' {
		return 0, false
	}
	if end == len(number) {
		return 0, number[0] != '+' && end-start <= exactDigits
	}
	decimals = len(number) - end - 1
	if number[end] != n.decimalMark() || decimals == 0 {
		return 0, false
	}
	if number[len(number)-1] != '0' || len(number)-start-1 > exactDigits || strings.ContainsAny(number, "eE") {
		return 0, true
	}
	return decimals, true
}

// spellOut records the spelling of the cell that is being added.
func (c *Cells) spellOut(text string) {
	if c.Codes == nil && len(c.Values) == 0 { // a column that begins with a word will have many
		c.Codes = make([]int32, 0, cap(c.Values))
	}
	c.Codes = put(c.Codes, len(c.Values), c.codeFor(text))
}

func (c *Cells) codeFor(text string) int32 {
	code, known := c.codeOf[text]
	if !known {
		if c.codeOf == nil {
			c.codeOf = map[string]int32{}
		}
		code = c.Spellings.Append(text)
		c.codeOf[strings.Clone(text)] = code // without a copy, the key would keep its whole line in memory
	}
	return code
}

func put[T any](s []T, i int, v T) []T {
	if i > len(s) {
		s = append(s, make([]T, i-len(s))...)
	}
	return append(s, v)
}

// Finish keeps the first n cells and frees what only Add needs.
func (c *Cells) Finish(n int) {
	c.Values, c.codeOf = c.Values[:n], nil
}

// Next returns an empty column that reads the rows after these in the same way.
func (c *Cells) Next() *Cells {
	next := &Cells{Name: c.Name, Unnamed: c.Unnamed, Notation: c.Notation, Values: make([]float64, 0, len(c.Values))}
	next.Reading = Reading{Order: c.Order, FirstYear: c.FirstYear, Assumed: c.Assumed}
	next.hadFractions = c.hadFractions || c.Notation == Plain && c.hasFractions()
	if next.Declared = c.Declared; c.Written != nil {
		next.Written = make([]string, 0, len(c.Values))
	}
	return next
}

// hasFractions reports whether some plain number has decimals.
func (c *Cells) hasFractions() bool {
	for i, v := range c.Values {
		if math.Abs(v-math.Trunc(v)) > 0 && !c.Spelled(i) {
			return true
		}
	}
	return len(c.Decimals) > 0
}

// Gather returns a copy of the given rows.
func (c *Cells) Gather(rows []int) *Cells {
	g := &Cells{Name: c.Name, Unnamed: c.Unnamed, IsText: c.IsText, Interpreted: c.Interpreted}
	g.Notation, g.Reading, g.Declared = c.Notation, c.Reading, c.Declared
	for i, row := range rows {
		g.Add(cmp.Or(c.Text(row), UsualMissing[at(c.Blanks, row)]))
		if g.Values[i] = c.Values[row]; g.Missing(i) && !c.Missing(row) {
			g.Codes = put(g.Codes, i, g.codeFor(c.Text(row)))
		}
	}
	if c.Doubt != nil && len(rows) > 0 {
		g.Doubt = &Doubt{max(slices.Index(rows, c.Doubt.Row), 0), c.Doubt.Why}
	}
	g.Finish(len(rows))
	return g
}

// Uninterpreted returns a copy of c as it was before [Cells.Interpret], with only the spellings that it uses.
func (c *Cells) Uninterpreted() *Cells {
	u := &Cells{
		Name: c.Name, Unnamed: c.Unnamed, IsText: c.IsText, Notation: c.Notation, Aliases: c.Aliases, Declared: c.Declared,
		Values: slices.Clone(c.Values), Decimals: c.Decimals, Blanks: c.Blanks, Codes: make([]int32, len(c.Codes)),
	}
	firstWith := map[int32]int{}
	for i, code := range c.Codes {
		if code == 0 || at(c.Blanks, i) != 0 {
			continue
		}
		if first, ok := firstWith[code]; ok {
			u.Codes[i], u.Values[i] = u.Codes[first], u.Values[first]
		} else {
			text := c.Text(i)
			firstWith[code], u.Codes[i], u.Values[i] = i, u.Spellings.Append(text), orNaN(c.Notation.Parse(text))
		}
	}
	return u
}

func orNaN(value float64, ok bool) float64 {
	if !ok {
		return math.NaN()
	}
	return value
}

// at indexes a list that ends at its last element other than zero.
func at[T uint8 | int32](list []T, i int) T {
	if i < len(list) {
		return list[i]
	}
	return 0
}

// Missing reports whether cell i is missing.
func (c *Cells) Missing(i int) bool { return math.IsNaN(c.Values[i]) && at(c.Codes, i) == 0 }

// Spelled reports whether cell i has a spelling that its value does not give.
func (c *Cells) Spelled(i int) bool { return at(c.Codes, i) != 0 }

// IsWord reports whether cell i is neither a number nor missing.
func (c *Cells) IsWord(i int) bool { return at(c.Codes, i) != 0 && math.IsNaN(c.Values[i]) }

// Text returns the spelling of cell i, which is empty if it is missing.
func (c *Cells) Text(i int) string {
	switch code, value, decimals := at(c.Codes, i), c.Values[i], at(c.Decimals, i); {
	case code != 0:
		return c.Spellings.At(int(code - 1))
	case math.IsNaN(value):
		return ""
	case decimals > 0:
		return c.Notation.Respell(strconv.FormatFloat(value, 'f', int(decimals), 64))
	default:
		return c.Notation.Respell(Format(value))
	}
}

// A Key identifies a cell's spelling within its column. Equal keys mean equal spellings,
// and the converse holds unless [Spellings.Repeats] is set.
type Key struct {
	bits  uint64
	style int64
}

// Key returns the key of cell i, which is not missing.
func (c *Cells) Key(i int) Key {
	if code := at(c.Codes, i); code != 0 {
		return Key{style: -int64(code)}
	}
	return Key{math.Float64bits(c.Values[i]), int64(at(c.Decimals, i))}
}

// A KeyMap holds a number for some of a column's keys, and 0 for the rest.
type KeyMap struct {
	small []int32 // for codes and small whole numbers, which need no hashing
	other map[Key]int32
}

// slot returns a key's place in [KeyMap.small], or -1.
func (k Key) slot() int {
	const small = 1 << 16
	switch value := math.Float64frombits(k.bits); {
	case k.style < 0 && k.style > -small:
		return -2*int(k.style) - 1
	case k.style == 0 && k.bits < math.Float64bits(small) && value == math.Trunc(value):
		return 2 * int(value)
	}
	return -1
}

// Get returns a key's number.
func (m *KeyMap) Get(k Key) int32 {
	if slot := k.slot(); slot >= 0 {
		return at(m.small, slot)
	}
	return m.other[k]
}

// Set gives a key its number.
func (m *KeyMap) Set(k Key, number int32) {
	switch slot := k.slot(); {
	case slot >= len(m.small):
		m.small = put(m.small, slot, number)
	case slot >= 0:
		m.small[slot] = number
	case m.other == nil:
		m.other = map[Key]int32{k: number}
	default:
		m.other[k] = number
	}
}

// AddNumber appends a number that a file stores as such. NaN is missing.
func (c *Cells) AddNumber(v float64) {
	if math.IsInf(v, 0) {
		c.Add(Format(v))
		return
	}
	if c.Values = append(c.Values, v); c.Written != nil {
		c.Written = append(c.Written, c.Text(len(c.Values)-1))
	}
}

// AddInteger is AddNumber, but keeps the digits that a float64 may lose.
func (c *Cells) AddInteger(n int64) {
	if v := float64(n); math.Abs(v) < powersOfTen[exactDigits] {
		c.AddNumber(v)
	} else {
		c.Add(strconv.FormatInt(n, 10))
	}
}

// Spellings is a list of texts that holds no pointers, so that it can lie in a file.
type Spellings struct {
	Text []byte  // one after another
	Ends []int64 // of each in Text
	// Repeats says that a text may be listed more than once.
	Repeats bool
}

// Len returns the number of texts.
func (s *Spellings) Len() int { return len(s.Ends) }

// At returns a copy of text k, counted from 0.
func (s *Spellings) At(k int) string {
	start := int64(0)
	if k > 0 {
		start = s.Ends[k-1]
	}
	return string(s.Text[start:s.Ends[k]])
}

// Append adds a text and returns its code, which counts from 1.
func (s *Spellings) Append(text string) int32 {
	s.Text = append(s.Text, text...)
	s.Ends = append(s.Ends, int64(len(s.Text)))
	return int32(len(s.Ends))
}
