package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

type graphCommand struct {
	*app
	options        graph.Options
	input          input
	files          graphFiles
	features, drop []string
	covariance     bool
	standardize    bool
	rows, top      int

	l1            float64
	fixed         bool // l1 was given
	gamma         float64
	crossValidate bool // instead of using the extended BIC
	scheme        validate.Scheme
	seed          uint64
}

func (c *graphCommand) define(command *cobra.Command) {
	command.Use = "graph DATA..."
	command.Short = "Find which columns depend on each other directly"
	command.Long = fmt.Sprintf(`Find which numeric columns of DATA depend on each other, given all the rest.

For their correlation matrix S, the graphical lasso minimises

    tr(SΘ) − log det Θ + l1 · Σ|Θᵢⱼ|, over i ≠ j

and the nonzero entries of the precision matrix Θ are the edges. Unless you give
--l1, the extended BIC or, with --cv, cross-validation chooses it. DATA may have
up to %d columns, and fewer rows than columns.`, graph.MaxVariables)
	command.Example = `  nadir graph returns.csv --edges edges.csv --dot graph.dot
  nadir graph genes.npy --l1 0.5 --precision theta.npy
  nadir graph returns.csv --cv time:5
  nadir graph correlations.csv --covariance --rows 250`

	flags, o := command.Flags(), &c.options
	flags.SortFlags = false
	flags.Float64Var(&c.l1, "l1", 0, "a fixed `PENALTY`; the larger, the fewer edges")
	flags.Float64Var(&c.gamma, "ebic-gamma", 0.5, "the extended BIC's `GAMMA`, from 0 to 1; the larger, the fewer edges")
	flags.String("cv", "", "choose the penalty by held-out likelihood, under a `SCHEME` such as kfold:5")
	flags.Uint64Var(&c.seed, "seed", 0, "the seed `N` for dealing folds")
	flags.BoolVar(&c.standardize, "standardize", false, "take the correlation for S (default)")
	flags.BoolVar(&o.NoStandardize, "no-standardize", false, "take the covariance for S")

	c.files.edges.addFlag(flags, "edges", "write every edge to a CSV `FILE`")
	c.files.dot.addFlag(flags, "dot", "write the graph to a Graphviz `FILE`")
	c.files.precision.addFlag(flags, "precision", "write the matrix Θ to a .npy or .csv `FILE`")
	flags.IntVar(&c.top, "top", 15, "print the `N` strongest edges")

	flags.BoolVar(&c.covariance, "covariance", false, "DATA is a covariance or correlation matrix")
	flags.IntVar(&c.rows, "rows", 0, "the `N` rows that the matrix came from, to choose the penalty by")
	flags.StringSliceVar(&c.features, "features", nil, "use only the columns `A,B`")
	flags.StringSliceVar(&c.drop, "drop", nil, "leave out the columns `A,B`")
	c.input.addFlags(command, false)

	flags.Float64Var(&o.Tol, "tol", 0, "stop when the gap for each variable is proven to be at most `T` (default 1e-9)")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000)")
	command.MarkFlagsMutuallyExclusive("standardize", "no-standardize")
	command.MarkFlagsMutuallyExclusive("l1", "cv", "ebic-gamma")
	flags.BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

func (c *graphCommand) resolve(command *cobra.Command, _ []string) error {
	flags, o := command.Flags(), &c.options
	c.fixed, c.crossValidate = flags.Changed("l1"), flags.Changed("cv")
	if flags.Changed("standardize") {
		o.NoStandardize = !c.standardize
	}
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	if err := resolveScheme(flags, &c.scheme); err != nil {
		return err
	}
	return errors.Join(
		require(c.l1 >= 0 && !math.IsInf(c.l1, 1), "--l1 must be a finite number, 0 or more"),
		require(c.gamma >= 0 && c.gamma <= 1, "--ebic-gamma must be from 0 to 1"),
		require(c.top >= 0, "--top cannot be negative"),
		require(!flags.Changed("rows") || c.covariance && c.rows >= 2, "--rows goes with --covariance, and must be at least 2"),
		require(!c.covariance || c.fixed || c.rows > 0, "--covariance needs --l1, or --rows to choose it by"),
		require(!c.covariance || !c.crossValidate && len(c.features)+len(c.drop) == 0,
			"--cv, --features and --drop need rows of data, not --covariance"),
		require(o.Tol >= 0 && o.Tol < 1, "--tol must be at least 0 and below 1"),
		require(!flags.Changed("max-iterations") || o.MaxIterations > 0, "--max-iterations must be at least 1"),
		c.files.resolve(flags),
	)
}

func (c *graphCommand) run(ctx context.Context, names []string) error {
	if err := c.checkDestinations(names, c.files.destinations()...); err != nil {
		return err
	}
	data, err := c.read(ctx, names, c.input)
	if err != nil {
		return err
	}
	c.progress.say("finding the correlations")
	c.options.Progress = c.progress.say
	r := graphResult{flags: c}
	if err := data.Guard(func() error { return r.prepare(ctx, data) }); err != nil {
		return err
	}
	if r.choice != nil {
		c.l1 = r.choice.L1()
	}
	var outcome, unsaved error
	if r.graph, outcome = graph.Fit(ctx, r.covariance, c.l1, c.options); r.graph == nil {
		return outcome
	}
	c.progress.say("saving")
	r.saved, unsaved = c.files.save(ctx, r.graph)
	return errors.Join(unsaved, c.print(r.object(), r.describe), outcome)
}

// A graphResult is what the graph command finds, in the order that it does.
type graphResult struct {
	flags      *graphCommand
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
func (c *graphCommand) split(ctx context.Context, t *table.Table, x matrix.Matrix) (_ []validate.Split, err error) {
	s, rows := &c.scheme, validate.Rows{Count: t.Rows(), Seed: c.seed}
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
