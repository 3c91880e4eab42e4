package linear

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/matrix"
)

// A watch looks out for cells that no proof survives. One that is a million
// times as far out as the rest of its column sets that column's scale, and the
// other rows' share of the gradient sinks into rounding. A penalty makes that
// harmless, unless it is lost in rounding too.
type watch struct {
	x         matrix.Matrix
	rows      []int // in the caller's data, if some were left out
	searched  bool
	leastUnit float64
	cells     []CellError
}

// refuseFarCells returns such a cell, if there is one in a column that p leaves nearly free.
func (f *Fitter) refuseFarCells(ctx context.Context, p Penalty) (err error) {
	base, w, ranks := f.objective.base, &f.watch, f.objective.design.Ranks()
	byL2, byL1 := math.Sqrt(p.L2/base.Curvature), p.L1/math.Sqrt(base.Curvature*base.Size+math.SmallestNonzeroFloat64)
	free := func(j int) bool {
		unit, held := f.penaltyUnit(j), byL2+byL1
		if factor := f.factor(j); factor != 1 {
			held = byL2*math.Sqrt(factor) + byL1*factor
		}
		return f.objective.design.Scale[j] != 0 && !(held*unit > 1e-9)
	}
	if w.leastUnit == 0 {
		w.leastUnit = f.leastUnit()
	}
	mayBeFree := !((byL2+byL1)*w.leastUnit > 1e-9) // which spares a path a look at every column for every penalty
	for j := 0; mayBeFree && !w.searched && j < len(f.moments.Mean); j++ {
		if free(j) {
			const millionfold = 20
			if w.cells, err = design.Outliers(ctx, ranks, w.x, millionfold, math.MaxInt); err != nil {
				return err
			}
			w.searched = true
		}
	}
	at := slices.IndexFunc(w.cells, func(c CellError) bool { return free(c.Col) })
	if at < 0 {
		return ranks.Agree(nil)
	}
	cell := w.cells[at]
	if cell.Far = true; w.rows != nil {
		cell.Row = w.rows[cell.Row]
	}
	return ranks.Agree(&cell)
}

// leastUnit is at most any column's share of the penalty.
func (f *Fitter) leastUnit() float64 {
	least := math.Inf(1)
	for j, scale := range f.objective.design.Scale {
		if factor := f.factor(j); scale != 0 {
			least = min(least, f.penaltyUnit(j)*min(factor, 1))
		}
	}
	return least
}
