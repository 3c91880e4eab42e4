package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// A Basis is a design's QR factorisation. A fit with no penalty does not depend
// on the basis, and in this one nearly dependent columns cost half as many
// digits as in the Hessian, which squares their condition number.
type Basis struct {
	*Design       // Q, orthonormal under the weights but for the ones, which stay
	Aliased []int // the columns left out, because earlier ones determine them

	kept  []int       // the original column behind each of Q's, the ones first
	r     [][]float64 // by columns, in the same order
	width int
}

// aliased is the share of a column that must be new for it to count. Rounding
// leaves about 1e-15 of a dependent column; a polynomial of degree ten keeps 1e-8.
const aliased = 1e-12

// Orthogonalize copies the design and runs Gram-Schmidt on it, twice, which is
// as accurate as Householder's method.
func (d *Design) Orthogonalize(ctx context.Context, weights []float64) (*Basis, error) {
	before := d.visited.Load()
	columns := d.Transpose(ctx)
	d.visited.Store(before + int64(d.total(float64(d.visited.Load()-before)))) // each process counted its own rows
	b := &Basis{width: d.Width()}
	var q [][]float64
	weighted := make([]float64, d.Rows())
	for turn := range b.width {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		j := (turn + d.cols) % b.width // the ones first, if there are any
		v, r := columns.Row(j), make([]float64, len(q)+1)
		for range 2 {
			kernel.Times(weighted, weights, v)
			overlaps := lists.Map(q, func(earlier []float64) float64 { return kernel.Dot(earlier, weighted) })
			d.AllReduce(overlaps)
			for k, overlap := range overlaps {
				kernel.Axpy(-overlap, q[k], v)
				r[k] += overlap
			}
		}
		kernel.Times(weighted, weights, v)
		switch length := math.Sqrt(d.total(kernel.Dot(v, weighted))); {
		case j == d.cols:
			r[0] = 1
		case length <= aliased:
			b.Aliased = append(b.Aliased, j)
			continue
		default:
			r[len(q)] = length
			kernel.Scale(1/length, v)
		}
		q, b.r, b.kept = append(q, v), append(b.r, r), append(b.kept, j)
	}
	if d.Ones {
		q = q[1:]
	}
	values := make([]float64, d.Rows()*len(q))
	for j, column := range q {
		for i, value := range column {
			values[i*len(q)+j] = value
		}
	}
	x, err := matrix.NewDense(d.Rows(), len(q), values)
	if err != nil {
		return nil, err
	}
	b.Design = New(x, Transform{Shift: make([]float64, len(q)), Scale: slices.Repeat([]float64{1}, len(q)), Ones: d.Ones})
	b.share = d.share
	b.visited.Store(d.visited.Load())
	return b, nil
}

// Restore takes coefficients of the basis, Width × outputs, to those of the
// original design that give the same scores, by solving with R.
func (b *Basis) Restore(coef []float64, outputs int) []float64 {
	rest := slices.Clone(coef)
	if b.Ones { // R has them first
		split := len(coef) - outputs
		rest = slices.Concat(coef[split:], coef[:split])
	}
	unsolved, original := kernel.Wrap(len(b.kept), outputs, rest), kernel.NewMat[float64](b.width, outputs)
	for k, column := range slices.Backward(b.r) {
		solved := original.Row(b.kept[k])
		kernel.Axpy(1/column[k], unsolved.Row(k), solved)
		for earlier := range k {
			kernel.Axpy(-column[earlier], solved, unsolved.Row(earlier))
		}
	}
	return original.Data
}

// Express undoes [Basis.Restore], by multiplying with R. It drops the coefficients of aliased columns.
func (b *Basis) Express(coef []float64, outputs int) []float64 {
	original, product := kernel.Wrap(b.width, outputs, coef), kernel.NewMat[float64](len(b.kept), outputs)
	for k, column := range b.r {
		for row, value := range column {
			kernel.Axpy(value, original.Row(b.kept[k]), product.Row(row))
		}
	}
	if b.Ones {
		return slices.Concat(product.Data[outputs:], product.Data[:outputs])
	}
	return product.Data
}
