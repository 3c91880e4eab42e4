package main

import (
	"context"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
)

// An explainer gives the columns of predict --explain.
type explainer struct {
	model *nadir.Model
	// rowsAtOnce bounds the memory, since each row has a number for every effect and class.
	rowsAtOnce int
}

func newExplainer(model *nadir.Model) *explainer {
	const mostCells = 1 << 21
	cells := (len(model.Effects()) + 1) * max(len(model.Classes()), 1)
	return &explainer{model, mostCells/cells + 1}
}

func (x *explainer) columns(ctx context.Context, rows *table.Table) (columns []outputColumn, err error) {
	e, err := x.model.Explain(ctx, rows)
	if err != nil {
		return nil, err
	}
	classes := x.model.Classes()
	for k, base := range e.Base {
		// The columns that are not terms keep their names, even if a term has one of those.
		taken := map[string]bool{"base": true, "offset": e.Offset != nil, "ceiling": e.Ceiling != nil}
		add := func(name string, number func(row int) float64) {
			if len(e.Base) > 1 {
				name += ":" + classes[k]
			}
			columns = append(columns, numberColumn("effect_"+name, number))
		}
		add("base", func(int) float64 { return base })
		for _, c := range e.Effects {
			for taken[c.Name] {
				c.Name += "_"
			}
			taken[c.Name] = true
			add(c.Name, func(row int) float64 { return c.Values[k][row] })
		}
		if e.Ceiling != nil {
			add("ceiling", func(row int) float64 { return e.Ceiling[row] })
		}
		if e.Offset != nil {
			add("offset", func(row int) float64 { return e.Offset[row] })
		}
	}
	return columns, nil
}
