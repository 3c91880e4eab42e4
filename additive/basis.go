package additive

import (
	"math"
	"slices"
)

// A group is a kind of term. The terms of a group borrow from each other in learning their variances.
type group int

const (
	interceptGroup group = iota
	lineGroup
	levelGroup
	codeGroup
	curveGroup
	pairGroup
	wordGroup
	groups
)

// A basis turns a row into the features of one term. It is never changed.
type basis struct {
	group     group
	size      int
	columns   []int   // that it reads
	axes      []*Axis // one for each of those, unless it is a line or words
	line      *line
	direction Direction
}

// A line is a standardised number.
type line struct {
	Range
	center, scale float64
	wider         *line // whose range holds every training cell but the codes; nil if this one's does
}

// feature is zero for a missing cell.
func (l *line) feature(cell float64) float64 {
	if cell = l.Limit(cell); math.IsNaN(cell) {
		return 0
	}
	return (cell - l.center) * l.scale
}

func tensor(g group, profiles []*profile, axes ...*Axis) *basis {
	b := &basis{group: g, size: 1, axes: axes}
	for at, a := range axes {
		b.size *= a.Slots()
		b.columns, b.direction = append(b.columns, profiles[at].index), profiles[at].Direction
	}
	return b
}

// isLine counts the intercept as one.
func (b *basis) isLine() bool { return b.group == interceptGroup || b.group == lineGroup }

func (b *basis) hasKnots() bool {
	return slices.ContainsFunc(b.axes, func(a *Axis) bool { return a.Knots != nil })
}

// hasDiagonalGram reports whether a row has one feature at most, or there are too many to treat in any other way.
func (b *basis) hasDiagonalGram() bool { return !b.hasKnots() }

// values returns a term's value at each slot, with a spare slot after them for the last to share with.
func (b *basis) values(coef []float64) []float64 {
	if b.group == wordGroup {
		return coef
	}
	outputs := len(coef) / b.size
	values := append(make([]float64, 0, len(coef)+outputs), coef...)[:len(coef)+outputs]
	b.transform(walk.expand, values, outputs)
	return values
}
