package hessian

import (
	"cmp"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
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
		factor, _, err := spd.Factor(p.Ctx, h.wholeHessian(plan.Effort), LeastShift)
		return func(v []float64) { kernel.CholeskySolve(factor, v) }, err
	case Blocks: // which leave out the curvature between one class and another
		blocks := h.diagonalBlocks(plan.Effort)
		return h.blockSolver(lists.UpTo(p.Variables()), LeastShift, func(output int, _ []int) (block design.Mat) {
			block, blocks[output] = blocks[output], design.Mat{} // there is no room to keep both it and its factor
			h.dampIntercept(block, output)
			return block
		})
	case Woodbury:
		return h.woodburySolver()
	default:
		return h.diagonalSolver(), p.Ctx.Err()
	}
}

// dampIntercept raises the curvature of a class's intercept to the size of its slope. A rare class whose probabilities have all
// fallen to nothing has no curvature left there, and no penalty, so its steps would be vast. Near the optimum it does nothing.
func (p atPoint) dampIntercept(block design.Mat, class int) {
	if last := block.Rows - 1; p.Outputs > 1 && p.Design.Ones && p.Grad != nil {
		block.Row(last)[last] = max(block.Row(last)[last], math.Abs(p.Grad[last*p.Outputs+class]))
	}
}

// blockSolver factors a block for each output, and solves with them in a vector that holds the given variables.
// It tells block the columns of that output's variables.
func (p atPoint) blockSolver(
	ids []int, shift float64, block func(output int, columns []int) design.Mat,
) (func([]float64), error) {
	k := p.Outputs
	places, columns := make([][]int, k), make([][]int, k)
	for at, id := range ids {
		places[id%k], columns[id%k] = append(places[id%k], at), append(columns[id%k], id/k)
	}
	factors, errs, parts := make([]design.Mat, k), make([]error, k), make([][]float64, k)
	kernel.ParallelChunks(p.Ctx, k, 1, func(output, _ int) {
		factors[output], _, errs[output] = spd.Factor(p.Ctx, block(output, columns[output]), shift)
	})
	return func(v []float64) {
		kernel.Parallel(p.Ctx, k, func(output int) {
			parts[output] = kernel.Pick(v, places[output])
			kernel.CholeskySolve(factors[output], parts[output])
		})
		for output, part := range parts {
			for i, at := range places[output] {
				v[at] = part[i]
			}
		}
	}, cmp.Or(append(errs, p.Ctx.Err())...)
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

// Restricted returns the maker of a solver for any subset of the variables, with the rest held still. It
// keeps each output's block of the Hessian if that is affordable, and otherwise the diagonal.
func (c *Cache) Restricted(p *glm.Point) func(ids []int) (solve func(v []float64), err error) {
	h, plan := atPoint{p, c}, c.Planner(p.Objective).Plan(ProofBudget)
	if plan.Shape == Diagonal {
		curvature, _ := p.Sweep(design.Pass{Back: true, Squared: true}, p.Loss.Curvature)
		return func(ids []int) (func(v []float64), error) {
			return func(v []float64) {
				for at, id := range ids {
					v[at] /= cmp.Or(curvature[id]+p.L2[id/p.Outputs], 1)
				}
			}, p.Ctx.Err()
		}
	}
	const shift = 1e-9 // indicators that add up to the ones make a block singular
	blocks := h.diagonalBlocks(plan.Effort)
	return func(ids []int) (func(v []float64), error) {
		return h.blockSolver(ids, shift, func(output int, columns []int) design.Mat {
			block := kernel.NewMat[float64](len(columns), len(columns))
			for i, j := range columns {
				copy(block.Row(i)[i:], kernel.Pick(blocks[output].Row(j), columns[i:]))
			}
			return block
		})
	}
}
