package lasso

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Curvature is the loss's Hessian in each row's scores. With one output, row i
// has H[0][i]. With several it is softmax's: entry (k, c) is H[k][i]·(δₖ_c − P[c][i]).
type Curvature struct {
	H, P [][]float64
	// Matrix may stand in for those. It is XᵀHX, with a row for each variable's ID, and that row is the variable's column.
	Matrix kernel.Mat[float64]
	// Constant says that it is the same in every call, so a factor can be kept.
	Constant bool
}

func (c Curvature) explicit() bool { return c.H == nil }

// rows is the length of a column.
func (c Curvature) rows() int {
	if c.explicit() {
		return c.Matrix.Rows
	}
	return len(c.H[0])
}

// Measure returns the variable's column times the rows' slopes, and its own entry in XᵀHX.
func (c Curvature) Measure(v *Variable, slopes []float64) (slope, curvature float64) {
	h, values := c.H[v.Output], v.Column.Values
	switch {
	case c.P != nil:
		p := c.P[v.Output]
		for e, x := range values {
			i := v.Column.Index(e)
			slope, curvature = slope+x*slopes[i], curvature+x*x*h[i]*(1-p[i])
		}
	case v.Column.Dense():
		var buffer [512]float64
		for first := 0; first < len(values); first += len(buffer) {
			x := values[first:min(first+len(buffer), len(values))]
			kernel.Times(buffer[:len(x)], x, h[first:first+len(x)])
			curvature += kernel.Dot(buffer[:len(x)], x)
		}
		slope = kernel.Dot(values, slopes)
	default:
		for e, i := range v.Column.Indices {
			x := values[e]
			slope, curvature = slope+x*slopes[i], curvature+x*x*h[i]
		}
	}
	return slope, curvature
}

// fillByColumns sets h's columns from known on, above the diagonal, to the members' XᵀHX.
func (s *Solver) fillByColumns(ctx context.Context, h kernel.Mat[float64], known int) {
	members := s.factor.members
	for col := known; col < len(members) && ctx.Err() == nil; col++ {
		s.trial.clear()
		s.trial.move(s.read(members[col]), 1)
		for row, v := range members[:col] {
			h.Row(row)[col] = s.trial.slope(s.read(v))
		}
	}
}

// fillFromMatrix is fillByColumns for an explicit Hessian.
func (s *Solver) fillFromMatrix(h kernel.Mat[float64], known int) {
	members := s.factor.members
	ids := lists.Map(members, func(v *Variable) int { return v.ID })
	for row, v := range members {
		dst := h.Row(row)
		for col := max(known, row); col < len(ids); col++ {
			dst[col] = v.Column.Values[ids[col]]
		}
	}
}

// cachedValues is how many values stay in the second-level cache while the members' columns stream through it.
const cachedValues = 1 << 15

// fillByVectors is fillByColumns for a few dense columns of one output. It reads each member once, with no copy.
func (s *Solver) fillByVectors(ctx context.Context, h kernel.Mat[float64], known int) {
	members, n := s.factor.members, s.curvature.rows()
	joining := members[known:]
	s.scratch = slices.Grow(s.scratch[:0], len(joining)*n)
	weighted := kernel.Wrap(len(joining), n, s.scratch[:len(joining)*n])
	for at, v := range joining {
		kernel.Times(weighted.Row(at), v.Column.Values, s.curvature.H[0])
	}
	s.inBatches(ctx, members, func(first int, columns [][]float64) {
		kernel.Dots(h.Slice(first, first+len(columns), known, len(members)), columns, weighted)
	})
}

// inBatches reads the dense columns of some variables, a few at a time.
func (s *Solver) inBatches(ctx context.Context, variables []*Variable, visit func(first int, columns [][]float64)) {
	var batch [16][]float64
	for first := 0; first < len(variables) && ctx.Err() == nil; first += len(batch) {
		columns := batch[:0]
		for _, v := range variables[first:min(first+len(batch), len(variables))] {
			columns = append(columns, s.read(v).Column.Values)
		}
		visit(first, columns)
	}
}

// fillByProducts is fillByColumns for dense columns, as products of matrices.
func (s *Solver) fillByProducts(ctx context.Context, h kernel.Mat[float64], known int) {
	const depth, height = 256, 48 // of a block, in the data's rows and in members
	members, c := s.factor.members, s.curvature
	joining, n := members[known:], len(c.H[0])
	byOutput := make([][]int, len(c.H))
	for row, v := range members {
		byOutput[v.Output] = append(byOutput[v.Output], row)
		clear(h.Row(row)[known:])
		s.read(v)
	}
	left, right := kernel.NewMat[float64](height, depth), kernel.NewMat[float64](depth, len(joining))
	product := kernel.NewMat[float64](height, len(joining))
	for first := 0; first < n; first += depth {
		end := min(first+depth, n)
		for output, rows := range byOutput {
			if len(rows) > 0 {
				c.hessianTimesColumns(right, joining, output, first, end)
			}
			for some := range slices.Chunk(rows, height) {
				if ctx.Err() != nil {
					return
				}
				for at, row := range some {
					copy(left.Row(at), members[row].Column.Values[first:end])
				}
				from := max(some[0]-known, 0) // the columns before it are below the diagonal
				block := product.Slice(0, len(some), from, len(joining))
				kernel.Mul(block, left.Slice(0, len(some), 0, end-first), right.Slice(0, end-first, from, len(joining)))
				for at, row := range some {
					kernel.Axpy(1, block.Row(at), h.Row(row)[known+from:])
				}
			}
		}
	}
}

// hessianTimesColumns sets dst to rows first to end of HX, for one output and the columns X of some dense variables.
func (c Curvature) hessianTimesColumns(dst kernel.Mat[float64], variables []*Variable, output, first, end int) {
	for col, v := range variables {
		h, own := c.H[v.Output][first:end], 0.0
		if v.Output == output {
			own = 1
		}
		for i, x := range v.Column.Values[first:end] {
			share := own
			if c.P != nil {
				share -= c.P[output][first+i]
			}
			dst.Data[i*dst.Stride+col] = x * h[i] * share
		}
	}
}

// An entry is a member's value in some row.
type entry struct {
	member, output int32
	value          float64
}

// fillByRows is fillByColumns for sparse columns. It multiplies only the values that share a row.
func (s *Solver) fillByRows(ctx context.Context, h kernel.Mat[float64], known int) {
	members, c := s.factor.members, s.curvature
	rows := make([][]entry, c.rows()) // the values of the new members that come after this one
	for at := len(members) - 1; at >= 0 && ctx.Err() == nil; at-- {
		v, sums := s.read(members[at]), h.Row(at)
		clear(sums[known:])
		for e, value := range v.Column.Values {
			i := v.Column.Index(e)
			weighted := value * c.H[v.Output][i]
			for _, other := range rows[i] {
				if int(other.output) == v.Output {
					sums[other.member] += weighted * other.value
				}
				if c.P != nil {
					sums[other.member] -= weighted * other.value * c.P[other.output][i]
				}
			}
			if at >= known {
				rows[i] = append(rows[i], entry{int32(at), int32(v.Output), value})
			}
		}
	}
}
