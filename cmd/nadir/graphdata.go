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

// A graphResult is what the graph command finds, in the order that it does.
type graphResult struct {
	flags      graphFlags
	leftOut    []table.Decision
	covariance *graph.Covariance
	choice     *graphChoice // nil for a fixed penalty
	graph      *graph.Graph
	saved      []string
}

// A graphChoice is how the penalty was chosen.
type graphChoice struct {
	By string `json:"by"`
	graph.Curve
}

// prepare does the work that reads the table: it finds the covariance, and chooses the penalty unless that is fixed.
func (r *graphResult) prepare(ctx context.Context, t *table.Table) error {
	f := r.flags
	x, names, err := r.numericColumns(ctx, t)
	switch {
	case err != nil:
		return err
	case len(names) < 2:
		return fmt.Errorf("%s has %s, and a graph needs at least 2", t.Source(), count(len(names), "numeric column"))
	case f.covariance:
		r.covariance, err = graph.FromMatrix(x, names, f.rows)
	default:
		r.covariance, err = graph.FromRows(ctx, x, names)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Source(), err)
	}
	if f.fixed {
		return nil
	}
	r.choice = &graphChoice{By: fmt.Sprintf("extended BIC (gamma = %v)", f.gamma)}
	var criterion graph.Criterion = graph.EBIC{Gamma: f.gamma}
	if f.crossValidate {
		splits, err := f.split(ctx, t, x)
		if err != nil {
			return err
		}
		criterion, r.choice.By = graph.CrossValidation{Splits: splits}, f.scheme.Describe(len(splits))
	}
	r.choice.Curve, err = graph.Choose(ctx, r.covariance, criterion, f.options)
	return err
}

// split holds rows out as fit and cv do. It gives a scheme in time order the name of its column.
func (f *graphFlags) split(ctx context.Context, t *table.Table, x matrix.Matrix) (_ []validate.Split, err error) {
	s, rows := &f.scheme, validate.Rows{Count: t.Rows(), Seed: f.seed}
	switch {
	case s.Deals():
		rows.Copies, _, err = screen.Rows{X: x, Y: make([]float64, t.Rows())}.Copies(ctx)
	case s.Kind == validate.Grouped:
		rows.Groups, err = groupsBy(t, s.Column)
	case s.Kind == validate.TimeOrdered:
		if s.Column, err = t.TimeColumn(s.Column, ""); s.Column != "" {
			rows.Times, err = t.Times(s.Column)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.Split(rows)
}

// numericColumns returns the variables of the graph, and notes the other columns as left out.
func (r *graphResult) numericColumns(ctx context.Context, t *table.Table) (x matrix.Matrix, names []string, err error) {
	o := table.Options{Features: r.flags.features, Drop: r.flags.drop}
	if r.flags.scheme.Kind == validate.Grouped {
		o.Reserved = []string{r.flags.scheme.Column}
	}
	encoding, decisions, err := table.Learn(t.WithContext(ctx), o)
	if err != nil {
		return nil, nil, err
	}
	if x = t.Matrix(); x != nil {
		for _, label := range t.Columns() {
			r.leftOut = append(r.leftOut, table.Decision{Column: label.Name(), Kind: table.Dropped})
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
			r.leftOut = append(r.leftOut, decision)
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
