package leastsq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/marquardt"
	"github.com/nadir/nadir/leastsq/internal/sparse"
	"github.com/nadir/nadir/optimize"
)

var errJacobian = errors.New("the residuals' derivatives are not finite")

// The factor may have so many entries for each of the Jacobian's. Beyond that, conjugate gradients take over.
const (
	completeFill, incompleteFill = 8, 3
	spareEntries                 = 16 << 20 // 128 MB, which a complete factor may always take as well
)

// normal is a [marquardt.Linearization] that solves the normal equations (JᵀJ + damping·units²)·move = −gradient.
type normal struct {
	ctx      context.Context
	jacobian *sparse.Jacobian
	factor   *sparse.Factor
	// least is added to every damping, since JᵀJ is singular wherever a scene can be moved as a whole.
	// It rises if rounding calls for that.
	least float64

	gradient, norms []float64
	diagonal        []float64 // for which the factor was last made
}

func newNormal(ctx context.Context, parameters int, shapes []sparse.Shape) (n *normal, err error) {
	entries := parameters
	for _, shape := range shapes {
		entries += shape.Rows * len(shape.Columns)
	}
	n = &normal{ctx: ctx, least: 1e-14}
	n.jacobian, n.factor, err = sparse.New(ctx, parameters, shapes, spareEntries+completeFill*entries, incompleteFill*entries)
	return n, err
}

// moveTo linearizes at another point.
func (n *normal) moveTo(o *objective, at *optimize.Point) error {
	if err := o.differentiate(n.ctx, at.X, n.jacobian); err != nil {
		return err
	}
	n.gradient, n.norms, n.diagonal = at.Grad, lists.Map(n.jacobian.Squares(), math.Sqrt), nil
	if slices.ContainsFunc(n.norms, kernel.NotFinite) {
		return errJacobian
	}
	return nil
}

func (n *normal) Norms() []float64 { return n.norms }

func (n *normal) Gain(move []float64) float64 {
	return -floats.Dot(n.gradient, move) - n.jacobian.SquaredLength(move)/2
}

func (n *normal) Solve(units []float64, damping float64) (marquardt.Step, error) {
	if err := n.refactor(units, damping); err != nil {
		return marquardt.Step{}, err
	}
	// A step need only point the right way, but the undamped one is also the test of convergence.
	tol := 1e-2
	if damping == 0 {
		tol = 1e-6
	}
	move, solved, err := n.solve(units, floats.ScaleTo(make([]float64, len(units)), -1, n.gradient), tol)
	if err != nil {
		return marquardt.Step{}, err
	}
	scaled := inUnits(move, units)
	length := floats.Norm(scaled, 2)
	return marquardt.Step{Move: move, Length: length, Gain: n.Gain(move), Rough: !solved, Shrinkage: func() (float64, error) {
		pull := inUnits(scaled, units)
		floats.Scale(1/length, pull)
		response, _, err := n.solve(units, pull, 0.1)
		return floats.Dot(pull, response), err
	}}, nil
}

// inUnits multiplies by the units, with zero for a parameter that is held.
func inUnits(v, units []float64) []float64 {
	return withoutHeld(floats.MulTo(make([]float64, len(v)), v, units), units)
}

func withoutHeld(v, units []float64) []float64 {
	for j, unit := range units {
		if math.IsInf(unit, 1) {
			v[j] = 0
		}
	}
	return v
}

// refactor makes the factor for a damping, unless that is done.
func (n *normal) refactor(units []float64, damping float64) error {
	const rigid = 1e40 // a damping that holds a parameter to far below rounding, and leaves the pattern as it is
	for ; n.least < 1; n.least *= 10 {
		diagonal := make([]float64, len(units))
		for j, unit := range units {
			square := n.norms[j] * n.norms[j]
			if diagonal[j] = damping*unit*unit + n.least*square; math.IsInf(unit, 1) || square == 0 {
				diagonal[j] = min(rigid*cmp.Or(square, 1), math.MaxFloat64/4)
			}
		}
		if slices.Equal(diagonal, n.diagonal) || n.factor.Update(n.ctx, diagonal) {
			n.diagonal = diagonal
			return nil
		}
		if n.diagonal = nil; n.ctx.Err() != nil {
			return n.ctx.Err()
		}
	}
	return errJacobian
}

// solve applies the inverse of the matrix that was last factored to b, which it overwrites.
func (n *normal) solve(units, b []float64, tol float64) (x []float64, solved bool, err error) {
	if withoutHeld(b, units); n.factor.Complete {
		return withoutHeld(n.factor.Solve(b), units), true, nil
	}
	cg := optimize.CG{Tol: tol, MaxIterations: 2000, Precondition: func(dst, v []float64) {
		copy(dst, withoutHeld(n.factor.Solve(v), units))
	}}
	s, err := cg.Solve(func(dst, v []float64) error {
		kernel.Times(dst, n.diagonal, v)
		floats.Add(dst, withoutHeld(n.jacobian.Gram(v), units))
		return n.ctx.Err()
	}, b)
	return s.X, s.Residual <= tol, err
}
