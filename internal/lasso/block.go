package lasso

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
)

// A block is the variables of one output.
type block struct {
	output    int
	variables []*Variable
	// hessian is estimated from a sample of the rows. It only proposes steps: slopes and the test of descent are exact.
	hessian kernel.Mat[float64]
	heavy   []heavyRow

	free      []int               // the places of the free variables
	factor    kernel.Mat[float64] // see [block.factorFree]
	couplings []coupling
}

// A sample is some of the rows, with their values in a block's columns.
type sample struct {
	rows    []sampledRow
	entries []entry
}

type sampledRow struct {
	curvature  float64 // divided by its chance of being drawn; zero if it was not
	start, end int     // of its entries
}

var samples = sync.Pool{New: func() any { return new(sample) }}

func zeroed[T any](memory []T, size int) []T { return append(memory[:0], make([]T, size)...) }

// draw is systematic sampling, in which a row's chance is in proportion to its share of the Hessian's diagonal.
// Most rows are clearly of another class, and have next to no curvature in this one.
func (s *sample) draw(b *block, c Curvature) {
	const heavy, fewestRows = 0.05, 4000
	certain := min(heavy, float64(len(b.variables))/fewestRows) // the share from which a row is always kept
	s.rows = zeroed(s.rows, c.rows())
	for _, v := range b.variables {
		inverse := 1 / (v.Curvature + v.L2)
		for e, x := range v.Column.Values {
			row := &s.rows[v.Column.Index(e)]
			row.curvature += x * x * inverse
			row.end++
		}
	}
	due, size := 0.5, 0
	for i, row := range s.rows {
		h := c.H[b.output][i] * (1 - c.P[b.output][i])
		share := h * row.curvature
		chance := min(share/certain, 1)
		if share >= heavy {
			b.heavy = append(b.heavy, heavyRow{row: i, share: share})
		}
		s.rows[i] = sampledRow{start: size, end: size}
		due += chance
		if due >= 1 || chance == 1 {
			s.rows[i].curvature, due, size = h/chance, due-1, size+row.end
		}
	}
	s.entries = zeroed(s.entries, size)
}

func (b *block) estimateHessian(ctx context.Context, c Curvature) {
	n := len(b.variables)
	b.hessian, b.heavy = kernel.Wrap(n, n, zeroed(b.hessian.Data, n*n)), nil
	if n == 1 {
		b.hessian.Data[0] = b.variables[0].Curvature + b.variables[0].L2
	}
	if n <= 1 || ctx.Err() != nil {
		return
	}
	s := samples.Get().(*sample)
	defer samples.Put(s)
	s.draw(b, c)
	for at := 0; at < n && ctx.Err() == nil; at++ {
		v, sums := b.variables[at], b.hessian.Row(at)
		for e, x := range v.Column.Values {
			if row := &s.rows[v.Column.Index(e)]; row.curvature != 0 {
				s.entries[row.end] = entry{member: int32(at), value: x}
				row.end++
				weighted := x * row.curvature
				for _, other := range s.entries[row.start:row.end] {
					sums[other.member] += weighted * other.value
				}
			}
		}
		sums[at] = (max(sums[at], v.Curvature) + v.L2) * (1 + 1e-9) // positive definite even if columns are equal
		for before, sum := range sums[:at] {
			b.hessian.Row(before)[at] = sum
		}
	}
	for at, h := range b.heavy {
		b.heavy[at].entries = slices.Clone(s.entries[s.rows[h.row].start:s.rows[h.row].end])
	}
}

// solve runs coordinate descent on the estimated Hessian, from the present steps and their slopes, and returns new steps.
func (b *block) solve(ctx context.Context, slopes []float64) []float64 {
	const maxSweeps, reduction = 30, 1e-3
	steps, first := stepsOf(b.variables), 0.0
	for sweeps := 0; sweeps < maxSweeps && ctx.Err() == nil; sweeps++ {
		gain := 0.0
		for at, v := range b.variables {
			if math.Abs(v.Violation(steps[at], slopes[at])) <= v.Tol/4 {
				continue
			}
			row := b.hessian.Row(at)
			best := v.Minimizer(steps[at], slopes[at], row[at])
			change := best - steps[at]
			kernel.Axpy(change, row, slopes)
			steps[at], gain = best, gain+change*change*row[at]
		}
		if first = max(first, gain); gain <= reduction*first {
			break
		}
	}
	return steps
}
