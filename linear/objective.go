package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

const epsilon = 0x1p-52

// An objective is a fit's function of the design's coefficients. They are laid
// out feature by feature, each with a value for every output, intercepts last.
type objective struct {
	design  *design.Design
	loss    family.Loss
	base    family.Baseline
	weights []float64
	outputs int
	// penalty is each feature's L2 weight in the design's units: zero for the intercept.
	penalty   []float64
	penalised bool
	unproven  bool // see [Fitter.Approach]
	hasty     bool // see [hastyDescent]
	seed      uint64

	latest    *point    // the one that has a state
	resumable *point    // the end of the last fit, which saves the next its first pass
	leverage  []float64 // of each row, found on first use
	// fixedGram is the loss's exact Hessian once it has been formed, if that is the same at every point.
	fixedGram design.Mat
	whitened  whitened
}

func (o *objective) variables() int { return o.design.Width() * o.outputs }

func (o *objective) problem() optimize.Problem {
	at := func(ctx context.Context, x []float64) (*optimize.Point, error) {
		p, err := o.at(ctx, x)
		if err != nil {
			return nil, err
		}
		return p.public(), nil
	}
	meter := func() float64 { return o.design.Work(o.outputs) }
	return optimize.Problem{At: at, Terms: o.design.AllRows(), Sample: o.estimate, Floor: epsilon * o.base.Size, Meter: meter}
}

// A point is the objective at x, for as long as ctx lasts.
type point struct {
	*objective
	ctx     context.Context
	x, grad []float64
	f       float64
	rough   bool      // its products were in float32
	state   []float64 // the loss's, rows × outputs; see [point.states]

	// dualScores, if set, are scores whose slopes are nearly the optimum's, from a method that keeps them.
	dualScores design.Mat
	dualGap    float64 // what they proved

	unpenalised evaluation // if it is small enough to keep

	measured bool    // whether to find the variance, which otherwise costs another pass
	variance float64 // of the rows' gradients
}

func (p *point) public() *optimize.Point {
	at := &optimize.Point{
		F: p.f, Grad: p.grad, Rounding: p.rounding(),
		Hessian: p.hessian, DenseHessian: p.denseHessian, Precondition: p.precondition, Gap: p.gap,
		GaussNewton: p.hessian, GradVariance: p.gradVariance, HessianVariance: p.hessianVariance,
	}
	if p.rough {
		at.Gap, at.Refine = p.roughGap, p.refine
	}
	return at
}

func (o *objective) at(ctx context.Context, x []float64) (*point, error) {
	p := &point{objective: o, ctx: ctx, x: x}
	if last := o.resumable; last != nil && last.state != nil && slices.Equal(last.x, x) {
		p.state, last.state, o.latest, o.resumable = last.state, nil, p, nil
		p.rough = last.rough
		p.penalize(last.unpenalised.f, last.unpenalised.grad)
		return p, nil
	}
	o.resumable, p.rough = nil, o.mayBeRough(x)
	return p, p.evaluate()
}

// evaluate finds the value, the gradient and the loss's state. The state can
// outweigh the data, so it takes over the memory of the last point's, which has
// to be evaluated again in the rare event that its curvature is still wanted.
func (p *point) evaluate() error {
	var state []float64
	if p.latest != nil {
		state, p.latest.state = p.latest.state, nil
	} else {
		state = kernel.Large[float64](p.design.Rows() * p.outputs)
	}
	p.latest = nil
	pass := design.Pass{Outputs: p.outputs, Coef: p.x, Back: true, Totals: 2, Norms: p.measured, Rough: p.rough, Visit: func(b design.Batch) {
		b.Totals[0] += p.loss.Evaluate(b, p.stateOf(state, b))
		b.Totals[1] += squaredSizes(b)
	}}
	grad, totals, err := p.design.Sweep(p.ctx, pass)
	if err != nil {
		return err
	}
	if p.measured {
		p.variance = p.varianceOf(grad, totals[1])
	}
	p.latest, p.state = p, state
	p.penalize(totals[0], grad)
	return nil
}

// penalize completes the point from the loss and its gradient.
func (p *point) penalize(loss float64, grad []float64) {
	const most = 1 << 20 // values worth keeping from one penalty to the next
	if len(grad) <= most/8 && p.design.AllRows()*p.outputs <= most {
		p.unpenalised.f, p.unpenalised.grad = loss, slices.Clone(grad)
	}
	p.grad, p.f = grad, loss+p.addPenalty(grad, p.x)/2
}

// addPenalty adds Λv to dst and returns vᵀΛv.
func (o *objective) addPenalty(dst, v []float64) (quadratic float64) {
	const features = 256 // at a time, to stay in cache
	scaled := make([]float64, min(features*o.outputs, len(v)))
	for first := 0; first < len(o.penalty); first += features {
		weights, at := o.penalty[first:min(first+features, len(o.penalty))], first*o.outputs
		part := scaled[:copy(scaled, v[at:])]
		kernel.ScaleRows(kernel.Wrap(len(weights), o.outputs, part), weights)
		kernel.Axpy(1, part, dst[at:at+len(part)])
		quadratic += kernel.Dot(part, v[at:at+len(part)])
	}
	return quadratic
}

// states returns the loss's state for every row.
func (p *point) states() (state []float64, err error) {
	if p.state == nil {
		err = p.evaluate()
	}
	return p.state, err
}

func (o *objective) stateOf(state []float64, b design.Batch) design.Mat {
	return kernel.Wrap(b.Z.Rows, o.outputs, state[b.First*o.outputs:])
}

// sweep makes a pass whose visitor sees the loss's state.
func (p *point) sweep(pass design.Pass, visit func(b design.Batch, state design.Mat)) (back, totals []float64, err error) {
	state, err := p.states()
	if err != nil {
		return nil, nil, err
	}
	pass.Outputs = cmp.Or(pass.Outputs, p.outputs)
	pass.Visit = func(b design.Batch) { visit(b, p.stateOf(state, b)) }
	return p.design.Sweep(p.ctx, pass)
}

// bend returns the loss's Hessian times v, and the overshoots that [loss.HessianTimes] counts.
func (p *point) bend(v []float64) (product []float64, overshoots float64, err error) {
	product, totals, err := p.sweep(design.Pass{Coef: v, Back: true, Totals: 1}, func(b design.Batch, state design.Mat) {
		b.Totals[0] += float64(p.loss.HessianTimes(b, state))
	})
	if err != nil {
		return nil, 0, err
	}
	return product, totals[0], nil
}

func (p *point) hessian(dst, v []float64) error {
	product, _, err := p.bend(v)
	if err == nil {
		copy(dst, product)
		p.addPenalty(dst, v)
	}
	return err
}

// slopeSize bounds the root mean square of the loss's slopes.
func (p *point) slopeSize() float64 { return math.Sqrt(p.f) * math.Sqrt(2*p.base.Curvature) }

// rounding is the error in f: its own, and the scores' times the slopes.
func (p *point) rounding() float64 {
	scores := epsilon
	if p.rough {
		scores = epsilon32
	}
	return epsilon*64*p.f + scores*4*p.slopeSize()*math.Sqrt(kernel.Dot(p.x, p.x))
}
