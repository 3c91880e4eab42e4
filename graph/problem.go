package graph

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// A problem is the graphical lasso in units that give every variable a variance of 1.
// The data's own units survive only as weights on the penalty.
type problem struct {
	Options
	s    kernel.Mat[float64] // correlations
	unit []float64           // 1 over each variable's standard deviation, or 1 if the fit standardises
	l1   float64
}

// problem checks the options and fills in their defaults. It leaves the penalty at zero.
func (c *Covariance) problem(o Options) (problem, error) {
	o.Tol, o.MaxIterations = cmp.Or(o.Tol, optimize.DefaultTol), cmp.Or(o.MaxIterations, 10_000)
	p := problem{Options: o, s: c.correlation, unit: slices.Repeat([]float64{1}, len(c.names))}
	if !(o.Tol > 0) || o.MaxIterations < 0 {
		return p, fmt.Errorf("the tolerance (%g) and the iteration limit (%d) must be positive", o.Tol, o.MaxIterations)
	}
	if !o.NoStandardize {
		return p, nil
	}
	for j, deviation := range c.deviation {
		if deviation > 1e140 || deviation < 1e-140 {
			return p, fmt.Errorf("the standard deviation of %q, %.3g, is too extreme for a precision in its units; standardise it",
				c.names[j], deviation)
		}
		p.unit[j] = 1 / deviation
	}
	return p, nil
}

func (p *problem) size() int { return len(p.unit) }

// penalty is the weight of |Θᵢⱼ|.
func (p *problem) penalty(i, j int) float64 {
	if i == j {
		return 0
	}
	return p.l1 * (p.unit[i] * p.unit[j])
}

// covariance is |Sᵢⱼ| in the units of the penalty. Under any smaller penalty, i and j are in the same component.
func (p *problem) covariance(i, j int) float64 {
	return math.Abs(p.s.Row(i)[j]) / (p.unit[i] * p.unit[j])
}

// components groups the variables that are linked by a chain of covariances above the penalty. These are
// the connected components of the answer (Mazumder and Hastie, 2012), so each is a problem of its own.
func (p *problem) components() (groups [][]int) {
	for rest := kernel.UpTo(p.size()); len(rest) > 0; {
		group := []int{rest[0]}
		rest = rest[1:]
		for k := 0; k < len(group); k++ {
			rest = slices.DeleteFunc(rest, func(j int) bool {
				linked := p.covariance(group[k], j) > p.l1
				if linked {
					group = append(group, j)
				}
				return linked
			})
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	return groups
}

// restrict returns the problem for some of the variables.
func (p *problem) restrict(members []int) *problem {
	if len(members) == p.size() {
		return p
	}
	s := kernel.NewMat[float64](len(members), len(members))
	gather(s, p.s, members)
	return &problem{Options: p.Options, s: s, unit: kernel.Pick(p.unit, members), l1: p.l1}
}

// A value is the objective at some Θ.
type value struct {
	loss     float64 // tr(SΘ) − log det Θ
	penalty  float64
	rounding float64 // how much of their sum may be rounding error
}

func (v value) total() float64 { return v.loss + v.penalty }

// evaluate leaves the Cholesky factor of Θ in factor. It reports false if Θ is
// not positive definite or ctx has ended.
func (p *problem) evaluate(ctx context.Context, theta sparse, factor kernel.Mat[float64]) (v value, ok bool) {
	for i := range p.size() {
		theta.scatter(i, factor.Row(i))
		var trace, penalty float64
		for j, entry := range theta.entries(i) {
			trace += p.s.Row(i)[j] * entry
			penalty += p.penalty(i, j) * math.Abs(entry)
			v.rounding += 4 * epsilon * math.Abs(entry)
		}
		v.loss, v.penalty = v.loss+trace, v.penalty+penalty
	}
	logDet, ok := logDeterminant(ctx, factor)
	v.loss -= logDet
	return v, ok
}

// logDeterminant factors a in place. It reports false if a is not positive definite or ctx has ended.
func logDeterminant(ctx context.Context, a kernel.Mat[float64]) (logDet float64, ok bool) {
	if ctx.Err() != nil || !kernel.Cholesky(ctx, a) {
		return 0, false
	}
	for i := range a.Rows {
		logDet += 2 * math.Log(a.Row(i)[i])
	}
	return logDet, true
}
