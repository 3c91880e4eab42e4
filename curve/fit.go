package curve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// Options say how to fit. The zero value gives the defaults.
type Options struct {
	// Settings apply to each run. Tol defaults to [optimize.RoundingFloor], and Seed also chooses the starts.
	optimize.Settings
	// Method defaults to Levenberg-Marquardt.
	Method optimize.Method
	// Starts is how many are tried where the start is not given in full. It defaults to 40.
	Starts int
}

// A Result is a fitted curve. X holds the parameters, and the counts are of all runs together.
type Result struct {
	optimize.Result
	RSS float64 // the residual sum of squares
	// DegreesOfFreedom are those of the residuals: the number of rows, less the Jacobian's rank.
	DegreesOfFreedom int
	// StdErr is NaN for a parameter that the data do not determine, and for all
	// of them if the fit has not converged or there are no rows to spare.
	StdErr []float64
	// Undetermined names the parameters that can change with no change in the curve.
	Undetermined []string
	Runs         int
}

var errTooManyParameters = fmt.Errorf("a curve may have at most %d parameters", maxParameters)

// Fit minimises the residual sum of squares. It searches for any value of the
// start that is NaN, and for all if start is nil. A run that ends at no minimum
// is tried again with heavy damping, and then from nearby starts.
//
// The error is as for [optimize.Minimize]. X is nil if the input was refused.
func Fit(ctx context.Context, m *Model, start []float64, o Options) (Result, error) {
	if start == nil {
		start = unknown(len(m.Parameters))
	}
	switch err := m.check(start); {
	case err != nil:
		return Result{}, err
	case len(start) > maxParameters:
		return Result{}, errTooManyParameters
	case m.Rows() < len(start):
		return Result{}, fmt.Errorf("%d parameters need at least as many rows, and there are %d", len(start), m.Rows())
	case o.Starts < 0:
		return Result{}, errors.New("the number of starts cannot be negative")
	}
	o.Tol = cmp.Or(o.Tol, optimize.RoundingFloor)
	f := &fitter{model: m, options: o, random: rand.New(rand.NewPCG(o.Seed, 0))}

	var err error
	if slices.ContainsFunc(start, math.IsNaN) {
		start, err = f.search(ctx, start)
	}
	if err = cmp.Or(err, m.checkStart(ctx, start)); err != nil {
		return Result{}, err
	}
	return f.runWithRetries(ctx, start)
}

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// checkStart names the first row at which the curve is not finite.
func (m *Model) checkStart(ctx context.Context, b []float64) error {
	var mistake error
	first := 0
	err := m.sweep(ctx, b, unchanged, func(_ *autodiff.Tape, residuals []float64) {
		if i := slices.IndexFunc(residuals, kernel.NotFinite); i >= 0 && mistake == nil {
			mistake = fmt.Errorf("%s: the curve is %v at the start", m.where(first+i), residuals[i])
		}
		first += len(residuals)
	})
	return cmp.Or(err, mistake)
}

// A fitter makes runs, and adds up their work.
type fitter struct {
	model   *Model
	options Options
	random  *rand.Rand
	runs    int
	work    optimize.Result
}

// runWithRetries returns the lowest of a few runs, stopping as soon as that is a minimum.
func (f *fitter) runWithRetries(ctx context.Context, start []float64) (Result, error) {
	const nearbyStarts = 3
	best, outcome := f.run(ctx, start, fullRadius)
	for try := 0; try <= nearbyStarts && f.worthRetrying(best.Status); try++ {
		from := start
		if try > 0 {
			from = f.perturb(start)
		}
		result, err := f.run(ctx, from, smallRadius)
		if ctx.Err() != nil {
			best.Status, best.Reason, outcome = optimize.Interrupted, ctx.Err().Error(), ctx.Err()
		} else if result.F < best.F || err == nil && result.F <= best.F*(1+1e-9) {
			best, outcome = result, err
		}
	}
	best.Runs, best.Iterations, best.Evaluations = f.runs, f.work.Iterations, f.work.Evaluations
	best.HessianProducts, best.Passes, best.Elapsed = f.work.HessianProducts, f.work.Passes, f.work.Elapsed
	return best, outcome
}

// worthRetrying is false if the caller chose the method, or the limit that ended the run.
func (f *fitter) worthRetrying(status optimize.Status) bool {
	return f.options.Method == nil && (status == optimize.Stalled || status == optimize.Unbounded ||
		status == optimize.Limit && f.options.MaxIterations == 0)
}

// perturb moves every parameter by about a tenth, which breaks a start's symmetry.
func (f *fitter) perturb(start []float64) []float64 {
	return lists.Map(start, func(b float64) float64 { return b + 0.1*cmp.Or(b, 1)*f.random.NormFloat64() })
}

// run descends once, and verifies where it ended.
func (f *fitter) run(ctx context.Context, start []float64, firstRadius float64) (Result, error) {
	var method optimize.Method = marquardt{f.model, firstRadius}
	if f.options.Method != nil {
		method = f.options.Method
	}
	run, outcome := optimize.Minimize(ctx, f.model.Problem(), start, method, f.options.Settings)
	f.count(run, 1)
	result := Result{Result: run, RSS: 2 * run.F, DegreesOfFreedom: f.model.Rows() - len(start), StdErr: unknown(len(start))}
	if run.Status != optimize.Converged && run.Status != optimize.Stalled {
		return result, outcome
	}
	err := f.verify(ctx, start, &result)
	switch {
	case ctx.Err() != nil:
		result.Status, result.Reason = optimize.Interrupted, ctx.Err().Error()
		return result, ctx.Err()
	case err != nil:
		result.Status, result.Reason = optimize.Stalled, err.Error()
	case result.Status == optimize.Converged:
		return result, nil
	}
	return result, fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, result.Reason)
}

// count adds the work of a run on a share of the rows.
func (f *fitter) count(run optimize.Result, share float64) {
	f.runs++
	f.work.Iterations += run.Iterations
	f.work.Evaluations += run.Evaluations
	f.work.HessianProducts += run.HessianProducts
	f.work.Passes += share * run.Passes
	f.work.Elapsed += run.Elapsed
}
