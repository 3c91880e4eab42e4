package additive

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
)

// A likelihood is a family's loss on some rows, which stand for so many independent cases.
type likelihood struct {
	family *family.Family
	data   linear.Data
	loss   family.Loss
	base   family.Baseline
	cases  float64
	// ceiling is the largest score that the targets show, less its offset, under a log link. It is otherwise nil.
	ceiling *float64
}

// newLikelihood takes rows whose weights are above zero, in any unit.
func newLikelihood(f *family.Family, data linear.Data, cases, delta float64) (*likelihood, error) {
	t := family.Targets{Y: data.Y, Weights: slices.Repeat([]float64{1}, len(data.Y)), Offsets: data.Offsets, Ranks: data.Ranks}
	copy(t.Weights, data.Weights)
	kernel.Scale(1/t.Largest(t.Weights), t.Weights) // so that their sum cannot overflow
	kernel.Scale(1/t.Sum(func(row int) float64 { return t.Weights[row] }), t.Weights)
	loss, err := f.NewLoss(t, family.Params{Intercept: true, Delta: delta})
	if err != nil {
		return nil, err
	}
	l := &likelihood{family: f, data: data, loss: loss, base: loss.Baseline(), cases: cases}
	if f.Link == family.Log {
		logs := lists.Map(data.Y, math.Log)
		if data.Offsets != nil {
			kernel.Axpy(-1, data.Offsets, logs)
		}
		l.ceiling = new(t.Largest(logs))
	}
	return l, nil
}

// evaluate replaces the scores z of the rows from first on by the loss's slopes, records its state, and returns its value.
func (l *likelihood) evaluate(first int, z, state design.Mat) float64 {
	return l.loss.Evaluate(batchOf(first, z), state)
}

func batchOf(first int, z design.Mat) design.Batch {
	scratch := make([]float64, 2*z.Rows)
	return design.Batch{First: first, End: first + z.Rows, Z: z, Scratch: [2][]float64{scratch[:z.Rows], scratch[z.Rows:]}}
}

func cloneOf(m design.Mat) design.Mat { return kernel.Wrap(m.Rows, m.Cols, slices.Clone(m.Data)) }

// byOutput returns the columns of m.
func byOutput(m design.Mat) [][]float64 {
	columns := make([][]float64, m.Cols)
	for k := range columns {
		columns[k] = make([]float64, m.Rows)
		for i := range m.Rows {
			columns[k][i] = m.Data[i*m.Cols+k]
		}
	}
	return columns
}

// unit is the square of a change in the scores that matters about as much as the noise does with no model.
func (l *likelihood) unit() float64 {
	if l.base.Width > 0 { // the pinball loss is in the target's units
		spread := l.base.Loss / l.family.Quantile / (1 - l.family.Quantile)
		return cmp.Or(spread*spread, 1)
	}
	if l.family.Link == family.Identity {
		return cmp.Or(2*l.base.Loss, 1)
	}
	return 1
}

// leastRidge is about the least under which a gap can be proven, since the proof divides a gradient's rounding by it.
func (l *likelihood) leastRidge() float64 { return 1e-10 * l.base.Curvature }
