package linear

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// An attempt is a proof that was tried: how large the gap looked, and what was wanted.
type attempt struct{ guess, want float64 }

// gapUnder returns the bound on f − f* at p, with e's kinks. The loss's own
// slopes are the first dual point to try. They fail if an unpenalised
// coefficient's gradient is not zero, and are loose when others' are not quite
// right, so near the optimum a proximal Newton step corrects them.
func (p *point) gapUnder(e *elastic) func(want float64) (float64, error) {
	x, f, grad := p.x, p.f, p.grad
	return func(want float64) (float64, error) {
		gap, guess, total := e.bound(x, f, grad, 0)
		if last := math.IsInf(want, 1); last || gap > want && e.worthProving(attempt{guess, want}) {
			aim := min(want, guess)
			if e.patient && e.outputs > 1 && !last { // where a closer proof would cost as much as the fit
				aim = want / 2
			}
			corrected, err := e.boundByNewton(p, aim)
			if err != nil {
				return 0, err
			}
			gap, e.failed = min(gap, corrected), attempt{guess, want}
		}
		if gap <= want && gap < total { // a gap of f says only that no loss is negative
			return gap, e.checkSeparation(p)
		}
		return gap, nil
	}
}

func (e *elastic) worthProving(now attempt) bool {
	if e.patient {
		return e.settled && now.guess <= now.want
	}
	return now.guess <= now.want && (now.guess < e.failed.guess/2 || now.want > 2*e.failed.want || now.want < e.failed.want/2)
}

// slopeSizeAt bounds the root mean square of the loss's slopes where the objective is f.
func (o *objective) slopeSizeAt(f float64) float64 { return (&point{objective: o, f: f}).slopeSize() }

// noise is the rounding error in the gradient, within which a violation counts as none.
func (o *objective) noise(f float64) float64 { return 64 * epsilon * o.slopeSizeAt(f) }

// bound returns the duality gap at x, whose smooth part is f. The dual point α
// gives the gradient grad, and diverges by so much from the loss's slopes.
// Shrunk to sα, so that no coefficient's slope is beyond its L1 penalty, it proves
//
//	f − f*  ≤  s·divergence  +  (1 − s)·f  +  Σ gainⱼ,
//
// where a coefficient's gain is the most that it could lower its own penalty
// plus the linear term that sα gives it. The guess is no bound, but is nearer the truth.
// The total is f with the L1 penalty.
func (e *elastic) bound(x []float64, f float64, grad []float64, divergence float64) (gap, guess, total float64) {
	live := e.beyond(1, x, grad)
	total = f
	for _, id := range live {
		total += e.l1[id/e.outputs] * math.Abs(x[id])
	}
	noise, shrink := e.noise(total), 1.0
	for _, id := range live {
		t := e.term(id / e.outputs)
		violation := t.Violation(x[id], grad[id])
		guess += violation * violation / (e.base.Curvature + t.L2) / 2
		slope := grad[id] - t.L2*x[id]
		if unstopped := slope > 0 && x[id] > t.Lower || slope < 0 && x[id] < t.Upper; t.L1 > 0 && unstopped {
			shrink = min(shrink, (t.L1+noise*0.75)/math.Abs(slope))
		}
	}
	gap = total // no loss is negative
	for _, s := range []float64{1, shrink} {
		sum := s*divergence + (1-s)*f
		for at := 0; at < len(live) && sum < gap; at++ {
			id := live[at]
			sum += e.gain(id, x[id], s*grad[id]+(1-s)*e.penalty[id/e.outputs]*x[id], noise)
		}
		if sum < gap {
			gap = sum
		}
	}
	return gap, guess, total
}

// beyond lists the coefficients that are not zero, or whose gradient is not within a share of their L1 penalty.
func (e *elastic) beyond(share float64, x, grad []float64) (ids []int) {
	x = x[:len(grad)]
	for j, id, end, limit := 0, 0, 0, 0.0; id < len(grad); id++ {
		if id == end {
			j, end, limit = j+1, end+e.outputs, share*e.l1[j]
		}
		if !(math.Abs(grad[id]) < limit) || x[id] != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// gain is how far a coefficient's penalty plus a linear term can fall from x, where their smooth part has the given slope.
func (e *elastic) gain(id int, x, slope, noise float64) float64 {
	t := e.term(id / e.outputs).From(x)
	violation := t.Violation(0, slope)
	if math.Abs(violation) <= noise {
		return 0
	}
	slope -= math.Copysign(noise, violation)
	step := t.Best(0, slope, t.L2) // with no curvature, as far as a kink, a bound or infinity
	if math.IsInf(step, 0) {
		return math.Inf(1)
	}
	return max(-step*(slope+t.L2*step/2)-t.Rise(step), 0)
}

// boundByNewton takes the dual point ℓ′ + ℓ″·Xd, as [point.gap] does, for the proximal Newton step d.
func (e *elastic) boundByNewton(p *point, want float64) (float64, error) {
	if e.design.Ranks() != nil {
		return e.boundByProducts(p, want)
	}
	if _, err := p.states(); err != nil { // which makes a rough gradient exact
		return 0, err
	}
	w, f, grad := &e.set, p.f, p.grad
	if err := w.open(p.ctx, w.choose(p.x, grad), p.x, false); err != nil {
		return 0, err
	}
	w.measure(p.ctx, min(want/max(w.value, math.SmallestNonzeroFloat64)/2, 1e-3), grad)
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	for at := range w.variables {
		w.variables[at].Slope = grad[w.variables[at].ID] // with the very rounding that the step must cancel
	}
	if err := w.solver.Minimize(p.ctx, w.variables, w.curvature, 0); err != nil {
		return 0, err
	}
	w.charge()
	d := make([]float64, len(p.x))
	for _, v := range w.variables {
		d[v.ID] = v.Step
	}
	bent, overshoots, err := p.bend(d)
	if err != nil || overshoots > 0 || slices.ContainsFunc(bent, kernel.NotFinite) {
		return math.Inf(1), err
	}
	divergence := math.Abs(kernel.Dot(d, bent))
	kernel.Axpy(1, grad, bent)
	gap, _, _ := e.bound(p.x, f, bent, divergence)
	return gap, nil
}

// checkSeparation asks [point.checkSeparation] about the coefficients that
// neither a penalty nor a bound holds, by pinning all the others.
func (e *elastic) checkSeparation(p *point) error {
	var loose []int
	for j := range e.design.Scale {
		if e.l1[j] > 0 || e.penalty[j] > 0 {
			continue
		}
		t, x := e.term(j), p.x[j*e.outputs:(j+1)*e.outputs]
		if math.IsInf(t.Lower, 0) && slices.Min(x) < 0 || math.IsInf(t.Upper, 0) && slices.Max(x) > 0 {
			loose = append(loose, j)
		}
	}
	if loose == nil {
		return nil
	}
	if e.design.Ones {
		loose = append(loose, len(e.design.Scale))
	}
	state, err := p.states()
	if err != nil {
		return err
	}
	o := *e.objective
	o.penalty, o.leverage, o.latest = slices.Repeat([]float64{heaviestPenalty}, len(e.penalty)), nil, nil
	pinned := &point{objective: &o, ctx: p.ctx, x: make([]float64, len(p.x)), state: state}
	for _, j := range loose {
		o.penalty[j] = 0
		copy(pinned.x[j*o.outputs:(j+1)*o.outputs], p.x[j*o.outputs:])
	}
	return pinned.checkSeparation()
}
