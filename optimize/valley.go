package optimize

// narrowValley judges a valley whose floor a straight walk leaves at once, and in which rounding x accounts for the slope.
// It looks for a lower point on that floor. If the run has run away, it objects unless the floor turns up both ways.
func (l *secondLook) narrowValley() (*Point, error) {
	s, came := l.scales, difference(l.at.X, l.scales.start.X)
	ranAway := (s.trail.fades(maxAbs(s.start.X)) || s.escaped(l.at)) && !l.f.boundedAlong(came)
	if !l.flat || !ranAway && s.vanished(l.at) {
		return nil, nil
	}
	lower, turnsAhead := l.followFloor(1)
	if lower != nil {
		return lower, nil
	}
	lower, turnsBehind := l.followFloor(-1)
	if lower != nil || !ranAway || turnsAhead && turnsBehind && l.last.least > -clearCurvature {
		return lower, nil
	}
	return nil, endAs(Stalled, "the function levels off as %s runs away, and no minimum is shown", l.f.problem.name(largestAt(came)))
}

// followFloor goes one way along the flattest direction, and from there down to the floor. It returns
// a lower point, or reports whether f rose by more than the sides of the valley can account for.
func (l *secondLook) followFloor(sign float64) (lower *Point, turns bool) {
	if l.last.flattest == nil {
		return nil, false
	}
	for _, share := range []float64{0.1, 1e-3} { // from a long step, the floor may be out of reach
		side := l.f.try(along(l.at.X, sign*share, l.last.flattest))
		if side == nil {
			continue
		}
		floor := l.downToFloor(side)
		if !l.scales.negligible(l.at, floor) {
			return floor, false
		}
		rise, stillToGain := floor.F-l.at.F, -dot(floor.slope, l.last.across(floor.slope))
		if rise <= l.scales.floorNoise(l.at) {
			return nil, false
		}
		if rise > (side.F-l.at.F)/2 && rise > 10*stillToGain {
			return nil, true
		}
	}
	return nil, false
}

// downToFloor takes Newton's steps across the valley, for as long as they help and f is above the point under review.
func (l *secondLook) downToFloor(at *Point) *Point {
	const mostSteps = 8
	for steps := 0; steps < mostSteps && clearlyLower(l.at, at); steps++ {
		next := l.f.try(along(at.X, 1, l.last.across(at.slope)))
		if next == nil || !clearlyLower(next, at) {
			break
		}
		at = next
	}
	return at
}
