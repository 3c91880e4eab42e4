package design

// Costs are in floating-point operations at the speed of a large float64 matrix
// product. They steer choices between methods, and need be right only to a
// factor of two or so. Nothing is timed, so the same data gets the same choices.
const (
	streamCost  = 20 // of bringing a stored value from memory and transforming it
	scatterCost = 16 // of a multiply-add at an index
	lossCost    = 60 // of a loss and its slope, for each output
)

// PassCost is the cost of a pass with so many outputs, over [Design.AllRows].
func (d *Design) PassCost(outputs int) float64 { return d.costOf(d.AllRows(), outputs) }

func (d *Design) costOf(rows, outputs int) float64 {
	k := float64(outputs)
	perValue := streamCost + 4*k
	if d.sparse {
		perValue = streamCost + 2*scatterCost + 12*k
	}
	return float64(rows) * ((d.perRow+1)*perValue + (k+2)*lossCost)
}

// Work is [Design.Passes] plus the cost so far of Gram matrices, in passes with so many outputs.
func (d *Design) Work(outputs int) float64 {
	return d.Passes() + float64(d.formed.Load())/d.PassCost(outputs)
}

// GramCost is the cost of each row in a Gram matrix.
func (d *Design) GramCost(single bool) float64 {
	p := d.perRow + 1
	switch {
	case d.sparse:
		return p*p*scatterCost + 4*p*streamCost
	case single:
		return p*(p+16)/2 + 2*p*streamCost
	default:
		return p*(p+8) + 2*p*streamCost
	}
}
