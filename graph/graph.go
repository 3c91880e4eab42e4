// Package graph finds which variables depend on each other directly, by the
// graphical lasso. For a correlation or covariance matrix S it minimises
//
//	tr(SΘ) − log det Θ + l1·Σ|Θᵢⱼ|, over i ≠ j
//
// The precision matrix Θ is sparse, and its nonzero entries are the edges of a graph.
//
// Make a [Covariance] with [FromRows] or [FromMatrix]. Then [Fit] it under a
// penalty, which [Choose] can find.
package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// Options say what to fit and when to stop. The zero value gives the defaults.
type Options struct {
	// NoStandardize takes the covariance for S, not the correlation.
	NoStandardize bool
	// Tol bounds [Graph.Gap]. It defaults to [optimize.DefaultTol].
	Tol float64
	// MaxIterations, for each connected component, defaults to 10,000.
	MaxIterations int
	// Progress, if set, is told what is going on, from any goroutine.
	Progress func(doing string)
}

func (o Options) say(doing string) {
	if o.Progress != nil {
		o.Progress(doing)
	}
}

// A Graph is a symmetric, positive definite precision matrix, with an account of its fit.
type Graph struct {
	Names    []string
	Diagonal []float64
	Edges    []Edge // the strongest first
	// Components holds the variables of each connected component of the optimum, the largest first.
	Components [][]int

	L1        float64
	Status    optimize.Status
	Objective float64
	// Gap is a proven bound on (f − f*) over the number of variables, or +Inf if there is none.
	Gap float64
	// Iterations is the most that any component took.
	Iterations int
}

// An Edge is a pair of variables that depend on each other, given all the rest.
type Edge struct {
	From, To  int     // From < To
	Precision float64 // Θᵢⱼ
	Partial   float64 // the partial correlation, −Θᵢⱼ/√(ΘᵢᵢΘⱼⱼ)
}

// Precision returns Θ, row after row.
func (g *Graph) Precision() []float64 {
	n := len(g.Diagonal)
	theta := make([]float64, n*n)
	for i, value := range g.Diagonal {
		theta[i*n+i] = value
	}
	for _, e := range g.Edges {
		theta[e.From*n+e.To], theta[e.To*n+e.From] = e.Precision, e.Precision
	}
	return theta
}

// Fit finds the graph under a penalty. The error is nil only if it converged.
// If it ran but fell short, the error wraps [optimize.ErrNotConverged] or is the
// context's, and comes with the best graph found.
func Fit(ctx context.Context, c *Covariance, l1 float64, o Options) (*Graph, error) {
	if !(l1 >= 0) || math.IsInf(l1, 1) {
		return nil, fmt.Errorf("the penalty must be a finite number, 0 or more, not %v", l1)
	}
	p, err := c.problem(o)
	if err != nil {
		return nil, err
	}
	p.l1 = l1
	s, err := p.solve(ctx, nil)
	if err != nil {
		return nil, err
	}
	if s.status == optimize.Unbounded {
		return nil, c.noMinimum(l1)
	}
	g := s.graph(c.Names(), p.unit)
	switch g.Status {
	case optimize.Converged:
		return g, nil
	case optimize.Interrupted:
		return g, ctx.Err()
	case optimize.Limit:
		return g, fmt.Errorf("%w (%s): stopped at the limit of %d iterations", optimize.ErrNotConverged, g.Status, p.MaxIterations)
	default:
		return g, fmt.Errorf("%w (%s): rounding stops the descent; a larger penalty makes the problem better conditioned",
			optimize.ErrNotConverged, g.Status)
	}
}

func (c *Covariance) noMinimum(l1 float64) error {
	switch {
	case c.sample == nil:
		return fmt.Errorf("the matrix is not positive definite, and a penalty of %.3g is too small to make up for that", l1)
	case l1 == 0:
		return errors.New("the covariance is singular, as with too few rows or a column that others determine, " +
			"so it needs a penalty above 0")
	default:
		return fmt.Errorf("the covariance is singular, and a penalty of %.3g is too small to make up for that", l1)
	}
}

// graph takes the solution back to the data's units.
func (s *solution) graph(names []string, unit []float64) *Graph {
	g := &Graph{Names: names, Diagonal: make([]float64, len(names)), L1: s.l1, Status: s.status}
	for _, c := range s.components {
		g.Components = append(g.Components, c.members)
		g.Objective += c.value.total()
		g.Gap += c.gap
		g.Iterations = max(g.Iterations, c.iterations)
	}
	g.Gap = max(g.Gap/float64(len(names)), epsilon) // the objective itself is known no better
	slices.SortStableFunc(g.Components, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })

	g.Edges = slices.Grow(g.Edges, s.edges)
	s.each(func(i, j int, value float64) {
		if i == j {
			g.Diagonal[i] = value
		} else {
			g.Edges = append(g.Edges, Edge{From: i, To: j, Precision: value})
		}
	})
	for k := range g.Edges {
		e := &g.Edges[k]
		e.Partial = -e.Precision / math.Sqrt(g.Diagonal[e.From]*g.Diagonal[e.To])
		e.Precision *= unit[e.From] * unit[e.To]
	}
	for i, u := range unit {
		g.Diagonal[i] *= u * u
		g.Objective -= 2 * math.Log(u)
	}
	slices.SortFunc(g.Edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Partial), math.Abs(a.Partial)), a.From-b.From, a.To-b.To)
	})
	return g
}
