package lasso

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A Variable is one coefficient's step.
type Variable struct {
	ID     int // the same in every call
	Output int // the score that it moves
	Column kernel.Vector
	Term

	Slope, Curvature float64 // of the smooth part, at a step of zero; see [Curvature.Measure]
	Tol              float64 // the tolerance on its violation

	Step float64 // the answer

	violated  bool    // beyond its tolerance, when it was last counted
	factored  bool    // it is a member of the solver's factor
	staying   bool    // it will still be one after the factor's update
	lastSlope float64 // kept up to date by [Solver.activeSetMethod]
}

// Unpenalised reports whether nothing but a slope of zero can prove v optimal.
func (v *Variable) Unpenalised() bool { return v.L1 == 0 && v.L2 == 0 }

// isFree reports whether v is on no breakpoint.
func (v *Variable) isFree() bool {
	lower, upper := v.piece(v.Step)
	return lower < v.Step && v.Step < upper
}

func byID(a, b *Variable) int { return a.ID - b.ID }

func stepsOf(variables []*Variable) []float64 {
	return lists.Map(variables, func(v *Variable) float64 { return v.Step })
}

func setSteps(variables []*Variable, steps []float64) {
	for at, v := range variables {
		v.Step = steps[at]
	}
}

// Violations sums up how far some variables violate the conditions for a minimum.
type Violations struct {
	Gain     float64 // Σ violation²/curvature: twice what moving each alone would gain
	Violated int     // how many are beyond their tolerance

	violatedUnpenalised int
}

// Count adds v, whose smooth part has the given slope, and returns the size of its violation.
func (p *Violations) Count(v *Variable, slope float64) float64 {
	violation := math.Abs(v.Violation(v.Step, slope))
	p.Gain += violation * violation / (v.Curvature + v.L2)
	if v.violated = violation > v.Tol; v.violated {
		p.Violated++
		if v.Unpenalised() {
			p.violatedUnpenalised++
		}
	}
	return violation
}

// A Solver keeps its memory from one model to the next, and its Cholesky factor if the Hessian is constant.
type Solver struct {
	meter

	rng            *rand.Rand
	curvature      Curvature
	current, trial slopeChange // made by the variables' steps, and by a direction that is being tried
	unmoved        bool        // every step is still zero
	factor         factor
	scratch        []float64
	blocks         *blockDescent
	cgIterations   int // the limit for the next [Solver.cgStep]
}

// NewSolver returns a solver whose order of visiting follows from the seed.
func NewSolver(seed uint64) *Solver { return &Solver{rng: rand.New(rand.NewPCG(seed, 1))} }

// Forget frees the solver's memory.
func (s *Solver) Forget() { *s = Solver{meter: s.meter, rng: s.rng, cgIterations: s.cgIterations} }

// slope is that of the smooth part of the model, at the variables' steps.
func (s *Solver) slope(v *Variable) float64 {
	if s.unmoved {
		return v.Slope
	}
	return v.Slope + v.L2*v.Step + s.current.slope(s.read(v))
}

// maxSweeps ends a descent that rounding keeps from its goal. The caller can start another.
const maxSweeps = 100

// Minimize sets each variable's Step, which starts at zero. The variables are in order of ID.
// It stops when every violation is within its tolerance, or [Violations.Gain] is down to enough, or ctx ends.
func (s *Solver) Minimize(ctx context.Context, variables []Variable, c Curvature, enough float64) {
	s.cgIterations = max(s.cgIterations/2, 2*minCGIterations)
	all := make([]*Variable, len(variables))
	for at := range variables {
		all[at] = &variables[at]
	}
	unpenalised, costBefore := lists.Filter(all, (*Variable).Unpenalised), s.cost
	if suitsBlocks(all, c) && s.minimizeByBlocks(ctx, all, unpenalised, c, enough) {
		return
	}
	s.begin(all, c)
	s.factor.reuse(all, c)
	if len(s.factor.members) == 0 || !s.activeSetMethod(ctx, all) {
		s.descend(ctx, all, enough, costBefore)
	}
	// The unpenalised variables have the tightest tolerance, and the others' last moves have disturbed them.
	for range maxSweeps / 5 {
		if s.sweep(ctx, unpenalised).Violated == 0 {
			break
		}
	}
}

