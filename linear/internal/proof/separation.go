package proof

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// A SeparationError carries a direction along which the loss falls for ever.
type SeparationError struct{ Direction []float64 }

func (*SeparationError) Error() string {
	return "some rows can be predicted perfectly, so without a penalty the coefficients grow without end"
}

// certain is the probability of error below which a row counts as predicted
// perfectly. Such rows still show in the gradient, so no proof of a minimum
// can succeed before they are noticed.
const certain = 1e-8

// checkSeparation looks, at a point where the gradient is all but zero, for a
// direction that moves the perfectly predicted rows and no others. It takes x
// and removes the part that the other rows determine.
func checkSeparation(p *glm.Point, penalty glm.Penalty, x []float64, hessians *hessian.Cache) error {
	uncertain, perfect := p.Flattened(penalty, certain)
	if perfect == 0 {
		return p.Ctx.Err()
	}
	all, _ := p.Flattened(penalty, 0)
	preconditioner, err := hessians.Precondition(uncertain, hessian.ProofBudget)
	if err != nil {
		return err
	}
	solver := optimize.CG{Precondition: preconditioner.Apply, Tol: 1e-3, MaxIterations: 100}
	d := slices.Clone(x)
	for range rounds {
		moved := kernel.Dot(d, all.Product(d)) // the mean squared change in the scores
		if moved < 1e-12 {
			break
		}
		product := uncertain.Product(d)
		if kernel.Dot(d, product) <= 1e-14*moved && p.Ctx.Err() == nil {
			return &SeparationError{d}
		}
		determined, err := solver.Solve(uncertain.HessianTimes, product)
		if err != nil {
			return err
		}
		kernel.Axpy(-1, determined.X, d)
	}
	return p.Ctx.Err()
}

// CheckFreeFeatures looks for separation by the coefficients that neither a penalty nor a bound holds.
// The error may be a [SeparationError].
func CheckFreeFeatures(p *glm.Point) error {
	var free []int
	for j := range p.Design.Scale {
		if p.L1(j) > 0 || p.L2[j] > 0 {
			continue
		}
		t, x := p.Term(j), p.X[j*p.Outputs:(j+1)*p.Outputs]
		if math.IsInf(t.Lower, 0) && slices.Min(x) < 0 || math.IsInf(t.Upper, 0) && slices.Max(x) > 0 {
			free = append(free, j)
		}
	}
	if free == nil {
		return nil
	}
	if p.Design.Ones {
		free = append(free, len(p.Design.Scale))
	}
	othersPinned := glm.Penalty{Ridge: p.Ridge, L2: slices.Repeat([]float64{glm.HeaviestPenalty}, len(p.L2))}
	x := make([]float64, len(p.X))
	for _, j := range free {
		othersPinned.L2[j] = 0
		copy(x[j*p.Outputs:(j+1)*p.Outputs], p.X[j*p.Outputs:])
	}
	return checkSeparation(p, othersPinned, x, new(hessian.Cache))
}
