package store

import (
	"math"
	"slices"

	"github.com/nadir/nadir/matrix"
)

// Slice returns some consecutive rows, which share c's memory and its Release.
func (c *Contents) Slice(from, to int) (_ *Contents, err error) {
	s := *c
	s.Rows, s.Before, s.After = to-from, c.Before+from, c.After+c.Rows-to
	s.Lines, s.Columns = clip(c.Lines, from, to), make([]*Cells, len(c.Columns))
	for j, cells := range c.Columns {
		part := *cells
		part.Values, part.Written = cells.Values[from:to], clip(cells.Written, from, to)
		part.Codes, part.Decimals = clip(cells.Codes, from, to), clip(cells.Decimals, from, to)
		part.Blanks = clip(cells.Blanks, from, to)
		if part.Doubt = cells.Doubt.Within(from, to); cells.Origin != nil {
			part.Origin = &Contents{Source: cells.Origin.Source, Before: cells.Origin.Before + from, Lines: clip(cells.Origin.Lines, from, to)}
		}
		s.Columns[j] = &part
	}
	switch x := c.Matrix.(type) {
	case *matrix.Dense[float32]:
		s.Matrix, err = sliceDense(x, from, to)
	case *matrix.Dense[float64]:
		s.Matrix, err = sliceDense(x, from, to)
	case *matrix.Sparse[float64]:
		_, cols := x.Dims()
		offsets, indices, values := x.Slices()
		start, end := offsets[from], offsets[to]
		s.Matrix, err = matrix.NewSparse(cols, FromZero(offsets[from:to+1]), indices[start:end], values[start:end])
	}
	return &s, err
}

// clip slices a list that may be shorter than the range.
func clip[T any](s []T, from, to int) []T { return s[min(from, len(s)):min(to, len(s))] }

func sliceDense[T matrix.Float](x *matrix.Dense[T], from, to int) (matrix.Matrix, error) {
	_, cols := x.Dims()
	return matrix.NewDense(to-from, cols, x.Values()[from*cols:to*cols])
}

// FromZero shifts the offsets of some sparse rows so that they start at 0.
func FromZero(offsets []int64) []int64 {
	start := offsets[0]
	if start == 0 {
		return offsets
	}
	offsets = slices.Clone(offsets)
	for i := range offsets {
		offsets[i] -= start
	}
	return offsets
}

// Uninterpreted returns a copy of c as it was before [Cells.Interpret], with only the spellings that it uses.
func (c *Cells) Uninterpreted() *Cells {
	u := &Cells{
		Name: c.Name, Unnamed: c.Unnamed, IsText: c.IsText, Notation: c.Notation, Aliases: c.Aliases, Declared: c.Declared,
		Values: slices.Clone(c.Values), Decimals: c.Decimals, Blanks: c.Blanks, Codes: make([]int32, len(c.Codes)),
	}
	type spelled struct {
		code  int32
		value float64
	}
	known := map[int32]spelled{}
	for i, code := range c.Codes {
		if code == 0 || at(c.Blanks, i) != 0 {
			continue
		}
		s, ok := known[code]
		if !ok {
			text := c.Spellings.At(int(code - 1))
			if s.value, ok = c.Notation.Parse(text); !ok {
				s.value = math.NaN()
			}
			s.code = u.Spellings.Append(text)
			known[code] = s
		}
		u.Codes[i], u.Values[i] = s.code, s.value
	}
	return u
}
