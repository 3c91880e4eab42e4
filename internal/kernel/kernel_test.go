package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A fixture makes seeded operands with guard cells in every gap between their
// rows, and checks at the end that no guard has changed. Guards are NaN, so one
// that is read spoils a result. Where the system allows, an operand also ends
// or begins at a page that cannot be read.
type fixture struct {
	*testing.T
	*rand.Rand
	checks []func()
}

// eachTier runs test on every tier that this processor has.
func eachTier(t *testing.T, test func(f *fixture)) {
	t.Helper()
	defer func(saved tier) { active = saved }(active)
	for _, active = range tiers() {
		t.Run(Tier(), func(t *testing.T) {
			if testing.Short() && active != bestTier() {
				t.Skip("short mode tests only the best tier")
			}
			f := &fixture{T: t, Rand: rand.New(rand.NewPCG(1, 2))}
			defer f.release()
			test(f)
		})
	}
}

// release checks the guards of the operands made so far, and frees them.
func (f *fixture) release() {
	for _, check := range f.checks {
		check()
	}
	f.checks = nil
}

// random returns a matrix of normal deviates, with or without a gap after each row.
func random[T Float](f *fixture, rows, cols int) Mat[T] {
	return randomWithGap[T](f, rows, cols, f.IntN(2)*f.IntN(10))
}

func randomWithGap[T Float](f *fixture, rows, cols, gap int) Mat[T] {
	const margin = 16
	m := Mat[T]{Rows: rows, Cols: cols, Stride: cols + gap}
	size, start := max(0, rows*m.Stride-gap), margin*f.IntN(2)
	memory, free := fenced[T](f.T, size+margin, start > 0)
	for i := range memory {
		memory[i] = T(math.NaN())
	}
	m.Data = memory[start : start+size : start+size]
	for i := range rows {
		for j := range cols {
			*m.at(i, j) = T(f.NormFloat64())
		}
	}
	f.checks = append(f.checks, func() {
		defer free()
		for i := range rows {
			for j := range cols {
				*m.at(i, j) = T(math.NaN())
			}
		}
		for i, v := range memory {
			if !math.IsNaN(float64(v)) {
				f.Errorf("%d×%d operand with stride %d: guard at %d is now %v", rows, cols, m.Stride, i-start, v)
				return
			}
		}
	})
	return m
}

func (f *fixture) matrix(rows, cols int) Mat[float64] { return random[float64](f, rows, cols) }

func (f *fixture) vector(n int) []float64 { return randomWithGap[float64](f, 1, n, 0).Data }

func clone[T Float](m Mat[T]) Mat[T] {
	c := NewMat[T](m.Rows, m.Cols)
	for i := range m.Rows {
		copy(c.Row(i), m.Row(i))
	}
	return c
}

// near allows an error of tolerance·(1+|want|), and wants NaN and ±Inf exactly.
func near[T Float](f *fixture, name string, got, want []T, tolerance float64) {
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if !same(g, w) && (math.IsInf(w, 0) || !(math.Abs(g-w) <= tolerance*(1+math.Abs(w)))) {
			f.Helper()
			f.Fatalf("%s: element %d of %d is %v, want %v", name, i, len(want), g, w)
		}
	}
}

func nearMat[T Float](f *fixture, name string, got, want Mat[T], tolerance float64) {
	f.Helper()
	for i := range want.Rows {
		near(f, name, got.Row(i), want.Row(i), tolerance)
	}
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

// upTo returns 0 to n, for every shape of tail, followed by the rest.
func upTo(n int, rest ...int) []int {
	sizes := make([]int, n+1)
	for i := range sizes {
		sizes[i] = i
	}
	return append(sizes, rest...)
}

func TestMismatchedOperandsPanic(t *testing.T) {
	v2, v3 := make([]float64, 2), make([]float64, 3)
	m22, m23 := NewMat[float64](2, 2), NewMat[float64](2, 3)
	short := Mat[float64]{Rows: 2, Cols: 2, Stride: 2, Data: v3}
	overlapping := Mat[float64]{Rows: 2, Cols: 2, Stride: 1, Data: v3}
	overrun := SparseRows{[]int64{0, 1}, []int64{1, 3}, []int32{0, 1}, v2}
	for name, call := range map[string]func(){
		"Slice":           func() { m22.Slice(0, 1, 0, 3) },
		"Dot":             func() { Dot(v2, v3) },
		"Axpy":            func() { Axpy(1, v3, v2) },
		"Times":           func() { Times(v2, v2, v3) },
		"Exp":             func() { Exp(v2, v3) },
		"Log":             func() { Log(v2, v3) },
		"Softplus":        func() { Softplus(v3, v2, v3) },
		"Softmax":         func() { Softmax(m22, v3) },
		"ScaleRows":       func() { ScaleRows(short, v2) },
		"SoftmaxTangent":  func() { SoftmaxTangent(m22, m23, v2) },
		"Pack's row":      func() { Pack(m22, m22, []int{0, 2}, nil, v2, v2, nil) },
		"Pack's fill":     func() { Pack(m23, m23, []int{0, 1}, v2, v3, v3, nil) },
		"InPlace.Mul":     func() { InPlace[float64]{m22, []int{0, 2}, v2, v2}.Mul(v2, v2) },
		"InPlace.AddMulT": func() { InPlace[float64]{m22, []int{0, 1}, v2, v2}.AddMulT(v3, v2) },
		"Mul":             func() { Mul(m22, m23, m22) },
		"AddMulT":         func() { AddMulT(m22, m22, overlapping) },
		"AddGram":         func() { AddGram(m22, m23) },
		"Cholesky":        func() { Cholesky(t.Context(), m23) },
		"CholeskySolve":   func() { CholeskySolve(m22, v3) },
		"SparseMul":       func() { SparseMul(m22, overrun, m22) },
		"SparseAddMulT":   func() { SparseAddMulT(m22, overrun, m22) },
	} {
		if recovered(call) == nil {
			t.Errorf("%s did not panic", name)
		}
	}
}

func recovered(call func()) (value any) {
	defer func() { value = recover() }()
	call()
	return nil
}

func TestPassAllocatesNothing(t *testing.T) {
	eachTier(t, func(f *fixture) {
		src, a, w, z, gram := random[float32](f, 4, 9), f.matrix(4, 9), f.matrix(9, 3), f.matrix(4, 3), f.matrix(9, 9)
		rows, perCol, perRow, sparse := upTo(3), f.vector(9), f.vector(4), f.sparse(4, 9)
		allocations := testing.AllocsPerRun(3, func() {
			Pack(a, src, rows, nil, perCol, perCol, nil)
			InPlace[float32]{src, rows, perCol, perCol}.Mul(perRow, perCol)
			Mul(z, a, w)
			SparseMul(z, sparse, w)
			Softmax(z, perRow)
			ScaleRows(z, perRow)
			AddMulT(w, a, z)
			SparseAddMulT(w, sparse, z)
			AddGram(gram, a)
			Cholesky(t.Context(), gram)
			CholeskySolve(gram, perCol)
		})
		if allocations != 0 {
			f.Errorf("%v allocations", allocations)
		}
	})
}
