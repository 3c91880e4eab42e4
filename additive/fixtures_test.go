package additive

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// simulate has three uniform numbers and a category of three levels. Its scores have a curve, a pair and the levels.
func simulate(name linear.Family, rows int, seed uint64) (linear.Data, []Column) {
	rng, link := rand.New(rand.NewPCG(seed, 1)), family.Of(name).Link
	var values, y []float64
	for range rows {
		a, b, c, level := rng.Float64(), rng.Float64(), rng.Float64(), rng.IntN(3)
		indicators := make([]float64, 3)
		indicators[level] = 1
		values = append(append(values, a, b, c), indicators...)
		z := 1.5*math.Sin(7*a) + 10*(b-0.5)*(c-0.5) + 0.3*float64(level)
		switch noise := rng.NormFloat64(); link {
		case family.Identity:
			y = append(y, z+0.3*noise)
		case family.Log:
			amount := math.Exp(1 + z/2 + 0.2*noise)
			if !family.Of(name).Domain.Excludes(0) {
				amount = math.Round(amount)
			}
			y = append(y, amount)
		case family.Share:
			y = append(y, 1/(1+math.Exp(-z-0.3*noise)))
		case family.Multinomial:
			y = append(y, math.Round(min(max(z+noise, 0), 2)))
		default:
			y = append(y, float64(kernel.Bit(z+noise > 0)))
		}
	}
	columns := []Column{{Input: Input{Feature: 0}}, {Input: Input{Feature: 1}}, {Input: Input{Feature: 2}}, {Input: Input{3, 3}, Kind: Category}}
	return linear.Data{X: must(matrix.NewDense(rows, 6, values)), Y: y}, columns
}

// choose searches with the last quarter of the rows held out.
func choose(t *testing.T, name linear.Family, data linear.Data, columns []Column) *Choice {
	t.Helper()
	f, rows := family.Of(name), lists.UpTo(len(data.Y))
	o := Options{Families: []linear.Family{name}, Columns: columns, Metric: f.FoldMetrics[0], CasesPerRow: 1, Delta: 0.5}
	if f.Link.Classifies() {
		o.Classes = int(slices.Max(data.Y)) + 1
	}
	cut := len(rows) * 3 / 4
	return must(Search(t.Context(), data, []validate.Split{{Train: rows[:cut], Test: rows[cut:]}}, o))
}

// objectiveOf returns what [Choice.Fit] minimises.
func objectiveOf(c *Choice, data linear.Data) *objective {
	l := must(newLikelihood(c.fit.family, data, float64(len(data.Y)), c.delta))
	return newObjective(c.fit, l)
}

func eachFamily(t *testing.T, test func(t *testing.T, name linear.Family)) {
	t.Helper()
	for _, name := range linear.Families() {
		t.Run(string(name), func(t *testing.T) { test(t, name) })
	}
}

func normals(rng *rand.Rand, n int, size float64) []float64 {
	return lists.Map(make([]float64, n), func(float64) float64 { return size * rng.NormFloat64() })
}
