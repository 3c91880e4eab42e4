package lasso

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

const (
	// MaxFactor is the most variables in a factor, which then takes 72 MB.
	MaxFactor = 3000
	// leastShift is added to the diagonal, relatively. It turns a null direction into a long step, which a breakpoint then ends.
	leastShift = 1e-13
)

// A factor is the Cholesky factor U of the Hessian in some variables, its members. It is updated as they come and go.
type factor struct {
	members []*Variable
	keys    []key // find the members in the next model, since the caller may overwrite the variables
	storage kernel.Mat[float64]
}

type key struct {
	id int
	l2 float64
}

func (f *factor) upper() kernel.Mat[float64] {
	return f.storage.Slice(0, len(f.members), 0, len(f.members))
}

func (f *factor) remove(at int) {
	kernel.CholeskyDelete(f.upper(), at)
	f.drop(at)
}

// removeKeeping is remove, and returns U⁻ᵀg for the remaining members, given it for all.
// As an extra column of U, that vector gets the same rotations.
func (f *factor) removeKeeping(at int, forward []float64) []float64 {
	n := len(f.members)
	bordered := f.storage.Slice(0, n+1, 0, n+1)
	for i, value := range append(forward, 1) {
		bordered.Row(i)[n] = value
	}
	kernel.CholeskyDelete(bordered, at)
	for i := range n - 1 {
		forward[i] = bordered.Row(i)[n-1]
	}
	f.drop(at)
	return forward[:n-1]
}

func (f *factor) drop(at int) {
	f.members[at].factored = false
	f.members, f.keys = slices.Delete(f.members, at, at+1), slices.Delete(f.keys, at, at+1)
}

func (f *factor) clear() {
	for _, v := range f.members {
		v.factored = false
	}
	f.members, f.keys = nil, nil
}

// reuse keeps what is still valid of the factor for a new model, whose variables are in order of ID.
func (f *factor) reuse(variables []*Variable, c Curvature) {
	for _, v := range variables {
		v.factored = false
	}
	for at, known := range slices.Backward(f.keys) {
		place, found := slices.BinarySearchFunc(variables, known.id, func(v *Variable, id int) int { return v.ID - id })
		switch {
		case !c.Constant || found && variables[place].L2 != known.l2:
			f.clear()
			return
		case found:
			f.members[at], variables[place].factored = variables[place], true
		default:
			f.remove(at)
		}
	}
}

func notFactored(v *Variable) bool { return !v.factored }

func (s *Solver) costOfUpdate(free []*Variable) float64 {
	return costOfFactor(free, len(lists.Filter(free, notFactored)), s.curvature)
}

func allDense(variables []*Variable) bool {
	return !slices.ContainsFunc(variables, func(v *Variable) bool { return !v.Column.Dense() })
}

// updateFactor makes the given variables the factor's members. It shifts the diagonal more
// until the factorisation succeeds, and reports whether it did.
func (s *Solver) updateFactor(ctx context.Context, free []*Variable) bool {
	f := &s.factor
	for _, v := range f.members {
		v.staying = false
	}
	for _, v := range free {
		v.staying = true
	}
	for at := len(f.members) - 1; at >= 0 && ctx.Err() == nil; at-- {
		if !f.members[at].staying {
			f.remove(at)
		}
	}
	for shift := leastShift; shift < 1e-3 && ctx.Err() == nil; shift *= 100 {
		if s.extendFactor(ctx, lists.Filter(free, notFactored), shift) && ctx.Err() == nil {
			return true
		}
		f.clear()
	}
	return false
}

func (s *Solver) extendFactor(ctx context.Context, joining []*Variable, shift float64) bool {
	f := &s.factor
	known := len(f.members)
	if len(joining) == 0 {
		return true
	}
	if size := known + len(joining); size >= f.storage.Rows { // removeKeeping needs a spare row and column
		// Growing is costly, so grow far, but a lasso seldom has more free variables than rows.
		size = min(max(size+size/4, min(3*size, s.curvature.rows()+16)), MaxFactor) + 1
		size |= 4 // a stride that is a multiple of a large power of two would cause cache conflicts
		larger := kernel.Wrap(size, size, kernel.Large[float64](size*size))
		for i := range known {
			copy(larger.Row(i), f.upper().Row(i))
		}
		f.storage = larger
	}
	slices.SortFunc(joining, byID)
	for _, v := range joining {
		f.members, f.keys, v.factored = append(f.members, v), append(f.keys, key{v.ID, v.L2}), true
	}
	h := f.upper()
	switch {
	case s.curvature.explicit():
		s.fillFromMatrix(h, known)
	case s.curvature.P == nil && len(joining)*s.curvature.rows() <= cachedValues && allDense(f.members):
		s.fillByVectors(ctx, h, known)
	case len(joining) <= 2:
		s.fillByColumns(ctx, h, known)
	case allDense(f.members):
		s.fillByProducts(ctx, h, known)
	default:
		s.fillByRows(ctx, h, known)
	}
	for at, v := range joining {
		h.Row(known + at)[known+at] = (v.Curvature + v.L2) * (1 + shift)
	}
	return kernel.CholeskyExtend(ctx, h, known)
}
