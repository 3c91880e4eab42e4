package export

import (
	"math"
	"slices"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/lists"
)

// A place names three matrices with a column for each axis: a cell's slot, the next if it has a share, and that share.
type place struct{ slot, next, fraction string }

// addTerms takes all the axes at once, and then all the curves and all the pairs, so that a graph has few nodes.
func (g *graph) addTerms(p *predictor, row *encoded) {
	at := g.place(p.axes, g.alongAxes(p, row.cells))
	for _, axes := range []int{1, 2} {
		if terms := slices.DeleteFunc(slices.Clone(p.terms), func(t term) bool { return len(t.axes) != axes }); len(terms) > 0 {
			row.sums = g.gather(p, terms, at, row.sums)
		}
	}
}

// alongAxes gives a column for each axis: its cells, or a part of their dates.
func (g *graph) alongAxes(p *predictor, cells string) string {
	columns, which := []string{cells}, make([]int, len(p.axes))
	for k, a := range p.axes {
		if which[k] = a.column; a.Cycle != "" {
			which[k] = len(p.numbers) + len(p.categories) + len(columns) - 1
			columns = append(columns, g.cycle(a.Cycle, g.columns(cells, g.integers(a.column))))
		}
	}
	return g.columns(g.concat(columns...), g.integers(which...))
}

// cycle is [additive.Cycle.Of].
func (g *graph) cycle(c additive.Cycle, days string) string {
	modulo := func(x string, period float64) string {
		return g.op("Sub", x, g.op("Mul", g.scalar(period), g.op("Floor", g.op("Div", x, g.scalar(period)))))
	}
	switch c {
	case additive.Hour:
		return g.op("Mul", g.scalar(24), modulo(days, 1))
	case additive.Weekday:
		return modulo(g.op("Add", g.op("Floor", days), g.scalar(3)), 7)
	default:
		return modulo(days, additive.Year)
	}
}

// place finds each cell's piece by a binary search, whose memory does not grow with the number of pieces.
func (g *graph) place(axes []axis, cells string) place {
	var pieces []piece
	var edges []float64
	var first, left []int
	for _, a := range axes {
		first, left = append(first, len(pieces)), append(left, len(a.pieces))
		pieces, edges = append(pieces, a.pieces...), append(edges, g.edges(a.pieces)...)
	}
	table, at := g.vector("edges", edges...), g.integers(first...)
	for slices.Max(left) > 1 {
		probe := g.op("Add", at, g.integers(lists.Map(left, func(n int) int { return n / 2 })...))
		at = g.op("Where", g.op("Less", cells, g.op("Gather", table, probe)), at, probe)
		left = lists.Map(left, func(n int) int { return n - n/2 })
	}
	slot := g.op("Gather", g.integers(lists.Map(pieces, func(p piece) int { return p.slot })...), at)
	start := g.op("Gather", g.vector("starts", lists.Map(pieces, func(p piece) float64 { return p.start })...), at)
	width := g.op("Gather", g.vector("widths", lists.Map(pieces, func(p piece) float64 { return p.width })...), at)
	sloped := g.op("Greater", width, g.scalar(0))
	fraction := g.op("Where", sloped, g.op("Div", g.op("Sub", cells, start), width), g.scalar(0))
	return place{slot, g.op("Add", slot, g.cast(sloped, int64Type)), fraction}
}

// edges keeps the pieces' edges apart in the graph's precision, so that a code still has a piece to itself.
func (g *graph) edges(pieces []piece) []float64 {
	edges := lists.Map(pieces, func(p piece) float64 { return p.edge })
	for k := 1; k < len(edges) && g.float == float32Type; k++ {
		edges[k] = max(edges[k], float64(math.Nextafter32(float32(edges[k-1]), float32(math.Inf(1)))))
	}
	return edges
}

// gather adds to the sums the effects at the corners of some terms, which have the same number of axes.
func (g *graph) gather(p *predictor, terms []term, at place, sums string) string {
	type corner struct{ row, weight string }
	var effects [][]float64
	var first []int
	for _, t := range terms {
		first, effects = append(first, len(effects)), append(effects, t.effects...)
	}
	corners := []corner{{g.integers(first...), g.scalar(1)}}
	for d := range terms[0].axes {
		which := g.integers(lists.Map(terms, func(t term) int { return t.axes[d] })...)
		strides := g.integers(lists.Map(terms, func(t term) int { return p.stride(t, d) })...)
		slot, next := g.op("Mul", g.columns(at.slot, which), strides), g.op("Mul", g.columns(at.next, which), strides)
		fraction := g.columns(at.fraction, which)
		rest := g.op("Sub", g.scalar(1), fraction)
		var split []corner
		for _, c := range corners {
			split = append(split,
				corner{g.op("Add", c.row, slot), g.op("Mul", c.weight, rest)},
				corner{g.op("Add", c.row, next), g.op("Mul", c.weight, fraction)})
		}
		corners = split
	}
	table := g.matrix("effects", effects)
	for _, c := range corners {
		weighted := g.op("Mul", g.op("Gather", table, c.row), g.op("Unsqueeze", c.weight, g.integers(2)))
		sums = g.op("Add", sums, g.node("", "ReduceSum", []string{weighted, g.integers(1)}, intAttribute("keepdims", 0)))
	}
	return sums
}
