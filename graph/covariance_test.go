package graph

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/matrix"
)

func TestCorrelationsDoNotDependOnUnitsOrOffsets(t *testing.T) {
	x := chain(1, 600, 200, 0.7, 0)
	x.Apply(func(_, _ int, v float64) float64 { return math.Round(64 * v) }, x)
	want := mat.DenseCopyOf(sOf(x, Options{})).RawMatrix().Data
	x.Apply(func(_, j int, v float64) float64 { return []float64{v, v * 1e200, v * 1e-200, v + 1.7e9}[j%4] }, x)
	if !floats.EqualApprox(covarianceOf(t, x).correlation.Data, want, 1e-12) {
		t.Error("the correlations differ from gonum's")
	}
}

func TestEveryStorageGivesOneCovariance(t *testing.T) {
	want := must(FromRows(t.Context(), dense(3, 1, 0, 0, 2, 4, 3), nil))
	for _, x := range []matrix.Matrix{
		must(matrix.NewDense(3, 2, []float32{1, 0, 0, 2, 4, 3})),
		must(matrix.NewSparse(2, []int64{0, 1, 2, 4}, []int32{0, 1, 0, 1}, []float64{1, 2, 4, 3})),
	} {
		if c := must(FromRows(t.Context(), x, nil)); !slices.Equal(c.correlation.Data, want.correlation.Data) || !slices.Equal(c.deviation, want.deviation) {
			t.Errorf("%T gives %v", x, c.correlation.Data)
		}
	}
}

// If only y has missing cells, the likelihood factors into that of x and that of the regression of y on x (Anderson, 1957).
func TestMissingCellsGetTheMostLikelyCovariance(t *testing.T) {
	const rows = 2000
	data := chain(1, rows, 2, 0.9, 0)
	var x, y []float64 // of the complete rows
	for i := range rows {
		if data.At(i, 0) > 0.5 { // not at random, so that the mean of y moves too
			data.Set(i, 1, math.NaN())
		} else {
			x, y = append(x, data.At(i, 0)), append(y, data.At(i, 1))
		}
	}
	_, slope := stat.LinearRegression(x, y, nil, false)
	residual := stat.PopVariance(y, nil) - slope*slope*stat.PopVariance(x, nil)
	explained := slope * slope * stat.PopVariance(mat.Col(nil, 0, data), nil)
	c := covarianceOf(t, data)
	got, want := []float64{c.correlation.Row(0)[1], c.deviation[1]}, []float64{math.Sqrt(explained / (explained + residual)), math.Sqrt(explained + residual)}
	if !floats.EqualApprox(got, want, 2e-3) || !slices.Equal(c.Missing(), []int{0, rows - len(y)}) {
		t.Errorf("the correlation and deviation are %v, not %v, with %v missing", got, want, c.Missing())
	}
}

func TestAMostlyEmptyColumnGetsNoFalseEdges(t *testing.T) {
	const rows = 1000
	for _, present := range []int{20, 100} {
		data := chain(1, rows, 20, 0, 0)
		for i := present; i < rows; i++ {
			data.Set(i, 0, math.NaN())
		}
		curve := must(Choose(t.Context(), covarianceOf(t, data), EBIC{Gamma: 0.5}, Options{}))
		if edges := curve.Points[curve.Best].Edges; edges != 0 {
			t.Errorf("with %d cells present, independent columns have %d edges", present, edges)
		}
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	nan, names := math.NaN(), []string{"a", "b"}
	rows := func(x matrix.Matrix, names []string) error {
		_, err := FromRows(t.Context(), x, names)
		return err
	}
	given := func(s matrix.Matrix) error {
		_, err := FromMatrix(s, names, 0)
		return err
	}
	for want, err := range map[string]error{
		`column "b" is constant`:        rows(dense(3, 1, 0.1, 2, nan, 3, 0.1), names),
		`columns "a", "b" are constant`: rows(dense(2, 1, 2, 1, 2), names),
		`"10", and 2 more`:              rows(dense(2, make([]float64, 24)...), nil),
		`column "a" is empty`:           rows(dense(2, nan, 1, nan, 2), names),
		`"b" has an infinite cell`:      rows(dense(2, 1, 1, 2, math.Inf(1)), names),
		`"a" has a range of +Inf`:       rows(dense(2, 1e308, 1, -1e308, 2), names),
		"at least 2 rows":               rows(dense(1, 1, 2), names),
		"2 names for 1 variables":       rows(dense(2, 1, 2), names),
		"limit for a graph is 10000":    rows(must(matrix.NewSparse[float64](2e9, []int64{0, 0, 0}, nil, nil)), nil),
		"is nil":                        rows(nil, nil),
		"3 rows and 2 columns":          given(dense(3, 1, 0, 0, 1, 0, 0)),
		"not symmetric":                 given(dense(2, 1, 0.5, 0.4, 1)),
		"a correlation of 2":            given(dense(2, 1, 2, 2, 1)),
		`variance of "b" is 0`:          given(dense(2, 1, 0, 0, 0)),
		`"a" and "b" is missing`:        given(dense(2, 1, nan, nan, 1)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
