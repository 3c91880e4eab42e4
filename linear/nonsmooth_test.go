package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

func fitUnder(t *testing.T, d Data, p Penalty, o Options) Result {
	t.Helper()
	result, err := must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), p)
	if err != nil {
		t.Fatalf("%+v, after %d iterations of %s, with gap %g: %v", p, result.Iterations, result.Solver, result.Gap, err)
	}
	return result
}

// randomElastic adds to [randomProblem] a penalty, and at times factors and bounds.
func randomElastic(rng *rand.Rand, family Family, n int) (Data, Penalty, Options) {
	d, o := randomProblem(rng, family, n)
	if family == Huber {
		o.Delta = 0.5
	}
	_, cols := d.X.Dims()
	draw := func(choices ...float64) []float64 {
		values := make([]float64, cols)
		for j := range values {
			values[j] = choices[rng.IntN(len(choices))]
		}
		return values
	}
	if rng.IntN(2) == 0 {
		o.Factors = draw(0, 1, 3)
	}
	if rng.IntN(2) == 0 {
		o.Lower, o.Upper = draw(math.Inf(-1), -0.1, 0), draw(math.Inf(1), 0.1, 0, 1e9)
	}
	return d, []Penalty{{L1: 0.03}, {L1: 1e-4}, {L1: 0.01, L2: 0.1}, {L1: 0.01, L2: 1e-12}, {L2: 0.01}, {}}[rng.IntN(6)], o
}

// plainElastic is [plainObjective] for every option, and +Inf outside the bounds.
func plainElastic(m *Model, d Data, p Penalty, o Options) float64 {
	sum := plainMean(m, d, func(z []float64, y float64) float64 {
		switch r := math.Abs(z[0] - y); {
		case o.Family == SVM:
			return math.Pow(max(0, 1-(2*y-1)*z[0]), 2)
		case o.Family == Huber && r > o.Delta:
			return o.Delta * (r - o.Delta/2)
		}
		return plainLoss(m.Family, z, y)
	})
	for _, list := range m.Coef {
		for j, w := range list {
			if o.Lower != nil && (w < o.Lower[j] || w > o.Upper[j]) {
				return math.Inf(1)
			}
			penalty := p.L1*math.Abs(w) + p.L2/2*w*w
			if o.Factors != nil {
				penalty *= o.Factors[j]
			}
			sum += penalty
		}
	}
	return sum
}

func TestEverySolverMinimisesTheElasticObjective(t *testing.T) {
	each(t, Families(), func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(11, 11))
		for trial := range 60 {
			d, p, o := randomElastic(rng, family, 120)
			o.Solver = []Solver{Auto, "fista", ProxNewton, "owlqn", Auto, "orthant-newton"}[trial%6]
			result := fitUnder(t, d, p, o)
			value := plainElastic(result.Model, d, p, o)
			near(t, "objective", []float64{result.Objective}, []float64{value}, 1e-13)
			for _, list := range result.Model.Coef {
				for j, w := range list {
					for _, list[j] = range []float64{w - 1e-4, 0, w + 1e-4} {
						if gain := 1 - plainElastic(result.Model, d, p, o)/value; gain > result.Gap+1e-14 || result.Gap > 1e-9 {
							t.Fatalf("trial %d: a step gains %g, and the gap is %g", trial, gain, result.Gap)
						}
					}
					list[j] = w
				}
			}
		}
	})
}

// astray returns a point within the bounds that keeps half of best's zeros, and its L1 penalty.
func astray(rng *rand.Rand, e *problem, best []float64, distance float64) (x []float64, norm float64) {
	x = moved(best, 1, randomVector(rng, len(best), distance))
	for id := range x {
		if best[id] == 0 && rng.IntN(2) == 0 {
			x[id] = 0
		}
		x[id] = e.Term(id/e.Outputs).Land(0, x[id])
		norm += e.L1(id/e.Outputs) * math.Abs(x[id])
	}
	return x, norm
}

