// Package neural trains small dense networks and sparse autoencoders.
//
// With row weights s that sum to one, a network minimises
//
//	Σ sᵢ·loss(zᵢ, yᵢ)  +  l2/2 · ‖W‖²
//
// for any loss of package linear, where z is its last layer plus the offset and W
// is every weight but the biases. An autoencoder has codes h = σ(Wx + b), and minimises
//
//	Σ sᵢ·½‖σ(Wᵀhᵢ + c) − xᵢ‖²  +  β·S(h)  +  l2/2 · ‖W‖²
//
// Inputs and amounts are scaled first, so that no setting depends on their units.
//
// [Fit] trains with Adam and stops early. A [Function] is the objective as an
// [optimize.Problem] with exact Hessian and Gauss-Newton products, for any method.
// Neither is convex: [optimize.Converged] means stationary, and no more.
package neural

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// The families that reconstruct their input, and need no targets.
const (
	// Autoencoder maps each feature to [0, 1], and has sigmoid codes and outputs.
	Autoencoder linear.Family = "autoencoder"
	// ICA is reconstruction ICA (Le and others, 2011): centred features, codes Wx and outputs WᵀWx.
	ICA linear.Family = "rica"
)

// Reconstructs reports whether a family is [Autoencoder] or [ICA].
func Reconstructs(family linear.Family) bool { return family == Autoencoder || family == ICA }

// A Sparsity is a penalty S on an autoencoder's codes.
type Sparsity string

// The penalties. Each is summed over the units.
const (
	// KL is the divergence of a unit's mean over the rows from [Options.Rate]. It is the default of [Autoencoder].
	KL Sparsity = "kl"
	// SmoothL1 is the mean of √(h² + ε²) − ε, with ε = 0.01. It is the default of [ICA].
	SmoothL1   Sparsity = "l1"
	NoSparsity Sparsity = "none"
)

// Sparsities lists them all.
func Sparsities() []Sparsity { return []Sparsity{KL, SmoothL1, NoSparsity} }

const (
	// DefaultL2 is a weight decay that suits most data.
	DefaultL2 = 1e-4
	// DefaultHoldout is the share of the rows that [Fit] validates on.
	DefaultHoldout = 0.1
	// MaxWeights is the most weights and biases in a model.
	MaxWeights = 1 << 26
)

// Options describe a model and how to train it. Family and Hidden are required.
type Options struct {
	Family     linear.Family
	Hidden     []int      // the units in each hidden layer; an autoencoder has one layer
	Activation Activation // of a network's hidden layers; it defaults to [ReLU]
	L2         float64    // the weight decay; see [L2For]

	Sparsity Sparsity
	// SparsityWeight is β. It defaults to 0.1, or 0.01 for an [Autoencoder] under [SmoothL1].
	SparsityWeight float64
	// Rate is the mean activation that [KL] aims at. It defaults to 0.1.
	Rate float64

	// Standardize marks the features that get a scale of their own. The others
	// share one, as pixels or indicators should. Nil marks none.
	Standardize []bool
	Impute      bool    // lets NaN stand for a missing value, which takes its column's mean
	Delta       float64 // see [linear.Options]

	// Start is a model of the same shape to go on from. By default the weights are drawn from Seed.
	Start *Model
	// Seed also chooses the held-out rows and, unless Settings has its own, the batches.
	Seed uint64

	// Holdout is the share of the rows kept out of training, to stop early and choose the
	// best weights by. Under Adam and SGD it defaults to [DefaultHoldout] unless AllRows is
	// set or there are fewer than 100 rows. Other solvers hold out none by default.
	Holdout float64
	AllRows bool
	// Held lists the rows to hold out, in place of a random share.
	Held []int

	Solver linear.Solver // one of [optimize.Names]; it defaults to Adam
	Tuning optimize.Tuning
	// Settings.Trace sees every epoch or iteration, and [Function.Model] makes a model of its X.
	Settings optimize.Settings
}

