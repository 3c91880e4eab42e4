package nadir

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// Validate refuses values that are out of range and options that contradict each other. It needs no data,
// and [Fit] and its siblings begin with it. Its error joins an [*option.Error] for each rule that is broken.
func (o Options) Validate() error { return o.ValidateGiven(func(option.Name) bool { return false }) }

// ValidateGiven is [Options.Validate] for a front end that knows which options its user gave. For those, zero
// does not stand for the default, and one that [Fit] would ignore is refused, such as a step size for L-BFGS.
// [CrossValidate] always has a use for Scheme and Metric, so for it do not count them as given.
func (o Options) ValidateGiven(given func(option.Name) bool) error {
	r := &rules{given: given}
	o.checkPenalty(r)
	o.checkByName(r)
	o.checkTerms(r)
	oneOf(r, option.Model, o.Model, append(linear.Families(), Amounts, neural.Autoencoder, neural.ICA))
	o.checkLoss(r)
	o.checkDeciding(r)
	o.checkArchitecture(r)
	o.checkNetwork(r)
	o.checkSolving(r)
	o.checkValidating(r)
	r.ifGiven(option.CheckpointEvery, given(option.Checkpoint), "%s goes with %s", option.CheckpointEvery, option.Checkpoint)
	r.inRange(option.CheckpointEvery, o.CheckpointEvery.Seconds(), o.CheckpointEvery > 0, "above 0")
	r.require(o.Threads >= 0, "%s must be 0 or more", option.Threads)
	return r.err()
}

func (o Options) checkLoss(r *rules) {
	r.inRange(option.Delta, o.Delta, o.Delta > 0 && !math.IsInf(o.Delta, 1), "a finite number above 0")
	r.inRange(option.Power, o.Power, o.Power >= 1 && o.Power <= 2, "from 1 to 2")
	r.require(o.Power == 0 || o.Model == linear.Tweedie, "%s goes with %s tweedie", option.Power, option.Model)
	r.share(option.Quantile, o.Quantile)
	r.require(o.Quantile == 0 || o.Model == linear.Quantile, "%s goes with %s quantile", option.Quantile, option.Model)
	r.require(o.Exposure == "" || o.Offset == "", "%s and %s cannot go together; put both in one column", option.Exposure, option.Offset)
}

func (o Options) checkPenalty(r *rules) {
	l1, l2 := o.given().L1, o.given().L2
	r.require(l1 >= 0 && !math.IsInf(l1, 1), "%s must be a finite number, 0 or more", option.L1)
	r.require(l2 >= 0 && !math.IsInf(l2, 1), "%s must be a finite number, 0 or more", option.L2)
	r.inRange(option.Mix, o.Mix, o.Mix > 0 && o.Mix <= 1, "above 0 and at most 1")
	r.require(len(o.Reference) == 0 || o.unpenalised(),
		"%s goes with %s, since under a penalty every level has a coefficient", option.Reference, option.NoPenalty)
	if o.fixesPenalty() {
		search := []option.Name{option.Rule, option.Mix, option.KeepPath, option.PathLength, option.PathRatio}
		r.require(!slices.ContainsFunc(search, r.given),
			"%s, %s and the %s options choose the penalty, so they cannot go with a fixed one",
			option.Rule, option.Mix, option.KeepPath)
		r.ifGiven(option.Factors, l1+l2 > 0 || len(o.Factors) == 0, "%s needs a penalty to multiply", option.Factors)
	}
}

// checkByName checks the values that are given for each feature or class.
func (o Options) checkByName(r *rules) {
	for _, name := range slices.Sorted(maps.Keys(o.Factors)) {
		factor := o.Factors[name]
		r.require(factor >= 0 && !math.IsInf(factor, 1),
			"%s: the penalty factor of %s is %v, and it must be finite and not negative", option.Factors, name, factor)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Bounds)) {
		b := o.Bounds[name]
		r.require(b.Lower <= 0 && b.Upper >= 0,
			"%s: the bounds of %s are %v and %v, and they must allow 0; put a known part of the score in %s",
			option.Bounds, name, b.Lower, b.Upper, option.Offset)
	}
	for _, label := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		weight := o.ClassWeights[label]
		r.require(weight > 0 && !math.IsInf(weight, 1),
			"%s: the weight of class %s is %v, and it must be finite and above 0", option.ClassWeights, label, weight)
	}
}

