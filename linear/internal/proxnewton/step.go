package proxnewton

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
)

// measure sets up the quadratic model, and says how far the set is from a relative gap of tol.
// The whole gradient, if it is not nil, spares it reading the columns whose curvature is known.
func (w *workingSet) measure(ctx context.Context, tol float64, grad []float64) (progress lasso.Violations) {
	const part = 64 // variables
	want, noise := tol*max(w.value, epsilon*w.Base.Size), w.SlopeNoise(w.value)
	order := slices.Concat(w.byOutput...)
	kernel.ParallelChunks(ctx, len(order), part, func(from, to int) {
		for _, at := range order[from:to] {
			v := &w.variables[at]
			v.Term, v.Step = w.Term(v.ID/w.Outputs).From(w.x[at]), 0
			switch {
			case !w.curvature.Constant || v.Curvature == 0:
				v.Slope, v.Curvature = w.curvature.Measure(v, w.slopes[v.Output])
				v.Slope += v.L2 * w.x[at]
			case grad == nil:
				v.Slope = v.Column.Dot(w.slopes[v.Output]) + v.L2*w.x[at]
			default:
				v.Slope = grad[v.ID]
			}
			// What each kind of violation adds to the gap is in package proof.
			if v.Tol = tol * v.L1 / 2; v.L2 > 0 {
				v.Tol = math.Sqrt(v.L2) * math.Sqrt(want/float64(len(w.variables)))
			}
			v.Tol += noise / 2
			if v.Curvature+v.L2 == 0 { // no row that has it has curvature
				v.L2 = epsilon * w.Base.Curvature
			}
		}
	})
	for at := range w.variables {
		v := &w.variables[at]
		progress.Count(v, v.Slope)
		if grad == nil || !w.curvature.Constant {
			w.solver.Values += float64(len(v.Column.Values))
		}
	}
	return progress
}

// excuseUnpenalised counts the variables again, giving the unpenalised the least
// slack that another has. Under softmax it takes many steps to bring their
// slopes down to rounding, and the proof's one Newton step mostly does as well.
// It can be infeasible in a long row, so once it has failed they are not excused.
func (w *workingSet) excuseUnpenalised() (progress lasso.Violations) {
	least := math.Inf(1)
	for at := range w.variables {
		if v := &w.variables[at]; !v.Unpenalised() {
			least = min(least, v.Tol)
		}
	}
	for at := range w.variables {
		v := &w.variables[at]
		if v.Unpenalised() && !math.IsInf(least, 1) {
			v.Tol = least
		}
		progress.Count(v, v.Slope)
	}
	return progress
}

// reduction is the share of the gain that may be left when the other coefficients are checked again.
func (w *workingSet) reduction(progress lasso.Violations) float64 {
	if w.crowded {
		return 0.1
	}
	values := 0.0
	for _, v := range w.variables {
		values += float64(len(v.Column.Values))
	}
	// How far the slopes have to move, as a share of their penalties, says how likely it is that others will enter.
	if move := math.Sqrt(progress.Gain / w.thresholds()); move > 0.2 || move > 0.02 && w.columns.Passes(values) > 0.1 {
		return 2e-3
	}
	return 0
}

// thresholds is the gain that the variables would show if each slope were off by its whole L1 penalty.
func (w *workingSet) thresholds() (sum float64) {
	for _, v := range w.variables {
		sum += v.L1 * v.L1 / (v.Curvature + v.L2)
	}
	return sum
}

// negligibleGain is a share of the objective, or less under a light penalty. Like columns can gain far more
// together than each shows alone, so the slopes must also be near their penalties, or a path would stand still.
func (w *workingSet) negligibleGain(share float64) float64 {
	const multiple = 50 // so that a share of 2e-6 leaves the slopes within 1%
	if share == 0 {
		return 0
	}
	return share * min(w.value, multiple*w.thresholds())
}

// search moves along the variables' steps for as far as the objective falls as
// it should. A short move shows a poor model, so it damps the next.
func (w *workingSet) search(ctx context.Context) {
	const maxHalvings, sufficient = 100, 1e-3
	promised, size := 0.0, 0.0
	for at, v := range w.variables {
		promised, size = promised+v.Slope*v.Step+v.L1Change(v.Step), size+w.x[at]*w.x[at]
	}
	rounding := epsilon * (64*w.value + 4*w.SlopeSize(w.value)*math.Sqrt(size))
	if !w.solver.Scores(w.change[0]) {
		w.combine(ctx, w.change, func(at int) float64 { return w.variables[at].Step })
	}

	from, before := slices.Clone(w.x), w.value
	w.slopes, w.spare = w.spare, w.slopes
	for halvings := range maxHalvings {
		length := math.Ldexp(1, -halvings)
		for at, v := range w.variables {
			w.x[at] = w.Term(v.ID/w.Outputs).Land(from[at], length*v.Step)
		}
		w.evaluate(ctx, length)
		if ctx.Err() != nil { // the damping outlasts the fit, and must learn nothing from this
			return
		}
		if halvings == 0 && w.Base.Saturates {
			w.damping.observe(ctx, w, w.spare)
		}
		if w.value <= before+sufficient*length*promised+rounding {
			for k, change := range w.change {
				kernel.Axpy(length, change, w.scores[k])
			}
			w.damping.adapt(w, halvings)
			return
		}
	}
	w.damping.adapt(w, maxHalvings)
	copy(w.x, from)
	w.evaluate(ctx, 0)
}
