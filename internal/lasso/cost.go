package lasso

// A meter counts the work done, by which the solver chooses between its methods. Costs are in multiply-adds of dense vectors.
type meter struct {
	// Values counts the columns' values that have been read.
	Values float64
	cost   float64
}

// read charges for reading v's column, and returns v.
func (m *meter) read(v *Variable) *Variable {
	m.Values, m.cost = m.Values+float64(len(v.Column.Values)), m.cost+costOfColumn(v)
	return v
}

func costOfColumn(v *Variable) float64 {
	const scattered, overhead = 5, 40
	if v.Column.Dense() {
		return float64(len(v.Column.Values)) + overhead
	}
	return scattered*float64(len(v.Column.Values)) + overhead
}

func costOfSweep(variables []*Variable) (cost float64) {
	for _, v := range variables {
		cost += costOfColumn(v)
	}
	return cost
}

// costOfFactor estimates the cost of a factor of the free variables, so many of which are new to it.
func costOfFactor(free []*Variable, fresh, rows int) float64 {
	const productSpeed = 4 // how much faster a multiply-add is in a matrix product than in a vector
	size, joining, read := float64(len(free)), float64(fresh), costOfSweep(free)
	if allDense(free) {
		read /= productSpeed
	} else { // two sparse columns share only some rows, though more than independent ones would
		read *= min(read/size/float64(rows), 1)
	}
	// Each new variable is paired only with those before it.
	return joining * (1 - joining/size/2) * (read + size*size/3/productSpeed)
}
