package design

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// Columns copies a design's columns out as they are asked for, and keeps them.
// It is not safe for concurrent use.
type Columns struct {
	design *Design
	full   map[int][]float64 // those with a value for every row
	// The rest of a sparse design is transposed at once, since finding one column means reading them all.
	starts []int64
	rows   []int32
	values []float64
}

// Columns returns an empty store of d's columns.
func (d *Design) Columns() *Columns { return &Columns{design: d} }

// Get returns the columns with the given numbers, which are in order.
func (c *Columns) Get(ctx context.Context, numbers []int) ([]kernel.Vector, error) {
	if err := c.copyOut(ctx, numbers); err != nil {
		c.Trim(0)
		return nil, err
	}
	columns := make([]kernel.Vector, len(numbers))
	for at, j := range numbers {
		if c.isFull(j) {
			columns[at].Values = c.full[j]
		} else {
			columns[at] = kernel.Vector{Indices: c.rows[c.starts[j]:c.starts[j+1]], Values: c.values[c.starts[j]:c.starts[j+1]]}
		}
	}
	return columns, nil
}

// Trim forgets the columns if they take so many bytes or more, and reports whether it did.
func (c *Columns) Trim(bytes int) bool {
	if 8*len(c.full)*c.design.Rows()+12*len(c.values) < bytes {
		return false
	}
	*c = Columns{design: c.design}
	return true
}

func (c *Columns) isFull(j int) bool {
	return j == c.design.cols || !c.design.store.sparse() || c.design.Shift[j] != 0
}

func (c *Columns) copyOut(ctx context.Context, numbers []int) error {
	d := c.design
	if c.full == nil {
		c.full = map[int][]float64{}
		if d.Ones {
			c.full[d.cols] = slices.Repeat([]float64{1}, d.Rows())
		}
	}
	switch x := d.base.(type) {
	case *matrix.Dense[float32]:
		gatherColumns(ctx, c, x.Values(), numbers)
	case *matrix.Dense[float64]:
		gatherColumns(ctx, c, x.Values(), numbers)
	case *matrix.Sparse[float32]:
		transposeOnce(ctx, c, x)
	case *matrix.Sparse[float64]:
		transposeOnce(ctx, c, x)
	default:
		d = New(matrix.Compact(matrix.Select(x, d.rows)), d.Transform)
		c.design = d
		return c.copyOut(ctx, numbers)
	}
	return ctx.Err()
}

// transform is [Transform] for one value.
func (d *Design) transform(j int, value float64) float64 {
	if d.Fill != nil && math.IsNaN(value) {
		value = d.Fill[j]
	}
	return (value - d.Shift[j]) * d.Scale[j]
}

func gatherColumns[S matrix.Float](ctx context.Context, c *Columns, values []S, numbers []int) {
	d := c.design
	missing := slices.DeleteFunc(slices.Compact(slices.Clone(numbers)), func(j int) bool { return c.full[j] != nil })
	if len(missing) == 0 {
		return
	}
	columns := make([][]float64, len(missing))
	for at, j := range missing {
		columns[at] = make([]float64, d.Rows())
		c.full[j] = columns[at]
	}
	const band = 64 // rows, whose pages stay at hand from one column to the next
	kernel.Parallel((d.Rows()+band-1)/band, func(b int) {
		rows := d.rows[b*band : min((b+1)*band, d.Rows())]
		if ctx.Err() != nil {
			return
		}
		for at, j := range missing {
			picked := columns[at][b*band:][:len(rows)]
			for i, row := range rows { // a bare loop, so that many reads are under way at once
				picked[i] = float64(values[row*d.cols+j])
			}
			for i, value := range picked {
				picked[i] = d.transform(j, value)
			}
		}
	})
	d.owner().visited.Add(int64(d.Rows() * len(missing) / d.cols))
}

// transposeOnce sorts the entries by column. Each goroutine takes a range of
// rows, and the result does not depend on how many there are.
func transposeOnce[S matrix.Float](ctx context.Context, c *Columns, x *matrix.Sparse[S]) {
	if c.starts != nil {
		return
	}
	d := c.design
	offsets, indices, values := x.Slices()
	parts := max(min(runtime.GOMAXPROCS(0), len(values)/(4*d.cols+1<<16)), 1)
	eachRow := func(visit func(part, i int, start, end int64)) {
		kernel.Parallel(parts, func(part int) {
			for i := d.Rows() * part / parts; i < d.Rows()*(part+1)/parts && (i%1024 != 0 || ctx.Err() == nil); i++ {
				visit(part, i, offsets[d.rows[i]], offsets[d.rows[i]+1])
			}
		})
	}

	next := make([]int64, parts*d.cols) // each part's count in each column, and then its place
	eachRow(func(part, _ int, start, end int64) {
		counts := next[part*d.cols:]
		for _, j := range indices[start:end] {
			counts[j]++
		}
	})
	c.starts = make([]int64, d.cols+1)
	for j := range d.cols {
		place := c.starts[j]
		for at := j; at < len(next); at += d.cols {
			next[at], place = place, place+next[at]
		}
		c.starts[j+1] = place
	}
	if ctx.Err() != nil {
		return
	}
	c.rows, c.values = kernel.Large[int32](int(c.starts[d.cols])), kernel.Large[float64](int(c.starts[d.cols]))
	eachRow(func(part, i int, start, end int64) {
		places, rows, sorted := next[part*d.cols:], c.rows, c.values
		for e, j := range indices[start:end] {
			rows[places[j]], sorted[places[j]] = int32(i), float64(values[start+int64(e)])
			places[j]++
		}
	})
	if ctx.Err() == nil {
		c.transformTransposed()
	}
	d.owner().visited.Add(int64(d.Rows()))
}

func (c *Columns) transformTransposed() {
	d := c.design
	for j := range d.cols {
		rows, values := c.rows[c.starts[j]:c.starts[j+1]], c.values[c.starts[j]:c.starts[j+1]]
		if d.Fill == nil && d.Shift[j] == 0 {
			kernel.Scale(d.Scale[j], values)
			continue
		}
		for e, value := range values {
			values[e] = d.transform(j, value)
		}
		if c.isFull(j) {
			column := slices.Repeat([]float64{d.transform(j, 0)}, d.Rows())
			for e, i := range rows {
				column[i] = values[e]
			}
			c.full[j] = column
		}
	}
}

// Passes returns what reading so many copied values amounts to. A pass uses each value twice, there and back.
func (c *Columns) Passes(values float64) float64 {
	return values / 2 / (c.design.store.perRow() + 1) / float64(c.design.Rows())
}

// Charge counts the reading of so many copied values towards the design's passes.
func (c *Columns) Charge(values float64) {
	c.design.owner().visited.Add(int64(c.Passes(values) * float64(c.design.Rows())))
}
