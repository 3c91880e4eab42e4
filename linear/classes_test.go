package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// asIfManyClasses does some work with no state kept for the rows, and no matrix formed of the classes.
func asIfManyClasses(work func()) {
	state, paired := glm.MostState, hessian.MostPairedClasses
	defer func() { glm.MostState, hessian.MostPairedClasses = state, paired }()
	glm.MostState, hessian.MostPairedClasses = 0, 1
	work()
}

// unevenClasses has a class of every size from one row up, each around a centre of its own.
func unevenClasses(classes, cols int) (rows [][]float64, y []float64) {
	rng := rand.New(rand.NewPCG(5, 6))
	for class := range classes {
		centre := make([]float64, cols)
		for j := range centre {
			centre[j] = rng.NormFloat64()
		}
		for range class + 1 {
			row := make([]float64, cols)
			for j, mean := range centre {
				row[j] = max(mean+rng.NormFloat64(), 0)
			}
			rows, y = append(rows, row), append(y, float64(class))
		}
	}
	return rows, y
}

func TestManyClassesReachTheSameOptimum(t *testing.T) {
	skipIfShort(t)
	rows, y := unevenClasses(20, 6)
	for _, x := range []matrix.Matrix{dense(rows), sparse(rows)} {
		for _, solver := range []Solver{Auto, NewtonCG, Newton, DualCD, ProxNewton} {
			d, o := Data{X: x, Y: y}, Options{Family: Softmax, Solver: solver}
			for _, l2 := range []float64{1, 1e-3} {
				want := fit(t, d, l2, o).Objective
				asIfManyClasses(func() {
					if got := plainObjective(fit(t, d, l2, o).Model, d, l2); math.Abs(got/want-1) > 2e-9 {
						t.Errorf("at %g %s reached %v, want %v", l2, solver, got, want)
					}
				})
			}
		}
	}
}

func TestManyClassesGetTheSameProof(t *testing.T) {
	const l2 = 1e-2
	rows, y := unevenClasses(20, 6)
	for _, x := range []matrix.Matrix{dense(rows), sparse(rows)} {
		d := Data{X: x, Y: y}
		f := must(NewFitter(t.Context(), d, Options{Family: Softmax, Solver: LBFGS, Settings: optimize.Settings{MinChange: 1e-4}}))
		above := must(f.Fit(t.Context(), l2)).Objective - fit(t, d, l2, Options{Family: Softmax}).Objective
		prove := func() float64 {
			return proof.ByIntercepts(must(f.under(Penalty{L2: l2}).Evaluator(nil).At(t.Context(), f.fitted)))
		}
		want := prove()
		asIfManyClasses(func() {
			if got := prove(); !(above > 0 && got >= above && math.Abs(got/want-1) < 1e-6) {
				t.Errorf("proved %v, want %v, of a gap of %v", got, want, above)
			}
		})
	}
}

func TestAClassWithNoProbabilityLeftTakesAModestStep(t *testing.T) {
	rows, y := unevenClasses(20, 6)
	f := must(NewFitter(t.Context(), Data{X: dense(rows), Y: y}, Options{Family: Softmax}))
	x := slices.Clone(f.start)
	intercept := len(x) - 20 // of the rarest class
	x[intercept] = -40
	at := must(f.under(Penalty{L2: 1e-2}).Evaluator(nil).At(t.Context(), x))
	step := slices.Clone(at.Grad)
	must(f.work.hessians.Solver(at, hessian.Plan{Shape: hessian.Blocks, Effort: hessian.Exactly}))(step)
	if math.Abs(step[intercept]+1) > 1e-6 {
		t.Errorf("the intercept would rise by %g, want 1", -step[intercept])
	}
}
