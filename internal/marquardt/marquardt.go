// Package marquardt takes the steps of the Levenberg-Marquardt method, in the form that Moré (1978)
// gave it: the damping is what keeps the step within a trust region. It knows a Jacobian only as a
// [Linearization], so it serves dense and sparse ones alike.
package marquardt

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// A Linearization is the residuals r + J·move near a point.
type Linearization interface {
	// Norms returns the lengths of J's columns.
	Norms() []float64
	// Solve minimises ‖r + J·move‖² + damping·‖units∘move‖². A parameter whose unit is infinite does not move.
	Solve(units []float64, damping float64) (Step, error)
	// Gain returns the fall in half the sum of squares that is predicted for a move.
	Gain(move []float64) float64
}

// A Step is what [Linearization.Solve] found.
type Step struct {
	Move   []float64
	Length float64 // in units
	Gain   float64
	// Shrinkage returns the share of Length that is lost for each unit of further damping.
	// It must be called before the next solve.
	Shrinkage func() (float64, error)
	// Rough says that an iterative solve was cut short, so that the true Gain may be greater.
	Rough bool
}

// A Region is where the linearization is trusted: within a radius, in units.
type Region struct {
	Bounds
	// FirstRadius is a share of the start's own size.
	FirstRadius float64
	// Memory is the share of one step's damping at which the search for the next one's begins.
	// With none, a step has the least damping that it can, which takes more solves to find.
	Memory float64

	units    []float64
	radius   float64
	damping  float64
	lastGain float64 // the greatest fall that the last linearization predicted
}

// Step shrinks the region until a step lowers the function. It returns from if none does.
func (g *Region) Step(from *optimize.Point, l Linearization, at func([]float64) (*optimize.Point, error)) (*optimize.Point, error) {
	g.measure(from, l.Norms())
	s := subproblem{Bounds: g.Bounds, l: l, x: from.X, units: g.Hold(from, g.units), damping: g.damping}
	g.damping = 0 // if no step is found, the next try forgets it
	if err := s.solve(); err != nil {
		return from, err
	}
	// Once the function cannot tell a step from rounding, the predicted fall still shows progress.
	polishing := s.Gain <= from.Rounding && s.Gain < g.lastGain
	g.lastGain = s.Gain
	for radius := g.radius; ; radius = s.Length / 4 {
		if err := s.dampTo(radius); err != nil {
			return from, err
		}
		x, predicted, blocked := s.end()
		if slices.Equal(x, from.X) || !(predicted > 0) || kernel.NotFinite(s.Length) {
			return from, nil
		}
		to, err := at(x)
		if err != nil {
			return from, err
		}
		unseen := predicted <= from.Rounding
		switch ratio := (from.F - to.F) / predicted; {
		case kernel.NotFinite(to.F) || slices.ContainsFunc(to.Grad, kernel.NotFinite):
			continue
		case ratio > 0.75:
			g.radius = max(radius, 2*s.Length)
		case ratio > 0.25, (polishing || blocked && unseen) && to.F <= from.F+from.Rounding:
			g.radius = radius
		case unseen:
			return from, nil
		case ratio > 1e-4:
			g.radius = s.Length / 2
		default:
			continue
		}
		g.damping = g.Memory * s.damping
		return to, nil
	}
}

// measure gives each parameter a unit by its effect on the residuals, so that no step depends on the user's units.
func (g *Region) measure(at *optimize.Point, norms []float64) {
	if g.units == nil {
		g.units, g.lastGain = make([]float64, len(norms)), math.Inf(1)
	}
	// A unit shrinks only slowly, or a parameter that was losing its effect would be given ever longer steps.
	for j, norm := range norms {
		g.units[j] = max(norm, g.units[j]/2)
	}
	if g.radius == 0 {
		size := floats.Norm(floats.MulTo(make([]float64, len(norms)), g.units, at.X), 2)
		g.radius = g.FirstRadius * cmp.Or(size, math.Sqrt(2*at.F))
	}
}

// A subproblem is the search for one step from x.
type subproblem struct {
	Bounds
	Step
	l        Linearization
	x, units []float64
	damping  float64
}

// solve finds the step for the damping. It holds any parameter that the step would take out through the bound that it is on.
func (s *subproblem) solve() (err error) {
	for again := true; again; {
		if s.Step, err = s.l.Solve(s.units, s.damping); err != nil {
			return err
		}
		again = false
		for j, move := range s.Move {
			if s.blocks(j, s.x[j], move) && !math.IsInf(s.units[j], 1) {
				s.units[j], again = math.Inf(1), true
			}
		}
	}
	return nil
}

// dampTo raises the damping until the step is about as short as radius, by Newton's
// method on 1/‖step‖ (Nocedal and Wright, algorithm 4.3), which rises to it from below.
func (s *subproblem) dampTo(radius float64) error {
	const tries = 50
	for try := 0; s.Length > 1.1*radius; try++ {
		shrinkage, err := s.Shrinkage()
		if err != nil {
			return err
		}
		if s.damping += (s.Length/radius - 1) / shrinkage; try == tries || kernel.NotFinite(s.damping) {
			s.Step = Step{Move: make([]float64, len(s.x))}
			return nil
		}
		if err := s.solve(); err != nil {
			return err
		}
	}
	return nil
}

// end returns where the step leads, and the gain that is predicted there. A step that is blocked by a bound is either
// bent along the bounds, which can meet many at once, or stopped at the first, which is sure to gain.
func (s *subproblem) end() (x []float64, gain float64, blocked bool) {
	x = floats.AddTo(make([]float64, len(s.x)), s.x, s.Move)
	bent := s.Clamp(x)
	if slices.Equal(bent, x) {
		return x, s.Gain, false
	}
	share, first := math.Inf(1), 0
	for j := range x {
		if allowed := (bent[j] - s.x[j]) / s.Move[j]; bent[j] != x[j] && allowed < share {
			share, first = allowed, j
		}
	}
	stopped := s.Clamp(floats.AddScaledTo(x, s.x, share, s.Move))
	stopped[first] = bent[first]
	ifBent, ifStopped := s.l.Gain(floats.SubTo(x, bent, s.x)), s.l.Gain(floats.ScaleTo(x, share, s.Move))
	if ifBent > ifStopped {
		return bent, ifBent, true
	}
	return stopped, ifStopped, true
}
