// Package hessian forms the Hessian of a linear model, or an estimate of it that fits a budget, and solves with it.
package hessian

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
)

// A Cache keeps the parts of a Hessian that do not change from point to point. It serves one design and loss.
type Cache struct {
	Seed uint64 // for sampling rows

	fixedGram design.Mat // the loss's exact Hessian once it has been formed, if that is the same at every point
	whitened  whitened

	leverage    []float64      // of each row, found on first use
	leverageFor *glm.Objective // at a penalty near this one's
}

// atPoint is the Hessian at a point.
type atPoint struct {
	*glm.Point
	*Cache
}

// Planner returns the planner for an objective.
func (c *Cache) Planner(o *glm.Objective) Planner { return Planner{o, c} }

// Begin prepares for a fit under a new penalty. Leverages cost a pass, so it keeps them if the penalty is near
// their own, or shrinks every column about as much.
func (c *Cache) Begin(o *glm.Objective) {
	const near = 300 // a ratio of penalties
	last := c.leverageFor
	if last != nil && o.Ridge > last.Ridge/near && o.Ridge < last.Ridge*near {
		return
	}
	alike := func(a, b float64) bool { return math.Abs(a-b) < 0.5 }
	if last == nil || c.leverage == nil || !slices.EqualFunc(shrinkage(last), shrinkage(o), alike) {
		c.leverage, c.leverageFor = nil, o
	}
}

// End frees what is as large as the data, since folds take turns and need not all hold it.
func (c *Cache) End() { c.whitened = whitened{} }

// shrinkage returns the factor by which the L2 penalty shrinks each column's coefficient, at the baseline.
func shrinkage(o *glm.Objective) []float64 {
	return lists.Map(o.L2, func(l2 float64) float64 { return o.Base.Curvature / (o.Base.Curvature + l2) })
}

// The Hessian is made of Gram matrices. With one output it is Σ ℓ″·xxᵀ. For
// softmax it is a sum over the pairs of classes,
//
//	Σ (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ Σᵢ pᵢₐ·pᵢ_b·xᵢxᵢᵀ,
//
// in which nothing cancels, and which stays positive however rows are sampled.

type classPair struct{ a, b int }

func classPairs(classes int) (pairs []classPair) {
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			pairs = append(pairs, classPair{a, b})
		}
	}
	return pairs
}

// Dense returns the upper triangle of the Hessian at p, row after row.
func (c *Cache) Dense(p *glm.Point) ([]float64, error) {
	return atPoint{p, c}.wholeHessian(Exactly).Data, p.Ctx.Err()
}

// wholeHessian returns the upper triangle of the Hessian, estimated with so much effort.
func (p atPoint) wholeHessian(e Effort) design.Mat {
	if p.Outputs == 1 {
		return p.diagonalBlocks(e)[0]
	}
	pairs := classPairs(p.Outputs)
	grams := p.grams(p.pairTerms(pairs), e)
	h := kernel.NewMat[float64](p.Variables(), p.Variables())
	for i := 0; i < len(pairs) && p.Ctx.Err() == nil; i++ {
		addPair(h, p.Outputs, pairs[i], grams[i])
	}
	p.regularize(h, p.Outputs, e.Single)
	liftFlat(h, p.Outputs)
	return h
}

// addPair adds (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ gram to h's upper triangle.
func addPair(h design.Mat, classes int, pair classPair, gram design.Mat) {
	for i := range gram.Rows {
		rowA, rowB := h.Row(i*classes+pair.a), h.Row(i*classes+pair.b)
		for j := i; j < gram.Cols; j++ {
			v, a, b := gram.Row(i)[j], j*classes+pair.a, j*classes+pair.b
			rowA[a] += v
			rowB[b] += v
			rowA[b] -= v
			rowB[a] -= v
		}
	}
}

// liftFlat gives curvature to the directions that move a feature's coefficient
// alike in every class, along which the loss is flat. No gradient has a part
// along them, so Newton's step stays the same and the matrix can be factored.
func liftFlat(h design.Mat, classes int) {
	for first := 0; first < h.Rows; first += classes {
		block := h.Slice(first, first+classes, first, first+classes)
		least := math.Inf(1)
		for k := range classes {
			least = min(least, block.Row(k)[k])
		}
		for k := range classes {
			for at := range block.Row(k) {
				block.Row(k)[at] += least / float64(classes)
			}
		}
	}
}

// regularize adds the penalty to the diagonal of h, which has so many outputs.
func (p atPoint) regularize(h design.Mat, outputs int, single bool) {
	for at := range h.Rows {
		diagonal := &h.Row(at)[at]
		if single {
			*diagonal *= 1 + design.SingleError
		}
		*diagonal += p.L2[at/outputs]
	}
}

// diagonalBlocks returns each output's own part of the Hessian, estimated with so much effort.
func (p atPoint) diagonalBlocks(e Effort) []design.Mat {
	blocks := []design.Mat{p.fixedGram}
	if p.fixedGram.Data == nil {
		blocks = p.grams(terms{p.Outputs, p.Curvature}, e)
		if p.Base.Quadratic && e == Exactly && p.Ctx.Err() == nil {
			p.fixedGram = blocks[0]
		}
	}
	if p.fixedGram.Data != nil {
		blocks[0].Data = slices.Clone(blocks[0].Data)
	}
	for _, block := range blocks {
		p.regularize(block, 1, e.Single)
	}
	return blocks
}
