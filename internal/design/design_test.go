package design_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/matrix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stored returns the same cells, dense and sparse, in the type T.
func stored[T matrix.Float](cells [][]float64) []matrix.Matrix {
	var all, values []T
	offsets, indices := []int64{0}, []int32{}
	for _, row := range cells {
		for j, v := range row {
			if all = append(all, T(v)); v != 0 {
				indices, values = append(indices, int32(j)), append(values, T(v))
			}
		}
		offsets = append(offsets, int64(len(values)))
	}
	return []matrix.Matrix{must(matrix.NewDense(len(cells), len(cells[0]), all)), must(matrix.NewSparse(len(cells[0]), offsets, indices, values))}
}

// randomCase returns cells that float32 holds exactly, a transform, and the cells under it.
func randomCase(rng *rand.Rand) (cells [][]float64, t design.Transform, seen [][]float64) {
	cols, filling := 1+rng.IntN(20), rng.IntN(2) == 0
	t.Ones = rng.IntN(2) == 0
	for range cols {
		t.Shift, t.Scale = append(t.Shift, float64(rng.IntN(3)*rng.IntN(2))), append(t.Scale, rng.Float64())
		if filling {
			t.Fill = append(t.Fill, rng.Float64())
		}
	}
	for range 1 + rng.IntN(3000) {
		row, transformed := make([]float64, cols), make([]float64, cols)
		for j := range row {
			row[j] = float64(rng.IntN(2) * (rng.IntN(9) - 4))
			value := row[j]
			if filling && rng.IntN(10) == 0 {
				row[j], value = math.NaN(), t.Fill[j]
			}
			transformed[j] = (value - t.Shift[j]) * t.Scale[j]
		}
		if t.Ones {
			transformed = append(transformed, 1)
		}
		cells, seen = append(cells, row), append(seen, transformed)
	}
	return cells, t, seen
}

func near(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	size := 1e-300
	for _, w := range want {
		size = max(size, math.Abs(w))
	}
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= tol*size }) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// plainSweep is Xᵀ·X·coef.
func plainSweep(seen [][]float64, rows []int, coef []float64, outputs int, power float64) []float64 {
	back := make([]float64, len(coef))
	for _, i := range rows {
		for k := range outputs {
			z := 0.0
			for j, v := range seen[i] {
				z += math.Pow(v, power) * coef[j*outputs+k]
			}
			for j, v := range seen[i] {
				back[j*outputs+k] += math.Pow(v, power) * z
			}
		}
	}
	return back
}

func TestEveryStorageSweepsAlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		cells, transform, seen := randomCase(rng)
		rows, outputs, power := rng.Perm(len(cells))[:1+len(cells)/2], 1+rng.IntN(6), 1+rng.IntN(2)
		coef := make([]float64, len(seen[0])*outputs)
		for at := range coef {
			coef[at] = rng.NormFloat64()
		}
		want := plainSweep(seen, rows, coef, outputs, float64(power))
		for _, x := range append(stored[float32](cells), stored[float64](cells)...) {
			pass := design.Pass{Outputs: outputs, Coef: coef, Back: true, Totals: 1, Squared: power == 2, Visit: func(b design.Batch) {
				b.Totals[0] += float64(b.End - b.First)
			}}
			back, totals := design.New(matrix.Select(x, rows), transform).Sweep(t.Context(), pass)
			if totals[0] != float64(len(rows)) {
				t.Fatalf("%T: visited %v of %d rows", x, totals, len(rows))
			}
			near(t, "sweep", back, want, 1e-12)
		}
	}
}

func TestEveryStorageGivesTheSameGram(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 40 {
		cells, transform, seen := randomCase(rng)
		var sample design.Sample
		for i := 0; i < len(cells); i += 1 + rng.IntN(2) {
			sample.Add(i, 1e-100*rng.Float64()) // far below float32's range
		}
		last := len(seen[0]) - 1
		want := make([]float64, last+1)
		for at, i := range sample.Rows {
			for j, v := range seen[i] {
				want[j] += sample.Weights[at] * v * seen[i][last]
			}
		}
		for _, x := range append(stored[float32](cells), stored[float64](cells)...) {
			for single, tol := range map[bool]float64{false: 1e-12, true: 10 * design.SingleError} {
				gram, got := design.New(x, transform).Gram(t.Context(), sample, single), []float64{}
				for j := range gram.Rows {
					got = append(got, gram.Row(j)[last])
				}
				near(t, "the last column", got, want, tol)
			}
		}
	}
}

func TestMomentsSurviveALargeMeanAndGaps(t *testing.T) {
	cells := [][]float64{{1.7e12, 0.1, math.NaN(), 0}, {1.7e12 + 1, 0.1, 0, 0}, {1.7e12 + 4, 0.1, 6, 8}}
	for _, x := range stored[float64](cells) {
		d, m, err := design.New(x, design.Transform{}).Standardize(t.Context(), []float64{0.5, 0.25, 0.25}, true, true)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "means", m.Mean[1:], []float64{0.1, 3, 2}, 1e-15)
		near(t, "deviations", m.Deviation, []float64{math.Sqrt(4.25 - 1.25*1.25), 0, math.Sqrt(4.5), math.Sqrt(12)}, 1e-14)
		if d.Shift[0] != 1.7e12+1.25 || d.Scale[1] != 0 {
			t.Errorf("%T: shifts %v, scales %v", x, d.Shift, d.Scale)
		}
	}
}
