package kernel

import (
	"fmt"
	"math"
	"runtime"
	"testing"
)

// addByDefinition adds Σₖ a(i,k)·b[k,j] to each c[i,j].
func addByDefinition[T Float](c Mat[T], a func(i, k int) T, b Mat[T]) {
	for i := range c.Rows {
		for k := range b.Rows {
			factor, out := a(i, k), c.Row(i)
			for j, v := range b.Row(k) {
				out[j] += factor * v
			}
		}
	}
}

// eachProduct covers every strip with every height of tile, then several blocks in each direction.
func eachProduct(t *testing.T, test func(f *fixture, rows, depth, cols int)) {
	t.Helper()
	eachTier(t, func(f *fixture) {
		for _, cols := range upTo(66, 129) {
			for _, rows := range []int{1, 15, 16, 17} {
				test(f, rows, 1+f.IntN(5), cols)
			}
			f.release()
		}
		for _, size := range upTo(70) {
			test(f, size, 1+f.IntN(9), 1)
			test(f, 1+f.IntN(9), size, 1)
			f.release()
		}
		for _, shape := range [][3]int{{0, 3, 4}, {3, 0, 4}, {blockRows + 5, blockDepth + 3, 10}, {2*blockRows + 1, 2*blockDepth + 90, 1}} {
			test(f, shape[0], shape[1], shape[2])
		}
	})
}

// withInfinity now and then plants one, which must reach no sum but its own.
func withInfinity[T Float](f *fixture, m Mat[T]) Mat[T] {
	if !m.empty() && f.IntN(4) == 0 {
		*m.at(f.IntN(m.Rows), f.IntN(m.Cols)) = T(math.Inf(1))
	}
	return m
}

func TestMul(t *testing.T) {
	eachProduct(t, func(f *fixture, rows, depth, cols int) {
		a, b, c := withInfinity(f, f.matrix(rows, depth)), f.dense(depth, cols), f.dense(rows, cols)
		want := NewMat[float64](rows, cols)
		addByDefinition(want, func(i, k int) float64 { return *a.at(i, k) }, b)
		Mul(withInfinity(f, c), a, b)
		nearMat(f, fmt.Sprintf("%d×%d·%d×%d", rows, depth, depth, cols), c, want, 1e-12)
	})
}

func TestAddMulT(t *testing.T) {
	eachProduct(t, func(f *fixture, rows, depth, cols int) {
		a, b, c := withInfinity(f, f.matrix(depth, rows)), f.dense(depth, cols), f.dense(rows, cols)
		want, streamed := clone(c), clone(c)
		addByDefinition(want, func(i, k int) float64 { return *a.at(k, i) }, b)
		AddMulTStreaming(streamed, a, b)
		nearMat(f, fmt.Sprintf("%d×%d·%d×%d streamed", rows, depth, depth, cols), streamed, want, 1e-12)
		AddMulT(c, a, b)
		nearMat(f, fmt.Sprintf("%d×%d·%d×%d", rows, depth, depth, cols), c, want, 1e-12)
	})
}

func TestProductsInSinglePrecision(t *testing.T) {
	eachProduct(t, func(f *fixture, rows, depth, cols int) {
		a, b, c := withInfinity(f, random[float32](f, rows, depth)), random[float32](f, depth, cols), random[float32](f, rows, cols)
		want := NewMat[float32](rows, cols)
		addByDefinition(want, func(i, k int) float32 { return *a.at(i, k) }, b)
		Mul(c, a, b)
		nearMat(f, fmt.Sprintf("%d×%d·%d×%d", rows, depth, depth, cols), c, want, 1e-4)
	})
}

func TestAddMulTIntoFewColumns(t *testing.T) {
	t.Run("float32", func(t *testing.T) { eachTier(t, checkFewColumns[float32]) })
	t.Run("float64", func(t *testing.T) { eachTier(t, checkFewColumns[float64]) })
}

