package nadir

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// Options say what to fit. Columns are given by name, or by number from 1.
// Only Target is required, and only for a table of named columns.
type Options struct {
	Target string
	Offset string // a column added to the score as it is
	// Exposure is a column of times at risk or the like, to which the prediction is in proportion. It needs a log link.
	Exposure string
	// Weights is a column that says how much each row matters, in any unit. A row is held out whole,
	// and standard errors are the sandwich's.
	Weights string
	// Counts is a column that says how many independent cases each row stands for. Folds deal the cases out.
	Counts string
	// Cluster is a column of groups whose rows depend on each other. Standard errors allow for that, and a group is held
	// out whole. It is a feature too only if Features or Categorical names it.
	Cluster string

	Features    []string // use only these columns
	Drop        []string // leave these out
	Categorical []string // take these for categories, however they look
	Text        []string // read these as words; unless the terms are [Lines], free text need not be named
	// Add has formulas such as "log(income)" or "age*region", each of which gives a feature after the others, or one
	// for each level of a category that it multiplies. They may use columns that Features and Drop leave out.
	Add []string
	// Reference gives some categories, by column, the level that an unpenalised fit measures the others from.
	Reference map[string]string

	// Model is chosen from the target if it is empty. It may also be [Amounts], or one of package neural's autoencoders.
	Model       linear.Family
	NoIntercept bool
	Shaping
	Architecture

	Delta    float64 // where Huber's loss turns straight; by default set from the residuals
	Power    float64 // of [linear.Tweedie], from 1 to 2; by default 1.5
	Quantile float64 // of [linear.Quantile], between 0 and 1; by default the median

	// ClassWeights multiply the weights of each class's rows, by its label.
	// Balanced first gives every class the same total weight.
	ClassWeights map[string]float64
	Balanced     bool
	Deciding

	// L1 and L2 fix the penalties, as in new(0.01), and if one is given the other
	// is zero. If both are nil, cross-validation chooses.
	L1, L2 *float64
	// Mix is L1's share of the penalty that is chosen: 0 for ridge, 1 for the
	// lasso, and between them the elastic net.
	Mix float64
	// Factors multiply features' penalties, and 0 leaves one free. Bounds limit
	// their coefficients. A key names a feature, a column for all its features,
	// or is [EveryFeature]; the most specific applies.
	Factors map[string]float64
	Bounds  map[string]Interval
	// Standardize penalises a numeric coefficient times its column's standard
	// deviation. If nil, it is on for named columns and off for a matrix.
	Standardize *bool

	Validating
	PathLength int     // with PathRatio, replaces the search for the penalty by a fixed grid
	PathRatio  float64 // the grid's smallest penalty over its largest
	// OneStandardError chooses the largest penalty that scores within a standard error of the best.
	OneStandardError bool
	// KeepPath also fits all the rows under every penalty tried, for [Model.Path].
	KeepPath bool

	Solving
	Seed uint64

	// Init, if set, is where the fit starts: a model of the same kind and classes. Features
	// are matched by name, and new ones start at zero. No fold or split starts from it.
	Init *Model
	Checkpointing

	// Ranks, if set, are processes that fit one model together. Each passes the same options
	// and its own share of the rows, as from read.Share, and all get the same model or
	// the same error. Only rank 0's Checkpoint is used.
	Ranks *cluster.Group

	// Threads is the most goroutines that the work keeps busy at once. Zero uses all the cores. It changes no result.
	Threads int

	// Observe, if set, is told how far the work has got, one call at a time. Progress is told the same in words.
	Observe  func(Event)
	Progress func(doing string)
}

// Architecture makes a model a network. [neural.Options] has the details and the defaults.
//
// A network's L2 is not cross-validated, and defaults to [neural.L2For].
// It trains with Adam and stops early, unless [Solving] says otherwise.
type Architecture struct {
	// Hidden has the units in each hidden layer. An autoencoder has one
	// layer, by default of half as many units as features, and at most 64.
	Hidden     []int
	Activation neural.Activation

	// These are for the models [neural.Autoencoder] and [neural.ICA], which take no target.
	Sparsity                     neural.Sparsity
	SparsityWeight, SparsityRate float64

	// AllRows holds no rows out, so that training does not stop early.
	AllRows bool
}

// Neural reports whether the options are for a network or an autoencoder.
func (o Options) Neural() bool { return len(o.Hidden) > 0 || neural.Reconstructs(o.Model) }

// Validating says how to score a model on rows that it has not seen.
type Validating struct {
	// Scheme holds out the rows that choose the penalty or, in [CrossValidate],
	// those that score the whole fit. By default it is stratified K-fold. Time
	// order is that of the scheme's column, or else of the table's one column of dates, or else of the rows.
	Scheme validate.Scheme
	// Folds is the K that chooses the penalty, unless Scheme gives it. It
	// defaults to 10, or fewer for large data, and to 5 in time order.
	Folds int
	// Metric chooses the penalty. By default it is the model's own loss.
	Metric validate.Metric
}

