package nadir_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
)

// inEveryStorage returns the features x and c with the target y, as a table and as matrices.
func inEveryStorage(x, c, y []float64, narrow bool) map[string]*table.Table {
	var values []float64
	offsets, indices := []int64{0}, slices.Repeat([]int32{0, 1}, len(x))
	for i := range x {
		values, offsets = append(values, x[i], c[i]), append(offsets, int64(2*i+2))
	}
	target := table.Numbers(table.Label, y)
	tables := map[string]*table.Table{
		"table":  must(table.New(table.Numbers("x", x), table.Numbers("c", c), target)),
		"dense":  must(table.FromMatrix(must(matrix.NewDense(len(x), 2, values)), target)),
		"sparse": must(table.FromMatrix(must(matrix.NewSparse(2, offsets, indices, values)), target)),
	}
	if narrow {
		single := make([]float32, len(values))
		for at, v := range values {
			single[at] = float32(v)
		}
		tables["float32"] = must(table.FromMatrix(must(matrix.NewDense(len(x), 2, single)), target))
	}
	return tables
}

func TestAColumnThatIsConstantButForRoundingIsConstant(t *testing.T) {
	const rows = 40
	x, e := noise(1, rows), noise(2, rows)
	y := generate(rows, func(i int) float64 { return x[i] + e[i] })
	brief := nadir.Solving{}
	brief.Tuning.Epochs = 2
	options := map[string]nadir.Options{
		"ridge":        {L2: new(0.01), Standardize: new(true)},
		"lasso":        {L1: new(0.01), Standardize: new(true)},
		"no penalty":   {L2: new(0.0), Standardize: new(false)},
		"no intercept": {L2: new(0.0), NoIntercept: true},
		"network":      {Architecture: hidden(3), Solving: brief, Standardize: new(true)},
		"autoencoder":  {Model: neural.Autoencoder, Solving: brief, Standardize: new(true)},
	}
	for _, pair := range [][2]float64{
		{0.3, math.Nextafter(0.3, 1)}, {-1e20, math.Nextafter(-1e20, 0)}, {1, 1.00000000000001},
		{1, 1 - 0x1p-24}, {0.3, 0.30000004}, {0, 0x1p-54},
	} {
		exact, rounded := slices.Repeat(pair[:1], rows), generate(rows, func(i int) float64 { return pair[i%3/2] })
		narrow := pair[1] == 1-0x1p-24
		clean := inEveryStorage(x, exact, y, narrow)
		for storage, data := range inEveryStorage(x, rounded, y, narrow) {
			for name, o := range options {
				if o.Model == "" {
					o.Target = table.Label
				} else if storage == "table" {
					o.Drop = []string{table.Label}
				}
				predict := func(data *table.Table) []float64 {
					p := must(must(nadir.Fit(t.Context(), data, o)).PredictRow([]float64{1, pair[0]*1.01 + 0.01}))
					return append(p.Codes, p.Value)
				}
				near(t, fmt.Sprint(pair, " ", storage, " ", name), predict(data), predict(clean[storage]), 1e-4)
			}
		}
	}
}

// Each split that holds out the one real value has only rounding left to learn from.
func TestAColumnMayBeConstantButForRoundingInOneFold(t *testing.T) {
	const rows = 40
	x, y := table.Numbers("x", noise(1, rows)), table.Numbers("y", noise(2, rows))
	exact := slices.Repeat([]float64{0.3}, rows)
	rounded := generate(rows, func(i int) float64 { return 0.3 + float64(i%2)*0x1p-54 })
	exact[7], rounded[7] = 0.31, 0.31
	for _, scheme := range []string{"kfold:5", "leave-out:1"} {
		for _, l2 := range []float64{0, 0.1} {
			mse := func(c []float64) []float64 {
				return []float64{crossValidate(t, by(scheme, nadir.Options{L2: &l2}), x, y, table.Numbers("c", c)).Scores["mse"].Mean}
			}
			near(t, fmt.Sprint(scheme, " ", l2), mse(rounded), mse(exact), 1e-6)
		}
	}
	path := func(c []float64) []float64 { return curve(fit(t, nadir.Options{}, x, y, table.Numbers("c", c))) }
	near(t, "the path", path(rounded), path(exact), 1e-3)
}

func TestASmallRealVariationIsAFeature(t *testing.T) {
	const rows = 40
	for name, c := range map[string][2]float64{
		"seconds": {1.7e9, 1e-3}, "milliseconds": {1.7e12, 0.25}, "microseconds": {1.7e15, 1},
		"seconds in float32": {1.7e9, 128}, "seven digits": {50, 1e-5}, "a large unit": {0, 1.6e-19},
	} {
		steps := generate(rows, func(i int) float64 { return float64(i % 3) })
		x := generate(rows, func(i int) float64 { return c[0] + c[1]*steps[i] })
		for storage, data := range inEveryStorage(noise(1, rows), x, steps, c[1] == 128) {
			coef, _ := must(nadir.Fit(t.Context(), data, nadir.Options{Target: table.Label, Model: "linear", L2: new(0.0)})).Coefficients()
			near(t, name+" "+storage, []float64{coef[0][1] * c[1]}, []float64{1}, 1e-3)
		}
	}
}
