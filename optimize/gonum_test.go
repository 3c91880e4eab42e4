package optimize_test

import (
	"context"
	"math"
	"testing"

	gonum "gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/nadir/nadir/optimize"
)

// A race is a problem for two libraries' L-BFGS, each stopped at its first iterate below one target.
type race struct {
	f      function
	start  []float64
	target float64
}

// newRace sets the target ten digits from the minimum, or at 1e-20 if that is zero.
func newRace(tb testing.TB, f function, start []float64) race {
	tb.Helper()
	got, err := optimize.Minimize(tb.Context(), f.problem(), start, optimize.TrustRegion{}, optimize.Settings{})
	if err != nil {
		tb.Fatal(err)
	}
	return race{f, start, got.F*(1+1e-10) + 1e-20}
}

func (r race) nadir() (reached bool, evaluations int) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	got, _ := optimize.Minimize(ctx, r.f.problem(), r.start, optimize.LBFGS{}, optimize.Settings{Tol: optimize.RoundingFloor, Trace: func(at optimize.Result) {
		if at.F <= r.target {
			cancel()
		}
	}})
	return got.F <= r.target, got.Evaluations
}

func (r race) gonum() (reached bool, evaluations int) {
	// Its L-BFGS asks for the value and then the gradient of each point, which count as one evaluation.
	grad := make([]float64, len(r.start))
	problem := gonum.Problem{
		Func: func(x []float64) float64 { evaluations++; return r.f(x, grad) },
		Grad: func(dst, _ []float64) { copy(dst, grad) },
	}
	settings := &gonum.Settings{Converger: below(r.target), GradientThreshold: math.SmallestNonzeroFloat64, MajorIterations: 10_000}
	got, _ := gonum.Minimize(problem, r.start, settings, &gonum.LBFGS{GradStopThreshold: math.NaN()})
	return got.F <= r.target, evaluations
}

type below float64

func (below) Init(int) {}

func (target below) Converged(at *gonum.Location) gonum.Status {
	if at.F <= float64(target) {
		return gonum.FunctionThreshold
	}
	return gonum.NotTerminated
}

func TestNoMoreEvaluationsThanGonum(t *testing.T) {
	var ours, theirs, both int
	for _, p := range mgh {
		r := newRace(t, plain(p.Problem), p.Start)
		weReach, own := r.nadir()
		theyReach, other := r.gonum()
		if weReach && theyReach {
			ours, theirs, both = ours+own, theirs+other, both+1
		}
	}
	t.Logf("on the %d problems that both solve: %d evaluations, and gonum %d", both, ours, theirs)
	if both < 20 || ours > theirs {
		t.Fail()
	}
}

func byHand(f interface {
	Func(x []float64) float64
	Grad(grad, x []float64)
}) function {
	return func(x, grad []float64) float64 { f.Grad(grad, x); return f.Func(x) }
}

// BenchmarkAgainstGonum takes the problems for which gonum has derivatives written
// by hand, since complex steps would cost more than either library does.
func BenchmarkAgainstGonum(b *testing.B) {
	written := map[string]function{
		"Rosenbrock": byHand(functions.ExtendedRosenbrock{}), "Powell badly scaled": byHand(functions.PowellBadlyScaled{}),
		"Brown badly scaled": byHand(functions.BrownBadlyScaled{}), "Beale": byHand(functions.Beale{}),
		"Helical valley": byHand(functions.HelicalValley{}), "Gaussian": byHand(functions.Gaussian{}),
		"Box three-dimensional": byHand(functions.Box3D{}), "Powell singular": byHand(functions.ExtendedPowellSingular{}),
		"Wood": byHand(functions.Wood{}), "Brown and Dennis": byHand(functions.BrownAndDennis{}),
		"Biggs EXP6": byHand(functions.BiggsEXP6{}), "Watson": byHand(functions.Watson{}),
		"Extended Rosenbrock": byHand(functions.ExtendedRosenbrock{}), "Extended Powell singular": byHand(functions.ExtendedPowellSingular{}),
		"Penalty I": byHand(functions.PenaltyI{}), "Penalty II": byHand(functions.PenaltyII{}),
		"Variably dimensioned": byHand(functions.VariablyDimensioned{}), "Trigonometric": byHand(functions.Trigonometric{}),
	}
	var races []race
	for _, p := range mgh {
		if f := written[p.Name]; f != nil {
			r := newRace(b, f, p.Start)
			weReach, _ := r.nadir()
			if theyReach, _ := r.gonum(); weReach && theyReach {
				races = append(races, r)
			}
		}
	}
	measure := func(run func(race) (bool, int)) func(*testing.B) {
		return func(b *testing.B) {
			b.Helper()
			total := 0
			for b.Loop() {
				total = 0
				for _, r := range races {
					_, evaluations := run(r)
					total += evaluations
				}
			}
			b.ReportMetric(float64(total), "evaluations")
			b.ReportMetric(float64(len(races)), "problems")
		}
	}
	b.Run("nadir", measure(race.nadir))
	b.Run("gonum", measure(race.gonum))
}
