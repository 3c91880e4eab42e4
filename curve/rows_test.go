package curve

import (
	"math"
	"testing"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/optimize"
)

// lagged returns v moved down by some rows, with zeros above.
func lagged(v autodiff.Value, by int) autodiff.Value {
	from, kept := make([]int, v.Len()), make([]float64, v.Len())
	for i := by; i < v.Len(); i++ {
		from[i], kept[i] = i-by, 1
	}
	return v.Gather(from).Mul(v.Data(kept))
}

// recurrence runs sᵢ = b₀·sᵢ₋₁ + b₁·uᵢ, by doubling the lag that has been summed.
func recurrence(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
	s, factor := columns[0].Mul(b.At(1)), b.At(0)
	for lag := 1; lag < s.Len(); lag *= 2 {
		s, factor = s.Add(lagged(s, lag).Mul(factor)), factor.Square()
	}
	return s.Sub(columns[1])
}

func TestResidualsMayRunARecurrence(t *testing.T) {
	for _, rows := range []int{500, 1000} {
		u, s, last := make([]float64, rows), make([]float64, rows), 0.0
		for i := range u {
			u[i] = math.Sin(7 * float64(i*i))
			s[i] = 0.99*last + 0.5*u[i]
			last = s[i]
		}
		replaced := model("y = b*x^a", u, s)
		replaced.Columns, replaced.Residuals = [][]float64{u, s}, recurrence
		written := &Model{Parameters: []string{"a", "b"}, Columns: [][]float64{u, s}, Residuals: recurrence}
		want := []float64{0.99, 0.5}
		for _, m := range []*Model{written, replaced} {
			near(t, must(Fit(t.Context(), m, []float64{0.9, 1}, Options{})).X, want, 1e-10)
		}
		near(t, must(Fit(t.Context(), written, []float64{0.9, math.NaN()}, Options{Starts: 2})).X, want, 1e-10)
		near(t, must(Fit(t.Context(), written, []float64{0.9, 1}, Options{Method: optimize.LBFGS{}})).X, want, 1e-8)

		// With twice the gain, each residual is the state itself.
		at := must(written.Problem().Sample([]int{400, 7}).At(t.Context(), []float64{0.99, 1}))
		near(t, []float64{at.F}, []float64{(s[400]*s[400] + s[7]*s[7]) / 4 * float64(rows)}, 1e-10)
	}
}

func TestRowsAreTakenInBlocksOnlyWhereThatIsKnownToBeRight(t *testing.T) {
	x, y := sample(2*blockRows+1, 5, 0.1, decay)
	m, b := model("y = a*exp(-b*x)", x, y), []float64{2, 1}
	if m.block() != blockRows {
		t.Errorf("a formula takes %d rows at once", m.block())
	}
	want, inner := must(Fit(t.Context(), m, b, Options{})), m.Residuals
	for rowWise, rows := range map[bool]int{true: blockRows, false: len(x)} {
		most := 0
		m.RowWise, m.Residuals = rowWise, func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
			most = max(most, columns[0].Len())
			return inner(b, columns)
		}
		got := must(Fit(t.Context(), m, b, Options{}))
		near(t, append(got.X, got.StdErr...), append(want.X, want.StdErr...), 1e-9)
		if most != rows {
			t.Errorf("with RowWise %v it was given %d rows", rowWise, most)
		}
	}
}