// checkArchitecture refuses the first option that the kind of model cannot take.
func (o Options) checkArchitecture(r *rules) {
	switch reconstructs := neural.Reconstructs(o.Model); {
	case !o.Neural() && (o.Activation != "" || o.AllRows):
		r.refuse("%s and %s are for a network; give its layers with %s", option.Activation, option.AllRows, option.Hidden)
	case !reconstructs && (o.Sparsity != "" || o.SparsityWeight != 0 || o.SparsityRate != 0):
		r.refuse("the %s options are for %s autoencoder or rica", option.Sparsity, option.Model)
	case !o.Neural():
	case reconstructs && o.Target != "":
		r.refuse("an autoencoder has no target; to leave a column out, name it in %s", option.Drop)
	case reconstructs && o.Offset != "":
		r.refuse("an autoencoder has no score to add %s to", option.Offset)
	case reconstructs && o.Exposure != "":
		r.refuse("an autoencoder has no prediction for %s to multiply", option.Exposure)
	case o.Mix > 0 || o.given().L1 != 0:
		r.refuse("a network takes no L1 penalty; its weight decay is %s", option.L2)
	case len(o.Factors)+len(o.Bounds) > 0:
		r.refuse("a network has no coefficient for a feature, so it takes no %s or %s", option.Factors, option.Bounds)
	case o.NoIntercept:
		r.refuse("a network always has biases, so it cannot take %s", option.NoIntercept)
	case o.PathLength != 0 || o.PathRatio != 0 || o.OneStandardError || o.KeepPath:
		r.refuse("a network's penalty is not chosen along a path; give it with %s, and compare values with %s",
			option.L2, option.CrossValidate)
	case o.Solver == linear.DualCD || o.Solver == linear.ProxNewton:
		r.refuse("%s is only for linear models; for a network try adam, lbfgs or gauss-newton", o.Solver)
	}
}

func (o Options) checkNetwork(r *rules) {
	r.require(len(o.Hidden) == 0 || slices.Min(o.Hidden) > 0, "%s needs at least 1 unit in each layer", option.Hidden)
	oneOf(r, option.Activation, o.Activation, neural.Activations())
	oneOf(r, option.Sparsity, o.Sparsity, neural.Sparsities())
	r.positive(option.SparsityWeight, o.SparsityWeight)
	r.ifGiven(option.SparsityWeight, o.Sparsity != neural.NoSparsity, "%s none has no weight", option.Sparsity)
	r.share(option.SparsityRate, o.SparsityRate)
	kl := o.Sparsity == neural.KL || o.Sparsity == "" && o.Model == neural.Autoencoder
	r.ifGiven(option.SparsityRate, kl || !neural.Reconstructs(o.Model), "%s goes with %s kl", option.SparsityRate, option.Sparsity)
	r.ifGiven(option.Metric, !o.Neural(), "%s chooses the penalty, and a network's is not chosen", option.Metric)
}

// solver returns the one that the tuning is for.
func (o Options) solver() linear.Solver {
	solver := cmp.Or(o.Solver, linear.Auto)
	if o.Neural() && solver == linear.Auto {
		return linear.Adam
	}
	return solver
}

// stopsEarly reports whether a fit holds rows out to stop by, if it has enough.
func (o Options) stopsEarly() bool {
	return o.EarlyStopping > 0 || o.Neural() && !o.AllRows && (o.solver() == linear.Adam || o.solver() == linear.SGD)
}

func (o Options) checkSolving(r *rules) {
	solver := o.solver()
	if r.given(option.Solver) && o.Solver == "" {
		solver = ""
	}
	r.broken = append(r.broken, o.ValidateSolvers(r.given, option.Solver, solver))
	if !o.AllRows {
		r.share(option.EarlyStopping, o.EarlyStopping)
	}
	r.ifGiven(option.Patience, o.stopsEarly(), "%s goes with %s", option.Patience, option.EarlyStopping)
}

func (o Options) checkValidating(r *rules) {
	const fixed = "%s chooses the penalty, so it cannot go with a fixed one"
	oneOf(r, option.Metric, o.Metric, validate.Metrics())
	r.ifGiven(option.Metric, !o.fixesPenalty(), fixed, option.Metric)
	switch { // under a fixed penalty, a scheme can only say which rows stop the fit
	case !r.given(option.Scheme) || o.choosesPenalty():
	case o.stopsEarly():
		r.require(!o.Scheme.Deals() && o.Scheme.Count == 0,
			"with %s, %s can only be time, time:COL or group:COL, with no number", option.EarlyStopping, option.Scheme)
	case o.Neural():
		r.refuse("%s chooses the penalty, and a network's is not chosen; to score this fit, use %s",
			option.Scheme, option.CrossValidate)
	default:
		r.refuse(fixed+"; to score this fit, use %s", option.Scheme, option.CrossValidate)
	}
	r.require(o.Cluster == "" || !slices.Contains([]validate.Kind{validate.HoldOut, validate.Shuffled, validate.Exhaustive}, o.Scheme.Kind),
		"%s %s would part the groups of %s; use kfold:K", option.Scheme, o.Scheme.Kind, option.Cluster)
	r.count(option.PathLength, o.PathLength)
	r.share(option.PathRatio, o.PathRatio)
	r.inRange(option.Folds, float64(o.Folds), o.Folds >= 2, "at least 2")
	r.ifGiven(option.Folds, o.choosesPenalty(), fixed, option.Folds)
}

var sampledSolvers = []linear.Solver{"subsampled-newton", "subsampled-lbfgs", "dynamic-newton"}

