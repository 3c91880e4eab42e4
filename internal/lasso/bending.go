package lasso

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A bending is HXd, the change that a step d makes in the rows' slopes. For
// output k it is own[k] − P[k]·total, so that one variable's move touches two vectors and not all.
type bending interface {
	// start makes it that of no step, under a new curvature.
	start(c Curvature)
	// clear makes it that of no step.
	clear()
	// move accounts for a change in v.
	move(v *Variable, change float64)
	// slope returns the change in v's slope.
	slope(v *Variable) float64
	// add accounts for a multiple of the step of another of its kind.
	add(multiple float64, other bending)
	// first copies the first output's own.
	first(dst []float64)
}

// denseBending is laid out for the vector kernels.
type denseBending struct {
	Curvature
	own            kernel.Mat[float64]
	total, scratch []float64
}

func (b *denseBending) start(c Curvature) {
	if b.Curvature = c; b.total == nil {
		b.own, b.total, b.scratch = kernel.NewMat[float64](len(c.H), c.rows()), make([]float64, c.rows()), make([]float64, c.rows())
	}
	b.clear()
}

func (b *denseBending) clear() {
	clear(b.own.Data)
	clear(b.total)
}

func (b *denseBending) move(v *Variable, change float64) {
	kernel.Times(b.scratch, v.Column.Values, b.H[v.Output])
	kernel.Axpy(change, b.scratch, b.own.Row(v.Output))
	if b.P != nil {
		kernel.Axpy(change, b.scratch, b.total)
	}
}

func (b *denseBending) slope(v *Variable) float64 {
	sum := kernel.Dot(v.Column.Values, b.own.Row(v.Output))
	if b.P != nil {
		kernel.Times(b.scratch, b.P[v.Output], b.total)
		sum -= kernel.Dot(v.Column.Values, b.scratch)
	}
	return sum
}

func (b *denseBending) add(multiple float64, other bending) {
	kernel.Axpy(multiple, other.(*denseBending).own.Data, b.own.Data)
	kernel.Axpy(multiple, other.(*denseBending).total, b.total)
}

func (b *denseBending) first(dst []float64) { copy(dst, b.own.Row(0)) }

// sparseBending keeps each sum beside its factor, so that a move finds in cache all that the slope before it read.
type sparseBending struct {
	own   [][]cell // the factor is H
	total []cell   // over the row's weight, which is the factor; nil for one output
	every []int32  // the indices of a dense column
}

type cell struct{ sum, factor float64 }

func (b *sparseBending) start(c Curvature) {
	if b.own == nil {
		for range c.H {
			b.own = append(b.own, kernel.Large[cell](c.rows()))
		}
		for i := range c.rows() {
			b.every = append(b.every, int32(i))
		}
		if c.P != nil {
			b.total = make([]cell, c.rows())
		}
	}
	for k, own := range b.own {
		for i, h := range c.H[k] {
			own[i] = cell{factor: h}
		}
	}
	for i := range b.total {
		h, p := 0.0, 0.0
		for k := range c.H {
			h, p = h+c.H[k][i], p+c.P[k][i]
		}
		b.total[i] = cell{factor: min(p/h, 1e300)}
	}
}

func (b *sparseBending) clear() {
	for _, cells := range b.vectors() {
		for i := range cells {
			cells[i].sum = 0
		}
	}
}

func (b *sparseBending) vectors() [][]cell { return append([][]cell{b.total}, b.own...) }

func (b *sparseBending) entries(v *Variable) ([]int32, []float64) {
	if v.Column.Dense() {
		return b.every, v.Column.Values
	}
	return v.Column.Indices, v.Column.Values
}

func (b *sparseBending) move(v *Variable, change float64) {
	own, total := b.own[v.Output], b.total
	indices, values := b.entries(v)
	values = values[:len(indices)]
	if total == nil {
		for e, i := range indices {
			own[i].sum += change * values[e] * own[i].factor
		}
		return
	}
	total = total[:len(own)]
	for e, i := range indices {
		bent := change * values[e] * own[i].factor
		own[i].sum += bent
		total[i].sum += bent * total[i].factor
	}
}

func (b *sparseBending) slope(v *Variable) (sum float64) {
	own, total := b.own[v.Output], b.total
	indices, values := b.entries(v)
	values = values[:len(indices)]
	if total == nil {
		return sumOver(own, indices, values)
	}
	total = total[:len(own)]
	for e, i := range indices {
		sum += values[e] * (own[i].sum - own[i].factor*total[i].sum)
	}
	return sum
}

func (b *sparseBending) add(multiple float64, other bending) {
	mine := b.vectors()
	for k, cells := range other.(*sparseBending).vectors() {
		for i, c := range cells {
			mine[k][i].sum += multiple * c.sum
		}
	}
}

func (b *sparseBending) first(dst []float64) {
	for i, c := range b.own[0] {
		dst[i] = c.sum
	}
}

// Scores sets dst to the change that the last model's steps make in the scores, without
// reading the columns. It cannot, and reports false, if there are several outputs or a row does not bend.
func (s *Solver) Scores(dst []float64) bool {
	const least = 1e-100 // keeps products with it from vanishing
	if s.curvature.P != nil || !(slices.Min(s.curvature.H[0]) > least) {
		return false
	}
	s.bent.first(dst)
	for i, h := range s.curvature.H[0] {
		dst[i] /= h
	}
	return true
}

// begin makes the solver's bending that of the variables' steps, in the layout that suits the variables.
func (s *Solver) begin(variables []*Variable, c Curvature) {
	_, sparse := s.bent.(*sparseBending)
	switch {
	case !sparse && !allDense(variables):
		s.bent, s.trial = &sparseBending{}, &sparseBending{}
	case s.bent == nil:
		s.bent, s.trial = &denseBending{}, &denseBending{}
	}
	s.curvature, s.unmoved = c, true
	s.bent.start(c)
	s.trial.start(c)
	for _, v := range variables {
		if v.Step != 0 {
			s.bent.move(s.read(v), v.Step)
			s.unmoved = false
		}
	}
}

// sumOver keeps four sums, so that no read waits for an addition.
func sumOver(cells []cell, indices []int32, values []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(indices) >= 4; indices, values = indices[4:], values[4:] {
		i, v := (*[4]int32)(indices), (*[4]float64)(values)
		s0, s1, s2, s3 = s0+v[0]*cells[i[0]].sum, s1+v[1]*cells[i[1]].sum, s2+v[2]*cells[i[2]].sum, s3+v[3]*cells[i[3]].sum
	}
	for e, i := range indices {
		s0 += values[e] * cells[i].sum
	}
	return (s0 + s1) + (s2 + s3)
}
