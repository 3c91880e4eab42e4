package optimize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// A lagrangian is the method of multipliers (Nocedal and Wright, framework 17.3). Each stage has the run's own method
// minimise the [augmented] function within the bounds. It then updates the multipliers, and raises the penalty if the
// residuals have not shrunk enough. Every constraint is measured by its own gradient, so its unit does not matter.
type lagrangian struct {
	augmented
	run    *Run
	method Method

	penalties           []float64 // ρᵢ is each times its variables' share of the unit of f, over the square of its own unit
	units               []float64 // how much each constraint varies over a move of the size of x
	firstUnits          []float64 // those at the start
	unit                float64   // the same for f
	steepest, sizeThere float64   // the greatest that that has been, and the size of x there

	stages int  // so far
	exact  bool // the constraints are met, so the next stage may be the last
}

// On 60 of Hock and Schittkowski's problems, from several starts and in several units, first penalties of 3 to 10 solve
// about as many, and 1 takes a quarter more evaluations. The other constants matter less.
const (
	firstPenalty = 5
	stiff        = 1e3  // a penalty at which each stage should gain digits
	brisk        = 0.1  // the share of the residuals that a stage should leave
	rough        = 1e-3 // the share of the slope that an early stage leaves
	astray       = 4    // a stage ends so far outside a constraint, in its unit; none begins further than 1
	fence        = 20   // no step goes further
	earlyStages  = 10   // lowering a penalty after these could make the run swing between a steep place and a flat one
	maxStages    = 60
	maxSetbacks  = 3 // stages in a row that do not halve the residuals, before it is asked whether anything can
)

// stationary is the largest slope of the Lagrangian at a solution, beside those of its terms.
const stationary = 1e-6

var (
	errRoughly = endAs(Stopped, "the stage is solved roughly")
	errAstray  = endAs(Stopped, "the penalty is too weak to hold the run near the constraints")
)

// newLagrangian also returns the problem that the run is to evaluate.
func newLagrangian(p Problem) (*lagrangian, Problem) {
	m := len(p.Constraints)
	l := &lagrangian{penalties: slices.Repeat([]float64{firstPenalty}, m)}
	l.augmented = augmented{problem: p, weight: 1, lambda: make([]float64, m), rho: slices.Repeat([]float64{tinyPenalty}, m)}
	p.At, p.Sample, p.Spike = l.fenced, nil, nil
	return l, p
}

// tinyPenalty serves until the constraints' units are known.
const tinyPenalty = 1e-300

func (l *lagrangian) minimize(r *Run, m Method, at *Point) (err error) {
	l.run, l.method = r, m
	before, setbacks := math.Inf(1), 0
	for ; l.stages < maxStages; l.stages++ {
		l.measure(at)
		explored := r.scales.clone()
		next, end := l.stage(at)
		residual := math.Inf(1)
		switch status := verdict(end).status; {
		case status == Unbounded || errors.Is(end, errAstray):
			if at, err = l.recall(at, next, end); err != nil {
				return err
			}
			r.scales.forgetSince(explored) // what it learned out there would mislead
		case status == Converged || status == Stalled || errors.Is(end, errRoughly):
			residual = maxAbs(quotient(next.parts.residuals, l.units))
			if ending := l.judge(next, end, residual > before/2); ending != nil {
				return ending
			}
			at = next
			l.update(at, status, brisk*before)
		default:
			return end
		}
		if setbacks++; residual < before/2 || l.exact && isFinite(residual) {
			setbacks = 0
		}
		if before = min(before, residual); setbacks == maxSetbacks {
			if at, err = l.restoreEither(at, r.scales.start); err != nil {
				return err
			}
			before, setbacks = math.Inf(1), 0
		}
	}
	l.enter(at)
	return endAs(Stalled, "no multipliers were found that balance the slope at a point that meets the constraints")
}

// update takes the multipliers that a stage has found, and raises the penalty on each residual that is still above the aim.
func (l *lagrangian) update(at *Point, status Status, aim float64) {
	l.lambda, l.exact = at.parts.multipliers, l.meets(at, max(l.run.scales.tol, DefaultTol))
	blurred := l.exact && (status == Stalled || status == Converged && !l.isStationary(at))
	for i, residual := range quotient(at.parts.residuals, l.units) {
		switch penalty := &l.penalties[i]; {
		case blurred && *penalty > stiff: // it magnifies the rounding of x into the multiplier
			*penalty = max(math.Sqrt(*penalty*stiff)/10, stiff)
		case math.Abs(residual) >= aim && (!l.exact || *penalty < stiff):
			*penalty *= 10
		}
	}
}

// measure sets the units and the penalties for a stage that begins at a point.
func (l *lagrangian) measure(at *Point) {
	lengths := l.lengths(at)
	own := at.parts.objective.variation(lengths)
	if size := maxAbs(lengths); own > l.steepest || size < l.sizeThere/100 { // a far start says nothing of the slopes here
		l.steepest, l.sizeThere = own, size
	}
	unit := cmp.Or(max(own, 1e-3*l.steepest), math.Abs(at.parts.objective.F), 1)
	l.units, l.rho = make([]float64, len(l.rho)), make([]float64, len(l.rho))
	for i, c := range l.problem.Constraints {
		if unit > 10*l.unit && l.stages < earlyStages { // it was raised to match a function that is now seen to be steeper
			l.penalties[i] = max(l.penalties[i]*10*l.unit/unit, firstPenalty)
		}
		value := at.parts.constraints[i]
		share := float64(max(len(lists.Filter(value.Grad, func(g float64) bool { return g != 0 })), 1)) / float64(len(at.X))
		variation := value.variation(c.pick(lengths))
		l.units[i] = orOne(max(c.fromLimit(value.F), variation))
		rho := l.penalties[i] * share * unit / l.units[i] / l.units[i]
		if c.violation(value.F) > variation { // from far outside, it must still pull about as hard as f does
			rho *= min(l.units[i]/variation, 100)
		}
		l.rho[i] = min(rho, 1/tinyPenalty)
	}
	if l.unit = unit; l.firstUnits == nil {
		l.firstUnits = l.units
	}
}

