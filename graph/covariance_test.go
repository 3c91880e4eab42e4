package graph

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

func TestAMissingCellCountsAsTheMean(t *testing.T) {
	c := must(FromRows(t.Context(), dense(4, math.NaN(), 1, 1, 2, 2, 5, 6, 3), nil))
	want := must(FromRows(t.Context(), dense(4, 3, 1, 1, 2, 2, 5, 6, 3), nil))
	if !floats.EqualApprox(c.correlation.Data, want.correlation.Data, 1e-15) || !slices.Equal(c.Missing(), []int{1, 0}) {
		t.Errorf("got %v with %v missing", c.correlation.Data, c.Missing())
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
