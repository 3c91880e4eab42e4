package dualcd

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// A dual is the state of the descent, in units that make every penalty one.
type dual struct {
	*glm.Objective
	rows    *design.Walker
	units   []float64 // take a coefficient back to the design's
	lengths []float64 // of the rows, squared
	slopes  design.Mat
	scores  design.Mat // at which the loss has those slopes
	coef    design.Mat
	prox    family.DualStep

	moved, cost []float64 // of each row's last step
	gains       []float64 // of each epoch in the dual, roughly
	likelyGap   float64   // what a proof would give now, roughly

	// The intercepts have no penalty, so they are given one about a centre that
	// follows them from epoch to epoch: the method of multipliers.
	intercept     []float64
	interceptStep float64 // one over that penalty
}

func newDual(ctx context.Context, o *glm.Objective, at *optimize.Point) *dual {
	n, cols, k := o.Design.Rows(), len(o.Design.Scale), o.Outputs
	d := &dual{
		Objective: o, units: make([]float64, o.Design.Width()),
		prox: o.Loss.DualStep(), moved: make([]float64, n), cost: make([]float64, n),
		slopes: kernel.NewMat[float64](n, k), scores: kernel.NewMat[float64](n, k),
		coef: kernel.Wrap(cols, k, kernel.Large[float64](cols*k)), intercept: make([]float64, k),
	}
	scales := make([]float64, cols)
	for j, scale := range o.Design.Scale {
		if scale != 0 {
			d.units[j] = math.Sqrt(1 / o.L2[j])
			scales[j] = scale * d.units[j]
		}
	}
	d.rows = o.Design.NewWalker(scales)
	d.lengths = d.rows.Lengths(ctx)
	if o.Design.Ones {
		copy(d.intercept, at.X[cols*k:])
		d.interceptStep = max(kernel.Dot(d.lengths, o.Weights)/100, 10/o.Base.Curvature)
	}
	d.warm(ctx, at)
	return d
}

// warm takes the slopes at a point, shrunk so that the coefficients they give are nearest the point's.
func (d *dual) warm(ctx context.Context, at *optimize.Point) {
	along, length := 0.0, 0.0
	for j, unit := range d.units[:d.coef.Rows] {
		if unit == 0 {
			continue
		}
		coef, x, grad, inverse := d.coef.Row(j), at.X[j*d.Outputs:], at.Grad[j*d.Outputs:], 1/unit
		for k := range coef {
			own := x[k] * inverse
			implied := own - grad[k]*unit
			coef[k], along, length = implied, along+own*implied, length+implied*implied
		}
	}
	if !(along > 0) {
		clear(d.coef.Data)
		return
	}
	share := min(along/length, 1)
	kernel.Scale(share, d.coef.Data)
	state := make([]float64, len(d.slopes.Data))
	d.Design.Sweep(ctx, design.Pass{Outputs: d.Outputs, Coef: at.X, Visit: func(b design.Batch) {
		copy(d.StateOf(d.scores.Data, b).Data, b.Z.Data)
		d.Loss.Evaluate(b, d.StateOf(state, b))
		for i, weight := range d.Weights[b.First:b.End] {
			kernel.Axpy(share/weight, b.Z.Row(i), d.slopes.Row(b.First+i))
		}
	}})
}

// coefficients returns the design's.
func (d *dual) coefficients() []float64 {
	x := kernel.Large[float64](d.Variables())
	copy(x[copy(x, d.coef.Data):], d.intercept)
	kernel.ScaleRows(kernel.Wrap(d.coef.Rows, d.Outputs, x), d.units[:d.coef.Rows])
	return x
}
