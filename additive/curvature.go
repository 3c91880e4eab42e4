package additive

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A curvature is the loss's second derivatives at each row of a frame, at some scores. It keeps the blocks
// of the Gram matrix that it has formed, since the next step and the next stage will want most of them.
type curvature struct {
	frame    *frame
	rows     design.Mat
	byOutput [][]float64
	blocks   sync.Map  // by [blockKey]
	spare    sync.Pool // of columns, as long as the frame
}

type blockKey struct {
	a, b   *basis
	output int
}

func newCurvature(f *frame, rows design.Mat) *curvature {
	column := func() any { return new(kernel.NewMat[float64](f.rows, 1)) }
	return &curvature{frame: f, rows: rows, byOutput: byOutput(rows), spare: sync.Pool{New: column}}
}

// isNear reports whether the curvature can stand in for another, in a Newton step.
func (c *curvature) isNear(other design.Mat) bool {
	const drift = 0.2
	return floats.Distance(c.rows.Data, other.Data, 1) <= drift*floats.Sum(other.Data)
}

// gram returns the block between two bases, which must not be changed.
func (c *curvature) gram(a, b *basis, output int, keep bool) design.Mat {
	key := blockKey{a, b, output}
	if kept, ok := c.blocks.Load(key); ok {
		return kept.(design.Mat)
	}
	block := c.crossTabulate(a, b, c.byOutput[output])
	if keep {
		c.blocks.Store(key, block)
	}
	return block
}

func (c *curvature) diagonal(b *basis, output int) []float64 {
	f, h := c.frame, c.byOutput[output]
	if b.isLine() {
		return c.besideLine(b, b, h)
	}
	sums := make([]float64, b.size)
	if b.group == wordGroup {
		// Most directions have the ridge's curvature alone, and the true diagonal would scatter that one eigenvalue.
		mean := floats.Sum(h) / float64(max(f.rows, 1)) * kernel.Dot(f.words.Values, f.words.Values) / float64(b.size)
		floats.AddConst(mean, sums)
	}
	f.eachRun(b, func(first int, places []place) {
		for i, p := range places {
			sums[p.slot] += h[first+i] * p.this * p.this
		}
	})
	return sums
}

// besideLine returns the products of a line with the features of a basis.
func (c *curvature) besideLine(line, b *basis, h []float64) []float64 {
	weighted := c.spare.Get().(*design.Mat)
	defer c.spare.Put(weighted)
	kernel.Times(weighted.Data, c.frame.lines[line], h)
	return c.frame.back(b, *weighted)
}

// crossTabulate returns the block of the Gram matrix between two bases, without forming their features.
func (c *curvature) crossTabulate(a, b *basis, h []float64) design.Mat {
	switch {
	case a.isLine():
		return kernel.Wrap(1, b.size, c.besideLine(a, b, h))
	case b.isLine():
		return kernel.Wrap(a.size, 1, c.besideLine(b, a, h))
	}
	width, add := a.size+1, addSingleProducts
	if a.hasKnots() || b.hasKnots() {
		add = addProducts
	}
	sums := make([]float64, (b.size+1)*width) // the transpose, with the spare slots
	runA, runB := runs.Get().(*run), runs.Get().(*run)
	defer runA.release()
	defer runB.release()
	for row := 0; row < c.frame.rows; row += runRows {
		seconds := c.frame.features(b, row, runB)
		for _, first := range c.frame.features(a, row, runA) {
			for _, second := range seconds {
				add(sums, width, first, second, h[row:])
			}
		}
	}
	b.transform(walk.reduce, sums, width)
	turned := make([]float64, a.size*b.size)
	for j := range b.size {
		for i, v := range sums[j*width:][:a.size] {
			turned[i*b.size+j] = v
		}
	}
	a.transform(walk.reduce, turned, b.size)
	return kernel.Wrap(a.size, b.size, turned)
}

func addProducts(sums []float64, width int, first, second []place, h []float64) {
	second, h = second[:len(first)], h[:len(first)]
	for i := range first {
		p, q := &first[i], &second[i]
		this, next, at := h[i]*p.this, h[i]*p.next, q.slot*width+p.slot
		upper, lower := (*[2]float64)(sums[at:]), (*[2]float64)(sums[at+width:])
		upper[0] += this * q.this
		upper[1] += next * q.this
		lower[0] += this * q.next
		lower[1] += next * q.next
	}
}

// addSingleProducts is [addProducts] for rows that have one feature in each basis.
func addSingleProducts(sums []float64, width int, first, second []place, h []float64) {
	second, h = second[:len(first)], h[:len(first)]
	for i := range first {
		p, q := &first[i], &second[i]
		sums[q.slot*width+p.slot] += h[i] * p.this * q.this
	}
}
