package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// Inference is the classical account of an unpenalised fit.
type Inference struct {
	// StdErr has a list for each output, of a value for each feature and then
	// one for the intercept at zero, if there is one. Softmax has a list for
	// each class after the first, for its contrast with the first.
	StdErr [][]float64 `json:"stderr"`
	// Robust is like StdErr, from the sandwich: HC1 for least squares, and otherwise HC0.
	Robust [][]float64 `json:"robust_stderr"`

	// Weighted says that the cases had unequal weights, which no likelihood accounts for.
	// StdErr is then the sandwich's too, and the deviances take the weights to average 1.
	Weighted bool `json:"weighted,omitempty"`

	Observations float64 `json:"observations"` // the cases
	Parameters   int     `json:"parameters"`   // the coefficients; not the variance of least squares
	// Deviance is the sum of squared residuals for least squares.
	Deviance float64 `json:"deviance"`
	// NullDeviance is that of the intercept alone, with any offset. It is 0 if there is no intercept.
	NullDeviance float64 `json:"null_deviance"`
	// Dispersion is Pearson's χ² per degree of freedom for Poisson, the
	// residual variance for least squares, and otherwise 0.
	Dispersion float64 `json:"dispersion"`
	// LogLikelihood is nil under weights, and for least squares with no residual beyond rounding, whose standard errors are 0.
	LogLikelihood *float64 `json:"log_likelihood"`
}

// Freedom returns the residual degrees of freedom.
func (i *Inference) Freedom() float64 { return i.Observations - float64(i.Parameters) }

// Criteria returns Akaike's and the Bayesian information criterion, or NaN if there is no likelihood.
func (i *Inference) Criteria() (aic, bic float64) {
	if i.LogLikelihood == nil {
		return math.NaN(), math.NaN()
	}
	misfit, k := -2**i.LogLikelihood, float64(i.Parameters)
	return misfit + 2*k, misfit + math.Log(i.Observations)*k
}

// A CollinearError lists features whose coefficients the data cannot tell apart.
type CollinearError struct{ Features []int }

func (e *CollinearError) Error() string {
	return fmt.Sprintf("features %v are constant or collinear", e.Features)
}

// Infer returns the inference for the result of a converged fit to data with no
// penalty, whose weights are counts of independent cases. The error says why there
// is none, and may be a [CollinearError].
func Infer(ctx context.Context, data Data, o Options, fit Result) (*Inference, error) {
	return infer(ctx, data, o, fit, &Inference{Observations: data.totalWeight()}, nil)
}

// InferWeighted is [Infer] for weights that only say how much a row matters, in any unit.
// Each row's weight is shared by as many cases as counts has for it, or if that is nil by one.
func InferWeighted(ctx context.Context, data Data, counts []float64, o Options, fit Result) (*Inference, error) {
	if counts == nil {
		counts = slices.Repeat([]float64{1}, len(data.Y))
	}
	if data.Ranks.Any(len(counts) != len(data.Y)) {
		return nil, fmt.Errorf("there are %d rows and %d counts", len(data.Y), len(counts))
	}
	if _, kept := data.counted(); kept != nil {
		counts = kernel.Pick(counts, kept)
	}
	return infer(ctx, data, o, fit, &Inference{Weighted: true, Observations: data.Ranks.Total(floats.Sum(counts))}, counts)
}

func infer(ctx context.Context, data Data, o Options, fit Result, inference *Inference, counts []float64) (*Inference, error) {
	if family.Of(o.Family).Likelihood == nil {
		return nil, fmt.Errorf("the %s loss is not a likelihood", o.Family)
	}
	o = Options{Family: o.Family, NoIntercept: o.NoIntercept, Impute: o.Impute}
	f, err := NewFitter(ctx, data, o)
	if err != nil {
		return nil, err
	}
	x, contrasts := f.objective.design, max(fit.Model.Width()-1, 1)
	inference.Parameters = x.Width() * contrasts
	if err := checkInferable(x, contrasts); err != nil {
		return nil, err
	}
	rows := fitted{family: family.Of(o.Family), width: fit.Model.Width()}
	rows.Data, _ = data.counted()
	for row, count := range counts {
		rows.caseWeights = append(rows.caseWeights, rows.Weights[row]*inference.Observations/count)
	}
	if rows.means, err = fit.Model.Predict(ctx, rows.X, rows.Offsets); data.Ranks.Any(err != nil) {
		return nil, data.Ranks.Agree(err)
	}
	c, err := f.covariance(ctx, rows)
	if err != nil {
		return nil, err
	}
	if err := inference.measureFit(ctx, rows, o, fit.Objective); err != nil {
		return nil, err
	}
	return inference, inference.measureErrors(ctx, c, rows.family)
}

func (d Data) totalWeight() (total float64) {
	if d.Weights == nil {
		return d.Ranks.Total(float64(len(d.Y)))
	}
	for _, weight := range d.Weights {
		total += weight
	}
	return d.Ranks.Total(total)
}

// checkInferable keeps the cost of the information matrix to that of a large fit.
func checkInferable(x *design.Design, contrasts int) error {
	const mostParameters, mostWork = 2000, 1e12
	switch k := float64(x.Width() * contrasts); {
	case k == 0:
		return errors.New("the model has no coefficients")
	case k > mostParameters:
		return fmt.Errorf("%.0f coefficients are past the limit of %d", k, mostParameters)
	case float64(x.AllRows())*k*k > mostWork:
		return fmt.Errorf("%d rows times the square of %.0f coefficients is past the limit of %g", x.AllRows(), k, mostWork)
	}
	return nil
}

