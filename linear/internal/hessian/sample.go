package hessian

import (
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// An Effort says how carefully to estimate Gram matrices.
type Effort struct {
	Rows   float64 // in each, on average
	Single bool    // in single precision
}

// Exactly takes every row, in double precision.
var Exactly = Effort{Rows: math.Inf(1)}

// terms are several Gram matrices of the same rows under different weights.
type terms struct {
	count int
	// weigh sets b.Z to each row's weights in the terms from first on.
	weigh func(b design.Batch, state design.Mat, first int)
}

// pairTerms has a term for each pair of classes, weighted by their probabilities' product.
func (p atPoint) pairTerms(pairs []classPair) terms {
	return terms{len(pairs), func(b design.Batch, state design.Mat, first int) {
		for i, weight := range p.Weights[b.First:b.End] {
			prob, row := state.Row(i), b.Z.Row(i)
			for t, pair := range pairs[first : first+len(row)] {
				row[t] = weight * prob[pair.a] * prob[pair.b]
			}
		}
	}}
}

// grams estimates each term's Gram matrix.
func (p atPoint) grams(t terms, e Effort) []design.Mat {
	if e.Rows < float64(p.Design.AllRows()) {
		samples := p.sample(t, e.Rows)
		return p.Design.Grams(p.Ctx, t.count, func(term int) design.Sample { return samples[term] }, e.Single)
	}
	p.State()                                // once, before the terms are weighed side by side
	sample := func(term int) design.Sample { // one term at a time, since all of them together might not fit in memory
		return design.EveryRow(p.PerRow(1, func(b design.Batch, state design.Mat) { t.weigh(b, state, term) }))
	}
	return p.Design.Grams(p.Ctx, t.count, sample, e.Single)
}

// sample draws about so many rows for each term, weighted to make its estimate
// unbiased. A row's chance is in proportion to its weight in the term times its
// leverage: by weight alone, the few rows that have a rare column would be missed.
func (p atPoint) sample(t terms, rows float64) []design.Sample {
	leverages := p.leverages()
	rates := p.samplingRates(t, leverages, rows)
	type draw struct {
		row, term int
		weight    float64
	}
	var (
		lock    sync.Mutex
		batches [][]draw
	)
	p.Sweep(design.Pass{Outputs: t.count}, func(b design.Batch, state design.Mat) {
		t.weigh(b, state, 0)
		var draws []draw
		for row := b.First; row < b.End; row++ {
			// One random number serves all of a row's terms: each is drawn if
			// its chance carries the running sum past a whole number.
			sum, leverage := p.Design.Uniform(p.Seed, row), leverages[row]
			for term, weight := range b.Z.Row(row - b.First) {
				chance := weight * leverage * rates[term]
				if sum += chance; sum >= 1 {
					sum -= math.Floor(sum)
					draws = append(draws, draw{row, term, weight / min(chance, 1)})
				}
			}
		}
		if draws != nil {
			lock.Lock()
			defer lock.Unlock()
			batches = append(batches, draws)
		}
	})
	slices.SortFunc(batches, func(a, b []draw) int { return a[0].row - b[0].row })
	samples := make([]design.Sample, t.count)
	for at := 0; at < len(batches) && p.Ctx.Err() == nil; at++ {
		for _, d := range batches[at] {
			samples[d.term].Add(d.row, d.weight)
		}
	}
	return samples
}

// samplingRates returns each term's chance for a unit of weight times leverage.
// Terms share the rows by the roots of their sizes, a mean between equal
// relative errors and equal absolute ones.
func (p atPoint) samplingRates(t terms, leverages []float64, rows float64) []float64 {
	_, rates := p.Sweep(design.Pass{Outputs: t.count, Totals: t.count}, func(b design.Batch, state design.Mat) {
		t.weigh(b, state, 0)
		kernel.AddMulT(kernel.Wrap(t.count, 1, b.Totals), b.Z, kernel.Wrap(b.Z.Rows, 1, leverages[b.First:]))
	})
	roots := 0.0
	for _, size := range rates {
		roots += math.Sqrt(size)
	}
	for term, size := range rates {
		rates[term] = 0
		if size > 1e-200 {
			rates[term] = rows * float64(t.count) / (roots * math.Sqrt(size))
		}
	}
	return rates
}

// leverages takes each row's leverage to be Σ xⱼ²/Hⱼⱼ, with the baseline's Hessian.
func (p atPoint) leverages() []float64 {
	if p.leverage != nil {
		return p.leverage
	}
	leverage := make([]float64, p.Design.Rows())
	p.Design.Sweep(p.Ctx, design.Pass{Outputs: 1, Coef: shrinkage(p.Objective), Squared: true, Visit: func(b design.Batch) {
		copy(leverage[b.First:], b.Z.Data)
	}})
	if p.Ctx.Err() == nil {
		p.leverage = leverage
	}
	return leverage
}