// lengths are the coordinates' sizes. One near zero has a tenth of its extent, unless that dwarfs all the others.
func (l *lagrangian) lengths(at *Point) []float64 {
	overall := max(maxAbs(at.X), 1)
	return lists.Map(lists.UpTo(len(at.X)), func(j int) float64 {
		return orOne(max(math.Abs(at.X[j]), 0.1*min(l.run.scales.extent(j), overall)))
	})
}

// enter makes a point the run's only one, under the present multipliers and penalties.
func (l *lagrangian) enter(at *Point) *Point {
	f := l.run.f
	again := func(at *Point) *Point {
		point := l.combine(*at.parts)
		f.complete(point, &f.whole, at.X)
		return point
	}
	f.scales.start, f.lowest, l.run.current = again(f.scales.start), again(at), nil
	return f.lowest
}

// stage descends from a point, and returns where it ended and why. Unless it is exact, it ends once the slope has shrunk
// or the descent has grown hard.
func (l *lagrangian) stage(from *Point) (*Point, error) {
	r, lengths := l.run, l.lengths(from)
	slope := func(at *Point) float64 { return (&Point{Grad: at.slope}).variation(lengths) }
	from = l.enter(from)
	enough, last := rough*slope(from), r.result.Iterations+l.patience()
	var previous *Point
	end := r.descend(l.method, from, func(at *Point) error {
		switch {
		case l.distance(at.parts) > astray:
			return errAstray
		case r.scales.escaped(at):
			return endEscaped(&l.problem, at.parts.objective.F, at.X)
		case !l.exact && (slope(at) < enough || at == previous || r.result.Iterations > last):
			return errRoughly
		}
		previous = at
		return nil
	})
	if verdict(end).status == Unbounded || errors.Is(end, errAstray) {
		return r.f.lowest, end
	}
	return cmp.Or(r.current, from), end
}

// patience is the most iterations that are spent on a point that is only a step on the way.
func (l *lagrangian) patience() int { return 100 + 10*len(l.run.result.X) }

// distance is how far a place lies outside the constraints, in their units, beyond what may be rounding.
func (l *lagrangian) distance(p *parts) (distance float64) {
	for i, c := range l.problem.Constraints {
		at := p.constraints[i]
		distance = max(distance, (c.violation(at.F)-256*at.rounding())/l.units[i])
	}
	return distance
}

// fenced is the augmented function near the constraints. Further off, f may fall faster than any penalty rises.
func (l *lagrangian) fenced(ctx context.Context, x []float64) (*Point, error) {
	at, err := l.at(ctx, x)
	if err == nil && at != nil && l.units != nil && (math.IsInf(at.F, -1) || at.parts != nil && l.distance(at.parts) > fence) {
		at.F = math.NaN()
	}
	return at, err
}

// judge returns how the run ends after a stage, or nil to go on. At a minimum of the augmented
// function no feasible point nearby is lower than its value, which is f if the residuals are zero.
func (l *lagrangian) judge(at *Point, end error, stuck bool) error {
	tol := l.run.scales.tol
	stuck = stuck && (maxAbs(at.parts.residuals) == 0 || l.penalties[largestAt(quotient(at.parts.residuals, l.units))] >= stiff)
	switch status := verdict(end).status; {
	case status == Stopped || !l.meets(at, max(tol, DefaultTol)):
		return nil
	case status == Stalled && stuck && slices.Max(l.penalties) <= stiff:
		return end
	case status == Stalled || !l.isStationary(at):
		return nil
	case l.meets(at, tol):
		return endAs(Converged, "the constraints hold and their multipliers balance the slope")
	case stuck:
		return endAs(Converged, "the constraints hold as nearly as float64 allows, and their multipliers balance the slope")
	}
	return nil
}

// meets reports whether a move within the tolerance would remove each residual, and would cost as little in f.
func (l *lagrangian) meets(at *Point, tol float64) bool {
	moves, p := l.moves(at, tol), at.parts
	cost := 0.0
	for i, c := range l.problem.Constraints {
		// Where a constraint has grown very steep, a move that is tiny for a coordinate near zero would excuse any residual.
		value := p.constraints[i]
		allowed := min(value.variation(c.pick(moves)), max(tol, 1e-6)*(value.sensitivity()+l.firstUnits[i]))
		if math.Abs(p.residuals[i]) > allowed+value.rounding() {
			return false
		}
		cost += math.Abs(p.multipliers[i] * p.residuals[i])
	}
	return cost <= 10*(tol*l.unit+p.objective.rounding())
}

// moves returns a share of each coordinate's size or, far from the origin, of its distance from the start.
func (l *lagrangian) moves(at *Point, share float64) []float64 {
	s := l.run.scales
	return lists.Map(lists.UpTo(len(at.X)), func(j int) float64 {
		size := s.finalSize(j, at.X[j], 0.01)
		return share * min(size, max(math.Abs(at.X[j]-s.start.X[j]), 1, 1e-7*size))
	})
}

// isStationary reports whether the multipliers balance the slope of f.
func (l *lagrangian) isStationary(at *Point) bool {
	return (&Point{Grad: at.slope}).variation(l.lengths(at)) <= max(stationary, 100*l.run.scales.tol)*l.unit
}
