package design

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Moments are the weighted mean and standard deviation of each column, after imputation.
type Moments struct{ Mean, Deviation []float64 }

// A CellError is a value that no model can use.
type CellError struct {
	Row, Col int
	Value    float64
	Far      bool // it is a number, but too unlike the rest of its column
}

func (e *CellError) Error() string {
	return fmt.Sprintf("row %d, column %d: %s", e.Row, e.Col, e.Cause())
}

// Cause says what is wrong with the value.
func (e *CellError) Cause() string {
	if e.Far {
		return fmt.Sprintf("%v lies so far from the column's other values that float64 cannot tell those apart; mend it or mark it as missing", e.Value)
	}
	return fmt.Sprintf("%v is not a number that a model can use", e.Value)
}

// Standardize returns the design that gives the stored columns unit size, learned from
// d's own rows under weights that sum to one. With an intercept it centres
// them; a sparse column only if its mean would drown its variation. A column
// that can add nothing, as when it is constant but for rounding, gets a scale of zero.
// NaN is refused unless impute is set.
func (d *Design) Standardize(ctx context.Context, weights []float64, intercept, impute bool) (*Design, Moments, error) {
	probe := d.with(Transform{})
	probe.Shift, probe.Scale = probe.typicalRow(weights), slices.Repeat([]float64{1}, probe.cols)
	m := probe.moments(ctx, weights)
	if slices.ContainsFunc(m.Mean, kernel.NotFinite) {
		var err error
		if probe, err = probe.imputed(ctx, weights, impute, m); err != nil {
			return nil, m, err
		}
	}
	probe, m = probe.rescaled(ctx, weights, m)
	m.ignoreRounding(ctx, d)
	if err := d.Agree(ctx.Err()); err != nil {
		return nil, m, err
	}

	t := Transform{Shift: make([]float64, probe.cols), Scale: make([]float64, probe.cols), Fill: probe.Fill, Ones: intercept}
	for j, size := range m.Deviation {
		switch {
		case !intercept:
			size = math.Hypot(size, m.Mean[j])
		case !probe.sparse || size > 0 && math.Abs(m.Mean[j]) > 8*size:
			t.Shift[j] = m.Mean[j]
		}
		if size != 0 {
			t.Scale[j] = 1 / size
		}
		if kernel.NotFinite(size) || kernel.NotFinite(t.Scale[j]) {
			return nil, m, d.extremeCell(j)
		}
	}
	standard := probe.with(t)
	for j, mean := range m.Mean {
		standard.absent = append(standard.absent, mean == 0 && m.Deviation[j] == 0)
	}
	return standard, m, nil
}

// with returns the same rows under another transform.
func (d *Design) with(t Transform) *Design {
	next := &Design{Transform: t, layout: d.layout, base: d.base, store: d.store, rows: d.rows, cols: d.cols}
	next.visited.Store(d.visited.Load())
	return next
}

// typicalRow returns values to measure the columns from, so that one pass gives
// accurate variances, and exactly zero for a constant column. They are the
// heaviest row's, which cannot lie far out. A sparse column keeps its zeros
// unless it seems to have none.
func (d *Design) typicalRow(weights []float64) []float64 {
	typical := make([]float64, d.cols)
	if heaviest := d.argMax(weights); heaviest >= 0 {
		d.storedRow(heaviest, func(j int, value float64) { typical[j] = value })
	}
	if d.AllReduce(typical); !d.sparse {
		return typical
	}
	const looks = 64
	seen := make([]float64, d.cols)
	d.lookAt(looks, func(j int, value float64) {
		if value != 0 {
			seen[j]++
		}
	})
	d.AllReduce(seen)
	for j := range typical {
		if seen[j] < looks {
			typical[j] = 0
		}
	}
	return typical
}

