package report

import (
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/table"
)

func TestTheBandOfALineIsTheTextbookOne(t *testing.T) {
	// The line is y = x, with s² = 2 on two degrees of freedom, for which t is 4.3027.
	c := fittedCurve(t, "y = a + b*x", table.Numbers("x", []float64{-1, -1, 1, 1}), table.Numbers("y", []float64{-2, 0, 0, 2}))
	band := must(c.band(t.Context(), []float64{0, 1}, []float64{0, 1}))
	for i, want := range map[int]float64{0: 4.3027 / math.Sqrt2, 1: 5.3027, 3: -4.3027 / math.Sqrt2, 4: -3.3027} {
		if math.Abs(band[i].Y-want) > 1e-4 {
			t.Errorf("point %d of the band is %v, want %v", i, band[i], want)
		}
	}
	if page := written(t, c); !strings.Contains(page, "95% confidence band") || !strings.Contains(page, "a and b") {
		t.Error("the page lacks the band or the correlation")
	}
}

func TestACurvesPageSaysWhatWasFixedBoundedAndMinimised(t *testing.T) {
	data := must(table.New(table.Numbers("x", []float64{0, 1, 2, 3, 4, 5}), table.Numbers("y", []float64{0, 1.1, 1.9, 30, 4.1, 5})))
	m := must(curve.FromFormula("y = a + b*x + c*x^2", data, ""))
	m.Lower, m.Upper, m.Loss.Kind = []float64{0, -9, 0.01}, []float64{0, 9, 1}, leastsq.Cauchy
	page := written(t, Curve{Model: m, Result: must(curve.Fit(t.Context(), m, []float64{0, 1, 0.5}, curve.Options{}))})
	for _, want := range []string{">fixed<", ">on its bound<", "Cauchy loss", "Outliers</dt><dd>1<", "95% confidence band"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
