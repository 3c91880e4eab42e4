package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// LBFGS is the limited-memory BFGS method with a strong Wolfe search (Nocedal
// and Wright, algorithm 7.5). If the problem has a preconditioner, that is its
// initial matrix, and otherwise it may learn a diagonal one. Bounds confine each step to the coordinates that are free to move.
// It is the first method to try.
type LBFGS struct {
	// Memory is the number of steps remembered. It defaults to 20, or 50 for a small problem.
	Memory int
}

// Traits says that it takes bounds.
func (LBFGS) Traits() Traits { return Traits{Bounds: true} }

// Minimize implements [Method].
func (m LBFGS) Minimize(r *Run, at *Point) error {
	memory, preconditioner, spike := m.newHistory(r, at), preconditioning{run: r}, newRankOneMetric(r)
	r.lend(memory)
	for r.Continue(at) {
		var d []float64
		active, initial := r.f.active(at), preconditioner.at(at)
		switch {
		case spike != nil:
			initial = spike.freeInverse(active)
			d = spike.project(at, active, memory.direction(at.slope, initial))
		case len(memory.pairs) == 0 && initial == nil:
			d = r.scales.steepestStep(at)
		case r.f.constrained():
			solve := func(g []float64, _ []int) []float64 { return memory.direction(g, nil) }
			d = r.f.twoMetricStep(at, active, memory.gamma(nil), solve)
		default:
			d = memory.direction(at.Grad, initial)
		}
		next := wolfe(r.f, at, d, looseSearch)
		if next == at {
			preconditioner.expire()
		}
		memory.update(at, next, active)
		at = next
	}
	return r.f.takeErr()
}

func (m LBFGS) newHistory(r *Run, at *Point) *history {
	if r.memory != nil {
		return r.memory
	}
	limit := 20
	if r.f.general(at) && len(at.X) <= 1000 { // it saves 3% of the evaluations on the standard problems
		limit = 50
	}
	h := newHistory(r, cmp.Or(m.Memory, limit))
	h.general = r.f.general(at)
	return h
}

// OWLQN is orthant-wise L-BFGS, for a problem with an L1 term (Andrew and Gao,
// 2007). Each step follows the subgradient of least norm within one orthant, so
// a coordinate that would change sign stops at exactly zero. Only coordinates
// that leave zero have to agree with that subgradient in sign.
type OWLQN struct {
	// Memory is the number of steps remembered. Its default is that of [LBFGS].
	Memory int
}

// Traits says that it takes an L1 term and bounds.
func (OWLQN) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method]. To L-BFGS, the walls of an orthant are bounds like any others.
func (m OWLQN) Minimize(r *Run, at *Point) error { return LBFGS(m).Minimize(r, at) }

// A history is the memory of L-BFGS.
type history struct {
	pairs   []pair // oldest first
	limit   int
	spare   pair // the last one forgotten, whose vectors are used again
	scratch []float64

	general  bool      // see [evaluator.general]; it then uses [curvatureAtEnd] and [history.rescale]
	diagonal []float64 // the initial matrix, or nil for the identity
	shared   bool      // a copy has the vectors, so none is used again
}

// A pair is a step s and the change y that it made in the gradient.
type pair struct {
	s, y  []float64
	rho   float64 // 1/sᵀy
	alpha float64 // carried from one loop of the recursion to the other
}

// newHistory leaves the error of a bad limit in the evaluator, so the method takes no step.
func newHistory(r *Run, limit int) *history {
	if limit < 0 {
		r.f.fail(fmt.Errorf("L-BFGS cannot remember %d steps", limit))
	}
	return &history{limit: limit}
}

