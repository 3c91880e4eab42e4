package plot

import (
	"math"
	"slices"
)

// A Grid is a function's values at every pair of X and Y, a row for each Y. A value may be NaN.
type Grid struct {
	X, Y   []float64
	Values []float64
}

// Levels returns up to n values that divide the grid into bands, which are smaller towards
// the minimum. They are quantiles, and not evenly spaced heights, so that even a steep valley shows.
func (g Grid) Levels(n int) (levels []float64) {
	sorted := slices.DeleteFunc(slices.Clone(g.Values), func(v float64) bool { return !(math.Abs(v) <= maxMagnitude) })
	slices.Sort(sorted)
	for i := 1; i <= n && len(sorted) > 0; i++ {
		share := math.Pow(float64(i)/float64(n+1), 1.5)
		levels = append(levels, sorted[int(share*float64(len(sorted)))])
	}
	return slices.Compact(levels)
}

// A node is a column and a row of the grid, or of a border around it where the function counts as high.
type node [2]int

// An edge joins a node that is below the level to a neighbour that is not.
type edge struct{ below, above node }

// Below returns the outline of where the function is below a level, as the points
// of an [Area]. It is marching squares, and the border closes every outline.
func (g Grid) Below(level float64) (outline []Point) {
	next, order := map[edge]edge{}, []edge{}
	for j := -1; j < len(g.Y); j++ {
		for i := -1; i < len(g.X); i++ {
			corners := [4]node{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}}
			below := func(k int) bool { return g.at(corners[k%4]) < level }
			// Going round the cell, the outline joins each way in to the next way out.
			for in := range 4 {
				if below(in) || !below(in+1) {
					continue
				}
				out := in + 1
				for below(out + 1) {
					out++
				}
				from := edge{corners[(in+1)%4], corners[in]}
				next[from], order = edge{corners[out%4], corners[(out+1)%4]}, append(order, from)
			}
		}
	}
	for _, first := range order {
		if _, open := next[first]; !open {
			continue
		}
		for e, open := first, true; open; {
			outline = append(outline, g.crossing(e, level))
			from := e
			e, open = next[from]
			delete(next, from)
		}
		outline = append(outline, Break)
	}
	return outline
}

func (g Grid) at(n node) float64 {
	if n[0] < 0 || n[1] < 0 || n[0] >= len(g.X) || n[1] >= len(g.Y) {
		return math.NaN()
	}
	return g.Values[n[1]*len(g.X)+n[0]]
}

// crossing is where the level lies along an edge, or its lower end if the other has no value.
func (g Grid) crossing(e edge, level float64) Point {
	p := Point{g.X[e.below[0]], g.Y[e.below[1]]}
	if share := (level - g.at(e.below)) / (g.at(e.above) - g.at(e.below)); share > 0 {
		p.X += share * (g.X[e.above[0]] - p.X)
		p.Y += share * (g.Y[e.above[1]] - p.Y)
	}
	return p
}
