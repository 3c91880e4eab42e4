package optimize

import (
	"fmt"
	"math"
)

// preconditioning keeps a method's preconditioner up to date. It builds one
// again when the function has changed enough for the curvature to differ, and
// builds a dearer one when the last has not finished the job.
type preconditioning struct {
	current Preconditioner
	budget  float64 // in evaluations
	f, work float64 // the function's value and the run's effort when it was built
}

// These were chosen on a dozen public data sets, on which the time hardly moves
// if any of them is halved or doubled.
const (
	firstBudget = 6    // evaluations
	patience    = 2    // budgets' worth of work before the budget doubles
	stale       = 0.25 // the relative fall in f after which the curvature is another
)

// at returns the preconditioner to use at a point, or nil if the problem has none.
// Kinks leave a block of the Hessian to invert, and a block of the inverse is no guide to that.
func (p *preconditioning) at(r *Run, at *Point) (func(dst, v []float64), error) {
	if at.Precondition == nil || r.settings.Plain || r.kinked() {
		return nil, nil
	}
	age := r.account.work - p.work
	switch {
	case p.current.Apply == nil:
		p.budget = max(p.budget, firstBudget)
	case age >= patience*p.budget:
		p.budget *= 2
	case p.f-at.F > stale*math.Abs(at.F) && age >= p.current.Cost/4:
	case p.current.Fleeting && age >= p.current.Cost/4:
	default:
		return p.current.Apply, nil
	}
	p.expire() // so that its memory can serve the next
	built, err := at.Precondition(p.budget)
	if err != nil {
		return nil, fmt.Errorf("building the preconditioner: %w", err)
	}
	r.account.building += built.Cost
	p.current, p.f, p.work = built, at.F, r.account.work
	return built.Apply, nil
}

// expire has the preconditioner built again before its next use.
func (p *preconditioning) expire() { p.current = Preconditioner{} }