// update adds a step. Leaving out the active set makes it describe the free block of the Hessian.
// If the search found no step, it forgets all that may have misled it.
func (h *history) update(from, to *Point, active []int) {
	if to == from {
		h.pairs, h.diagonal = nil, nil
		return
	}
	s, y := h.spare.s[:0], h.spare.y[:0]
	h.spare = pair{}
	s, y = append(s, to.X...), append(y, to.Grad...)
	axpy(-1, from.X, s)
	axpy(-1, from.Grad, y)
	zeroAt(y, active)
	rho := 1 / dot(s, y)
	if !(rho > 0 && isFinite(rho)) { // the update would not be positive definite
		return
	}
	if h.general {
		factor := curvatureAtEnd(from, to, s, 1/rho)
		kernel.Scale(factor, y)
		rho /= factor
		h.rescale(s, y)
	}
	if len(h.pairs) == h.limit {
		if !h.shared {
			h.spare = h.pairs[0]
		}
		h.pairs = h.pairs[1:]
	}
	h.pairs = append(h.pairs, pair{s: s, y: y, rho: rho})
}

// curvatureAtEnd returns the curvature at the end of a step s, as a multiple of its mean sᵀy. It is that of the cubic through
// both values and both slopes (Biggs, 1971). On the standard problems it saves a fourteenth of the evaluations, and on
// the large ones a fifth, with any limit on the multiple from 3 to 100.
func curvatureAtEnd(from, to *Point, s []float64, sy float64) float64 {
	const limit = 10
	excess := 6*(from.smooth-to.smooth) + 3*(dot(from.Grad, s)+dot(to.Grad, s))
	if !(math.Abs(excess) > 100*from.noise()) {
		return 1
	}
	return min(max(1+excess/sy, 1.0/limit), limit)
}

// rescale gives the initial matrix the diagonal that a direct BFGS update would (Gilbert and Lemaréchal, 1989), so that
// it learns the variables' units. That saves a tenth to a third of the evaluations on sets of large standard problems.
func (h *history) rescale(s, y []float64) {
	if h.diagonal == nil {
		h.diagonal = slices.Repeat([]float64{1}, len(s))
	}
	var yHy, sBs float64
	for j, d := range h.diagonal {
		yHy, sBs = yHy+y[j]*d*y[j], sBs+s[j]/d*s[j]
	}
	for j, d := range h.diagonal {
		if next := d / (1 - s[j]/d*s[j]/sBs + y[j]*d*y[j]/yHy); next > 0 && isFinite(next) {
			h.diagonal[j] = next
		}
	}
}

// inverse returns the product with H as it is now.
func (h *history) inverse() linearMap {
	h.shared = true
	now := &history{pairs: slices.Clone(h.pairs), diagonal: slices.Clone(h.diagonal)}
	return func(dst, v []float64) { copy(dst, now.direction(scaled(-1, v), nil)) }
}

// gamma returns sᵀy / yᵀH₀y, which fits the initial matrix H₀ to the newest pair. A nil H₀ is the identity.
func (h *history) gamma(initial linearMap) float64 {
	if len(h.pairs) == 0 {
		return 1
	}
	newest := h.pairs[len(h.pairs)-1]
	product := newest.y
	if initial != nil {
		h.scratch = slices.Grow(h.scratch[:0], len(product))[:len(product)]
		product = h.scratch
		initial(product, newest.y)
	}
	return 1 / newest.rho / dot(newest.y, product)
}

// direction returns −Hg, for the initial matrix γH₀. A nil H₀ is its own.
func (h *history) direction(g []float64, initial linearMap) []float64 {
	if initial == nil && h.diagonal != nil {
		initial = func(dst, v []float64) { kernel.Times(dst, v, h.diagonal) }
	}
	gamma := h.gamma(initial)
	return h.twoLoop(g, func(q []float64) {
		if initial != nil {
			h.scratch = append(h.scratch[:0], q...)
			initial(q, h.scratch)
		}
		kernel.Scale(gamma, q)
	})
}

// twoLoop returns −Hg, where H is what the pairs make of the matrix that middle
// applies in place (Nocedal and Wright, algorithm 7.4).
func (h *history) twoLoop(g []float64, middle func(q []float64)) []float64 {
	q := scaled(-1, g)
	for i := len(h.pairs) - 1; i >= 0; i-- {
		p := &h.pairs[i]
		p.alpha = p.rho * dot(p.s, q)
		axpy(-p.alpha, p.y, q)
	}
	middle(q)
	for _, p := range h.pairs {
		axpy(p.alpha-p.rho*dot(p.y, q), p.s, q)
	}
	return q
}
