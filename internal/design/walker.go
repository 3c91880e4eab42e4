package design

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Walker takes one row at a time, without the ones and under scales of its
// own, for methods that update after every row. It is not safe for concurrent use.
type Walker struct {
	design *Design
	block  block
	// A sparse row needs no copy if one factor serves all its columns.
	factor float64
	scale  func()
	change []float64
}

// NewWalker multiplies the shifted values of column j by scales[j].
func (d *Design) NewWalker(scales []float64) *Walker {
	t := Transform{Shift: d.Shift, Scale: scales, Fill: d.Fill}
	w := &Walker{design: d, block: d.store.newBlock(t), factor: 1, scale: func() {}}
	sparse, ok := w.block.(interface{ scale() })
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
	return w
}

// Load moves to a row and sets z to its product with coef, which has a row for each
// column. It returns the number of values in the row.
func (w *Walker) Load(row int, z []float64, coef Mat) int {
	w.block.load(w.design.rows[row : row+1])
	w.scale()
	w.block.mul(kernel.Wrap(1, len(z), z), coef)
	for k := range z {
		z[k] *= w.factor
	}
	return w.design.store.length(w.design.rows[row])
}

// Add adds to coef the outer product of the loaded row and multiple·r.
func (w *Walker) Add(coef Mat, multiple float64, r []float64) {
	w.change = resize(w.change, len(r))
	for k, v := range r {
		w.change[k] = multiple * w.factor * v
	}
	w.block.addMulT(coef, kernel.Wrap(1, len(r), w.change))
}

// Charge counts so many rows towards the design's passes.
func (w *Walker) Charge(rows int) { w.design.owner().visited.Add(int64(rows)) }
