package optimize_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/optimize"
)

func TestConfirmingCostsLittleAtAnySize(t *testing.T) {
	for _, n := range []int{4, 40, 44, 1000} {
		for _, p := range problems.Large(n) {
			if !slices.ContainsFunc([]string{"Extended Rosenbrock", "EDENSCH", "LIARWHD", "MCCORMCK"}, p.IsA) {
				continue
			}
			var trace []optimize.Result
			s := optimize.Settings{Trace: func(r optimize.Result) { trace = append(trace, r) }}
			got, err := optimize.Minimize(t.Context(), p.Problem, p.Start, nil, s)
			arrived := trace[slices.IndexFunc(trace, func(r optimize.Result) bool { return agree(r.X, got.X, 1e-8) })]
			if err != nil || got.Evaluations-arrived.Evaluations > 20 {
				t.Errorf("%s: there after %d evaluations, and done after %d; %v", p.Name, arrived.Evaluations, got.Evaluations, err)
			}
		}
	}
}

// obliquely returns a bowl that is least at (1, …, 1), but has another shape along one random direction,
// and a start that is so far along that direction.
func obliquely(rng *rand.Rand, n int, shape function, distance float64) (function, []float64) {
	direction, start := series(n, func(int) float64 { return rng.NormFloat64() }), series(n, func(int) float64 { return rng.NormFloat64() })
	weights := series(n, func(int) float64 { return math.Pow(30, rng.Float64()) })
	floats.Scale(1/length(direction), direction)
	floats.AddScaled(start, distance-floats.Dot(start, direction), direction)
	floats.AddConst(1, start)
	return func(x, grad []float64) float64 {
		across, slope := series(n, func(j int) float64 { return x[j] - 1 }), []float64{0}
		along := floats.Dot(across, direction)
		floats.AddScaled(across, -along, direction)
		floats.MulTo(grad, weights, across)
		value := shape([]float64{along}, slope) + floats.Dot(grad, across)/2
		floats.AddScaled(grad, slope[0]-floats.Dot(grad, direction), direction)
		return value
	}, start
}

func TestAnObliqueWayDownIsNotMissed(t *testing.T) {
	for _, c := range []struct {
		shape           string
		distance, least float64
	}{
		{"(x^2-1)^2/100", 0, 0}, {"x^3 + x^4", 1, -27.0 / 256}, {"1e-7*x^2", 1, 0},
	} {
		for _, n := range []int{2, 7, 60} {
			for seed := range uint64(10) {
				f, start := obliquely(rand.New(rand.NewPCG(seed, 7)), n, compiled(t, c.shape), c.distance)
				if got, _ := optimize.Minimize(t.Context(), f.problem(), start, nil, optimize.Settings{}); got.F > c.least+1e-12 {
					t.Errorf("%s among %d, seed %d: %s at f = %g", c.shape, n, seed, got.Status, got.F)
				}
			}
		}
	}
}

func TestASaddleBetweenInterchangeableVariablesIsLeftWithAnySeed(t *testing.T) {
	f := compiled(t, "((x-y)^2-1)^2/100 + (x+y-1)^2")
	for seed := range uint64(300) {
		if got, err := optimize.Minimize(t.Context(), f.problem(), []float64{2, 2}, nil, optimize.Settings{Seed: seed}); err != nil || got.F > 1e-12 {
			t.Fatalf("seed %d: f = %g, %v", seed, got.F, err)
		}
	}
}

// The first has variables in many units, which end ever nearer to zero. The second is a small difference of large terms.
func TestUnitsZerosAndNoiseCostNoMoreThanTheDescent(t *testing.T) {
	for _, p := range slices.Concat(problems.Large(1000), problems.OtherLarge(1000)) {
		for name, most := range map[string]int{"TRIDIA": 750, "Trigonometric": 400} {
			if !p.IsA(name) {
				continue
			}
			if got, err := optimize.Minimize(t.Context(), p.Problem, p.Start, nil, optimize.Settings{}); err != nil || got.Evaluations > most {
				t.Errorf("%s: %d evaluations, %v", p.Name, got.Evaluations, err)
			}
		}
	}
}

func TestASlightlyWrongGradientIsNotPutDownToNoise(t *testing.T) {
	for _, bias := range []float64{1e-1, 1e-2, 1e-3} {
		p := bowl.affine(1, 1).amended(func(at *optimize.Point) { at.Grad[0] += bias })
		if got, _ := optimize.Minimize(t.Context(), p, []float64{5, 5}, nil, optimize.Settings{}); got.Status == optimize.Converged {
			t.Errorf("with a bias of %g: converged at %v", bias, got.X)
		}
	}
}

func TestASmallAnswerKeepsItsDigitsFromAFarStart(t *testing.T) {
	for _, least := range []float64{1e-6, 1, 1e3} {
		f, _ := obliquely(rand.New(rand.NewPCG(1, 1)), 30, compiled(t, "x^2"), 0)
		want := slices.Repeat([]float64{least}, 30)
		mustReach(t, f.inUnits(want...), slices.Repeat([]float64{1e6 * least}, 30), nil, optimize.Settings{}, want, 1e-8)
	}
}
