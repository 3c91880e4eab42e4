package linear

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// HeldOut is rows to predict under one model after another, as along a path. It is not safe for concurrent use.
type HeldOut struct {
	X       matrix.Matrix
	Offsets []float64 // nil for none
	// Memory is about how many bytes it may keep from one model to the next.
	Memory int

	centred design.Transform
	columns *design.Columns
}

// Predict is [Model.Predict], but if few features have coefficients it reads
// those alone, and so overlooks bad values in the others.
func (h *HeldOut) Predict(ctx context.Context, m *Model) ([]float64, error) {
	rows, cols := h.X.Dims()
	used := m.Used()
	if 8*len(used) > cols || cols != len(m.Center) || h.Offsets != nil {
		return m.Predict(ctx, h.X, h.Offsets)
	}
	if h.columns == nil || !slices.Equal(m.Center, h.centred.Shift) || !slices.Equal(m.Fill, h.centred.Fill) {
		h.centred = design.Transform{Shift: slices.Clone(m.Center), Scale: slices.Repeat([]float64{1}, cols), Fill: slices.Clone(m.Fill)}
		h.columns = design.New(h.X, h.centred).Columns()
	}
	columns, err := h.columns.Get(ctx, used)
	if err != nil {
		return nil, err
	}
	if h.columns.Trim(h.Memory - 32*cols) {
		h.columns, h.centred = nil, design.Transform{}
	}
	scores := kernel.NewMat[float64](rows, len(m.Coef))
	for k, coef := range m.Coef {
		sum := slices.Repeat(m.Intercept[k:k+1], rows)
		for at, j := range used {
			if coef[j] != 0 {
				columns[at].AddTo(coef[j], sum)
			}
		}
		for i, score := range sum {
			scores.Row(i)[k] = score
		}
	}
	predictions := make([]float64, rows*m.Width())
	m.respond(predictions, scores, make([]float64, rows))
	if at := slices.IndexFunc(predictions, kernel.NotFinite); at >= 0 {
		return nil, m.explain(h.X, at/m.Width())
	}
	return predictions, nil
}
