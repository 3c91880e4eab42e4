package nadir_test

import (
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

func TestFitsAgreeWithOtherSoftware(t *testing.T) {
	const rows = 40
	a := generate(rows, func(i int) float64 { return math.Sin(float64(i)) })
	b := generate(rows, func(i int) float64 { return float64(i % 5) })
	c := generate(rows, func(i int) float64 { return math.Cos(float64(3 * i)) })
	amounts := generate(rows, func(i int) float64 { return 2*a[i] - b[i] + c[i] + math.Tan(float64(i*i)) })
	classes := generate(rows, func(i int) float64 { return max(math.Copysign(1, amounts[i]+1), 0) })
	for peer, want := range map[string]struct {
		options nadir.Options
		y       []float64
		coef    []float64 // the intercept first
		tol     float64
	}{
		"statsmodels' RLM": { // δ settles to three digits
			nadir.Options{Model: linear.Huber, L2: new(0.0)},
			amounts, []float64{0.189495802, 2.33742083, -1.07598724, 0.836927029}, 1e-3,
		},
		"scikit-learn's LinearSVC": { // C is 1/(l2·rows)
			nadir.Options{Model: linear.SVM, L2: new(0.1), Standardize: new(false), NoIntercept: true},
			classes, []float64{0, 0.714401619, -0.261590248, 0.243536966}, 1e-6,
		},
		"scikit-learn's balanced LogisticRegression": {
			nadir.Options{L2: new(0.1), Standardize: new(false), Balanced: true},
			classes, []float64{1.10604205, 0.897409515, -0.691240446, 0.243526138}, 1e-6,
		},
		"glmnet": { // which rescales factors to a mean of 1
			nadir.Options{L1: new(0.03), Factors: map[string]float64{"b": 0, "c": 2}, Bounds: map[string]nadir.Interval{"a": {Lower: math.Inf(-1), Upper: 1}}},
			classes, []float64{0.969861251, 1, -0.936594291, 0.0528674834}, 1e-6,
		},
	} {
		want.options.Tol = 1e-13
		coef, intercept := fit(t, want.options, table.Numbers("a", a), table.Numbers("b", b), table.Numbers("c", c), table.Numbers("y", want.y)).Coefficients()
		near(t, peer, slices.Concat(intercept, coef[0]), want.coef, want.tol)
	}
}
