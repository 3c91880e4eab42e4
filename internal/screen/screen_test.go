package screen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/matrix"
)

// rowsOf takes the last value of each record for its target.
func rowsOf(t *testing.T, records [][]float64, amounts bool) Rows {
	t.Helper()
	r, width := Rows{Amounts: amounts}, len(records[0])-1
	var values []float64
	for _, record := range records {
		values, r.Y = append(values, record[:width]...), append(r.Y, record[width])
	}
	var err error
	if r.X, err = matrix.NewDense(len(records), width, values); err != nil {
		t.Fatal(err)
	}
	return r
}

func records(n int, record func(i int) []float64) (all [][]float64) {
	for i := range n {
		all = append(all, record(i))
	}
	return all
}

func randoms(rng *rand.Rand, n int) (values []float64) {
	for range n {
		values = append(values, rng.Float64())
	}
	return values
}

func TestCopiesAreToldFromRowsThatAreAlikeByNature(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		among := func(n int) float64 { return float64(rng.IntN(n)) }
		measured := records(200, func(int) []float64 { return []float64{rng.Float64(), rng.Float64(), rng.Float64(), among(2)} })
		answers := records(200, func(i int) []float64 {
			return []float64{among(4), among(4), among(4), among(4), among(4), among(4), float64(i % 20), float64(i / 20), among(2)}
		})
		sales := records(300, func(int) []float64 { return []float64{among(50), rng.NormFloat64()} })
		shop := func(y func(shop float64) float64) func(int) []float64 {
			return func(int) []float64 {
				s := among(40)
				return []float64{s, math.Sin(s), math.Cos(s), s * s, y(s)}
			}
		}
		wide := records(100, func(int) []float64 { return append(randoms(rng, 20), among(2)) })
		relabelled := records(100, func(i int) []float64 { return append(slices.Clone(wide[i][:20]), among(2)) })
		blanks := records(80, func(int) []float64 { return append(make([]float64, 20), among(2)) })
		// A class of 30 rows is brought up to the size of the other, in which most rows match.
		common := records(600, func(int) []float64 { return []float64{among(20), among(20), 0} })
		rare := records(30, func(i int) []float64 { return []float64{float64(i % 20), float64(i / 20), 1} })
		for name, c := range map[string]struct {
			records [][]float64
			amounts bool
			repeats int
		}{
			"no two alike":                        {measured, false, 0},
			"a table twice":                       {slices.Repeat(measured, 2), false, 200},
			"a few rows many times":               {slices.Concat(measured, slices.Repeat(measured[:3], 70)), false, 210},
			"categories oversampled":              {slices.Concat(answers, slices.Repeat(answers[:20], 8)), false, 160},
			"equal amounts in a store":            {slices.Repeat(sales, 3), true, 600},
			"stores":                              {sales, true, 0},
			"a price list":                        {records(600, func(i int) []float64 { return []float64{float64(i % 30), math.Sqrt(float64(i % 30))} }), true, 0},
			"few values":                          {records(600, func(int) []float64 { return []float64{among(5), among(6), among(3), among(2)} }), false, 0},
			"columns of one shop":                 {records(800, shop(func(s float64) float64 { return min(among(2+int(s)%3), 1) })), false, 0},
			"a shop that all but fixes the class": {records(800, shop(func(s float64) float64 { return float64((int(s) + int(among(50))/49) % 2) })), false, 0},
			"a shop that fixes the class":         {records(800, shop(func(s float64) float64 { return float64(int(s) % 2) })), false, 0},
			"copies beside blank rows":            {slices.Concat(wide, wide, wide, blanks), false, 200},
			"copies with other labels":            {slices.Concat(wide, relabelled), false, 100},
			"a few rows in all":                   {slices.Repeat(wide[:9], 20), false, 171},
			"a class of few values oversampled":   {slices.Concat(common, slices.Repeat(rare, 20)), false, 570},
			"counts in a shop":                    {records(800, shop(func(float64) float64 { return among(5) })), true, 0},
		} {
			numbers, repeats, err := rowsOf(t, c.records, c.amounts).Copies(t.Context())
			if err != nil || repeats != c.repeats || (numbers == nil) != (repeats == 0) {
				t.Errorf("%s, seed %d: %d repeats, want %d: %v", name, seed, repeats, c.repeats, err)
			}
		}
	}
}

func TestRanksFindCopiesThatAnotherHolds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	once := records(30, func(i int) []float64 { return []float64{rng.Float64(), rng.Float64(), rng.Float64(), float64(i % 2)} })
	want, _, _ := rowsOf(t, slices.Repeat(once, 3), false).Copies(t.Context())
	if err := cluster.Run(3, func(g *cluster.Group) error {
		share := rowsOf(t, once, false)
		share.Ranks = g
		got, repeats, err := share.Copies(t.Context())
		if repeats != 60 || !slices.Equal(got, want) {
			t.Errorf("%d repeats: %v", repeats, got)
		}
		return err
	}); err != nil {
		t.Error(err)
	}
}

func TestOnlyAnExactCombinationIsFound(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		column := func(value func(i int) float64) (values []float64) {
			for i := range 300 {
				values = append(values, value(i))
			}
			return values
		}
		x := records(12, func(int) []float64 { return column(func(int) float64 { return math.Exp(rng.NormFloat64()) }) })
		x[10] = column(func(int) float64 { return 2e4 * rng.Float64() })
		x[11] = column(func(i int) float64 { return x[10][i] + 5*rng.Float64() })
		x[0][0], x[5][9], x[6][3] = math.NaN(), math.NaN(), 1e9
		for name, c := range map[string]struct {
			y    func(i int) float64
			want string
		}{
			"a sum":           {func(i int) float64 { return x[1][i] + x[4][i] }, "[1 4]"},
			"a rounded total": {func(i int) float64 { return math.Round(100 * (x[1][i] + 2*x[2][i] + x[3][i])) }, "[1 2 3]"},
			"a duration":      {func(i int) float64 { return x[11][i] - x[10][i] }, "[10 11]"},
			"a ratio":         {func(i int) float64 { return x[2][i] / x[7][i] }, "[2 7]"},
			"a good fit":      {func(i int) float64 { return x[1][i] + x[4][i] + 0.1*rng.NormFloat64() }, "[]"},
			"one huge row":    {func(i int) float64 { return x[6][i] + 3*rng.NormFloat64() }, "[]"},
			"noise":           {func(int) float64 { return rng.Float64() }, "[]"},
		} {
			if got := fmt.Sprint(combination(x, column(c.y))); got != c.want {
				t.Errorf("%s, seed %d: got %s, want %s", name, seed, got, c.want)
			}
		}
		// Twelve columns can fit any ten rows, however often those are repeated.
		repeat := func(values []float64) []float64 { return slices.Repeat(values[10:20], 30) }
		if got := combination(records(12, func(j int) []float64 { return repeat(x[j]) }), repeat(column(func(int) float64 { return rng.Float64() }))); got != nil {
			t.Errorf("seed %d: repeated noise is a combination of %v", seed, got)
		}
	}
}
