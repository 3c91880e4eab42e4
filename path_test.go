package nadir_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

// needles has 60 rows and 150 columns, of which x0 and x1 matter.
func needles() []table.Column {
	a, b, errs := noise(100, 60), noise(101, 60), noise(99, 60)
	columns := []table.Column{table.Numbers("y", generate(60, func(i int) float64 { return 3*a[i] - 2*b[i] + errs[i] }))}
	for j := range uint64(150) {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), noise(100+j, 60)))
	}
	return columns
}

func TestTheLassoFindsTheFewFeaturesThatMatter(t *testing.T) {
	for _, mix := range []float64{1, 0.5} {
		best := fit(t, nadir.Options{Mix: mix, KeepPath: true}, needles()...)
		simple := fit(t, nadir.Options{Mix: mix, OneStandardError: true}, needles()...)
		if used := simple.Used(); !slices.Equal(used[:2], []int{0, 1}) || len(used) > len(best.Used()) || simple.Training().L1 < best.Training().L1 {
			t.Errorf("the best keeps %v, and the simplest %v", best.Used(), used)
		}
		training, path := best.Training(), best.Path()
		if len(path) != len(training.Validation.Points) || len(path[0].Coef) != 0 || len(path[1].Coef) == 0 {
			t.Fatalf("the path starts with %+v", path[:2])
		}
		near(t, "L1's share", []float64{training.L1 / (training.L1 + training.L2)}, []float64{mix}, 1e-15)
		coef, _ := best.Coefficients()
		onPath := make([]float64, 150)
		for _, c := range path[training.Validation.Best].Coef {
			onPath[c.Feature] = c.Value
		}
		near(t, "the chosen point", onPath, coef[0], 1e-3)
	}
}

func TestTheLassoIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var files [2]bytes.Buffer
	for i, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		if err := fit(t, nadir.Options{Mix: 1}, needles()...).Write(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the files differ")
	}
}

func TestSparseAndDenseCopiesGetTheSameLassoPath(t *testing.T) {
	const rows, cols = 100, 30
	values, y := noise(1, rows*cols), noise(2, rows)
	offsets, indices, stored := []int64{0}, []int32{}, []float64{}
	for at, v := range values {
		if v < 1 {
			values[at] = 0
		} else {
			indices, stored = append(indices, int32(at%cols)), append(stored, v)
		}
		if at%cols == cols-1 {
			offsets = append(offsets, int64(len(stored)))
			y[at/cols] += 2 * values[at-cols+1]
		}
	}
	var curves [][]float64
	for _, x := range []matrix.Matrix{must(matrix.NewDense(rows, cols, values)), must(matrix.NewSparse(cols, offsets, indices, stored))} {
		m := must(nadir.Fit(t.Context(), must(table.FromMatrix(x, table.Numbers(table.Label, y))), nadir.Options{Mix: 1}))
		curves = append(curves, append(curve(m), float64(m.Training().Validation.Best)))
	}
	near(t, "the path", curves[0], curves[1], 1e-3)
}

func TestTheLassoFinishesOnATargetThatHardlyVaries(t *testing.T) {
	for _, family := range []linear.Family{linear.LeastSquares, linear.Poisson, linear.Huber} {
		for _, odd := range []float64{5, 6} {
			y := append(slices.Repeat([]float64{5}, 39), odd)
			_, intercept := fit(t, nadir.Options{Model: family, Mix: 1}, table.Numbers("x", noise(1, 40)), table.Numbers("y", y)).Coefficients()
			if family == linear.Poisson {
				intercept[0] = math.Exp(intercept[0])
			}
			near(t, string(family), intercept, []float64{5}, 0.01)
		}
	}
}

func TestFactorsAndBoundsTakeTheNarrowestName(t *testing.T) {
	x, levels := noise(1, 90), slices.Repeat([]string{"a", "b", "c"}, 30)
	y := generate(90, func(i int) float64 { return -2*x[i] + float64(i%3) })
	columns := []table.Column{table.Numbers("x", x), table.Texts("g", levels), table.Numbers("y", y)}
	used := fit(t, nadir.Options{L1: new(100.0), Factors: map[string]float64{"g": 0, "g=b": 1}}, columns...).Used()
	if !slices.Equal(used, []int{1, 3}) {
		t.Errorf("features %v are free", used)
	}
	bounds := map[string]nadir.Interval{nadir.EveryFeature: {}, "x": {Lower: -0.3, Upper: math.Inf(1)}}
	bounded := fit(t, nadir.Options{L2: new(0.0), Bounds: bounds}, columns...)
	coef, _ := bounded.Coefficients()
	if near(t, "coefficients", coef[0], []float64{-0.3, 0, 0}, 0); bounded.Training().Inference.Withheld == "" {
		t.Error("a fit at its bounds has standard errors")
	}
}

func TestClassWeightsAreRowWeights(t *testing.T) {
	x, y := table.Numbers("x", noise(1, 40)), table.Texts("y", slices.Repeat([]string{"no", "no", "no", "yes"}, 10))
	want, _ := fit(t, nadir.Options{L1: new(0.01), Weights: "w"}, x, y, table.Numbers("w", slices.Repeat([]float64{1, 1, 1, 3}, 10))).Coefficients()
	for _, o := range []nadir.Options{{Balanced: true}, {ClassWeights: map[string]float64{"yes": 3}}} {
		o.L1 = new(0.01)
		got, _ := fit(t, o, x, y).Coefficients()
		near(t, "coefficients", got[0], want[0], 1e-8)
	}
}
