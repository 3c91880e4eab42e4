package leastsq

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/leastsq/internal/sparse"
	"github.com/nadir/nadir/optimize"
)

const epsilon = 0x1p-52

// An objective evaluates a problem and its derivatives, a batch at a time.
type objective struct {
	batches []*batch
	fixed   []bool // of each parameter
	rows    []int  // the number of residuals in a block of each batch
	// parts has room for each batch's derivatives. They are added up in order, so no result depends on the number of cores.
	parts [][]float64
}

// newObjective learns how many residuals each block has, and names any block that is not finite at the start.
func newObjective(ctx context.Context, p *Problem, start []float64) (*objective, error) {
	o := &objective{batches: p.batches, fixed: make([]bool, len(start)), rows: make([]int, len(p.batches))}
	for j := range o.fixed {
		o.fixed[j] = p.bounds().Fixes(j)
	}
	for _, j := range p.Fixed {
		o.fixed[j] = true
	}
	for _, b := range o.batches {
		o.parts = append(o.parts, make([]float64, len(b.parameters)))
	}
	return o, o.sweep(ctx, start, allResiduals, func(k int, _ *autodiff.Tape, residuals []float64) error {
		numbers := o.batches[k].numbers
		o.rows[k] = len(residuals) / len(numbers)
		if i := slices.IndexFunc(residuals, kernel.NotFinite); i >= 0 {
			return fmt.Errorf("block %d: a residual is %v at the start", numbers[i%len(numbers)], residuals[i])
		}
		return nil
	})
}

// A transform is a function of a batch's residuals.
type transform func(b *batch, residuals []autodiff.Value) autodiff.Value

func allResiduals(_ *batch, residuals []autodiff.Value) autodiff.Value {
	return residuals[0].Concat(residuals[1:]...)
}

func halfLoss(b *batch, residuals []autodiff.Value) autodiff.Value {
	squares := residuals[0].Square()
	for _, r := range residuals[1:] {
		squares = squares.Add(r.Square())
	}
	return b.Loss.Of(squares).Sum().Scale(0.5)
}

var tapes = sync.Pool{New: func() any { return new(autodiff.Tape) }}

// sweep records a function of each batch's residuals, and visits the recordings in parallel.
func (o *objective) sweep(ctx context.Context, x []float64, of transform, visit func(int, *autodiff.Tape, []float64) error) error {
	errs := make([]error, len(o.batches))
	kernel.Parallel(ctx, len(o.batches), func(k int) {
		if errs[k] = ctx.Err(); errs[k] != nil {
			return
		}
		tape := tapes.Get().(*autodiff.Tape)
		defer tapes.Put(tape)
		result, err := o.record(k, tape, x, of)
		if err != nil {
			errs[k] = fmt.Errorf("block %d: %w", o.batches[k].numbers[0], err)
		} else {
			errs[k] = visit(k, tape, result)
		}
	})
	return cmp.Or(errs...)
}

// record gives every block a copy of its parameters. So one sweep back gives a row of each block's Jacobian.
func (o *objective) record(k int, tape *autodiff.Tape, x []float64, of transform) (result []float64, mistake error) {
	b := o.batches[k]
	blocks := len(b.numbers)
	result, err := tape.Record(func(copies autodiff.Value) autodiff.Value {
		values := make([]autodiff.Value, 0, b.width+len(b.data))
		for i := range b.width {
			values = append(values, copies.Slice(i*blocks, (i+1)*blocks))
		}
		for _, data := range b.data {
			values = append(values, copies.Data(data))
		}
		residuals := b.Func(values[:b.width:b.width], values[b.width:])
		switch i := slices.IndexFunc(residuals, func(r autodiff.Value) bool { return r.Len() != blocks }); {
		case len(residuals) == 0 || o.rows[k] > 0 && len(residuals) != o.rows[k]:
			mistake = fmt.Errorf("its function gave %d residuals, and must always give the same number, at least one", len(residuals))
		case i >= 0:
			mistake = fmt.Errorf("its function gave a residual of %d elements for %d blocks", residuals[i].Len(), blocks)
		default:
			return of(b, residuals)
		}
		return copies
	}, o.copies(k, x))
	return result, cmp.Or(err, mistake)
}

