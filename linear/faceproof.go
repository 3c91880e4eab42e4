package linear

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/optimize"
)

// boundByProducts is [elastic.boundByNewton] for rows that are shared among ranks,
// where no one has a whole column. It takes Newton's step by Hessian products alone,
// in the coefficients that rest on no kink or bound. Any step gives a valid bound.
func (e *elastic) boundByProducts(p *point, want float64) (float64, error) {
	preconditionerOn, err := p.facePreconditioners()
	if err != nil {
		return 0, err
	}
	best, n := math.Inf(1), len(p.x)
	d, slope := make([]float64, n), slices.Clone(p.grad) // the model's, after the step d
	for range proofRounds {
		face, violations := e.face(p.x, slope)
		solver := optimize.CG{Tol: 1e-8, MaxIterations: 500, Stop: e.decisive(face, violations, p.f, want)}
		if solver.Precondition, err = preconditionerOn(face); err != nil {
			return 0, err
		}
		solved, err := solver.Solve(p.hessianOn(face), violations)
		if err != nil {
			return 0, err
		}
		for at, id := range face {
			d[id] -= solved.X[at]
		}
		if err := e.balanceIntercepts(p, d); err != nil {
			return 0, err
		}
		bent, overshoots, err := p.bend(d)
		if err != nil || overshoots > 0 || slices.ContainsFunc(bent, kernel.NotFinite) {
			return best, err
		}
		divergence := math.Abs(kernel.Dot(d, bent))
		kernel.Axpy(1, p.grad, bent)
		gap, _, _ := e.bound(p.x, p.f, bent, divergence)
		if best = min(best, gap); best <= want || divergence > want {
			break
		}
		slope = bent
		p.addPenalty(slope, d)
	}
	return best, nil
}

// face lists the coefficients that are free to move, or that their slopes push off a kink or bound, with their violations.
func (e *elastic) face(x, slope []float64) (ids []int, violations []float64) {
	for id := range x {
		t := e.term(id / e.outputs)
		if v := t.Violation(x[id], slope[id]); v != 0 || x[id] != 0 && x[id] > t.Lower && x[id] < t.Upper {
			ids, violations = append(ids, id), append(violations, v)
		}
	}
	return ids, violations
}

// decisive returns the test that ends a solve on a face: its slopes are as close
// as the proof needs, or it has found more to gain than the proof could allow.
func (e *elastic) decisive(face []int, violations []float64, f, want float64) func(step, left []float64) bool {
	return func(step, left []float64) bool {
		if kernel.Dot(step, violations) > 2*want {
			return true
		}
		for at, id := range face {
			t := e.term(id / e.outputs)
			slack := want/f*t.L1/4 + math.Sqrt(t.L2*want/float64(len(face)))/2 + e.noise(f)/2
			if id < e.variables()-e.intercepts() && math.Abs(left[at]) > slack {
				return false
			}
		}
		return true
	}
}

// facePreconditioners returns the maker of a preconditioner for any face. It
// keeps each output's block of the Hessian if that is affordable, and otherwise the diagonal.
func (p *point) facePreconditioners() (func(face []int) (func(dst, v []float64), error), error) {
	if plan := p.plan(proofBudget); plan.shape != diagonal {
		blocks, err := p.diagonalBlocks(plan.effort)
		return func(face []int) (func(dst, v []float64), error) { return p.blockSolverOn(face, blocks) }, err
	}
	curvature, _, err := p.sweep(design.Pass{Back: true, Squared: true}, p.loss.Curvature)
	return func(face []int) (func(dst, v []float64), error) {
		return func(dst, v []float64) {
			for at, id := range face {
				dst[at] = v[at] / cmp.Or(curvature[id]+p.penalty[id/p.outputs], 1)
			}
		}, nil
	}, err
}

func (p *point) blockSolverOn(face []int, blocks []design.Mat) (_ func(dst, v []float64), err error) {
	const shift = 1e-9 // indicators that add up to the ones make a face singular
	k := p.outputs
	places, factors := make([][]int, k), make([]design.Mat, k)
	for at, id := range face {
		places[id%k] = append(places[id%k], at)
	}
	for output, own := range places {
		h := kernel.NewMat[float64](len(own), len(own))
		for i, row := range own {
			for j := i; j < len(own); j++ {
				h.Row(i)[j] = blocks[output].Row(face[row] / k)[face[own[j]]/k]
			}
		}
		if factors[output], _, err = spd.Factor(p.ctx, h, shift); err != nil {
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

// hessianOn is the Hessian in some coordinates, with the rest held still.
func (p *point) hessianOn(ids []int) optimize.Operator {
	whole, product := make([]float64, len(p.x)), make([]float64, len(p.x))
	return func(dst, v []float64) error {
		for at, id := range ids {
			whole[id] = v[at]
		}
		err := p.hessian(product, whole)
		for at, id := range ids {
			dst[at] = product[id]
		}
		return err
	}
}

// balanceIntercepts corrects their part of a step, since they have no penalty to answer for a slope that is left.
func (e *elastic) balanceIntercepts(p *point, d []float64) error {
	first := len(d) - e.intercepts()
	if first == len(d) {
		return nil
	}
	factor, err := p.interceptHessian()
	if err != nil || !kernel.Cholesky(factor) {
		return err
	}
	left, _, err := p.bend(d)
	if err != nil {
		return err
	}
	kernel.Axpy(1, p.grad[first:], left[first:])
	kernel.CholeskySolve(factor, left[first:])
	kernel.Axpy(-1, left[first:], d[first:])
	return nil
}
