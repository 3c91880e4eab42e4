package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// fitFlags are the flags that fit shares with cv, compare and diagnose. Once resolved, options holds all that they say.
type fitFlags struct {
	monotone []string
	options  nadir.Options
	input    input
	penalty  penaltyFlags
	output   string

	classWeights, references   []string
	standardize, noStandardize bool
}

func (f *fitFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&o.Target, "target", "", "the column `COL` to predict, by name or by number from 1")
	flags.StringVarP(&f.output, "output", "o", "model.json", "where to save the `MODEL`")
	flags.StringVar((*string)(&o.Model), "model", "",
		"`NAME`: "+lists.Join(linear.Families())+", autoencoder or rica (default: by the target)")
	flags.Float64Var(&o.Delta, "delta", 0, "the residual `D` at which huber turns straight (default: by a robust scale)")
	flags.Float64Var(&o.Power, "power", 0, "the power `P` of the mean that tweedie's variance follows, from 1 to 2 (default 1.5)")
	flags.Float64Var(&o.Quantile, "quantile", 0, "the share `Q` of targets that a quantile model's prediction is to lie above (default 0.5)")

	flags.IntSliceVar(&o.Hidden, "hidden", nil, "make it a network, with hidden layers of `N,M` units")
	flags.StringVar((*string)(&o.Activation), "activation", "", "the hidden layers' `NAME`: relu (default), tanh or sigmoid")
	flags.StringVar((*string)(&o.Sparsity), "sparsity", "", "the `PENALTY` on an autoencoder's codes: kl (default), l1 (default for rica) or none")
	flags.Float64Var(&o.SparsityWeight, "sparsity-weight", 0, "that penalty's weight `B` (default 0.1; 0.01 for an autoencoder under l1)")
	flags.Float64Var(&o.SparsityRate, "sparsity-rate", 0, "the mean activation `R` that kl aims at (default 0.1)")

	flags.StringSliceVar(&o.Features, "features", nil, "use only the columns `A,B`")
	flags.StringSliceVar(&o.Drop, "drop", nil, "leave out the columns `A,B`")
	flags.StringSliceVar(&o.Categorical, "categorical", nil, "take the columns `A,B` for categories")
	flags.StringVar(&o.Weights, "weights", "", "a column `COL` that says how much each row matters, in any unit")
	flags.StringVar(&o.Counts, "counts", "", "a column `COL` that says how many cases each row stands for")
	flags.StringSliceVar(&f.classWeights, "class-weights", nil, "`balanced`, or a weight for some classes, as in yes=5")
	flags.StringVar(&o.Positive, "positive", "", "the class `LABEL` that coefficients, the threshold and scores are for (default: the last)")
	flags.Func("threshold", "the least probability `P` at which that class is predicted, or f1 to choose it on held-out rows",
		func(text string) (err error) {
			if o.Threshold, o.ChooseThreshold = 0, text == "f1"; !o.ChooseThreshold {
				o.Threshold, err = strconv.ParseFloat(text, 64)
			}
			return require(err == nil, "it takes a probability, or f1")
		})
	flags.StringVar(&o.Cluster, "cluster", "", "a column `COL` of groups that standard errors allow for, and that are held out whole")
	flags.StringArrayVar(&f.references, "reference", nil, "the level that --penalty none measures a category from, as `COL=LEVEL`; may be repeated")
	flags.StringVar(&o.Offset, "offset", "", "a column `COL` added to the score as it is")
	flags.StringVar(&o.Exposure, "exposure", "", "a column `COL`, such as time at risk, that multiplies the prediction under a log link")
	f.input.addFlags(command, true)

	flags.Float64Var(&f.penalty.l2, "l2", 0, "a fixed L2 `PENALTY`, instead of cross-validating")
	flags.Float64Var(&f.penalty.l1, "l1", 0, "a fixed L1 `PENALTY`, which sets coefficients to zero")
	flags.StringVar(&f.penalty.kind, "penalty", "l2", "the `KIND` of penalty to choose: l2, l1, elastic or none")
	flags.Float64Var(&f.penalty.mix, "l1-ratio", 0.5, "L1's `SHARE` of an elastic penalty")
	flags.StringVar(&f.penalty.rule, "rule", "best", "the `RULE` that chooses: best, or 1se for the largest within one standard error")
	flags.StringSliceVar(&f.penalty.factors, "penalty-factors", nil, "multiply features' penalties, as in `A=0,B=2`; 0 leaves one free")
	flags.StringSliceVar(&f.penalty.bounds, "bounds", nil, "limit coefficients, as in `A=0:inf,B=-1:1`; * is every feature")
	addValidationFlags(flags, &o.Validating)
	flags.IntVar(&o.PathLength, "path-length", 0, "try `N` penalties, instead of searching")
	flags.Float64Var(&o.PathRatio, "path-ratio", 0, "try penalties down to `R` times the largest, instead of searching")
	flags.BoolVar(&f.standardize, "standardize", false, "penalise in standard deviations (default for tables)")
	flags.BoolVar(&f.noStandardize, "no-standardize", false, "penalise in the data's units (default for LIBSVM and .npy)")
	flags.BoolVar(&o.NoIntercept, "no-intercept", false, "fit no intercept")

	flags.StringVar((*string)(&o.Terms), "terms", "", "the `KIND` of terms to find: auto, curves (no pairs) or lines (default auto for a table)")
	flags.StringSliceVar(&o.Text, "text", nil, "read the columns `A,B` as words (default: free text, unless the terms are lines)")
	flags.StringArrayVar(&o.Add, "add", nil, "add the feature `FORMULA`, such as 'log(income)' or 'age*region'; may be repeated")
	flags.StringSliceVar(&f.monotone, "monotone", nil, "never let the prediction fall, or rise, with a column, as in `A=up,B=down`")

	addSolverFlags(flags, &o.Solving)
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for dealing folds and sampling rows")
	command.MarkFlagsMutuallyExclusive("standardize", "no-standardize")
}