func TestTheElasticGapIsNeverLessThanTheTruth(t *testing.T) {
	each(t, smoothFamilies(), func(t *testing.T, family Family) {
		t.Helper()
		rng, tight := rand.New(rand.NewPCG(12, 12)), 0
		const trials = 60
		for range trials {
			d, p, o := randomElastic(rng, family, 120)
			o.Solver, o.Settings.Tol = ProxNewton, 1e-14
			f := must(NewFitter(t.Context(), d, o))
			best, e := must(f.FitPenalty(t.Context(), p)), f.problem(p, f.work)
			for _, distance := range []float64{1, 0.1, 1e-2, 1e-5} {
				x, norm := astray(rng, e, f.start, distance)
				at := must(e.At(t.Context(), x))
				byGradient := proof.BySlopes(at).Gap
				byNewton, truth := must(e.workingSets().Prove(at, 1e-15)), at.F+norm-best.Objective
				if !(min(byNewton, byGradient) >= truth*(1-1e-12)-1e-14) {
					t.Errorf("at distance %g the gap is %g, and the bounds are %g and %g", distance, truth, byNewton, byGradient)
				}
				if distance == 1e-5 && byNewton <= 3*truth+1e-14 {
					tight++
				}
			}
		}
		if tight < trials*9/10 {
			t.Errorf("only %d of %d bounds near the optimum were tight", tight, trials)
		}
	})
}

func TestTheGapClosesInRawUnits(t *testing.T) {
	each(t, Families(), func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(13, 13))
		for trial := range 12 {
			d, _, _ := randomElastic(rng, family, 200)
			rows := make([][]float64, len(d.Y))
			for i, y := range d.Y {
				start := 1.7e12 + 1e9*(rng.NormFloat64()+y)
				rows[i] = []float64{start, start + 1e5*rng.NormFloat64(), 1e-7 * (y + rng.NormFloat64()), 5e4 * rng.NormFloat64(), float64(i % 2), float64(1 - i%2), 7}
			}
			d.X = []func([][]float64) matrix.Matrix{dense, sparse}[trial%2](rows)
			result := fitUnder(t, d, Penalty{L1: []float64{1e-2, 1e-5, 1e-9}[trial%3]}, Options{Family: family})
			if result.Gap > 1e-9 || result.Iterations > 10 {
				t.Errorf("trial %d: gap %g after %d iterations", trial, result.Gap, result.Iterations)
			}
		}
	})
}

func TestAHeavyL1LeavesTheInterceptAlone(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(14, 14)), Logistic, 10_000, 3)
	clear(y)
	copy(y, []float64{1, 1, 1, 1, 1})
	result := fitUnder(t, Data{X: dense(rows), Y: y}, Penalty{L1: 1}, Options{Family: Logistic})
	near(t, "intercept", result.Model.InterceptAtZero(), []float64{math.Log(5.0 / 9995)}, 1e-12)
	if near(t, "coefficients", result.Model.Coef[0], make([]float64, 3), 0); result.Iterations > 3 {
		t.Errorf("it took %d iterations", result.Iterations)
	}
}

func TestThePathStartsWhereTheFirstFeatureEnters(t *testing.T) {
	a, b, c := []float64{1, 2}, []float64{2, 0}, []float64{4, 1}
	for _, d := range []Data{
		{X: dense([][]float64{a, b, c}), Y: []float64{1, 2, 6}, Weights: []float64{3, 1, 2}},
		{X: dense([][]float64{a, a, a, b, c, c}), Y: []float64{1, 1, 1, 2, 6, 6}},
	} {
		largest, _, err := must(NewFitter(t.Context(), d, Options{Family: LeastSquares})).LargestL1(t.Context())
		near(t, "largest", []float64{must(largest, err)}, []float64{109.0 / 36}, 1e-14)
	}
	each(t, smoothFamilies(), func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(15, 15))
		for range 10 {
			d, _, o := randomElastic(rng, family, 100)
			f := must(NewFitter(t.Context(), d, o))
			largest, _, err := f.LargestL1(t.Context())
			entered := func(l1 float64) bool {
				for _, list := range must(f.FitPenalty(t.Context(), Penalty{L1: l1})).Model.Coef {
					for j, w := range list {
						if w != 0 && f.factor(j) > 0 {
							return true
						}
					}
				}
				return false
			}
			if entered(must(largest, err)) || largest != 1 && !entered(0.99*largest) {
				t.Errorf("the first feature does not enter at %g", largest)
			}
		}
	})
}

