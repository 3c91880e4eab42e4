// Package family holds all that differs between kinds of model: the loss, the link, the targets that it takes,
// its metrics and its likelihood. Other packages ask a [Family] for a property, and never compare its name.
package family

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/validate"
)

// All is the table of families, in the order that users see them.
var All = []*Family{
	&logistic,
	&softmax,
	&squares,
	&poisson,
	&negbin,
	&gamma,
	&tweedie,
	&binomial,
	&huber,
	&pinball,
	&hinge,
	&loglinear,
}

// A Family is a kind of model. It is never changed.
type Family struct {
	Name   string // in options and model files; see [Parameter]
	Title  string // of a report
	Domain Domain
	Link   Link
	// Trains is the part of the Domain that it can be fitted to, if that is not all.
	Trains *Domain
	// Parameter is nil unless the loss has one.
	Parameter *Parameter
	// NewLoss returns the loss on targets that are in the domain.
	NewLoss func(Targets, Params) (Loss, error)
	// HasDelta says that the loss reads [Params.Delta].
	HasDelta bool

	// Metrics lists what predictions can be scored by, in the order to read them.
	Metrics []validate.Metric
	// FoldMetrics are those that score each fold in a search for the penalty. The first chooses it.
	FoldMetrics []validate.Metric
	// Deviance is the [validate.Predictions.UnitDeviance] of its predictions.
	Deviance func(score, y float64) float64

	// Quantile is the one that it predicts, or zero if it predicts a mean. Its loss is then a [*Pinball].
	Quantile float64
	// Threshold is the [validate.Predictions.Threshold] of its predictions. See [Family.At].
	Threshold float64

	// Likelihood is nil if the loss is not one. The model then has no standard errors.
	Likelihood *Likelihood
	// Gaussian says that the loss is the squared residual, which has R², HC1 and leave-one-out in closed form.
	Gaussian bool
}

// Params are the options that a loss depends on.
type Params struct {
	Intercept bool
	Delta     float64 // zero to learn it
}

// none stands for a name that is not in the table, such as an autoencoder's.
var none = Family{Domain: reals}

// Of returns the family of that name. If there is none, the result has no link, loss or metrics.
func Of[Name ~string](name Name) *Family {
	base, _, given := strings.Cut(string(name), "(")
	for _, f := range All {
		switch {
		case f.Name != base:
		case given:
			return f.parse(string(name))
		default:
			return f
		}
	}
	return &none
}

// At returns the family with a threshold.
func (f *Family) At(threshold float64) *Family {
	if threshold == f.Threshold {
		return f
	}
	at := *f
	at.Threshold = threshold
	return &at
}

// MetricsFor returns the Metrics, and with two classes those that are for the second.
func (f *Family) MetricsFor(classes int) []validate.Metric {
	metrics := slices.Clone(f.Metrics)
	if classes == 2 {
		metrics = append(metrics, validate.AveragePrecision, validate.F1)
	}
	if classes == 2 && f.Link.Probabilities() {
		metrics = append(metrics, validate.Brier)
	}
	return metrics
}

// Fits returns the targets that the family can be fitted to.
func (f *Family) Fits() *Domain { return cmp.Or(f.Trains, &f.Domain) }

// Predictions puts scores, from [Link.LayOut], beside the truth.
func (f *Family) Predictions(scores, y, weights []float64) validate.Predictions {
	if f.Link.Logarithmic() {
		return validate.Predictions{Logs: scores, Y: y, Weights: weights, UnitDeviance: f.Deviance, Threshold: f.Threshold}
	}
	if f.Link == Share {
		return validate.Predictions{Logs: lists.Map(scores, logSigmoid), Y: y, Weights: weights, UnitDeviance: f.Deviance}
	}
	return validate.Predictions{Values: scores, Y: y, Weights: weights, Quantile: f.Quantile}
}

// A Domain is the targets that a family takes.
type Domain struct {
	Least, Most float64
	Whole       bool
	// For errors, Rule states the domain, and Noun names one target if they are numbers.
	Rule, Noun string
	// Wider names the family to suggest for a target outside it.
	Wider string
}

var reals = Domain{Least: math.Inf(-1), Most: math.Inf(1)}

// Excludes reports whether y is a number outside the domain.
func (d *Domain) Excludes(y float64) bool {
	return y < d.Least || y > d.Most || d.Whole && y != math.Trunc(y)
}

// Taker names the nearest wider family that takes all the targets, or returns "".
func (d *Domain) Taker(y []float64) string {
	if wider := &Of(d.Wider).Domain; slices.ContainsFunc(y, wider.Excludes) {
		return wider.Taker(y)
	}
	return d.Wider
}

// A Likelihood is what standard errors and tests need to know of a family whose loss is half its deviance.
type Likelihood struct {
	// Log returns the log-likelihood of so many cases, given their mean loss.
	// It is nil if that is just the loss, as it is for classes, which a perfect fit is certain of.
	// It returns NaN if the law has no density in closed form.
	Log func(t Targets, cases, loss float64) float64
	// Variance is that of a number with this mean, up to the dispersion, and Deviation is its root in words.
	// It is nil for classes, and if it does not depend on the mean.
	Variance  func(mean float64) float64
	Deviation string
	// Dispersed says that the dispersion is estimated, so that tests are t and F. Otherwise it is 1.
	Dispersed bool
	// Trials says that a row is one observation, the mean of as many trials as it has cases.
	Trials bool
	// Law names the distribution, if its targets can vary more than it allows.
	Law string
	// Ratio names the exponential of a coefficient, if that has a meaning.
	Ratio string
}

// Varies reports whether the targets are numbers whose variance depends on their mean.
func (l *Likelihood) Varies() bool { return l != nil && l.Variance != nil }
