package nadir_test

import (
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

func TestOneWildCellDoesNotChooseThePenalty(t *testing.T) {
	signal, scatter := noise(1, 200), noise(2, 200)
	for family, target := range map[linear.Family]func(i int) float64{
		linear.LeastSquares: func(i int) float64 { return 2*signal[i] + scatter[i] },
		linear.Logistic:     func(i int) float64 { return math.Copysign(1, 2*signal[i]+scatter[i]) },
		linear.Poisson:      func(i int) float64 { return math.Round(math.Exp(signal[i] + scatter[i]/3)) },
	} {
		for _, wild := range []float64{9999, -9999} {
			other := noise(3, 200)
			other[7] = wild
			model := fit(t, nadir.Options{Model: family}, table.Numbers("signal", signal), table.Numbers("other", other), table.Numbers("y", generate(200, target)))
			remarks := strings.Join(model.Training().Remarks, " ")
			if loss, baseline := heldOut(model); loss > 0.7*baseline || !strings.Contains(remarks, "9999 at row 8") {
				t.Errorf("%s: loss %v against %v, with remarks %q", family, loss, baseline, remarks)
			}
		}
	}
}

func TestACellThatDrownsItsColumnIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ far, l2 float64 }{{1e14, 0.01}, {1e11, 0.01}, {9.97e36, 1}, {999999999, 0}} {
		data := must(table.New(table.Numbers("x", []float64{0, 0, 0, 0, 1, 1, 1, 1, c.far}), table.Numbers("y", []float64{1, 0, 0, 0, 1, 1, 1, 0, 1})))
		if _, err := nadir.Fit(t.Context(), data, nadir.Options{Target: "y", L2: &c.l2, Standardize: new(false)}); err == nil || !strings.Contains(err.Error(), "row 9, column x") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	// Nearer, the fit is that of the other eight rows.
	model := fit(t, nadir.Options{L2: new(0.01), Standardize: new(false)},
		table.Numbers("x", []float64{0, 0, 0, 0, 1, 1, 1, 1, 1e7}), table.Numbers("y", []float64{1, 0, 0, 0, 1, 1, 1, 0, 1}))
	near(t, "objective", []float64{model.Training().Objective}, []float64{0.519444}, 1e-6)
}

func TestADifferenceThatIsConstantButForRoundingIsNoFeature(t *testing.T) {
	x, e := noise(1, 100), noise(2, 100)
	width := generate(100, func(i int) float64 {
		start := float64(9.87 * float64(i))
		return float64(start+0.3) - start
	})
	model := fit(t, nadir.Options{}, table.Numbers("x", x), table.Numbers("width", width), table.Numbers("y", generate(100, func(i int) float64 { return x[i] + e[i] })))
	if coef, _ := model.Coefficients(); coef[0][1] != 0 {
		t.Errorf("the coefficients are %v", coef)
	}
}
