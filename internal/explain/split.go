package explain

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

// Explain splits the score of each row of x among the effects. The offsets may be nil.
func (m *Model) Explain(ctx context.Context, x matrix.Matrix, offsets []float64) (*effect.Explanation, error) {
	rows, _ := x.Dims()
	parts, outputs := m.ranked(), len(m.Lines.Intercept)
	if err := memory.Check("holding the effects", 8*float64(rows)*float64(len(parts)*outputs)); err != nil {
		return nil, err
	}
	e := &effect.Explanation{Base: slices.Clone(m.Lines.Intercept), Offset: offsets}
	for _, p := range parts {
		kernel.Axpy(1, p.Mean, e.Base)
		c := effect.Contribution{Name: p.Name, Values: make([][]float64, outputs)}
		for k := range c.Values {
			c.Values[k] = make([]float64, rows)
		}
		e.Effects = append(e.Effects, c)
	}
	totals := make([]float64, rows)
	kernel.ParallelChunks(ctx, rows, 1024, func(from, to int) {
		s := m.newSplitter(parts)
		for i := from; i < to; i++ {
			for at, value := range s.split(x, i) {
				part, k := at/outputs, at%outputs
				e.Effects[part].Values[k][i] = value - parts[part].Mean[k]
				totals[i] += value
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if row := slices.IndexFunc(totals, kernel.NotFinite); row >= 0 {
		return nil, linear.Explain(x, row, m.Lines.Fill)
	}
	if m.Ceiling != nil {
		e.Ceiling = make([]float64, rows)
		for i, total := range totals {
			e.Ceiling[i] = min(*m.Ceiling-m.Lines.Intercept[0]-total, 0)
		}
	}
	return e, nil
}

// A splitter takes one row at a time, at a cost that follows its stored values.
type splitter struct {
	*Model
	parts   []*part
	owner   []int   // the part of each feature that adds nothing at zero, and otherwise −1
	always  [][]int // each part's other features
	row     []float64
	touched []int
	effects []float64
}

func (m *Model) newSplitter(parts []*part) *splitter {
	features := len(m.Lines.Center)
	s := &splitter{
		Model: m, parts: parts, owner: slices.Repeat([]int{-1}, features), always: make([][]int, len(parts)),
		row: make([]float64, features), effects: make([]float64, len(parts)*len(m.Lines.Intercept)),
	}
	for at, p := range parts {
		for j := p.first; j < p.end; j++ {
			if m.Lines.Center[j] != 0 || m.ranges[j] != nil {
				s.always[at] = append(s.always[at], j)
			} else {
				s.owner[j] = at
			}
		}
	}
	return s
}

// split returns each part's effect on each output of row i, before centring. The slice lasts until the next call.
func (s *splitter) split(x matrix.Matrix, i int) []float64 {
	for _, j := range s.touched {
		s.row[j] = 0
	}
	s.touched = s.touched[:0]
	clear(s.effects)
	outputs := len(s.Lines.Intercept)
	x.Row(i, func(j int, value float64) {
		if value == 0 {
			return
		}
		s.row[j], s.touched = value, append(s.touched, j)
		if at := s.owner[j]; at >= 0 {
			s.addLine(s.effects[at*outputs:], j, value)
		}
	})
	for at, p := range s.parts {
		z := s.effects[at*outputs:][:outputs]
		for _, j := range s.always[at] {
			s.addLine(z, j, s.row[j])
		}
		for _, t := range p.terms {
			t.AddTo(z, s.row)
		}
	}
	return s.effects
}

// addLine adds the effect of a feature's line to the outputs z.
func (m *Model) addLine(z []float64, feature int, cell float64) {
	if cell = m.limit(feature, cell); math.IsNaN(cell) && m.Lines.Fill != nil {
		cell = m.Lines.Fill[feature]
	}
	for k, coef := range m.Lines.Coef {
		z[k] += coef[feature] * (cell - m.Lines.Center[feature])
	}
}

// limit returns the cell that a feature's line takes.
func (m *Model) limit(feature int, cell float64) float64 {
	if m.ranges[feature] == nil {
		return cell
	}
	return m.ranges[feature].Limit(cell)
}
