package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// graphData is the numeric columns of a file, and what became of the others.
type graphData struct {
	*graph.Covariance
	rows    *table.Table // which cross-validation reads again
	leftOut []table.Decision
	scheme  validate.Scheme // of cross-validation, if there is any
	toSplit validate.Rows
}

func (a *app) readVariables(ctx context.Context, files []string, f graphFlags) (*graphData, error) {
	t, err := a.read(ctx, files, f.input)
	if err != nil {
		return nil, err
	}
	a.progress.say("finding the correlations")
	return guarded(t, func() (*graphData, error) { return variablesOf(ctx, t, f) })
}

func variablesOf(ctx context.Context, t *table.Table, f graphFlags) (_ *graphData, err error) {
	data, options := &graphData{rows: t}, table.Options{Features: f.features, Drop: f.drop}
	if f.scheme != nil && f.scheme.Kind == validate.Grouped {
		if data.toSplit.Groups, err = groupsBy(t, f.scheme.Column); err != nil {
			return nil, err
		}
		options.Reserved = []string{f.scheme.Column}
	}
	x, names, err := data.choose(ctx, t, options)
	switch {
	case err != nil:
		return nil, err
	case len(names) < 2:
		return nil, fmt.Errorf("%s has %s, and a graph needs at least 2", t.Source(), count(len(names), "numeric column"))
	case f.covariance:
		data.Covariance, err = graph.FromMatrix(x, names, f.rows)
	default:
		data.Covariance, err = graph.FromRows(ctx, x, names)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Source(), err)
	}
	if f.scheme != nil {
		data.scheme, data.toSplit.Count, data.toSplit.Seed = *f.scheme, t.Rows(), f.seed
		err = data.findTimesOrCopies(ctx, x)
	}
	return data, err
}

// findTimesOrCopies learns what the scheme needs, to hold rows out as fit and cv do.
func (d *graphData) findTimesOrCopies(ctx context.Context, x matrix.Matrix) (err error) {
	switch {
	case d.scheme.Deals():
		d.toSplit.Copies, _, err = screen.Rows{X: x, Y: make([]float64, d.rows.Rows())}.Copies(ctx)
	case d.scheme.Kind == validate.TimeOrdered:
		if d.scheme.Column, err = d.rows.TimeColumn(d.scheme.Column, ""); d.scheme.Column != "" {
			d.toSplit.Times, err = d.rows.Times(d.scheme.Column)
		}
	}
	return err
}

// choose returns the numeric columns, and notes the rest as left out.
func (d *graphData) choose(ctx context.Context, t *table.Table, o table.Options) (x matrix.Matrix, names []string, err error) {
	encoding, decisions, err := table.Learn(t.WithContext(ctx), o)
	if err != nil {
		return nil, nil, err
	}
	if x = t.Matrix(); x != nil {
		for _, label := range t.Columns() {
			d.leftOut = append(d.leftOut, table.Decision{Column: label.Name(), Kind: table.Dropped})
		}
		return x, encoding.Names(), nil
	}
	for _, decision := range decisions {
		switch {
		case decision.Kind == table.Number:
			names = append(names, decision.Column)
		case decision.Kind != table.Dropped && slices.Contains(o.Features, decision.Column):
			return nil, nil, fmt.Errorf("column %q holds text, and a graph takes only numbers", decision.Column)
		default:
			d.leftOut = append(d.leftOut, decision)
		}
	}
	x, err = numbersOf(ctx, t, names)
	return x, names, err
}

// numbersOf copies some columns into a matrix, with NaN for a missing cell.
func numbersOf(ctx context.Context, t *table.Table, names []string) (matrix.Matrix, error) {
	values := make([]float64, t.Rows()*len(names))
	for j, name := range names {
		column, err := t.Find(name)
		if err != nil {
			return nil, err
		}
		cells, err := column.Floats()
		if err != nil {
			return nil, err
		}
		for i, cell := range cells {
			values[i*len(names)+j] = cell
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return matrix.NewDense(t.Rows(), len(names), values)
}

// groupsBy numbers the distinct cells of a column, as fit and cv do.
func groupsBy(t *table.Table, name string) ([]int, error) {
	column, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	groups := column.ClassIndices(column.Classes())
	if row := slices.Index(groups, -1); row >= 0 {
		return nil, fmt.Errorf("%s has no group in column %q", t.Where(row), column.Name())
	}
	return groups, nil
}