func (f *fitFlags) resolve(flags *pflag.FlagSet) error {
	o := &f.options
	if flags.Changed("standardize") {
		o.Standardize = &f.standardize
	} else if flags.Changed("no-standardize") {
		o.Standardize = new(!f.noStandardize)
	}
	resolveZeros(flags, &o.Solving)
	o.AllRows = o.Neural() && flags.Changed("early-stopping") && o.EarlyStopping == 0
	choosesL2 := flags.Changed("penalty") && f.penalty.kind == "l2" && !flags.Changed("l2")
	if flags.Changed("penalty") && o.Terms == "" {
		o.Terms = nadir.Lines
	}
	var err error
	o.Monotone, err = assignments("--monotone takes COLUMN=up or COLUMN=down", f.monotone, func(text string) (additive.Direction, bool) {
		return additive.Direction(text), text == string(additive.Up) || text == string(additive.Down)
	})
	err = errors.Join(
		err,
		require(!flags.Changed("penalty") || o.Terms == nadir.Lines, "--penalty is for --terms lines; other terms find their own"),
		f.penalty.resolve(flags, o),
		f.resolveClassWeights(),
		f.resolveReferences(),
		require(!neural.Reconstructs(o.Model) || !flags.Changed("labels"), "an autoencoder has no target, so it takes no --labels"),
		require(!o.Neural() || !choosesL2, "a network's penalty is not chosen; give it with --l2"),
		resolveScheme(flags, &o.Scheme),
	)
	return errors.Join(err, o.ValidateGiven(given(flags)))
}

func (f *fitFlags) resolveClassWeights() (err error) {
	f.options.Balanced = slices.Contains(f.classWeights, "balanced")
	items := lists.Filter(f.classWeights, func(item string) bool { return item != "balanced" })
	const usage = "--class-weights takes balanced, or CLASS=WEIGHT with a weight above 0"
	f.options.ClassWeights, err = assignments(usage, items, func(text string) (float64, bool) {
		weight, ok := nonNegative(text)
		return weight, ok && weight > 0
	})
	return err
}

