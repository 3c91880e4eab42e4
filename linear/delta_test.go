package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// noisy has targets of signal times a sum of the latent variables, plus standard normal noise
// and an outlier in every twentieth row. The columns are those variables, and then mixtures of them.
func noisy(n, cols, latent int, signal float64) Data {
	rng := rand.New(rand.NewPCG(5, 5))
	mixture := make([]float64, cols*latent)
	for at := range mixture {
		mixture[at] = rng.NormFloat64()
	}
	rows, y := make([][]float64, n), make([]float64, n)
	for i := range rows {
		rows[i], y[i] = make([]float64, cols), rng.NormFloat64()
		for k := range latent {
			rows[i][k] = rng.NormFloat64()
			y[i] += signal * rows[i][k]
			for j := latent; j < cols; j++ {
				rows[i][j] += mixture[j*latent+k] * rows[i][k]
			}
		}
		if i%20 == 0 {
			y[i] += 50
		}
	}
	return Data{X: dense(rows), Y: y}
}

func deltaOf(t *testing.T, d Data) float64 {
	t.Helper()
	return must(NewFitter(t.Context(), d, Options{Family: Huber})).Loss().Delta
}

func TestDeltaDependsOnTheNoiseAlone(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		n, cols, latent int
		agreement       float64
	}{{40, 1, 1, 0.01}, {400, 20, 20, 0.01}, {100, 50, 50, 0.1}, {120, 200, 5, 0.3}} {
		want := deltaOf(t, noisy(c.n, c.cols, c.latent, 0))
		if want < 1.345/2 || want > 1.345*2 {
			t.Errorf("%+v: δ is %v for noise of deviation 1", c, want)
		}
		for _, signal := range []float64{1, 1e3, 1e7} {
			d := noisy(c.n, c.cols, c.latent, signal)
			near(t, "δ over that with no signal", []float64{deltaOf(t, d) / want}, []float64{1}, c.agreement)
			for _, p := range []Penalty{{}, {L2: 1e-3 / signal}, {L2: 1}, {L1: 1e-3}} {
				fitUnder(t, d, p, Options{Family: Huber})
			}
		}
	}
}

func TestDeltaDoesNotVanishWhereNoiseCouldBeFittedExactly(t *testing.T) {
	for _, cols := range []int{90, 100, 500} {
		if delta := deltaOf(t, noisy(100, cols, cols, 0)); delta < 1.345/2 {
			t.Errorf("δ is %v for %d columns", delta, cols)
		}
	}
}

func TestDeltaIgnoresTheUnitOfTheWeights(t *testing.T) {
	d := noisy(60, 20, 20, 10)
	var deltas []float64
	for _, unit := range []float64{1, 1e-9, 1e9} {
		d.Weights = slices.Repeat([]float64{unit, 2 * unit, 5 * unit}, 20)
		deltas = append(deltas, deltaOf(t, d))
	}
	near(t, "δ", deltas, slices.Repeat(deltas[:1], 3), 1e-6)
}

func TestHuberFindsAnExactLine(t *testing.T) {
	rows, y := make([][]float64, 30), make([]float64, 30)
	for i := range rows {
		rows[i], y[i] = []float64{float64(i)}, 3*float64(i)+2
	}
	d := Data{X: dense(rows), Y: y}
	near(t, "the slope under a light penalty", fit(t, d, 1e-4, Options{Family: Huber}).Model.Coef[0], []float64{3}, 1e-4)

	y[7], y[20] = 500, -math.Pi
	near(t, "the slope despite outliers", fit(t, d, 0, Options{Family: Huber}).Model.Coef[0], []float64{3}, 1e-6)
	f := must(NewFitter(t.Context(), d, Options{Family: Huber}))
	_, decisive, err := f.Penalties(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the slope at the decisive penalty", must(f.Fit(t.Context(), decisive)).Model.Coef[0], []float64{3}, 0.1)
}

func TestRareLevelsDoNotSlowTheSearchForDelta(t *testing.T) {
	skipIfShort(t)
	const n, columns, levels = 1000, 25, 8
	passes := 0.0
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 5))
		rows, y := make([][]float64, n), make([]float64, n)
		for i := range rows {
			size := rng.NormFloat64()
			rows[i], y[i] = append(make([]float64, columns*levels), size), math.Exp(size/2)+0.03*rng.NormFloat64()
			for j := range columns {
				rows[i][j*levels+min(int(0.7*rng.ExpFloat64()+2*max(size, 0)), levels-1)] = 1
			}
		}
		passes += must(NewFitter(t.Context(), Data{X: dense(rows), Y: y}, Options{Family: Huber})).passes
	}
	if passes > 250 { // it takes about 120, and over 400 with no rough first round
		t.Errorf("δ took %v passes", passes)
	}
}
