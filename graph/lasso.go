package graph

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A lasso is the small problem of minimising ½βᵀAβ − sᵀβ + Σ penaltyᵢ·|βᵢ|.
type lasso struct {
	a        kernel.Mat[float64] // positive definite, with ones on its diagonal
	penalty  []float64
	beta     []float64
	residual []float64 // s − Aβ

	order  []int
	random rand.PCG
}

// solve improves β until no coordinate would move by more than tol. Coordinate
// descent finds the signs, and Newton's method steps in where that is slow.
func (l *lasso) solve(ctx context.Context, tol float64) {
	const rounds = 20
	for range rounds {
		if l.descend(tol) || ctx.Err() != nil || !l.newton(ctx) {
			return
		}
	}
}

// descend reports whether it met tol, and gives up once its rate of convergence shows that a Newton step is cheaper.
func (l *lasso) descend(tol float64) bool {
	const minPasses = 4 // before the rate can be trusted
	budget := 20 + len(l.beta)/8
	for passes, previous := 1, 0.0; passes <= budget; passes++ {
		move := l.pass()
		if move <= tol {
			return true
		}
		if passes >= minPasses && move*math.Pow(move/previous, float64(budget-passes)) > tol {
			break
		}
		previous = move
	}
	return false
}

// pass minimises over each coordinate in turn, by soft thresholding, and returns the longest move. The order is
// random, since a fixed one crawls when all the variables share a factor.
func (l *lasso) pass() (longest float64) {
	l.order = l.order[:0]
	for i := range l.beta {
		l.order = append(l.order, i)
		j := l.random.Uint64() >> 32 * uint64(i+1) >> 32
		l.order[i], l.order[j] = l.order[j], i
	}
	for _, i := range l.order {
		old := l.beta[i]
		unpenalised, next := old+l.residual[i], 0.0
		if size := math.Abs(unpenalised) - l.penalty[i]; size > 0 {
			next = math.Copysign(size, unpenalised)
		}
		if next != old {
			l.set(i, next)
			longest = max(longest, math.Abs(next-old))
		}
	}
	return longest
}

func (l *lasso) set(i int, value float64) {
	kernel.Axpy(l.beta[i]-value, l.a.Row(i), l.residual)
	l.beta[i] = value
}

// newton minimises over the nonzero coordinates. One that reaches zero on the
// way is held there, and the rest go on. It reports false if A is singular.
func (l *lasso) newton(ctx context.Context) bool {
	support := lists.Filter(lists.UpTo(len(l.beta)), func(i int) bool { return l.beta[i] != 0 })
	step := lists.Map(support, func(i int) float64 { return l.residual[i] - math.Copysign(l.penalty[i], l.beta[i]) })
	buffer, release := borrow(len(support) * len(support))
	defer release()
	factor := kernel.Wrap(len(support), len(support), buffer)
	gather(factor, l.a, support)
	if !kernel.Cholesky(ctx, factor) {
		return false
	}
	kernel.CholeskySolve(factor, step)

	// Holding a coordinate at zero subtracts a term of rank one from A⁻¹, which saves factoring again.
	var terms [][]float64
	beta := kernel.Pick(l.beta, support)
	for {
		length, k := firstZero(beta, step)
		kernel.Axpy(length, step, beta)
		if k < 0 {
			break
		}
		column := make([]float64, len(beta))
		column[k] = 1
		kernel.CholeskySolve(factor, column)
		for _, term := range terms {
			kernel.Axpy(-term[k], term, column)
		}
		if !(column[k] > 0) {
			break
		}
		kernel.Scale(1-length, step)
		kernel.Axpy(-step[k]/column[k], column, step)
		kernel.Scale(1/math.Sqrt(column[k]), column)
		terms, beta[k] = append(terms, column), 0
		for i := range step {
			if beta[i] == 0 {
				step[i] = 0
			}
		}
	}
	for k, i := range support {
		l.set(i, beta[k])
	}
	return true
}

// firstZero is the ratio test. It returns how much of a step, up to 1, keeps every sign, and the blocking coordinate or −1.
func firstZero(x, step []float64) (length float64, at int) {
	length, at = 1, -1
	for i := range x {
		if x[i]*(x[i]+length*step[i]) < 0 {
			length, at = -x[i]/step[i], i
		}
	}
	return length, at
}

// gather copies the given rows and columns of src.
func gather(dst, src kernel.Mat[float64], members []int) {
	for k, i := range members {
		to, from := dst.Row(k), src.Row(i)
		for l, j := range members {
			to[l] = from[j]
		}
	}
}