// resolveReferences cuts at the first =, since a level such as >=65 may have one too.
func (f *fitFlags) resolveReferences() error {
	f.options.Reference = map[string]string{}
	for _, item := range f.references {
		column, level, ok := strings.Cut(item, "=")
		if _, repeated := f.options.Reference[column]; !ok || column == "" || repeated {
			return fmt.Errorf("--reference takes COLUMN=LEVEL, once for each column, not %q", item)
		}
		f.options.Reference[column] = level
	}
	return nil
}

// addValidationFlags adds those that say how rows are held out and scored.
func addValidationFlags(flags *pflag.FlagSet, o *nadir.Validating) {
	flags.String("cv", "", "the `SCHEME` that holds rows out: kfold:K, plain:K, holdout:F, shuffle:N:F, leave-out:P, time:COL:K or group:COL:K (default kfold:10, fewer for large data)")
	flags.StringVar((*string)(&o.Metric), "metric", "", "the `METRIC` that chooses the penalty: "+lists.Join(validate.Metrics())+" (default: the model's loss)")
}

func resolveScheme(flags *pflag.FlagSet, scheme *validate.Scheme) (err error) {
	if !flags.Changed("cv") {
		return nil
	}
	if *scheme, err = validate.ParseScheme(flags.Lookup("cv").Value.String()); err != nil {
		return fmt.Errorf("--cv: %w", err)
	}
	return nil
}

var penaltyKinds, penaltyRules = []string{"l2", "l1", "elastic", "none"}, []string{"best", "1se"}

// penaltyFlags fix the penalty or say how to choose it, and limit the coefficients.
type penaltyFlags struct {
	l1, l2, mix     float64
	kind, rule      string
	factors, bounds []string
}

func (f *penaltyFlags) resolve(flags *pflag.FlagSet, o *nadir.Options) error {
	if f.kind == "none" || flags.Changed("l2") || flags.Changed("l1") {
		o.L1, o.L2 = &f.l1, &f.l2
	}
	o.Mix, o.OneStandardError = map[string]float64{"l1": 1, "elastic": f.mix}[f.kind], f.rule == "1se"
	if flags.Changed("l1-ratio") {
		o.Mix = f.mix
	}
	var badFactor, badBound error
	o.Factors, badFactor = assignments("--penalty-factors takes FEATURE=FACTOR with a factor of 0 or more",
		f.factors, nonNegative)
	o.Bounds, badBound = assignments("--bounds takes FEATURE=LOWER:UPPER with an interval that holds 0", f.bounds, intervalAroundZero)
	return errors.Join(
		oneOf("penalty", f.kind, penaltyKinds...),
		oneOf("rule", f.rule, penaltyRules...),
		require(f.kind == "elastic" || !flags.Changed("l1-ratio"), "--l1-ratio goes with --penalty elastic"),
		require(!flags.Changed("penalty") || f.l2 == 0 || f.kind == "l2" || f.kind == "elastic", "--penalty "+f.kind+" contradicts --l2"),
		require(!flags.Changed("penalty") || f.l1 == 0 || f.kind == "l1" || f.kind == "elastic", "--penalty "+f.kind+" contradicts --l1"),
		badFactor, badBound,
	)
}

// intervalAroundZero reads LOWER:UPPER, where an end that is left out is infinite.
func intervalAroundZero(text string) (nadir.Interval, bool) {
	from, to, ok := strings.Cut(text, ":")
	lower, badLower := strconv.ParseFloat(cmp.Or(from, "-inf"), 64)
	upper, badUpper := strconv.ParseFloat(cmp.Or(to, "inf"), 64)
	return nadir.Interval{Lower: lower, Upper: upper}, ok && badLower == nil && badUpper == nil && lower <= 0 && upper >= 0
}

