package linear

import (
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// Separated is the status of an unpenalised fit that has no optimum, because
// some rows can be predicted perfectly and their coefficients grow without end.
const Separated optimize.Status = "separated"

// A separationError carries a direction along which the loss falls for ever.
type separationError struct{ direction []float64 }

func (*separationError) Error() string {
	return "some rows can be predicted perfectly, so without a penalty the coefficients grow without end"
}

// certain is the probability of error below which a row counts as predicted
// perfectly. Such rows still show in the gradient, so no proof of a minimum
// can succeed before they are noticed.
const certain = 1e-8

// checkSeparation looks, at a point where the gradient is all but zero, for a
// direction that moves the perfectly predicted rows and no others. It takes x
// and removes the part that the other rows determine.
func (p *point) checkSeparation() error {
	uncertain, settled, err := p.flattened(certain)
	if err != nil || settled == 0 {
		return err
	}
	all, _, err := p.flattened(0)
	if err != nil {
		return err
	}
	preconditioner, err := uncertain.precondition(proofBudget)
	if err != nil {
		return err
	}
	solver := optimize.CG{Precondition: preconditioner.Apply, Tol: 1e-3, MaxIterations: 100}
	d, pull := slices.Clone(p.x), make([]float64, len(p.x))
	for range proofRounds {
		if err := all.hessian(pull, d); err != nil {
			return err
		}
		moved := kernel.Dot(d, pull) // the mean squared change in the scores
		if moved < 1e-12 {
			return nil
		}
		if err := uncertain.hessian(pull, d); err != nil {
			return err
		}
		if kernel.Dot(d, pull) <= 1e-14*moved {
			return &separationError{d}
		}
		determined, err := solver.Solve(uncertain.hessian, pull)
		if err != nil {
			return err
		}
		kernel.Axpy(-1, determined.X, d)
	}
	return nil
}

// flattened returns a point whose Hessian counts all rows alike, but for those
// with less than the given probability of error, which it leaves out and counts.
func (p *point) flattened(below float64) (flat *point, settled float64, err error) {
	state, err := p.states()
	if err != nil {
		return nil, 0, err
	}
	flat = &point{objective: p.objective, ctx: p.ctx, x: p.x, state: slices.Clone(state)}
	_, totals, err := flat.sweep(design.Pass{Totals: 1}, func(b design.Batch, state design.Mat) {
		b.Totals[0] += float64(p.loss.Flatten(b, state, below))
	})
	if err != nil {
		return nil, 0, err
	}
	return flat, totals[0], nil
}
