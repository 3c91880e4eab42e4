package linear

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// Options describe a model and how to fit it. Only Family is required.
type Options struct {
	Family      Family
	NoIntercept bool
	// Standardize marks the features whose coefficients are penalised in units
	// of their column's standard deviation. Nil marks none.
	Standardize []bool
	// Factors multiply each feature's penalties, and 0 leaves it free. Nil is all ones.
	Factors []float64
	// Lower and Upper bound each feature's coefficients, in the data's own
	// units. They must allow 0, and may be infinite. Nil is no bound.
	Lower, Upper []float64
	// Delta is the residual at which [Huber] turns straight. By default it is
	// 1.345 times a robust standard deviation of the residuals.
	Delta float64
	// Impute lets NaN stand for a missing value, which takes its column's mean.
	Impute bool
	Solver Solver // defaults to [Auto]
	Tuning Tuning
	Seed   uint64 // for sampling rows; it changes the route and not the optimum
	// Settings has the tolerance on the relative gap. By default a small
	// unpenalised fit goes on to [optimize.RoundingFloor].
	Settings optimize.Settings
}

func (o Options) check(features int) error {
	if o.Standardize != nil && len(o.Standardize) != features {
		return fmt.Errorf("there are %d features and Standardize marks %d", features, len(o.Standardize))
	}
	if !(o.Delta >= 0 && o.Delta <= largest) {
		return fmt.Errorf("the Huber δ is %v, and it must be above 0 and at most %g", o.Delta, largest)
	}
	for _, list := range []struct {
		name     string
		values   []float64
		from, to float64
	}{{"penalty factor", o.Factors, 0, largest}, {"lower bound", o.Lower, math.Inf(-1), 0}, {"upper bound", o.Upper, 0, math.Inf(1)}} {
		if list.values != nil && len(list.values) != features {
			return fmt.Errorf("there are %d features and %d %ss", features, len(list.values), list.name)
		}
		for j, value := range list.values {
			if !(value >= list.from && value <= list.to) {
				return fmt.Errorf("the %s of feature %d is %v, and it must be from %v to %v", list.name, j, value, list.from, list.to)
			}
		}
	}
	return nil
}

// nonsmooth reports whether a fit is beyond the smooth solvers' proof.
func (o Options) nonsmooth(p Penalty) bool {
	return p.L1 > 0 || o.Lower != nil || o.Upper != nil || p.L2 > 0 && slices.Contains(o.Factors, 0) || o.Solver == ProxNewton
}

// A Penalty is L2/2·‖W‖² + L1·‖W‖₁: ridge, the lasso, or with both the elastic net.
type Penalty struct{ L1, L2 float64 }

func (p Penalty) check() error {
	for _, size := range []float64{p.L1, p.L2} {
		if !(size >= 0) || math.IsInf(size, 1) {
			return fmt.Errorf("the penalty is %v, and it must be finite and not negative", size)
		}
	}
	return nil
}

// A Family is a kind of model, named for its loss.
type Family string

// The families, and the targets that they take.
const (
	Logistic     Family = "logistic"   // log loss; 0 or 1
	Softmax      Family = "softmax"    // cross-entropy; classes numbered from 0
	LeastSquares Family = "linear"     // ½(z − y)²; any number
	Poisson      Family = "poisson"    // half the deviance, with mean exp(z); counts
	Huber        Family = "huber"      // ½(z − y)² up to a residual of δ, and straight beyond; any number
	SVM          Family = "svm"        // the squared hinge, max(0, 1 ∓ z)²; 0 or 1
	LogLinear    Family = "log-linear" // as Poisson, for amounts that are never negative in training
	Quantile     Family = "quantile"   // the pinball loss, of the median; any number

	// These minimise half their deviance.
	NegativeBinomial Family = "negbin"  // mean exp(z), and variance μ + αμ², where α is estimated; counts
	Gamma            Family = "gamma"   // mean exp(z); amounts above 0
	Tweedie          Family = "tweedie" // mean exp(z), and variance in proportion to μ^1.5; amounts of 0 or more
	Shares           Family = "shares"  // mean 1/(1 + exp(−z)); shares from 0 to 1, whose weights are their trials
)

// With gives a family its parameter: [Tweedie] a power from 1 to 2, [NegativeBinomial] an α of 0 or more,
// or [Quantile] a share between 0 and 1. The result is a name such as "tweedie(1.2)".
func (f Family) With(parameter float64) Family {
	return Family(family.NameWith(string(f.Base()), parameter))
}

// Base undoes [Family.With].
func (f Family) Base() Family {
	base, _, _ := strings.Cut(string(f), "(")
	return Family(base)
}

// Parameter returns the name and value of the family's parameter. The name is "" if it has none.
func (f Family) Parameter() (name string, value float64) {
	if p := family.Of(f).Parameter; p != nil {
		return p.Name, p.Value
	}
	return "", 0
}

// Families lists them all.
func Families() []Family {
	return lists.Map(family.All, func(f *family.Family) Family { return Family(f.Name) })
}

func (f Family) check() error {
	if family.Of(f).NewLoss == nil {
		return fmt.Errorf("there is no model %q; there are %v", f, Families())
	}
	return nil
}

// Classifies reports whether the family's targets are classes.
func (f Family) Classifies() bool { return family.Of(f).Link.Classifies() }

// Respond turns finite scores, so many to a row, into predictions in place. The error is a [RowError].
func (f Family) Respond(scores []float64, width int) ([]float64, error) {
	if row := family.Of(f).Link.Invert(scores, width); row >= 0 {
		return nil, &RowError{Row: row, Cause: tooLarge}
	}
	return scores, nil
}

const tooLarge = "the prediction is too large for float64"