func TestEveryPointOfAnL1PathMatchesAColdFit(t *testing.T) {
	rng := rand.New(rand.NewPCG(16, 16))
	rows, _ := simulate(rng, Softmax, 100, 8)
	y := slices.Concat(make([]float64, 90), slices.Repeat([]float64{1}, 7), slices.Repeat([]float64{2}, 3))
	for _, x := range []matrix.Matrix{dense(rows), sparse(rows)} {
		d, o := Data{X: x, Y: y}, Options{Family: Softmax}
		path := must(NewFitter(t.Context(), d, o))
		for l1 := 0.1; l1 > 1e-9; l1 /= 4 {
			warm, cold := must(path.FitPenalty(t.Context(), Penalty{L1: l1})), fitUnder(t, d, Penalty{L1: l1}, o)
			if math.Abs(warm.Objective/cold.Objective-1) > 1e-9 {
				t.Errorf("at %g the path has %v and a cold fit %v", l1, warm.Objective, cold.Objective)
			}
		}
	}
}

// single is [dense] in float32.
func single(rows [][]float64) matrix.Matrix {
	var values []float32
	for _, value := range slices.Concat(rows...) {
		values = append(values, float32(value))
	}
	return must(matrix.NewDense(len(rows), len(rows[0]), values))
}

// fitAfterAdvance also checks that a fitter which had arrived already predicted x as its fit does.
func fitAfterAdvance(t *testing.T, f *Fitter, p Penalty, arrived bool, x matrix.Matrix) Result {
	t.Helper()
	if !arrived {
		return must(f.FitPenalty(t.Context(), p))
	}
	early := must(f.HeldOut(x, nil, 0).Scores(t.Context()))
	result := must(f.FitPenalty(t.Context(), p))
	if near(t, "predictions", early, must(result.Model.Scores(t.Context(), x, nil)), 1e-12); result.Iterations > 0 {
		t.Errorf("a fold arrived at %v, and then took %d iterations", p, result.Iterations)
	}
	return result
}

func TestAdvancingFoldsTogetherChangesNoAnswer(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(17, 17)), family, 36, 400)
		all, o := Data{X: single(rows), Y: y}, Options{Family: family} // whose shared product is rough
		var folds []Data
		var fitters []*Fitter
		for fold := range 3 {
			var kept []int
			for row := range y {
				if row < 4 || row%3 != fold {
					kept = append(kept, row)
				}
			}
			folds = append(folds, all.Select(kept))
			fitters = append(fitters, must(NewFitter(t.Context(), folds[fold], o)))
		}
		spared := 0
		for step := range 12 {
			p := Penalty{L1: 0.2 * math.Pow(0.9, float64(step)), L2: []float64{0, 0.01}[step/9]}
			arrived := must(Advance(t.Context(), fitters, p, step%2<<30))
			for fold, f := range fitters {
				result := fitAfterAdvance(t, f, p, arrived[fold], all.X)
				if result.Iterations == 0 {
					spared++
				}
				near(t, "objective", []float64{result.Objective, plainElastic(result.Model, folds[fold], p, o)},
					slices.Repeat([]float64{fitUnder(t, folds[fold], p, o).Objective}, 2), 1e-9)
			}
		}
		if spared < 6 {
			t.Errorf("only %d fits were ready", spared)
		}
	})
}

