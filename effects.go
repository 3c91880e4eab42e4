package nadir

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/explain"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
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

// Explain splits the score of every row of t among the model's [Model.Effects].
// It reads t as [Model.Predict] does, and leaves to that the notes and the refusal of an empty column.
func (m *Model) Explain(ctx context.Context, t *table.Table) (*effect.Explanation, error) {
	return guarded(ctx, t, Options{}, func(ctx context.Context) (*effect.Explanation, error) {
		switch {
		case m.linear() == nil:
			return nil, errors.New("a network's score is not a sum of effects, so only a linear model can be explained")
		case t == nil:
			return nil, errNoTable
		}
		x, offsets, _, err := m.schema.Encode(t.WithContext(ctx))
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

// noteExcesses counts the cells of some rows that lie beyond the model's ranges.
func (m *Model) noteExcesses(ctx context.Context, t *table.Table, x matrix.Matrix) (notes table.Notes) {
	if m.Additive() == nil {
		return nil
	}
	for _, e := range explain.Excesses(ctx, m.Additive(), m.schema.Encoding, x) {
		if e.Cells > 0 {
			cell, limit := e.Texts()
			notes = append(notes, table.Note{
				Column: e.Axis.Name, Cells: e.Cells, Where: t.Where(e.Row), Limited: true, First: cell, TakenFor: limit,
			})
		}
	}
	return notes
}

// The kinds of remark on a model with terms.
const (
	Limited table.RemarkKind = "limited"  // some cells lay far from the rest of their column, and were limited
	Codes   table.RemarkKind = "codes"    // some far values were repeated, and were taken for codes and not amounts
	LogLink table.RemarkKind = "log_link" // the fit chose [linear.LogLinear] over least squares
)

// reviewTerms measures the effects of a model with terms, and remarks on what the search decided.
func (f *fitting) reviewTerms(ctx context.Context) {
	m := f.model
	if sample, _ := f.rows.Sample(explain.SampleRows, nil, f.options.Seed); len(sample.Data.Y) > 0 {
		m.summaries = m.parts().Measure(sample.Data.X, sample.Weights)
	}
	if m.Family() == linear.LogLinear && f.options.Model != linear.LogLinear {
		m.remark(LogLink, nil, "A log link predicted held-out rows better, so effects multiply. To have them add, set %s to linear.",
			option.Model)
	}
	f.remarkOnRanges(ctx)
}

// remarkOnRanges says which cells the lines did not take as they were.
func (f *fitting) remarkOnRanges(ctx context.Context) {
	m := f.model
	var limited, counts, coded, codes []string
	for _, e := range explain.Excesses(context.WithoutCancel(ctx), m.Additive(), m.schema.Encoding, f.rows.Data.X) {
		if cells := f.rows.Total(e.Cells); cells > 0 {
			limited, counts = append(limited, e.Axis.Name), append(counts, fmt.Sprintf("%d in %s", cells, e.Axis.Name))
		}
		if e.Codes != nil {
			values := strings.Join(lists.Map(e.Codes, e.Axis.Format), " and ")
			coded, codes = append(coded, e.Axis.Name), append(codes, values+" in "+e.Axis.Name)
		}
	}
	if coded != nil {
		m.remark(Codes, coded, "Values that repeat far from the rest were taken for codes, each with its own effect: %s.",
			lists.Brief(codes))
	}
	if limited != nil {
		m.remark(Limited, limited, "Cells far from the rest of their column were limited, so that they cannot spoil the fit: %s.",
			lists.Brief(counts))
	}
}
