package optimize

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// A secondLook examines the point at which a run that proves nothing is about to end. A stationary point may be a
// saddle, an inflection, a pole, a plateau or an asymptote, and a stall may be only the method's fault.
// It evaluates the function and sees nothing of the method. Its one entry is [secondLook.review].
type secondLook struct {
	curvature
	rescues int // the times that it has helped the run out of a stall or a false ending

	// These describe the ending under review.
	at      *Point
	last    model // of the latest test of stationarity
	atStart bool  // no iteration has been made
	flat    bool  // the curvature in some direction is lost in the Hessian's error
}

// A search is one part of the second look. It returns a lower point, or the true ending, or neither.
// Its answer is void if an evaluation has failed, which [secondLook.review] checks.
type search func() (lower *Point, objection error)

const (
	maxRescues = 100
	// manyVariables is the most for which a stalled run tries more than Newton's step.
	// A network with corners would otherwise go on for long after each small gain.
	manyVariables = 300
)

// review returns a lower point to go on from, or else how the run ends, which is as end says unless a search objects.
func (l *secondLook) review(at *Point, end error, test *stationarity, iterations int) (*Point, error) {
	l.at, l.last, l.atStart, l.flat = at, test.last, iterations == 0, false
	var searches []search
	switch {
	case verdict(end).status == Converged && l.last.inBasin: // which has ruled out all that the searches look for
		return l.unlessLowerSeen(end)
	case verdict(end).status == Converged:
		searches = []search{l.towardsStart, l.zeroDerivatives, l.saddle, l.pole, l.walkOn, l.sinkingValley, l.narrowValley}
	case !test.stalled || l.rescues >= maxRescues:
		return nil, end
	case (errors.Is(end, errNoProgress) || l.last.tooCoarse != nil) && len(at.X) <= manyVariables:
		searches = []search{l.rescue, l.saddle}
	default:
		searches = []search{l.rescue}
	}
	measureLinearity(l.f, at)
	if l.f.err != nil {
		return nil, l.f.takeErr()
	}
	for _, search := range searches {
		lower, objection := search()
		if err := l.f.unlessFailed(objection); err != nil {
			end = err
			break
		}
		if lower != nil {
			return lower, nil
		}
	}
	return l.unlessLowerSeen(end)
}

func (l *secondLook) unlessLowerSeen(end error) (*Point, error) {
	if status := verdict(end).status; status != "" && status != Stalled && l.rescues < maxRescues && l.lowerSeen() {
		l.rescues++
		return l.f.lowest, nil
	}
	return nil, end
}

// lowerSeen reports whether the lowest point evaluated is clearly lower, and elsewhere.
// Some trial point may have landed in a valley that a long step missed.
func (l *secondLook) lowerSeen() bool {
	lowest := l.f.lowest
	return lowest.Grad != nil && !l.scales.negligible(l.at, lowest) && l.at.F-lowest.F > lostInFall(l.scales.start.F, l.at.F)
}

// rescue tries the steps that do not depend on the variables' units: Newton's, and one
// along each axis. A method may not see a variable whose unit is 10¹² times another's.
func (l *secondLook) rescue() (*Point, error) {
	l.rescues++
	at, m := l.at, l.modelIfFinite()
	var directions [][]float64
	if m.step != nil {
		directions = append(directions, m.step)
	}
	if len(at.X) <= manyVariables {
		directions = append(directions, l.downhillAxes(false)...)
	}
	worthwhile := at.noise()
	if l.rescues > 1 || !m.convex { // smaller gains can go on for ever along a corner
		worthwhile += 1e-9 * math.Abs(l.scales.start.F-at.F)
	}
	for _, d := range directions {
		if next := wolfe(l.f, at, d, looseSearch); next.F < at.F-worthwhile {
			return next, nil
		}
	}
	return nil, nil
}

// modelIfFinite returns an empty model where the Hessian is not finite.
func (l *secondLook) modelIfFinite() model {
	m := l.model(l.at, math.Inf(1))
	l.f.forgive(errHessianNotFinite)
	return m
}

// downhillAxes returns a step down each of some axes, one search length long. Each costs an evaluation,
// so of many it takes the flattest: asymptotes, inflections and variables in large units all curve little.
// At a stationary point it skips those along which the slope is known to change sign.
func (l *secondLook) downhillAxes(stationary bool) (directions [][]float64) {
	at, linearity := l.at, &l.scales.linearity
	// Where there is no slope, the way on is the way that the run came, or both if there is a slope close by.
	leads := func(j int, sign float64) bool {
		if at.slope[j] != 0 || at.Grad[j] != 0 {
			return sign*at.slope[j] < 0
		}
		return sign*(at.X[j]-l.scales.start.X[j]) > 0 || stationary && linearity.slopesNearby(j)
	}
	axes := where(len(at.X), func(j int) bool { return (leads(j, 1) || leads(j, -1)) && (!stationary || !linearity.turns(j)) })
	if stationary && len(axes) > 2 {
		axes = l.unturned(axes)
	}
	if len(axes) > fewVariables {
		norms := l.rowNorms(at, l.scales.sizes(at))
		if errors.Is(l.f.err, errHessianNotFinite) {
			l.f.err = nil
			return nil
		}
		slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(norms[a], norms[b]) })
	}
	for _, j := range axes[:min(len(axes), fewVariables)] {
		for _, sign := range []float64{1, -1} {
			if leads(j, sign) {
				directions = append(directions, axis(len(at.X), j, sign*l.scales.searchLength(at, j)))
			}
		}
	}
	return directions
}