// rescaled measures again the columns whose squares overflowed or may have vanished.
func (d *Design) rescaled(ctx context.Context, weights []float64, m Moments) (*Design, Moments) {
	t := d.Transform
	t.Scale = slices.Clone(t.Scale)
	mayHaveTiny := sync.OnceValue(func() bool { return d.Any(d.store.mayHaveTiny()) })
	for j, deviation := range m.Deviation {
		switch {
		case kernel.NotFinite(deviation):
			t.Scale[j] = 0x1p-600
		case deviation < 1e-140 && math.Abs(m.Mean[j]) < 1e-120 && mayHaveTiny():
			t.Scale[j] = 0x1p600
		}
	}
	if slices.Equal(t.Scale, d.Scale) {
		return d, m
	}
	d = d.with(t)
	return d, d.moments(ctx, weights)
}

// imputed looks into the columns whose mean is not finite. It refuses such cells, or fills each
// NaN with the mean of its column's other cells, and mends the moments.
func (d *Design) imputed(ctx context.Context, weights []float64, allowed bool, m Moments) (*Design, error) {
	origin, columns := slices.Clone(d.Shift), make([]*census, d.cols)
	for j, mean := range m.Mean {
		if kernel.NotFinite(mean) {
			columns[j] = &census{}
		}
	}
	var bad error
	row, total := 0, 0.0
	visit := func(j int, value float64) {
		switch c := columns[j]; {
		case c == nil:
		case math.IsNaN(value) && allowed:
			c.cells, c.missing = c.cells+1, c.missing+weights[row]
		case kernel.NotFinite(value):
			bad = &CellError{Row: row, Col: j, Value: value}
		default:
			if kernel.NotFinite(origin[j]) {
				origin[j] = value
			}
			c.add(weights[row], value-origin[j])
		}
	}
	for ; row < len(weights) && bad == nil && ctx.Err() == nil; row++ {
		total += weights[row]
		d.storedRow(row, visit)
	}
	if err := d.Agree(cmp.Or(bad, ctx.Err())); err != nil {
		return nil, err
	}
	// Processes may have found different values to measure a column from. The first serves for all.
	for at, theirs := range slices.Backward(allGather(d, origin)) {
		if j := at % d.cols; columns[j] != nil && !kernel.NotFinite(theirs) {
			columns[j].move(origin[j] - theirs)
			origin[j] = theirs
		}
	}
	d.addUp(lists.Filter(columns, func(c *census) bool { return c != nil }))
	total = d.total(total)
	for j, c := range columns {
		if c == nil {
			continue
		}
		if kernel.NotFinite(origin[j]) { // no cell has a value
			origin[j] = 0
		}
		if c.cells < float64(d.AllRows()) { // the zeros of a sparse column
			c.add(max(total-c.present-c.missing, 0), -origin[j])
		}
		step := c.sum / cmp.Or(c.present, 1)
		m.Mean[j], m.Deviation[j] = origin[j]+step, math.Sqrt(max(c.squares-step*c.sum, 0))
	}
	return d.with(Transform{Shift: origin, Scale: d.Scale, Fill: slices.Clone(m.Mean)}), nil
}

// A census sums up a column's stored cells.
type census struct {
	cells            float64
	missing, present float64 // weights
	sum, squares     float64 // weighted, of the distances from an origin
}

func (c *census) add(weight, distance float64) {
	c.cells++
	c.present += weight
	c.sum += weight * distance
	c.squares += weight * distance * distance
}

// addUp makes each census that of all the processes.
func (d *Design) addUp(columns []*census) {
	sums := lists.Map(columns, func(c *census) []float64 { return []float64{c.cells, c.missing, c.present, c.sum, c.squares} })
	d.AllReduce(sums...)
	for j, s := range sums {
		*columns[j] = census{s[0], s[1], s[2], s[3], s[4]}
	}
}

// move lengthens every distance by a step.
func (c *census) move(step float64) {
	if c.present > 0 {
		c.squares += step * (2*c.sum + c.present*step)
		c.sum += c.present * step
	}
}

// extremeCell blames the largest cell of a column that float64 cannot scale.
func (d *Design) extremeCell(col int) error {
	extreme := &CellError{Col: col}
	for i := range d.Rows() {
		d.storedRow(i, func(j int, value float64) {
			if j == col && math.Abs(value) > math.Abs(extreme.Value) {
				extreme.Row, extreme.Value = i, value
			}
		})
	}
	if d.argMax([]float64{math.Abs(extreme.Value)}) < 0 {
		return d.Agree(nil)
	}
	return d.Agree(extreme)
}
