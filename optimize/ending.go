package optimize

import (
	"cmp"
	"fmt"
	"math"
)

// An ending is a verdict on a run. It travels as an error so that it can
// come from anywhere, a line search too.
type ending struct {
	status Status
	reason string
}

func endAs(status Status, format string, args ...any) error {
	return &ending{status, fmt.Sprintf(format, args...)}
}

func (e *ending) Error() string {
	return fmt.Sprintf("%v (%s): %s", ErrNotConverged, e.status, e.reason)
}

func (e *ending) Unwrap() error { return ErrNotConverged }

// verdict returns the ending that err is. Its status is empty for any other error.
func verdict(err error) ending {
	if end, ok := err.(*ending); ok { //nolint:errorlint // a wrapped ending is that of a run inside the function
		return *end
	}
	return ending{}
}

// finish returns what [Minimize] does, for a run that ended with err.
func (r *Run) finish(err error) (Result, error) {
	if verdict(err).status != Converged {
		err = r.returnToBest(err)
	}
	result := r.report()
	switch end := verdict(err); {
	case end.status != "":
		result.Status, result.Reason = end.status, end.reason
	case r.Context().Err() != nil:
		result.Status, result.Reason = Interrupted, err.Error()
	default:
		result.Status, result.Reason = Failed, err.Error()
	}
	if result.Status == Stopped && result.Violation > 0 {
		result.Reason += fmt.Sprintf(", with a constraint broken by %.3g", result.Violation)
	}
	if result.Status == Converged || result.Status == Stopped {
		return result, nil
	}
	return result, err
}

// returnToBest moves a run that has not converged to its best point. What it finds there may change the ending.
func (r *Run) returnToBest(end error) error {
	status, best := verdict(end).status, r.f.lowest
	cutShort := status == Stopped || status == Limit
	if cutShort {
		best = cmp.Or(r.validation.best, best)
	}
	if best == nil {
		return end
	}
	if r.current = best; best.parts != nil || r.f.direct { // the rest needs the problem's own gradient
		r.result.Gap = math.Inf(1)
		return end
	}
	if cutShort && best.Grad == nil { // it has only an approximate value, from [SparseTerms.Value]
		exact, err := r.Monitor(best.X)
		if err != nil {
			return err
		}
		r.current, best = exact, exact
	}
	if status != "" && status != Stopped && status != Unbounded && !r.result.Proven && r.scales.escaped(best) {
		return endEscaped(&r.f.problem, best.F, best.X)
	}
	if !cutShort {
		return end
	}
	// A noisy method never counts as stalled, so its gradient has not been checked.
	start := r.scales.start
	if r.result.Iterations > 1 && start.F-r.f.lowest.F <= 1e-6*norm(start.slope)*norm(r.scales.sizes(start)) {
		if err := r.f.unlessFailed(wrongDerivative(r.f, start)); err != nil {
			return err
		}
	}
	return cmp.Or(r.measureGap(best), end)
}

// measureGap records the gap of a run that was cut short. An estimate takes a
// product for each variable, so a large problem goes without.
func (r *Run) measureGap(at *Point) (err error) {
	const few = 100
	r.result.Gap = math.Inf(1)
	if at.Gap != nil || len(at.X) <= few {
		r.f.account.exclude(func() { err = r.f.unlessFailed(r.criterion.measure(at)) })
	}
	if verdict(err).status != "" && at.Gap == nil { // only a proof overrules the ending
		return nil
	}
	return err
}
