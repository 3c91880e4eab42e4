// Package optimize minimises functions of many variables, with or without constraints.
//
// Describe the function as a [Problem], most simply with [Func] or, if it has no gradient, [ValueFunc].
// Hand it to [Minimize] with a [Method]. Start with [LBFGS], which also takes bounds; [OWLQN]
// takes an L1 term, and [TrustRegion] makes the most of a Hessian. Every method
// stops by the same tests, which do not depend on the units of the function or
// of its variables, and only a stationary point is called [Converged].
package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/nadir/nadir/internal/kernel"
)

// A Problem is a function to minimise.
type Problem struct {
	// At evaluates the function. It may keep x but must not change it. Outside
	// its domain it returns a Point whose F is NaN or +Inf, and the method backs off.
	At func(ctx context.Context, x []float64) (*Point, error)

	// Terms says that the function is a mean of so many terms, and Sample then
	// returns the problem that estimates it, without bias, from some of them.
	Terms  int
	Sample func(terms []int) Problem

	// L1 adds Σ L1[j]·|x[j]| to the function; At leaves it out. Lower and Upper
	// bound the coordinates, and may be infinite. Each is nil if there is none.
	L1, Lower, Upper []float64

	// Constraints are further conditions on x. Unlike bounds, they may be broken on the way.
	Constraints []Constraint

	// Spike, if set, approximates the Hessian. [LBFGS] and [OWLQN] use it under an
	// L1 term or bounds, where a [Preconditioner] is no guide.
	Spike *Spike

	// Names, if set, stand for the coordinates' numbers in messages.
	Names []string

	// Floor is the least value that a proven gap is divided by, so that a
	// relative gap keeps its meaning when the minimum is zero.
	Floor float64

	// Meter returns the passes made over the data so far. If it is set, they are
	// [Result.Passes], which then has the true cost of proofs and preconditioners.
	Meter func() float64

	negated bool // messages speak of −f
}

// check refuses a problem that is malformed, or does not fit x.
func (p *Problem) check(x []float64) error {
	switch {
	case p.At == nil:
		return errors.New("the problem has no function")
	case !allFinite(x):
		return errors.New("the start is not finite")
	}
	for i, list := range [][]float64{p.L1, p.Lower, p.Upper} {
		if list != nil && len(list) != len(x) {
			return fmt.Errorf("%s has %d coordinates and x has %d", []string{"L1", "Lower", "Upper"}[i], len(list), len(x))
		}
	}
	for j, weight := range p.L1 {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			return fmt.Errorf("the L1 weight of %s is %v, and it must be finite and not negative", p.name(j), weight)
		}
	}
	for j := range max(len(p.Lower), len(p.Upper)) {
		if lower, upper := p.constraints().bounds(j); !(lower <= upper) || math.IsInf(lower, 1) || math.IsInf(upper, -1) {
			return fmt.Errorf("no value of %s lies between its bounds, %v and %v", p.name(j), lower, upper)
		}
	}
	for i, c := range p.Constraints {
		if err := c.check(len(x)); err != nil {
			return fmt.Errorf("%s %w", c.name(i), err)
		}
	}
	return p.Spike.check(len(x))
}

func (p *Problem) constraints() *constraints { return &constraints{p.L1, p.Lower, p.Upper} }

// sizeOf is what the gap at a point is relative to.
func (p *Problem) sizeOf(at *Point) float64 {
	return max(math.Abs(at.F), p.Floor, math.SmallestNonzeroFloat64)
}

func (p *Problem) name(j int) string {
	if j < len(p.Names) {
		return p.Names[j]
	}
	return "coordinate " + strconv.Itoa(j)
}

// fell says how far the function has gone, as its author sees it.
func (p *Problem) fell(to float64) string {
	if p.negated {
		return fmt.Sprintf("the function rose to %.3g", -to)
	}
	return fmt.Sprintf("the function fell to %.3g", to)
}

