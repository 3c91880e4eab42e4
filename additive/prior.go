package additive

import (
	"math"
	"slices"
)

// A curve's prior is a random walk over its knots, about their mean. So it is fitted in other coordinates: that
// mean, and then the increments. They are independent and of one size, which makes the prior a ridge. The slots
// of values and of missing cells are independent already. A pair's prior is the Kronecker product of its axes'.

// meanSize is the deviation of a walk's mean, where that of a knot about the mean is one.
const meanSize = 0.1

// A walk acts on the first rows of a matrix, one for each knot.
type walk struct {
	steps []float64 // the deviation of the increment that leads to each knot, but the first
	sign  float64   // negative if the curve may only fall
}

// stepsOver shares out a walk's variance. Half goes to the increments alike, and half by the share of the rows that each
// crosses. So the step from a value that most rows have, such as zero, may be large.
func stepsOver(knots, sorted []float64) []float64 {
	const variance = 6 // of the whole walk, which leaves a knot about one from the mean
	midRank := func(knot float64) float64 {
		return float64(countBelow(sorted, knot)+countBelow(sorted, math.Nextafter(knot, math.Inf(1)))) / 2 / float64(len(sorted))
	}
	steps := make([]float64, len(knots))
	for k := 1; k < len(knots); k++ {
		steps[k] = math.Sqrt(variance / 2 * (1/float64(len(knots)) + midRank(knots[k]) - midRank(knots[k-1])))
	}
	return steps
}

// expand takes rows of the mean and the increments to rows of the values at the knots.
func (w walk) expand(m []float64, width int) {
	knots := len(w.steps)
	for j := 0; j < width && knots > 0; j++ {
		mean, height, total := meanSize*m[j], 0.0, 0.0
		m[j] = 0
		for k := 1; k < knots; k++ {
			height += w.sign * w.steps[k] * m[k*width+j]
			m[k*width+j], total = height, total+height
		}
		for at := j; at < knots*width; at += width {
			m[at] += mean - total/float64(knots)
		}
	}
}

// reduce is the transpose of expand, as gradients need.
func (w walk) reduce(m []float64, width int) {
	knots := len(w.steps)
	if knots == 0 {
		return
	}
	for at := (knots-1)*width - 1; at >= 0; at-- { // each row becomes the sum of those from there on
		m[at] += m[at+width]
	}
	total := m[:width]
	for k := 1; k < knots; k++ {
		row, step, share := m[k*width:][:width], w.sign*w.steps[k], float64(knots-k)/float64(knots)
		for j, sum := range total {
			row[j] = step * (row[j] - share*sum)
		}
	}
	for j := range total {
		total[j] *= meanSize
	}
}

// transform applies expand or reduce along each axis of a basis, to a matrix that has a row for each slot.
func (b *basis) transform(apply func(walk, []float64, int), m []float64, width int) {
	run := b.size * width // of the values that share their slots on the earlier axes
	for _, a := range b.axes {
		for part := range slices.Chunk(m[:b.size*width], run) {
			apply(walk{a.steps, b.direction.sign()}, part, run/a.Slots())
		}
		run /= a.Slots()
	}
}
