package linear

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

var ln3 = math.Log(3)

func TestEightThroughEverySolver(t *testing.T) {
	rows, y := eight(alone)
	each(t, solvers, func(t *testing.T, solver Solver) {
		t.Helper()
		m := fit(t, Data{X: dense(rows), Y: y}, 0, Options{Family: Logistic, Solver: solver}).Model
		near(t, "slope and intercept", append(m.Coef[0], m.InterceptAtZero()...), []float64{2 * ln3, -ln3}, 1e-12)

		none := must(matrix.NewDense[float64](4, 0, nil))
		m = fit(t, Data{X: none, Y: y[:4]}, 1, Options{Family: Logistic, Solver: solver}).Model
		near(t, "the intercept alone", m.Intercept, []float64{-ln3}, 1e-12)
	})
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, unit := range []struct{ shift, scale float64 }{{0, 1e200}, {0, 1e-200}, {1.7e12, 1}, {-3e200, 1e195}} {
		rows, y := eight(func(x float64) []float64 { return []float64{unit.shift + unit.scale*x} })
		for _, x := range []matrix.Matrix{dense(rows), sparse(rows)} {
			_, cols := x.Dims()
			for _, l2 := range []float64{0, 1e-14} {
				o := Options{Family: Logistic, Standardize: slices.Repeat([]bool{true}, cols), Settings: optimize.Settings{Tol: 1e-20}}
				got := must(fit(t, Data{X: x, Y: y}, l2, o).Model.Predict(t.Context(), matrix.Select(x, []int{0, 7}), nil))
				near(t, "probabilities", got, []float64{0.75, 0.25, 0.25, 0.75}, 1e-9)
			}
		}
	}
}

func TestAConstantColumn(t *testing.T) {
	rows, y := eight(func(x float64) []float64 { return []float64{x, 0.1} })
	d := Data{X: dense(rows), Y: y}
	for _, l2 := range []float64{0, 1e-3} {
		if got := fit(t, d, l2, Options{Family: Logistic}).Model.Coef[0][1]; got != 0 {
			t.Errorf("beside an intercept its coefficient is %v", got)
		}
	}
	near(t, "in place of an intercept", fit(t, d, 0, Options{Family: Logistic, NoIntercept: true}).Model.Coef[0], []float64{2 * ln3, -10 * ln3}, 1e-12)

	// It has no spread to be penalised by, so it is as free as an intercept.
	with := fit(t, d, 0.1, Options{Family: Logistic, Standardize: []bool{true, true}})
	without := fit(t, d, 0.1, Options{Family: Logistic, Standardize: []bool{true, true}, NoIntercept: true})
	near(t, "standardised", []float64{without.Objective}, []float64{with.Objective}, 1e-9)
}

func TestClosedForms(t *testing.T) {
	x := dense([][]float64{{0}, {0}, {1}, {1}})
	exact := optimize.Settings{Tol: optimize.RoundingFloor}

	// Ridge on one column: the covariance over the variance plus the penalty.
	m := fit(t, Data{X: x, Y: []float64{1e12 + 1, 1e12 + 3, 1e12 + 6, 1e12 + 10}}, 0.5, Options{Family: LeastSquares, Settings: exact}).Model
	near(t, "ridge", m.Coef[0], []float64{1.5 / (0.25 + 0.5)}, 1e-13)

	// Poisson rates: each group's events over its exposure.
	exposure := []float64{math.Log(1), math.Log(3), math.Log(2), math.Log(2)}
	m = fit(t, Data{X: x, Y: []float64{0, 2, 5, 7}, Offsets: exposure}, 0, Options{Family: Poisson}).Model
	near(t, "rates", must(m.Predict(t.Context(), x, nil)), []float64{0.5, 0.5, 3, 3}, 1e-12)

	// Softmax: each group's shares.
	groups := dense([][]float64{{0}, {0}, {0}, {1}, {1}, {1}})
	m = fit(t, Data{X: groups, Y: []float64{0, 1, 2, 0, 1, 2}, Weights: []float64{1, 2, 5, 3, 3, 2}}, 0, Options{Family: Softmax}).Model
	near(t, "shares", must(m.PredictRow([]float64{0}, 0)), []float64{0.125, 0.25, 0.625}, 1e-12)
}

