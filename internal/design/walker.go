package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Walker takes one row at a time, without the ones and under scales of its
// own, for methods that update after every row. It is not safe for concurrent use.
type Walker struct {
	design *Design
	block  block
	scales []float64
	// A sparse row needs no copy if one factor serves all its columns.
	factor float64
	scale  func()
	change []float64

	// stored, if set, yields rows that need no work before the factor. With
	// few outputs, going through the block would cost as much as the row itself.
	stored *sparse[float64]
	loaded kernel.SparseRows // one of those
}

// NewWalker multiplies the shifted values of column j by scales[j].
func (d *Design) NewWalker(scales []float64) *Walker {
	t := Transform{Shift: d.Shift, Scale: scales, Fill: d.Fill}
	w := &Walker{design: d, block: d.store.newBlock(t), scales: scales, factor: 1, scale: func() {}}
	sparse, ok := w.block.(indexedBlock)
	if !ok {
		return w
	}
	common := slices.Max(append(scales, 0))
	for j, scale := range scales {
		if math.Abs(scale-common) > 1e-14*common && (d.absent == nil || !d.absent[j]) {
			w.scale = sparse.scale
			return w
		}
	}
	w.factor = common
	if b, ok := w.block.(*sparseBlock[float64]); ok && b.inPlace != nil && b.source.indices != nil {
		w.stored = b.source
	}
	return w
}

func (w *Walker) storedRow(row int) (indices []int32, values []float64) {
	s, i := w.stored, w.design.rows[row]
	return s.indices[s.offsets[i]:s.offsets[i+1]], s.values[s.offsets[i]:s.offsets[i+1]]
}

// Expect fetches where a run of one or more rows is stored, or for a selection with gaps, most of that.
func (w *Walker) Expect(first, end int) {
	rows := w.design.rows[first:end]
	if kernel.Touch(rows); w.stored != nil {
		kernel.Touch(w.stored.offsets[rows[0]:min(rows[0]+len(rows)+1, len(w.stored.offsets))])
	}
}

// Lengths returns the rows' squared lengths.
func (w *Walker) Lengths(ctx context.Context) []float64 {
	lengths := make([]float64, w.design.Rows())
	pass := Pass{Outputs: 1, Visit: func(b Batch) {
		for row := b.First; row < b.End; row++ {
			_, values := w.storedRow(row)
			lengths[row] = kernel.Dot(values, values) * w.factor * w.factor
		}
	}}
	if w.stored == nil || !(w.factor > 1e-100 && w.factor < 1e100) {
		pass = Pass{Outputs: 1, Coef: make([]float64, w.design.Width()), Squared: true, Visit: func(b Batch) { copy(lengths[b.First:], b.Z.Data) }}
		for j, scale := range w.design.Scale {
			if scale != 0 {
				pass.Coef[j] = (w.scales[j] / scale) * (w.scales[j] / scale)
			}
		}
	}
	w.design.Sweep(ctx, pass)
	return lengths
}

// Load moves to a row and sets z to its product with coef, which has a row for each
// column. It returns the number of values in the row.
func (w *Walker) Load(row int, z []float64, coef *Mat) int {
	i := w.design.rows[row]
	switch s := w.stored; {
	case s == nil:
		w.block.load(w.design.rows[row : row+1])
		w.scale()
		w.block.mul(kernel.Wrap(1, len(z), z), *coef)
	case len(z) == 1:
		w.loaded.Indices, w.loaded.Values = w.storedRow(row)
		z[0] = w.factor * kernel.Gather(w.loaded.Indices, w.loaded.Values, coef.Data)
		return len(w.loaded.Values)
	default:
		w.loaded = kernel.SparseRows{Starts: s.offsets[i : i+1], Ends: s.offsets[i+1 : i+2], Indices: s.indices, Values: s.values}
		kernel.SparseMul(kernel.Wrap(1, len(z), z), w.loaded, *coef)
	}
	kernel.Scale(w.factor, z)
	return w.design.store.length(i)
}

// Add adds to coef the outer product of the loaded row and multiple·r.
func (w *Walker) Add(coef *Mat, multiple float64, r []float64) {
	if w.stored != nil && len(r) == 1 {
		kernel.Scatter(multiple*w.factor*r[0], w.loaded.Indices, w.loaded.Values, coef.Data)
		return
	}
	w.change = append(w.change[:0], r...)
	kernel.Scale(multiple*w.factor, w.change)
	if change := kernel.Wrap(1, len(r), w.change); w.stored != nil {
		kernel.SparseAddMulT(*coef, w.loaded, change)
	} else {
		w.block.addMulT(*coef, change)
	}
}

// Charge counts so many rows towards the design's passes.
func (w *Walker) Charge(rows int) { w.design.owner().visited.Add(int64(rows)) }
