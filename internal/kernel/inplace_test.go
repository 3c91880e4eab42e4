package kernel

import (
	"math"
	"testing"
)

func TestInPlace(t *testing.T) {
	t.Run("float32", func(t *testing.T) { eachTier(t, checkInPlace[float32]) })
	t.Run("float64", func(t *testing.T) { eachTier(t, checkInPlace[float64]) })
}

func checkInPlace[S Float](f *fixture) {
	for _, cols := range upTo(40, maxCall/4+1) {
		for _, n := range []int{0, 1, 4, 11} {
			a := InPlace[S]{withInfinity(f, random[S](f, 7, cols)), make([]int, n), f.vector(cols), f.vector(cols)}
			for i := range a.Rows {
				a.Rows[i] = f.IntN(a.Src.Rows)
			}
			packed, perRow, perCol := NewMat[float64](n, cols), f.vector(n), f.vector(cols)
			packGo(packed, a.Src, a.Rows, nil, a.Shift, a.Scale, nil)

			want := NewMat[float64](n, 1)
			addByDefinition(want, func(i, j int) float64 { return *packed.at(i, j) }, Wrap(cols, 1, perCol))
			a.Mul(perRow, perCol)
			near(f, "Mul", perRow, want.Data, 1e-11)

			perRow, want = f.vector(n), clone(Wrap(cols, 1, perCol))
			addByDefinition(want, func(j, i int) float64 { return *packed.at(i, j) }, Wrap(n, 1, perRow))
			a.AddMulT(perCol, perRow)
			near(f, "AddMulT", perCol, want.Data, 1e-12)

			sums, want := f.vector(2*cols), NewMat[float64](2*cols, 1)
			copy(want.Data, sums)
			addByDefinition(want, func(j, i int) float64 {
				return math.Pow(*packed.at(i, j%cols)/a.Scale[j%cols], float64(1+j/cols))
			}, Wrap(n, 1, perRow))
			a.AddMoments(sums, perRow)
			near(f, "AddMoments", sums, want.Data, 1e-11)
		}
		f.release()
	}
}

func TestInPlaceStreams(t *testing.T) {
	for _, c := range []struct {
		rows []int
		want bool
	}{{nil, false}, {[]int{5}, true}, {[]int{2, 3, 5, 6}, true}, {[]int{2, 30, 50}, false}, {[]int{6, 5, 4}, false}} {
		if got := (InPlace[float32]{Rows: c.rows}).Streams(); got != c.want {
			t.Errorf("rows %v: Streams is %v", c.rows, got)
		}
	}
}
