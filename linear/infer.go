package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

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

	// Clusters counts the groups whose rows may depend on each other, if there are any. Both kinds of error then allow for that.
	Clusters int `json:"clusters,omitempty"`
	// Aliased lists the features that were left at zero, as in [Result]. They are not among the Parameters, and their errors are 0.
	Aliased []int `json:"aliased,omitempty"`

	Observations float64 `json:"observations"` // the cases, or the rows of shares
	Parameters   int     `json:"parameters"`   // the coefficients; not the variance of least squares
	// Nuisance counts the other parameters that the information criteria charge for: the negative binomial's α.
	Nuisance int `json:"nuisance,omitempty"`
	// Deviance is the sum of squared residuals for least squares.
	Deviance float64 `json:"deviance"`
	// NullDeviance is that of the intercept alone, with any offset. It is 0 if there is no intercept.
	NullDeviance float64 `json:"null_deviance"`
	// Dispersion is Pearson's χ² per degree of freedom, which for least squares is the residual variance.
	// It is 0 for classes.
	Dispersion float64 `json:"dispersion"`
	// LogLikelihood is nil under weights, for Tweedie, and for least squares with no residual
	// beyond rounding, whose standard errors are 0.
	LogLikelihood *float64 `json:"log_likelihood"`
}

// Freedom returns the residual degrees of freedom.
func (i *Inference) Freedom() float64 { return i.Observations - float64(i.Parameters) }

// Criteria returns Akaike's and the Bayesian information criterion, or NaN if there is no likelihood.
func (i *Inference) Criteria() (aic, bic float64) {
	if i.LogLikelihood == nil {
		return math.NaN(), math.NaN()
	}
	misfit, k := -2**i.LogLikelihood, float64(i.Parameters+i.Nuisance)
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
	return Sampling{}.Infer(ctx, data, o, fit)
}

// InferWeighted is [Infer] for weights that only say how much a row matters, in any unit.
// Each row's weight is shared by as many cases as counts has for it, or if that is nil by one.
func InferWeighted(ctx context.Context, data Data, counts []float64, o Options, fit Result) (*Inference, error) {
	return Sampling{Weighted: true, Counts: counts}.Infer(ctx, data, o, fit)
}

// Sampling says what the rows stand for. By default they are independent, and their weights count cases.
type Sampling struct {
	// Weighted and Counts are as in [InferWeighted].
	Weighted bool
	Counts   []float64
	// Clusters, if set, numbers each row's group from 0. The rows of a group may depend on each other in any way.
	Clusters []int
}

// Infer is like the function [Infer].
func (s Sampling) Infer(ctx context.Context, data Data, o Options, fit Result) (*Inference, error) {
	if family.Of(o.Family).Likelihood == nil {
		return nil, fmt.Errorf("the %s loss is not a likelihood", o.Family)
	}
	o = Options{Family: fit.Model.Family, NoIntercept: o.NoIntercept, Impute: o.Impute}
	f, err := formulate(ctx, data, o)
	if err != nil {
		return nil, err
	}
	x, contrasts := f.objective.Design, max(fit.Model.Width()-1, 1)
	if err := checkInferable(x, contrasts); err != nil {
		return nil, err
	}
	rows, err := s.describe(ctx, data, fit.Model)
	if err := x.Agree(err); err != nil {
		return nil, err
	}
	inference := &Inference{
		Weighted: s.Weighted, Aliased: fit.Aliased, Observations: rows.cases, Parameters: (x.Width() - len(fit.Aliased)) * contrasts,
	}
	if rows.family.Likelihood.Trials && !s.Weighted {
		inference.Observations = float64(x.AllRows())
	}
	if rows.family.Estimated() {
		inference.Nuisance = 1
	}
	c, err := f.covariance(ctx, rows, fit.Aliased)
	if err != nil {
		return nil, err
	}
	inference.Clusters = c.clusters
	if err := inference.measureFit(ctx, rows, o, fit.Objective); err != nil {
		return nil, err
	}
	return inference, inference.measureErrors(ctx, c, rows)
}

// describe puts the rows that have weight beside what a model expects of them.
func (s Sampling) describe(ctx context.Context, data Data, m *Model) (rows fitted, err error) {
	n := len(data.Y)
	if data.Ranks.Any(s.Counts != nil && len(s.Counts) != n || s.Clusters != nil && len(s.Clusters) != n) {
		return rows, fmt.Errorf("there are %d rows, %d counts and %d clusters", n, len(s.Counts), len(s.Clusters))
	}
	if data.Ranks.Any(len(s.Clusters) > 0 && slices.Min(s.Clusters) < 0) {
		return rows, errors.New("a cluster has a negative number")
	}
	rows = fitted{family: family.Of(m.Family), width: m.Width(), clustered: data.Ranks.Any(s.Clusters != nil), clusters: s.Clusters}
	// Each row has so many cases, and its weight is shared by so many independent observations.
	ones := slices.Repeat([]float64{1}, n)
	cases, observations := data.Weights, ones
	if s.Weighted {
		cases = s.Counts
	}
	if cases == nil {
		cases = ones
	}
	if s.Weighted || !rows.family.Likelihood.Trials {
		observations = cases
	}
	var kept []int
	if rows.Data, kept = data.counted(); len(rows.Y) < n {
		cases, observations, rows.clusters = kernel.Pick(cases, kept), kernel.Pick(observations, kept), kernel.Pick(s.Clusters, kept)
	}
	rows.cases = rows.targets().Sum(func(row int) float64 { return cases[row] })
	for row, weight := range rows.Weights {
		rows.caseWeights = append(rows.caseWeights, weight*rows.cases/observations[row])
	}
	rows.means, err = m.Predict(ctx, rows.X, rows.Offsets)
	return rows, err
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
	n := rows.cases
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
func (i *Inference) measureErrors(ctx context.Context, c *covariance, rows fitted) error {
	plain, robust := c.deviations(ctx)
	f, plainUnit, robustUnit := rows.family, 1/rows.cases, 1/rows.cases
	if f.Likelihood.Dispersed {
		plainUnit = i.Dispersion / rows.cases
	}
	switch groups := float64(i.Clusters); {
	case f.Gaussian && i.Deviance == 0:
		robustUnit = 0
	case groups > 0 && i.Freedom() > 0:
		robustUnit = groups / (groups - 1) * (i.Observations - 1) / i.Freedom()
	case groups > 0:
		return errors.New("the clusters leave nothing to measure the noise by")
	case f.Gaussian:
		robustUnit = 1 / i.Freedom()
	}
	kernel.Scale(math.Sqrt(plainUnit), plain)
	kernel.Scale(math.Sqrt(robustUnit), robust)
	if i.Weighted || i.Clusters > 0 {
		copy(plain, robust)
	}
	if slices.ContainsFunc(slices.Concat(plain, robust, []float64{i.Observations, i.Deviance, i.NullDeviance, i.Dispersion}), kernel.NotFinite) {
		return errors.New("they are too large for float64")
	}
	width := c.original.Width()
	i.StdErr, i.Robust = slices.Collect(slices.Chunk(plain, width)), slices.Collect(slices.Chunk(robust, width))
	return ctx.Err()
}
