package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A stop is where a variable meets its kink along a direction.
type stop struct {
	at          int // its place on the face
	length, end float64
}

// stops lists, in order, those that come within a whole step.
func (f face) stops(direction []float64) (stops []stop) {
	for at, d := range direction {
		end := f.upper[at]
		if d < 0 {
			end = f.lower[at]
		}
		if length := (end - f.variables[at].Step) / d; d != 0 && length < 1 {
			stops = append(stops, stop{at, length, end})
		}
	}
	slices.SortFunc(stops, func(a, b stop) int { return cmp.Or(cmp.Compare(a.length, b.length), a.at-b.at) })
	return stops
}

// followArc goes along a direction, which it spoils, with each variable staying at the kink that it meets, for as
// long as the model falls (Byrd, Lu, Nocedal and Zhu, 1995). It costs one product with the Hessian, and a few reads of a column at each kink.
// It returns the share of the step that it took.
func (s *Solver) followArc(ctx context.Context, f face, direction []float64) (length float64) {
	slope, curvature := kernel.Dot(direction, f.slopes), s.curvatureAlong(ctx, f, direction)
	if !(slope < 0) || kernel.NotFinite(curvature) {
		return 0
	}
	s.unmoved = false
	limit := 1.0
	for _, next := range f.stops(direction) {
		if slope+(next.length-length)*curvature >= 0 || ctx.Err() != nil {
			limit = next.length
			break
		}
		slope, length = slope+(next.length-length)*curvature, next.length
		v, d := f.variables[next.at], direction[next.at]
		bend, pull := s.trial.slope(s.read(v))+v.L2*d, math.Copysign(v.L1, f.lower[next.at]-v.Kink)
		slope -= d * (s.slope(v) + pull + length*bend)
		curvature -= d * (2*bend - d*(v.Curvature+v.L2))
		s.trial.move(s.read(v), -d)
		s.bent.move(s.read(v), next.end-v.Step)
		if v.Step, direction[next.at] = next.end, 0; slope >= 0 {
			break
		}
	}
	if slope < 0 {
		length = min(length-slope/max(curvature, 0), limit)
	}
	s.bent.add(length, s.trial)
	for at, v := range f.variables {
		v.Step = min(max(v.Step+length*direction[at], f.lower[at]), f.upper[at])
	}
	return length
}
