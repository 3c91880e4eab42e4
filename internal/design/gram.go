package design

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A Sample is some rows of a design, each with a weight that is not negative.
type Sample struct {
	Rows    []int
	Weights []float64
}

// EveryRow returns the sample of all the rows, under their weights.
func EveryRow(weights []float64) Sample { return Sample{lists.UpTo(len(weights)), weights} }

// Add appends a row.
func (s *Sample) Add(row int, weight float64) {
	s.Rows, s.Weights = append(s.Rows, row), append(s.Weights, weight)
}

// SingleError bounds the error in a Gram matrix of single precision, relative to its diagonal.
const SingleError = 1e-6

// Gram returns a matrix whose upper triangle is Σ weight·xxᵀ over the sample.
// In single precision it is formed twice as fast. Like [Design.Sweep] it stops early if ctx ends.
func (d *Design) Gram(ctx context.Context, s Sample, single bool) Mat {
	return d.Grams(ctx, 1, func(int) Sample { return s }, single)[0]
}

// Grams is [Design.Gram] for so many samples, which it asks for concurrently. They share one all-reduce.
func (d *Design) Grams(ctx context.Context, count int, sample func(int) Sample, single bool) []Mat {
	grams, rows := make([]Mat, count), make([]float64, count)
	kernel.Parallel(ctx, count, func(k int) {
		if ctx.Err() != nil {
			grams[k] = kernel.NewMat[float64](d.Width(), d.Width())
			return
		}
		s := sample(k)
		grams[k], rows[k] = d.gramHere(ctx, s, single), float64(len(s.Rows))
	})
	triangles := [][]float64{rows}
	for _, gram := range grams {
		for j := range gram.Rows {
			triangles = append(triangles, gram.Row(j)[j:])
		}
	}
	d.AllReduce(triangles...)
	for _, n := range rows {
		d.formed.Add(int64(n * d.GramCost(single)))
	}
	return grams
}

func (d *Design) gramHere(ctx context.Context, s Sample, single bool) Mat {
	width := d.Width()
	// Weights of any size must fit float32 once rooted and multiplied.
	unit := math.SmallestNonzeroFloat64
	for _, weight := range s.Weights {
		unit = max(unit, weight)
	}
	job := job{rows: len(s.Rows), step: 2048, sums: width * width, cost: float64(len(s.Rows)) * d.GramCost(single)}
	sum := d.reduceHere(ctx, job, func(w *worker, first, end int, sum []float64) {
		w.rows, w.buffer = resize(w.rows, end-first), resize(w.buffer, end-first)
		for i := range w.rows {
			w.rows[i], w.buffer[i] = d.rows[s.Rows[first+i]], math.Sqrt(s.Weights[first+i]/unit)
		}
		w.addGram(ctx, kernel.Wrap(width, width, sum), w.rows, w.buffer, single)
	})
	kernel.Scale(unit, sum)
	return kernel.Wrap(width, width, sum)
}
