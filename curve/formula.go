package curve

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table"
)

// FromFormula makes a model of an equation such as "log(y) = a - b*exp(-c*x)".
// A name is a column if t has one so named, and otherwise a parameter.
//
// Unless weights is empty, it names a column that multiplies each row's squared
// residual. Rows with a missing cell or a weight of zero are left out.
func FromFormula(text string, t *table.Table, weights string) (*Model, error) {
	left, right, err := formula.ParseEquation(text)
	if err != nil {
		return nil, err
	}
	m := &Model{Where: t.Where}
	names, err := m.bind(left, right, t)
	if err != nil {
		return nil, err
	}
	m.Residuals = func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
		variable := names.reader(b, columns)
		residuals := right.Root.Eval(b, variable).Sub(left.Root.Eval(b, variable))
		if weights != "" {
			residuals = residuals.Mul(columns[len(columns)-1].Sqrt())
		}
		return residuals
	}
	m.equation = &equation{left, right, names, reflect.ValueOf(m.Residuals).Pointer()}
	if weights != "" {
		if err := m.addWeights(t, weights); err != nil {
			return nil, err
		}
	}
	if m = m.complete(); m.Rows() == 0 {
		return nil, errors.New("no row has all the values that the curve needs")
	}
	return m, m.checkResponse(left, names)
}

// bindings say what each variable of an equation stands for.
type bindings []binding

type binding struct {
	column bool
	index  int // among the columns, or else the parameters
}

func (names bindings) reader(b autodiff.Value, columns []autodiff.Value) func(int) autodiff.Value {
	return func(variable int) autodiff.Value {
		if names[variable].column {
			return columns[names[variable].index]
		}
		return b.At(names[variable].index)
	}
}

// bind sorts an equation's variables into the model's columns and parameters.
func (m *Model) bind(left, right *formula.Formula, t *table.Table) (names bindings, err error) {
	var available []string
	for _, column := range t.Columns() {
		available = append(available, column.Name())
	}
	hint := "the columns are " + strings.Join(available, ", ")
	explained := false
	for j, name := range left.Variables {
		k := slices.Index(available, name)
		switch {
		case k >= 0:
			values, err := t.Columns()[k].Floats()
			if err != nil {
				return nil, err
			}
			names, m.Columns = append(names, binding{true, len(m.Columns)}), append(m.Columns, values)
			explained = explained || right.Root.Uses(j)
		case left.Root.Uses(j):
			return nil, fmt.Errorf("%s is on the left of the equation, so it must be a column; %s", name, hint)
		case len(m.Parameters) == MaxParameters:
			return nil, errTooManyParameters
		default:
			names, m.Parameters = append(names, binding{false, len(m.Parameters)}), append(m.Parameters, name)
		}
	}
	switch {
	case len(m.Parameters) == 0:
		return nil, errors.New("the equation has no parameter to fit: every name in it is a column")
	case !explained && (len(m.Parameters) > 1 || len(m.Columns) == 0):
		return nil, fmt.Errorf("none of %s is a column; %s", strings.Join(m.Parameters, ", "), hint)
	}
	return names, nil
}

// addWeights appends the weights as the last column, with a zero as missing.
func (m *Model) addWeights(t *table.Table, name string) error {
	column, err := t.Find(name)
	if err != nil {
		return err
	}
	weights, err := column.Floats()
	for i, w := range weights {
		if w < 0 {
			return fmt.Errorf("%s: the weight is negative", t.Where(i))
		} else if w == 0 {
			weights[i] = math.NaN()
		}
	}
	m.Columns = append(m.Columns, weights)
	return err
}

// complete returns the model on the rows that have no missing cell.
func (m *Model) complete() *Model {
	var rows []int
	for i := range m.Rows() {
		if !slices.ContainsFunc(m.Columns, func(column []float64) bool { return math.IsNaN(column[i]) }) {
			rows = append(rows, i)
		}
	}
	if len(rows) == m.Rows() {
		return m
	}
	return m.selected(rows)
}

// checkResponse refuses a row that no parameters could fit, such as a zero under log(y).
func (m *Model) checkResponse(left *formula.Formula, names bindings) error {
	response, err := new(autodiff.Tape).Record(func(none autodiff.Value) autodiff.Value {
		var columns []autodiff.Value
		for _, column := range m.Columns {
			columns = append(columns, none.Data(column))
		}
		return left.Root.Eval(none, names.reader(none, columns))
	}, nil)
	if i := slices.IndexFunc(response, kernel.NotFinite); i >= 0 {
		return fmt.Errorf("%s: %s is %v", m.where(i), left.Root.Text, response[i])
	}
	return err
}
