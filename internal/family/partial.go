package family

import (
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// Partial returns a loss on some of l's rows, which it numbers from 0, times a factor.
func Partial(l Loss, rows []int, factor float64) Loss { return partialLoss{l, rows, factor} }

type partialLoss struct {
	Loss
	rows   []int
	factor float64
}

func (l partialLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	l.each(b, state, func(run design.Batch, state design.Mat) { sum += l.Loss.Evaluate(run, state) })
	return l.factor * sum
}

func (l partialLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	l.each(b, state, func(run design.Batch, state design.Mat) { infeasible += l.Loss.HessianTimes(run, state) })
	return infeasible
}

func (l partialLoss) Curvature(b design.Batch, state design.Mat) { l.each(b, state, l.Loss.Curvature) }

// each visits the batch in runs of rows that are neighbours in the whole, as a loss expects them.
func (l partialLoss) each(b design.Batch, state design.Mat, visit func(run design.Batch, state design.Mat)) {
	rows, k := l.rows[b.First:b.End], b.Z.Cols
	for first := 0; first < len(rows); {
		n := 1
		for first+n < len(rows) && rows[first+n] == rows[first]+n {
			n++
		}
		visit(design.Batch{
			First: rows[first], End: rows[first] + n, Z: kernel.Wrap(n, k, b.Z.Data[first*k:]),
			Scratch: [2][]float64{b.Scratch[0][:n], b.Scratch[1][:n]},
		}, kernel.Wrap(n, k, state.Data[first*k:]))
		first += n
	}
	kernel.Scale(l.factor, b.Z.Data)
}