// withDefaults checks the options, and fills in those that describe the model.
func (o Options) withDefaults() (Options, error) {
	if o.Solver == linear.Auto || o.Solver == "" {
		o.Solver = linear.Adam
	}
	switch o.Family {
	case Autoencoder:
		o.Activation, o.Sparsity = cmp.Or(o.Activation, Sigmoid), cmp.Or(o.Sparsity, KL)
		if o.Sparsity == SmoothL1 {
			o.SparsityWeight = cmp.Or(o.SparsityWeight, 0.01)
		}
	case ICA:
		o.Activation, o.Sparsity = cmp.Or(o.Activation, Identity), cmp.Or(o.Sparsity, SmoothL1)
	default:
		o.Activation, o.Sparsity = cmp.Or(o.Activation, ReLU), cmp.Or(o.Sparsity, NoSparsity)
	}
	o.SparsityWeight, o.Rate = cmp.Or(o.SparsityWeight, 0.1), cmp.Or(o.Rate, 0.1)
	return o, cmp.Or(checkKind(o.Family, o.Activation), o.check())
}

// checkKind refuses a family or an activation that does not exist, or a pair that does not.
func checkKind(family linear.Family, activation Activation) error {
	switch {
	case family == Autoencoder && activation != Sigmoid:
		return fmt.Errorf("an autoencoder's activation is the sigmoid, not %q", activation)
	case family == ICA && activation != Identity:
		return fmt.Errorf("reconstruction ICA is linear, and cannot have the activation %q", activation)
	case Reconstructs(family):
		return nil
	case !slices.Contains(linear.Families(), family.Base()):
		return fmt.Errorf("there is no model %q; there are %v", family, append(linear.Families(), Autoencoder, ICA))
	case !slices.Contains(Activations(), activation):
		return fmt.Errorf("there is no activation %q; there are %v", activation, Activations())
	}
	return nil
}

func (o Options) check() error {
	const largest = 1e30 // float32 must hold the penalties
	switch {
	case len(o.Hidden) == 0:
		return errors.New("a network needs a hidden layer")
	case slices.Min(o.Hidden) < 1 || slices.Max(o.Hidden) > MaxWeights:
		return fmt.Errorf("the hidden layers have %v units, and each needs from 1 to %d", o.Hidden, MaxWeights)
	case Reconstructs(o.Family) && len(o.Hidden) > 1:
		return fmt.Errorf("an autoencoder has one hidden layer, not %d", len(o.Hidden))
	case !slices.Contains(Sparsities(), o.Sparsity):
		return fmt.Errorf("there is no sparsity penalty %q; there are %v", o.Sparsity, Sparsities())
	case o.Sparsity != NoSparsity && !Reconstructs(o.Family):
		return errors.New("only an autoencoder takes a sparsity penalty")
	case o.Sparsity == KL && o.Family == ICA:
		return errors.New("the KL penalty needs codes between 0 and 1; reconstruction ICA takes l1 or none")
	case !(o.L2 >= 0 && o.L2 <= largest):
		return fmt.Errorf("the weight decay is %v, and it must be from 0 to %g", o.L2, largest)
	case !(o.SparsityWeight > 0 && o.SparsityWeight <= largest):
		return fmt.Errorf("the sparsity's weight is %v, and it must be above 0 and at most %g", o.SparsityWeight, largest)
	case !(o.Rate > 0 && o.Rate < 1):
		return fmt.Errorf("the mean activation to aim at is %v, and it must be between 0 and 1", o.Rate)
	case !(o.Holdout >= 0 && o.Holdout < 1):
		return fmt.Errorf("the held-out share is %v, and it must be at least 0 and below 1", o.Holdout)
	case (o.Holdout > 0 || o.Held != nil) && o.AllRows:
		return errors.New("training cannot both hold rows out and use them all")
	}
	return nil
}

// checkShape refuses a shape that is too large, or unlike that of the model to start from.
func (o Options) checkShape(s shape) error {
	if s.size() > MaxWeights {
		return fmt.Errorf("layers of sizes %v have %.0f weights, and the limit is %d", s.sizes, s.size(), MaxWeights)
	}
	m := o.Start
	if m == nil {
		return nil
	}
	switch err := m.Validate(); {
	case err != nil:
		return fmt.Errorf("the model to start from: %w", err)
	case m.Family.Base() != o.Family.Base() || m.Activation != o.Activation:
		return fmt.Errorf("the model to start from is %s with %s units, and this one is %s with %s units",
			m.Family, m.Activation, o.Family, o.Activation)
	case !slices.Equal(m.shape().sizes, s.sizes):
		return fmt.Errorf("the model to start from has layers of sizes %v, and this one has %v", m.shape().sizes, s.sizes)
	}
	return nil
}
