// Package gram follows a path of penalties on tall data, by a proximal quasi-Newton method (Lee, Sun and Saunders, 2014).
//
// Its Hessian is a matrix, so a step's lasso reads no rows. It forms that seldom, and corrects it by BFGS in between.
// A step then costs one pass, and under least squares none. It proves nothing: its answers rank penalties, and start a proven fit.
package gram

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/linear/internal/glm"
)

const epsilon = 0x1p-52

// A Solver lasts along a path, and keeps its quadratic model of the loss from each penalty to the next.
type Solver struct {
	loss      *glm.Objective // with no penalty
	lasso     *lasso.Solver
	variables []lasso.Variable // memory for a step
	center    point            // of the model
	hessian   *hessian
	ended     []float64 // the last answer
}

// A point is the loss and its gradient at x.
type point struct {
	x, grad []float64
	loss    float64
	noise   float64 // the rounding error in the loss, if that came from the model and not from a pass
}

// New returns a solver for one loss.
func New(loss *glm.Objective, seed uint64) *Solver {
	return &Solver{loss: loss, lasso: lasso.NewSolver(seed)}
}

// Bytes is about the most memory that the solver takes.
func (s *Solver) Bytes() float64 {
	o := s.loss
	size, width := float64(min(o.Variables(), lasso.MaxFactor)), float64(o.Design.Width())
	return 8 * (2*size*size + 4*width*width + float64(o.Design.Rows()*(o.Outputs+4)))
}

// Trim frees the Hessian, if it and its factor take more than about so many bytes.
func (s *Solver) Trim(bytes int) {
	if s.hessian != nil && 16*len(s.hessian.Data) > bytes {
		s.forget()
	}
}

func (s *Solver) forget() {
	s.hessian = nil
	s.lasso.Forget()
}

// Approach descends from start, under the penalty of o, until a step promises to gain no more than a share of the objective.
// It returns the best point so far if that takes many steps, if the coefficients are too many for a matrix, or if ctx ends.
func (s *Solver) Approach(ctx context.Context, o *glm.Objective, start []float64, share float64) (x []float64, f float64, arrived bool) {
	const maxSteps = 40
	e := s.loss.Evaluator(nil)
	if s.center.x == nil || !slices.Equal(start, s.ended) {
		center, err := evaluate(ctx, e, feasible(o, start))
		if err != nil {
			return start, 0, false
		}
		s.center = center
	}
	s.ended = nil
	for steps := range maxSteps {
		if !s.refresh(ctx, e, o) {
			break
		}
		value := s.center.value(o)
		next := s.step(ctx, o)
		promised, enough := value-next.value(o), share*max(next.value(o), epsilon*o.Base.Size)
		if ctx.Err() != nil || kernel.NotFinite(promised) {
			break
		}
		if math.Abs(promised) <= enough {
			s.ended = next.x
			return next.x, next.value(o), true
		}
		if !o.Base.Quadratic || next.noise > enough/100 {
			var err error
			if next, err = evaluate(ctx, e, next.x); err != nil || kernel.NotFinite(next.loss) {
				break
			}
			s.hessian.learn(s.center, next, steps > 0)
		}
		// A step that overshot has made the model stiffer that way, which serves as a line search.
		if next.value(o) < value {
			s.center = next
		}
	}
	s.forget() // the Hessian may be unfinished
	return s.center.x, 0, false
}

func feasible(o *glm.Objective, x []float64) []float64 {
	x = slices.Clone(x)
	for id := range x {
		x[id] = o.Term(id/o.Outputs).Land(x[id], 0)
	}
	return x
}

func evaluate(ctx context.Context, e *glm.Evaluator, x []float64) (point, error) {
	p, err := e.At(ctx, x)
	return point{x: x, grad: p.Grad, loss: p.F}, err
}

// value is the objective, with its penalties.
func (p point) value(o *glm.Objective) float64 {
	sum := p.loss
	for id, x := range p.x {
		if j := id / o.Outputs; x != 0 {
			sum += o.L1(j)*math.Abs(x) + o.L2[j]*x*x/2
		}
	}
	return sum
}

// refresh forms the Hessian at the centre, unless the last one still serves. It reports false if that would be too large.
func (s *Solver) refresh(ctx context.Context, e *glm.Evaluator, o *glm.Objective) bool {
	if s.hessian != nil && s.hessian.serves(o, s.center) {
		return true
	}
	ids := workingSet(o, s.center)
	if len(ids) > lasso.MaxFactor {
		return false
	}
	at := e.Latest()
	if at == nil || !slices.Equal(at.X, s.center.x) {
		at = e.Known(ctx, s.center.x, s.center.loss, s.center.grad)
	}
	s.hessian = formHessian(ctx, at, ids)
	return true
}

// step minimises the model plus the penalty. Its loss and gradient are the model's.
func (s *Solver) step(ctx context.Context, o *glm.Objective) point {
	const tol = 1e-3 // on a slope, as a share of its penalty or, if it has none, of a very light one
	h, from := s.hessian, s.center
	s.variables = slices.Grow(s.variables[:0], len(h.ids))[:len(h.ids)]
	variables, light := s.variables, 1e-5*o.SlopeSize(max(from.loss, 0))
	for at, id := range h.ids {
		t := o.Term(id / o.Outputs).From(from.x[id])
		variables[at] = lasso.Variable{
			ID: at, Column: kernel.Vector{Values: h.Row(at)}, Term: t,
			Slope: from.grad[id] + t.L2*from.x[id], Curvature: max(h.Row(at)[at], epsilon*o.Base.Curvature),
			Tol: tol * (t.L1 + light),
		}
	}
	s.lasso.Minimize(ctx, variables, lasso.Curvature{Matrix: h.Mat, Constant: o.Base.Quadratic}, 0)

	to := point{x: slices.Clone(from.x), grad: slices.Clone(from.grad), loss: from.loss}
	step, size := make([]float64, len(variables)), 0.0
	for at, id := range h.ids {
		to.x[id] = o.Term(id/o.Outputs).Land(from.x[id], variables[at].Step)
		step[at] = to.x[id] - from.x[id]
		size += math.Abs(step[at]) * math.Sqrt(variables[at].Curvature)
	}
	for at, change := range h.times(step) {
		id := h.ids[at]
		to.loss += (from.grad[id] + change/2) * step[at]
		to.grad[id] += change
	}
	to.noise = from.noise + 64*epsilon*(size*size+from.loss)
	return to
}
