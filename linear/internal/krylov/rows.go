package krylov

import (
	"context"
	"math"
	"math/bits"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// rows is a sparse copy of a matrix, from which each problem can have its own means and fill values, by its coefficients alone.
// After the features comes a column of ones, and then an indicator for each feature that has missing cells. Those cells are zeros.
type rows struct {
	kernel.SparseRows
	features   int
	incomplete []int // the features that have indicators
}

// copyRows leaves empty the rows that are not wanted, and all the rest if ctx ends.
func copyRows(ctx context.Context, x matrix.Matrix, wanted []bool, entries int) *rows {
	_, features := x.Dims()
	r, indicators := &rows{features: features}, make([]int32, features)
	offsets, indices, values := make([]int64, len(wanted)+1), kernel.Large[int32](entries)[:0], kernel.Large[float64](entries)[:0]
	put := func(j int, value float64) {
		switch {
		case math.IsNaN(value):
			if indicators[j] == 0 {
				r.incomplete = append(r.incomplete, j)
				indicators[j] = int32(features + len(r.incomplete))
			}
			indices, values = append(indices, indicators[j]), append(values, 1)
		case value != 0:
			indices, values = append(indices, int32(j)), append(values, value)
		}
	}
	for row := range wanted {
		if wanted[row] && ctx.Err() == nil {
			x.Row(row, put)
			put(features, 1)
		}
		offsets[row+1] = int64(len(values))
	}
	r.SparseRows = kernel.SparseRows{Starts: offsets[:len(wanted)], Ends: offsets[1:], Indices: indices, Values: values}
	return r
}

func (r *rows) width() int { return r.features + 1 + len(r.incomplete) }

// widen turns the coefficients of a problem's standardised features into those of these columns.
func (r *rows) widen(dst []float64, p *Problem, v []float64) {
	coef := dst[:r.features]
	kernel.Times(coef, v, p.Scale)
	dst[r.features] = -kernel.Dot(coef, p.Mean)
	for at, j := range r.incomplete {
		dst[r.features+1+at] = coef[j] * p.Fill[j]
	}
}

// narrow is the transpose of [rows.widen].
func (r *rows) narrow(dst []float64, p *Problem, sums []float64) {
	for at, j := range r.incomplete {
		sums[j] += sums[r.features+1+at] * p.Fill[j]
	}
	kernel.Axpy(-sums[r.features], p.Mean, sums[:r.features])
	kernel.Times(dst, sums[:r.features], p.Scale)
}

// A product is the memory for Xᵀ(W∘XC), where each column of W and C is one problem's.
type product struct {
	*rows
	coef kernel.Mat[float64]
	// weights has, for each block of rows, the entries of W other than 1. Under k-fold that is one to a row.
	weights [][]weight
	shards  []shard
}

// A weight has its place among a block's scores.
type weight struct {
	place int
	value float64
}

// A shard sums a range of the blocks.
type shard struct{ scores, sum kernel.Mat[float64] }

const blockRows = 256

// newProduct makes room for so many columns, whose weights are all 1 until they are set.
func (r *rows) newProduct(columns int) *product {
	columns = max(1<<bits.Len(uint(columns-1)), 4) // whole vector registers
	p := &product{rows: r, coef: kernel.NewMat[float64](r.width(), columns)}
	p.weights = make([][]weight, (len(r.Starts)+blockRows-1)/blockRows)
	// The shards are so few that adding them up is a small part of the work. The number of cores has no say.
	const entriesPerSum, fewestSums, mostShards = 128, 4096, 16
	for range min(2<<bits.Len(uint(len(r.Values)/entriesPerSum/max(r.width(), fewestSums))), mostShards) {
		p.shards = append(p.shards, shard{kernel.NewMat[float64](blockRows, columns), kernel.NewMat[float64](r.width(), columns)})
	}
	return p
}

// setWeights takes the columns of W.
func (p *product) setWeights(ctx context.Context, columns [][]float64) {
	kernel.Parallel(ctx, len(p.weights), func(block int) {
		first := block * blockRows
		p.weights[block] = make([]weight, 0, blockRows)
		for k, column := range columns {
			for i, value := range column[first:min(first+blockRows, len(column))] {
				if value != 1 {
					p.weights[block] = append(p.weights[block], weight{i*p.coef.Cols + k, value})
				}
			}
		}
	})
}

// multiply replaces some vectors, which are the first columns of C, by their products.
func (p *product) multiply(ctx context.Context, vectors [][]float64) {
	columns := p.coef.Cols
	p.inPieces(ctx, func(first, end int) {
		for k, vector := range vectors {
			column := p.coef.Data[first*columns+k:]
			for j, value := range vector[first:end] {
				column[j*columns] = value
			}
		}
	})
	kernel.Parallel(ctx, len(p.shards), func(at int) {
		s, blocks := p.shards[at], len(p.weights)
		clear(s.sum.Data)
		for block := blocks * at / len(p.shards); block < blocks*(at+1)/len(p.shards) && ctx.Err() == nil; block++ {
			p.addBlock(s, block)
		}
	})
	p.inPieces(ctx, func(first, end int) {
		sum := p.shards[0].sum.Data[first*columns : end*columns]
		for _, s := range p.shards[1:] {
			kernel.Axpy(1, s.sum.Data[first*columns:end*columns], sum)
		}
		for k, vector := range vectors {
			for j := range vector[first:end] {
				vector[first+j] = sum[j*columns+k]
			}
		}
	})
}

func (p *product) addBlock(s shard, block int) {
	x, first, end := p.SparseRows, block*blockRows, min((block+1)*blockRows, len(p.Starts))
	x.Starts, x.Ends = x.Starts[first:end], x.Ends[first:end]
	z := kernel.Wrap(end-first, p.coef.Cols, s.scores.Data)
	kernel.SparseMul(z, x, p.coef)
	for _, w := range p.weights[block] {
		z.Data[w.place] *= w.value
	}
	kernel.SparseAddMulT(s.sum, x, z)
}

// inPieces shares out the rows of C, in pieces that stay in the first-level cache.
func (p *product) inPieces(ctx context.Context, work func(first, end int)) {
	const piece = 128
	kernel.Divide(ctx, p.coef.Rows, len(p.coef.Data)/2, func(first, end int) {
		for ; first < end; first += piece {
			work(first, min(first+piece, end))
		}
	})
}
