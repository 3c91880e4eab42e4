package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A coordinate's value is the first guess at the distance over which the function changes. For one that is far
// from its origin, such as a date in seconds, the guess is much too long, so this file checks it.

// sizes returns a unit for each coordinate, to take differences in: its value,
// unless that is near zero by the standard of the run so far, or the function bends much sooner.
func (r *Run) sizes(at *Point) []float64 {
	sizes := make([]float64, len(at.X))
	for j, x := range at.X {
		sizes[j] = min(orOne(max(math.Abs(x), 1e-3*r.span(j))), r.bends.near(j, x))
	}
	return sizes
}

// span is the largest size that coordinate j has had. One that began at zero may
// since have gathered only rounding error, so it borrows from the others, up to 1.
func (r *Run) span(j int) float64 {
	if r.extent[j] > 0 && r.start.X[j] == 0 {
		return max(r.extent[j], min(r.widest, 1))
	}
	return r.extent[j]
}

// far reports whether coordinate j has moved little for its distance from zero.
func (r *Run) far(at *Point, j int) bool { return r.travel[j] < 1e-6*math.Abs(at.X[j]) }

// bends has, for each coordinate, the distance within which the gradient stops being linear.
// It is infinite where that is no small part of the coordinate's size.
type bends struct {
	at     *Point // where they were measured, or nil
	beside *Point // the end of the last long step that moved every coordinate
	within []float64
	least  []float64 // the shortest of the long steps
	any    bool      // some step had to be shortened
}

// near returns the distance for coordinate j at x. What was measured says less the further x has moved.
func (b bends) near(j int, x float64) float64 {
	if b.at == nil {
		return math.Inf(1)
	}
	return b.within[j] + math.Abs(x-b.at.X[j])
}

// turns reports whether the long step showed, with no further look, that the slope along axis j turns close by.
func (b bends) turns(j int) bool {
	if isFinite(b.within[j]) || !b.beside.finite() {
		return false
	}
	change, move := b.beside.Grad[j]-b.at.Grad[j], b.beside.X[j]-b.at.X[j]
	return math.Abs(change) > 4*math.Abs(b.at.slope[j]) && math.Abs(change*move) > 10*epsilon*b.at.noise()
}

// stirs reports whether the derivative by coordinate j is anything but zero close by.
func (b bends) stirs(j int) bool {
	return isFinite(b.within[j]) || b.beside.finite() && b.beside.Grad[j] != 0
}

// count returns how many coordinates bend sooner than their values suggest.
func (b bends) count() (n int) {
	for _, within := range b.within {
		if isFinite(within) {
			n++
		}
	}
	return n
}

// measureBends takes a long step and a short one, and shortens them in each coordinate until its derivative
// changes at one rate over both. It costs two evaluations if none needs shortening.
func (r *Run) measureBends(at *Point) error {
	const maxRounds = 12
	if r.bends.at == at || at.Gap != nil || at.source != &r.whole {
		return nil
	}
	r.bends = bends{}
	step := r.sizes(at)
	for j, x := range at.X {
		lower, upper := r.bounds(j)
		if step[j] = min(step[j]*nudge*scatter(j), max(x-lower, upper-x)/2); x+step[j] > upper {
			step[j] = -step[j]
		}
	}
	first := slices.Clone(step)
	b := bends{at: at, within: slices.Repeat([]float64{math.Inf(1)}, len(step)), least: make([]float64, len(step))}
	// The short step is very short at first, since many functions look linear again from far away.
	for round, share := 1, 0x1p-16; ; round, share = round+1, min(share*shortening, 0.5) {
		whole := true
		for j, x := range at.X {
			step[j] = cmp.Or((x+share*step[j]-x)/share, step[j]) // rounding would set the two steps on different lines
			b.least[j], whole = cmp.Or(math.Abs(step[j]), b.least[j]), whole && (step[j] != 0 || first[j] == 0)
		}
		short, long := along(at.X, share, step), along(at.X, 1, step)
		r.clamp(short)
		r.clamp(long)
		near, err := r.At(short)
		if err != nil {
			return err
		}
		far, err := r.At(long)
		if err != nil {
			return err
		}
		if whole {
			b.beside = far
		}
		bent := slices.DeleteFunc(bentBetween(at, near, far, share), func(j int) bool { return tooShort(step[j], at.X[j]) })
		switch {
		case len(bent) == 0 || round == maxRounds:
			for _, j := range bent { // such as x³ at zero, which has no scale
				b.within[j] = math.Abs(first[j])
			}
			r.bends = b
			return nil
		case share < 0.5 && unfelt(at, near, bent):
			share = 0.5
		default:
			b.any = true
			r.shorten(b, step, bent)
		}
	}
}

const shortening = 32

// tooShort reports whether a step from x could not be shortened and still be written well.
func tooShort(step, x float64) bool { return math.Abs(step) <= 1024*epsilon*math.Abs(x) }

// unfelt reports whether a step left most of some derivatives as they were, as it may if they are computed in float32.
func unfelt(from, to *Point, coordinates []int) bool {
	same := 0
	for _, j := range coordinates {
		if to.finite() && to.Grad[j] == from.Grad[j] {
			same++
		}
	}
	return 2*same > len(coordinates)
}

// shorten cuts the longest steps first, since too long a step bends the derivatives of other coordinates too.
// So it suspects any that is long because its origin is far, and leaves out one that is far longer than the suspects.
func (r *Run) shorten(b bends, step []float64, suspects []int) {
	for j, x := range b.at.X {
		if r.far(b.at, j) && !tooShort(step[j], x) {
			suspects = append(suspects, j)
		}
	}
	longest := maxAbs(kernel.Pick(step, suspects))
	if maxAbs(step) > longest*shortening {
		for j, d := range step {
			if math.Abs(d) > longest*shortening {
				step[j] = 0
			}
		}
		return
	}
	for _, j := range suspects {
		if length := math.Abs(step[j]); length > longest/shortening {
			b.within[j], step[j] = length, step[j]/shortening
		}
	}
}

// bentBetween lists the coordinates whose derivatives change at one rate on the way
// to far, and at another on the way to near, which is a share of that way.
func bentBetween(at, near, far *Point, share float64) (bent []int) {
	// From the bottom of a narrow well both steps land on level ground, and only f shows it.
	leap := math.Abs(near.F - at.F)
	leapt := leap > 10*math.Abs(far.F-near.F)+4*at.noise()
	for j, g := range at.Grad {
		if !isFinite(near.F) || !isFinite(far.F) {
			bent = append(bent, j)
			continue
		}
		excess, length := math.Abs(far.Grad[j]-g-(near.Grad[j]-g)/share), math.Abs(far.X[j]-at.X[j])
		linear := excess <= 0.1*math.Abs(far.Grad[j]-g)+64*epsilon*math.Abs(g)/share || excess*length <= epsilon*at.noise()
		if !linear || leapt && math.Abs(near.Grad[j])*length <= epsilon*leap {
			bent = append(bent, j)
		}
	}
	return bent
}

// scatter is a little under 1, and differs between coordinates, lest a step in all of them follow a valley.
func scatter(j int) float64 {
	_, fraction := math.Modf(float64(j+1) * math.Phi)
	return 1 - fraction/8
}
