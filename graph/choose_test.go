package graph

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

func kfold(rows, k int) CrossValidation {
	return CrossValidation{must(validate.KFold(make([]int, rows), k, 0))}
}

func TestBothCriteriaFindAChain(t *testing.T) {
	const rows, cols = 500, 20
	c := covarianceOf(t, chain(1, rows, cols, 0.5, 0))
	for most, by := range map[int]Criterion{2 * cols: EBIC{Gamma: 0.5}, 5 * cols: kfold(rows, 5)} {
		curve := must(Choose(t.Context(), c, by, Options{}))
		g := must(Fit(t.Context(), c, curve.L1(), Options{}))
		if len(g.Edges) < cols-1 || len(g.Edges) > most || curve.Best != len(curve.Points)-1-patience {
			t.Fatalf("%T chose %d edges from %+v", by, len(g.Edges), curve)
		}
		for _, e := range g.Edges[:cols-1] {
			if e.To != e.From+1 {
				t.Errorf("%T has %+v among its strongest edges", by, e)
			}
		}
	}
}

func TestTheExtendedBICFindsNothingInNoise(t *testing.T) {
	if curve := must(Choose(t.Context(), covarianceOf(t, chain(1, 30, 50, 0, 0)), EBIC{Gamma: 0.5}, Options{})); curve.Points[curve.Best].Edges > 0 {
		t.Errorf("got %+v", curve)
	}
}

func TestThePathScoresAsColdFitsDo(t *testing.T) {
	const rows, cols = 40, 12
	x := waves(rows, cols)
	c := covarianceOf(t, x)
	for _, point := range must(Choose(t.Context(), c, EBIC{Gamma: 0.25}, Options{})).Points {
		g := must(Fit(t.Context(), c, point.L1, exact))
		loss, _ := judge(t, g, sOf(x, exact))
		want := rows*loss + float64(point.Edges)*math.Log(rows*cols)
		// The path's looser fits may differ on an edge that is just entering.
		if !near(point.Score, want, 0.1) || !near(float64(point.Edges), float64(len(g.Edges)), 1) {
			t.Errorf("got %+v, want %v with %d edges", point, want, len(g.Edges))
		}
	}
}

func TestCrossValidationScoresTheHeldOutLikelihood(t *testing.T) {
	const rows, cols, learned = 60, 6, 45
	x, o := waves(rows, cols), Options{NoStandardize: true}
	c := covarianceOf(t, x)
	all := lists.UpTo(rows)
	train, test := mat.DenseCopyOf(x.Slice(0, learned, 0, cols)), mat.DenseCopyOf(x.Slice(learned, rows, 0, cols))
	test.Apply(func(_, j int, v float64) float64 { return v - stat.Mean(mat.Col(nil, j, train), nil) }, test)
	var heldOut mat.SymDense
	heldOut.SymOuterK(1.0/(rows-learned), test.T())

	by := CrossValidation{[]validate.Split{{Train: all[:learned], Test: all[learned:]}}}
	for _, point := range must(Choose(t.Context(), c, by, o)).Points {
		want, _ := judge(t, must(Fit(t.Context(), covarianceOf(t, train), point.L1, o)), &heldOut)
		for _, deviation := range c.deviation {
			want -= 2 * math.Log(deviation)
		}
		if !near(point.Score, want, 2e-3) {
			t.Errorf("got %+v, want %v", point, want)
		}
	}
}

func TestAColumnThatIsConstantInAFold(t *testing.T) {
	x := chain(1, 40, 5, 0.8, 0)
	x.SetCol(4, append(make([]float64, 39), 1))
	for _, o := range []Options{{}, {NoStandardize: true}} {
		curve := must(Choose(t.Context(), covarianceOf(t, x), kfold(40, 4), o))
		if best := curve.Points[curve.Best]; best.Edges < 3 || !(math.Abs(best.Score) < 10) {
			t.Errorf("got %+v", curve)
		}
	}
}

func TestChooseRefuses(t *testing.T) {
	rows, given := covarianceOf(t, waves(40, 12)), must(FromMatrix(dense(2, 1, 0.5, 0.5, 1), nil, 0))
	for _, c := range []struct {
		c    *Covariance
		by   Criterion
		want string
	}{
		{given, EBIC{}, "number of rows"},
		{given, kfold(4, 2), "rows themselves"},
		{rows, EBIC{Gamma: 2}, "gamma"},
		{rows, CrossValidation{}, "splits, not 0"},
		{rows, kfold(2, 2), "2 rows to learn from"},
		{rows, kfold(50, 2), "not among the 40"},
	} {
		if _, err := Choose(t.Context(), c.c, c.by, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := Choose(t.Context(), rows, EBIC{}, Options{MaxIterations: 1}); !errors.Is(err, optimize.ErrNotConverged) {
		t.Errorf("a path of unfinished fits gave %v", err)
	}
}