// A Point owns what was computed at one place, so no call depends on an
// earlier one. All but F and Grad are optional.
type Point struct {
	X    []float64 // filled in by [Run.At]
	F    float64   // to which [Run.At] adds the L1 term
	Grad []float64 // of the smooth part

	// Rounding is how much of F may be rounding error, if that is more than its last two digits.
	Rounding float64

	// Hessian multiplies by the second derivatives. If nil, differences of the gradient serve.
	Hessian Operator

	// GaussNewton multiplies by a positive semidefinite stand-in for the Hessian, JᵀJ in least squares.
	GaussNewton Operator

	// GradVariance and HessianVariance return the variance, among the terms, of
	// their gradients and of their Hessians' products with v, summed over the coordinates.
	GradVariance    func() (float64, error)
	HessianVariance func(v []float64) (float64, error)

	// DenseHessian returns the second derivatives row after row, of which only
	// the upper triangle is read. If nil, it is built from products.
	DenseHessian func() ([]float64, error)

	// Precondition approximates the inverse Hessian as well as it can for about
	// the cost of so many evaluations.
	Precondition func(evaluations float64) (Preconditioner, error)

	// Gap returns a proven upper bound on F minus the minimum. It may save work
	// by returning +Inf when it sees that the bound would be above want.
	Gap func(want float64) (float64, error)

	// Refine, if set, says that F, Grad and Gap were found in lower precision, and
	// returns the same point in full. A run refines before it reports a gap or a stall.
	Refine func() (*Point, error)

	value       func(x []float64) float64 // of a [ValueFunc], whose Grad a run fills in
	differenced bool                      // Grad comes from differences, at least in part
	parts       *parts                    // what it was made of, if it is a point of a [lagrangian]
	undefined   string                    // names the constraint that is not finite here
	source      *source
	smooth      float64   // F without the L1 term
	slope       []float64 // see [Run.Slope]
}

// An Operator sets dst to the product of a symmetric matrix and v.
type Operator func(dst, v []float64) error

// A linearMap sets dst to the product of a matrix and v. If it can fail, the [evaluator] keeps the error.
type linearMap = func(dst, v []float64)

// A Preconditioner is a positive definite approximation to an inverse Hessian.
type Preconditioner struct {
	Apply func(dst, v []float64)
	Cost  float64 // of building it, in evaluations
	// Discontinuous says that the curvature jumps from point to point, so it is worth building again
	// as soon as that costs no more than its use.
	Discontinuous bool
}

// Func makes a Problem of a function that returns its value at x and fills grad.
func Func(f func(x, grad []float64) (float64, error)) Problem {
	return Problem{At: func(_ context.Context, x []float64) (*Point, error) {
		grad := make([]float64, len(x))
		value, err := f(x, grad)
		return &Point{F: value, Grad: grad}, err
	}}
}

// Negate returns the problem whose minima are p's maxima. A Point's GaussNewton,
// Precondition and Gap are kept as they are, so they must describe −f.
func Negate(p Problem) Problem {
	negated := p
	negated.negated = !p.negated
	if p.Sample != nil {
		negated.Sample = func(terms []int) Problem { return Negate(p.Sample(terms)) }
	}
	if p.At != nil {
		negated.At = func(ctx context.Context, x []float64) (*Point, error) {
			at, err := p.At(ctx, x)
			if err != nil || at == nil {
				return nil, err
			}
			return at.negated(), nil
		}
	}
	return negated
}

func (p *Point) negated() *Point {
	n := *p
	n.F, n.Grad = -p.F, scaled(-1, p.Grad)
	if p.value != nil {
		n.value = func(x []float64) float64 { return -p.value(x) }
	}
	if p.Hessian != nil {
		n.Hessian = func(dst, v []float64) error {
			err := p.Hessian(dst, v)
			kernel.Scale(-1, dst)
			return err
		}
	}
	if p.DenseHessian != nil {
		n.DenseHessian = func() ([]float64, error) {
			values, err := p.DenseHessian()
			return scaled(-1, values), err
		}
	}
	return &n
}

func (p *Point) finite() bool { return isFinite(p.F) && allFinite(p.Grad) }

// noise is the size of a change in F that says nothing about the function.
func (p *Point) noise() float64 { return max(p.Rounding, 64*epsilon*math.Abs(p.F)) }

// sensitivity is the most that F changes, to first order, for each relative change in the coordinates.
func (p *Point) sensitivity() (sum float64) {
	for j, g := range p.Grad {
		sum += math.Abs(g * p.X[j])
	}
	return sum
}

// clearlyLower reports whether the fall between two points is more than rounding.
func clearlyLower(to, from *Point) bool { return to.F < from.F-4*max(from.noise(), to.noise())-1e-300 }

func clearlyDiffer(a, b *Point) bool { return clearlyLower(a, b) || clearlyLower(b, a) }
