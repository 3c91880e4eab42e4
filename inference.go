package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

// Inference is what an unpenalised fit can say of the coefficients' uncertainty.
// [Model.Terms] puts it beside the coefficients.
type Inference struct {
	// Withheld is the reason that there are no standard errors.
	Withheld string `json:"withheld,omitempty"`

	*linear.Inference // nil if they are withheld
}

// penalised reports whether a penalty shrank the coefficients.
func (t Training) penalised() bool { return t.L1 > 0 || t.L2 > 0 }

// infer works out the inference for a converged fit.
func (f *fitting) infer(ctx context.Context, fit linear.Result) (*Inference, error) {
	if f.model.training.penalised() {
		return nil, nil
	}
	switch {
	case f.linear.Lower != nil:
		return &Inference{Withheld: "with bounds the coefficients' errors are not normal"}, nil
	case f.model.training.ClassWeights != nil:
		return &Inference{Withheld: "class weights move the coefficients away from those of the data"}, nil
	}
	sampling := linear.Sampling{Weighted: f.rows.Columns.Weights != "", Counts: f.rows.Counts, Clusters: f.clusters}
	if f.rows.Family == linear.Shares { // without their trials, no law says how much they vary
		sampling.Weighted, sampling.Counts = sampling.Weighted || f.rows.Columns.Counts == "", nil
	}
	inference, err := sampling.Infer(ctx, f.rows.Data, f.linear, fit)
	if err == nil && f.tooLoose(fit, inference) {
		err = errors.New("the tolerance may leave a coefficient over a tenth of its error from the optimum; fit with a smaller tolerance")
	}
	if err == nil || ctx.Err() != nil {
		return &Inference{Inference: inference}, ctx.Err()
	}
	reason := err.Error()
	if collinear, ok := errors.AsType[*linear.CollinearError](err); ok {
		names := lists.Brief(f.rows.Describe(collinear.Features...))
		reason = names + " are collinear or constant, so their effects cannot be told apart; drop the redundant ones"
		if len(collinear.Features) == 1 {
			reason = names + " is constant, or nearly determined by other columns; drop it"
		}
	}
	return &Inference{Withheld: reason}, nil
}

// tooLoose reports whether a loose tolerance may have left the coefficients far enough off to change
// the tests. The deviance that is left to gain is the square of that distance, in standard errors.
func (f *fitting) tooLoose(fit linear.Result, i *linear.Inference) bool {
	const farthest = 0.1
	left := fit.Gap * i.Deviance
	if f.rows.Kind().Likelihood.Dispersed {
		left /= i.Dispersion
	}
	return f.options.Tol > optimize.DefaultTol && left > farthest*farthest
}

// checkInference says why there are no standard errors, if there are none.
func (m *Model) checkInference() error {
	t := m.training
	switch {
	case m.linear() == nil:
		return errors.New("a network has no coefficients to test")
	case t.penalised():
		return option.Errorf("a penalty biases the coefficients; fit with %s to get them", option.NoPenalty)
	case t.Status == linear.Separated:
		return errors.New(t.Reason)
	case t.Status != optimize.Converged:
		return fmt.Errorf("the fit ended short of the optimum (%s)", t.Status)
	case t.Inference != nil && t.Inference.Withheld != "":
		return errors.New(t.Inference.Withheld)
	case t.Inference == nil || t.Inference.Inference == nil || m.schema.Kind().Likelihood == nil:
		return option.Errorf("the model holds none; fit it again, without %s", option.EarlyStopping)
	}
	contrasts, length := max(len(m.linear().Coef)-1, 1), m.schema.Encoding.Len()+1
	if t.NoIntercept {
		length--
	}
	for _, errs := range [][][]float64{t.Inference.StdErr, t.Inference.Robust} {
		if len(errs) != contrasts || slices.ContainsFunc(errs, func(list []float64) bool { return len(list) != length }) ||
			m.schema.Kind().Likelihood.Dispersed && !(t.Inference.Freedom() > 0) {
			return errors.New("those in the model file do not fit its coefficients")
		}
	}
	return nil
}

// Wald says how [Model.Terms] tests coefficients.
type Wald struct {
	Robust bool    // use the sandwich's standard errors, even where [Model.RobustBecause] does not call for them
	Level  float64 // of the intervals; defaults to 0.95
}

// A Term is a coefficient, in the data's own units, and its uncertainty.
type Term struct {
	// Class is set for softmax, whose terms are contrasts of a class with the first.
	Class string
	// Feature is "" for the intercept.
	Feature string
	// Aliased says that earlier features determine this one. Its Coef is then 0, and the rest is NaN.
	Aliased bool

	Coef, StdErr float64
	// Statistic is t where the dispersion is estimated, as in least squares, and otherwise z. P is two-sided. Both
	// are NaN if the standard error is zero.
	Statistic, P float64
	Low, High    float64 // the interval
}