// copies sets a batch's part to the first parameter of every block, then the second, and so on.
func (o *objective) copies(k int, x []float64) []float64 {
	b := o.batches[k]
	for i := range b.numbers {
		for c, j := range b.parametersOf(i) {
			o.parts[k][c*len(b.numbers)+i] = x[j]
		}
	}
	return o.parts[k]
}

func (b *batch) parametersOf(i int) []int32 { return b.parameters[i*b.width:][:b.width] }

// total adds up the parts as derivatives by the copies. It leaves out those by a fixed parameter, which need not be finite.
func (o *objective) total() []float64 {
	sum := make([]float64, len(o.fixed))
	for k, b := range o.batches {
		for i := range b.numbers {
			for c, j := range b.parametersOf(i) {
				if !o.fixed[j] {
					sum[j] += o.parts[k][c*len(b.numbers)+i]
				}
			}
		}
	}
	return sum
}

func (o *objective) at(ctx context.Context, x []float64) (*optimize.Point, error) {
	values, roundings := make([]float64, len(o.batches)), make([]float64, len(o.batches))
	err := o.sweep(ctx, x, halfLoss, func(k int, tape *autodiff.Tape, f []float64) error {
		tape.Gradient(o.parts[k])
		values[k], roundings[k] = f[0], tape.Rounding()
		return nil
	})
	at := &optimize.Point{X: x, Grad: o.total()}
	for k, value := range values {
		at.F += value
		at.Rounding += roundings[k] + epsilon*at.F
	}
	return at, err
}

func (o *objective) hessianProduct(ctx context.Context, x, v []float64) ([]float64, error) {
	err := o.sweep(ctx, x, halfLoss, func(k int, tape *autodiff.Tape, _ []float64) error {
		tape.HessianProduct(o.parts[k], o.copies(k, v))
		return nil
	})
	return o.total(), err
}

// shapes returns the Jacobian's pattern, which has no entries for the fixed parameters.
func (o *objective) shapes(blocks int) []sparse.Shape {
	shapes, isFixed := make([]sparse.Shape, blocks), func(j int32) bool { return o.fixed[j] }
	for k, b := range o.batches {
		for i, number := range b.numbers {
			columns := b.parametersOf(i)
			if slices.ContainsFunc(columns, isFixed) {
				columns = slices.DeleteFunc(slices.Clone(columns), isFixed)
			}
			shapes[number] = sparse.Shape{Rows: o.rows[k], Columns: columns}
		}
	}
	return shapes
}

// differentiate sets the Jacobian, with each block weighted as its loss asks.
func (o *objective) differentiate(ctx context.Context, x []float64, jacobian *sparse.Jacobian) error {
	return o.sweep(ctx, x, allResiduals, func(k int, tape *autodiff.Tape, residuals []float64) error {
		b, part := o.batches[k], o.parts[k]
		blocks := len(b.numbers)
		roots, weights, row := make([]float64, blocks), make([]float64, len(residuals)), make([]float64, b.width)
		for i, r := range residuals {
			roots[i%blocks] += r * r
		}
		for i, square := range roots {
			roots[i] = math.Sqrt(b.Loss.Weight(square))
		}
		for r := range o.rows[k] {
			clear(weights)
			copy(weights[r*blocks:], roots)
			tape.Adjoint(part, weights)
			for i, number := range b.numbers {
				for c := range row {
					row[c] = part[c*blocks+i]
				}
				jacobian.SetRow(int(number), r, b.parametersOf(i), row)
			}
		}
		return nil
	})
}
