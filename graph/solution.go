package graph

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/optimize"
)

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

// warmStart joins the components that lie among some members, for their problem p under a smaller penalty.
// As the penalty falls components only merge, and W stays feasible if it moves towards S in proportion.
func (s *solution) warmStart(p *problem, members []int) *ascent {
	type source struct {
		*component
		row    int
		places []int // of the component's members among all of them
	}
	sources := make([]source, p.size())
	for k := range s.components {
		c := &s.components[k]
		places := make([]int, len(c.members))
		for row, i := range c.members {
			if place, within := slices.BinarySearch(members, i); within {
				places[row], sources[place] = place, source{c, row, places}
			}
		}
	}
	w, theta, share := kernel.NewMat[float64](p.size(), p.size()), newSparse(), p.l1/s.l1
	for i, from := range sources {
		row := w.Row(i)
		kernel.Axpy(1-share, p.s.Row(i), row)
		for col, value := range from.w.Row(from.row) {
			row[from.places[col]] += share * value
		}
		row[i] = 1
		for col, value := range from.theta.entries(from.row) {
			theta.put(from.places[col], value)
		}
		theta.endRow()
	}
	return p.newAscent(w, theta)
}
