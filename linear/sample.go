package linear

import (
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// An effort says how carefully to estimate Gram matrices.
type effort struct {
	rows  float64 // in each, on average
	rough bool    // in float32
}

var exactly = effort{rows: math.Inf(1)}

// terms are several Gram matrices of the same rows under different weights.
type terms struct {
	count int
	// weigh sets b.Z to each row's weights in the terms from first on.
	weigh func(b design.Batch, state design.Mat, first int)
}

// outputTerms has a term for each output, weighted by its curvature.
func (p *point) outputTerms() terms {
	if p.outputs == 1 {
		return terms{1, func(b design.Batch, state design.Mat, _ int) { p.loss.Curvature(b, state) }}
	}
	return terms{p.outputs, func(b design.Batch, state design.Mat, first int) {
		if b.Z.Cols == p.outputs {
			p.loss.Curvature(b, state)
			return
		}
		for i, weight := range p.weights[b.First:b.End] {
			prob := state.Row(i)[first]
			b.Z.Data[i] = weight * prob * (1 - prob)
		}
	}}
}

// pairTerms has a term for each pair of classes, weighted by their probabilities' product.
func (p *point) pairTerms(pairs []classPair) terms {
	return terms{len(pairs), func(b design.Batch, state design.Mat, first int) {
		for i, weight := range p.weights[b.First:b.End] {
			prob, row := state.Row(i), b.Z.Row(i)
			for t, pair := range pairs[first : first+len(row)] {
				row[t] = weight * prob[pair.a] * prob[pair.b]
			}
		}
	}}
}

// grams estimates each term's Gram matrix.
func (p *point) grams(t terms, e effort) ([]design.Mat, error) {
	if _, err := p.states(); err != nil {
		return nil, err
	}
	var samples []design.Sample
	if e.rows < float64(p.design.AllRows()) {
		var err error
		if samples, err = p.sample(t, e.rows); err != nil {
			return nil, err
		}
	}
	return p.design.Grams(p.ctx, t.count, func(term int) (design.Sample, error) {
		if samples != nil {
			return samples[term], nil
		}
		return p.everyRow(t, term)
	}, e.rough)
}

// everyRow weighs one term at a time, since all of them together might not fit in memory.
func (p *point) everyRow(t terms, term int) (design.Sample, error) {
	all := design.Sample{Rows: make([]int, p.design.Rows()), Weights: make([]float64, p.design.Rows())}
	_, _, err := p.sweep(design.Pass{Outputs: 1}, func(b design.Batch, state design.Mat) {
		t.weigh(b, state, term)
		for i, weight := range b.Z.Data {
			all.Rows[b.First+i], all.Weights[b.First+i] = b.First+i, weight
		}
	})
	return all, err
}

// sample draws about so many rows for each term, weighted to make its estimate
// unbiased. A row's chance is in proportion to its weight in the term times its
// leverage: by weight alone, the few rows that have a rare column would be missed.
func (p *point) sample(t terms, rows float64) ([]design.Sample, error) {
	rates, err := p.samplingRates(t, rows)
	if err != nil {
		return nil, err
	}
	type draw struct {
		row, term int
		weight    float64
	}
	var (
		lock    sync.Mutex
		batches [][]draw
		first   = p.design.Share().First // so that the same rows are drawn on any number of ranks
	)
	_, _, err = p.sweep(design.Pass{Outputs: t.count}, func(b design.Batch, state design.Mat) {
		t.weigh(b, state, 0)
		var draws []draw
		for row := b.First; row < b.End; row++ {
			// One random number serves all of a row's terms: each is drawn if
			// its chance carries the running sum past a whole number.
			sum, leverage := uniform(p.seed, first+row), p.leverage[row]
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
	for _, draws := range batches {
		if p.ctx.Err() != nil {
			break
		}
		for _, d := range draws {
			samples[d.term].Add(d.row, d.weight)
		}
	}
	return samples, err
}

// samplingRates returns each term's chance for a unit of weight times leverage.
// Terms share the rows by the roots of their sizes, a mean between equal
// relative errors and equal absolute ones.
func (p *point) samplingRates(t terms, rows float64) ([]float64, error) {
	if err := p.findLeverage(); err != nil {
		return nil, err
	}
	_, rates, err := p.sweep(design.Pass{Outputs: t.count, Totals: t.count}, func(b design.Batch, state design.Mat) {
		t.weigh(b, state, 0)
		kernel.AddMulT(kernel.Wrap(t.count, 1, b.Totals), b.Z, kernel.Wrap(b.Z.Rows, 1, p.leverage[b.First:]))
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
	return rates, err
}

// findLeverage takes each row's leverage to be Σ xⱼ²/Hⱼⱼ, with the baseline's Hessian.
func (p *point) findLeverage() error {
	if p.leverage != nil {
		return nil
	}
	leverage := make([]float64, p.design.Rows())
	_, _, err := p.design.Sweep(p.ctx, design.Pass{Outputs: 1, Coef: p.freedom(p.penalty), Squared: true, Visit: func(b design.Batch) {
		copy(leverage[b.First:], b.Z.Data)
	}})
	if err == nil {
		p.leverage = leverage
	}
	return err
}

// freedom returns the share of each column's curvature, at the baseline, that is not its penalty's.
func (o *objective) freedom(penalties []float64) []float64 {
	shares := make([]float64, len(penalties))
	for j, penalty := range penalties {
		shares[j] = o.base.Curvature / (o.base.Curvature + penalty)
	}
	return shares
}

// uniform is a row's random number in [0, 1), from the SplitMix64 finaliser, so
// that it does not depend on which goroutine asks.
func uniform(seed uint64, row int) float64 {
	z := seed + uint64(row+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64(int64((z^z>>31)>>11)) / (1 << 53)
}
