package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

type graphCommand struct {
	*app
	graphFlags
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

// graphFlags is the command line of graph.
type graphFlags struct {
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

func (f *graphFlags) resolve(command *cobra.Command, _ []string) error {
	flags, o := command.Flags(), &f.options
	f.fixed, f.crossValidate = flags.Changed("l1"), flags.Changed("cv")
	if flags.Changed("standardize") {
		o.NoStandardize = !f.standardize
	}
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	if err := resolveScheme(flags, &f.scheme); err != nil {
		return err
	}
	return errors.Join(
		require(f.l1 >= 0 && !math.IsInf(f.l1, 1), "--l1 must be a finite number, 0 or more"),
		require(f.gamma >= 0 && f.gamma <= 1, "--ebic-gamma must be from 0 to 1"),
		require(f.top >= 0, "--top cannot be negative"),
		require(!flags.Changed("rows") || f.covariance && f.rows >= 2, "--rows goes with --covariance, and must be at least 2"),
		require(!f.covariance || f.fixed || f.rows > 0, "--covariance needs --l1, or --rows to choose it by"),
		require(!f.covariance || !f.crossValidate && len(f.features)+len(f.drop) == 0,
			"--cv, --features and --drop need rows of data, not --covariance"),
		require(o.Tol >= 0 && o.Tol < 1, "--tol must be at least 0 and below 1"),
		require(!flags.Changed("max-iterations") || o.MaxIterations > 0, "--max-iterations must be at least 1"),
		f.files.resolve(flags),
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
	r := graphResult{flags: c.graphFlags}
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
