package sparse

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// A graph is the pattern of what is left of JᵀJ, as its columns are eliminated. A vertex is a set
// of columns that are in the same blocks, such as the coordinates of one point.
type graph struct {
	vertices []vertex
	left     int // of the vertices
	entries  int // of the factor so far, and of one triangle of what is left
	stamp    int // of the latest set of vertices to be marked
}

type vertex struct {
	columns   []int32
	neighbors []int32
	degree    int       // the number of the neighbours' columns
	cliques   [][]int32 // of which it has become a member since its neighbours were last listed
	gone      bool
	mark      int
}

// A pivot is some vertices that are eliminated together, and their neighbours at that time.
type pivot struct{ eliminated, neighbors []int32 }

func newGraph(columns int, shapes []Shape) *graph {
	// Columns are told apart by a sum over their blocks. If two sums were equal by chance, it would only store some zeros.
	sums, random := make([]uint64, columns), rand.NewPCG(1, 1)
	for _, shape := range shapes {
		label := random.Uint64()
		for _, column := range shape.Columns {
			sums[column] += label
		}
	}
	g, vertexOf, known := new(graph), make([]int32, columns), map[uint64]int32{}
	for column, sum := range sums {
		v, seen := known[sum]
		if !seen || sum == 0 { // columns that are in no block have nothing in common
			v, g.vertices = int32(len(g.vertices)), append(g.vertices, vertex{})
			known[sum] = v
		}
		vertexOf[column], g.vertices[v].columns = v, append(g.vertices[v].columns, int32(column))
	}
	for _, shape := range shapes {
		clique := lists.Map(shape.Columns, func(column int32) int32 { return vertexOf[column] })
		slices.Sort(clique)
		g.connect(slices.Compact(clique))
	}
	g.left = len(g.vertices)
	return g
}

// connect makes some vertices each other's neighbours, as of their next [graph.update].
func (g *graph) connect(clique []int32) {
	for _, v := range clique {
		g.vertices[v].cliques = append(g.vertices[v].cliques, clique)
	}
}

// update lists the neighbours of a vertex afresh.
func (g *graph) update(v int32) {
	u := &g.vertices[v]
	g.stamp++
	u.mark, u.degree = g.stamp, 0
	neighbors := u.neighbors[:0]
	add := func(vertices []int32) {
		for _, w := range vertices {
			if other := &g.vertices[w]; other.mark != g.stamp && !other.gone {
				other.mark, neighbors = g.stamp, append(neighbors, w)
				u.degree += len(other.columns)
			}
		}
	}
	add(u.neighbors)
	for _, clique := range u.cliques {
		add(clique)
	}
	u.neighbors, u.cliques = neighbors, nil
}

// order eliminates vertices by multiple minimum degree (Liu, 1985): each round takes those of about the least degree that
// are not each other's neighbours, and only then brings the graph up to date. It stops when the factor is
// sure to have more entries than most.
func (g *graph) order(ctx context.Context, most int) (pivots []pivot, err error) {
	alive := lists.Map(lists.UpTo(len(g.vertices)), func(v int) int32 { return int32(v) })
	for len(alive) > 0 && ctx.Err() == nil {
		least, pending := math.MaxInt, 0
		for _, v := range alive {
			u := &g.vertices[v]
			if u.cliques != nil {
				g.update(v)
			}
			least = min(least, u.degree)
			if pending += len(u.columns) * u.degree / 2; g.entries+pending > most {
				return pivots, nil
			}
		}
		candidates := lists.Filter(alive, func(v int32) bool { return g.vertices[v].degree <= least+least/4 })
		slices.SortStableFunc(candidates, func(a, b int32) int { return cmp.Compare(g.vertices[a].degree, g.vertices[b].degree) })
		for _, v := range candidates {
			if u := &g.vertices[v]; !u.gone && u.cliques == nil {
				pivots = append(pivots, g.eliminate(v))
			}
		}
		alive = slices.DeleteFunc(alive, func(v int32) bool { return g.vertices[v].gone })
	}
	return pivots, ctx.Err()
}

// eliminate removes a vertex, and with it each neighbour that has no neighbours but the same ones.
func (g *graph) eliminate(v int32) pivot {
	u := &g.vertices[v]
	g.stamp++
	u.mark = g.stamp
	for _, w := range u.neighbors {
		g.vertices[w].mark = g.stamp
	}
	outside := func(w int32) bool { return g.vertices[w].mark != g.stamp }
	p := pivot{eliminated: []int32{v}}
	for _, w := range u.neighbors {
		if other := &g.vertices[w]; other.cliques != nil || slices.ContainsFunc(other.neighbors, outside) {
			p.neighbors = append(p.neighbors, w)
		} else {
			p.eliminated = append(p.eliminated, w)
		}
	}
	for _, w := range p.eliminated {
		g.vertices[w].gone, g.vertices[w].neighbors = true, nil
	}
	g.connect(p.neighbors)
	g.left -= len(p.eliminated)
	g.entries += g.size(p)
	return p
}

// size returns the entries that a pivot adds to the factor.
func (g *graph) size(p pivot) int {
	rows := len(g.columnsOf(p.eliminated))
	return rows * (rows + len(g.columnsOf(p.neighbors)))
}

// cutShort keeps the first pivots, up to so many entries, and takes every other vertex as if it had no neighbours.
// That gives the factor of a matrix whose Schur complement is block diagonal, and so still positive definite.
func (g *graph) cutShort(pivots []pivot, entries int) (kept []pivot) {
	taken := make([]bool, len(g.vertices))
	for _, p := range pivots {
		if entries -= g.size(p); entries < 0 {
			break
		}
		kept = append(kept, p)
		for _, v := range p.eliminated {
			taken[v] = true
		}
	}
	for v := range taken {
		if !taken[v] {
			kept = append(kept, pivot{eliminated: []int32{int32(v)}})
		}
	}
	return kept
}

func (g *graph) columnsOf(vertices []int32) (columns []int32) {
	for _, v := range vertices {
		columns = append(columns, g.vertices[v].columns...)
	}
	return columns
}
