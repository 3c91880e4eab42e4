package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/kernel"
)

// A Constraint keeps a smooth function of x between two limits, which are equal for an equation.
type Constraint struct {
	// At evaluates the function, as [Problem.At] does. Its Point needs F and Grad, and may have Hessian and Rounding.
	At func(ctx context.Context, x []float64) (*Point, error)
	// Of, if set, lists the coordinates that At takes, so that its cost does not grow with the others.
	Of []int
	// Lower and Upper may be infinite.
	Lower, Upper float64
	// Name, if set, stands for its number in messages.
	Name string
}

// Equal returns the constraint f(x) = value.
func Equal(f Problem, value float64) Constraint {
	return Constraint{At: f.At, Lower: value, Upper: value}
}

// AtMost returns the constraint f(x) ≤ limit.
func AtMost(f Problem, limit float64) Constraint {
	return Constraint{At: f.At, Lower: math.Inf(-1), Upper: limit}
}

// AtLeast returns the constraint f(x) ≥ limit.
func AtLeast(f Problem, limit float64) Constraint {
	return Constraint{At: f.At, Lower: limit, Upper: math.Inf(1)}
}

func (c Constraint) name(i int) string { return cmp.Or(c.Name, "constraint "+strconv.Itoa(i)) }

// check returns what is wrong with a constraint on n coordinates, in words that follow its name.
func (c Constraint) check(n int) error {
	switch {
	case c.At == nil:
		return errors.New("has no function")
	case !(c.Lower <= c.Upper) || math.IsInf(c.Lower, 1) || math.IsInf(c.Upper, -1):
		return fmt.Errorf("has no value between its limits, %v and %v", c.Lower, c.Upper)
	case slices.ContainsFunc(c.Of, func(j int) bool { return j < 0 || j >= n }):
		return fmt.Errorf("takes a coordinate that is not among the %d", n)
	}
	return nil
}

// pick returns the entries of v that the constraint takes.
func (c Constraint) pick(v []float64) []float64 {
	if c.Of == nil {
		return v
	}
	return kernel.Pick(v, c.Of)
}

// addTo adds a multiple of some entries to the places in dst from which they were picked.
func (c Constraint) addTo(dst []float64, factor float64, picked []float64) {
	if c.Of == nil {
		axpy(factor, picked, dst)
	}
	for k, j := range c.Of {
		dst[j] += factor * picked[k]
	}
}

func (c Constraint) evaluate(ctx context.Context, x []float64) (*Point, error) {
	x = c.pick(x)
	at, err := c.At(ctx, x)
	switch {
	case err != nil:
		return nil, err
	case at == nil:
		return nil, errors.New("it returned no point")
	case at.value == nil && isFinite(at.F) && len(at.Grad) != len(x):
		return nil, fmt.Errorf("its gradient has %d coordinates and it takes %d", len(at.Grad), len(x))
	}
	at.X = x
	return at, nil
}

// violation is how far a value lies outside the limits.
func (c Constraint) violation(value float64) float64 { return max(c.Lower-value, value-c.Upper, 0) }

// fromLimit is how far a value lies from the nearer limit, on either side, or zero if there is none.
func (c Constraint) fromLimit(value float64) float64 {
	if slack := min(value-c.Lower, c.Upper-value); isFinite(slack) {
		return math.Abs(slack)
	}
	return 0
}

// parts are a problem's function and its constraints at one place.
type parts struct {
	objective   *Point
	constraints []*Point

	// These depend on the stage of the [lagrangian].
	residuals   []float64 // from each limit that is broken or has a multiplier
	multipliers []float64 // the next estimate, at which ∇f + Σ λᵢ∇cᵢ is the augmented function's gradient
	violation   float64
}

// describeParts has a result speak of the user's function and constraints.
func (p *Point) describeParts(result *Result) {
	if p.parts != nil {
		result.F = p.parts.objective.F + (p.F - p.smooth)
		result.Multipliers, result.Violation = scaled(-1, p.parts.multipliers), p.parts.violation
	}
}

// rounding is the error in a value that comes of rounding x, and of the arithmetic.
func (p *Point) rounding() float64 { return max(p.Rounding, 4*epsilon*(math.Abs(p.F)+p.sensitivity())) }

// variation is the most that a value changes, to first order, if each coordinate moves by its length.
func (p *Point) variation(lengths []float64) (sum float64) {
	for j, g := range p.Grad {
		sum += math.Abs(g) * lengths[j]
	}
	return sum
}
