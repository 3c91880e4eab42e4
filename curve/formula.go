package curve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// FromFormula makes a model of an equation such as "log(y) = a - b*exp(-c*x)".
// A name is a column if t has one so named, and otherwise a parameter.
//
// Unless weights is empty, it names a column that multiplies each row's squared
// residual. Rows with a missing cell or a weight of zero are left out.
func FromFormula(text string, t *table.Table, weights string) (*Model, error) {
	return fromFormula(text, t, weights, false)
}

// FromFormulaAndSigma is like [FromFormula], for data whose errors are known. The column
// that sigma names has the standard deviation of the equation's left side in each row.
func FromFormulaAndSigma(text string, t *table.Table, sigma string) (*Model, error) {
	return fromFormula(text, t, sigma, true)
}

// fromFormula takes the name of a column of weights, or of deviations if the errors are known.
func fromFormula(text string, t *table.Table, scale string, knownErrors bool) (*Model, error) {
	left, right, err := formula.ParseEquation(text)
	if err != nil {
		return nil, err
	}
	e := &equation{left: left, right: right}
	m := &Model{Where: t.Where, KnownErrors: knownErrors, equation: e}
	if err := m.bind(t); err != nil {
		return nil, err
	}
	m.Residuals = func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
		residuals := e.eval(right, b, columns).Sub(e.eval(left, b, columns))
		if last := columns[len(columns)-1]; knownErrors {
			return residuals.Div(last)
		} else if scale != "" {
			return residuals.Mul(last.Sqrt())
		}
		return residuals
	}
	e.code = reflect.ValueOf(m.Residuals).Pointer()
	if scale != "" || knownErrors {
		if err := m.addScale(t, scale); err != nil {
			return nil, err
		}
	}
	complete := lists.Filter(lists.UpTo(m.Rows()), func(i int) bool {
		return !slices.ContainsFunc(m.Columns, func(column []float64) bool { return math.IsNaN(column[i]) })
	})
	if len(complete) == 0 {
		return nil, errors.New("no row has all the values that the curve needs")
	}
	if len(complete) < m.Rows() {
		m = m.selected(complete)
	}
	// No parameters could fit a row such as a zero under log(y).
	response, err := m.Observed(context.Background())
	if i := slices.IndexFunc(response, kernel.NotFinite); i >= 0 {
		err = fmt.Errorf("%s: %s is %v", m.where(i), left.Root.Text, response[i])
	}
	return m, err
}

// An equation is the formula that a model came from.
type equation struct {
	left, right *formula.Formula
	bindings    []binding // of each variable
	code        uintptr   // of the Residuals that [FromFormula] made
}

// intact reports whether the model came from a formula, and still has its residuals.
func (m *Model) intact() bool {
	return m.equation != nil && reflect.ValueOf(m.Residuals).Pointer() == m.equation.code
}

// A binding says what a variable of an equation stands for.
type binding struct {
	column bool
	index  int // among the columns, or else the parameters
}

// eval records one side of the equation.
func (e *equation) eval(side *formula.Formula, b autodiff.Value, columns []autodiff.Value) autodiff.Value {
	return side.Root.Eval(b, func(variable int) autodiff.Value {
		if e.bindings[variable].column {
			return columns[e.bindings[variable].index]
		}
		return b.At(e.bindings[variable].index)
	})
}

// bind sorts the equation's variables into the model's columns and parameters.
func (m *Model) bind(t *table.Table) error {
	e := m.equation
	available := lists.Map(t.Columns(), table.Column.Name)
	hint := "the columns are " + strings.Join(available, ", ")
	hasInput := false
	for j, name := range e.left.Variables {
		k := slices.Index(available, name)
		switch {
		case k >= 0:
			values, err := t.Columns()[k].Floats()
			if err != nil {
				return err
			}
			e.bindings, m.Columns = append(e.bindings, binding{true, len(m.Columns)}), append(m.Columns, values)
			hasInput = hasInput || e.right.Root.Uses(j)
		case e.left.Root.Uses(j):
			return fmt.Errorf("%s is on the left of the equation, so it must be a column; %s", name, hint)
		case len(m.Parameters) == maxParameters:
			return errTooManyParameters
		default:
			e.bindings, m.Parameters = append(e.bindings, binding{false, len(m.Parameters)}), append(m.Parameters, name)
		}
	}
	switch {
	case len(m.Parameters) == 0:
		return errors.New("the equation has no parameter to fit: every name in it is a column")
	case !hasInput && (len(m.Parameters) > 1 || len(m.Columns) == 0):
		return fmt.Errorf("none of %s is a column; %s", strings.Join(m.Parameters, ", "), hint)
	}
	return nil
}

// addScale appends the weights or deviations as the last column, with a weight of zero as missing.
func (m *Model) addScale(t *table.Table, name string) error {
	column, err := t.Find(name)
	if err != nil {
		return err
	}
	values, err := column.Floats()
	for i, value := range values {
		switch {
		case m.KnownErrors && value <= 0:
			return fmt.Errorf("%s: the standard deviation in %s is %v, and it must be positive", t.Where(i), name, value)
		case value < 0:
			return fmt.Errorf("%s: the weight is negative", t.Where(i))
		case value == 0:
			values[i] = math.NaN()
		}
	}
	m.Columns = append(m.Columns, values)
	return err
}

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
	return m.side(m.equation.left).residuals(ctx, make([]float64, len(m.Parameters)))
}

// Fitted returns the equation's right side in every row, given the parameters.
func (m *Model) Fitted(ctx context.Context, b []float64) ([]float64, error) {
	if m.equation == nil {
		return nil, errNoEquation
	}
	return m.side(m.equation.right).residuals(ctx, b)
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
	elsewhere, err := m.at(inputs)
	if err != nil {
		return nil, err
	}
	return elsewhere.Fitted(ctx, b)
}

func (m *Model) at(inputs []float64) (*Model, error) {
	if _, _, ok := m.Input(); !ok {
		return nil, errors.New("the curve is not a function of one column")
	}
	elsewhere := *m
	elsewhere.Columns = slices.Repeat([][]float64{inputs}, len(m.Columns))
	return &elsewhere, nil
}

// side returns the model whose residuals are one side of the equation.
func (m *Model) side(of *formula.Formula) *Model {
	alone := *m
	alone.RowWise = true
	alone.Residuals = func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
		// A side with no column still has a value for each row.
		return m.equation.eval(of, b, columns).Add(columns[0].Scale(0))
	}
	return &alone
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
