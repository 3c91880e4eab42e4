package additive

// Spread adds a row's weight to the slots that its cell has on the axis.
func (a *Axis) Spread(slots, row []float64, weight float64) {
	p := a.place(a.Cell(row))
	slots[p.slot] += weight * p.this
	if p.next != 0 {
		slots[p.slot+1] += weight * p.next
	}
}

// AddAt is [Term.AddTo] at a cell for each axis, and for a table of values such as Coef or Band.
// The cell of a cycle is that part of the date.
func (t *Term) AddAt(z []float64, values [][]float64, cells ...float64) {
	row, moved := make([]float64, len(cells)), Term{Coef: values}
	for at, a := range t.Axes {
		a.Input, a.Cycle, row[at] = Input{Feature: at}, "", cells[at]
		moved.Axes = append(moved.Axes, a)
	}
	moved.AddTo(z, row)
}
