package optimize

import (
	"fmt"
	"math"
)

// preconditioning keeps a method's preconditioner up to date. It builds one
// again when the function has changed enough for the curvature to differ, and
// builds a dearer one when the last has not finished the job.
type preconditioning struct {
	run     *Run
	current Preconditioner
	budget  float64 // in evaluations
	f, work float64 // the function's value and the run's work when it was built
}

// These were chosen on a dozen public data sets, on which the time hardly moves
// if any of them is halved or doubled.
const (
	firstBudget = 6    // evaluations
	patience    = 2    // budgets' worth of work before the budget doubles
	stale       = 0.25 // the relative fall in f after which the curvature is taken to have changed
)

// at returns the preconditioner to use at a point, or nil if the problem has none.
// Constraints leave a block of the Hessian to invert, and a block of the inverse is no guide to that.
func (p *preconditioning) at(at *Point) linearMap {
	if at.Precondition == nil || p.run.settings.Plain || p.run.f.constrained() {
		return nil
	}
	cost := &p.run.f.account
	age := cost.work - p.work
	switch {
	case p.current.Apply == nil:
		p.budget = max(p.budget, firstBudget)
	case age >= patience*p.budget:
		p.budget *= 2
	case p.f-at.F > stale*math.Abs(at.F) && age >= p.current.Cost/4:
	case p.current.Discontinuous && age >= p.current.Cost/4:
	default:
		return p.current.Apply
	}
	p.expire() // so that its memory can serve the next
	built, err := at.Precondition(p.budget)
	if err != nil {
		p.run.f.fail(fmt.Errorf("building the preconditioner: %w", err))
		return nil
	}
	cost.building += built.Cost
	p.current, p.f, p.work = built, at.F, cost.work
	return built.Apply
}

// expire has the preconditioner built again before its next use.
func (p *preconditioning) expire() { p.current = Preconditioner{} }

// iteratePreconditioned is the loop of a method whose step takes a preconditioner, which is nil if there is none.
func iteratePreconditioned(r *Run, at *Point, step func(at *Point, precondition linearMap) *Point) error {
	preconditioner := preconditioning{run: r}
	for r.Continue(at) {
		at = step(at, preconditioner.at(at))
	}
	return r.f.takeErr()
}