func checkFewColumns[T Float](f *fixture) {
	for cols := 2; cols <= 33; cols++ {
		for _, rows := range []int{33, 2048/cols + 5} {
			a, b, c := withInfinity(f, random[T](f, 150, rows)), random[T](f, 150, cols), random[T](f, rows, cols)
			want := clone(c)
			addByDefinition(want, func(i, k int) T { return *a.at(k, i) }, b)
			AddMulT(c, a, b)
			nearMat(f, fmt.Sprintf("%d×%d", rows, cols), c, want, 1e-4)
			f.release()
		}
	}
}

// dense makes a single column contiguous more often than not, as the fast paths need.
func (f *fixture) dense(rows, cols int) Mat[float64] {
	if cols == 1 && f.IntN(8) > 0 {
		return Wrap(rows, 1, f.vector(rows))
	}
	return f.matrix(rows, cols)
}

func TestAddGram(t *testing.T) {
	t.Run("float32", func(t *testing.T) { eachTier(t, func(f *fixture) { checkAddGram[float32](f, 1e-4) }) })
	t.Run("float64", func(t *testing.T) { eachTier(t, func(f *fixture) { checkAddGram[float64](f, 1e-12) }) })
}

func checkAddGram[T Float](f *fixture, tolerance float64) {
	check := func(rows, cols int) {
		a, c := withInfinity(f, random[T](f, rows, cols)), random[T](f, cols, cols)
		want := clone(c)
		addByDefinition(want, func(i, k int) T { return *a.at(k, i) }, a)
		AddGram(c, a)
		nearUpper(f, fmt.Sprintf("%d×%d", rows, cols), c, want, tolerance)
		f.release()
	}
	for _, cols := range upTo(70, 79, 101, blockRows+1, 2*blockRows+19) {
		check(1+f.IntN(4), cols)
	}
	check(0, 5)
	check(2*blockDepth+1, 17)
}

func nearUpper[T Float](f *fixture, name string, got, want Mat[T], tolerance float64) {
	f.Helper()
	for i := range want.Rows {
		near(f, name, got.Row(i)[i:], want.Row(i)[i:], tolerance)
	}
}

// factored returns a well-conditioned U, and UᵀU with NaN below the diagonal.
func (f *fixture) factored(n int) (u, a Mat[float64]) {
	u, a = f.matrix(n, n), f.matrix(n, n)
	for i := range n {
		clear(a.Row(i))
		clear(u.Row(i)[:i])
		*u.at(i, i) = float64(n) + f.Float64()
	}
	AddGram(a, u)
	for i := range n {
		scaleGo(math.NaN(), a.Row(i)[:i])
	}
	return u, a
}

func TestCholesky(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, n := range upTo(40, 79, choleskyPanel, choleskyPanel+1, choleskyPanel+columnsPerTask+1) {
			u, a := f.factored(n)
			if !Cholesky(t.Context(), a) {
				f.Fatalf("order %d: not factored", n)
			}
			nearUpper(f, "U", a, u, 1e-12)

			want, ux, x := f.vector(n), NewMat[float64](n, 1), f.vector(n)
			clear(x)
			mulGo(ux, u, Wrap(n, 1, want))
			addMulTGo(Wrap(n, 1, x), u, ux, 1)
			CholeskySolve(a, x)
			near(f, "solution", x, want, 1e-12)
			f.release()
		}
	})
}

func TestCholeskyRefusesBadPivots(t *testing.T) {
	eachTier(t, func(f *fixture) {
		const n = choleskyPanel + 10
		_, good := f.factored(n)
		for _, i := range []int{0, 17, n - 1} {
			for _, pivot := range []float64{0, -1, math.NaN(), math.Inf(1)} {
				a := clone(good)
				if *a.at(i, i) = pivot; Cholesky(t.Context(), a) {
					f.Errorf("factored with %v on the diagonal at %d", pivot, i)
				}
			}
		}
	})
}

func TestCholeskyIgnoresThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachTier(t, func(f *fixture) {
		_, serial := f.factored(choleskyPanel + columnsPerTask + 50)
		parallel := clone(serial)
		runtime.GOMAXPROCS(1)
		Cholesky(t.Context(), serial)
		runtime.GOMAXPROCS(4)
		Cholesky(t.Context(), parallel)
		nearUpper(f, "U", parallel, serial, 0)
	})
}
