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
	// RSS is the residual sum of squares, which is χ² if the errors are known. Under a robust loss it is not what was minimised.
	RSS float64
	// DegreesOfFreedom are those of the residuals: the number of rows, less the Jacobian's rank.
	DegreesOfFreedom int
	// StdErr is zero for a fixed parameter. It is NaN for one that is on a bound or that the data do not determine, and
	// for all if the fit has not converged, or there are no rows to spare and the errors are not known.
	StdErr []float64
	// Covariance has a row and a column for each parameter, which are NaN where StdErr is.
	Covariance [][]float64
	// Undetermined names the parameters that can change with no change in the curve.
	Undetermined []string
	// OnBound names those that ended on a bound, and are not fixed. The others' errors take them to be known.
	OnBound []string
	// Aliased names those that first ended at a higher frequency, which fits no better.
	Aliased []string
	// Delta is that of a robust loss, and Outliers are then the rows that lie far from the curve.
	Delta    float64
	Outliers []int
	Runs     int

	root [][]float64 // directions whose outer products add up to the covariance; nil if there is none
}

var errTooManyParameters = fmt.Errorf("a curve may have at most %d parameters", maxParameters)

// Fit minimises the residual sum of squares, or the model's loss. It searches for any value of the
// start that is NaN, and for all if start is nil. A run that ends at no minimum is tried again with
// heavy damping, and then from nearby starts. Of a formula's frequencies that fit alike, it gives the lowest.
//
// The error is as for [optimize.Minimize]. X is nil if the input was refused.
func Fit(ctx context.Context, m *Model, start []float64, o Options) (Result, error) {
	if start == nil {
		start = unknown(len(m.Parameters))
	}
	if err := m.checkFit(start, o); err != nil {
		return Result{}, err
	}
	o.Tol = cmp.Or(o.Tol, optimize.RoundingFloor)
	var work tally
	result, err := fit(ctx, m, start, o, &work)
	if result.X == nil {
		return result, err
	}
	if result.Status == optimize.Converged && m.intact() {
		s := simplifier{model: *m, given: start, options: o, work: &work, best: result}
		s.model.Loss.Delta = result.Delta
		err = s.simplify(ctx)
		result = interrupted(s.best, err)
	}
	result.Runs, result.Iterations, result.Evaluations = work.runs, work.Iterations, work.Evaluations
	result.HessianProducts, result.Passes, result.Elapsed = work.HessianProducts, work.Passes, work.Elapsed
	result.OnBound = m.named(func(j int) bool { return !m.Fixed(j) && m.bounds().Touches(j, result.X[j]) })
	result.setErrors(m)
	return result, err
}

func (m *Model) checkFit(start []float64, o Options) error {
	if err := m.check(start); err != nil {
		return err
	}
	switch free := len(m.reduced().free); {
	case free == 0:
		return errors.New("every parameter is fixed, so there is nothing to fit")
	case free > maxParameters:
		return errTooManyParameters
	case m.Rows() < free:
		return fmt.Errorf("%d parameters need at least as many rows, and there are %d", free, m.Rows())
	case o.Starts < 0:
		return errors.New("the number of starts cannot be negative")
	}
	return nil
}

// fit finds a minimum in the parameters that are not fixed, and returns all of them.
func fit(ctx context.Context, m *Model, start []float64, o Options, work *tally) (Result, error) {
	r := m.reduced()
	o.Settings = r.settings(o.Settings)
	f := &fitter{model: r.model(), options: o, random: rand.New(rand.NewPCG(o.Seed, 0)), work: work}
	if m.lacksDelta() && m.KnownErrors {
		f.model.Loss.Delta = tuning[m.Loss.Kind]
	}
	f.rescales = f.model.lacksDelta()

	var err error
	if start = f.model.bounds().Clamp(kernel.Pick(start, r.free)); slices.ContainsFunc(start, math.IsNaN) {
		start, err = f.search(ctx, start)
	}
	if err = cmp.Or(err, f.model.checkStart(ctx, start)); err != nil {
		return Result{}, err
	}
	descend := f.runWithRetries
	if f.rescales {
		descend = f.runWithRescaling
	}
	result, err := descend(ctx, start)
	result.X = r.point(result.X)
	for k, axis := range result.root {
		result.root[k] = r.direction(axis)
	}
	return result, err
}

