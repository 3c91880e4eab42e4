package hessian

import (
	"cmp"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// LeastShift keeps a singular Hessian from turning rounding errors into long steps.
const LeastShift = 1e-13

// Precondition returns the best preconditioner at p that costs about so many passes.
func (c *Cache) Precondition(p *glm.Point, passes float64) (optimize.Preconditioner, error) {
	plan := c.Planner(p.Objective).Plan(passes)
	solve, err := c.Solver(p, plan)
	return optimize.Preconditioner{Cost: plan.Cost, Discontinuous: p.Base.Piecewise, Apply: func(dst, v []float64) {
		copy(dst, v)
		solve(dst)
		kernel.RemoveMean(dst, p.Outputs)
	}}, err
}

// Solver returns a function that solves, in place, with the estimate of the Hessian that a plan describes.
func (c *Cache) Solver(p *glm.Point, plan Plan) (func(v []float64), error) {
	switch h := (atPoint{p, c}); plan.Shape {
	case Whole:
		return h.wholeSolver(plan.Effort)
	case Blocks:
		return h.blockSolver(plan.Effort)
	case Woodbury:
		return h.woodburySolver()
	default:
		return h.diagonalSolver(), p.Ctx.Err()
	}
}

func (p atPoint) wholeSolver(e Effort) (func(v []float64), error) {
	h, err := p.wholeHessian(e)
	if err != nil {
		return nil, err
	}
	factor, _, err := spd.Factor(p.Ctx, h, LeastShift)
	return func(v []float64) { kernel.CholeskySolve(factor, v) }, err
}

// blockSolver leaves out the curvature between one class and another.
func (p atPoint) blockSolver(e Effort) (func(v []float64), error) {
	factors, err := p.diagonalBlocks(e)
	if err != nil {
		return nil, err
	}
	k := p.Outputs
	errs := make([]error, k)
	kernel.Parallel(p.Ctx, k, func(class int) { factors[class], _, errs[class] = spd.Factor(p.Ctx, factors[class], LeastShift) })
	return p.solverOfBlocks(factors), cmp.Or(errs...)
}

// solverOfBlocks solves with a Cholesky factor for each class, in a vector that interleaves the classes.
func (p atPoint) solverOfBlocks(factors []design.Mat) func(v []float64) {
	k := len(factors)
	byClass := kernel.NewMat[float64](k, factors[0].Rows)
	return func(v []float64) {
		kernel.Parallel(p.Ctx, k, func(class int) {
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
func (p atPoint) diagonalSolver() func(v []float64) {
	inverse, _ := p.Sweep(design.Pass{Back: true, Squared: true}, p.Loss.Curvature)
	k, features := p.Outputs, len(inverse)-p.Intercepts()
	var means []float64
	if p.Design.Ones {
		means, _ = p.Sweep(design.Pass{Back: true}, p.Loss.Curvature)
		means = means[:features]
	}
	for at, sum := range means {
		means[at] = sum / cmp.Or(inverse[features+at%k], 1)
		inverse[at] = max(inverse[at]-sum*means[at], LeastShift*inverse[at])
	}
	// With fewer rows than columns most directions have the penalty's curvature
	// alone, and the full diagonal would scatter that one eigenvalue.
	filled := min(float64(p.Design.AllRows())/float64(p.Design.Width()), 1)
	kernel.Scale(filled*filled, inverse[:features])
	for at, curvature := range inverse {
		inverse[at] = 1 / cmp.Or(curvature+p.L2[at/k], 1)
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
	}
}

// Restricted returns the maker of a preconditioner for any subset of the variables, with the rest held still. It
// keeps each output's block of the Hessian if that is affordable, and otherwise the diagonal.
func (c *Cache) Restricted(p *glm.Point) (func(ids []int) (func(dst, v []float64), error), error) {
	if h, plan := (atPoint{p, c}), c.Planner(p.Objective).Plan(ProofBudget); plan.Shape != Diagonal {
		blocks, err := h.diagonalBlocks(plan.Effort)
		return func(ids []int) (func(dst, v []float64), error) { return h.blockSolverOn(ids, blocks) }, err
	}
	curvature, _ := p.Sweep(design.Pass{Back: true, Squared: true}, p.Loss.Curvature)
	return func(ids []int) (func(dst, v []float64), error) {
		return func(dst, v []float64) {
			for at, id := range ids {
				dst[at] = v[at] / cmp.Or(curvature[id]+p.L2[id/p.Outputs], 1)
			}
		}, nil
	}, p.Ctx.Err()
}

func (p atPoint) blockSolverOn(ids []int, blocks []design.Mat) (_ func(dst, v []float64), err error) {
	const shift = 1e-9 // indicators that add up to the ones make a block singular
	k := p.Outputs
	places, factors := make([][]int, k), make([]design.Mat, k)
	for at, id := range ids {
		places[id%k] = append(places[id%k], at)
	}
	for output, own := range places {
		h := kernel.NewMat[float64](len(own), len(own))
		for i, row := range own {
			for j := i; j < len(own); j++ {
				h.Row(i)[j] = blocks[output].Row(ids[row] / k)[ids[own[j]]/k]
			}
		}
		if factors[output], _, err = spd.Factor(p.Ctx, h, shift); err != nil {
			return nil, err
		}
	}
	return func(dst, v []float64) {
		for output, own := range places {
			part := kernel.Pick(v, own)
			kernel.CholeskySolve(factors[output], part)
			for i, at := range own {
				dst[at] = part[i]
			}
		}
	}, nil
}
