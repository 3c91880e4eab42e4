package design

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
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
		if probe, err = probe.imputed(ctx, weights, impute); err != nil {
			return nil, m, err
		}
		m = probe.moments(ctx, weights)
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

// imputed finds the cells that are not finite. It refuses them, or fills each
// NaN with the mean of its column's other cells.
func (d *Design) imputed(ctx context.Context, weights []float64, allowed bool) (*Design, error) {
	t := Transform{Shift: slices.Clone(d.Shift), Scale: d.Scale, Fill: make([]float64, d.cols)}
	missing, stored := make([]float64, d.cols), make([]float64, d.cols) // by weight
	var bad error
	total := 0.0
	for i, weight := range weights {
		total += weight
		d.storedRow(i, func(j int, value float64) {
			stored[j] += weight
			switch {
			case math.IsNaN(value) && allowed:
				missing[j] += weight
			case kernel.NotFinite(value):
				bad = &CellError{Row: i, Col: j, Value: value}
			case kernel.NotFinite(t.Shift[j]):
				t.Shift[j] = value
			default:
				t.Fill[j] += weight * (value - t.Shift[j])
			}
		})
		if bad = cmp.Or(bad, ctx.Err()); bad != nil {
			break
		}
	}
	if err := d.Agree(bad); err != nil {
		return nil, err
	}
	// Processes may have found different values to measure a column from. The first serves for all.
	for at, shift := range slices.Backward(allGather(d, t.Shift)) {
		if j := at % d.cols; !kernel.NotFinite(shift) {
			if present := stored[j] - missing[j]; present > 0 {
				t.Fill[j] += present * (t.Shift[j] - shift)
			}
			t.Shift[j] = shift
		}
	}
	d.AllReduce(t.Fill, missing, stored)
	total = d.total(total)
	for j, sum := range t.Fill {
		if kernel.NotFinite(t.Shift[j]) { // no cell has a value
			t.Shift[j] = 0
		}
		sum -= (total - stored[j]) * t.Shift[j] // the zeros of a sparse column
		t.Fill[j] = t.Shift[j]
		if present := total - missing[j]; present > 0 {
			t.Fill[j] += sum / present
		}
	}
	return d.with(t), nil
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
