package kernel

import "testing"

func eachBundle(t *testing.T, check func(f *fixture, vectors [][]float64, n int)) {
	t.Helper()
	eachTier(t, func(f *fixture) {
		for _, n := range upTo(40, maxCall/2, maxCall+1) {
			for _, count := range []int{0, 3, 4, 9} {
				vectors := make([][]float64, count)
				for i := range vectors {
					vectors[i] = f.vector(n)
				}
				check(f, vectors, n)
			}
			f.release()
		}
	})
}

func TestDots(t *testing.T) {
	eachBundle(t, func(f *fixture, vectors [][]float64, n int) {
		b := withInfinity(f, f.matrix(f.IntN(9), n))
		c, want := f.matrix(len(vectors), b.Rows), NewMat[float64](len(vectors), b.Rows)
		for i, vector := range vectors {
			for k := range b.Rows {
				want.Row(i)[k] = dotGo(vector, b.Row(k))
			}
		}
		Dots(c, vectors, b)
		nearMat(f, "Dots", c, want, 1e-10)
	})
}

func TestAxpys(t *testing.T) {
	eachBundle(t, func(f *fixture, vectors [][]float64, n int) {
		multiples, y := f.vector(len(vectors)), f.vector(n)
		want := append([]float64{}, y...)
		for i, vector := range vectors {
			axpyGo(multiples[i], vector, want)
		}
		Axpys(multiples, vectors, y)
		near(f, "Axpys", y, want, 1e-12)
	})
}
