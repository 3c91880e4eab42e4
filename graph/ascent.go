package graph

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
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

	leastUnit  float64
	fitted     []float64 // Wβ
	candidates []candidate
}

// A regression predicts one variable from a few others.
type regression struct {
	on        []int
	beta      []float64
	precision float64 // 1 over the residual variance
}

type candidate struct {
	variable int
	excess   float64
}

// newAscent starts from a feasible w, which it keeps, and from the regressions that theta implies.
func (p *problem) newAscent(w kernel.Mat[float64], theta sparse) *ascent {
	a := &ascent{problem: p, w: w, change: 1, leastUnit: slices.Min(p.unit)}
	a.regressions, a.fitted = make([]regression, p.size()), make([]float64, p.size())
	for i := range a.regressions {
		r := &a.regressions[i]
		for j, value := range theta.entries(i) {
			if j == i {
				r.precision = value
			} else {
				r.on, r.beta = append(r.on, j), append(r.beta, -value)
			}
		}
		kernel.Scale(1/r.precision, r.beta)
	}
	return a
}

// sweep replaces every row once.
func (a *ascent) sweep(ctx context.Context) {
	accuracy := math.Sqrt(min(a.change, 1)) / 100
	a.change = 0
	for i := range a.regressions {
		if ctx.Err() != nil {
			return
		}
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
	r := &a.regressions[i]
	a.candidates = a.candidates[:0]
	fitted, unit, l1 := a.fitted, a.unit, a.l1*a.unit[i]
	for j, s := range a.s.Row(i) {
		if excess := math.Abs(s-fitted[j]) - l1*unit[j]; excess > tol && j != i && !slices.Contains(r.on, j) {
			a.candidates = append(a.candidates, candidate{j, excess})
		}
	}
	if room := len(r.on) + 32; len(a.candidates) > room {
		slices.SortFunc(a.candidates, func(x, y candidate) int { return cmp.Compare(y.excess, x.excess) })
		a.candidates = a.candidates[:room]
	}
	for _, c := range a.candidates {
		r.on, r.beta = append(r.on, c.variable), append(r.beta, 0)
	}
	return len(a.candidates) > 0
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
