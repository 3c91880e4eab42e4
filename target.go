package nadir

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

// usableRows leaves out the rows that have no target or no weight.
func (m *Model) usableRows(t *table.Table, ranks *cluster.Group) (*table.Table, Skipped, error) {
	var skipped Skipped
	missing, wanted := func(int) bool { return false }, "a weight above zero"
	if !m.reconstructs() {
		target, err := t.Find(m.target)
		if err != nil {
			return nil, skipped, err
		}
		missing, wanted = target.Missing, "a value of "+m.target+" and "+wanted
	}
	weights, err := m.rowWeights(t)
	rows := make([]int, 0, t.Rows())
	for row := 0; row < t.Rows() && err == nil; row++ {
		switch {
		case missing(row):
			skipped.NoTarget++
		case weights != nil && weights[row] == 0:
			skipped.ZeroWeight++
		case weights != nil && !(weights[row] > 0):
			err = fmt.Errorf("%s, column %s: a weight cannot be negative or missing", t.Where(row), m.weights)
		default:
			rows = append(rows, row)
		}
	}
	if err := ranks.Agree(err); err != nil {
		return nil, skipped, err
	}
	skipped.NoTarget, skipped.ZeroWeight = ranks.Count(skipped.NoTarget), ranks.Count(skipped.ZeroWeight)
	switch {
	case ranks.Count(len(rows)) == 0:
		return nil, skipped, fmt.Errorf("%s has no row with %s", cmp.Or(t.Source(), "the table"), wanted)
	case len(rows) == t.Rows():
		return t, skipped, nil
	default:
		return t.Select(rows), skipped, nil
	}
}

// rowWeights returns nil if t has none: rows to be scored need not.
func (m *Model) rowWeights(t *table.Table) ([]float64, error) {
	if column, ok := t.Lookup(m.weights); ok && m.weights != "" {
		return column.Floats()
	}
	return nil, nil
}

func (m *Model) rowOffsets(t *table.Table) ([]float64, error) {
	if m.offset == "" {
		return nil, nil
	}
	column, err := t.Find(m.offset)
	if err != nil {
		return nil, err
	}
	offsets, err := column.Floats()
	if row := slices.IndexFunc(offsets, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s, column %s: the offset is missing", t.Where(row), m.offset)
	}
	return offsets, err
}

// learnTarget settles the family and the classes.
func (m *Model) learnTarget(t *table.Table, family linear.Family, ranks *cluster.Group) error {
	if m.reconstructs() {
		return nil
	}
	target, err := t.Find(m.target)
	if err != nil {
		return err
	}
	if m.family = family; family == "" {
		if m.family, err = chooseFamily(target, ranks); err != nil {
			return err
		}
	}
	if !m.family.Classifies() {
		return nil
	}
	m.classes = target.Classes()
	// A softmax fit holds a probability for every row and class.
	const maxProbabilities = 1e9
	switch count, rows := len(m.classes), ranks.Count(t.Rows()); {
	case count == 1:
		return errOneValue(target)
	case count > 2 && m.family != linear.Softmax:
		return fmt.Errorf("%s needs two classes, and %s has %d: %s; use Options.Model softmax", m.family, m.target, count, listSome(m.classes))
	case count > fewValues && 2*count > rows:
		return fmt.Errorf("%s has %d values in %d rows, too many to be classes: %s", m.target, count, rows, listSome(m.classes))
	case float64(count)*float64(t.Rows()) > maxProbabilities:
		return fmt.Errorf("%d rows times %d classes is past the limit of %g", t.Rows(), count, maxProbabilities)
	}
	return nil
}

func errOneValue(target table.Column) error {
	return fmt.Errorf("%s is %s in every row, so there is nothing to learn", target.Name(), target.Classes()[0])
}

// fewValues is the most whole numbers that could as well be classes as amounts.
const fewValues = 30

func chooseFamily(target table.Column, ranks *cluster.Group) (linear.Family, error) {
	numeric, doubt := target.Numeric()
	if numeric && doubt == nil {
		return chooseNumericFamily(target, ranks)
	}
	switch len(target.Classes()) {
	case 1:
		return "", errOneValue(target)
	case 2:
		return linear.Logistic, nil
	default:
		return linear.Softmax, doubt
	}
}

func chooseNumericFamily(target table.Column, ranks *cluster.Group) (linear.Family, error) {
	values, err := target.Floats()
	if err := ranks.Agree(err); err != nil {
		return "", err
	}
	whole := !ranks.Any(slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }))
	if !whole { // then it matters only whether there are more than two
		values = distinct(nil, values)
		values = values[:min(len(values), 3)]
	}
	values = distinct(ranks, values)
	count := len(values)
	switch count {
	case 1:
		return "", errOneValue(target)
	case 2:
		return linear.Logistic, nil
	}
	first, last := values[0], values[count-1]
	if whole && (count <= fewValues || (first == 0 || first == 1) && last-first == float64(count-1)) {
		return "", fmt.Errorf("%s has %d whole numbers from %g to %g, which could be classes or amounts: choose Options.Model softmax or Options.Model linear",
			target.Name(), count, first, last)
	}
	return linear.LeastSquares, nil
}

// labelled turns usable rows into numbers.
func (m *Model) labelled(t *table.Table) (data linear.Data, notes table.Notes, err error) {
	if data.X, notes, err = m.encoding.Apply(t); err != nil {
		return data, nil, err
	}
	if data.Y, err = m.rowTargets(t); err != nil {
		return data, nil, err
	}
	if data.Weights, err = m.rowWeights(t); err != nil {
		return data, nil, err
	}
	data.Offsets, err = m.rowOffsets(t)
	return data, notes, err
}

func (m *Model) rowTargets(t *table.Table) ([]float64, error) {
	if m.reconstructs() { // see [Model.scorable]
		return make([]float64, t.Rows()), nil
	}
	target, err := t.Find(m.target)
	if err != nil {
		return nil, err
	}
	if !m.family.Classifies() {
		y, err := target.Floats()
		if row := slices.IndexFunc(y, func(v float64) bool { return v < 0 }); row >= 0 && m.family == linear.Poisson {
			return nil, fmt.Errorf("%s, column %s: a Poisson count cannot be %s", t.Where(row), m.target, target.Text(row))
		}
		return y, err
	}
	y := make([]float64, t.Rows())
	for row, class := range target.ClassIndices(m.classes) {
		if class < 0 {
			return nil, fmt.Errorf("%s, column %s: %q is not one of the model's classes, which are %s",
				t.Where(row), m.target, target.Text(row), listSome(m.classes))
		}
		y[row] = float64(class)
	}
	return y, nil
}
