package design

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Columns copies a design's columns out as they are asked for, and keeps them.
// It is not safe for concurrent use.
type Columns struct {
	design *Design
	kept   []kernel.Vector
	place  []int32 // of each column in kept, from 1
	bytes  int
}

// Columns returns an empty store of d's columns.
func (d *Design) Columns() *Columns { return &Columns{design: d} }

// Get returns the columns with the given numbers, which are in order. If ctx ends, they may all be zero.
func (c *Columns) Get(ctx context.Context, numbers []int) []kernel.Vector {
	d := c.design
	if c.place == nil {
		c.place = make([]int32, d.cols+1)
	}
	missing := slices.DeleteFunc(slices.Compact(slices.Clone(numbers)), func(j int) bool { return c.place[j] != 0 })
	var copies []kernel.Vector
	features, ones := slices.BinarySearch(missing, d.cols)
	if features > 0 {
		copies = d.store.copyColumns(ctx, d, missing[:features])
	}
	if ones {
		copies = append(copies, kernel.Vector{Values: slices.Repeat([]float64{1}, d.Rows())})
	}
	if ctx.Err() != nil {
		return slices.Repeat([]kernel.Vector{{Indices: []int32{}}}, len(numbers))
	}
	for at, column := range copies {
		c.kept = append(c.kept, column)
		c.place[missing[at]], c.bytes = int32(len(c.kept)), c.bytes+8*len(column.Values)+4*len(column.Indices)
	}
	return lists.Map(numbers, func(j int) kernel.Vector { return c.kept[c.place[j]-1] })
}

// All returns every column.
func (c *Columns) All(ctx context.Context) []kernel.Vector {
	return c.Get(ctx, lists.UpTo(c.design.Width()))
}

// Trim forgets the columns if they take so many bytes or more, and reports whether it did.
func (c *Columns) Trim(bytes int) bool {
	if c.bytes < bytes {
		return false
	}
	*c = Columns{design: c.design}
	return true
}

// Transpose returns a dense copy of the design with a row for each of its columns.
func (d *Design) Transpose(ctx context.Context) Mat {
	columns := d.Columns().All(ctx)
	t := kernel.NewMat[float64](len(columns), d.Rows())
	for j, column := range columns {
		column.AddTo(1, t.Row(j))
	}
	return t
}

// transform applies the [Transform] to some of column j's values.
func (d *Design) transform(j int, values []float64) {
	shift, scale := d.Shift[j], d.Scale[j]
	for at, value := range values {
		if d.Fill != nil && math.IsNaN(value) {
			value = d.Fill[j]
		}
		values[at] = (value - shift) * scale
	}
}

func (s dense[S]) copyColumns(ctx context.Context, d *Design, numbers []int) []kernel.Vector {
	columns := make([]kernel.Vector, len(numbers))
	for at := range columns {
		columns[at].Values = make([]float64, d.Rows())
	}
	const band = 64 // rows, whose pages stay at hand from one column to the next
	kernel.ParallelChunks(ctx, d.Rows(), band, func(first, end int) {
		values, rows := s.values.Data, d.rows[first:end]
		for at, j := range numbers {
			picked := columns[at].Values[first:][:len(rows)]
			for i, row := range rows { // a bare loop, so that many reads are under way at once
				picked[i] = float64(values[row*d.cols+j])
			}
			d.transform(j, picked)
		}
	})
	d.owner().visited.Add(int64(d.Rows() * len(numbers) / d.cols))
	return columns
}

// copyColumns is a counting sort of the entries by column. Each goroutine takes a range
// of rows, and the result does not depend on how many there are.
func (s *sparse[S]) copyColumns(ctx context.Context, d *Design, numbers []int) []kernel.Vector {
	wanted, place := len(numbers), slices.Repeat([]int32{-1}, d.cols)
	for at, j := range numbers {
		place[j] = int32(at)
	}
	parts := max(min(runtime.GOMAXPROCS(0), len(s.values)/(4*wanted+1<<16)), 1)
	next := make([]int64, parts*wanted) // each part's count in each column, and then its place
	d.eachRow(ctx, parts, func(part, _, row int) {
		counts := next[part*wanted:]
		for _, j := range s.indices[s.offsets[row]:s.offsets[row+1]] {
			if at := place[j]; at >= 0 {
				counts[at]++
			}
		}
	})
	starts := make([]int64, wanted+1)
	for column := range wanted {
		end := starts[column]
		for at := column; at < len(next); at += wanted {
			next[at], end = end, end+next[at]
		}
		starts[column+1] = end
	}
	rows, values := kernel.Large[int32](int(starts[wanted])), kernel.Large[float64](int(starts[wanted]))
	d.eachRow(ctx, parts, func(part, i, row int) {
		ends, stored := next[part*wanted:], s.values[s.offsets[row]:]
		for e, j := range s.indices[s.offsets[row]:s.offsets[row+1]] {
			if at := place[j]; at >= 0 {
				rows[ends[at]], values[ends[at]] = int32(i), float64(stored[e])
				ends[at]++
			}
		}
	})
	columns := make([]kernel.Vector, wanted)
	for at := 0; at < wanted && ctx.Err() == nil; at++ {
		columns[at] = kernel.Vector{Indices: rows[starts[at]:starts[at+1]], Values: values[starts[at]:starts[at+1]]}
		if d.Shift[numbers[at]] != 0 {
			full := make([]float64, d.Rows())
			columns[at].AddTo(1, full)
			columns[at] = kernel.Vector{Values: full}
		}
		d.transform(numbers[at], columns[at].Values)
	}
	d.owner().visited.Add(int64(d.Rows()))
	return columns
}

// eachRow shares the rows out in so many ranges. It visits the design's row i, which is the store's row.
func (d *Design) eachRow(ctx context.Context, parts int, visit func(part, i, row int)) {
	kernel.Parallel(ctx, parts, func(part int) {
		first, end := d.Rows()*part/parts, d.Rows()*(part+1)/parts
		for i := first; i < end && ((i-first)%1024 != 0 || ctx.Err() == nil); i++ {
			visit(part, i, d.rows[i])
		}
	})
}

// Passes returns what reading so many copied values amounts to. A pass uses each value twice, there and back.
func (c *Columns) Passes(values float64) float64 {
	return values / 2 / (c.design.store.perRow() + 1) / float64(c.design.Rows())
}

// Charge counts the reading of so many copied values towards the design's passes.
func (c *Columns) Charge(values float64) {
	c.design.owner().visited.Add(int64(c.Passes(values) * float64(c.design.Rows())))
}
