package linear

import (
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/matrix"
)

func TestHeldOutRowsArePredictedLikeAnyOthers(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(22, 22)), family, 30, 200)
		for at, x := range []matrix.Matrix{dense(rows), sparse(rows), dense(rows)} {
			f := must(NewFitter(t.Context(), Data{X: x, Y: y}, Options{Family: family, Impute: at == 2}))
			some := matrix.Select(x, []int{9, 2, 3, 20})
			held := f.HeldOut(some, nil, at/2<<20)
			if _, err := held.Scores(t.Context()); err == nil {
				t.Error("it predicted before any fit")
			}
			largest, _, err := f.LargestL1(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range []Penalty{{L1: largest}, {L1: largest * 0.8}, {L1: largest / 2}, {L2: 1}, {L1: largest * 0.7}} {
				m := must(f.FitPenalty(t.Context(), p)).Model
				near(t, "predictions", must(held.Scores(t.Context())), must(m.Scores(t.Context(), some, nil)), 1e-12)
			}
		}
	})
}
