package optimize_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/optimize"
)

type diary struct {
	from   *optimize.State
	states []*optimize.State
}

func (d *diary) Last() *optimize.State    { return d.from }
func (d *diary) Record(s *optimize.State) { d.states = append(d.states, s) }

// scatter is the mean of log cosh distances to some points, each of which is a term.
func scatter(points [][]float64) optimize.Problem {
	p := optimize.Func(func(x, grad []float64) (f float64, _ error) {
		for _, point := range points {
			for j, center := range point {
				d := (x[j] - center) * float64(j+1)
				f += math.Log(math.Cosh(d)) / float64(len(points))
				grad[j] += math.Tanh(d) * float64(j+1) / float64(len(points))
			}
		}
		return f, nil
	})
	p.Terms, p.Sample = len(points), func(terms []int) optimize.Problem {
		var some [][]float64
		for _, i := range terms {
			some = append(some, points[i])
		}
		return scatter(some)
	}
	return p
}

func TestARunResumesFromAnyIteration(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 2)), make([][]float64, 50)
	for i := range points {
		points[i] = []float64{random.NormFloat64(), 1 + random.NormFloat64(), random.Float64()}
	}
	run := func(name string, d *diary) (optimize.Result, error) {
		method, _ := optimize.Named(name, optimize.Tuning{Batching: optimize.Batching{BatchSize: 8, Epochs: 6}, Average: true})
		s := optimize.Settings{Journal: d, Seed: 3}
		if name == "adam" { // best in the middle of the run
			s.Validate = func(x []float64) (float64, error) { return math.Abs(x[0] - 1), nil }
		}
		return optimize.Minimize(context.Background(), scatter(points), []float64{3, -2, 2}, method, s)
	}
	for name, tolerance := range map[string]float64{"sgd": 0, "adam": 0, "svrg": 0, "lbfgs": 1e-7, "newton-cg": 1e-7} {
		whole := new(diary)
		want, err := run(name, whole)
		if err != nil || len(whole.states) != want.Iterations+1 {
			t.Fatalf("%s recorded %d states in %d iterations: %v", name, len(whole.states), want.Iterations, err)
		}
		for i, state := range whole.states {
			rest := &diary{from: state}
			got, err := run(name, rest)
			same := slices.EqualFunc(got.X, want.X, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
			if err != nil || !same || got.Status != want.Status || rest.states[0].Iterations != i || !slices.Equal(rest.states[0].X, state.X) {
				t.Errorf("%s from iteration %d: got %+v, want %+v: %v", name, i, got, want, err)
			}
			if tolerance == 0 && (got.Iterations != want.Iterations || math.Abs(got.Passes-want.Passes) > 1e-9) {
				t.Errorf("%s from iteration %d: got the account %+v, want %+v", name, i, got, want)
			}
		}
	}

	sgd := new(diary)
	if _, err := run("sgd", sgd); err != nil {
		t.Fatal(err)
	}
	for says, state := range map[string]*optimize.State{"not this method's": sgd.states[2], "has 1 coordinates": {X: []float64{1}}} {
		if _, err := run("adam", &diary{from: state}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
