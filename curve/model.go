// Package curve fits nonlinear models to data by least squares, and gives the
// parameters' standard errors and covariance.
//
// Describe the curve as a [Model], in Go or with [FromFormula], and hand it to [Fit].
package curve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/optimize"
)

// maxParameters is the most that [Fit] takes: a step costs the cube of their number.
const maxParameters = 200

// A Model is a curve and its data.
type Model struct {
	Parameters []string    // their names
	Columns    [][]float64 // all of one length
	// Residuals returns the misfit of each row, given the parameters and the columns.
	// It sees all the rows in their order, so one may depend on others, as in a recurrence.
	Residuals func(b autodiff.Value, columns []autodiff.Value) autodiff.Value
	// RowWise promises that each residual depends on its own row alone. Residuals is then
	// given a few rows at a time, which is faster on large data and takes little memory.
	RowWise bool
	// Where names a row for a message. It may be nil.
	Where func(row int) string

	// Lower and Upper bound the parameters, and may be infinite. Each is nil if there is none.
	// Equal bounds fix a parameter. [Model.Bound] and [Model.Fix] set them by name.
	Lower, Upper []float64
	// KnownErrors says that each residual has been divided by its known standard
	// deviation, so that standard errors are not rescaled by the size of the residuals.
	KnownErrors bool
	// Loss may be a robust one. If its Delta is zero, [Fit] chooses one from the residuals.
	Loss leastsq.Loss

	equation *equation // nil unless it came from a formula
	only     []int     // if not nil, the rows whose residuals count
}

// rowWise reports whether the rows can be taken apart. Those of a formula can, unless its Residuals was replaced.
func (m *Model) rowWise() bool { return m.RowWise || m.intact() }

// Rows returns the number of rows.
func (m *Model) Rows() int {
	if len(m.Columns) == 0 {
		return 0
	}
	return len(m.Columns[0])
}

func (m *Model) check(b []float64) error {
	switch {
	case m.Residuals == nil || len(m.Parameters) == 0 || m.Rows() == 0:
		return errors.New("a curve needs parameters, rows and residuals")
	case len(b) != len(m.Parameters):
		return fmt.Errorf("there are %d values for %d parameters", len(b), len(m.Parameters))
	}
	for _, column := range m.Columns {
		if len(column) != m.Rows() {
			return fmt.Errorf("one column has %d rows and another has %d", m.Rows(), len(column))
		}
	}
	if m.lacksDelta() {
		return m.checkBounds()
	}
	return cmp.Or(m.checkBounds(), m.Loss.Check())
}

// Problem returns half the residual sum of squares, or of a robust loss that has its Delta, with
// exact derivatives, the Gauss-Newton product and the bounds, for any method to minimise.
func (m *Model) Problem() optimize.Problem {
	sample := func(rows []int) optimize.Problem {
		return optimize.Problem{At: m.sample(rows).scaledBy(float64(m.Rows()) / float64(len(rows)))}
	}
	return optimize.Problem{At: m.scaledBy(1), Names: m.Parameters, Lower: m.Lower, Upper: m.Upper, Terms: m.Rows(), Sample: sample}
}

func (m *Model) scaledBy(weight float64) func(context.Context, []float64) (*optimize.Point, error) {
	halfSquares := func(residuals autodiff.Value) autodiff.Value {
		return m.loss().Of(residuals.Square()).Sum().Scale(weight / 2)
	}
	return func(ctx context.Context, b []float64) (*optimize.Point, error) {
		if err := m.check(b); err != nil {
			return nil, err
		}
		at, part := &optimize.Point{Grad: make([]float64, len(b))}, make([]float64, len(b))
		at.Hessian = func(dst, v []float64) error { return m.hessianProduct(ctx, b, halfSquares, dst, v) }
		linearized := sync.OnceValues(func() (*linearization, error) { return m.linearize(ctx, b) })
		at.GaussNewton = func(dst, v []float64) error {
			l, err := linearized()
			if err == nil {
				var rv mat.VecDense // JᵀJ is RᵀR
				rv.MulVec(l.r, mat.NewVecDense(len(v), v))
				mat.NewVecDense(len(dst), dst).MulVec(l.r.T(), &rv)
				kernel.Scale(weight, dst)
			}
			return err
		}
		return at, m.sweep(ctx, b, halfSquares, func(tape *autodiff.Tape, f []float64) {
			tape.Gradient(part)
			kernel.Axpy(1, part, at.Grad)
			at.F += f[0]
			at.Rounding += tape.Rounding() + epsilon*at.F
		})
	}
}

func (m *Model) residuals(ctx context.Context, b []float64) (values []float64, err error) {
	if err := m.check(b); err != nil {
		return nil, err
	}
	err = m.sweep(ctx, b, unchanged, func(_ *autodiff.Tape, block []float64) { values = append(values, block...) })
	return values, err
}

// hessianProduct sets dst to the Hessian times v, for the sum over all rows of a function of the residuals.
func (m *Model) hessianProduct(ctx context.Context, b []float64, of transform, dst, v []float64) error {
	clear(dst)
	part := make([]float64, len(b))
	return m.sweep(ctx, b, of, func(tape *autodiff.Tape, _ []float64) {
		tape.HessianProduct(part, v)
		kernel.Axpy(1, part, dst)
	})
}

// blockRows keeps a tape in cache, and its memory independent of the data's size.
const blockRows = 512

// block returns how many rows Residuals is given at once.
func (m *Model) block() int {
	if m.rowWise() {
		return min(blockRows, m.Rows())
	}
	return m.Rows()
}

var tapes = sync.Pool{New: func() any { return new(autodiff.Tape) }}

func unchanged(residuals autodiff.Value) autodiff.Value { return residuals }

// A transform is a function of the residuals.
type transform = func(residuals autodiff.Value) autodiff.Value

// sweep records a function of the residuals on one block of rows after another.
func (m *Model) sweep(ctx context.Context, b []float64, of transform, visit func(*autodiff.Tape, []float64)) error {
	tape := tapes.Get().(*autodiff.Tape)
	defer tapes.Put(tape)
	columns := make([]autodiff.Value, len(m.Columns))
	for first, block := 0, m.block(); first < m.Rows(); first += block {
		rows, made := min(block, m.Rows()-first), 0
		result, err := tape.Record(func(b autodiff.Value) autodiff.Value {
			for k, column := range m.Columns {
				columns[k] = b.Data(column[first : first+rows])
			}
			residuals := m.Residuals(b, columns)
			if made = residuals.Len(); made == rows && m.only != nil {
				residuals = residuals.Gather(m.only)
			}
			return of(residuals)
		}, b)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if made != rows {
			return fmt.Errorf("the model gave %d residuals for %d rows", made, rows)
		}
		visit(tape, result)
	}
	return nil
}

// sample returns the model whose residuals are those of some rows.
func (m *Model) sample(rows []int) *Model {
	if m.rowWise() {
		return m.selected(rows)
	}
	whole := *m
	whole.only = slices.Clone(rows)
	return &whole
}

// selected returns the model on a copy of some rows.
func (m *Model) selected(rows []int) *Model {
	part := *m
	part.Where = func(i int) string { return m.where(rows[i]) }
	part.Columns = lists.Map(m.Columns, func(column []float64) []float64 { return kernel.Pick(column, rows) })
	return &part
}

func (m *Model) where(row int) string {
	if m.Where == nil {
		return fmt.Sprintf("row %d", row+1)
	}
	return m.Where(row)
}