// tunings says which solvers read each parameter of [linear.Tuning].
var tunings = []struct {
	name    option.Name
	solvers []linear.Solver
}{
	{option.Step, []linear.Solver{"gd", "momentum", "nesterov", "sgd", "adam", "svrg"}},
	{option.Momentum, []linear.Solver{"momentum", "nesterov", "adam"}},
	{option.BatchSize, []linear.Solver{"sgd", "adam", "svrg"}},
	{option.Epochs, []linear.Solver{"sgd", "adam", "svrg"}},
	{option.Schedule, []linear.Solver{"sgd", "adam"}},
	{option.Average, []linear.Solver{"sgd", "adam"}},
	{option.Share, append(sampledSolvers, "orthant-newton", "hessian-free")},
	{option.CGSteps, append(sampledSolvers, "orthant-newton", "hessian-free", "newton-cg", "gauss-newton")},
	{option.Forcing, []linear.Solver{"newton-cg", "gauss-newton"}},
	{option.Nonconvex, []linear.Solver{"newton-cg"}},
	{option.VarianceStop, sampledSolvers},
	{option.Memory, []linear.Solver{"lbfgs", "subsampled-lbfgs", "owlqn"}},
}

// ValidateSolvers is the part of [Options.ValidateGiven] that concerns the solver, for a run of
// several solvers or on a function that is no model. The option named by choice chose them.
func (s Solving) ValidateSolvers(given func(option.Name) bool, choice option.Name, solvers ...linear.Solver) error {
	for _, solver := range solvers {
		if !slices.Contains(linear.Solvers(), solver) {
			return option.Errorf(notAChoice, choice, lists.Join(linear.Solvers()), solver)
		}
	}
	r := &rules{given: given, ignored: map[option.Name]bool{}}
	for _, t := range tunings {
		read := slices.ContainsFunc(solvers, func(solver linear.Solver) bool { return slices.Contains(t.solvers, solver) })
		if r.ignored[t.name] = !read; !read && given(t.name) {
			return option.Errorf("%s is only for %s %s", t.name, choice, lists.Join(t.solvers))
		}
	}
	r.require(s.Tol >= 0 && s.Tol < 1, "%s must be at least 0 and below 1", option.Tol)
	r.count(option.MaxIterations, s.MaxIterations)
	r.positive(option.MinChange, s.MinChange)
	r.positive(option.MinGradient, s.MinGradient)
	if !math.IsInf(s.MaxPasses, 1) || given(option.MaxPasses) { // a program may write no limit so
		r.positive(option.MaxPasses, s.MaxPasses)
	}
	r.positive(option.MaxTime, s.MaxTime.Seconds())
	r.count(option.Patience, s.Patience)

	t := s.Tuning
	r.positive(option.Step, t.Step)
	r.inRange(option.Momentum, t.Momentum, t.Momentum >= 0 && t.Momentum < 1, "at least 0 and below 1")
	r.count(option.BatchSize, t.BatchSize)
	r.count(option.Epochs, t.Epochs)
	oneOf(r, option.Schedule, t.Schedule, optimize.Schedules())
	r.inRange(option.Share, t.Share, t.Share > 0 && t.Share <= 1, "above 0 and at most 1")
	r.count(option.CGSteps, t.CGSteps)
	r.count(option.Memory, t.Memory)
	return r.err()
}

// rules collects what is wrong with some options.
type rules struct {
	given   func(option.Name) bool // on purpose, so that zero is a value and not the default
	ignored map[option.Name]bool   // these may have any value
	broken  []error
}

func (r *rules) err() error { return errors.Join(r.broken...) }

func (r *rules) refuse(format string, args ...any) {
	r.broken = append(r.broken, option.Errorf(format, args...))
}

func (r *rules) require(holds bool, format string, args ...any) {
	if !holds {
		r.refuse(format, args...)
	}
}

// ifGiven is a rule for an option that the fit would otherwise ignore.
func (r *rules) ifGiven(name option.Name, holds bool, format string, args ...any) {
	r.require(holds || !r.given(name), format, args...)
}

// inRange is a rule for a number whose zero stands for its default.
func (r *rules) inRange(name option.Name, value float64, holds bool, must string) {
	r.require(holds || value == 0 && !r.given(name) || r.ignored[name], "%s must be %s", name, must)
}

func (r *rules) positive(name option.Name, value float64) {
	r.inRange(name, value, value > 0 && !math.IsInf(value, 1), "above 0 and finite")
}

func (r *rules) share(name option.Name, value float64) {
	r.inRange(name, value, value > 0 && value < 1, "between 0 and 1")
}

func (r *rules) count(name option.Name, value int) {
	r.inRange(name, float64(value), value > 0, "at least 1")
}

// oneOf is a rule for a name, which is empty for the default.
func oneOf[T ~string](r *rules, name option.Name, value T, choices []T) {
	holds := value == "" || slices.Contains(choices, value) || r.ignored[name]
	r.require(holds, notAChoice, name, lists.Join(choices), value)
}

const notAChoice = "%s takes one of %s, not %q"
