package lasso

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A slopeChange is HXd, the change that a step d makes in the rows' slopes. Coordinate descent keeps it up to date,
// as it would a residual. For output k it is own[k] − P[k]·total, so that a move touches two vectors and not one for each output.
type slopeChange interface {
	// start resets it for a new curvature.
	start(Curvature)
	// clear resets it to d = 0.
	clear()
	// move adds a change to v's part of d.
	move(v *Variable, change float64)
	// slope returns the change in v's slope, which is its entry of XᵀHXd.
	slope(v *Variable) float64
	// add adds a multiple of another's d. The two have the same type.
	add(multiple float64, other slopeChange)
}

// matrixChange is for an explicit Hessian. It holds the change in the variables' own slopes, so a slope costs nothing.
// These are the covariance updates of Friedman, Hastie and Tibshirani (2010).
type matrixChange struct{ sums []float64 }

func (c *matrixChange) start(h Curvature) { c.sums = zeroed(c.sums, h.rows()) }
func (c *matrixChange) clear()            { clear(c.sums) }
func (c *matrixChange) move(v *Variable, change float64) {
	kernel.Axpy(change, v.Column.Values, c.sums)
}
func (c *matrixChange) slope(v *Variable) float64 { return c.sums[v.ID] }

func (c *matrixChange) add(multiple float64, other slopeChange) {
	kernel.Axpy(multiple, other.(*matrixChange).sums, c.sums)
}

// denseChange is laid out for the vector kernels.
type denseChange struct {
	Curvature
	own            kernel.Mat[float64]
	total, scratch []float64
}

func (c *denseChange) start(h Curvature) {
	c.Curvature = h
	if n := h.rows(); c.total == nil {
		c.own, c.total, c.scratch = kernel.NewMat[float64](len(h.H), n), make([]float64, n), make([]float64, n)
	}
	c.clear()
}

func (c *denseChange) clear() {
	clear(c.own.Data)
	clear(c.total)
}

func (c *denseChange) move(v *Variable, change float64) {
	kernel.Times(c.scratch, v.Column.Values, c.H[v.Output])
	kernel.Axpy(change, c.scratch, c.own.Row(v.Output))
	if c.P != nil {
		kernel.Axpy(change, c.scratch, c.total)
	}
}

func (c *denseChange) slope(v *Variable) float64 {
	sum := kernel.Dot(v.Column.Values, c.own.Row(v.Output))
	if c.P != nil {
		kernel.Times(c.scratch, c.P[v.Output], c.total)
		sum -= kernel.Dot(v.Column.Values, c.scratch)
	}
	return sum
}

func (c *denseChange) add(multiple float64, other slopeChange) {
	kernel.Axpy(multiple, other.(*denseChange).own.Data, c.own.Data)
	kernel.Axpy(multiple, other.(*denseChange).total, c.total)
}

// sparseChange keeps each sum beside the factor that updates it, so that a move finds in cache what the slope before it read.
type sparseChange struct {
	own   [][]cell // the factor is H
	total []cell   // divided by the row's weight, whose inverse is the factor; nil for one output
	every []int32  // the indices of a dense column
}

type cell struct{ sum, factor float64 }

func (c *sparseChange) start(h Curvature) {
	if c.own == nil {
		c.own = lists.Map(h.H, func(h []float64) []cell { return kernel.Large[cell](len(h)) })
		for i := range h.rows() {
			c.every = append(c.every, int32(i))
		}
		if h.P != nil {
			c.total = make([]cell, h.rows())
		}
	}
	for k, own := range c.own {
		for i, factor := range h.H[k] {
			own[i] = cell{factor: factor}
		}
	}
	for i := range c.total {
		weight, one := 0.0, 0.0
		for k := range h.H {
			weight, one = weight+h.H[k][i], one+h.P[k][i]
		}
		c.total[i] = cell{factor: min(one/weight, 1e300)}
	}
}

func (c *sparseChange) clear() {
	for _, cells := range c.vectors() {
		for i := range cells {
			cells[i].sum = 0
		}
	}
}

func (c *sparseChange) vectors() [][]cell { return append([][]cell{c.total}, c.own...) }

func (c *sparseChange) entries(v *Variable) ([]int32, []float64) {
	if v.Column.Dense() {
		return c.every, v.Column.Values
	}
	return v.Column.Indices, v.Column.Values
}

func (c *sparseChange) move(v *Variable, change float64) {
	own, total := c.own[v.Output], c.total
	indices, values := c.entries(v)
	values = values[:len(indices)]
	if total == nil {
		for e, i := range indices {
			own[i].sum += change * values[e] * own[i].factor
		}
		return
	}
	total = total[:len(own)]
	for e, i := range indices {
		weighted := change * values[e] * own[i].factor
		own[i].sum += weighted
		total[i].sum += weighted * total[i].factor
	}
}

func (c *sparseChange) slope(v *Variable) (sum float64) {
	own, total := c.own[v.Output], c.total
	indices, values := c.entries(v)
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

func (c *sparseChange) add(multiple float64, other slopeChange) {
	mine := c.vectors()
	for k, cells := range other.(*sparseChange).vectors() {
		for i, theirs := range cells {
			mine[k][i].sum += multiple * theirs.sum
		}
	}
}

// Scores sets dst to the change that the last model's steps make in the scores, without
// reading the columns. It cannot, and reports false, if there are several outputs or a row has no curvature.
func (s *Solver) Scores(dst []float64) bool {
	const least = 1e-100 // below it, HXd may have underflowed
	if s.curvature.P != nil || !(slices.Min(s.curvature.H[0]) > least) {
		return false
	}
	switch c := s.current.(type) {
	case *denseChange:
		copy(dst, c.own.Row(0))
	case *sparseChange:
		for i, own := range c.own[0] {
			dst[i] = own.sum
		}
	}
	for i, h := range s.curvature.H[0] {
		dst[i] /= h
	}
	return true
}

// begin works out the slope change of the variables' steps, in the layout that suits their columns.
func (s *Solver) begin(variables []*Variable, c Curvature) {
	_, sparse := s.current.(*sparseChange)
	switch {
	case c.explicit():
		s.current, s.trial = &matrixChange{}, &matrixChange{}
	case !sparse && !allDense(variables):
		s.current, s.trial = &sparseChange{}, &sparseChange{}
	case s.current == nil:
		s.current, s.trial = &denseChange{}, &denseChange{}
	}
	s.curvature, s.unmoved = c, true
	s.current.start(c)
	s.trial.start(c)
	for _, v := range variables {
		if v.Step != 0 {
			s.current.move(s.read(v), v.Step)
			s.unmoved = false
		}
	}
}

// sumOver keeps four sums, so that the additions do not form one chain of dependencies.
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
