package optimize

import (
	"cmp"
	"errors"
	"math"
)

// maxRescues bounds the stalls that one run is helped out of.
const maxRescues = 100

// onward takes a second look at the end of a run that proves nothing. It returns
// a lower point to go on from, or else how the run ends.
func (r *Run) onward(err error) (*Point, error) {
	end, ours := verdict(err)
	at := r.current
	if !ours || at == nil || at.Gap != nil || len(at.X) == 0 || r.traits.FixedStep && end.status != Converged {
		return nil, err
	}
	var looks []func(*Point) (*Point, error)
	if (r.settings.EscapeSaddles || r.seen.saddle) && (end.status == Converged || end.status == Stalled) {
		looks = append(looks, r.offSaddle)
	}
	switch {
	case end.status == Converged:
		looks = append(looks, r.acrossFlat, r.beyond, r.alongValley)
	case r.stuck && r.rescues < maxRescues:
		looks = append(looks, r.rescue)
	}
	for _, look := range looks {
		switch lower, objection := look(at); {
		case objection != nil:
			return nil, objection
		case lower != nil:
			return lower, r.limit()
		}
	}
	return nil, err
}

// rescue tries the steps that do not depend on the variables' units: Newton's, and one
// along each axis. A method may not see a variable whose unit is 10¹² times another's.
func (r *Run) rescue(at *Point) (*Point, error) {
	r.rescues++
	m, err := r.modelIfFinite(at)
	if err != nil {
		return nil, err
	}
	directions := r.downhillAxes(at)
	if m.step != nil {
		directions = append([][]float64{m.step}, directions...)
	}
	worthwhile := at.noise() + 1e-9*math.Abs(r.start.F-at.F) // less would crawl along a corner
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

// downhillAxes returns a step down each sloping axis, of the coordinate's own size.
// Each costs an evaluation or more, so a large problem goes without.
func (r *Run) downhillAxes(at *Point) (directions [][]float64) {
	most := fewVariables
	if r.settings.EscapeSaddles {
		most = 300
	}
	if len(at.X) > most {
		return nil
	}
	for j, slope := range at.slope {
		if slope != 0 {
			d := make([]float64, len(at.X))
			d[j] = math.Copysign(r.reach(at, j), -slope)
			directions = append(directions, d)
		}
	}
	return directions
}

// reach is how far to look along coordinate j.
func (r *Run) reach(at *Point, j int) float64 {
	return orOne(max(math.Abs(at.X[j]), cmp.Or(math.Abs(r.start.X[j]), r.span(j))))
}

// clearlyLower reports whether the fall between two points is more than rounding.
func clearlyLower(to, from *Point) bool { return to.F < from.F-4*max(from.noise(), to.noise())-1e-300 }
