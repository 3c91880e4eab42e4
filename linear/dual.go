package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// dualDescent is coordinate descent on the dual (Shalev-Shwartz and Zhang, 2013).
// It keeps a slope aᵢ for each row, with w = −Λ⁻¹·Σ sᵢaᵢxᵢ, and takes the rows in
// random order, giving each the slope that its own new score calls for. A step
// costs one row, however many features there are, and is exact however long the row.
type dualDescent struct {
	*objective
	// fallback, if set, takes over when progress is slow, as it is for tall data under a small penalty.
	fallback optimize.Method
}

// Traits says that f may rise for long while the dual makes progress.
func (m dualDescent) Traits() optimize.Traits { return optimize.Traits{Noisy: m.fallback == nil} }

func (m dualDescent) Minimize(r *optimize.Run, at *optimize.Point) error {
	if slices.Contains(m.penalty[:len(m.design.Scale)], 0) {
		return errors.New("dual-cd needs an L2 penalty on every feature; use another solver")
	}
	d, err := m.newDual(r.Context(), at)
	if err != nil {
		return err
	}
	start, goal := at, r.Tolerance(at)
	for r.Continue(at) {
		if m.latest != nil && m.latest.dualScores.Data != nil { // a proof has failed, so aim lower by as much
			goal = d.likelyGap * min(max(r.Tolerance(at)/m.latest.dualGap, 0.1), 1) / 1.5
		}
		goal = min(goal, r.Tolerance(at))
		slow, err := m.descend(r, d, goal)
		if err != nil {
			return err
		}
		if at, err = r.At(d.coefficients()); err != nil {
			return err
		}
		if d.likelyGap <= r.Tolerance(at) {
			m.latest.dualScores = d.scores
		}
		if !(at.F <= math.MaxFloat64) {
			at = start
		}
		if slow {
			if start.F < at.F {
				at = start
			}
			return m.fallback.Minimize(r, at)
		}
	}
	return nil
}

// descend takes epochs until the gap should be within the goal, since a check costs more
// than an epoch. It never goes long without a check, and returns at once if a fallback would do better.
func (m dualDescent) descend(r *optimize.Run, d *dual, goal float64) (slow bool, err error) {
	const most = 16
	for range most {
		if err := d.epoch(r.Context(), r.Rand()); err != nil || d.likelyGap <= goal {
			return false, err
		}
		if m.fallback != nil && d.slow() {
			return true, nil
		}
	}
	return false, nil
}

// slow judges by the second half of the epochs so far. L-BFGS needs about the square root of
// as many steps, so it wins in the end, but later if its long vectors make each step dear.
func (d *dual) slow() bool {
	const fewest, perVariable = 8, 400 // the cost of a step of L-BFGS, beside its pass
	dearer := 1 + perVariable*float64(d.variables())/d.design.PassCost(d.outputs)
	rate, n := 1-0.12/(dearer*dearer), len(d.gains)
	return n >= fewest && !(d.gains[n-1] < d.gains[n-1-n/2]*math.Pow(rate, float64(n/2)))
}

// A dual is the state of the descent, in units that make every penalty one.
type dual struct {
	*objective
	rows    *design.Walker
	units   []float64 // take a coefficient back to the design's
	lengths []float64 // of the rows, squared
	slopes  design.Mat
	scores  design.Mat // at which the loss has those slopes
	coef    design.Mat
	settle  family.DualStep

	moved, cost []float64 // of each row's last step
	gains       []float64 // of each epoch in the dual, roughly
	likelyGap   float64   // what a proof would give now, roughly

	// The intercepts have no penalty, so they are given one about a centre that
	// follows them from epoch to epoch: the method of multipliers.
	intercept []float64
	freedom   float64 // one over that penalty
}

func (o *objective) newDual(ctx context.Context, at *optimize.Point) (*dual, error) {
	n, cols, k := o.design.Rows(), len(o.design.Scale), o.outputs
	d := &dual{
		objective: o, units: make([]float64, o.design.Width()),
		settle: o.loss.DualStep(), moved: make([]float64, n), cost: make([]float64, n),
		slopes: kernel.NewMat[float64](n, k), scores: kernel.NewMat[float64](n, k),
		coef: kernel.NewMat[float64](cols, k), intercept: make([]float64, k),
	}
	scales := make([]float64, cols)
	for j, scale := range o.design.Scale {
		if scale != 0 {
			d.units[j] = math.Sqrt(1 / o.penalty[j])
			scales[j] = scale * d.units[j]
		}
	}
	d.rows = o.design.NewWalker(scales)
	var err error
	if d.lengths, err = d.rows.Lengths(ctx); err != nil {
		return nil, err
	}
	if o.design.Ones {
		copy(d.intercept, at.X[cols*k:])
		d.freedom = max(kernel.Dot(d.lengths, o.weights)/100, 10/o.base.Curvature)
	}
	return d, d.warm(ctx, at)
}

// warm takes the slopes at a point, shrunk so that the coefficients they give are nearest the point's.
func (d *dual) warm(ctx context.Context, at *optimize.Point) error {
	along, length := 0.0, 0.0
	for j := range d.coef.Rows {
		for k := range d.coef.Cols {
			if v := j*d.outputs + k; d.units[j] != 0 {
				own := at.X[v] / d.units[j]
				d.coef.Data[v] = own - at.Grad[v]*d.units[j]
				along, length = along+own*d.coef.Data[v], length+d.coef.Data[v]*d.coef.Data[v]
			}
		}
	}
	if !(along > 0) {
		clear(d.coef.Data)
		return nil
	}
	share := min(along/length, 1)
	kernel.Scale(share, d.coef.Data)
	state := make([]float64, len(d.slopes.Data))
	_, _, err := d.design.Sweep(ctx, design.Pass{Outputs: d.outputs, Coef: at.X, Visit: func(b design.Batch) {
		copy(d.stateOf(d.scores.Data, b).Data, b.Z.Data)
		d.loss.Evaluate(b, d.stateOf(state, b))
		for i, weight := range d.weights[b.First:b.End] {
			kernel.Axpy(share/weight, b.Z.Row(i), d.slopes.Row(b.First+i))
		}
	}})
	return err
}

// coefficients returns the design's.
func (d *dual) coefficients() []float64 {
	x := append(make([]float64, 0, d.variables()), d.coef.Data...)
	kernel.ScaleRows(kernel.Wrap(d.coef.Rows, d.outputs, x), d.units[:d.coef.Rows])
	return append(x, d.intercept[:d.intercepts()]...)
}

// suitsDual reports whether the dual is likely to be the quicker way. Dense rows tend to be too much alike for it.
func (o *objective) suitsDual() bool {
	// Beyond this, its one core and its jumps through the data, which may be on disk, outweigh the passes saved.
	const costliestPass = 2e10
	rows, width, pass := o.design.Rows(), o.design.Width(), o.design.PassCost(o.outputs)
	if !o.design.Sparse() || slices.Contains(o.penalty[:len(o.design.Scale)], 0) || pass > costliestPass {
		return false
	}
	if rows < width { // the dual is the smaller problem, and needs no long vectors
		return o.wideCost() > proofBudget*pass
	}
	// With few rows for each feature, the diagonal is a poor guide to the Hessian, unless the
	// penalty dominates. The dual slows down in proportion to a row's pull on its own score.
	pull := 0.0
	for j, scale := range o.design.Scale {
		if scale != 0 {
			pull += o.base.Curvature / (o.penalty[j] * float64(rows))
		}
	}
	return rows < 3*width && pull > 0.5 && pull < 30 && o.plan(proofBudget).shape == diagonal
}
