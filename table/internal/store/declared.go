package store

import (
	"math"
	"strconv"
)

// A Type is what a file says that a column holds. Where the parts of a column differ, the later type here wins.
type Type uint8

// The types. Dates and durations need none, since they are added in spellings that mean nothing else.
const (
	Undeclared Type = iota
	// LooseStrings are those of JSON and workbooks, whose writers often put amounts in strings too.
	LooseStrings
	Strings // levels, unless they hold dates or amounts
	Numbers
	Categories
	RowLabels // pandas' index
	Formulas  // of a workbook, and some were never worked out
)

// Declared is what a file says about a column, which wins over any guess.
type Declared struct {
	Type Type `json:"type,omitempty"`
	// HasNulls says that the file marks missing cells itself, so that NA is a word unless it is among numbers.
	HasNulls bool `json:"has_nulls,omitempty"`
}

// Join returns what holds for a column that has both parts.
func (d Declared) Join(other Declared) Declared {
	return Declared{max(d.Type, other.Type), d.HasNulls || other.HasNulls}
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
