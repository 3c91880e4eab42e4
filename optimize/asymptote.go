package optimize

import (
	"fmt"
	"math"
)

// A function like exp(−x) has no minimum, though far enough out float64 cannot
// tell it from a constant. These checks return the ending for one, or nil.

// levelsOff names the coordinate that moves most in the direction d.
func (r *Run) levelsOff(d []float64) error {
	j, way := 0, "grows"
	for k := range d {
		if math.Abs(d[k]) > math.Abs(d[j]) {
			j = k
		}
	}
	if d[j] < 0 {
		way = "falls"
	}
	return &ending{Unbounded, fmt.Sprintf("the function levels off as %s %s, and never turns", r.problem.name(j), way)}
}

// tail is for a slope that fades along d, by less than f can show. If f is level behind as well, then
// it does not depend on that direction, as with the bias of a network's unit whose weights are zero.
func (r *Run) tail(from *Point, d []float64) error {
	toStart := dot(difference(r.start.X, from.X), d) / dot(d, d)
	for _, step := range []float64{toStart, -4} {
		behind, err := r.visit(along(from.X, step, d))
		if err != nil {
			return err
		}
		if behind == nil || differ(from, behind) {
			return r.levelsOff(d)
		}
	}
	return nil
}

// levelling is for a stalled run whose Newton step leads still further from its start, to where f is no higher and slopes less.
func (r *Run) levelling(at *Point, step []float64) error {
	for j, x := range at.X {
		if size := math.Abs(x); size > 10*math.Abs(r.start.X[j]) && size >= r.extent[j] && step[j]/x > maxRoundingGap {
			twiceAsFar, err := r.visit(along(at.X, x/step[j], step))
			if twiceAsFar == nil || clearlyLower(at, twiceAsFar) || math.Abs(twiceAsFar.slope[j]) > math.Abs(at.slope[j])/2 {
				return err
			}
			return r.levelsOff(step)
		}
	}
	return nil
}

// underflow seeks the edge between a sloping point and a flat one. At the edge of a true
// plateau the slope has an ordinary size, and on a tail it fades towards the denormal numbers.
func (r *Run) underflow(sloping, flat *Point, steepness func(*Point) float64) error {
	const faded = 1e-280
	d, edge := difference(flat.X, sloping.X), sloping
	for share := 0.5; share > 1e-13 && steepness(edge) > faded; share /= 2 {
		next, err := r.visit(along(edge.X, share, d))
		if err != nil {
			return err
		}
		if next != nil && steepness(next) > 0 {
			edge = next
		}
	}
	switch {
	case steepness(edge) > faded || steepness(edge) <= 0 || r.fenced(d):
		return nil
	case r.result.Iterations == 0:
		return &ending{Stalled, "the gradient underflows to zero at the start; try another"}
	}
	return r.levelsOff(d)
}

// fenced reports whether a bound lies in the direction d, where a tail then has its minimum.
func (r *Run) fenced(d []float64) bool {
	for j, move := range d {
		if lower, upper := r.bounds(j); move < 0 && isFinite(lower) || move > 0 && isFinite(upper) {
			return true
		}
	}
	return false
}

// alongValley tells a valley of minima from one whose floor sinks for ever, by less than
// rounding, as that of exp(x+y) + (x−y)² does. The second is level ahead and rises behind,
// and each digit of that rise takes as long to lose as the one before. Towards the edge
// of a true plateau the digits go ever sooner.
func (r *Run) alongValley(at *Point) (*Point, error) {
	m := r.seen
	if maxAbs(at.slope) == 0 && r.result.Iterations > 0 && len(at.X) <= fewVariables { // which needed no model
		var err error
		if m, err = r.modelIfFinite(at); err != nil {
			return nil, err
		}
	}
	if maxAbs(m.valley) == 0 {
		return nil, nil
	}
	ahead, err := r.visit(along(at.X, 1, m.valley))
	if ahead == nil {
		return nil, err
	}
	behind, err := r.visit(along(at.X, -1, m.valley))
	if behind == nil {
		return nil, err
	}
	rise := behind.F - at.F
	level := max(math.Abs(ahead.F-at.F), at.noise(), ahead.noise(), epsilon*rise)
	if rise <= 1e7*level || r.fenced(m.valley) {
		return nil, nil
	}
	var steps [5]float64
	for i := range steps {
		if steps[i], err = r.stepToValue(at, scaled(-1, m.valley), at.F+level*math.Pow10(i+2)); err != nil {
			return nil, err
		}
		if i >= 2 && steps[i-1]-steps[i-2] <= 0.8*(steps[i]-steps[i-1]) {
			return nil, nil
		}
	}
	return nil, r.levelsOff(m.valley)
}

// stepToValue finds by bisection the share of d at which the function rises to f.
func (r *Run) stepToValue(from *Point, d []float64, f float64) (step float64, err error) {
	for share := 0.5; share > 1e-10; share /= 2 {
		next, err := r.visit(along(from.X, step+share, d))
		if err != nil {
			return 0, err
		}
		if next != nil && next.F < f {
			step += share
		}
	}
	return step, nil
}