// descend is randomised coordinate descent, with Newton steps between its sweeps.
// It pays for a factor once the work done since costBefore has cost as much.
func (s *Solver) descend(ctx context.Context, order []*Variable, enough, costBefore float64) {
	previous := math.Inf(1)
	for sweeps := range maxSweeps {
		s.rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		progress := s.sweep(ctx, order)
		if progress.Violated == 0 || progress.Gain <= enough {
			break
		}
		fewViolators := s.sweepViolators(ctx, order)
		cgGoal := 0.0 // conjugate gradients run only if the sweeps converge slowly
		if sweeps >= 3 && progress.Gain > 0.4*previous && (!fewViolators || sweeps >= 20) {
			cgGoal = max(enough, progress.Gain/1e4)
		}
		if s.newtonStep(ctx, order, s.cost-costBefore, cgGoal) {
			costBefore = s.cost
		}
		previous = progress.Gain
	}
}

// sweepViolators spends up to a quarter of a sweep's cost on sweeping the variables that were beyond their tolerance,
// and reports whether they were few enough for that. The last to converge are often rare features that share rows.
func (s *Solver) sweepViolators(ctx context.Context, all []*Variable) bool {
	violators := lists.Filter(all, func(v *Variable) bool { return v.violated })
	cost, budget := costOfSweep(violators), costOfSweep(all)/4
	for spent := cost; spent < budget; spent += cost {
		if s.sweep(ctx, violators).Violated == 0 {
			break
		}
	}
	return cost < budget
}

// sweep minimises over each variable in turn, and sums up the violations that it met.
func (s *Solver) sweep(ctx context.Context, order []*Variable) (progress Violations) {
	for _, v := range order {
		if ctx.Err() != nil {
			return Violations{}
		}
		slope := s.slope(v)
		if progress.Count(v, slope) <= v.Tol/4 {
			continue
		}
		if best := v.Minimizer(v.Step, slope, v.Curvature+v.L2); best != v.Step {
			s.current.move(s.read(v), best-v.Step)
			v.Step, s.unmoved = best, false
		}
	}
	return progress
}

// A meter counts the work done, by which the solver chooses between its methods. Costs are in multiply-adds of dense vectors.
type meter struct {
	// Values counts the columns' values that have been read.
	Values float64
	cost   float64
}

// read charges for reading v's column, and returns v.
func (m *meter) read(v *Variable) *Variable {
	m.Values, m.cost = m.Values+float64(len(v.Column.Values)), m.cost+costOfColumn(v)
	return v
}

func costOfColumn(v *Variable) float64 {
	const scattered, overhead = 5, 40
	if v.Column.Dense() {
		return float64(len(v.Column.Values)) + overhead
	}
	return scattered*float64(len(v.Column.Values)) + overhead
}

func costOfSweep(variables []*Variable) (cost float64) {
	for _, v := range variables {
		cost += costOfColumn(v)
	}
	return cost
}

// costOfFactor estimates the cost of a factor of the free variables, so many of which are new to it.
func costOfFactor(free []*Variable, fresh int, c Curvature) float64 {
	const productSpeed = 4 // how much faster a multiply-add is in a matrix product than in a vector
	size, joining, read := float64(len(free)), float64(fresh), costOfSweep(free)
	switch {
	case c.explicit():
		read = size
	case allDense(free):
		read /= productSpeed
	default: // two sparse columns share only some rows, though more than independent ones would
		read *= min(read/size/float64(c.rows()), 1)
	}
	// Each new variable is paired only with those before it.
	return joining * (1 - joining/size/2) * (read + size*size/3/productSpeed)
}
