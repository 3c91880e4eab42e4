package nadir

import (
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
)

// Options say what to fit. Columns are given by name, or by number from 1.
// Only Target is required, and only for a table of named columns.
type Options struct {
	Target string
	Offset string // a column added to the score as it is
	// Weights is a column that says how much each row matters, in any unit. A row is held out whole,
	// and standard errors are the sandwich's.
	Weights string
	// Counts is a column that says how many independent cases each row stands for. Folds deal the cases out.
	Counts string

	Features    []string // use only these columns
	Drop        []string // leave these out
	Categorical []string // take these for categories, however they look

	// Model is chosen from the target if it is empty. It may also be one of package neural's autoencoders.
	Model       linear.Family
	NoIntercept bool
	Architecture

	Delta float64 // where Huber's loss turns straight; by default set from the residuals

	// ClassWeights multiply the weights of each class's rows, by its label.
	// Balanced first gives every class the same total weight.
	ClassWeights map[string]float64
	Balanced     bool

	// L1 and L2 fix the penalties, as in new(0.01), and if one is given the other
	// is zero. If both are nil, cross-validation chooses.
	L1, L2 *float64
	// Mix is L1's share of the penalty that is chosen: 0 for ridge, 1 for the
	// lasso, and between them the elastic net.
	Mix float64
	// Factors multiply features' penalties, and 0 leaves one free. Bounds limit
	// their coefficients. A key names a feature, a column for all its features,
	// or is [EveryFeature]; the narrowest applies.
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

	// Progress, if set, is told in a few words what the fit is doing.
	Progress func(doing string)
}
