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
	if m.Memory < 0 {
		return fmt.Errorf("L-BFGS cannot remember %d steps", m.Memory)
	}
	memory := history{limit: cmp.Or(m.Memory, 20)}
	var upkeep preconditioning
	for r.Continue(at) {
		initial, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		held := r.held(at)
		next, err := r.Wolfe(at, memory.freeDirection(r, at, held, initial))
		if err != nil {
			return err
		}
		if next == at {
			memory.pairs = nil
			upkeep.expire()
			continue
		}
		y := difference(next.Grad, at.Grad)
		zeroAt(y, held) // so that the pair describes the free block of the Hessian
		memory.add(difference(next.X, at.X), y)
		at = next
	}
	return nil
}

// A pair is a step s and the change y that it made in the gradient.
type pair struct {
	s, y []float64
	sy   float64
}

type history struct {
	pairs []pair // oldest first
	limit int
}

func (h *history) add(s, y []float64) {
	sy := kernel.Dot(s, y)
	if !(sy > 0) { // the update would not be positive definite
		return
	}
	if len(h.pairs) == h.limit {
		h.pairs = slices.Delete(h.pairs, 0, 1)
	}
	h.pairs = append(h.pairs, pair{s, y, sy})
}

// direction returns the quasi-Newton step. A nil initial matrix is the identity.
func (h *history) direction(at *Point, initial func(dst, v []float64)) []float64 {
	if len(h.pairs) == 0 && initial == nil {
		return downhill(at)
	}
	d, _ := h.twoLoop(at.slope, func(q []float64) ([]float64, error) { return h.applyInitial(q, initial), nil })
	return d
}

// freeDirection is like direction, in the coordinates that no kink holds or is about to.
func (h *history) freeDirection(r *Run, at *Point, held []int, initial func(dst, v []float64)) []float64 {
	if !r.kinked() || len(h.pairs) == 0 {
		return h.direction(at, initial)
	}
	newest := h.pairs[len(h.pairs)-1]
	d, _ := r.stepFree(at, held, newest.sy/kernel.Dot(newest.y, newest.y), func(g []float64, _ []int) ([]float64, error) {
		return h.twoLoop(g, func(q []float64) ([]float64, error) { return h.applyInitial(q, nil), nil })
	})
	return d
}

// twoLoop returns −Hg, where H is what the pairs make of the matrix that middle applies.
func (h *history) twoLoop(g []float64, middle func(q []float64) ([]float64, error)) ([]float64, error) {
	q, alpha := scaled(-1, g), make([]float64, len(h.pairs))
	for i, p := range slices.Backward(h.pairs) {
		alpha[i] = kernel.Dot(p.s, q) / p.sy
		kernel.Axpy(-alpha[i], p.y, q)
	}
	d, err := middle(q)
	if err != nil {
		return nil, err
	}
	for i, p := range h.pairs {
		beta := kernel.Dot(p.y, d) / p.sy
		kernel.Axpy(alpha[i]-beta, p.s, d)
	}
	return d, nil
}

// applyInitial returns γ·H₀q, where γ = sᵀy / yᵀH₀y fits H₀ to the newest pair.
func (h *history) applyInitial(q []float64, initial func(dst, v []float64)) []float64 {
	if initial == nil {
		initial = identity
	}
	product, gamma := make([]float64, len(q)), 1.0
	if len(h.pairs) > 0 {
		newest := h.pairs[len(h.pairs)-1]
		initial(product, newest.y)
		gamma = newest.sy / kernel.Dot(newest.y, product)
	}
	initial(product, q)
	kernel.Scale(gamma, product)
	return product
}
