package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// manyIterations is the default budget of the methods whose iterations grow with the condition number.
const manyIterations = 100_000

// SteepestDescent is gradient descent with an Armijo search, which tries twice the last step first.
type SteepestDescent struct{}

// Traits gives it a budget of 100,000 iterations, and says that it takes bounds.
func (SteepestDescent) Traits() Traits { return Traits{Bounds: true, MaxIterations: manyIterations} }

// Minimize implements [Method].
func (SteepestDescent) Minimize(r *Run, at *Point) error {
	step := 0.0
	for r.Continue(at) {
		d := scaled(-2*step, at.slope)
		if step == 0 {
			d = r.scales.steepestStep(at)
		}
		next := armijo(r.f, at, d)
		step, at = norm(difference(next.X, at.X))/norm(at.slope), next
	}
	return r.f.takeErr()
}

// GradientDescent takes steps of −Step·∇f.
type GradientDescent struct {
	// Step defaults to about 2/(λmin + λmax), from estimates of the Hessian's
	// eigenvalues. Such a step is revised now and then, and halved if it overshoots.
	Step float64
}

// Momentum is gradient descent that adds a share of the last step to each (Polyak's heavy ball).
type Momentum struct {
	// Step defaults to 1/λmax, and Momentum to what damps the flattest direction critically.
	Step, Momentum float64
}

// Nesterov is like [Momentum], but takes the gradient where the momentum is about to carry x.
type Nesterov struct {
	// Step defaults to 1/λmax, and Momentum to (√κ − 1)/(√κ + 1).
	Step, Momentum float64
}

// Traits gives it a budget of 100,000 iterations.
func (GradientDescent) Traits() Traits { return Traits{FixedStep: true, MaxIterations: manyIterations} }

// Traits gives it a budget of 100,000 iterations.
func (Momentum) Traits() Traits { return Traits{FixedStep: true, MaxIterations: manyIterations} }

// Traits gives it a budget of 100,000 iterations.
func (Nesterov) Traits() Traits { return Traits{FixedStep: true, MaxIterations: manyIterations} }

// Minimize implements [Method].
func (m GradientDescent) Minimize(r *Run, at *Point) error {
	return heavyBall{step: m.Step}.minimize(r, at)
}

// Minimize implements [Method].
func (m Momentum) Minimize(r *Run, at *Point) error {
	damped := func(root float64) float64 { return (1 - root) * (1 - root) }
	return heavyBall{step: m.Step, momentum: m.Momentum, bestMomentum: damped}.minimize(r, at)
}

// Minimize implements [Method].
func (m Nesterov) Minimize(r *Run, at *Point) error {
	damped := func(root float64) float64 { return (1 - root) / (1 + root) }
	return heavyBall{step: m.Step, momentum: m.Momentum, bestMomentum: damped, looksAhead: true}.minimize(r, at)
}

// A heavyBall is any of the three methods with a fixed step.
type heavyBall struct {
	step, momentum float64
	bestMomentum   func(root float64) float64 // given √(step·λmin); nil for no momentum
	looksAhead     bool
	velocity       []float64
}

// given reports whether the user set all the parameters.
func (b *heavyBall) given() bool { return b.step > 0 && (b.momentum > 0 || b.bestMomentum == nil) }

// next updates the velocity and returns the next place to take the gradient.
func (b *heavyBall) next(at *Point) []float64 {
	kernel.Scale(b.momentum, b.velocity)
	axpy(-b.step, at.Grad, b.velocity)
	if !b.looksAhead {
		return along(at.X, 1, b.velocity)
	}
	x := along(at.X, -b.step, at.Grad)
	axpy(b.momentum, b.velocity, x)
	return x
}

func (b heavyBall) minimize(r *Run, start *Point) error {
	if !(b.step >= 0 && isFinite(b.step) && b.momentum >= 0 && b.momentum < 1) {
		return fmt.Errorf("the step (%g) must be positive, and the momentum (%g) between 0 and 1", b.step, b.momentum)
	}
	// Each stage starts from rest, with the parameters that suit the curvature there.
	const firstStage, longestStage = 16, 1024
	var (
		stage       heavyBall
		left, steps int
		height      float64 // above the stage's start
	)
	at := start
	for ; r.Continue(at); left-- {
		if left == 0 {
			steps = min(max(2*steps, firstStage), longestStage)
			if b.given() {
				steps = r.maxIterations // there is nothing to revise
			}
			stage, left, height = b.tuned(r, at, steps), steps, 0
			r.progress.patience = int(min(10/(1-stage.momentum), manyIterations))
		}
		if b.step == 0 {
			at, height = stage.guardedStep(r, at, height)
		} else {
			at = r.f.at(stage.next(at))
		}
	}
	if status := verdict(r.ended).status; b.step > 0 && (status == Diverged || status == Stalled && at.F > start.F) {
		return endAs(Diverged, "a step of %g is too long: the function went from %.6g to %.6g in %d iterations",
			b.step, start.F, at.F, r.result.Iterations)
	}
	return r.f.takeErr()
}

