package optimize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// LBFGS is the limited-memory BFGS method with a strong Wolfe search (Nocedal
// and Wright, algorithm 7.5). If the problem has a preconditioner, that is its
// initial matrix. Bounds confine each step to the coordinates that are free to move.
// It is the first method to try.
type LBFGS struct {
	// Memory is the number of steps remembered. It defaults to 20.
	Memory int
}

// Traits says that it takes bounds.
func (LBFGS) Traits() Traits { return Traits{Bounds: true} }

// Minimize implements [Method].
func (m LBFGS) Minimize(r *Run, at *Point) error {
	memory, err := newHistory(cmp.Or(m.Memory, 20))
	if err != nil {
		return err
	}
	metric := chooseMetric(r, memory)
	for r.Continue(at) {
		d, err := metric.direction(at)
		if err != nil {
			return err
		}
		next, moved, err := wolfe(r.f, at, d, looseSearch)
		if err != nil {
			return err
		}
		if !moved {
			metric.reset()
			continue
		}
		metric.update(at, next)
		at = next
	}
	return nil
}

// OWLQN is orthant-wise L-BFGS, for a problem with an L1 term (Andrew and Gao,
// 2007). Each step follows the subgradient of least norm within one orthant, so
// a coordinate that would change sign stops at exactly zero. Only coordinates
// that leave zero have to agree with that subgradient in sign.
type OWLQN struct {
	// Memory is the number of steps remembered. It defaults to 20.
	Memory int
}

// Traits says that it takes an L1 term and bounds.
func (OWLQN) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method]. To L-BFGS, the walls of an orthant are bounds like any others.
func (m OWLQN) Minimize(r *Run, at *Point) error { return LBFGS(m).Minimize(r, at) }

// A metric is the approximation that L-BFGS keeps of the inverse Hessian.
type metric interface {
	direction(at *Point) ([]float64, error)
	// update learns from a step along the last direction.
	update(from, to *Point)
	// reset forgets what may have misled a search.
	reset()
}

func chooseMetric(r *Run, memory *history) metric {
	switch spike := r.f.problem.Spike; {
	case !r.f.constrained():
		return &plainMetric{memory, r.scales, preconditioning{run: r}}
	case spike == nil || r.settings.Plain:
		return &projectedMetric{history: memory, f: r.f}
	default:
		return newRankOneMetric(projectedMetric{history: memory, f: r.f}, spike)
	}
}

// plainMetric is the textbook's, for a problem with no constraints.
type plainMetric struct {
	*history
	scales         *scales
	preconditioner preconditioning
}

func (m *plainMetric) direction(at *Point) ([]float64, error) {
	initial, err := m.preconditioner.at(at)
	if err != nil {
		return nil, err
	}
	if len(m.pairs) == 0 && initial == nil {
		return m.scales.steepestStep(at), nil
	}
	return m.twoLoop(at.Grad, m.scaledBy(m.gamma(initial), initial)), nil
}

func (m *plainMetric) update(from, to *Point) { m.push(from, to, nil) }

func (m *plainMetric) reset() {
	m.history.reset()
	m.preconditioner.expire()
}

// projectedMetric works in the coordinates that are outside the active set, and are not about to join it.
type projectedMetric struct {
	*history
	f      *evaluator
	active []int // at the last direction
}

func (m *projectedMetric) direction(at *Point) ([]float64, error) {
	m.active = m.f.active(at)
	if len(m.pairs) == 0 {
		return m.f.scales.steepestStep(at), nil
	}
	gamma := m.gamma(nil)
	solve := func(g []float64, _ []int) []float64 { return m.twoLoop(g, m.scaledBy(gamma, nil)) }
	return m.f.twoMetricStep(at, m.active, gamma, solve), nil
}

func (m *projectedMetric) update(from, to *Point) { m.push(from, to, m.active) }

// A history is the memory of L-BFGS.
type history struct {
	pairs   []pair // oldest first
	limit   int
	spare   pair // the last one forgotten, whose vectors are used again
	scratch []float64
}

// A pair is a step s and the change y that it made in the gradient.
type pair struct {
	s, y  []float64
	rho   float64 // 1/sᵀy
	alpha float64 // carried from one loop of the recursion to the other
}

func newHistory(limit int) (*history, error) {
	if limit < 0 {
		return nil, fmt.Errorf("L-BFGS cannot remember %d steps", limit)
	}
	return &history{limit: limit}, nil
}

func (h *history) reset() { h.pairs = nil }

// push adds a step. Leaving out the active set makes it describe the free block of the Hessian.
func (h *history) push(from, to *Point, active []int) {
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
	if len(h.pairs) == h.limit {
		h.spare, h.pairs = h.pairs[0], h.pairs[1:]
	}
	h.pairs = append(h.pairs, pair{s: s, y: y, rho: rho})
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

// scaledBy returns the function that multiplies q by γH₀, in place.
func (h *history) scaledBy(gamma float64, initial linearMap) func(q []float64) {
	return func(q []float64) {
		if initial != nil {
			h.scratch = append(h.scratch[:0], q...)
			initial(q, h.scratch)
		}
		kernel.Scale(gamma, q)
	}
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
