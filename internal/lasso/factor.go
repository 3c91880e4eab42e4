package lasso

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

const (
	maxFactor = 3000 // variables, whose factor takes 72 MB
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
	f.members, f.was = slices.Delete(f.members, at, at+1), slices.Delete(f.was, at, at+1)
}

func (f *factor) clear() { f.members, f.was = nil, nil }

// adopt keeps what still holds of the factor for a new model.
func (f *factor) adopt(variables []*Variable, c Curvature) {
	if !c.Constant || len(f.members) == 0 {
		f.clear()
		return
	}
	byID := make(map[int]*Variable, len(variables))
	for _, v := range variables {
		byID[v.ID] = v
	}
	for at := len(f.members) - 1; at >= 0; at-- {
		switch f.members[at] = byID[f.was[at].id]; {
		case f.members[at] == nil:
			f.remove(at)
		case f.members[at].L2 != f.was[at].l2:
			f.clear()
			return
		}
	}
}

// without returns those of some variables that are not among others.
func without(some, others []*Variable) []*Variable {
	among := make(map[*Variable]bool, len(others))
	for _, v := range others {
		among[v] = true
	}
	return slices.DeleteFunc(slices.Clone(some), func(v *Variable) bool { return among[v] })
}

// costOf estimates the cost of making free the members.
func (f *factor) costOf(free []*Variable, rows int) float64 {
	size, joining, read := float64(len(free)), float64(len(without(free, f.members))), 0.0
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
	for _, v := range slices.Backward(without(f.members, free)) {
		if ctx.Err() != nil {
			return false
		}
		f.remove(slices.Index(f.members, v))
	}
	for shift := leastShift; shift < 1e-3 && ctx.Err() == nil; shift *= 100 {
		if s.extend(ctx, without(free, f.members), shift) && ctx.Err() == nil {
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
	if size := known + len(joining); size > f.room.Rows {
		size = min(size+size/4, maxFactor) | 4 // a stride of a large power of two would fight over the cache
		larger := kernel.NewMat[float64](size, size)
		for i := range known {
			copy(larger.Row(i), f.upper().Row(i))
		}
		f.room = larger
	}
	slices.SortFunc(joining, func(a, b *Variable) int { return a.ID - b.ID })
	for _, v := range joining {
		f.members, f.was = append(f.members, v), append(f.was, identity{v.ID, v.L2})
	}
	h := f.upper()
	switch {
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
