package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// uneven ends each rank's share, as a part of the rows. One is empty, and one has a single row.
var uneven = []float64{0.6, 0.6, 0.6034, 1}

// onRanks runs a job on the shares of the data, and returns rank 0's answer if all got the very same.
func onRanks[T any](t *testing.T, data Data, job func(ctx context.Context, share Data) (T, error)) (T, error) {
	t.Helper()
	answers, errs := make([]T, len(uneven)), make([]error, len(uneven))
	if err := cluster.Run(len(uneven), func(g *cluster.Group) error {
		var rows []int
		for row := range data.Y {
			if slices.IndexFunc(uneven, func(end float64) bool { return float64(row) < end*float64(len(data.Y)) }) == g.Rank() {
				rows = append(rows, row)
			}
		}
		share := data.Select(rows)
		share.Ranks = g
		ctx, stop := g.Watch(t.Context())
		defer stop()
		answers[g.Rank()], errs[g.Rank()] = job(ctx, share)
		return nil
	}); err != nil {
		t.Fatal(err, errs)
	}
	for rank := range uneven {
		if !reflect.DeepEqual(answers[rank], answers[0]) || fmt.Sprint(errs[rank]) != fmt.Sprint(errs[0]) {
			t.Fatalf("rank %d got %+v, %v, and rank 0 got %+v, %v", rank, answers[rank], errs[rank], answers[0], errs[0])
		}
	}
	return answers[0], errs[0]
}

func fitter(p Penalty, o Options) func(context.Context, Data) (Result, error) {
	return func(ctx context.Context, data Data) (Result, error) {
		f, err := NewFitter(ctx, data, o)
		if err != nil {
			return Result{}, err
		}
		return f.FitPenalty(ctx, p)
	}
}

// sortedData is in the order of its targets, so that most ranks lack a class.
func sortedData(family Family, store func([][]float64) matrix.Matrix, n, cols int) Data {
	rng := rand.New(rand.NewPCG(8, 8))
	rows, y := simulate(rng, family, n, cols)
	data, order := Data{X: store(rows), Y: y}, rng.Perm(n)
	for range y {
		if data.Weights = append(data.Weights, float64(rng.IntN(4))); family != Softmax {
			data.Offsets = append(data.Offsets, rng.Float64()/4)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(math.Round(4*y[a]) - math.Round(4*y[b])) })
	return data.Select(order)
}

func checkAsAlone(t *testing.T, data Data, p Penalty, o Options) (shared, whole Result) {
	t.Helper()
	whole, wholeErr := fitter(p, o)(t.Context(), data)
	shared, err := onRanks(t, data, fitter(p, o))
	if shared.Status != whole.Status || (err == nil) != (wholeErr == nil) || math.Abs(shared.Objective/whole.Objective-1) > 2e-9 {
		t.Errorf("under %+v the ranks got %s, %.12g, %v, and one process %s, %.12g, %v", p, shared.Status, shared.Objective, err, whole.Status, whole.Objective, wholeErr)
	}
	return shared, whole
}

func TestRanksReachTheSameOptimum(t *testing.T) {
	each(t, Families(), func(t *testing.T, family Family) {
		t.Helper()
		for _, store := range []func([][]float64) matrix.Matrix{dense, sparse} {
			for _, p := range []Penalty{{}, {L2: 1e-3}, {L1: 5e-3}, {L1: 5e-3, L2: 1e-2}} {
				shared, _ := checkAsAlone(t, sortedData(family, store, 300, 6), p, Options{Family: family})
				if shared.Status != optimize.Converged || shared.Gap > 1e-9 || p.L1 > 0 && shared.Solver != OWLQN {
					t.Errorf("under %+v, %s ended %s with a gap of %g", p, shared.Solver, shared.Status, shared.Gap)
				}
			}
		}
	})
}

func TestEverySolverTakesTheSameStepsAcrossRanksOrIsRefused(t *testing.T) {
	each(t, Solvers()[1:], func(t *testing.T, solver Solver) {
		t.Helper()
		for _, store := range []func([][]float64) matrix.Matrix{dense, sparse} {
			data := sortedData(Softmax, store, 300, 5)
			o := Options{Family: Softmax, Solver: solver, Settings: optimize.Settings{MaxIterations: 3}}
			o.Tuning.Share = 0.3
			if solver == CD || solver == DualCD || solver == ProxNewton {
				if _, err := onRanks(t, data, fitter(Penalty{L2: 1e-2}, o)); err == nil || !strings.Contains(err.Error(), "across ranks") {
					t.Errorf("got %v", err)
				}
				continue
			}
			if shared, whole := checkAsAlone(t, data, Penalty{L2: 1e-2}, o); math.Abs(shared.Passes/whole.Passes-1) > 0.2 {
				t.Errorf("the ranks count %v passes, and one process %v", shared.Passes, whole.Passes)
			}
		}
	})
}

func TestRanksSampleTheSameRowsForThePreconditioner(t *testing.T) {
	data := sortedData(Softmax, dense, 3000, 60)
	precondition := func(ctx context.Context, data Data) ([]float64, error) {
		f := must(NewFitter(ctx, data, Options{Family: Softmax}))
		o := f.problem(Penalty{L2: 1e-3}, f.work)
		p := must(o.At(ctx, f.start))
		solve, err := o.hessians.Solver(p, hessian.Plan{Shape: hessian.Blocks, Effort: hessian.Effort{Rows: 400}})
		solve(p.Grad)
		return p.Grad, err
	}
	shared, whole := must(onRanks(t, data, precondition)), must(precondition(t.Context(), data))
	for j := range whole {
		if math.Abs(shared[j]-whole[j]) > 1e-9 {
			t.Fatalf("coordinate %d is %v across ranks and %v alone", j, shared[j], whole[j])
		}
	}
}