func TestAPolynomialKeepsItsDigits(t *testing.T) {
	var rows [][]float64
	var y []float64
	for x := range 21 {
		row, sum := []float64{}, 1.0
		for power := 1.0; power <= 7; power++ {
			row = append(row, math.Pow(float64(x), power))
			sum += row[len(row)-1]
		}
		rows, y = append(rows, row), append(y, sum)
	}
	m := fit(t, Data{X: dense(rows), Y: y}, 0, Options{Family: LeastSquares}).Model
	near(t, "coefficients", append(m.Coef[0], m.InterceptAtZero()...), slices.Repeat([]float64{1}, 8), 1e-5)
}

func TestARepeatedColumnIsAliased(t *testing.T) {
	rows, y := eight(func(x float64) []float64 { return []float64{x, 1 - 3*x} })
	result := fit(t, Data{X: dense(rows), Y: y}, 0, Options{Family: Logistic})
	near(t, "coefficients", result.Model.Coef[0], []float64{2 * ln3, 0}, 1e-12)
	if !slices.Equal(result.Aliased, []int{1}) {
		t.Errorf("aliased: %v", result.Aliased)
	}
}

func TestSeparationIsFoundAndBlamed(t *testing.T) {
	rare := func(family Family, n int, target float64) Data {
		rows, y := simulate(rand.New(rand.NewPCG(6, 6)), family, n, 2)
		for i := range rows {
			if rows[i] = append(rows[i], 0); i >= n-2 {
				rows[i][2], y[i] = 1, target
			}
		}
		return Data{X: dense(rows), Y: y}
	}
	// Newton's first step takes these rows straight to certainty.
	rareEvent := rare(Logistic, 20_000, 1)
	clear(rareEvent.Y[20 : 20_000-2])
	rows, y := eight(func(x float64) []float64 { return []float64{x, 0} })

	for name, c := range map[string]struct {
		family Family
		data   Data
		blamed []int
	}{
		"complete":     {Logistic, Data{X: dense([][]float64{{-2}, {-1}, {1}, {2}}), Y: []float64{0, 0, 1, 1}}, []int{0}},
		"with a tie":   {Logistic, Data{X: dense([][]float64{{1}, {2}, {3}, {3}, {4}}), Y: []float64{0, 0, 0, 1, 1}}, []int{0}},
		"eight":        {Logistic, Data{X: dense(append(rows, []float64{0, 1}, []float64{1, 1})), Y: append(y, 1, 1)}, []int{1}},
		"a rare event": {Logistic, rareEvent, []int{2}},
		"softmax":      {Softmax, rare(Softmax, 300, 1), []int{2}},
		"poisson":      {Poisson, rare(Poisson, 300, 0), []int{2}},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, solvers, func(t *testing.T, solver Solver) {
				t.Helper()
				result, err := Fit(t.Context(), c.data, 0, Options{Family: c.family, Solver: solver, Settings: optimize.Settings{Tol: 1e-3}})
				if !errors.Is(err, optimize.ErrNotConverged) || result.Status != Separated || !slices.Equal(result.Separating, c.blamed) {
					t.Errorf("got %s blaming %v: %v", result.Status, result.Separating, err)
				}
				fit(t, c.data, 1e-9, Options{Family: c.family, Solver: solver}) // any penalty gives it an optimum
			})
		})
	}
}

func TestAFarRowIsNotSeparation(t *testing.T) {
	rows, y := eight(alone)
	for _, far := range []float64{50, 1e3, 1e5} {
		m := fit(t, Data{X: dense(append(rows, alone(far))), Y: append(y, 1)}, 0, Options{Family: Logistic}).Model
		near(t, "slope", m.Coef[0], []float64{2 * ln3}, 1e-7)
	}
}

