package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// NelderMead is the simplex method of Nelder and Mead (1965), with the coefficients of Gao and Han (2012). It only compares
// values, so it suits a function that is noisy or has corners, of up to a few dozen variables. A simplex can collapse short of a
// minimum, so it is drawn afresh until that has failed to help several times. Values prove no more, and the run ends as [Stopped].
type NelderMead struct{}

// Traits gives it a budget of 100,000 iterations, and says that it takes an L1 term and bounds.
func (NelderMead) Traits() Traits {
	return Traits{L1: true, Bounds: true, Noisy: true, ValuesOnly: true, MaxIterations: manyIterations}
}

// mostVertices keeps a simplex within 8 MB. The method is of little use long before that.
const mostVertices = 1000

// restarts are the sizes of simplex that must all fail in a row. Large ones rise above noise, and small ones fit into corners.
var restarts = []float64{0.2, 1, 1e-2, 1e-4}

// Minimize implements [Method].
func (NelderMead) Minimize(r *Run, at *Point) error {
	if len(at.X) > mostVertices {
		return fmt.Errorf("a direct search takes at most %d variables and there are %d", mostVertices, len(at.X))
	}
	for fruitless := 0; fruitless < len(restarts); fruitless++ {
		s := newSimplex(r, at, restarts[fruitless])
		for ; !s.collapsed(); s.step() {
			if !r.Continue(s.vertices[0].Point) {
				return r.f.takeErr()
			}
			if r.scales.escaped(r.current) {
				return endEscaped(&r.f.problem, r.current.F, r.current.X)
			}
		}
		best := s.vertices[0].Point
		if clearlyLower(best, at) && s.apart(best.X, at.X) > 100*r.scales.tol {
			fruitless = -1
		}
		at = best
	}
	r.Continue(at)
	return r.f.unlessFailed(r.Stop("a direct search finds no lower point nearby"))
}

// A simplex has one vertex more than there are variables, from the best to the worst.
type simplex struct {
	run      *Run
	vertices []vertex
}

// A vertex may lie outside the bounds, and then has the value at its mirror image. Moving it onto them would flatten the simplex.
type vertex struct {
	*Point
	x []float64
}

// newSimplex sets out from a point along the axes of a random reflection, by a share of each coordinate's size.
func newSimplex(r *Run, at *Point, share float64) *simplex {
	s, n := &simplex{run: r, vertices: []vertex{{at, at.X}}}, len(at.X)
	normal := randomNormal(r.Rand(), n)
	for j := range n {
		edge := along(axis(n, j, 1), -2*normal[j]/dot(normal, normal), normal)
		for k := range edge {
			lower, upper := r.f.bounds(k)
			edge[k] *= min(max(math.Abs(at.X[k]), orOne(math.Abs(r.scales.start.X[k]))), (upper-lower)/2)
		}
		next := s.vertexAt(along(at.X, share, edge))
		for step := 4 * share; next.F == at.F && step < 1e9; step *= 4 { // it may be on a stair, or x smaller than its scale
			next = s.vertexAt(along(at.X, step, edge))
		}
		s.vertices = append(s.vertices, next)
	}
	s.sort()
	return s
}

func (s *simplex) vertexAt(x []float64) vertex {
	mirrored := slices.Clone(x)
	for j, v := range x {
		lower, upper := s.run.f.bounds(j)
		mirrored[j] = min(max(v, 2*lower-v), 2*upper-v)
	}
	return vertex{cmp.Or(s.run.f.try(s.run.f.clamp(mirrored)), &Point{F: math.Inf(1)}), x}
}

func (s *simplex) sort() {
	slices.SortStableFunc(s.vertices, func(a, b vertex) int { return cmp.Compare(a.F, b.F) })
}

// step replaces the worst vertex by one on its line through the centroid of the rest, or else shrinks them all towards the best.
func (s *simplex) step() {
	defer s.sort()
	n := len(s.vertices) - 1
	best, worst, size := s.vertices[0], &s.vertices[n], float64(max(n, 2))
	expansion, contraction, shrinkage := 1+2/size, 0.75-0.5/size, 1-1/size
	centroid := slices.Clone(best.x)
	for _, v := range s.vertices[1:n] {
		axpy(1/float64(n), difference(v.x, best.x), centroid)
	}
	away := difference(centroid, worst.x)
	beyond := func(step float64) vertex { return s.vertexAt(along(centroid, step, away)) }

	next := beyond(1)
	switch {
	case next.F < best.F:
		if expanded := beyond(expansion); expanded.F < next.F {
			next = expanded
		}
	case next.F < s.vertices[n-1].F:
	default:
		if next.F >= worst.F {
			contraction = -contraction
		}
		toBeat := min(next.F, worst.F)
		if next = beyond(contraction); next.F >= toBeat {
			for i, v := range s.vertices[1:] {
				s.vertices[i+1] = s.vertexAt(along(best.x, shrinkage, difference(v.x, best.x)))
			}
			return
		}
	}
	*worst = next
}

// collapsed reports whether every vertex is within the tolerance of the best.
func (s *simplex) collapsed() bool {
	far := func(v vertex) bool { return s.apart(s.vertices[0].x, v.x) > s.run.scales.tol }
	return !slices.ContainsFunc(s.vertices, far)
}

// apart returns the relative distance between two places, less what may be rounding.
// Far from the origin it goes by the distance travelled.
func (s *simplex) apart(x, y []float64) (distance float64) {
	for j, v := range x {
		size := min(s.run.scales.finalSize(j, v, 0.01), s.run.scales.travelled(j))
		if move := math.Abs(y[j]-v) - 4*float64(len(x))*epsilon*s.run.scales.finalSize(j, v, 0.01); move > 0 {
			distance = max(distance, move/size)
		}
	}
	return distance
}