// addSolverFlags adds those that choose the solver and say when it stops.
func addSolverFlags(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.StringVar((*string)(&o.Solver), "solver", string(linear.Auto), "`NAME`: "+lists.Join(linear.Solvers()))
	addTuningFlags(flags, o)
	flags.Float64Var(&o.Tol, "tol", 0, "stop when the relative gap is proven to be at most `T` (default 1e-9)")
	flags.Float64Var(&o.MinChange, "min-change", 0, "stop when an iteration changes the objective by at most `R` of itself")
	flags.Float64Var(&o.MinGradient, "min-gradient", 0, "stop when the gradient's norm is at most `G`")
	addBudgetFlags(flags, o)
	flags.Float64Var(&o.EarlyStopping, "early-stopping", 0, "hold out a `SHARE` of the rows, and stop when their loss no longer falls (a network's default is 0.1; 0 for none)")
	flags.IntVar(&o.Patience, "patience", 0, "wait `N` iterations for that loss to fall (default 10; up to 100 epochs for a network)")
}

func addBudgetFlags(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000, more for cheap ones)")
	flags.Float64Var(&o.MaxPasses, "max-passes", 0, "stop after `N` passes over the data")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "stop after a `TIME` such as 30s or 5m")
}

func addTuningFlags(flags *pflag.FlagSet, o *nadir.Solving) {
	t := &o.Tuning
	flags.BoolVar(&o.Plain, "no-precondition", false, "run the solver as the textbook has it")
	flags.Float64Var(&t.Step, "step", 0, "the step `SIZE` of a first-order solver (default: from the curvature; for adam 0.001 on a network, 0.03 on an autoencoder, 0.01 on rica)")
	flags.Float64Var(&t.Momentum, "momentum", 0, "the momentum `B` (default: from the curvature; 0.9 for adam)")
	flags.IntVar(&t.BatchSize, "batch-size", 0, "`N` rows in a mini-batch (default 32; up to 128 for a network)")
	flags.IntVar(&t.Epochs, "epochs", 0, "stop after `N` epochs of mini-batches (default 30 to 1000; no limit for svrg)")
	flags.StringVar((*string)(&t.Schedule), "schedule", "", "how the step falls, `NAME`: linear (default), constant, inverse or inverse-sqrt")
	flags.BoolVar(&t.Average, "average", false, "answer with a mean of the iterates of sgd or adam (default for a network's adam)")
	flags.Float64Var(&t.Share, "sample-share", 0, "the `SHARE` of the rows in a sampled Hessian (default 0.05, more if needed)")
	flags.IntVar(&t.CGSteps, "cg-steps", 0, "at most `N` CG steps for a Newton step (default 10 on a sample, else 250)")
	flags.Func("forcing", "how exactly newton-cg solves, `NAME`: adaptive (default), linear, superlinear or quadratic",
		choose(&t.Forcing, map[string]optimize.Forcing{
			"adaptive": optimize.Adaptive, "linear": optimize.Linear, "superlinear": optimize.Superlinear, "quadratic": optimize.Quadratic,
		}))
	flags.Func("nonconvex", "what newton-cg does at negative curvature, `NAME`: truncate (default) or shift",
		choose(&t.Nonconvex, map[string]optimize.Nonconvex{"truncate": optimize.Truncate, "shift": optimize.Shift}))
	flags.BoolVar(&t.VarianceStop, "variance-stop", false, "end CG within the sampled Hessian's own error")
	flags.IntVar(&t.Memory, "memory", 0, "`N` steps for L-BFGS to remember (default up to 20)")
}

// resolveZeros replaces a 0 that was given by a tiny value, since to the library 0 means the default.
func resolveZeros(flags *pflag.FlagSet, o *nadir.Solving) {
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	if flags.Changed("momentum") && o.Tuning.Momentum == 0 {
		o.Tuning.Momentum = math.SmallestNonzeroFloat64
	}
}