// Terms lists the intercept and then the features, class by class for softmax.
// If the standard errors are withheld, the error is the reason.
func (m *Model) Terms(w Wald) ([]Term, error) {
	if !(w.Level >= 0 && w.Level < 1) {
		return nil, fmt.Errorf("the level is %v, and it must be between 0 and 1", w.Level)
	}
	if err := m.checkInference(); err != nil {
		return nil, err
	}
	coef, intercept := m.Coefficients()
	for k := range coef { // laid out as the standard errors are
		coef[k] = append(coef[k], intercept[k])
	}
	features, errs := append(m.Features(), ""), m.training.Inference.StdErr
	if w.Robust || m.RobustBecause() != "" {
		errs = m.training.Inference.Robust
	}
	law := m.statisticLaw()
	reach := -law.Quantile((1 - cmp.Or(w.Level, 0.95)) / 2)
	var terms []Term
	for k, stderr := range errs {
		for turn := range stderr {
			j := (turn + len(features) - 1) % len(stderr) // the intercept first, if there is one
			t := Term{Feature: features[j], Coef: coef[0][j], StdErr: stderr[j], Statistic: math.NaN(), P: math.NaN()}
			if m.schema.PerClass() {
				t.Class, t.Coef = m.schema.Classes[k+1], coef[k+1][j]-coef[0][j]
			}
			if t.Aliased = slices.Contains(m.training.Inference.Aliased, j); t.Aliased {
				t.StdErr = math.NaN()
			}
			if t.StdErr > 0 {
				t.Statistic = t.Coef / t.StdErr
				t.P = 2 * law.CDF(-math.Abs(t.Statistic))
			}
			t.Low, t.High = t.Coef-reach*t.StdErr, t.Coef+reach*t.StdErr
			terms = append(terms, t)
		}
	}
	return terms, nil
}

// RobustBecause says why the model's own variance cannot be trusted, so that
// [Model.Terms] gives the sandwich's standard errors unasked. Otherwise it is "".
func (m *Model) RobustBecause() string {
	if m.checkInference() != nil {
		return ""
	}
	const overdispersed, byChance = 1.5, 0.01
	i, law := m.training.Inference, m.schema.Kind().Likelihood.Law
	degrees := min(i.Freedom(), manyDegrees)
	switch {
	case i.Clusters > 0:
		return fmt.Sprintf("the rows are in %d clusters of %s", i.Clusters, m.training.Cluster)
	case i.Weighted && m.Family() == linear.Shares && m.schema.Columns.Weights == "":
		return "the shares have no counts of trials"
	case i.Weighted:
		return "the rows have weights"
	case law != "" && i.Dispersion > overdispersed && degrees > 0 &&
		distuv.ChiSquared{K: degrees}.Survival(i.Dispersion*degrees) < byChance:
		return fmt.Sprintf("the counts vary %.3g times as much as %s allows", i.Dispersion, law)
	}
	return ""
}

type distribution interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

// manyDegrees of freedom are where the t and F laws are as good as their limits, and their series slow to converge.
const manyDegrees = 1e8

func (m *Model) statisticLaw() distribution {
	degrees := m.training.Inference.Freedom()
	if clusters := m.training.Inference.Clusters; clusters > 1 {
		degrees = float64(clusters - 1)
	}
	if m.schema.Kind().Likelihood.Dispersed && degrees < manyDegrees {
		return distuv.StudentsT{Sigma: 1, Nu: degrees}
	}
	return distuv.UnitNormal
}

// An OverallTest compares a model with the intercept alone.
type OverallTest struct {
	Statistic float64 // F where the dispersion is estimated, and otherwise the likelihood ratio's χ²
	Freedom   int     // the coefficients that it tests
	P         float64
}

// TestOverall tests all the features at once. It reports false if the standard
// errors are withheld or have to be robust, or there is no intercept, feature or residual.
func (m *Model) TestOverall() (OverallTest, bool) {
	if m.checkInference() != nil || m.RobustBecause() != "" || m.training.NoIntercept {
		return OverallTest{}, false
	}
	i := m.training.Inference
	t := OverallTest{Statistic: max(i.NullDeviance-i.Deviance, 0), Freedom: i.Parameters - len(i.StdErr)}
	tested := float64(t.Freedom)
	if tested <= 0 {
		return OverallTest{}, false
	}
	if !m.schema.Kind().Likelihood.Dispersed {
		t.P = distuv.ChiSquared{K: tested}.Survival(t.Statistic)
		return t, true
	}
	if t.Statistic /= tested * i.Dispersion; !(t.Statistic >= 0 && t.Statistic <= math.MaxFloat64) {
		return OverallTest{}, false
	}
	left := min(i.Freedom(), manyDegrees)
	t.P = mathext.RegIncBeta(left/2, tested/2, left/(left+tested*t.Statistic)) // distuv.F has no digits in its tail
	return t, true
}
