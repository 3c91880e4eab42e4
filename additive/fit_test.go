package additive

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

func TestEveryFamilyFindsItsTermsAndProvesTheirOptimum(t *testing.T) {
	eachFamily(t, func(t *testing.T, name linear.Family) {
		t.Helper()
		data, columns := simulate(name, 1600, 1)
		c := choose(t, name, data, columns)
		if !slices.Equal(c.Stages, []Stage{WithLines, WithCurves, WithPairs}) {
			t.Fatalf("the stages are %v", c.Stages)
		}
		result := must(c.Fit(t.Context(), data, 1600, optimize.Settings{}))
		if result.Status != optimize.Converged || result.Gap > 1e-9 {
			t.Errorf("%s with a gap of %g", result.Status, result.Gap)
		}
		closer := must(c.Fit(t.Context(), data, 1600, optimize.Settings{Tol: 1e-13}))
		for _, tol := range []float64{1e-1, 1e-3, 1e-6} {
			loose := must(c.Fit(t.Context(), data, 1600, optimize.Settings{Tol: tol}))
			if truth := 1 - closer.F/loose.F; truth > loose.Gap+1e-14 {
				t.Errorf("the gap is %g, and is given as %g", truth, loose.Gap)
			}
		}
	})
}

// The model is written out in other coordinates than it is fitted in, and scores rows by other code.
func TestTheModelHasTheLossThatWasMinimised(t *testing.T) {
	data, columns := simulate(linear.LeastSquares, 1200, 2)
	c := choose(t, linear.LeastSquares, data, columns)
	result, o := must(c.Fit(t.Context(), data, 1200, optimize.Settings{})), objectiveOf(c, data)
	value := 0.0
	for i, score := range must(result.Model.Scores(t.Context(), data.X, nil)) {
		value += (score - data.Y[i]) * (score - data.Y[i]) / 2 / 1200
	}
	for at, part := range o.split(result.X) {
		value += o.ridges[at] * kernel.Dot(part, part) / 2
	}
	if math.Abs(value/result.F-1) > 1e-12 {
		t.Errorf("the model's objective is %v, and the fit's %v", value, result.F)
	}
}

func TestDerivativesAgreeWithDifferences(t *testing.T) {
	for _, name := range []linear.Family{linear.LeastSquares, linear.Softmax, linear.Poisson} {
		data, columns := simulate(name, 2*frameRows+7, 3)
		c, rng := choose(t, name, data, columns), rand.New(rand.NewPCG(3, 3))
		o, n := objectiveOf(c, data), 0
		for _, term := range o.terms {
			n += len(term.coef)
		}
		const h = 1e-5
		x, v, product := normals(rng, n, 0.1), normals(rng, n, 1), make([]float64, n)
		at := func(step float64) *optimize.Point {
			return must(o.at(t.Context(), floats.AddScaledTo(make([]float64, n), x, step, v)))
		}
		here, ahead, behind := at(0), at(h), at(-h)
		if slope, want := kernel.Dot(here.Grad, v), (ahead.F-behind.F)/(2*h); math.Abs(slope-want) > 1e-6 {
			t.Errorf("%s: the slope is %v, want %v", name, slope, want)
		}
		change := floats.SubTo(make([]float64, n), ahead.Grad, behind.Grad)
		kernel.Scale(1/(2*h), change)
		if err := here.Hessian(product, v); err != nil || !floats.EqualApprox(product, change, 1e-6) {
			t.Errorf("%s: the Hessian product is out by %g: %v", name, floats.Distance(product, change, 2), err)
		}
	}
}

// On its own rows, least squares' joint block is the whole Hessian, which passes find in another way.
func TestCrossTabulationGivesTheHessian(t *testing.T) {
	data, columns := simulate(linear.LeastSquares, 800, 4)
	f := choose(t, linear.LeastSquares, data, columns).fit
	o := newObjective(f, f.likelihood)
	method := newton{objective: o, blocks: partition(f.terms, finalBlock)}
	method.blocks[0].form(t.Context(), f.curvature)
	v := normals(rand.New(rand.NewPCG(4, 4)), method.blocks[0].size, 1)
	product := make([]float64, len(v))
	if err := errors.Join(method.factor(t.Context(), nil), must(o.at(t.Context(), v)).Hessian(product, v)); err != nil {
		t.Fatal(err)
	}
	if method.precondition(product); !floats.EqualApprox(product, v, 1e-7) {
		t.Errorf("H⁻¹Hv is %g from v", floats.Distance(product, v, 2))
	}
}

