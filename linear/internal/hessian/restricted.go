package hessian

import (
	"cmp"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/linear/internal/glm"
)

// Restricted returns the maker of a preconditioner for any subset of the variables, with the rest held still. It
// keeps each output's block of the Hessian if that is affordable, and otherwise the diagonal.
func (c *Cache) Restricted(p *glm.Point) (func(ids []int) (func(dst, v []float64), error), error) {
	if h, plan := (atPoint{p, c}), c.Planner(p.Objective).Plan(ProofBudget); plan.Shape != Diagonal {
		blocks, err := h.diagonalBlocks(plan.Effort)
		return func(ids []int) (func(dst, v []float64), error) { return h.blockSolverOn(ids, blocks) }, err
	}
	curvature, _, err := p.Sweep(design.Pass{Back: true, Squared: true}, p.Loss.Curvature)
	return func(ids []int) (func(dst, v []float64), error) {
		return func(dst, v []float64) {
			for at, id := range ids {
				dst[at] = v[at] / cmp.Or(curvature[id]+p.L2[id/p.Outputs], 1)
			}
		}, nil
	}, err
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
