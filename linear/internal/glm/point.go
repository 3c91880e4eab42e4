package glm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// A Point is the smooth part of an objective at X: the loss and the L2 penalty.
//
// It serves for as long as Ctx lasts. After that its passes return nonsense, so whatever reports a result looks at Ctx last.
type Point struct {
	*Objective
	Ctx     context.Context
	X, Grad []float64
	F       float64
	Single  bool // its products were in single precision

	evaluator *Evaluator
	state     []float64 // the loss's, rows × outputs, if the evaluator keeps one and until a later point takes the memory

	// The loss alone and its gradient are kept if they are small, for the next penalty to start from.
	loss     float64
	lossGrad []float64

	measured bool    // whether to find the variance, which otherwise costs another pass
	variance float64 // of the rows' gradients
}

// An Evaluator makes the points of one fit. The loss's state can outweigh the data, so each point takes over the
// memory of the last. That one is evaluated again in the rare event that its curvature is still wanted.
type Evaluator struct {
	*Objective
	latest    *Point // the one that has a state
	warm      *Point
	stateless bool // see [Objective.KeepsState]
}

// KeepsState is false if there are so many rows and classes that each pass had better work out the probabilities again.
func (o *Objective) KeepsState() bool {
	return o.Outputs == 1 || o.Design.AllRows()*o.Outputs <= MostState
}

// MostState is in values. Only tests change it.
var MostState = 1 << 25

// Evaluator starts a fit. A warm start from [Evaluator.Close], which may be nil, saves the first pass if the fit begins there.
func (o *Objective) Evaluator(warm *Point) *Evaluator {
	return &Evaluator{Objective: o, warm: warm, stateless: !o.KeepsState()}
}

// Close lets go of the loss's state. It returns the last point as a warm start, if that is small enough to keep.
func (e *Evaluator) Close() (warm *Point) {
	if warm, e.latest = e.latest, nil; warm == nil || warm.lossGrad == nil {
		return nil
	}
	return warm
}

// Latest returns the point that was evaluated last, or nil.
func (e *Evaluator) Latest() *Point { return e.latest }

// At evaluates the objective at x.
func (e *Evaluator) At(ctx context.Context, x []float64) (*Point, error) {
	p, warm := e.Known(ctx, x, 0, nil), e.warm
	if e.warm = nil; warm == nil || warm.state == nil && !e.stateless || !slices.Equal(warm.X, x) {
		return p, p.evaluate()
	}
	p.Single, p.state, warm.state, e.latest = warm.Single, warm.state, nil, p
	p.penalize(warm.loss, warm.lossGrad)
	return p, nil
}

// InSingle is [Evaluator.At] with the products in single precision, if the rows are dense.
func (e *Evaluator) InSingle(ctx context.Context, x []float64) (*Point, error) {
	p := e.Known(ctx, x, 0, nil)
	p.Single = true
	return p, p.evaluate()
}

// Known returns a point whose value and gradient were found in some other way. It is evaluated if its curvature is wanted.
func (e *Evaluator) Known(ctx context.Context, x []float64, f float64, grad []float64) *Point {
	return &Point{Objective: e.Objective, Ctx: ctx, X: x, F: f, Grad: grad, evaluator: e}
}

// evaluate finds the value, the gradient and the loss's state, in one pass.
func (p *Point) evaluate() error {
	var state []float64
	if last := p.evaluator.latest; last != nil {
		state, last.state, p.evaluator.latest = last.state, nil, nil
	}
	if state == nil && !p.evaluator.stateless {
		state = kernel.Large[float64](p.Design.Rows() * p.Outputs)
	}
	pass := design.Pass{Outputs: p.Outputs, Coef: p.X, Back: true, Totals: 2, Norms: p.measured, Single: p.Single}
	pass.Visit = func(b design.Batch) {
		var own design.Mat
		if state != nil {
			own = p.StateOf(state, b)
		}
		b.Totals[0] += p.Loss.Evaluate(b, own)
		b.Totals[1] += squaredSizes(b)
	}
	grad, totals := p.Design.Sweep(p.Ctx, pass)
	p.state = state
	if err := p.Ctx.Err(); err != nil {
		return err
	}
	if p.measured {
		p.variance = p.varianceOf(grad, totals[1])
	}
	p.evaluator.latest = p
	p.penalize(totals[0], grad)
	return nil
}

