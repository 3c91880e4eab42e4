package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/linear/internal/hessian"
)

func TestWoodburysIdentityInvertsTheHessian(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	rows, y := simulate(rng, Logistic, 20, 70)
	o := problemOf(t, Data{X: dense(rows), Y: y}, 0.01, Options{Family: Logistic, NoIntercept: true})
	p, v := must(o.At(t.Context(), randomVector(rng, 70, 0.2))), randomVector(rng, 70, 1)
	solved, back := slices.Clone(v), make([]float64, 70)
	must(o.hessians.Solver(p, hessian.Plan{Shape: hessian.Woodbury}))(solved)
	if err := p.HessianTimes(back, solved); err != nil {
		t.Fatal(err)
	}
	near(t, "H·H⁻¹v", back, v, 1e-10)
}

func TestWideRawColumnsConvergeUnderATinyPenalty(t *testing.T) {
	each(t, Families(), func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(3, 4)), family, 30, 400)
		for _, row := range rows {
			for j := range row {
				row[j] = (row[j] + row[0]) * math.Pow(10, float64(j%4))
			}
		}
		if result := fit(t, Data{X: dense(rows), Y: y}, 1e-2, Options{Family: family}); result.Iterations > 200 {
			t.Errorf("%d iterations of %s", result.Iterations, result.Solver)
		}
	})
}
