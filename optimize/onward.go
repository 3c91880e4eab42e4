package optimize

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// maxRescues bounds the stalls that one run is helped out of.
const maxRescues = 100

// manyVariables is the most for which a stalled run tries more than Newton's step.
// A network with corners would crawl on for long after each small gain.
const manyVariables = 300

// onward takes a second look at the end of a run that proves nothing. It returns
// a lower point to go on from, or else how the run ends.
func (r *Run) onward(err error) (*Point, error) {
	end, ours := verdict(err)
	at := r.current
	if !ours || at == nil || at.Gap != nil || len(at.X) == 0 || r.traits.FixedStep && end.status != Converged {
		return nil, err
	}
	var looks []func(*Point) (*Point, error)
	switch {
	case end.status == Converged:
		looks = append(looks, r.retrace, r.acrossFlat, r.offSaddle, r.beyond, r.alongValley)
	case !r.stuck || r.rescues >= maxRescues:
		return nil, err
	case (end == errNoProgress || r.seen.coarse != nil) && len(at.X) <= manyVariables:
		looks = append(looks, r.rescue, r.offSaddle)
	default:
		looks = append(looks, r.rescue)
	}
	if failed := r.measureBends(at); failed != nil {
		return nil, failed
	}
	for _, look := range looks {
		lower, objection := look(at)
		if lower != nil && objection == nil {
			return lower, r.limit()
		}
		if objection != nil {
			err = objection
			break
		}
	}
	if end, ours = verdict(err); ours && end.status != Stalled && r.rescues < maxRescues {
		if lower := r.lowerSeen(at); lower != nil {
			r.rescues++
			return lower, r.limit()
		}
	}
	return nil, err
}

// lowerSeen returns the lowest point evaluated, if that is clearly lower and elsewhere.
// A search or a look may have passed over the valley that a long step missed.
func (r *Run) lowerSeen(at *Point) *Point {
	low := r.lowest
	if low.Grad == nil || r.negligible(at, low) || at.F-low.F <= lostInFall(r.start.F, at.F) {
		return nil
	}
	return low
}

// rescue tries the steps that do not depend on the variables' units: Newton's, and one
// along each axis. A method may not see a variable whose unit is 10¹² times another's.
func (r *Run) rescue(at *Point) (*Point, error) {
	r.rescues++
	m, err := r.modelIfFinite(at)
	if err != nil {
		return nil, err
	}
	var directions [][]float64
	if len(at.X) <= manyVariables {
		if directions, err = r.downhillAxes(at, false); err != nil {
			return nil, err
		}
	}
	if m.step != nil {
		directions = append([][]float64{m.step}, directions...)
	}
	worthwhile := at.noise()
	if r.rescues > 1 || !m.convex { // less would crawl along a corner
		worthwhile += 1e-9 * math.Abs(r.start.F-at.F)
	}
	for _, d := range directions {
		if next, err := r.Wolfe(at, d); err != nil || next.F < at.F-worthwhile {
			return next, err
		}
	}
	return nil, nil
}

// modelIfFinite returns an empty model where the Hessian is not finite.
func (r *Run) modelIfFinite(at *Point) (model, error) {
	m, err := r.model(at)
	if errors.Is(err, errHessianNotFinite) {
		return m, nil
	}
	return m, err
}

// downhillAxes returns a step down each of some axes, of the coordinate's own size. Each costs an evaluation,
// so of many it takes the flattest: tails, inflections and variables in large units all curve little.
// At a stationary point it passes over those that are known to turn.
func (r *Run) downhillAxes(at *Point, stationary bool) (directions [][]float64, err error) {
	// Where there is no slope, the way on is the way that the run came, or both if there is a slope close by.
	leads := func(j int, sign float64) bool {
		if at.slope[j] != 0 || at.Grad[j] != 0 {
			return sign*at.slope[j] < 0
		}
		return sign*(at.X[j]-r.start.X[j]) > 0 || stationary && r.bends.stirs(j)
	}
	var axes []int
	for j := range at.X {
		if (leads(j, 1) || leads(j, -1)) && (!stationary || !r.bends.turns(j)) {
			axes = append(axes, j)
		}
	}
	if len(axes) > fewVariables {
		stiffness, err := r.stiffness(at, r.sizes(at))
		if errors.Is(err, errHessianNotFinite) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(stiffness[a], stiffness[b]) })
	}
	for _, j := range axes[:min(len(axes), fewVariables)] {
		for _, sign := range []float64{1, -1} {
			if leads(j, sign) {
				d := make([]float64, len(at.X))
				d[j] = sign * r.reach(at, j)
				directions = append(directions, d)
			}
		}
	}
	return directions, nil
}

// reach is how far to look along coordinate j.
func (r *Run) reach(at *Point, j int) float64 {
	return orOne(max(math.Abs(at.X[j]), cmp.Or(math.Abs(r.start.X[j]), r.span(j))))
}

// clearlyLower reports whether the fall between two points is more than rounding.
func clearlyLower(to, from *Point) bool { return to.F < from.F-4*max(from.noise(), to.noise())-1e-300 }
