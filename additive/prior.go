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
	knots int
	step  float64 // the deviation of an increment, which is negative if the curve may only fall
}

func newWalk(knots int, direction Direction) walk {
	return walk{knots, direction.sign() * math.Sqrt(6/float64(knots))}
}

// expand takes rows of the mean and the increments to rows of the values at the knots.
func (w walk) expand(m []float64, width int) {
	for j := 0; j < width && w.knots > 0; j++ {
		mean, height, total := meanSize*m[j], 0.0, 0.0
		m[j] = 0
		for at := j + width; at < w.knots*width; at += width {
			height += w.step * m[at]
			m[at], total = height, total+height
		}
		for at := j; at < w.knots*width; at += width {
			m[at] += mean - total/float64(w.knots)
		}
	}
}

// reduce is the transpose of expand, as gradients need.
func (w walk) reduce(m []float64, width int) {
	if w.knots == 0 {
		return
	}
	for at := (w.knots-1)*width - 1; at >= 0; at-- { // each row becomes the sum of those from there on
		m[at] += m[at+width]
	}
	total := m[:width]
	for k := 1; k < w.knots; k++ {
		row, share := m[k*width:][:width], float64(w.knots-k)/float64(w.knots)
		for j, sum := range total {
			row[j] = w.step * (row[j] - share*sum)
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
			apply(newWalk(len(a.Knots), b.direction), part, run/a.Slots())
		}
		run /= a.Slots()
	}
}
