package optimize

import (
	"cmp"
	"fmt"

	"github.com/nadir/nadir/internal/kernel"
)

// SubsampledLBFGS is L-BFGS whose initial matrix is a few CG steps on the Hessian
// of a sample (Byrd, Chin, Neveitt and Nocedal, 2011). The remembered steps are
// of all the terms, so they correct the sample's errors.
type SubsampledLBFGS struct {
	Sampling
	// Memory is the number of steps remembered. It defaults to 5.
	Memory int
}

// Minimize implements [Method].
func (m SubsampledLBFGS) Minimize(r *Run, at *Point) error {
	if m.Memory < 0 {
		return fmt.Errorf("L-BFGS cannot remember %d steps", m.Memory)
	}
	s, err := m.open(r)
	if err != nil {
		return err
	}
	memory := history{limit: cmp.Or(m.Memory, 5)}
	var upkeep preconditioning
	for r.Continue(at) {
		precondition, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		d, err := memory.twoLoop(at.Grad, func(q []float64) ([]float64, error) {
			solved, err := s.solve(at, r.Terms(), q, precondition)
			return solved.X, err
		})
		if err != nil {
			return err
		}
		if !(allFinite(d) && kernel.Dot(at.Grad, d) < 0) {
			d = r.downhill(at)
		}
		next, err := r.Wolfe(at, d)
		if err != nil {
			return err
		}
		if s.review(at, next, d); next == at {
			memory.pairs = nil
			continue
		}
		memory.add(difference(next.X, at.X), difference(next.Grad, at.Grad))
		at = next
	}
	return nil
}
