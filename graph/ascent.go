package graph

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// An ascent is block coordinate ascent on the dual, as in R's glasso (Friedman, Hastie and Tibshirani, 2008).
// It raises log det W over the feasible W, a row at a time. The best row comes from a lasso
// regression of its variable on the others, whose coefficients are proportional to that row of W⁻¹.
type ascent struct {
	*problem
	w           kernel.Mat[float64]
	regressions []regression
	// change is the squared length of the last sweep's move, over the number of variables. It estimates what the sweep gained.
	change float64

	leastUnit float64
	fitted    []float64 // Wβ
	entering  []int
}

// A regression predicts one variable from a few others.
type regression struct {
	on        []int
	beta      []float64
	precision float64 // 1 over the residual variance
}

// newAscent starts from a feasible w, which it keeps, and from regressions on nothing.
func (p *problem) newAscent(w kernel.Mat[float64]) *ascent {
	return &ascent{
		problem: p, w: w, regressions: slices.Repeat([]regression{{precision: 1}}, p.size()), change: 1,
		leastUnit: slices.Min(p.unit), fitted: make([]float64, p.size()),
	}
}

// warmAscent starts from the solution under a larger penalty, for some of its variables.
// As the penalty falls components only merge, and W stays feasible if it moves towards S in proportion.
func (p *problem) warmAscent(from *solution, members []int) *ascent {
	a, share := p.newAscent(kernel.NewMat[float64](p.size(), p.size())), p.l1/from.l1
	for _, c := range from.components {
		if _, within := slices.BinarySearch(members, c.members[0]); !within {
			continue
		}
		places := lists.Map(c.members, func(i int) int { return sort.SearchInts(members, i) })
		for row, i := range places {
			w, r := a.w.Row(i), &a.regressions[i]
			kernel.Axpy(1-share, p.s.Row(i), w)
			for col, value := range c.w.Row(row) {
				w[places[col]] += share * value
			}
			w[i] = 1
			for col, value := range c.theta.entries(row) {
				if col == row {
					r.precision = value
				} else {
					r.on, r.beta = append(r.on, places[col]), append(r.beta, -value)
				}
			}
			kernel.Scale(1/r.precision, r.beta)
		}
	}
	return a
}

// sweep replaces every row once.
func (a *ascent) sweep(ctx context.Context) {
	accuracy := math.Sqrt(min(a.change, 1)) / 100
	a.change = 0
	for i := 0; i < a.size() && ctx.Err() == nil; i++ {
		a.regress(ctx, i, accuracy)
		a.replaceRow(i)
	}
}

// regress solves variable i's lasso on a working set, which it grows until no other variable would enter.
func (a *ascent) regress(ctx context.Context, i int, accuracy float64) {
	const rounds = 50
	r, leastPenalty := &a.regressions[i], a.l1*a.unit[i]*a.leastUnit
	for round := 1; ; round++ {
		// An error as large as the residual variance, or as the least penalty, could leave W indefinite.
		tol := max(accuracy*min(1/r.precision, leastPenalty), 4*epsilon)
		a.solveWorkingSet(ctx, i, tol)
		clear(a.fitted)
		for k, j := range r.on {
			kernel.Axpy(r.beta[k], a.w.Row(j), a.fitted)
		}
		if round == rounds || ctx.Err() != nil || !a.grow(i, tol) {
			return
		}
	}
}

func (a *ascent) solveWorkingSet(ctx context.Context, i int, tol float64) {
	r := &a.regressions[i]
	m := len(r.on)
	buffer, release := borrow(m * (m + 2))
	defer release()
	l := lasso{a: kernel.Wrap(m, m, buffer[2*m:]), beta: r.beta, penalty: buffer[:m], residual: buffer[m : 2*m]}
	gather(l.a, a.w, r.on)
	for k, j := range r.on {
		l.penalty[k], l.residual[k] = a.penalty(i, j), a.s.Row(i)[j]-kernel.Dot(l.a.Row(k), r.beta)
	}
	l.solve(ctx, tol)

	kept := 0
	for k, beta := range r.beta {
		if beta != 0 {
			r.on[kept], r.beta[kept] = r.on[k], beta
			kept++
		}
	}
	r.on, r.beta = r.on[:kept], r.beta[:kept]
}

// grow adds to variable i's working set the variables whose slopes most exceed their penalty, and reports whether there were any.
func (a *ascent) grow(i int, tol float64) bool {
	r, s, fitted, unit, l1 := &a.regressions[i], a.s.Row(i), a.fitted, a.unit, a.l1*a.unit[i]
	excess := func(j int) float64 { return math.Abs(s[j]-fitted[j]) - l1*unit[j] }
	a.entering = a.entering[:0]
	for j := range s {
		if excess(j) > tol && j != i && !slices.Contains(r.on, j) {
			a.entering = append(a.entering, j)
		}
	}
	if room := len(r.on) + 32; len(a.entering) > room {
		slices.SortFunc(a.entering, func(j, k int) int { return cmp.Compare(excess(k), excess(j)) })
		a.entering = a.entering[:room]
	}
	r.on, r.beta = append(r.on, a.entering...), append(r.beta, make([]float64, len(a.entering))...)
	return len(a.entering) > 0
}

// replaceRow makes the fitted values row i of W, if that leaves W positive definite.
func (a *ascent) replaceRow(i int) {
	r := &a.regressions[i]
	variance := 1.0
	for k, j := range r.on {
		variance -= r.beta[k] * a.fitted[j]
	}
	if !(variance > 0) {
		return
	}
	r.precision, a.fitted[i] = 1/variance, 1
	row, moved := a.w.Row(i), 0.0
	for j, w := range a.fitted {
		moved += (w - row[j]) * (w - row[j])
		row[j], a.w.Data[j*a.w.Stride+i] = w, w
	}
	a.change += moved * r.precision * r.precision / float64(a.size())
}

// precision returns (1 − share)·from + share·Θ, for the Θ that the regressions imply.
// The result need not be positive definite. It overwrites scratch.
func (a *ascent) precision(from sparse, share float64, scratch kernel.Mat[float64]) sparse {
	for i := range a.regressions {
		from.scatter(i, scratch.Row(i))
		kernel.Scale(1-share, scratch.Row(i))
	}
	for i, r := range a.regressions {
		scratch.Row(i)[i] += share * r.precision
		for k, j := range r.on { // each entry is the mean of two estimates
			scratch.Row(i)[j] -= share * r.beta[k] * r.precision / 2
			scratch.Row(j)[i] = scratch.Row(i)[j]
		}
	}
	return fromDense(scratch)
}