// measureFit finds the deviances and the likelihood. Every objective is half the mean deviance.
func (i *Inference) measureFit(ctx context.Context, rows fitted, o Options, objective float64) error {
	if rows.family.Gaussian && 2*objective <= rows.roundingNoise() {
		objective = 0 // or a useless feature could test as significant, one rounding error against another
	}
	n := i.Observations
	i.Deviance = 2 * n * objective
	law := rows.family.Likelihood
	switch free := i.Freedom() > 0; {
	case law.Dispersed && !free:
		return fmt.Errorf("%g observations leave nothing to measure the noise by, after %d coefficients", n, i.Parameters)
	case rows.family.Gaussian:
		i.Dispersion = i.Deviance / i.Freedom()
	case law.Varies() && free:
		i.Dispersion = n * rows.pearson() / i.Freedom()
	}
	likelihood := -n * objective
	if law.Log != nil {
		likelihood = law.Log(rows.targets(), n, objective)
	}
	if !kernel.NotFinite(likelihood) && !i.Weighted {
		i.LogLikelihood = &likelihood
	}
	if o.NoIntercept {
		return nil
	}
	var err error
	if rows.X, err = matrix.NewDense[float64](len(rows.Y), 0, nil); err != nil {
		return err
	}
	null, err := Fit(ctx, rows.Data, 0, o)
	i.NullDeviance = 2 * n * null.Objective
	return err
}

// measureErrors takes the variances for one observation to the standard errors for all.
func (i *Inference) measureErrors(ctx context.Context, c *covariance, f *family.Family) error {
	plain, robust, err := c.deviations(ctx)
	if err != nil {
		return err
	}
	plainUnit, robustUnit := 1/i.Observations, 1/i.Observations
	if f.Likelihood.Dispersed {
		plainUnit = i.Dispersion / i.Observations
	}
	if f.Gaussian {
		robustUnit = 1 / i.Freedom()
		if i.Deviance == 0 {
			robustUnit = 0
		}
	}
	kernel.Scale(math.Sqrt(plainUnit), plain)
	kernel.Scale(math.Sqrt(robustUnit), robust)
	if i.Weighted {
		copy(plain, robust)
	}
	if slices.ContainsFunc(slices.Concat(plain, robust, []float64{i.Observations, i.Deviance, i.NullDeviance, i.Dispersion}), kernel.NotFinite) {
		return errors.New("they are too large for float64")
	}
	width := c.original.Width()
	i.StdErr, i.Robust = slices.Collect(slices.Chunk(plain, width)), slices.Collect(slices.Chunk(robust, width))
	return nil
}

// fitted is the rows, with weights that sum to one, and what the model expects of each.
type fitted struct {
	Data
	family *family.Family
	means  []float64 // width to a row
	width  int
	// caseWeights has the weight of each of a row's cases, where their mean is 1. It is nil if they are equal.
	caseWeights []float64
}

func (f fitted) contrasts() int { return max(f.width-1, 1) }

// mean is a row's expected target, or its probability of the class of a contrast.
func (f fitted) mean(row, contrast int) float64 {
	return f.means[(row+1)*f.width-f.contrasts()+contrast]
}

// gain returns the slope of a number's mean in its score, and that over its variance.
func (f fitted) gain(mean float64) (slope, perVariance float64) {
	slope, variance := 1.0, 1.0
	if f.family.Link == family.Log {
		slope = mean
	}
	if law := f.family.Likelihood; law.Varies() {
		variance = law.Variance(mean)
	}
	if slope == variance { // even if both have rounded to zero
		return slope, 1
	}
	return slope, slope / variance
}

// curvature is the loss's expected second derivative in the scores of contrasts a and b.
func (f fitted) curvature(row, a, b int) float64 {
	switch mean := f.mean(row, a); {
	case f.width == 1:
		slope, perVariance := f.gain(mean)
		return slope * perVariance
	case a == b:
		return mean * (1 - mean)
	default:
		return -mean * f.mean(row, b)
	}
}

// slope is the loss's derivative in the score of a contrast.
func (f fitted) slope(row, contrast int) float64 {
	switch mean := f.mean(row, contrast); {
	case f.width == 1:
		_, perVariance := f.gain(mean)
		return (mean - f.Y[row]) * perVariance
	case int(f.Y[row]) == contrast+1:
		return mean - 1
	default:
		return mean
	}
}

// slopeProduct is a term of the gradient's variance, in which a case's weight counts twice.
func (f fitted) slopeProduct(row, a, b int) float64 {
	if f.caseWeights == nil {
		return f.slope(row, a) * f.slope(row, b)
	}
	return f.caseWeights[row] * f.slope(row, a) * f.slope(row, b)
}

// roundingNoise is the mean squared residual that the targets' last two bits could account for.
func (f fitted) roundingNoise() (noise float64) {
	for row, y := range f.Y {
		bits := 4 * epsilon * y
		noise += f.Weights[row] * bits * bits
	}
	return f.Ranks.Total(noise)
}

// pearson is the mean of Pearson's squared residuals.
func (f fitted) pearson() (sum float64) {
	for row, y := range f.Y {
		mean := f.means[row]
		if variance := f.family.Likelihood.Variance(mean); variance > 0 {
			sum += f.Weights[row] * (y - mean) * (y - mean) / variance
		}
	}
	return f.Ranks.Total(sum)
}
