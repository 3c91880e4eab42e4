// Package krylov solves ridge regressions on several subsets of one matrix's rows, such as folds, under many penalties.
//
// Each has one Krylov space for all its penalties, so a whole path costs what conjugate gradients need for the smallest.
// And one pass over the rows extends up to sixteen of the spaces, for the price of two. A problem's answer
// depends on its own rows and penalty alone, to the last bit: not on the other problems, nor on the penalties before.
package krylov

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// A Problem is to minimise ½Σ weight·(y − uᵀv)² + ½λ‖v‖² over v, where u = (x − Mean)∘Scale for a row x.
type Problem struct {
	Rows       []int // which may repeat
	Y, Weights []float64
	Loss       float64 // at v = 0

	Mean, Scale []float64
	Fill        []float64 // stands in for NaN
}

// A Solution is a point and its objective. One that has not Arrived is only a good start, or nil.
type Solution struct {
	Coef      []float64 // v∘Scale, which is in the data's units
	Objective float64
	Arrived   bool
}

// Ridges is some problems, with all that is known of them so far.
type Ridges struct {
	groups []*group
}

// A group is the problems that share a pass.
type group struct {
	*product
	first    int // of its problems, among all
	problems []Problem
	spaces   []space
	units    []float64   // of each problem's weights
	vectors  [][]float64 // that each problem has for the product
	steps    int         // that may yet be taken
}

const mostTogether = 16

// Bytes returns the memory that so many problems take, and how much more each step does.
func Bytes(problems, rows, features, entries int) (fixed, perStep float64) {
	return 12*float64(entries) + 16*float64(problems+mostTogether)*float64(rows+16*features), 8 * float64(problems) * float64(features)
}

// New copies the problems' rows of x, which have about so many entries. No space will take more than so many steps.
// If ctx ends, the result is of no use.
func New(ctx context.Context, x matrix.Matrix, entries int, problems []Problem, steps int) *Ridges {
	all, _ := x.Dims()
	wanted := make([]bool, all)
	for _, p := range problems {
		for _, row := range p.Rows {
			wanted[row] = true
		}
	}
	copied, n := copyRows(ctx, x, wanted, entries), len(problems)
	r := &Ridges{groups: make([]*group, (n+mostTogether-1)/mostTogether)}
	kernel.Parallel(ctx, len(r.groups), func(at int) {
		first, end := n*at/len(r.groups), n*(at+1)/len(r.groups)
		r.groups[at] = &group{first: first, problems: problems[first:end], steps: steps}
		r.groups[at].begin(ctx, copied)
	})
	return r
}

// begin starts each space from its b = UᵀWy.
func (g *group) begin(ctx context.Context, x *rows) {
	n, all := len(g.problems), len(x.Starts)
	g.product, g.spaces, g.units, g.vectors = x.newProduct(n), make([]space, n), make([]float64, n), make([][]float64, n)
	weights := make([][]float64, n)
	kernel.Parallel(ctx, n, func(k int) {
		p, targets := &g.problems[k], kernel.Zeros(all)
		weights[k], g.units[k], g.vectors[k] = kernel.Zeros(all), p.Weights[0], kernel.Zeros(x.width())
		for i, row := range p.Rows {
			weight := p.Weights[i] / g.units[k]
			weights[k][row] += weight
			targets[row] += weight * p.Y[i]
		}
		kernel.SparseAddMulT(kernel.Wrap(x.width(), 1, g.vectors[k]), x.SparseRows, kernel.Wrap(all, 1, targets))
	})
	g.setWeights(ctx, weights)
	g.extend(ctx)
}

// step extends every space that can grow, and reports whether it might.
func (g *group) step(ctx context.Context) bool {
	if g.steps == 0 {
		return false
	}
	if g.multiply(ctx, g.vectors); ctx.Err() != nil {
		g.steps = 0
		return false
	}
	g.extend(ctx)
	g.steps--
	return true
}

// extend gives each space the product that is in its vector, and puts there the next to be multiplied.
func (g *group) extend(ctx context.Context) {
	n := len(g.spaces)
	kernel.Divide(ctx, n, n*g.features, func(first, end int) {
		for k := first; k < end; k++ {
			s, p, vector := &g.spaces[k], &g.problems[k], g.vectors[k]
			if s.beta == nil || s.grows() {
				w := make([]float64, g.features)
				g.narrow(w, p, vector)
				kernel.Scale(g.units[k], w)
				s.extend(w)
			}
			if s.grows() {
				g.widen(vector, p, s.basis[len(s.basis)-1])
			} else {
				clear(vector)
			}
		}
	})
}

// Solve returns a solution for each of the problems from first to end. One arrives when its objective is
// within a share tol of the least, and of what it has gained.
func (r *Ridges) Solve(ctx context.Context, first, end int, lambda, tol float64) []Solution {
	descents, solutions := make([]*descent, end-first), make([]Solution, end-first)
	kernel.Parallel(ctx, len(r.groups), func(at int) {
		g := r.groups[at]
		from, to := max(first, g.first), min(end, g.first+len(g.problems))
		for k := from; k < to; k++ {
			descents[k-first], solutions[k-first] = g.descend(ctx, k-g.first, lambda, tol)
		}
		kernel.Parallel(ctx, max(to-from, 0), func(i int) {
			k := from + i
			solutions[k-first].place(descents[k-first], &g.problems[k-g.first])
		})
	})
	return solutions
}

// LeastShare is how small the penalty may be beside the matrix, and the objective beside its start, before rounding hides them.
const LeastShare = 1e-9

// descend grows the spaces for as long as one problem needs. It returns nil if rounding is in the way.
func (g *group) descend(ctx context.Context, k int, lambda, tol float64) (d *descent, s Solution) {
	loss := g.problems[k].Loss
	for d = g.spaces[k].descend(lambda); ; {
		s.Objective = loss - d.gain
		if len(d.pivots) > 0 && !(lambda > LeastShare*d.alpha[0] && s.Objective > LeastShare*loss) {
			return nil, Solution{}
		}
		if s.Arrived = d.bound <= tol*min(s.Objective, d.gain); s.Arrived {
			return d, s
		}
		if !d.step() && (!d.grows() || !g.step(ctx)) {
			return d, s
		}
	}
}

// place gives the solution the point that a descent has reached.
func (s *Solution) place(d *descent, p *Problem) {
	if d == nil {
		return
	}
	s.Coef = d.point(len(p.Scale))
	if kernel.Times(s.Coef, s.Coef, p.Scale); slices.ContainsFunc(s.Coef, kernel.NotFinite) {
		*s = Solution{}
	}
}
