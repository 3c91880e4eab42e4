package linear

import (
	"cmp"
	"context"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/optimize"
)

// leastShift keeps a singular Hessian from turning rounding errors into long steps.
const leastShift = 1e-13

func (p *point) precondition(passes float64) (optimize.Preconditioner, error) {
	var (
		plan  = p.plan(passes)
		solve func(v []float64)
		err   error
	)
	switch plan.shape {
	case whole:
		solve, err = p.wholeSolver(plan.effort)
	case blocks:
		solve, err = p.blockSolver(plan.effort)
	case wide:
		solve, err = p.wideSolver()
	case diagonal:
		solve, err = p.diagonalSolver()
	}
	return optimize.Preconditioner{Cost: plan.cost, Fleeting: p.base.Kinked, Apply: func(dst, v []float64) {
		copy(dst, v)
		solve(dst)
		kernel.RemoveMean(dst, p.outputs)
	}}, err
}

func (p *point) wholeSolver(e effort) (func(v []float64), error) {
	h, err := p.wholeHessian(e)
	if err != nil {
		return nil, err
	}
	factor, _, err := spd.Factor(p.ctx, h, leastShift)
	return func(v []float64) { kernel.CholeskySolve(factor, v) }, err
}

// blockSolver leaves out the curvature between one class and another.
func (p *point) blockSolver(e effort) (func(v []float64), error) {
	factors, err := p.diagonalBlocks(e)
	if err != nil {
		return nil, err
	}
	k := p.outputs
	errs := make([]error, k)
	kernel.Parallel(context.TODO(), k, func(class int) { factors[class], _, errs[class] = spd.Factor(p.ctx, factors[class], leastShift) })
	return solverOfBlocks(factors), cmp.Or(errs...)
}

// solverOfBlocks solves with a Cholesky factor for each class, in a vector that interleaves the classes.
func solverOfBlocks(factors []design.Mat) func(v []float64) {
	k := len(factors)
	byClass := kernel.NewMat[float64](k, factors[0].Rows)
	return func(v []float64) {
		kernel.Parallel(context.TODO(), k, func(class int) {
			column := byClass.Row(class)
			for j := range column {
				column[j] = v[j*k+class]
			}
			kernel.CholeskySolve(factors[class], column)
		})
		for class := range k {
			for j, value := range byClass.Row(class) {
				v[j*k+class] = value
			}
		}
	}
}

// diagonalSolver keeps the diagonal that the Hessian would have if the columns
// were centred under the curvature's weights, and does that centring on the
// coefficients, since sparse columns cannot have it done to them.
func (p *point) diagonalSolver() (func(v []float64), error) {
	inverse, _, err := p.sweep(design.Pass{Back: true, Squared: true}, p.loss.Curvature)
	if err != nil {
		return nil, err
	}
	k, features := p.outputs, len(inverse)-p.intercepts()
	var means []float64
	if p.design.Ones {
		if means, _, err = p.sweep(design.Pass{Back: true}, p.loss.Curvature); err != nil {
			return nil, err
		}
		means = means[:features]
	}
	for at, sum := range means {
		means[at] = sum / cmp.Or(inverse[features+at%k], 1)
		inverse[at] = max(inverse[at]-sum*means[at], leastShift*inverse[at])
	}
	// With fewer rows than columns most directions have the penalty's curvature
	// alone, and the full diagonal would scatter that one eigenvalue.
	rank := min(float64(p.design.AllRows())/float64(p.design.Width()), 1)
	kernel.Scale(rank*rank, inverse[:features])
	for at, curvature := range inverse {
		inverse[at] = 1 / cmp.Or(curvature+p.penalty[at/k], 1)
	}
	return func(v []float64) {
		intercepts := v[features:]
		for first := 0; first < len(means); first += k {
			for class, b := range intercepts {
				v[first+class] -= means[first+class] * b
			}
		}
		kernel.Times(v, v, inverse)
		for first := 0; first < len(means); first += k {
			for class := range intercepts {
				intercepts[class] -= means[first+class] * v[first+class]
			}
		}
	}, nil
}
