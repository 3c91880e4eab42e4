package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

func (a *app) graphCommand() *cobra.Command {
	var f graphFlags
	command := &cobra.Command{
		Use:   "graph DATA...",
		Short: "Find which columns depend on each other directly",
		Long: fmt.Sprintf(`Find which numeric columns of DATA depend on each other, given all the rest.

For their correlation matrix S, the graphical lasso minimises

    tr(SΘ) − log det Θ + l1 · Σ|Θᵢⱼ|, over i ≠ j

and the nonzero entries of the precision matrix Θ are the edges. Unless you give
--l1, the extended BIC or, with --cv, cross-validation chooses it. DATA may have
up to %d columns, and fewer rows than columns.`, graph.MaxVariables),
		Example: `  nadir graph returns.csv --edges edges.csv --dot graph.dot
  nadir graph genes.npy --l1 0.5 --precision theta.npy
  nadir graph returns.csv --cv time:5
  nadir graph correlations.csv --covariance --rows 250`,
		Args:    arguments("DATA..."),
		PreRunE: func(command *cobra.Command, _ []string) error { return f.resolve(command.Flags()) },
		RunE:    a.action(func(ctx context.Context, args []string) error { return a.graph(ctx, args, f) }),
	}
	f.add(command)
	command.Flags().BoolVar(&a.json, "json", false, "print the outcome as JSON")
	return command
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

	l1     float64
	fixed  bool // l1 was given
	gamma  float64
	cv     string
	scheme *validate.Scheme // nil for the extended BIC
	seed   uint64
}

func (f *graphFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.Float64Var(&f.l1, "l1", 0, "a fixed `PENALTY`; the larger, the fewer edges")
	flags.Float64Var(&f.gamma, "ebic-gamma", 0.5, "the extended BIC's `GAMMA`, from 0 to 1; the larger, the fewer edges")
	flags.StringVar(&f.cv, "cv", "", "choose the penalty by held-out likelihood, under a `SCHEME` such as kfold:5")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed `N` for dealing folds")
	flags.BoolVar(&f.standardize, "standardize", false, "take the correlation for S (default)")
	flags.BoolVar(&o.NoStandardize, "no-standardize", false, "take the covariance for S")

	f.files.add(flags)
	flags.IntVar(&f.top, "top", 15, "print the `N` strongest edges")

	flags.BoolVar(&f.covariance, "covariance", false, "DATA is a covariance or correlation matrix")
	flags.IntVar(&f.rows, "rows", 0, "the `N` rows that the matrix came from, to choose the penalty by")
	flags.StringSliceVar(&f.features, "features", nil, "use only the columns `A,B`")
	flags.StringSliceVar(&f.drop, "drop", nil, "leave out the columns `A,B`")
	f.input.addFlags(command, false)

	flags.Float64Var(&o.Tol, "tol", 0, "stop when the gap for each variable is proven to be at most `T` (default 1e-9)")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000)")
	command.MarkFlagsMutuallyExclusive("standardize", "no-standardize")
	command.MarkFlagsMutuallyExclusive("l1", "cv", "ebic-gamma")
}

func (f *graphFlags) resolve(flags *pflag.FlagSet) error {
	o := &f.options
	f.fixed = flags.Changed("l1")
	if flags.Changed("standardize") {
		o.NoStandardize = !f.standardize
	}
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	if flags.Changed("cv") {
		scheme, err := validate.ParseScheme(f.cv)
		if err != nil {
			return fmt.Errorf("--cv: %w", err)
		}
		f.scheme = &scheme
	}
	return errors.Join(
		require(f.l1 >= 0 && !math.IsInf(f.l1, 1), "--l1 must be a finite number, 0 or more"),
		require(f.gamma >= 0 && f.gamma <= 1, "--ebic-gamma must be from 0 to 1"),
		require(f.top >= 0, "--top cannot be negative"),
		require(!flags.Changed("rows") || f.covariance && f.rows >= 2, "--rows goes with --covariance, and must be at least 2"),
		require(!f.covariance || f.fixed || f.rows > 0, "--covariance needs --l1, or --rows to choose it by"),
		require(!f.covariance || f.scheme == nil && len(f.features)+len(f.drop) == 0, "--cv, --features and --drop need rows of data, not --covariance"),
		require(o.Tol >= 0 && o.Tol < 1, "--tol must be at least 0 and below 1"),
		require(!flags.Changed("max-iterations") || o.MaxIterations > 0, "--max-iterations must be at least 1"),
		f.files.resolve(flags),
	)
}

func (a *app) graph(ctx context.Context, names []string, f graphFlags) error {
	if err := a.checkDestinations(names, f.files.destinations()...); err != nil {
		return err
	}
	data, err := a.readVariables(ctx, names, f)
	if err != nil {
		return err
	}
	f.options.Progress = a.progress.say
	r := graphReport{data: data, flags: f}
	if !f.fixed {
		r.choice, err = guarded(data.rows, func() (*graphChoice, error) { return choosePenalty(ctx, data, f) })
		if err != nil {
			return err
		}
		f.l1 = r.choice.L1()
	}
	var outcome error
	if r.graph, outcome = graph.Fit(ctx, data.Covariance, f.l1, f.options); r.graph == nil {
		return outcome
	}
	a.progress.say("saving")
	var unsaved error
	r.saved, unsaved = f.files.save(ctx, r.graph)
	if a.json {
		err = a.printJSON(r.summary())
	} else {
		err = a.print(r.page())
	}
	return errors.Join(unsaved, err, outcome)
}

// A graphChoice is how the penalty was chosen.
type graphChoice struct {
	By string `json:"by"`
	graph.Curve
}

func choosePenalty(ctx context.Context, data *graphData, f graphFlags) (*graphChoice, error) {
	choice := &graphChoice{By: fmt.Sprintf("extended BIC (gamma = %v)", f.gamma)}
	var criterion graph.Criterion = graph.EBIC{Gamma: f.gamma}
	if f.scheme != nil {
		splits, err := data.scheme.Split(data.toSplit)
		if err != nil {
			return nil, err
		}
		criterion, choice.By = graph.CrossValidation{Splits: splits}, data.scheme.Describe(len(splits))
	}
	var err error
	choice.Curve, err = graph.Choose(ctx, data.Covariance, criterion, f.options)
	return choice, err
}
