package optimize

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A pair is a step s and the change y that it made in the gradient.
type pair struct {
	s, y  []float64
	rho   float64 // 1/sᵀy
	alpha float64 // carried from one loop of the recursion to the other
}

// A history is the memory of L-BFGS.
type history struct {
	pairs   []pair // oldest first
	limit   int
	spare   pair // the last one forgotten, whose vectors are used again
	scratch []float64
}

// record adds a step. Leaving out the held coordinates makes it describe the free block of the Hessian.
func (h *history) record(from, to *Point, held []int) {
	s, y := h.spare.s, h.spare.y
	s, y = append(s[:0], to.X...), append(y[:0], to.Grad...)
	axpy(-1, from.X, s)
	axpy(-1, from.Grad, y)
	zeroAt(y, held)
	h.spare = pair{}
	h.add(s, y)
}

func (h *history) add(s, y []float64) {
	rho := 1 / dot(s, y)
	if !(rho > 0 && isFinite(rho)) { // the update would not be positive definite
		return
	}
	if len(h.pairs) == h.limit {
		h.spare, h.pairs = h.pairs[0], h.pairs[1:]
	}
	h.pairs = append(h.pairs, pair{s: s, y: y, rho: rho})
}

// direction returns the quasi-Newton step, in the coordinates that no kink holds
// or is about to. A nil initial matrix is the identity, and a spike replaces it.
func (h *history) direction(r *Run, at *Point, held []int, initial func(dst, v []float64), spike *spikeMetric) ([]float64, error) {
	if spike != nil {
		initial = spike.freeInverse(held)
	}
	if len(h.pairs) == 0 && initial == nil {
		return r.downhill(at), nil
	}
	gamma := h.gamma(initial)
	middle := func(q []float64) ([]float64, error) { //nolint:unparam // a sampled Hessian in its place can fail
		if initial != nil {
			h.scratch = append(h.scratch[:0], q...)
			initial(q, h.scratch)
		}
		kernel.Scale(gamma, q)
		return q, nil
	}
	if !r.kinked() {
		return h.twoLoop(at.slope, middle)
	}
	if spike != nil {
		d, err := h.twoLoop(at.slope, middle)
		return spike.confine(r, at, held, d), err
	}
	return r.stepFree(at, held, gamma, func(g []float64, _ []int) ([]float64, error) { return h.twoLoop(g, middle) })
}

// gamma returns sᵀy / yᵀH₀y, which fits the initial matrix H₀ to the newest pair.
func (h *history) gamma(initial func(dst, v []float64)) float64 {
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

// twoLoop returns −Hg, where H is what the pairs make of the matrix that middle
// applies (Nocedal and Wright, algorithm 7.4).
func (h *history) twoLoop(g []float64, middle func(q []float64) ([]float64, error)) ([]float64, error) {
	q := scaled(-1, g)
	for i := len(h.pairs) - 1; i >= 0; i-- {
		p := &h.pairs[i]
		p.alpha = p.rho * dot(p.s, q)
		axpy(-p.alpha, p.y, q)
	}
	d, err := middle(q)
	if err != nil {
		return nil, err
	}
	for i := range h.pairs {
		p := &h.pairs[i]
		axpy(p.alpha-p.rho*dot(p.y, d), p.s, d)
	}
	return d, nil
}
