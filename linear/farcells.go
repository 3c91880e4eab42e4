package linear

import (
	"context"
	"math"
	"slices"
)

// farCells looks out for cells that no proof survives. One that is a million
// times as far out as the rest of its column sets that column's scale, and the
// other rows' share of the gradient sinks into rounding. A penalty makes that
// harmless, unless it is lost in rounding too.
type farCells struct {
	searched  bool
	leastUnit float64
	cells     []CellError
}

// check returns such a cell, if there is one in a column that p leaves nearly free.
func (w *farCells) check(ctx context.Context, f *formulation, p Penalty) (err error) {
	base := f.objective.Base
	byL2, byL1 := math.Sqrt(p.L2/base.Curvature), p.L1/math.Sqrt(base.Curvature*base.Size+math.SmallestNonzeroFloat64)
	free := func(j int) bool {
		unit, held := f.penaltyUnit(j), byL2+byL1
		if factor := f.factor(j); factor != 1 {
			held = byL2*math.Sqrt(factor) + byL1*factor
		}
		return f.objective.Design.Scale[j] != 0 && !(held*unit > 1e-9)
	}
	if w.leastUnit == 0 {
		w.leastUnit = f.leastUnit()
	}
	mayBeFree := !((byL2+byL1)*w.leastUnit > 1e-9) // which spares a path a look at every column for every penalty
	for j := 0; mayBeFree && !w.searched && j < len(f.moments.Mean); j++ {
		if free(j) {
			const millionfold = 20
			if w.cells, err = f.objective.Design.Outliers(ctx, millionfold, math.MaxInt); err != nil {
				return err
			}
			w.searched = true
		}
	}
	at := slices.IndexFunc(w.cells, func(c CellError) bool { return free(c.Col) })
	if at < 0 {
		return f.objective.Design.Agree(nil)
	}
	cell := w.cells[at]
	if cell.Far = true; f.rows != nil {
		cell.Row = f.rows[cell.Row]
	}
	return f.objective.Design.Agree(&cell)
}

// leastUnit is at most any column's share of the penalty.
func (f *formulation) leastUnit() float64 {
	least := math.Inf(1)
	for j, scale := range f.objective.Design.Scale {
		if factor := f.factor(j); scale != 0 {
			least = min(least, f.penaltyUnit(j)*min(factor, 1))
		}
	}
	return least
}
