package optimize

import (
	"cmp"
	"fmt"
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
	spike := r.spike()
	for r.Continue(at) {
		initial, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		held := r.held(at)
		d, err := memory.direction(r, at, held, initial, spike)
		if err != nil {
			return err
		}
		next, err := r.Wolfe(at, d)
		if err != nil {
			return err
		}
		if next == at {
			memory.pairs = nil
			upkeep.expire()
			continue
		}
		memory.record(at, next, held)
		at = next
	}
	return nil
}
