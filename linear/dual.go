package linear

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/design"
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
	start, unsettled := at, math.Inf(1)
	for r.Continue(at) {
		// A check of the gap costs more than an epoch, so it waits for real progress.
		const patience, wanted, slow = 10, 0.05, 0.3
		before := unsettled
		for epochs := 0; epochs < patience && unsettled >= wanted*before; epochs++ {
			if unsettled, err = d.epoch(r.Context(), r.Rand()); err != nil {
				return err
			}
			if math.IsInf(before, 1) {
				before = unsettled
			}
		}
		if at, err = r.At(d.coefficients()); err != nil {
			return err
		}
		if !(at.F <= math.MaxFloat64) {
			at = start
		}
		if m.fallback != nil && !(unsettled < slow*before) {
			if start.F < at.F {
				at = start
			}
			return m.fallback.Minimize(r, at)
		}
	}
	return nil
}

// A dual is the state of the descent, in units that make every penalty one.
type dual struct {
	*objective
	rows    *design.Walker
	units   []float64 // take a coefficient back to the design's
	lengths []float64 // of the rows, squared
	slopes  design.Mat
	coef    design.Mat
	settle  settler

	order       []int
	moved, cost []float64 // of each row's last step

	// The intercepts have no penalty, so they are given one about a centre that
	// follows them from epoch to epoch: the method of multipliers.
	intercept []float64
	freedom   float64 // one over that penalty
}

func (o *objective) newDual(ctx context.Context, at *optimize.Point) (*dual, error) {
	n, cols, k := o.design.Rows(), len(o.design.Scale), o.outputs
	d := &dual{
		objective: o, units: make([]float64, o.design.Width()), lengths: make([]float64, n), order: make([]int, n),
		settle: newSettler(o.loss, k), moved: make([]float64, n), cost: make([]float64, n),
		slopes: kernel.NewMat[float64](n, k), coef: kernel.NewMat[float64](cols, k), intercept: make([]float64, k),
	}
	scales, inverse := make([]float64, cols), make([]float64, o.design.Width())
	for j, scale := range o.design.Scale {
		if scale != 0 {
			inverse[j] = 1 / o.penalty[j]
			d.units[j] = math.Sqrt(inverse[j])
			scales[j] = scale * d.units[j]
		}
	}
	d.rows = o.design.NewWalker(scales)
	_, _, err := o.design.Sweep(ctx, design.Pass{Outputs: 1, Coef: inverse, Squared: true, Visit: func(b design.Batch) {
		copy(d.lengths[b.First:], b.Z.Data)
	}})
	if err != nil {
		return nil, err
	}
	for row := range d.order {
		d.order[row] = row
	}
	if o.design.Ones {
		copy(d.intercept, at.X[cols*k:])
		d.freedom = max(kernel.Dot(d.lengths, o.weights)/100, 10/o.base.curvature)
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
		d.loss.evaluate(b, d.stateOf(state, b))
		for i, weight := range d.weights[b.First:b.End] {
			kernel.Axpy(share/weight, b.Z.Row(i), d.slopes.Row(b.First+i))
		}
	}})
	return err
}

// epoch visits every row, and returns a measure of how far their slopes moved.
// Long rows that are nearly alike undo each other's steps and settle last, so it
// spends up to as much again on the few that moved most for their cost.
func (d *dual) epoch(ctx context.Context, rng *rand.Rand) (float64, error) {
	d.recenter()
	moved, cost, err := d.visit(ctx, rng, d.order)
	var restless []int
	for row, own := range d.moved {
		if own*cost > 8*moved*d.cost[row] {
			restless = append(restless, row)
		}
	}
	// They get more turns for as long as they yield more than the others would.
	rest := moved
	for _, row := range restless {
		rest -= d.moved[row]
	}
	for spent := 0.0; err == nil && spent < cost && restless != nil; {
		var again, price float64
		if again, price, err = d.visit(ctx, rng, restless); again*cost <= 4*rest*price {
			break
		}
		spent += price
	}
	return moved, err
}

// visit takes a step on each of some rows, in random order.
func (d *dual) visit(ctx context.Context, rng *rand.Rand, rows []int) (moved, cost float64, err error) {
	rng.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	z, change := make([]float64, d.outputs), make([]float64, d.outputs)
	for turn, row := range rows {
		if turn%256 == 0 && ctx.Err() != nil {
			return 0, 0, ctx.Err()
		}
		const settling = 30 // costs as much as so many values
		d.cost[row] = float64(d.rows.Load(row, z, d.coef) + settling)
		weight, slope := d.weights[row], d.slopes.Row(row)
		for k := range z {
			z[k], change[k] = z[k]+d.intercept[k], slope[k]
		}
		reach := weight * (d.lengths[row] + d.freedom) // of a change in the slope, on the row's own score
		d.settle(row, z, slope, reach)
		squared := 0.0
		for k := range change {
			change[k] -= slope[k]
			d.intercept[k] += weight * d.freedom * change[k]
			squared += change[k] * change[k]
		}
		if squared != 0 {
			d.rows.Add(d.coef, weight, change)
		}
		d.moved[row] = weight * (1 + reach) * squared
		moved, cost = moved+d.moved[row], cost+d.cost[row]
	}
	d.rows.Charge(len(rows))
	return moved, cost, nil
}

// recenter makes the intercepts their own centre, from which the slopes' sum pulls them anew.
func (d *dual) recenter() {
	pull := kernel.NewMat[float64](d.outputs, 1)
	kernel.AddMulT(pull, d.slopes, kernel.Wrap(len(d.weights), 1, d.weights))
	kernel.Axpy(-d.freedom, pull.Data, d.intercept)
}

// coefficients returns the design's.
func (d *dual) coefficients() []float64 {
	x := append(make([]float64, 0, d.variables()), d.coef.Data...)
	kernel.ScaleRows(kernel.Wrap(d.coef.Rows, d.outputs, x), d.units[:d.coef.Rows])
	return append(x, d.intercept[:d.intercepts()]...)
}
