package optimize

import "math"

// A function like exp(−x) has no minimum, though far enough out float64 cannot
// tell it from a constant. These checks return the ending for one, or nil.

// levelsOff returns that ending, which names the coordinate that moves most in the direction d.
func levelsOff(p *Problem, d []float64) error {
	j, way := largestAt(d), "grows"
	if d[j] < 0 {
		way = "falls"
	}
	return endAs(Unbounded, "the function levels off as %s %s, and never turns", p.name(j), way)
}

// asymptoteAhead asks of a stalled run whether Newton's step leads still further
// from the start, to where f is no higher and slopes less.
func asymptoteAhead(f *evaluator, at *Point, step []float64) error {
	for j, x := range at.X {
		outermost := math.Abs(x) > 10*math.Abs(f.scales.start.X[j]) && math.Abs(x) >= f.scales.largest[j]
		if outermost && step[j]/x > maxRoundingStep {
			twiceAsFar := f.try(along(at.X, x/step[j], step))
			if twiceAsFar == nil || clearlyLower(at, twiceAsFar) || math.Abs(twiceAsFar.slope[j]) > math.Abs(at.slope[j])/2 {
				return nil
			}
			return levelsOff(&f.problem, step)
		}
	}
	return nil
}

// fadingSlope judges a slope that fades along d, by less than f can show. If f is level behind as well,
// then it does not depend on that direction, as with the bias of a network's unit whose weights are zero.
func (l *secondLook) fadingSlope(d []float64) error {
	toStart := dot(difference(l.scales.start.X, l.at.X), d) / dot(d, d)
	for _, step := range []float64{toStart, -4} {
		if behind := l.f.try(along(l.at.X, step, d)); behind == nil || clearlyDiffer(l.at, behind) {
			return levelsOff(&l.f.problem, d)
		}
	}
	return nil
}

// underflow seeks the edge between a sloping point and a flat one. At the edge of a true plateau
// the slope has an ordinary size, and on an asymptote it fades towards the subnormal numbers.
func (l *secondLook) underflow(sloping, flat *Point, steepness func(*Point) float64) error {
	const faded = 1e-280
	d, edge := difference(flat.X, sloping.X), sloping
	for share := 0.5; share > 1e-13 && steepness(edge) > faded; share /= 2 {
		if next := l.f.try(along(edge.X, share, d)); next != nil && steepness(next) > 0 {
			edge = next
		}
	}
	switch {
	case steepness(edge) > faded || steepness(edge) <= 0 || l.f.boundedAlong(d): // an asymptote has a minimum at a bound
		return nil
	case l.atStart:
		return endAs(Stalled, "the gradient underflows to zero at the start; try another")
	}
	return levelsOff(&l.f.problem, d)
}

// sinkingValley tells a valley of minima from one whose floor sinks for ever, by less than
// rounding, as that of exp(x+y) + (x−y)² does. The second is level ahead and rises behind,
// and each tenfold rise takes as long a step as the one before. Near the edge of a true
// plateau the first of those steps are much the shorter.
func (l *secondLook) sinkingValley() (*Point, error) {
	at, m := l.at, l.last
	if maxAbs(at.slope) == 0 && !l.atStart && len(at.X) <= fewVariables { // a zero slope was judged with no model
		m = l.modelIfFinite()
	}
	if l.flat = l.flat || m.valley != nil; maxAbs(m.valley) == 0 {
		return nil, nil
	}
	ahead := l.f.try(along(at.X, 1, m.valley))
	if ahead == nil {
		return nil, nil
	}
	behind := l.f.try(along(at.X, -1, m.valley))
	if behind == nil {
		return nil, nil
	}
	rise := behind.F - at.F
	level := max(math.Abs(ahead.F-at.F), at.noise(), ahead.noise(), epsilon*rise)
	if rise <= 1e7*level || l.f.boundedAlong(m.valley) {
		return nil, nil
	}
	var steps [5]float64
	for i := range steps {
		steps[i] = l.stepToValue(scaled(-1, m.valley), at.F+level*math.Pow10(i+2))
		if i >= 2 && steps[i-1]-steps[i-2] <= 0.8*(steps[i]-steps[i-1]) {
			return nil, nil
		}
	}
	return nil, levelsOff(&l.f.problem, m.valley)
}

// stepToValue finds by bisection the share of d at which the function rises to f.
func (l *secondLook) stepToValue(d []float64, f float64) (step float64) {
	for share := 0.5; share > 1e-10; share /= 2 {
		if next := l.f.try(along(l.at.X, step+share, d)); next != nil && next.F < f {
			step += share
		}
	}
	return step
}
