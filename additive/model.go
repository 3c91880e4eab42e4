// Package additive fits generalised additive models: lines, with curves and pairs of columns where held-out rows
// show that they help.
//
// Such a model is still linear in its coefficients, and its penalty is a ridge, so its optimum can be proven.
// [Search] chooses the terms and their penalties, and [Choice.Fit] fits them. docs/internals/terms.md has the method.
package additive

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

// A Model scores a row as its Lines do, once the Ranges have limited its numbers, and adds the Terms.
// Its methods are safe for concurrent use.
type Model struct {
	Lines  *linear.Model `json:"-"`
	Ranges []Range       `json:"ranges,omitempty"` // in the order of their features
	Terms  []Term        `json:"terms,omitempty"`
	// Ceiling, if set, limits the score before its offset. Under a log link, a few large effects would otherwise multiply.
	Ceiling *float64 `json:"ceiling,omitempty"`
}

// A Range limits a number before its line takes it, so that an absurd cell has a bounded effect.
type Range struct {
	Feature int     `json:"feature"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	// Codes stand for something other than an amount, as −999 may for unknown. The line takes them for missing.
	Codes []float64 `json:"codes,omitempty"`
}

// Limit returns the cell that the line takes.
func (r *Range) Limit(cell float64) float64 {
	if slices.Contains(r.Codes, cell) {
		return math.NaN()
	}
	return min(max(cell, r.Low), r.High)
}

// A Term is a table of values over the slots of one axis, or of two. The last axis runs fastest.
type Term struct {
	Axes []Axis `json:"axes"`
	// Coef has a list for each output, of the value at each slot.
	Coef [][]float64 `json:"coef"`
	// Shares has the share of the training rows at each slot.
	Shares []float64 `json:"shares"`
	// Band is like Coef, for a curve alone. It has the standard deviation of the curve and its line together,
	// about their mean, if the other terms are taken as known.
	Band [][]float64 `json:"band,omitempty"`
}

// AddTo adds the term's effect on a row of features to the outputs z.
func (t *Term) AddTo(z, row []float64) {
	first, stride := place{this: 1}, 0
	last := &t.Axes[len(t.Axes)-1]
	if len(t.Axes) == 2 {
		first, stride = t.Axes[0].place(t.Axes[0].Cell(row)), last.Slots()
	}
	second := last.place(last.Cell(row))
	for corner, weight := range [4]float64{first.this * second.this, first.this * second.next, first.next * second.this, first.next * second.next} {
		slot := (first.slot+corner/2)*stride + second.slot + corner%2
		for k := 0; k < len(z) && weight != 0; k++ {
			z[k] += weight * t.Coef[k][slot]
		}
	}
}

// Cell returns the input's cell in a row of features. For a level that is not known it is −1.
func (in Input) Cell(row []float64) float64 {
	if in.Levels == 0 {
		return row[in.Feature]
	}
	return float64(slices.Index(row[in.Feature:in.Feature+in.Levels], 1))
}

// Validate checks a model that did not come from a fit.
func (m *Model) Validate() error {
	if err := m.Lines.Validate(); err != nil {
		return err
	}
	features, last := len(m.Lines.Center), -1
	for _, r := range m.Ranges {
		if r.Feature <= last || r.Feature >= features || !(r.Low <= r.High) || m.Lines.Fill == nil {
			return fmt.Errorf("the range of feature %d is out of order", r.Feature)
		}
		last = r.Feature
	}
	for at, t := range m.Terms {
		if err := t.validate(features, len(m.Lines.Intercept)); err != nil {
			return fmt.Errorf("term %d: %w", at+1, err)
		}
	}
	if m.Ceiling != nil && len(m.Lines.Intercept) > 1 {
		return errors.New("only a model with one output can have a ceiling")
	}
	return nil
}

func (t *Term) validate(features, outputs int) error {
	if len(t.Axes) != 1 && len(t.Axes) != 2 {
		return fmt.Errorf("it has %d axes", len(t.Axes))
	}
	slots := 1
	for _, a := range t.Axes {
		if err := a.validate(features); err != nil {
			return err
		}
		slots *= a.Slots()
	}
	wrong := func(list []float64) bool { return len(list) != slots || slices.ContainsFunc(list, kernel.NotFinite) }
	if len(t.Coef) != outputs || t.Band != nil && len(t.Band) != outputs || slices.ContainsFunc(slices.Concat(t.Coef, t.Band), wrong) || wrong(t.Shares) {
		return fmt.Errorf("it does not have a finite number for each of %d slots and %d outputs", slots, outputs)
	}
	return nil
}

// Width is the number of values in a prediction, as in [linear.Model.Width].
func (m *Model) Width() int { return m.Lines.Width() }

// Predict returns [Model.Width] values for each row of x, row after row. The offsets may be nil.
func (m *Model) Predict(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	scores, err := m.Scores(ctx, x, offsets)
	if err != nil {
		return nil, err
	}
	return m.Lines.Family.Respond(scores, m.Width())
}

// PredictRow is [Model.Predict] for one row.
func (m *Model) PredictRow(row []float64, offset float64) ([]float64, error) {
	if len(row) != len(m.Lines.Center) {
		return nil, fmt.Errorf("the model has %d features and the row has %d", len(m.Lines.Center), len(row))
	}
	return m.RowPredictor()(row, nil, offset)
}

// RowPredictor returns one whose cost follows the row's stored values.
func (m *Model) RowPredictor() linear.RowPredictor {
	s, respond, all := m.newScorer(), m.Lines.Family.Responder(m.Width(), m.Lines.Fill), lists.UpTo(len(m.Lines.Center))
	return func(row []float64, stored []int, offset float64) ([]float64, error) {
		if stored == nil {
			stored = all
		}
		return respond(s.outputs(row, stored, offset), row)
	}
}

// Scores is [Model.Predict] before the link, as in [linear.Model.Scores].
func (m *Model) Scores(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	rows, cols := x.Dims()
	if cols != len(m.Lines.Center) || offsets != nil && len(offsets) != rows {
		return nil, fmt.Errorf("a model of %d features cannot predict from %d×%d values and %d offsets", len(m.Lines.Center), rows, cols, len(offsets))
	}
	width := m.Width()
	if err := memory.Check("holding the predictions", 8*float64(rows*width)); err != nil {
		return nil, err
	}
	scores, link := make([]float64, rows*width), family.Of(m.Lines.Family).Link
	kernel.ParallelChunks(ctx, rows, 1024, func(from, to int) {
		s, row, offset := m.newScorer(), make([]float64, cols), 0.0
		var stored []int
		put := func(j int, value float64) {
			if value != 0 {
				row[j], stored = value, append(stored, j)
			}
		}
		for i := from; i < to; i++ {
			if x.Row(i, put); offsets != nil {
				offset = offsets[i]
			}
			link.LayOut(scores[i*width:(i+1)*width], s.outputs(row, stored, offset))
			for _, j := range stored {
				row[j] = 0
			}
			stored = stored[:0]
		}
	})
	if at := slices.IndexFunc(scores, kernel.NotFinite); at >= 0 && ctx.Err() == nil {
		return nil, linear.Explain(x, at/width, m.Lines.Fill)
	}
	return scores, ctx.Err()
}

// A scorer takes one row at a time, at a cost that follows its stored values.
type scorer struct {
	*Model
	ranged    []bool // for each feature
	atZero, z []float64
}

func (m *Model) newScorer() *scorer {
	s := &scorer{Model: m, ranged: make([]bool, len(m.Lines.Center)), atZero: slices.Clone(m.Lines.Intercept)}
	for _, r := range m.Ranges {
		s.ranged[r.Feature] = true
	}
	for j, center := range m.Lines.Center {
		for k := 0; k < len(s.atZero) && center != 0 && !s.ranged[j]; k++ {
			s.atZero[k] -= m.Lines.Coef[k][j] * center
		}
	}
	return s
}

// outputs returns those of a row that is zero but for the stored features. They last until the next call.
func (s *scorer) outputs(row []float64, stored []int, offset float64) []float64 {
	s.z = append(s.z[:0], s.atZero...)
	for _, j := range stored {
		if row[j] != 0 && !s.ranged[j] {
			s.addLine(j, row[j], 0)
		}
	}
	for at := range s.Ranges {
		r := &s.Ranges[at]
		s.addLine(r.Feature, r.Limit(row[r.Feature]), s.Lines.Center[r.Feature])
	}
	for at := range s.Terms {
		s.Terms[at].AddTo(s.z, row)
	}
	if s.Ceiling != nil {
		s.z[0] = min(s.z[0], *s.Ceiling)
	}
	if len(s.z) == 1 {
		s.z[0] += offset
	}
	return s.z
}

func (s *scorer) addLine(j int, cell, center float64) {
	if math.IsNaN(cell) && s.Lines.Fill != nil {
		cell = s.Lines.Fill[j]
	}
	for k, coef := range s.Lines.Coef {
		s.z[k] += coef[j] * (cell - center)
	}
}
