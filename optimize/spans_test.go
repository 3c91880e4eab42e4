package optimize_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// blocks is a mean of 12 terms ½‖x − t‖² on one pair of coordinates each, plus a ridge.
// Its batches list their coordinates one by one, or as spans.
func blocks(spans bool) (optimize.Problem, optimize.Batching) {
	const terms, ridge = 12, 0.1
	add := func(some []int, x, grad []float64) (f float64) {
		for _, t := range some {
			for j := 2 * (t % 3); j < 2*(t%3)+2; j++ {
				miss := x[j] - float64(t+j)
				f, grad[j] = f+miss*miss/2/float64(len(some)), grad[j]+miss/float64(len(some))
			}
		}
		return f
	}
	whole := func(x, grad []float64) (f float64) {
		for j, v := range x {
			f, grad[j] = f+ridge*v*v/2, ridge*v
		}
		return f + add([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, x, grad)
	}
	p := optimize.Func(func(x, grad []float64) (float64, error) { return whole(x, grad), nil })
	p.Terms, p.Sample = terms, func([]int) optimize.Problem { return p }
	var batch []int
	s := &optimize.SparseTerms{Ridge: slices.Repeat([]float64{ridge}, 6)}
	s.Load = func(some []int) (touched []int) {
		for _, t := range some {
			if batch = some; spans {
				touched = append(touched, t%3)
			} else {
				touched = append(touched, 2*(t%3), 2*(t%3)+1)
			}
		}
		slices.Sort(touched)
		return slices.Compact(touched)
	}
	s.Gradient = func(grad, x []float64) error {
		clear(grad)
		add(batch, x, grad)
		return nil
	}
	if spans {
		s.Spans = []int{0, 2, 4, 6}
		s.Value = func(x []float64) (float64, error) { return float64(float32(whole(x, make([]float64, 6)))), nil }
	}
	return p, optimize.Batching{Step: 0.1, BatchSize: 2, Epochs: 5, Sparse: func(context.Context) (*optimize.SparseTerms, error) { return s, nil }}
}

func TestSpansAndAnApproximateValueChangeNoResult(t *testing.T) {
	for _, name := range []string{"adam", "sgd", "svrg"} {
		var runs []optimize.Result
		for _, spans := range []bool{false, true} {
			p, batching := blocks(spans)
			method, _ := optimize.Named(name, optimize.Tuning{Batching: batching, Average: true})
			run, err := optimize.Minimize(t.Context(), p, make([]float64, 6), method, optimize.Settings{})
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, run)
		}
		alike := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }
		if !slices.EqualFunc(runs[0].X, runs[1].X, alike) || !alike(runs[0].F, runs[1].F) || runs[0].X[5] == 0 {
			t.Errorf("%s: %v at %v, but with spans %v at %v", name, runs[0].F, runs[0].X, runs[1].F, runs[1].X)
		}
	}
}