func TestAFreeFeatureThatSeparatesIsNamed(t *testing.T) {
	rows, y := eight(func(x float64) []float64 { return []float64{x, 0} })
	d := Data{X: dense(append(rows, []float64{0, 1}, []float64{1, 1})), Y: append(y, 1, 1)}
	for _, p := range []Penalty{{L1: 0.01}, {L2: 0.01}} {
		result, err := must(NewFitter(t.Context(), d, Options{Family: Logistic, Factors: []float64{1, 0}})).FitPenalty(t.Context(), p)
		if err == nil || result.Status != Separated || !slices.Equal(result.Separating, []int{1}) {
			t.Errorf("%+v: %s, blaming %v", p, result.Status, result.Separating)
		}
	}
	held := fitUnder(t, d, Penalty{}, Options{Family: Logistic, Upper: []float64{math.Inf(1), 3}})
	near(t, "the bounded coefficient", held.Model.Coef[0][1:], []float64{3}, 0)
}

func TestAnUnfinishedL1FitSaysSo(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(18, 18)), Logistic, 100, 400)
	d, p := Data{X: dense(rows), Y: y}, Penalty{L1: 1e-3}
	best := fitUnder(t, d, p, Options{Family: Logistic})
	for _, solver := range []Solver{Auto, "fista"} {
		o := Options{Family: Logistic, Solver: solver, Settings: optimize.Settings{MaxIterations: 1}}
		result, err := must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), p)
		if err == nil || result.Status != optimize.Limit || result.Gap < 1-best.Objective/result.Objective || result.Gap > 1 {
			t.Errorf("%s: %s with gap %g", solver, result.Status, result.Gap)
		}
	}
	if _, err := must(NewFitter(t.Context(), d, Options{Family: Logistic, Solver: Newton})).FitPenalty(t.Context(), p); err == nil {
		t.Error("Newton's method took an L1 penalty")
	}
}

func TestHuberIgnoresOutliersAndScalesItsDelta(t *testing.T) {
	for _, unit := range []float64{1e-6, 1, 1e6} {
		rng := rand.New(rand.NewPCG(19, 19))
		rows, y := make([][]float64, 2000), make([]float64, 2000)
		for i := range y {
			rows[i] = []float64{rng.NormFloat64()}
			if y[i] = unit * (1000*rows[i][0] + rng.NormFloat64()); i%100 == 0 {
				y[i] = unit * 1e6
			}
		}
		for _, p := range []Penalty{{}, {L2: 1e-9}, {L1: 1e-6 * unit}} {
			result := fitUnder(t, Data{X: dense(rows), Y: y}, p, Options{Family: Huber})
			near(t, "δ and the error in the slope", []float64{result.Delta / unit, result.Model.Coef[0][0]/unit - 1000}, []float64{1.345, 0}, 0.1)
		}
	}
}

func TestTheSVMOfSeparableRows(t *testing.T) {
	d := Data{X: dense([][]float64{{-1}, {1}, {-5}, {5}}), Y: []float64{0, 1, 0, 1}}
	// The inner rows alone fall short, so f = (1 − w)²/2 + w²/2 under L2, and (1 − w)²/2 + w/4 under L1.
	for p, want := range map[Penalty]float64{{L2: 1}: 0.5, {L1: 0.25}: 0.75} {
		m := fitUnder(t, d, p, Options{Family: SVM, Settings: optimize.Settings{Tol: 1e-15}}).Model
		near(t, "scores", must(m.PredictRow([]float64{2}, 0)), []float64{-2 * want, 2 * want}, 1e-7)
	}
	if free := fitUnder(t, d, Penalty{}, Options{Family: SVM}); free.Objective > 1e-20 {
		t.Errorf("with no penalty the loss is %g", free.Objective)
	}
}
