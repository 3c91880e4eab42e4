package nadir

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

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
	case count > 2 && !m.perClass():
		return option.Errorf("%s needs two classes, and %s has %d: %s; use %s softmax",
			m.family, m.target, count, listSome(m.classes), option.Model)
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
		return "", option.Errorf("%s has %d whole numbers from %g to %g, which could be classes or amounts: choose %s softmax or %s linear",
			target.Name(), count, first, last, option.Model, option.Model)
	}
	return linear.LeastSquares, nil
}

// checkSize refuses a model that is too large to fit, before its coefficients are allocated.
func (m *Model) checkSize() error {
	const maxClasses, maxCoefficients = 100_000, 200_000_000
	features, outputs := m.encoding.Len(), 1
	if len(m.classes) > 2 {
		outputs = len(m.classes)
	}
	switch {
	case outputs > maxClasses:
		return fmt.Errorf("%s has %d classes, past the limit of %d", m.target, outputs, maxClasses)
	case features > maxCoefficients/outputs:
		return fmt.Errorf("%d features times %d outputs is past the limit of %d coefficients", features, outputs, maxCoefficients)
	}
	return nil
}
