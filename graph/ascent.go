package graph

import (
	"context"
	"math"
	"math/rand/v2"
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
	change   float64
	previous float64 // the change of the sweep before

	slack     float64 // the error allowed in a regression, relative to the last sweep's move
	leastUnit float64
	order     []int // of the rows in the next sweep
	batch     int   // how many rows to regress at once
	fitters   []*fitter
}

const (
	largestBatch = 32  // rows
	fewestShared = 200 // variables, below which sharing a batch among threads costs more than it saves

	// Loose regressions save a quarter of a sweep's time. But in a nearly singular W their errors keep
	// the change from falling, so a sweep that leaps, or fails to halve the change, tightens them.
	looseSlack, tightSlack = 0.05, 0.01
)

// newAscent starts from a feasible w, which it keeps, and from regressions on nothing.
// Its first sweep is shuffled, since it knows no neighbours yet and they often stand together.
func (p *problem) newAscent(w kernel.Mat[float64]) *ascent {
	return &ascent{
		problem: p, w: w, regressions: slices.Repeat([]regression{{precision: 1}}, p.size()), change: 1,
		leastUnit: slices.Min(p.unit), order: rand.New(rand.NewPCG(0, 0)).Perm(p.size()), batch: 2, slack: looseSlack,
	}
}

// warmAscent starts from the solution under a larger penalty, for some of its variables.
// As the penalty falls components only merge, and W stays feasible if it moves towards S in proportion.
func (p *problem) warmAscent(ctx context.Context, from *solution, members []int) *ascent {
	a, share := p.newAscent(newSquare(p.size())), p.l1/from.l1
	slices.Sort(a.order)
	for _, c := range from.components {
		if _, within := slices.BinarySearch(members, c.members[0]); !within {
			continue
		}
		places := lists.Map(c.members, func(i int) int { return sort.SearchInts(members, i) })
		eachRow(ctx, len(places), func(row int) {
			i := places[row]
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
		})
	}
	return a
}

// sweep replaces every row once.
//
// The regressions of a batch of rows are solved at once, against the same W. Replacing one row leaves another's
// regression solved if the two variables are not neighbours, so the outcome is that of taking the rows in turn.
// A row that turns out to have a neighbour before it in its batch waits for a later one.
func (a *ascent) sweep(ctx context.Context) {
	if a.size() < fewestShared {
		ctx = kernel.WithThreads(ctx, 1)
	}
	accuracy := math.Sqrt(min(a.change, 1)) * a.slack
	a.previous, a.change = a.change, 0
	waiting := a.order
	a.order = lists.UpTo(a.size())
	for len(waiting) > 0 && ctx.Err() == nil {
		batch := a.nextBatch(waiting)
		kernel.Parallel(ctx, len(batch), func(k int) { batch[k].regress(ctx, accuracy) })
		late := a.replaceRows(ctx, batch)
		waiting = waiting[len(batch)-len(late):]
		copy(waiting, late)
		if len(late) == 0 {
			a.batch = min(len(batch)+2, largestBatch)
		} else if 4*len(late) > len(batch) {
			a.batch = max(a.batch/4*2, 2)
		}
	}
	if a.previous < 1 && a.change > a.previous/2 || a.change > 10 {
		a.slack = tightSlack
	}
}

// sweepsTo estimates the sweeps that would bring the change down to goal, at the last one's rate.
func (a *ascent) sweepsTo(goal float64) float64 {
	if !(0 < a.change && a.change < a.previous) {
		return math.Inf(1)
	}
	return math.Log(goal/a.change) / math.Log(a.change/a.previous)
}

// nextBatch moves to the front some waiting rows whose variables are not known to be neighbours, and gives each a fitter.
func (a *ascent) nextBatch(waiting []int) []*fitter {
	size, taken, near := 0, make([]bool, a.size()), make([]bool, a.size())
	for k := 0; k < min(len(waiting), 8*a.batch) && size < a.batch; k++ {
		i, r := waiting[k], &a.regressions[waiting[k]]
		if near[i] || slices.ContainsFunc(r.on, func(j int) bool { return taken[j] }) {
			continue
		}
		for _, j := range r.on {
			near[j] = true
		}
		copy(waiting[size+1:k+1], waiting[size:k])
		waiting[size], taken[i] = i, true
		if size == len(a.fitters) {
			a.fitters = append(a.fitters, &fitter{ascent: a, fitted: make([]float64, a.size())})
		}
		a.fitters[size].i, a.fitters[size].regression = i, r
		size++
	}
	return a.fitters[:size]
}

// replaceRows makes the fitted values rows and columns of W, each if that leaves W positive definite.
// It returns the rows that have to be regressed again.
func (a *ascent) replaceRows(ctx context.Context, batch []*fitter) (late []int) {
	var done []*fitter
	for _, f := range batch {
		if !f.follow(done) {
			late = append(late, f.i)
			continue
		}
		if variance := 1 - f.predict(f.fitted); variance > 0 {
			f.precision = 1 / variance
			a.change += f.moved * f.precision * f.precision / float64(a.size())
			for _, earlier := range done {
				earlier.fitted[f.i] = f.fitted[earlier.i]
			}
			done = append(done, f)
		}
	}
	for _, f := range done {
		copy(a.w.Row(f.i), f.fitted)
	}
	kernel.Divide(ctx, a.size(), len(done)*a.size(), func(from, to int) {
		for j := from; j < to; j++ {
			row := a.w.Row(j)
			for _, f := range done {
				row[f.i] = f.fitted[j]
			}
		}
	})
	return late
}

// precision returns (1 − share)·from + share·Θ, for the Θ that the regressions imply. It need not be positive definite.
func (a *ascent) precision(from sparse, share float64) sparse {
	// Each entry is the mean of two estimates, one from its row's regression and one from its column's.
	// The conversion rounds each, so that their sum is the same in either order.
	half := func(r *regression, k int) float64 { return float64(-share * r.beta[k] * r.precision / 2) }
	type place struct{ row, k int32 }
	mirrors, entries := make([][]place, a.size()), len(from.values)
	for i, r := range a.regressions {
		mirrors[i], entries = make([]place, 0, len(r.on)+4), entries+len(r.on)+4
	}
	for i, r := range a.regressions {
		for k, j := range r.on {
			mirrors[j] = append(mirrors[j], place{int32(i), int32(k)})
		}
	}
	row := make([]float64, a.size())
	return nonzeros(a.size(), entries, func(i int) kernel.Vector {
		r := &a.regressions[i]
		clear(row)
		row[i] = share * r.precision
		for k, j := range r.on {
			row[j] = half(r, k)
		}
		for _, at := range mirrors[i] {
			row[at.row] += half(&a.regressions[at.row], int(at.k))
		}
		for j, value := range from.entries(i) {
			row[j] += (1 - share) * value
		}
		return kernel.Vector{Values: row}
	})
}
