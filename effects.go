package nadir

import (
	"context"
	"errors"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/explain"
	"github.com/nadir/nadir/table"
)

// Effects lists what each column, cycle of a date and pair of columns adds to the score, the most important first.
// It leaves out the columns that the model does not use, and is nil for a network.
func (m *Model) Effects() []effect.Effect {
	if m.linear() == nil {
		return nil
	}
	return m.parts().Effects()
}

// Explain splits the score of every row of t among the model's [Model.Effects]. It reads t as [Model.Predict] does.
func (m *Model) Explain(ctx context.Context, t *table.Table) (*effect.Explanation, error) {
	return guarded(ctx, t, Options{}, func(ctx context.Context) (*effect.Explanation, error) {
		switch {
		case m.linear() == nil:
			return nil, errors.New("a network's score is not a sum of effects, so only a linear model can be explained")
		case t == nil:
			return nil, errNoTable
		}
		x, offsets, notes, err := m.schema.Encode(t.WithContext(ctx))
		if err == nil {
			err = m.checkFilled(t, notes)
		}
		if err != nil {
			return nil, err
		}
		e, err := m.parts().Explain(ctx, x, offsets)
		return e, m.schema.Locate(t, err)
	})
}

// parts takes a linear model apart.
func (m *Model) parts() *explain.Model {
	whole := m.Additive()
	if whole == nil {
		whole = &additive.Model{Lines: m.linear()}
	}
	parts := explain.New(whole, m.schema.Encoding, m.deviation)
	if m.summaries != nil {
		_ = parts.Restore(m.summaries) // they were measured on this model, or checked when it was read
	}
	return parts
}

// reviewTerms measures the effects of a model with terms.
func (f *fitting) reviewTerms(ctx context.Context) {
	m := f.model
	if sample, _ := f.rows.Sample(explain.SampleRows, nil, f.options.Seed); len(sample.Data.Y) > 0 {
		m.summaries = m.parts().Measure(sample.Data.X, sample.Weights)
	}
}