func TestWeightsAreRepeatsAndZeroIsAbsence(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(7, 7)), family, 60, 3)
		weights, repeats := make([]float64, len(y)), []int{}
		for i := range weights {
			weights[i] = float64((i + 1) % 5)
			repeats = append(repeats, slices.Repeat([]int{i}, (i+1)%5)...)
		}
		rows[4][0], rows[9][1], y[14] = 1e300, math.Inf(1), -7.5
		d, o := Data{X: dense(rows), Y: y}, Options{Family: family, Standardize: []bool{true, true, true}, Settings: optimize.Settings{Tol: 1e-20}}
		repeated := fit(t, d.Select(repeats), 0.05, o)
		d.Weights = weights
		near(t, "coefficients", slices.Concat(fit(t, d, 0.05, o).Model.Coef...), slices.Concat(repeated.Model.Coef...), 1e-9)
	})
}

func TestMissingCellsTakeTheirColumnsMean(t *testing.T) {
	nan := math.NaN()
	y, weights := []float64{1, 2, 4, 3, 9}, []float64{3, 1, 1, 2, 1}
	gaps := [][]float64{{nan, 1e9 + 1, nan}, {0, 1e9, nan}, {6, nan, nan}, {3, 1e9 + 2, nan}, {nan, 1e9, nan}}
	filled := [][]float64{{3, 1e9 + 1, 0}, {0, 1e9, 0}, {6, 1e9 + 1, 0}, {3, 1e9 + 2, 0}, {3, 1e9, 0}}
	for _, store := range []func([][]float64) matrix.Matrix{dense, sparse} {
		got := fit(t, Data{X: store(gaps), Y: y, Weights: weights}, 0.1, Options{Family: LeastSquares, Impute: true}).Model
		want := fit(t, Data{X: store(filled), Y: y, Weights: weights}, 0.1, Options{Family: LeastSquares}).Model
		near(t, "predictions", must(got.Predict(t.Context(), store(gaps), nil)), must(want.Predict(t.Context(), store(filled), nil)), 1e-9)
	}
}

func TestAHeldOutCellChangesNothing(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(8, 8)), Logistic, 100, 4)
	rows[20][1] = math.NaN()
	training := make([]int, 90)
	for i := range training {
		training[i] = i + 10
	}
	for _, store := range []func([][]float64) matrix.Matrix{dense, sparse} {
		var models []*Model
		for _, rows[0][1] = range []float64{1, 1e6} {
			models = append(models, fit(t, Data{X: store(rows), Y: y}.Select(training), 0.01, Options{Family: Logistic, Impute: true}).Model)
		}
		if !reflect.DeepEqual(models[0], models[1]) {
			t.Errorf("%v became %v", models[0], models[1])
		}
	}
}

func TestEveryPointOfAPathMatchesAColdFit(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(9, 9)), Softmax, 100, 6)
	clear(y)
	copy(y, []float64{1, 1, 1, 1, 1, 1, 1, 2, 2, 2})
	d := Data{X: dense(rows), Y: y}
	each(t, solvers, func(t *testing.T, solver Solver) {
		t.Helper()
		o := Options{Family: Softmax, Solver: solver}
		path := must(NewFitter(t.Context(), d, o))
		for l2 := 100.0; l2 > 1e-12; l2 /= 10 {
			if warm, cold := must(path.Fit(t.Context(), l2)), fit(t, d, l2, o); math.Abs(warm.Objective/cold.Objective-1) > 1e-9 {
				t.Errorf("at %g: %v warm and %v cold", l2, warm.Objective, cold.Objective)
			}
		}
	})
}

// awkward has a timestamp, cents beside millions, and one-hot groups with rare levels.
func awkward(rng *rand.Rand, family Family, n int) ([][]float64, []float64) {
	rows, y := simulate(rng, family, n, 3)
	for i, row := range rows {
		rows[i] = []float64{1.7e12 + 3e10*row[0], 0.01 * row[1], 1e6 * row[2]}
		for range 3 {
			levels := make([]float64, 20)
			levels[min(int(2.5*rng.ExpFloat64()), 19)] = 1
			rows[i] = append(rows[i], levels...)
		}
	}
	return rows, y
}