// interrupted marks a result as cut short by err, unless that is nil.
func interrupted(result Result, err error) Result {
	if err != nil {
		result.Status, result.Reason, result.root = optimize.Interrupted, err.Error(), nil
	}
	return result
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

// A fitter makes runs on a model of its own, none of whose parameters is fixed.
type fitter struct {
	model    *Model
	options  Options
	random   *rand.Rand
	work     *tally
	rescales bool // the loss's delta is to be estimated
}

// runWithRetries returns the lowest of a few runs, stopping as soon as that is a minimum.
func (f *fitter) runWithRetries(ctx context.Context, start []float64) (Result, error) {
	const nearbyStarts = 3
	best, outcome := f.run(ctx, start, fullRadius)
	for try := 0; try <= nearbyStarts && f.worthRetrying(best); try++ {
		from := start
		if try > 0 {
			from = f.perturb(start)
		}
		result, err := f.run(ctx, from, smallRadius)
		if ctx.Err() != nil {
			return interrupted(best, ctx.Err()), ctx.Err()
		}
		if result.F < best.F || err == nil && result.F <= best.F*(1+1e-9) {
			best, outcome = result, err
		}
	}
	return best, outcome
}

// worthRetrying is false if the caller chose the method, or the limit that ended the run.
func (f *fitter) worthRetrying(r Result) bool {
	// A long step may put an amplitude on its bound of zero, where the rest of its term can no longer be learned.
	trapped := r.Status == optimize.Converged && r.Undetermined != nil && (f.model.Lower != nil || f.model.Upper != nil)
	return f.options.Method == nil && (trapped || r.Status == optimize.Stalled || r.Status == optimize.Unbounded ||
		r.Status == optimize.Limit && f.options.MaxIterations == 0)
}

// perturb moves every parameter by about a tenth, which breaks a start's symmetry.
func (f *fitter) perturb(start []float64) []float64 {
	return f.model.bounds().Clamp(lists.Map(start, func(b float64) float64 { return b + 0.1*cmp.Or(b, 1)*f.random.NormFloat64() }))
}

// run descends once, and verifies where it ended.
func (f *fitter) run(ctx context.Context, start []float64, firstRadius float64) (Result, error) {
	var method optimize.Method = levenbergMarquardt{f.model, firstRadius}
	if f.options.Method != nil {
		method = f.options.Method
	}
	run, outcome := optimize.Minimize(ctx, f.model.Problem(), start, method, f.options.Settings)
	f.work.add(run, 1)
	result := Result{Result: run, RSS: 2 * run.F, DegreesOfFreedom: f.model.Rows() - len(start)}
	if result.Delta = f.model.Loss.Delta; result.Delta > 0 {
		f.model.describeResiduals(ctx, &result)
	}
	if run.Status != optimize.Converged && run.Status != optimize.Stalled {
		return result, outcome
	}
	err := f.verify(ctx, start, &result)
	switch {
	case ctx.Err() != nil:
		return interrupted(result, ctx.Err()), ctx.Err()
	case err != nil:
		result.Status, result.Reason = optimize.Stalled, err.Error()
	case result.Status == optimize.Converged:
		return result, nil
	}
	return result, fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, result.Reason)
}

// A tally is the work of all runs together.
type tally struct {
	optimize.Result
	runs int
}

// add counts a run on a share of the rows.
func (t *tally) add(run optimize.Result, share float64) {
	t.runs++
	t.Iterations += run.Iterations
	t.Evaluations += run.Evaluations
	t.HessianProducts += run.HessianProducts
	t.Passes += share * run.Passes
	t.Elapsed += run.Elapsed
}
