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

func (e *ending) Error() string {
	return fmt.Sprintf("%v (%s): %s", ErrNotConverged, e.status, e.reason)
}
func (e *ending) Unwrap() error { return ErrNotConverged }

// Stop returns the error with which a method comes to its normal end, as [Stopped].
func (*Run) Stop(reason string) error { return &ending{Stopped, reason} }

// Diverge returns the error with which a method says that its iterates blew up.
func (*Run) Diverge(reason string) error { return &ending{Diverged, reason} }

// verdict returns the ending that err is, if it is one.
func verdict(err error) (*ending, bool) {
	// Not errors.As: a wrapped ending is that of a run inside the function.
	end, ok := err.(*ending) //nolint:errorlint // see above
	return end, ok
}

func (r *Run) finish(err error) (Result, error) {
	end, ours := verdict(err)
	if !ours || end.status != Converged {
		err = r.settle(err)
		end, ours = verdict(err)
	}
	result := r.report()
	switch {
	case ours:
		result.Status, result.Reason = end.status, end.reason
		if end.status == Converged || end.status == Stopped {
			err = nil
		}
	case r.ctx.Err() != nil:
		result.Status, result.Reason = Interrupted, err.Error()
	default:
		result.Status, result.Reason = Failed, err.Error()
	}
	return result, err
}

// settle chooses the point that an unconverged run returns, and has the last word on why it ended.
func (r *Run) settle(err error) error {
	end, ours := verdict(err)
	cut := ours && (end.status == Stopped || end.status == Limit)
	best := r.lowest
	if cut {
		best = cmp.Or(r.validation.best, best)
	}
	if best == nil {
		return err
	}
	if cut && best.Grad == nil { // its value may be a rough one
		exact, failed := r.Monitor(best.X)
		if failed != nil {
			r.result.X, r.result.F = best.X, best.F
			return failed
		}
		best = exact
	}
	r.result.X, r.result.F = best.X, best.F
	if ours && end.status != Stopped && end.status != Unbounded && !r.result.Proven && r.fled(best) {
		return &ending{Unbounded, fmt.Sprintf("%s as a coordinate grew to %.3g", r.problem.fell(best.F), maxAbs(best.X))}
	}
	if !cut {
		return err
	}
	if r.result.Iterations > 1 && r.gotNowhere() { // a noisy method never stalls by itself
		if wrong, failed := r.findWrongDerivative(r.start); wrong != "" || failed != nil {
			return cmp.Or[error](failed, &ending{Stalled, wrong})
		}
	}
	return cmp.Or(r.measure(best), err)
}

// fled reports whether a point is so far out that the start is lost in rounding.
func (r *Run) fled(at *Point) bool {
	return r.start != nil && maxAbs(at.X)*epsilon > orOne(maxAbs(r.start.X))
}

// gotNowhere reports whether f has fallen by no more than taking a difference would make it.
func (r *Run) gotNowhere() bool {
	return r.start.F-r.lowest.F <= 1e-6*norm(r.start.slope)*norm(r.sizes(r.start))
}

// measure records the gap of a run that was cut short. An estimate takes a
// product for each variable, so a large problem goes without.
func (r *Run) measure(at *Point) (err error) {
	const few = 100
	r.result.Gap = math.Inf(1)
	if at.Gap != nil || len(at.X) <= few {
		r.account.excuse(func() { err = r.criterion.measure(at) })
	}
	if _, ours := verdict(err); ours && at.Gap == nil { // only a proof overrules the ending
		return nil
	}
	return err
}
