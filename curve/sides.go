package curve

import (
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/formula"
)

var errNoEquation = errors.New("only a model that came from a formula has two sides")

// Equation returns the two sides as they were written. They are empty unless the model came from [FromFormula].
func (m *Model) Equation() (left, right string) {
	if m.equation == nil {
		return "", ""
	}
	return m.equation.left.Root.Text, m.equation.right.Root.Text
}

// Observed returns the equation's left side in every row.
func (m *Model) Observed(ctx context.Context) ([]float64, error) {
	if m.equation == nil {
		return nil, errNoEquation
	}
	return m.side(ctx, m.equation.left, make([]float64, len(m.Parameters)))
}

// Fitted returns the equation's right side in every row, given the parameters.
func (m *Model) Fitted(ctx context.Context, b []float64) ([]float64, error) {
	if m.equation == nil {
		return nil, errNoEquation
	}
	return m.side(ctx, m.equation.right, b)
}

// Input returns the column on the equation's right side, if there is exactly one.
func (m *Model) Input() (name string, values []float64, ok bool) {
	if m.equation == nil {
		return "", nil, false
	}
	inputs := 0
	for j, binding := range m.equation.bindings {
		if right := m.equation.right; binding.column && right.Root.Uses(j) {
			name, values, inputs = right.Variables[j], m.Columns[binding.index], inputs+1
		}
	}
	return name, values, inputs == 1
}

// At is like [Model.Fitted], at other values of the [Model.Input].
func (m *Model) At(ctx context.Context, b, inputs []float64) ([]float64, error) {
	if _, _, ok := m.Input(); !ok {
		return nil, errors.New("the curve is not a function of one column")
	}
	elsewhere := *m
	elsewhere.Columns = slices.Repeat([][]float64{inputs}, len(m.Columns))
	return elsewhere.Fitted(ctx, b)
}

func (m *Model) side(ctx context.Context, of *formula.Formula, b []float64) (values []float64, err error) {
	if err := m.check(b); err != nil {
		return nil, err
	}
	alone := *m
	alone.RowWise = true
	alone.Residuals = func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
		// A side with no column still has a value for each row.
		return m.equation.eval(of, b, columns).Add(columns[0].Scale(0))
	}
	err = alone.sweep(ctx, b, unchanged, func(_ *autodiff.Tape, block []float64) { values = append(values, block...) })
	return values, err
}

// Refit returns the right side in the test rows, under the parameters that fit the
// training rows best. It starts from b. If that fit does not converge, the values are NaN.
func (m *Model) Refit(ctx context.Context, b []float64, train, test []int) ([]float64, error) {
	result, err := Fit(ctx, m.selected(train), b, Options{})
	if err != nil {
		return unknown(len(test)), ctx.Err()
	}
	return m.selected(test).Fitted(ctx, result.X)
}
