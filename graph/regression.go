package graph

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A regression predicts one variable from a few others.
type regression struct {
	on        []int
	beta      []float64
	precision float64 // 1 over the residual variance
}

// predict returns βᵀx.
func (r *regression) predict(x []float64) (sum float64) {
	for k, j := range r.on {
		sum += r.beta[k] * x[j]
	}
	return sum
}

// A fitter solves the regression of variable i. It only reads W.
type fitter struct {
	ascent *ascent
	*regression
	i        int
	tol      float64
	fitted   []float64 // Wβ, which is to be the variable's row of W
	moved    float64   // its squared distance from the present row
	lasso    lasso
	rows     [][]float64
	entering []int
}

// regress solves the lasso on a working set, which it grows until no other variable would enter.
func (f *fitter) regress(ctx context.Context, accuracy float64) {
	const rounds = 50
	a := f.ascent
	// An error as large as the residual variance, or as the least penalty, could leave W indefinite.
	f.tol = max(accuracy*min(1/f.precision, a.l1*a.unit[f.i]*a.leastUnit), 4*epsilon)
	row := a.w.Row(f.i)
	f.grow(row, -5*f.tol) // those that have lately taken this variable for a neighbour, or nearly did
	for round := 1; ; round++ {
		f.solveWorkingSet(ctx)
		f.rows = f.rows[:0]
		for _, j := range f.on {
			f.rows = append(f.rows, a.w.Row(j))
		}
		clear(f.fitted)
		kernel.Axpys(f.beta, f.rows, f.fitted)
		if round == rounds || ctx.Err() != nil || !f.grow(f.fitted, f.tol) {
			break
		}
	}
	f.fitted[f.i] = 1
	step, release := borrow(len(row))
	defer release()
	copy(step, row)
	kernel.Axpy(-1, f.fitted, step)
	f.moved = kernel.Dot(step, step)
}

func (f *fitter) solveWorkingSet(ctx context.Context) {
	a, l, m := f.ascent, &f.lasso, len(f.on)
	buffer, release := borrow(m * (m + 2))
	defer release()
	l.a, l.beta, l.penalty, l.residual = kernel.Wrap(m, m, buffer[2*m:]), f.beta, buffer[:m], buffer[m:2*m]
	gather(l.a, a.w, f.on)
	kernel.Mul(kernel.Wrap(m, 1, l.residual), l.a, kernel.Wrap(m, 1, l.beta))
	s := a.s.Row(f.i)
	for k, j := range f.on {
		l.penalty[k], l.residual[k] = a.penalty(f.i, j), s[j]-l.residual[k]
	}
	l.solve(ctx, f.tol)

	kept := 0
	for k, beta := range f.beta {
		if beta != 0 {
			f.on[kept], f.beta[kept] = f.on[k], beta
			kept++
		}
	}
	f.on, f.beta = f.on[:kept], f.beta[:kept]
}

// grow adds to the working set the variables whose slopes, at these fitted values, most exceed their penalty and a margin.
// It reports whether there were any.
func (f *fitter) grow(fitted []float64, margin float64) bool {
	a := f.ascent
	excess, release := borrow(len(fitted))
	defer release()
	kernel.Excess(excess, a.s.Row(f.i), fitted, a.unit, a.l1*a.unit[f.i], margin)
	excess[f.i] = -1
	for _, j := range f.on {
		excess[j] = -1
	}
	f.entering = appendPositive(f.entering[:0], excess)
	for _, j := range strongest(f.entering, excess, len(f.on)+32) {
		f.on, f.beta = append(f.on, j), append(f.beta, 0)
	}
	return len(f.entering) > 0
}

// appendPositive appends the places of the positive values. They are rare, so it passes over four negative ones at a time.
func appendPositive(places []int, x []float64) []int {
	bits := func(v float64) int64 { return int64(math.Float64bits(v)) }
	for j := 0; j < len(x); j += 4 {
		four := x[j:min(j+4, len(x))]
		if len(four) == 4 && bits(four[0])&bits(four[1])&bits(four[2])&bits(four[3]) < 0 {
			continue
		}
		for k, v := range four {
			if v > 0 {
				places = append(places, j+k)
			}
		}
	}
	return places
}

// strongest keeps the variables whose excess is above the mean, until at most so many are left. Sorting is far slower.
func strongest(variables []int, excess []float64, most int) []int {
	for len(variables) > most {
		mean, kept := 0.0, 0
		for _, j := range variables {
			mean += excess[j]
		}
		mean /= float64(len(variables))
		for _, j := range variables {
			variables[kept] = j
			kept += int(kernel.Bit(excess[j] > mean))
		}
		if kept == 0 || kept == len(variables) { // they are all alike
			return variables[len(variables)-most:]
		}
		variables = variables[:kept]
	}
	return variables
}

// follow brings the fitted values up to date with some rows that have changed since they were worked out.
// It reports false if the regression is no longer solved.
func (f *fitter) follow(changed []*fitter) bool {
	for _, c := range changed {
		f.fitted[c.i] = f.predict(c.fitted)
		if slices.Contains(f.on, c.i) || math.Abs(f.ascent.s.Row(f.i)[c.i]-f.fitted[c.i]) > f.ascent.penalty(f.i, c.i)+f.tol {
			return false
		}
	}
	return true
}
