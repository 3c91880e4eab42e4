package nadir

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nadir/nadir/table"
)

// learnEncoding decides how columns become features, and returns the rows that
// can be used with it. An unpenalised fit takes complete rows only, because
// imputing would bias its coefficients.
func (m *Model) learnEncoding(t *table.Table, o Options) (*table.Table, error) {
	choices := table.Options{
		Features: o.Features, Drop: o.Drop, Categorical: o.Categorical,
		Reserved:    slices.DeleteFunc(append(o.reserved(), m.target, m.weights, m.offset), func(name string) bool { return name == "" }),
		Unpenalised: !o.Neural() && cmp.Or(o.L1, o.L2) != nil && m.training.L1 == 0 && m.training.L2 == 0,
	}
	var err error
	if m.encoding, m.training.Columns, err = table.Learn(t, choices); err != nil || !choices.Unpenalised {
		return t, err
	}
	complete, err := m.encoding.Complete(t)
	if err := o.Ranks.Agree(err); err != nil {
		return nil, err
	}
	if m.training.Skipped.Incomplete = o.Ranks.Count(t.Rows() - len(complete)); m.training.Skipped.Incomplete == 0 {
		return t, nil
	}
	if o.Ranks.Count(len(complete)) == 0 {
		return nil, errors.New("every row has a missing cell, and a fit with no penalty uses complete rows only")
	}
	// The same columns, with the levels that are left.
	choices.Features, choices.Drop = nil, nil
	for _, field := range m.encoding.Fields {
		choices.Features = append(choices.Features, field.Name)
		if field.Levels != nil {
			choices.Categorical = append(slices.Clip(choices.Categorical), field.Name)
		}
	}
	t = t.Select(complete)
	m.encoding, _, err = table.Learn(t, choices)
	return t, err
}