func TestAMonotoneFitIsMonotoneAndProven(t *testing.T) {
	for _, direction := range []Direction{Up, Down} {
		data, columns := simulate(linear.Logistic, 1200, 5)
		columns[0].Direction = direction
		result := must(choose(t, linear.Logistic, data, columns).Fit(t.Context(), data, 1200, optimize.Settings{}))
		if result.Status != optimize.Converged || result.Gap > 1e-9 {
			t.Errorf("%s: %s with a gap of %g", direction, result.Status, result.Gap)
		}
		last := math.Inf(-1)
		for a := -3.0; a < 4; a += 0.01 {
			p := direction.sign() * must(result.Model.PredictRow([]float64{a, 0.2, 0.9, 0, 1, 0}, 0))[1]
			if p < last-1e-12 {
				t.Fatalf("%s: the prediction turns at %v", direction, a)
			}
			last = p
		}
	}
}

func TestNoiseSeldomGetsATerm(t *testing.T) {
	const trials = 40
	found := 0
	for seed := range uint64(trials) {
		data, columns := simulate(linear.LeastSquares, 400, seed)
		data.Y = normals(rand.New(rand.NewPCG(seed, 7)), 400, 1)
		if len(choose(t, linear.LeastSquares, data, columns).Stages) > 1 {
			found++
		}
	}
	if found > trials/10 {
		t.Errorf("%d of %d fits to noise have terms", found, trials)
	}
}

func TestTheUnitOfTheTargetChangesNothing(t *testing.T) {
	data, columns := simulate(linear.LeastSquares, 800, 6)
	predict := func(unit float64) []float64 {
		scaled := data
		scaled.Y = lists.Map(data.Y, func(y float64) float64 { return unit * (y + 100) })
		m := must(choose(t, linear.LeastSquares, scaled, columns).Fit(t.Context(), scaled, 800, optimize.Settings{})).Model
		return lists.Map(must(m.Predict(t.Context(), data.X, nil)), func(y float64) float64 { return y/unit - 100 })
	}
	for _, unit := range []float64{1e-30, 1e30} {
		if got, want := predict(unit), predict(1); !floats.EqualApprox(got, want, 1e-4) {
			t.Errorf("in a unit of %g the predictions move by %g", unit, floats.Distance(got, want, math.Inf(1)))
		}
	}
}

// Words alone go to package linear. A constant column beside them keeps them with the method here.
func TestWordsHaveOneOptimumByEitherSolver(t *testing.T) {
	const rows, words = 300, 400
	var models []*Model
	for _, extra := range []int{0, 1} {
		rng, data := rand.New(rand.NewPCG(8, 8)), linear.Data{}
		values := make([]float64, rows*(words+extra))
		for i := range rows {
			data.Y = append(data.Y, float64(i%3))
			for range 9 {
				values[i*(words+extra)+(rng.IntN(200)+100*(i%3))] = 1.0 / 3
			}
		}
		data.X = must(matrix.NewDense(rows, words+extra, values))
		columns := []Column{{Input: Input{0, words}, Kind: Words}, {Input: Input{Feature: words}}}[:1+extra]
		c := choose(t, linear.Softmax, data, columns)
		c.fit.terms[1].variance = 10
		result := must(c.Fit(t.Context(), data, rows, optimize.Settings{}))
		if result.Status != optimize.Converged || c.fit.hasWordsAlone() != (extra == 0) {
			t.Fatalf("with %d more columns: %s by %s", extra, result.Status, result.Solver)
		}
		models = append(models, result.Model)
	}
	for k, coef := range models[0].Lines.Coef {
		if other := models[1].Lines.Coef[k][:words]; !floats.EqualApprox(coef, other, 1e-3) || floats.Norm(coef, 2) < 1 {
			t.Errorf("class %d's coefficients differ by %g", k, floats.Distance(coef, other, 2))
		}
	}
}
