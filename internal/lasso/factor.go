package lasso

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

const (
	// MaxFactor is the most variables in a factor, which then takes 72 MB.
	MaxFactor = 3000
	// leastShift, relative to the diagonal, turns a flat direction into a long step that a kink then ends.
	leastShift = 1e-13
	// blockSpeed is how much faster a multiply-add is in a matrix product than in a vector.
	blockSpeed = 4
)

// A factor is the Cholesky factor of the Hessian in some variables, which come and go.
type factor struct {
	members []*Variable
	was     []identity // of the members, whose memory belongs to the caller
	room    kernel.Mat[float64]
}

type identity struct {
	id int
	l2 float64
}

func (f *factor) upper() kernel.Mat[float64] {
	return f.room.Slice(0, len(f.members), 0, len(f.members))
}

func (f *factor) remove(at int) {
	kernel.CholeskyDelete(f.upper(), at)
	f.drop(at)
}

// removeWith is remove, and keeps U⁻ᵀg up to date for the other members' g. It is the factor's next column, if g is the matrix's.
func (f *factor) removeWith(at int, halfSolved []float64) []float64 {
	n := len(f.members)
	bordered := f.room.Slice(0, n+1, 0, n+1)
	for i, value := range append(halfSolved, 1) {
		bordered.Row(i)[n] = value
	}
	kernel.CholeskyDelete(bordered, at)
	for i := range n - 1 {
		halfSolved[i] = bordered.Row(i)[n-1]
	}
	f.drop(at)
	return halfSolved[:n-1]
}

func (f *factor) drop(at int) {
	f.members[at].member = false
	f.members, f.was = slices.Delete(f.members, at, at+1), slices.Delete(f.was, at, at+1)
}

func (f *factor) clear() {
	for _, v := range f.members {
		v.member = false
	}
	f.members, f.was = nil, nil
}

// adopt keeps what still holds of the factor for a new model, whose variables are in order of ID.
func (f *factor) adopt(variables []*Variable, c Curvature) {
	for _, v := range variables {
		v.member = false
	}
	for at, was := range slices.Backward(f.was) {
		place, found := slices.BinarySearchFunc(variables, was.id, func(v *Variable, id int) int { return v.ID - id })
		switch {
		case !c.Constant || found && variables[place].L2 != was.l2:
			f.clear()
			return
		case found:
			f.members[at], variables[place].member = variables[place], true
		default:
			f.remove(at)
		}
	}
}

// outsiders returns those of some variables that are not members.
func outsiders(some []*Variable) []*Variable {
	return slices.DeleteFunc(slices.Clone(some), func(v *Variable) bool { return v.member })
}

// costOfUpdate estimates the cost of making free the members.
func (s *Solver) costOfUpdate(free []*Variable) float64 {
	return costOfFactor(free, len(outsiders(free)), s.curvature.rows())
}

// costOfFactor estimates the cost of a factor of the free variables, so many of which are new to it.
func costOfFactor(free []*Variable, fresh, rows int) float64 {
	size, joining, read := float64(len(free)), float64(fresh), 0.0
	for _, v := range free {
		read += costOf(v)
	}
	if allDense(free) {
		read /= blockSpeed
	} else { // two columns meet in some rows only, though in more than chance would have it
		read *= min(read/size/float64(rows), 1)
	}
	// Each that joins meets those before it.
	return joining * (1 - joining/size/2) * (read + size*size/3/blockSpeed)
}

func allDense(variables []*Variable) bool {
	return !slices.ContainsFunc(variables, func(v *Variable) bool { return !v.Column.Dense() })
}

// update makes free the factor's members, and reports whether it could.
func (s *Solver) update(ctx context.Context, free []*Variable) bool {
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
		if s.extend(ctx, outsiders(free), shift) && ctx.Err() == nil {
			return true
		}
		f.clear()
	}
	return false
}

func (s *Solver) extend(ctx context.Context, joining []*Variable, shift float64) bool {
	f := &s.factor
	known := len(f.members)
	if len(joining) == 0 {
		return true
	}
	if size := known + len(joining); size >= f.room.Rows { // with a border to spare
		// New memory is slow to come by, and a lasso's face seldom has more variables than rows.
		size = (min(max(size+size/4, min(3*size, s.curvature.rows()+16)), MaxFactor) + 1) | 4 // a stride of a large power of two would fight over the cache
		larger := kernel.Wrap(size, size, kernel.Large[float64](size*size))
		for i := range known {
			copy(larger.Row(i), f.upper().Row(i))
		}
		f.room = larger
	}
	slices.SortFunc(joining, func(a, b *Variable) int { return a.ID - b.ID })
	for _, v := range joining {
		f.members, f.was, v.member = append(f.members, v), append(f.was, identity{v.ID, v.L2}), true
	}
	h := f.upper()
	switch {
	case s.curvature.P == nil && len(joining)*s.curvature.rows() <= fewValues && allDense(f.members):
		s.fillByVectors(ctx, h, known)
	case len(joining) <= 2:
		s.fillByColumns(ctx, h, known)
	case allDense(f.members):
		s.fillByBlocks(ctx, h, known)
	default:
		s.fillByRows(ctx, h, known)
	}
	for at, v := range joining {
		h.Row(known + at)[known+at] = (v.Curvature + v.L2) * (1 + shift)
	}
	return kernel.CholeskyExtend(h, known)
}
