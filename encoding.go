package nadir

import (
	"errors"
	"slices"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// learnEncoding decides how columns become features, and returns the rows that
// can be used with it. An unpenalised fit takes complete rows only, because
// imputing would bias its coefficients.
func (m *Model) learnEncoding(t *table.Table, o Options) (*table.Table, error) {
	choices := table.Options{
		Features: o.Features, Drop: o.Drop, Categorical: o.Categorical, NoIntercept: o.NoIntercept,
		Reserved:    slices.DeleteFunc(append(o.reserved(), m.target, m.weights, m.counts, m.offset), func(name string) bool { return name == "" }),
		Unpenalised: !o.Neural() && o.fixesPenalty() && m.training.L1 == 0 && m.training.L2 == 0,
	}
	learn := func(t *table.Table) (decisions []table.Decision, err error) {
		if choices.Weights, err = m.rowWeights(t); err == nil { // the rows were chosen by them, so no rank fails here
			m.encoding, decisions, err = table.Learn(t, choices)
		}
		return decisions, err
	}
	var err error
	if m.training.Columns, err = learn(t); err != nil {
		return nil, err
	}
	if m.encoding.Len() == 0 && len(m.encoding.Fields) == 0 {
		return t, m.withNoFeatures(o)
	}
	if !choices.Unpenalised {
		return t, nil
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
	_, err = learn(t)
	return t, err
}

// widthOf returns how many features a field gives.
func widthOf(field table.Field) int { return (&table.Encoding{Fields: []table.Field{field}}).Len() }

// withNoFeatures says that the model is the intercept, or refuses one that has none.
func (m *Model) withNoFeatures(o Options) error {
	const cause = "no column is left to learn from"
	var advice option.Text
	usable := func(d table.Decision) bool { return d.Kind == table.Identifier || d.Kind == table.FreeText }
	if i := slices.IndexFunc(m.training.Columns, usable); i >= 0 {
		d := m.training.Columns[i]
		advice = option.Sprintf("; %q was left out (%s), so name it in %s to use it", d.Column, d.Kind, option.Features)
	}
	switch {
	case o.Neural():
		return option.Errorf("%s, and a network needs an input%s", cause, advice)
	case o.NoIntercept:
		return option.Errorf("%s, and %s leaves nothing to fit%s", cause, option.NoIntercept, advice)
	}
	m.remark(InterceptOnly, nil, "The model is the intercept alone, because %s.", cause)
	return nil
}

// aloneInALevel lists the rows that no other shares a level with. A model fitted without
// such a row gives it the other levels' mean effect, and not an indicator with no effect.
func (t *task) aloneInALevel() (rows []int) {
	for _, field := range t.model.encoding.Fields {
		if field.Shares == nil {
			continue
		}
		column, _ := t.table.Find(field.Name) // the encoding was learned from it
		levels, sizes := column.ClassIndices(field.Levels), map[int]int{}
		for _, level := range levels {
			sizes[level]++
		}
		for row, level := range levels {
			if sizes[level] == 1 {
				rows = append(rows, row)
			}
		}
	}
	return rows
}
