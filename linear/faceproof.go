package linear

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// boundByProducts is [elastic.boundByNewton] for rows that are shared among ranks,
// where no one has a whole column. It takes Newton's step by Hessian products alone,
// in the coefficients that rest on no kink or bound. Any step gives a valid bound.
func (e *elastic) boundByProducts(p *point, want float64) (float64, error) {
	diagonal, _, err := p.sweep(design.Pass{Back: true, Squared: true}, p.loss.curvature)
	if err != nil {
		return 0, err
	}
	best, n := math.Inf(1), len(p.x)
	d, slope := make([]float64, n), slices.Clone(p.grad) // the model's, after the step d
	for range proofRounds {
		face, violations := e.face(p.x, slope)
		solver := optimize.CG{Tol: 1e-4, MaxIterations: 200, Precondition: func(dst, v []float64) {
			for at, id := range face {
				dst[at] = v[at] / cmp.Or(diagonal[id]+e.penalty[id/e.outputs], 1)
			}
		}}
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
		gap, _ := e.bound(p.x, p.f, bent, divergence)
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
