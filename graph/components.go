package graph

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/optimize"
)

// A problem is a correlation matrix to be fitted under one penalty after another.
type problem struct {
	s    kernel.Mat[float64]
	unit []float64 // as for a block
}

func (c *Covariance) problem(o Options) (problem, error) {
	p := problem{s: c.correlation, unit: slices.Repeat([]float64{1}, len(c.names))}
	if !o.NoStandardize {
		return p, nil
	}
	for j, deviation := range c.deviation {
		if deviation > 1e140 || deviation < 1e-140 {
			return p, fmt.Errorf("the standard deviation of %q, %.3g, is too extreme for a precision in its units; standardise it", c.names[j], deviation)
		}
		p.unit[j] = 1 / deviation
	}
	return p, nil
}

// entry is the penalty below which variables i and j are connected.
func (p problem) entry(i, j int) float64 { return math.Abs(p.s.Row(i)[j]) / (p.unit[i] * p.unit[j]) }

// largest is the least penalty that leaves no edge.
func (p problem) largest() (l1 float64) {
	for i := range p.unit {
		for j := range i {
			l1 = max(l1, p.entry(i, j))
		}
	}
	return l1
}

// components groups the variables that a chain of covariances above the penalty links.
// These are the connected components of the answer, so each is a problem of its own.
func (p problem) components(l1 float64) (groups [][]int) {
	rest := make([]int, len(p.unit))
	for i := range rest {
		rest[i] = i
	}
	for len(rest) > 0 {
		group := []int{rest[0]}
		rest = rest[1:]
		for k := 0; k < len(group); k++ {
			rest = slices.DeleteFunc(rest, func(j int) bool {
				linked := p.entry(group[k], j) > l1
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

// A part is the answer for one component.
type part struct {
	members    []int
	theta      sparse
	w          kernel.Mat[float64] // nearly Θ⁻¹, and feasible
	value      value
	gap        float64
	iterations int
	status     optimize.Status
}

// A solution is the answer under one penalty, in units that give every variable a variance of 1.
type solution struct {
	l1    float64
	parts []part
}

// solve starts from the solution under a larger penalty, unless that is nil.
func (p problem) solve(ctx context.Context, l1 float64, previous *solution, o Options) (*solution, error) {
	groups := p.components(l1)
	largest := len(slices.MaxFunc(groups, func(a, b []int) int { return len(a) - len(b) }))
	work, square := fmt.Sprintf("at a penalty of %.3g, a group of %d connected variables", l1, largest), squareBytes(largest)
	release, err := memory.Reserve(ctx, work, 3*square, 5*square, func() {}) // W, Θ⁻¹ and a factor
	if err != nil {
		return nil, err
	}
	defer release()
	s := &solution{l1: l1, parts: make([]part, len(groups))}
	kernel.Parallel(ctx, len(groups), func(k int) {
		members := groups[k]
		if len(members) == 1 {
			s.parts[k] = part{members: members, theta: identity(1), value: value{loss: 1}, status: optimize.Converged}
			return
		}
		b := p.block(members, l1)
		d, status := b.solve(ctx, previous.startFor(b, members), o)
		s.parts[k] = part{members: members, theta: d.theta, value: d.value, gap: d.gap, iterations: d.iterations, status: status}
		if d.ascent != nil {
			s.parts[k].w = d.ascent.w
		}
	})
	return s, nil
}

func (p problem) block(members []int, l1 float64) *block {
	if len(members) == len(p.unit) {
		return &block{s: p.s, l1: l1, unit: p.unit}
	}
	b := &block{s: kernel.NewMat[float64](len(members), len(members)), l1: l1}
	gather(b.s, p.s, members)
	for _, i := range members {
		b.unit = append(b.unit, p.unit[i])
	}
	return b
}

// status is that of the part that fared worst.
func (s *solution) status() optimize.Status {
	for _, status := range []optimize.Status{optimize.Interrupted, optimize.Unbounded, optimize.Stalled, optimize.Limit} {
		if slices.ContainsFunc(s.parts, func(p part) bool { return p.status == status }) {
			return status
		}
	}
	return optimize.Converged
}

// each visits the nonzero entries of Θ on and above its diagonal.
func (s *solution) each(visit func(i, j int, value float64)) {
	for _, p := range s.parts {
		for k, i := range p.members {
			for e, end := p.theta.row(k); e < end; e++ {
				if j := p.members[p.theta.columns[e]]; j >= i {
					visit(i, j, p.theta.values[e])
				}
			}
		}
	}
}

// A start is a feasible W, and a guess at its inverse.
type start struct {
	w     kernel.Mat[float64]
	theta sparse
}

// startFor joins the parts that lie within a block. As the penalty falls,
// components only merge, and W stays feasible if it moves towards S in proportion.
func (s *solution) startFor(b *block, members []int) *start {
	if s == nil {
		return nil
	}
	n := len(members)
	warm := &start{w: kernel.NewMat[float64](n, n), theta: newSparse()}
	type source struct {
		part   *part
		row    int
		places []int // of the part's members in the block
	}
	sources := make([]source, n)
	for k := range s.parts {
		p := &s.parts[k]
		places := make([]int, len(p.members))
		for row, i := range p.members {
			if place, within := slices.BinarySearch(members, i); within {
				places[row], sources[place] = place, source{p, row, places}
			}
		}
	}
	share := b.l1 / s.l1
	for i, from := range sources {
		row := warm.w.Row(i)
		kernel.Axpy(1-share, b.s.Row(i), row)
		for k, w := range from.part.w.Row(from.row) {
			row[from.places[k]] += share * w
		}
		row[i] = 1
		for e, end := from.part.theta.row(from.row); e < end; e++ {
			warm.theta.put(from.places[from.part.theta.columns[e]], from.part.theta.values[e])
		}
		warm.theta.endRow()
	}
	return warm
}