// Solving says how to reach the optimum, and when to stop.
type Solving struct {
	Solver        linear.Solver
	Tuning        linear.Tuning
	Tol           float64 // on the relative gap; defaults to 1e-9
	MaxIterations int     // defaults to 10,000
	// Plain turns preconditioning off, for a method as the textbook has it.
	Plain bool

	// These rules end a fit as [optimize.Stopped]. Each is off unless it is set; see [optimize.Settings].
	MinChange, MinGradient, MaxPasses float64
	MaxTime                           time.Duration

	// EarlyStopping is a share of the rows to hold out. The fit, whose penalty must be fixed, stops
	// when their loss has not fallen for Patience iterations (10 by default), and keeps the best model.
	// A network has defaults of its own for both.
	EarlyStopping float64
	Patience      int

	// Trace, if set, sees the start and every iteration of each run on all the
	// training rows, and nothing of the folds. It must not change X.
	Trace func(optimize.Result)
}

// Settings returns the choices of when to stop.
func (s Solving) Settings(seed uint64) optimize.Settings {
	return optimize.Settings{
		Tol: s.Tol, MaxIterations: s.MaxIterations, Plain: s.Plain, Seed: seed, Trace: s.Trace,
		MinChange: s.MinChange, MinGradient: s.MinGradient, MaxPasses: s.MaxPasses, MaxTime: s.MaxTime,
	}
}

// EveryFeature is the key in [Options.Factors] and [Options.Bounds] for the features that no other names.
const EveryFeature = dataset.EveryFeature

// An Interval bounds a coefficient. It must hold 0, and either end may be infinite.
type Interval struct{ Lower, Upper float64 }

// MarshalJSON writes a pair, with null for an infinite end.
func (i Interval) MarshalJSON() ([]byte, error) {
	var ends [2]*float64
	for side, end := range []float64{i.Lower, i.Upper} {
		if !math.IsInf(end, 0) {
			ends[side] = &end
		}
	}
	return json.Marshal(ends)
}

// UnmarshalJSON reads what [Interval.MarshalJSON] wrote.
func (i *Interval) UnmarshalJSON(text []byte) error {
	var ends [2]*float64
	err := json.Unmarshal(text, &ends)
	*i = Interval{*cmp.Or(ends[0], new(math.Inf(-1))), *cmp.Or(ends[1], new(math.Inf(1)))}
	return err
}

func (o Options) fixesPenalty() bool { return o.L1 != nil || o.L2 != nil }

func (o Options) unpenalised() bool {
	return !o.Neural() && o.fixesPenalty() && o.given() == linear.Penalty{}
}

// scheme returns the options' own, made to keep any clusters whole.
func (o Options) scheme() validate.Scheme {
	if o.Cluster != "" && o.Scheme.Deals() {
		return validate.Scheme{Kind: validate.Grouped, Column: o.Cluster, Count: o.Scheme.Count}
	}
	return o.Scheme
}

func (o Options) choosesPenalty() bool { return !o.fixesPenalty() && !o.Neural() }

// given returns the penalty that the options fix, which is zero if they do not.
func (o Options) given() linear.Penalty {
	return linear.Penalty{L1: *cmp.Or(o.L1, new(0.0)), L2: *cmp.Or(o.L2, new(0.0))}
}

// penalty is [Options.given], or else the default weight decay of a network on some rows.
func (o Options) penalty(rows *dataset.Set) linear.Penalty {
	if o.Neural() && o.L2 == nil {
		return linear.Penalty{L2: neural.L2For(rows.Family, rows.Share.Total)}
	}
	return o.given()
}

// family returns the model's, with its parameter, or "" if the target is to decide.
func (o Options) family() linear.Family {
	switch {
	case o.Model == Amounts && o.Exposure != "":
		return linear.LogLinear
	case o.Model == Amounts:
		return linear.LeastSquares
	case o.Power != 0 || o.Quantile != 0:
		return o.Model.With(cmp.Or(o.Power, o.Quantile))
	}
	return o.Model
}

func (o Options) forDataset() dataset.Options {
	features := table.Options{
		Features: o.Features, Drop: o.Drop, Categorical: o.Categorical, NoIntercept: o.NoIntercept,
		Text: o.Text, FindText: o.mayFindTerms(), Add: o.Add,
		Unpenalised: o.unpenalised(), Reference: o.Reference,
	}
	if o.Scheme.Kind == validate.Grouped && o.Scheme.Column != o.Cluster {
		features.Reserved = []string{o.Scheme.Column}
	}
	if o.Cluster != "" && !slices.Contains(slices.Concat(o.Features, o.Categorical), o.Cluster) {
		features.Reserved = append(features.Reserved, o.Cluster)
	}
	return dataset.Options{
		Family: o.family(), Network: o.Neural(), Features: features, Ranks: o.Ranks,
		Columns: dataset.Columns{
			Target: o.Target, Weights: o.Weights, Counts: o.Counts, Offset: cmp.Or(o.Exposure, o.Offset), Exposure: o.Exposure != "",
		},
	}
}