// penalize completes the point from the loss and its gradient.
func (p *Point) penalize(loss float64, grad []float64) {
	const most = 1 << 20 // values worth keeping from one penalty to the next
	if len(grad) <= most/8 && (p.state == nil || p.Design.AllRows()*p.Outputs <= most) {
		p.loss, p.lossGrad = loss, slices.Clone(grad)
	}
	p.Grad, p.F = grad, loss+p.AddPenalty(grad, p.X)/2
}

// State returns the loss's state for every row. The evaluator keeps one from then on, however large.
func (p *Point) State() []float64 {
	if p.state == nil {
		p.evaluator.stateless = false
		_ = p.evaluate() // which fails only if Ctx has ended
	}
	return p.state
}

// Sweep makes a pass whose visitor sees the loss's state.
func (p *Point) Sweep(pass design.Pass, visit func(b design.Batch, state design.Mat)) (back, totals []float64) {
	pass.Outputs = cmp.Or(pass.Outputs, p.Outputs)
	if p.state == nil && p.evaluator.stateless {
		pass.At, pass.Visit = p.X, func(b design.Batch) {
			kernel.Softmax(b.At, b.Scratch[0])
			visit(b, b.At)
		}
	} else {
		state := p.State()
		pass.Visit = func(b design.Batch) { visit(b, p.StateOf(state, b)) }
	}
	return p.Design.Sweep(p.Ctx, pass)
}

// PerRow returns what visit leaves in the scores, for so many outputs, row after row.
func (p *Point) PerRow(outputs int, visit func(b design.Batch, state design.Mat)) []float64 {
	values := make([]float64, p.Design.Rows()*outputs)
	p.Sweep(design.Pass{Outputs: outputs}, func(b design.Batch, state design.Mat) {
		visit(b, state)
		copy(values[b.First*outputs:], b.Z.Data)
	})
	return values
}

// LossHessianTimes returns the product of the loss's Hessian and v. It also reports whether the slopes ℓ′ + ℓ″·Xv
// are a feasible dual point.
func (p *Point) LossHessianTimes(v []float64) (product []float64, feasible bool) {
	product, infeasible := p.Sweep(design.Pass{Coef: v, Back: true, Totals: 1}, func(b design.Batch, state design.Mat) {
		b.Totals[0] += float64(p.Loss.HessianTimes(b, state))
	})
	return product, infeasible[0] == 0
}

// Product returns the product of the Hessian and v.
func (p *Point) Product(v []float64) []float64 {
	product, _ := p.LossHessianTimes(v)
	p.AddPenalty(product, v)
	return product
}

// HessianTimes is [Point.Product] as an [optimize.Operator].
func (p *Point) HessianTimes(dst, v []float64) error {
	copy(dst, p.Product(v))
	return p.Ctx.Err()
}

// Flattened returns a point whose Hessian, under the given penalty, counts all rows alike. It leaves out the rows
// whose probability of error is below certain, and returns their number.
func (p *Point) Flattened(penalty Penalty, certain float64) (flat *Point, leftOut float64) {
	flat = &Point{Objective: p.Under(penalty), Ctx: p.Ctx, X: p.X, state: slices.Clone(p.State())}
	_, totals := flat.Sweep(design.Pass{Totals: 1}, func(b design.Batch, state design.Mat) {
		b.Totals[0] += float64(p.Loss.Flatten(b, state, certain))
	})
	return flat, totals[0]
}

// Rounding is the error in F: its own, and the scores' times the slopes.
func (p *Point) Rounding() float64 {
	scores := epsilon
	if p.Single {
		scores = 0x1p-23
	}
	return epsilon*64*p.F + scores*4*p.SlopeSize(p.F)*math.Sqrt(kernel.Dot(p.X, p.X))
}

// Derivatives returns the point as package optimize takes it, with no preconditioner or proof.
func (p *Point) Derivatives() *optimize.Point {
	return &optimize.Point{
		F: p.F, Grad: p.Grad, Rounding: p.Rounding(), Hessian: p.HessianTimes,
		GradVariance: p.gradVariance, HessianVariance: p.hessianVariance,
	}
}
