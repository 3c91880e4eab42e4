// Package sparse holds a Jacobian J that is made of small dense blocks, and the Cholesky factor of JᵀJ plus a diagonal.
package sparse

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Shape is some rows of J, and the only columns in which they are not zero. A column may be listed twice.
type Shape struct {
	Rows    int
	Columns []int32
}

// A panel is some dense rows. Its columns are places in the order of elimination, and they ascend.
type panel struct {
	columns []int32
	kernel.Mat[float64]
}

// A Jacobian has a fixed pattern, and values that may be set again.
type Jacobian struct {
	place  []int32 // of each column in the order of elimination
	blocks []panel
}

// New lays out a Jacobian and its factor. The factor is complete if that takes no more entries than most, and
// otherwise has about as many as fallback.
func New(ctx context.Context, columns int, shapes []Shape, most, fallback int) (*Jacobian, *Factor, error) {
	g := newGraph(columns, shapes)
	pivots, err := g.order(ctx, most)
	if err != nil {
		return nil, nil, err
	}
	complete := g.left == 0
	if !complete {
		pivots = g.cutShort(pivots, fallback)
	}
	j := &Jacobian{place: make([]int32, columns), blocks: make([]panel, len(shapes))}
	next := int32(0)
	for _, p := range pivots {
		for _, column := range g.columnsOf(p.eliminated) {
			j.place[column] = next
			next++
		}
	}
	for b, shape := range shapes {
		j.blocks[b] = j.panel(shape.Rows, slices.Clone(shape.Columns))
	}
	f := &Factor{Complete: complete, place: j.place, supernodes: make([]supernode, len(pivots))}
	for s, p := range pivots {
		own := g.columnsOf(p.eliminated)
		f.supernodes[s].panel = j.panel(len(own), append(own, g.columnsOf(p.neighbors)...))
	}
	f.link(j.blocks)
	return j, f, nil
}

// panel returns zeros in some columns, whose list it keeps.
func (j *Jacobian) panel(rows int, columns []int32) panel {
	for k, column := range columns {
		columns[k] = j.place[column]
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	return panel{columns, kernel.NewMat[float64](rows, len(columns))}
}

// SetRow sets a row of a block. The values of a column that is listed twice add up, and one that is not in the
// block's shape is left out. Different rows may be set at the same time.
func (j *Jacobian) SetRow(block, i int, columns []int32, values []float64) {
	b := &j.blocks[block]
	row := b.Row(i)
	clear(row)
	for k, column := range columns {
		if at, found := slices.BinarySearch(b.columns, j.place[column]); found {
			row[at] += values[k]
		}
	}
}

// Squares returns the diagonal of JᵀJ.
func (j *Jacobian) Squares() []float64 {
	sums := make([]float64, len(j.place))
	for _, b := range j.blocks {
		for i := range b.Rows {
			for k, value := range b.Row(i) {
				sums[b.columns[k]] += value * value
			}
		}
	}
	return unpermuted(sums, j.place)
}

// Gram returns JᵀJ·v.
func (j *Jacobian) Gram(v []float64) []float64 {
	x, product := permuted(v, j.place), make([]float64, len(v))
	for _, b := range j.blocks {
		for i := range b.Rows {
			row := b.Row(i)
			kernel.Scatter(kernel.Gather(b.columns, row, x), b.columns, row, product)
		}
	}
	return unpermuted(product, j.place)
}

// SquaredLength returns ‖J·v‖².
func (j *Jacobian) SquaredLength(v []float64) (sum float64) {
	x := permuted(v, j.place)
	for _, b := range j.blocks {
		for i := range b.Rows {
			product := kernel.Gather(b.columns, b.Row(i), x)
			sum += product * product
		}
	}
	return sum
}

func permuted(v []float64, place []int32) []float64 {
	x := make([]float64, len(v))
	for column, p := range place {
		x[p] = v[column]
	}
	return x
}

func unpermuted(x []float64, place []int32) []float64 {
	v := make([]float64, len(x))
	for column, p := range place {
		v[column] = x[p]
	}
	return v
}
