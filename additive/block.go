package additive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/spd"
)

// A term is a basis with its coefficients, whose prior is normal.
type term struct {
	*basis
	coef     []float64 // size × outputs
	variance float64
	freedom  float64 // its effective degrees of freedom, over all the outputs
}

// A block is some terms whose part of the Hessian is kept whole, for each output. The curvature
// between two blocks or two outputs is left out.
type block struct {
	terms     []*term
	size      int
	diagonal  bool // the matrices are single rows, which hold their diagonals
	curvature *curvature
	grams     []design.Mat // of the loss, under that
	factors   []design.Mat
}

// These bound the side of the joint block, with one output. A search forms it often, and the final fit once.
const searchBlock, finalBlock = 500, 4000

// partition puts terms in one block for as long as that stays within a size. Each of the rest gets its own.
// Lines come first, since they are the most alike, and the levels of codes last.
func partition(terms []*term, most int) []*block {
	outputs := len(terms[0].coef)
	most = max(int(float64(most)/math.Sqrt(float64(outputs))), min(most, 100))
	order := func(t *term) int { return int(kernel.Bit(t.group > lineGroup) + kernel.Bit(t.group == codeGroup)) }
	blocks := []*block{{}}
	for _, t := range slices.SortedStableFunc(slices.Values(terms), func(a, b *term) int { return order(a) - order(b) }) {
		if joint := blocks[0]; t.group != wordGroup && joint.size+t.size <= most {
			joint.terms, joint.size = append(joint.terms, t), joint.size+t.size
		} else {
			blocks = append(blocks, alone(t))
		}
	}
	return blocks
}

func alone(t *term) *block {
	return &block{terms: []*term{t}, size: t.size, diagonal: t.hasDiagonalGram()}
}

// form finds the Gram matrices.
func (b *block) form(ctx context.Context, c *curvature) {
	b.curvature, b.grams = c, make([]design.Mat, len(c.byOutput))
	starts := []int{0}
	for at, t := range b.terms {
		starts = append(starts, starts[at]+t.size)
	}
	for k := range b.grams {
		if b.diagonal {
			b.grams[k] = kernel.Wrap(1, b.size, c.diagonal(b.terms[0].basis, k))
			continue
		}
		b.grams[k] = kernel.NewMat[float64](b.size, b.size)
		kernel.Parallel(ctx, len(b.terms), func(i int) {
			for j := i; j < len(b.terms) && ctx.Err() == nil; j++ {
				part := c.gram(b.terms[i].basis, b.terms[j].basis, k, b.size <= searchBlock || i == j)
				for row := range part.Rows {
					copy(b.grams[k].Row(starts[i] + row)[starts[j]:], part.Row(row))
				}
			}
		})
	}
}

// factor adds each term's ridge to the Gram matrices, and factors them. A coefficient that is held is pinned.
func (b *block) factor(ctx context.Context, ridge func(*term) float64, held func(t *term, at int) bool) error {
	b.factors = make([]design.Mat, len(b.grams))
	outputs, errs := len(b.grams), make([]error, len(b.grams))
	kernel.Parallel(ctx, outputs, func(k int) {
		h, j := b.grams[k], 0
		h.Data = slices.Clone(h.Data)
		for _, t := range b.terms {
			for at := range t.size {
				entry := &h.Data[j]
				if !b.diagonal {
					entry = &h.Row(j)[j]
				}
				if *entry += ridge(t); held != nil && held(t, at*outputs+k) {
					*entry *= 1e30
				}
				j++
			}
		}
		if b.factors[k] = h; !b.diagonal && !kernel.Cholesky(ctx, h) {
			errs[k] = cmp.Or(ctx.Err(), spd.ErrNotFinite)
		}
	})
	return cmp.Or(errs...)
}

// solve multiplies by the block's inverse, in place. It is given a part of the vector for each term.
func (b *block) solve(parts [][]float64) {
	outputs := len(b.factors)
	own := make([]float64, 0, b.size)
	for k, factor := range b.factors {
		own = own[:0]
		for _, part := range parts {
			for at := k; at < len(part); at += outputs {
				own = append(own, part[at])
			}
		}
		if b.diagonal {
			floats.Div(own, factor.Data)
		} else {
			kernel.CholeskySolve(factor, own)
		}
		rest := own
		for _, part := range parts {
			for at := k; at < len(part); at += outputs {
				part[at], rest = rest[0], rest[1:]
			}
		}
	}
}

// countFreedom sets each term's degrees of freedom: its coefficients, less the share of each that its ridge determines.
func (b *block) countFreedom(ctx context.Context, ridge func(*term) float64) {
	for _, t := range b.terms {
		t.freedom = 0
	}
	for _, factor := range b.factors {
		inverse := lists.Map(factor.Data[:b.size], func(h float64) float64 { return 1 / h })
		if !b.diagonal {
			inverse = kernel.CholeskyInverseDiagonal(ctx, factor)
		}
		for _, t := range b.terms {
			t.freedom += max(float64(t.size)-ridge(t)*floats.Sum(inverse[:t.size]), 0)
			inverse = inverse[t.size:]
		}
	}
	for _, t := range b.terms { // softmax is flat in one direction, which the blocks of single outputs do not see
		t.freedom *= max(float64(len(b.factors)-1), 1) / float64(len(b.factors))
	}
}

// logDeterminant is that of the Schur complement of the block's last coefficients, over their ridge, summed over the outputs.
func (b *block) logDeterminant(last int, ridge float64) (sum float64) {
	for _, factor := range b.factors {
		for j := b.size - last; j < b.size; j++ {
			pivot := factor.Data[j]
			if !b.diagonal {
				pivot = factor.Row(j)[j] * factor.Row(j)[j]
			}
			sum += math.Log(pivot / ridge)
		}
	}
	return sum
}