// tuned returns the ball at rest, with its unset parameters chosen for so many steps.
func (b heavyBall) tuned(r *Run, at *Point, steps int) heavyBall {
	b.velocity = make([]float64, len(at.X))
	if b.given() {
		return b
	}
	// Starting from the gradient leaves out flat directions that the run never takes.
	s := r.f.extremes(Lanczos{Tol: 0.05, MaxIterations: min(steps/2, 30), Start: at.Grad}, r.f.hessian(at), len(at.X))
	greatest := max(s.Greatest.Value+s.Greatest.Residual, -s.Least.Value, maxAbs(at.Grad)/orOne(maxAbs(at.X))/1e3)
	least := max(s.Least.Value, 0)
	if b.bestMomentum == nil {
		// With κ large the best step is too near the edge of stability to trust to an estimate.
		b.step = 2 / (greatest + max(least, greatest/20))
		return b
	}
	b.step = cmp.Or(b.step, 1/greatest)
	// However flat the function, the momentum must die away within the stage.
	b.momentum = cmp.Or(b.momentum, b.bestMomentum(min(max(math.Sqrt(b.step*least), 4/float64(steps)), 1)))
	return b
}

// guardedStep stops the ball and halves its step whenever it would become
// unstable, or climb above where it last started from rest.
func (b *heavyBall) guardedStep(r *Run, at *Point, height float64) (*Point, float64) {
	for range maxTrials {
		x := b.next(at)
		if slices.Equal(x, at.X) || r.f.err != nil {
			break
		}
		next := r.f.at(x)
		rise := r.f.rise(at, next)
		if height+rise < 0 && b.step*norm(difference(next.Grad, at.Grad)) <= 2*norm(difference(x, at.X)) {
			return next, height + rise
		}
		b.step, height = b.step/2, 0
		clear(b.velocity)
	}
	return at, 0
}

// CoordinateDescent minimises along each axis in turn, and an iteration is one
// sweep. The units of the variables do not slow it, but correlation between
// them does, and every move costs a whole evaluation.
type CoordinateDescent struct{}

// Traits says that it takes an L1 term and bounds.
func (CoordinateDescent) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method].
func (CoordinateDescent) Minimize(r *Run, at *Point) error {
	// The curvature that each axis showed last time makes its first trial a secant step.
	curvature, d := make([]float64, len(at.X)), make([]float64, len(at.X))
	for r.Continue(at) {
		for j, size := range r.scales.sizes(at) {
			slope := at.slope[j]
			if slope == 0 || r.f.err != nil {
				continue
			}
			d[j] = -slope / cmp.Or(curvature[j], math.Abs(slope)/r.scales.firstLength(at, size, math.Abs(slope)))
			next := wolfe(r.f, at, d, closeSearch)
			if c := (next.Grad[j] - at.Grad[j]) / (next.X[j] - at.X[j]); c > 0 && isFinite(c) {
				curvature[j] = c
			}
			at, d[j] = next, 0
		}
	}
	return r.f.takeErr()
}

// NonlinearCG is the conjugate gradient method of Polak and Ribière, with
// restarts (Nocedal and Wright, section 5.2). It keeps the fewest vectors of the fast methods.
type NonlinearCG struct{}

// Traits gives it a budget of 100,000 iterations.
func (NonlinearCG) Traits() Traits { return Traits{MaxIterations: manyIterations} }

// Minimize implements [Method].
func (NonlinearCG) Minimize(r *Run, at *Point) error {
	var (
		last    *Point    // nil at a restart
		d       []float64 // the direction that led from last
		lastGZ  float64
		z, unit = make([]float64, len(at.X)), 1 / orOne(maxAbs(at.Grad))
	)
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		// The unit keeps the squares of gradients in range.
		copy(z, at.Grad)
		if precondition != nil {
			precondition(z, at.Grad)
		}
		kernel.Scale(unit, z)
		gz := dot(at.Grad, z)

		var step float64
		switch {
		case last != nil:
			steepest, beta := scaled(-1, z), (gz-dot(last.Grad, z))/lastGZ
			if d = along(steepest, beta, d); !(beta > 0 && dot(at.Grad, d) < 0) {
				d = steepest
			}
			// Expect the same first-order gain as last time, within reason.
			s := difference(at.X, last.X)
			step = min(dot(last.Grad, s)/dot(at.Grad, d), 2*norm(s)/norm(d))
		case precondition != nil:
			d, step = scaled(-1, z), 1/unit
		default:
			d, step = scaled(-1, z), maxAbs(r.scales.steepestStep(at))/maxAbs(z)
		}
		next := wolfe(r.f, at, scaled(step, d), closeSearch)
		last, lastGZ = at, gz
		if next == at {
			last = nil
		}
		return next
	})
}
