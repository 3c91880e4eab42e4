package linear

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
)

// Rows of very different lengths make a step's own equation stiff.
func TestDualDescentFitsWideRowsOfAnyLength(t *testing.T) {
	each(t, Families(), func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(1, 2)), cmp.Or(map[Family]Family{SVM: Logistic, Huber: LeastSquares}[family], family), 30, 90)
		for i, row := range rows {
			kernel.Scale(math.Pow(10, float64(i%3)-1), row)
		}
		d := Data{X: sparse(rows), Y: y}
		path := must(NewFitter(t.Context(), d, Options{Family: family, Solver: DualCD}))
		for _, l2 := range []float64{10, 1, 0.1} {
			want := fit(t, d, l2, Options{Family: family, Solver: LBFGS}).Objective
			for _, got := range []Result{must(path.Fit(t.Context(), l2)), fit(t, d, l2, Options{Family: family})} {
				if math.Abs(got.Objective/want-1) > 2e-9 {
					t.Errorf("at %g %s reached %v, want %v", l2, got.Solver, got.Objective, want)
				}
			}
		}
	})
}

func TestDualDescentNeedsAPenalty(t *testing.T) {
	rows, y := eight(alone)
	if _, err := Fit(t.Context(), Data{X: dense(rows), Y: y}, 0, Options{Family: Logistic, Solver: DualCD}); err == nil || !strings.Contains(err.Error(), "L2") {
		t.Errorf("got %v", err)
	}
}

func TestTheScalarStepSolvesItsEquation(t *testing.T) {
	l := &logistic{targets: targets{y: []float64{1}}}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		z, a, reach := 30*rng.NormFloat64(), -rng.Float64(), math.Pow(10, 12*rng.Float64()-3)
		slope := settleScalar(l, 0, z, a, reach)
		// The answer's score is within a hundredth of the one that has this slope.
		low, _ := l.derivatives(0, z-reach*(slope-a)-0.011)
		high, _ := l.derivatives(0, z-reach*(slope-a)+0.011)
		if slope < low || slope > high {
			t.Fatalf("from z = %v and a = %v with reach %v, the slope %v is not in [%v, %v]", z, a, reach, slope, low, high)
		}
	}
}
