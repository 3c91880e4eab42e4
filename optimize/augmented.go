package optimize

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// augmented is the function of Hestenes, Powell and Rockafellar (Nocedal and Wright, section 17.4):
//
//	f(x) + Σ λᵢrᵢ + ½ρᵢrᵢ², where rᵢ = cᵢ(x) − clamp(cᵢ(x) + λᵢ/ρᵢ) to the limits of constraint i.
//
// For an equation rᵢ is the usual residual. An inequality drops out where it is slack by λᵢ/ρᵢ or more.
type augmented struct {
	problem     Problem
	f           *evaluator // for differences
	weight      float64    // of f, which is 0 in a search for any feasible point
	lambda, rho []float64
}

func (a *augmented) at(ctx context.Context, x []float64) (*Point, error) {
	objective, err := a.problem.At(ctx, x)
	a.f.account.count(a.f.differentiate(objective, x, Constraint{}), &a.f.whole)
	if err != nil || objective == nil || !objective.finite() || len(objective.Grad) != len(x) {
		return objective, err // for the evaluator to judge
	}
	objective.X = x
	p := parts{objective: objective}
	for i, c := range a.problem.Constraints {
		at, err := c.evaluate(ctx, x)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name(i), err)
		}
		if a.f.differentiate(at, at.X, c); !at.finite() {
			return &Point{F: math.NaN(), Grad: objective.Grad, undefined: c.name(i) + " or its gradient"}, nil
		}
		p.constraints = append(p.constraints, at)
	}
	return a.combine(p), nil
}

// combine makes a point of its parts, with no evaluation.
func (a *augmented) combine(p parts) *Point {
	f := p.objective
	at := &Point{F: a.weight * f.F, Grad: scaled(a.weight, f.Grad), Rounding: a.weight * max(f.rounding(), f.noise()), parts: &p}
	p.residuals, p.multipliers, p.violation = make([]float64, len(a.rho)), make([]float64, len(a.rho)), 0
	at.differenced = f.differenced || slices.ContainsFunc(p.constraints, func(c *Point) bool { return c.differenced })
	var pressed []int
	for i, c := range a.problem.Constraints {
		value, lambda, rho := p.constraints[i], a.lambda[i], a.rho[i]
		p.residuals[i], p.violation = -lambda/rho, max(p.violation, c.violation(value.F))
		if shifted := value.F + lambda/rho; shifted <= c.Lower || shifted >= c.Upper {
			p.residuals[i] = value.F - min(max(shifted, c.Lower), c.Upper)
			p.multipliers[i], pressed = lambda+rho*p.residuals[i], append(pressed, i)
			c.addTo(at.Grad, p.multipliers[i], value.Grad)
			at.Rounding += math.Abs(p.multipliers[i]) * value.rounding()
		}
		at.F += p.residuals[i] * (lambda + rho*p.residuals[i]/2)
	}
	if f.Hessian != nil && !slices.ContainsFunc(p.constraints, func(c *Point) bool { return c.Hessian == nil }) {
		at.Hessian = a.hessian(&p, pressed)
	}
	return at
}

// hessian returns the product with ∇²f + Σ λᵢ∇²cᵢ + ρᵢ∇cᵢ∇cᵢᵀ, over the constraints that have not dropped out.
func (a augmented) hessian(p *parts, pressed []int) Operator {
	return func(dst, v []float64) error {
		if clear(dst); a.weight > 0 {
			if err := p.objective.Hessian(dst, v); err != nil {
				return err
			}
		}
		for _, i := range pressed {
			c, at := a.problem.Constraints[i], p.constraints[i]
			picked, product := c.pick(v), make([]float64, len(at.X))
			if err := at.Hessian(product, picked); err != nil {
				return fmt.Errorf("%s: %w", c.name(i), err)
			}
			c.addTo(dst, p.multipliers[i], product)
			c.addTo(dst, a.rho[i]*dot(at.Grad, picked), at.Grad)
		}
		return nil
	}
}

// violations returns by how much a point breaks each constraint.
func (a *augmented) violations(at *Point) []float64 {
	return lists.Map(lists.UpTo(len(a.rho)), func(i int) float64 {
		return a.problem.Constraints[i].violation(at.parts.constraints[i].F)
	})
}
