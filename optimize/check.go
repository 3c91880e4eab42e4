package optimize

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

const (
	checkTol   = 1e-5
	maxChecked = 200 // coordinates of the gradient, each of which costs up to eight evaluations
)

// A Check compares derivatives with central differences, and describes the worst coordinate.
type Check struct {
	Coordinate        int
	Claimed, Measured float64
	// Error is their relative difference, discounted where the differences themselves are unsure.
	Error float64
	// Checked counts the coordinates compared. It leaves out any at the edge of the domain.
	Checked int
}

// OK reports whether the derivatives agree to five digits.
func (c Check) OK() bool { return c.Error <= checkTol }

func (c *Check) compare(j int, claimed float64, measured estimate) {
	if !isFinite(measured.doubt) {
		return
	}
	size := max(math.Abs(claimed), math.Abs(measured.value), measured.doubt/checkTol, math.SmallestNonzeroFloat64)
	if e := math.Abs(claimed-measured.value) / size; c.Checked == 0 || e > c.Error {
		c.Coordinate, c.Claimed, c.Measured, c.Error = j, claimed, measured.value, e
	}
	c.Checked++
}

// CheckGradient compares the gradient at x with differences of the function.
// Of more than 200 coordinates it tries a random 200.
func CheckGradient(ctx context.Context, p Problem, x []float64, seed uint64) (Check, error) {
	f, at, err := smoothPart(ctx, p, x)
	if err != nil {
		return Check{}, err
	}
	measureLinearity(f, at)
	coordinates := seeded(seed).Perm(len(x))[:min(len(x), maxChecked)]
	slices.Sort(coordinates)
	var check Check
	sizes := f.scales.sizes(at)
	for _, j := range coordinates {
		best := estimate{doubt: math.Inf(1)}
		// A coordinate's value is a poor unit if it just happens to be near zero.
		for _, size := range slices.Compact([]float64{sizes[j], 1}) {
			size = writable(x[j], size)
			s := newStencil(f, at, axis(len(x), j, size))
			if e := s.derivative(func(p *Point) float64 { return p.F }, at.noise()); e.doubt/size < best.doubt {
				best = estimate{e.value / size, e.doubt / size}
			}
		}
		check.compare(j, at.Grad[j], best)
	}
	return check, f.takeErr()
}

// CheckHessian compares the Hessian's product with a random vector at x with
// differences of the gradient. It checks nothing if the problem has no Hessian.
func CheckHessian(ctx context.Context, p Problem, x []float64, seed uint64) (Check, error) {
	f, at, err := smoothPart(ctx, p, x)
	if err != nil || at.Hessian == nil {
		return Check{}, err
	}
	measureLinearity(f, at)
	random, v, product := seeded(seed), f.scales.sizes(at), make([]float64, len(x))
	for j := range v {
		v[j] = writable(x[j], v[j]*random.NormFloat64())
	}
	f.hessian(at)(product, v)
	s := newStencil(f, at, v)
	var check Check
	// A gradient's coordinate may be a small difference of terms as large as any other.
	noise := 64 * epsilon * (maxAbs(at.Grad) + maxAbs(product))
	for j, claimed := range product {
		check.compare(j, claimed, s.derivative(func(p *Point) float64 { return p.Grad[j] }, noise))
	}
	return check, f.takeErr()
}

// A stencil is the points at −2, −1, 1 and 2 steps along a line, or nil if one is outside the domain.
type stencil []*Point

const stencilStep = 1e-5

// writable rounds a direction so that a stencil's steps from x are exact, and not zero.
func writable(x, v float64) float64 {
	step := math.Copysign(max(math.Abs(v)*stencilStep, 2*epsilon*math.Abs(x)), v)
	return (x + step - x) / stencilStep
}

func newStencil(f *evaluator, at *Point, v []float64) (s stencil) {
	for _, steps := range []float64{-2, -1, 1, 2} {
		near := f.try(along(at.X, steps*stencilStep, v))
		if near == nil {
			return nil
		}
		s = append(s, near)
	}
	return s
}

type estimate struct{ value, doubt float64 }

// derivative extrapolates from two central differences, whose disagreement shows their error.
func (s stencil) derivative(of func(*Point) float64, noise float64) estimate {
	if s == nil {
		return estimate{doubt: math.Inf(1)}
	}
	near, far := (of(s[2])-of(s[1]))/(2*stencilStep), (of(s[3])-of(s[0]))/(4*stencilStep)
	return estimate{near + (near-far)/3, math.Abs(near-far) + noise/stencilStep}
}

// wrongDerivative looks for the commonest cause of a stall: a coordinate of the gradient that disagrees with the
// function's values. It returns that ending, or nil. It tries the steepest few only, since each costs two evaluations.
func wrongDerivative(f *evaluator, at *Point) error {
	const tried = 20
	sizes, order := f.scales.sizes(at), lists.UpTo(len(at.X))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(math.Abs(at.Grad[b])*sizes[b], math.Abs(at.Grad[a])*sizes[a])
	})
	for _, j := range order[:min(tried, len(order))] {
		// A true derivative may fail for a step that is too long, but not for both.
		if disagreement(f, at, j, 1e-4*sizes[j]) == nil {
			continue
		}
		if wrong := disagreement(f, at, j, 1e-6*sizes[j]); wrong != nil {
			return wrong
		}
	}
	return nil
}

// disagreement describes how the derivative in coordinate j differs from the function's values h to either side.
func disagreement(f *evaluator, at *Point, j int, h float64) error {
	h = at.X[j] + max(h, 1e-12*math.Abs(at.X[j])) - at.X[j] // a step that can be written
	left := f.try(alongAxis(at.X, j, -h))
	if left == nil {
		return nil
	}
	right := f.try(alongAxis(at.X, j, h))
	if right == nil {
		return nil
	}
	// Simpson's rule on the gradient should give the slope of the chord.
	chord := (right.smooth - left.smooth) / (2 * h)
	claimed := (left.Grad[j] + 4*at.Grad[j] + right.Grad[j]) / 6
	rounding := left.noise() + right.noise() + 8*epsilon*(left.sensitivity()+right.sensitivity()) + 1e-300
	allowed := 0.01*(math.Abs(left.Grad[j])+math.Abs(right.Grad[j])) + rounding/h
	if math.Abs(chord-claimed) <= allowed {
		return nil
	}
	return endAs(Stalled, "%s fails the gradient check: the gradient says %.6g and the function's values say %.6g, "+
		"so the function has a corner there or the gradient is wrong", f.problem.name(j), at.Grad[j], chord)
}