func TestAnEvaluationAndAProductAreOneAllReduceEach(t *testing.T) {
	const cols, classes = 6, 4
	sent := must(onRanks(t, sortedData(Softmax, dense, 300, cols), func(ctx context.Context, share Data) ([2]int, error) {
		f := must(must(NewFitter(ctx, share, Options{Family: Softmax})).Function(1e-3))
		before := share.Ranks.Traffic()
		at := must(f.Problem.At(ctx, f.Start))
		err := at.Hessian(make([]float64, len(f.Start)), at.Grad)
		after := share.Ranks.Traffic()
		return [2]int{after.Sums + after.Gathers - before.Sums - before.Gathers, after.Bytes - before.Bytes}, err
	}))
	if want := [2]int{2, 2*8*(cols+1)*classes + 24 + 16}; sent != want {
		t.Errorf("calls and bytes are %v, not %v", sent, want)
	}
}

func TestSharesMayBeStoredDifferently(t *testing.T) {
	data := sortedData(Logistic, sparse, 300, 6)
	for _, solver := range []Solver{LBFGS, SGD} {
		fit := fitter(Penalty{L2: 1e-3}, Options{Family: Logistic, Solver: solver, Settings: optimize.Settings{MaxIterations: 20}})
		whole, _ := fit(t.Context(), data)
		shared, _ := onRanks(t, data, func(ctx context.Context, share Data) (Result, error) {
			if rows, cols := share.X.Dims(); share.Ranks.Rank() > 0 {
				values := make([]float64, rows*cols)
				for i := range rows {
					share.X.Row(i, func(j int, value float64) { values[i*cols+j] = value })
				}
				share.X = must(matrix.NewDense(rows, cols, values))
			}
			return fit(ctx, share)
		})
		if !(math.Abs(shared.Objective/whole.Objective-1) < 1e-9) {
			t.Errorf("%s got %v across ranks and %v alone", solver, shared.Objective, whole.Objective)
		}
	}
}

func TestRanksAgreeOnFillsDeltaBoundsAndErrors(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(2, 2)), LeastSquares, 300, 4)
	data := Data{X: dense(rows), Y: y}
	infer := func(ctx context.Context, data Data) (*Inference, error) {
		o := Options{Family: LeastSquares}
		return Infer(ctx, data, o, must(Fit(ctx, data, 0, o)))
	}
	shared, whole := must(onRanks(t, data, infer)), must(infer(t.Context(), data))
	for j, want := range slices.Concat(whole.StdErr[0], whole.Robust[0], []float64{whole.NullDeviance, whole.Observations}) {
		if got := slices.Concat(shared.StdErr[0], shared.Robust[0], []float64{shared.NullDeviance, shared.Observations})[j]; math.Abs(got/want-1) > 1e-9 {
			t.Errorf("figure %d of the inference is %v, not %v", j, got, want)
		}
	}
	checkAsAlone(t, data, Penalty{L2: 1e-3}, Options{Family: LeastSquares, Lower: make([]float64, 4), Factors: []float64{0, 1, 1, 1}})

	for i := range 181 { // all that the first three ranks have of a column
		rows[i][0], rows[i/2][1] = math.NaN(), math.NaN()
	}
	data.X = dense(rows)
	if shared, whole := checkAsAlone(t, data, Penalty{L2: 1e-3}, Options{Family: Huber, Impute: true}); math.Abs(shared.Delta/whole.Delta-1) > 1e-9 {
		t.Errorf("δ is %v across ranks and %v alone", shared.Delta, whole.Delta)
	}
}

func TestTroubleOnOneRankIsEveryones(t *testing.T) {
	for want, spoil := range map[string]func(row []float64, y *float64){
		"not a number":   func(row []float64, _ *float64) { row[1] = math.Inf(1) },
		"lies so far":    func(row []float64, _ *float64) { row[1] = 1e15 },
		"targets are 0":  func(_ []float64, y *float64) { *y = 3 },
		"grow without e": func(row []float64, _ *float64) { row[3] = 1 },
	} {
		rows, y := simulate(rand.New(rand.NewPCG(3, 3)), Logistic, 300, 4)
		for _, row := range rows {
			row[3] = 0
		}
		spoil(rows[250], &y[250])
		if _, err := onRanks(t, Data{X: dense(rows), Y: y}, fitter(Penalty{}, Options{Family: Logistic})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOneRanksInterruptionStopsAllAtOneIteration(t *testing.T) {
	result, err := onRanks(t, sortedData(Softmax, dense, 300, 6), func(ctx context.Context, share Data) (Result, error) {
		own, cancel := context.WithCancel(ctx)
		defer cancel()
		ctx, stop := share.Ranks.Watch(own)
		defer stop()
		return Fit(ctx, share, 1e-3, Options{Family: Softmax, Solver: "gd", Settings: optimize.Settings{Trace: func(r optimize.Result) {
			if r.Iterations == 3 && share.Ranks.Rank() == 2 {
				cancel()
			}
		}}})
	})
	if !errors.Is(err, context.Canceled) || result.Status != optimize.Interrupted || result.Iterations != 3 || result.Model == nil {
		t.Errorf("got %s after %d iterations, and %v", result.Status, result.Iterations, err)
	}
}
