package curve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/optimize"
)

// tuning is the delta, in standard deviations, at which each loss is 95% as efficient as least squares on normal errors.
var tuning = map[leastsq.LossKind]float64{leastsq.Huber: 1.345, leastsq.Cauchy: 2.385}

// loss is plain squares for as long as there is no delta.
func (m *Model) loss() leastsq.Loss {
	if m.Loss.Delta == 0 {
		return leastsq.Loss{}
	}
	return m.Loss
}

// lacksDelta reports whether a delta is wanted, and is not given.
func (m *Model) lacksDelta() bool { return tuning[m.Loss.Kind] > 0 && m.Loss.Delta == 0 }

// deviation estimates that of the rows that are not outliers, by the median size of the
// residuals. It leaves out one of the least for each parameter, since a fit can make those zero.
func (m *Model) deviation(ctx context.Context, b []float64) (float64, error) {
	residuals, err := m.residuals(ctx, b)
	if err != nil || len(residuals) <= len(b) {
		return 0, err
	}
	sizes := lists.Map(residuals, math.Abs)
	slices.Sort(sizes)
	sizes = sizes[len(b):]
	median := (sizes[len(sizes)/2] + sizes[(len(sizes)-1)/2]) / 2

	// Where most rows fit exactly, their rounding errors must not count as outliers.
	rounding := 0.0
	if l, err := m.unweighted().linearize(ctx, b); err == nil {
		rounding = 256 * epsilon * floats.Norm(floats.MulTo(l.norms, l.norms, b), 2) / math.Sqrt(float64(len(residuals)))
	}
	return max(median/distuv.UnitNormal.Quantile(0.75), rounding), ctx.Err()
}

// delta returns the one that suits the residuals at b, or the model's own if they show none.
func (m *Model) delta(ctx context.Context, b []float64) (float64, error) {
	deviation, err := m.deviation(ctx, b)
	loss := leastsq.Loss{Kind: m.Loss.Kind, Delta: tuning[m.Loss.Kind] * deviation}
	if loss.Check() == nil {
		return loss.Delta, err
	}
	return m.Loss.Delta, err
}

// tighten lowers the delta to suit the end of a trial run, if that fits more closely than any before. So a search grows
// robust as it goes. It brings that run's value up to date, and the value of the best before it.
func (m *Model) tighten(ctx context.Context, run, best *optimize.Result) error {
	delta, err := m.delta(ctx, run.X)
	if err != nil || m.Loss.Delta > 0 && delta >= m.Loss.Delta {
		return err
	}
	m.Loss.Delta = delta
	for _, result := range []*optimize.Result{run, best} {
		if result.X == nil {
			continue
		}
		at, err := m.Problem().At(ctx, result.X)
		if err != nil {
			return err
		}
		result.F = at.F
	}
	return nil
}

func (m *Model) unweighted() *Model {
	plain := *m
	plain.Loss = leastsq.Loss{}
	return &plain
}

// runWithRescaling estimates the delta and the parameters in turn, until they agree.
func (f *fitter) runWithRescaling(ctx context.Context, start []float64) (result Result, err error) {
	const rounds, settled = 50, 1e-6
	result.X = start
	for round := range rounds {
		delta, err := f.model.delta(ctx, result.X)
		if err != nil {
			return interrupted(result, err), err
		}
		if round > 0 && math.Abs(delta-result.Delta) <= settled*delta {
			break
		}
		f.model.Loss.Delta = delta
		if result, err = f.runWithRetries(ctx, result.X); err != nil {
			return result, err
		}
	}
	return result, nil
}

// describeResiduals gives a robust fit its sum of squares and its outliers. If the context has ended, they stay unknown.
func (m *Model) describeResiduals(ctx context.Context, result *Result) {
	const far = 3.5 // deviations, which one normal error in two thousand exceeds
	residuals, err := m.residuals(ctx, result.X)
	deviation := 1.0
	if err == nil && !m.KnownErrors {
		deviation, err = m.deviation(ctx, result.X)
	}
	if result.RSS = math.NaN(); err == nil {
		result.RSS = floats.Dot(residuals, residuals)
		result.Outliers = lists.Filter(lists.UpTo(len(residuals)), func(i int) bool {
			return deviation > 0 && math.Abs(residuals[i]) > far*deviation
		})
	}
}

// robustVariance returns what stands for s² in the covariance s²(JᵀJ)⁻¹ under a robust loss, by Huber's formula
// with its correction for few rows. Where the errors are known, the residuals are taken to be standard normal.
func (m *Model) robustVariance(residuals []float64, rank int) (float64, error) {
	if m.KnownErrors {
		const quantiles = 10_000
		rank, residuals = 0, lists.Map(lists.UpTo(quantiles), func(i int) float64 {
			return distuv.UnitNormal.Quantile((float64(i) + 0.5) / quantiles)
		})
	}
	var tape autodiff.Tape
	if _, err := tape.Record(func(r autodiff.Value) autodiff.Value { return m.Loss.Of(r.Square()).Scale(0.5) }, residuals); err != nil {
		return 0, err
	}
	n := len(residuals)
	psi, slopes := make([]float64, n), make([]float64, n)
	tape.Gradient(psi)
	tape.HessianProduct(slopes, slices.Repeat([]float64{1}, n))
	mean, variance := stat.PopMeanVariance(slopes, nil)
	if !(mean > 0) {
		return math.NaN(), nil
	}
	correction := 1 + float64(rank)/float64(n)*variance/(mean*mean)
	return correction * correction * floats.Dot(psi, psi) / float64(n-rank) / (mean * mean), nil
}
