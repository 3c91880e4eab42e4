package conformal

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

// draw has skewed errors, whose size follows the prediction and a rare indicator. The second feature is noise.
func draw(rng *rand.Rand, rows int) (p validate.Predictions, x *matrix.Dense[float64]) {
	var features []float64
	for range rows {
		mean, rare := 1+9*rng.Float64(), float64(rng.IntN(10)/9)
		p.Values, p.Y = append(p.Values, mean), append(p.Y, mean+mean*(1+4*rare)*(rng.ExpFloat64()-1))
		features = append(features, rare, rng.NormFloat64())
	}
	x, _ = matrix.NewDense(rows, 2, features)
	return p, x
}

// learn takes the rows for those of one split.
func learn(p validate.Predictions, x matrix.Matrix) *Model {
	return Learn(Rows{Predictions: p, X: x, Splits: make([]int, len(p.Y))})
}

// coverage is the share of some new rows that lie within their intervals at the level 0.9.
func coverage(rng *rand.Rand, m *Model, rows int, counts func(mean, rare float64) bool) float64 {
	p, x := draw(rng, rows)
	level, _ := m.Level(0.9)
	low, high := m.Intervals(level, p, x)
	var inside, all float64
	for i, y := range p.Y {
		if counts(p.Values[i], x.Values()[2*i]) {
			if all++; y >= low[i] && y <= high[i] {
				inside++
			}
		}
	}
	return inside / all
}

func TestEveryKindOfRowIsCovered(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	m := learn(draw(rng, 5000))
	for kind, counts := range map[string]func(mean, rare float64) bool{
		"small": func(mean, _ float64) bool { return mean < 3 },
		"large": func(mean, _ float64) bool { return mean > 8 },
		"rare":  func(_, rare float64) bool { return rare == 1 },
	} {
		if got := coverage(rand.New(rand.NewPCG(3, 4)), m, 20_000, counts); math.Abs(got-0.9) > 0.05 {
			t.Errorf("%s rows are covered %.3f of the time", kind, got)
		}
	}
}

func TestFewRowsCoverAsOftenAsTheySay(t *testing.T) {
	const trials = 300
	rng := rand.New(rand.NewPCG(5, 6))
	for _, rows := range []int{19, 39, 199} {
		mean := 0.0
		for range trials {
			mean += coverage(rng, learn(draw(rng, rows)), 100, func(_, _ float64) bool { return true }) / trials
		}
		if mean < 0.885 || mean > 0.94 {
			t.Errorf("%d rows cover %.3f", rows, mean)
		}
	}
	if _, ok := learn(draw(rng, 18)).Level(0.9); ok {
		t.Error("18 rows were enough")
	}
}

func TestExactPredictionsHaveNoWidth(t *testing.T) {
	p, x := draw(rand.New(rand.NewPCG(7, 8)), 100)
	p.Y = p.Values
	if low, high := learn(p, x).Intervals(0, p, x); low[0] != p.Y[0] || high[0] != p.Y[0] {
		t.Errorf("%v has the interval %v to %v", p.Y[0], low[0], high[0])
	}
}

// Each row has a claim with a probability from 0.05 to 0.5, so zero belongs in every interval.
func TestTargetsThatAreOftenZero(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	claims := func(rows int) (p validate.Predictions) {
		for range rows {
			chance, amount := 0.05+0.45*rng.Float64(), rng.ExpFloat64()
			if rng.Float64() > chance {
				amount = 0
			}
			p.Values, p.Y = append(p.Values, chance), append(p.Y, amount)
		}
		return p
	}
	m, fresh := learn(claims(5000), nil), claims(20_000)
	level, _ := m.Level(0.9)
	x, _ := matrix.NewDense[float64](len(fresh.Y), 0, nil)
	low, high := m.Intervals(level, fresh, x)
	inside := 0.0
	for i, y := range fresh.Y {
		if low[i] != 0 {
			t.Fatalf("a chance of %v has the interval %v to %v", fresh.Values[i], low[i], high[i])
		} else if y <= high[i] {
			inside += 1.0 / 20_000
		}
	}
	if math.Abs(inside-0.9) > 0.015 {
		t.Errorf("%.3f are covered", inside)
	}
}