func TestRawColumnsAndRareLevelsConvergeUnderATinyPenalty(t *testing.T) {
	skipIfShort(t)
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := awkward(rand.New(rand.NewPCG(10, 10)), family, 4000)
		want := fit(t, Data{X: dense(rows), Y: y}, 1e-8, Options{Family: family, Solver: Newton}).Objective
		for _, x := range []matrix.Matrix{dense(rows), sparse(rows)} {
			result := fit(t, Data{X: x, Y: y}, 1e-8, Options{Family: family})
			if math.Abs(result.Objective/want-1) > 1e-9 || result.Iterations > 200 {
				t.Errorf("%T: %v after %d iterations, want %v", x, result.Objective, result.Iterations, want)
			}
		}
	})
}

func TestTheAnswerDoesNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rows, y := simulate(rand.New(rand.NewPCG(11, 11)), Softmax, 6000, 40)
	var models []*Model
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		models = append(models, fit(t, Data{X: dense(rows), Y: y}, 1e-4, Options{Family: Softmax, Solver: LBFGS}).Model)
	}
	if !reflect.DeepEqual(models[0], models[1]) {
		t.Error("the models differ")
	}
}

func TestAnUnfinishedFitSaysSoAndKeepsItsModel(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(12, 12)), Logistic, 200, 3)
	d := Data{X: dense(rows), Y: y}
	best := fit(t, d, 1e-3, Options{Family: Logistic}).Objective

	result, err := Fit(t.Context(), d, 1e-3, Options{Family: Logistic, Settings: optimize.Settings{MaxIterations: 1}})
	if !errors.Is(err, optimize.ErrNotConverged) || result.Status != optimize.Limit || result.Gap < 1-best/result.Objective || result.Model == nil {
		t.Errorf("at the limit: %+v, %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	result, err = Fit(ctx, d, 1e-3, Options{Family: Logistic, Settings: optimize.Settings{Trace: func(optimize.Result) { cancel() }}})
	if !errors.Is(err, context.Canceled) || result.Status != optimize.Interrupted || result.Model == nil {
		t.Errorf("when cancelled: %+v, %v", result, err)
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	x, y := dense([][]float64{{1}, {2}, {3}}), []float64{0, 1, 1}
	for says, c := range map[string]struct {
		data   Data
		family Family
	}{
		"no features":           {Data{Y: y}, Logistic},
		"3 rows and 2 targets":  {Data{X: x, Y: y[:2]}, Logistic},
		"3 rows and 1 weights":  {Data{X: x, Y: y, Weights: y[:1]}, Logistic},
		"row 1: the weight":     {Data{X: x, Y: y, Weights: []float64{1, -1, 1}}, Logistic},
		"no rows":               {Data{X: x, Y: y, Weights: []float64{0, 0, 0}}, Logistic},
		"row 2: the offset":     {Data{X: x, Y: y, Offsets: []float64{0, 0, math.NaN()}}, Poisson},
		"takes no offset":       {Data{X: x, Y: y, Offsets: y}, Softmax},
		"0 or 1":                {Data{X: x, Y: []float64{-1, 1, 1}}, Logistic},
		"class 1 has no rows":   {Data{X: x, Y: []float64{0, 2, 2}}, Softmax},
		"cannot be negative":    {Data{X: x, Y: []float64{0, -2, 2}}, Poisson},
		"every target is zero":  {Data{X: x, Y: []float64{0, 0, 0}}, Poisson},
		"squares vanish":        {Data{X: x, Y: []float64{0, 1e-200, 0}}, LeastSquares},
		"row 2, column 0: NaN":  {Data{X: dense([][]float64{{1}, {2}, {math.NaN()}}), Y: y, Weights: []float64{0, 1, 1}}, LeastSquares},
		"row 0, column 0: +Inf": {Data{X: sparse([][]float64{{math.Inf(1)}, {2}, {0}}), Y: y}, Logistic},
		`no model "probit"`:     {Data{X: x, Y: y}, "probit"},
	} {
		if result, err := Fit(t.Context(), c.data, 1, Options{Family: c.family}); err == nil || !strings.Contains(err.Error(), says) || result.Model != nil {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
