package nadir

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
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
		if m.classes != nil { // whether NA is a label was settled in training
			classes := target.ClassIndices(m.classes)
			missing = func(row int) bool { return classes[row] == -1 }
		}
	}
	weights, err := m.rowWeights(t)
	rows := make([]int, 0, t.Rows())
	for row := 0; row < t.Rows() && err == nil; row++ {
		switch {
		case missing(row):
			skipped.NoTarget++
		case weights != nil && weights[row] == 0:
			skipped.ZeroWeight++
		case weights != nil && !(weights[row] > 0 && weights[row] <= math.MaxFloat64):
			err = m.badWeight(t, row)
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

// rowWeights returns each row's weight times its count, which is NaN if either is bad.
// It is nil if t has neither column: rows to be scored need not.
func (m *Model) rowWeights(t *table.Table) ([]float64, error) {
	weights, err := numbersIn(t, m.weights)
	counts, countsErr := numbersIn(t, m.counts)
	if err = cmp.Or(err, countsErr); err != nil || counts == nil {
		return weights, err
	}
	for row, count := range counts {
		switch {
		case !isCount(count), weights != nil && weights[row] < 0:
			counts[row] = math.NaN()
		case weights != nil:
			counts[row] *= weights[row]
		}
	}
	return counts, nil
}

// mostCases is where float64 stops telling whole numbers apart.
const mostCases = 1 << 53

func isCount(value float64) bool {
	return value >= 0 && value <= mostCases && value == math.Trunc(value)
}

func (m *Model) badWeight(t *table.Table, row int) error {
	if counts, _ := numbersIn(t, m.counts); counts != nil && !isCount(counts[row]) {
		return option.Errorf("%s, column %s: a count of cases must be a whole number from 0 to %.0e; for how much a row matters, use %s",
			t.Where(row), m.counts, float64(mostCases), option.Weights)
	}
	return fmt.Errorf("%s, column %s: a weight cannot be negative or missing, or too large for float64", t.Where(row), m.weights)
}

// numbersIn returns nil if t has no such column.
func numbersIn(t *table.Table, name string) ([]float64, error) {
	if column, ok := t.Lookup(name); ok && name != "" {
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
		domain := &m.kind().Domain
		if row := slices.IndexFunc(y, domain.Excludes); row >= 0 {
			return nil, fmt.Errorf("%s, column %s: %s cannot be %s", t.Where(row), m.target, domain.Noun, target.Text(row))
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
