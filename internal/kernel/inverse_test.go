package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCholeskyInvertGivesASymmetricInverse(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 5, inverseTask, inverseTask + 1, 150} {
		a := NewMat[float64](n, n)
		for i := range n {
			for j := range i {
				a.Row(i)[j] = rng.Float64() - 0.5
				a.Row(j)[i] = a.Row(i)[j]
			}
			a.Row(i)[i] = math.Sqrt(float64(n))
		}
		inverse, scratch := Wrap(n, n, slices.Clone(a.Data)), Wrap(n, n, slices.Repeat([]float64{math.NaN()}, n*n))
		if !Cholesky(t.Context(), inverse) {
			t.Fatalf("size %d is not positive definite", n)
		}
		CholeskyInvert(t.Context(), inverse, scratch)
		for i := range n {
			for j := range n {
				excess := Dot(a.Row(i), inverse.Row(j))
				if i == j {
					excess--
				}
				if !(math.Abs(excess) < 1e-13) || inverse.Row(i)[j] != inverse.Row(j)[i] {
					t.Fatalf("size %d: entry (%d, %d) is unsymmetric, or off by %g", n, i, j, excess)
				}
			}
		}
	}
}
