package linear

import (
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/matrix"
)

func TestHeldOutRowsArePredictedLikeAnyOthers(t *testing.T) {
	rng := rand.New(rand.NewPCG(22, 22))
	rows, _ := simulate(rng, LeastSquares, 20, 40)
	for at, x := range []matrix.Matrix{dense(rows), sparse(rows), dense(rows)} {
		_, cols := x.Dims()
		held, center := HeldOut{X: x, Memory: at / 2 << 20}, make([]float64, cols)
		for step := range 12 {
			if step%4 == 3 {
				center[step] = 1
			}
			m := &Model{Family: Logistic, Center: center, Intercept: []float64{0.5}, Coef: [][]float64{make([]float64, cols)}}
			m.Coef[0][3], m.Coef[0][7], m.Coef[0][rng.IntN(40)] = rng.NormFloat64(), 1, -1
			near(t, "predictions", must(held.Predict(t.Context(), m)), must(m.Predict(t.Context(), x, nil)), 1e-12)
		}
	}
}
