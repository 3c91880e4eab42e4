package graph

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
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

// eachRow shares out the rows of a matrix over n variables.
func eachRow(ctx context.Context, n int, work func(i int)) {
	kernel.Divide(ctx, n, n*n, func(from, to int) {
		for i := from; i < to; i++ {
			work(i)
		}
	})
}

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
	for rest := lists.UpTo(p.size()); len(rest) > 0; {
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
	s := newSquare(len(members))
	gather(s, p.s, members)
	return &problem{Options: p.Options, s: s, unit: kernel.Pick(p.unit, members), l1: p.l1}
}

// A solution is the answer to a problem, in its units.
type solution struct {
	l1         float64
	components []component
	status     optimize.Status // of the component that fared worst
	loss       float64         // tr(SΘ) − log det Θ
	edges      int
}

// A component is the answer for one connected component of the graph.
type component struct {
	members    []int
	theta      sparse
	w          kernel.Mat[float64] // nearly Θ⁻¹, and dual feasible
	value      value
	gap        float64 // an upper bound on the value less the minimum
	iterations int     // sweeps and Newton steps
	status     optimize.Status
}

// bySeverity orders the ways that a fit can end.
var bySeverity = []optimize.Status{optimize.Converged, optimize.Limit, optimize.Stalled, optimize.Unbounded, optimize.Interrupted}

// solve starts from the solution under a larger penalty, unless that is nil.
func (p *problem) solve(ctx context.Context, previous *solution) (*solution, error) {
	groups := p.components()
	largest := len(slices.MaxFunc(groups, func(a, b []int) int { return len(a) - len(b) }))
	work, square := fmt.Sprintf("at a penalty of %.3g, a group of %d connected variables", p.l1, largest), squareBytes(largest)
	release, err := memory.Reserve(ctx, work, 3*square, 5*square, func() {}) // W, Θ⁻¹ and a factor
	if err != nil {
		return nil, err
	}
	defer release()
	s := &solution{l1: p.l1, components: make([]component, len(groups)), status: optimize.Converged}
	kernel.Parallel(ctx, len(groups), func(k int) { s.components[k] = p.solveComponent(ctx, groups[k], previous) })
	for _, c := range s.components {
		s.loss += c.value.loss
		s.edges += (len(c.theta.values) - len(c.members)) / 2
		if slices.Index(bySeverity, c.status) > slices.Index(bySeverity, s.status) {
			s.status = c.status
		}
	}
	return s, nil
}

// each visits the nonzero entries of Θ on and above its diagonal.
func (s *solution) each(visit func(i, j int, value float64)) {
	for _, c := range s.components {
		for row, i := range c.members {
			for col, value := range c.theta.entries(row) {
				if col >= row {
					visit(i, c.members[col], value)
				}
			}
		}
	}
}
