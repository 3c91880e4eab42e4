package graph

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

var exact = Options{Tol: optimize.RoundingFloor}

func TestASingularCovarianceByHand(t *testing.T) {
	c := must(FromMatrix(dense(2, 4, 3, 3, 2.25), nil, 0))
	g := must(Fit(t.Context(), c, 0.5, Options{NoStandardize: true}))
	if want := []float64{9. / 11, -10. / 11, -10. / 11, 16. / 11}; !floats.EqualApprox(g.Precision(), want, 1e-12) {
		t.Errorf("got %v, want %v", g.Precision(), want)
	}
	if !near(g.Edges[0].Partial, 10./12, 1e-12) || !near(g.Objective, 2+math.Log(2.75), 1e-12) {
		t.Errorf("got %+v", g)
	}
}

func TestAgreesWithGlasso(t *testing.T) {
	for _, c := range []struct { // R's glasso, with thr = 1e-13 and no penalty on the diagonal
		rows, cols, edges int
		l1, objective     float64
		options           Options
	}{
		{40, 12, 32, 0.1, 4.049143589690, Options{}},
		{8, 20, 116, 0.02, -17.276959950641, Options{}},
		{40, 12, 28, 3, 46.133928789775, Options{NoStandardize: true}},
	} {
		x := waves(c.rows, c.cols)
		g := must(Fit(t.Context(), covarianceOf(t, x), c.l1, c.options))
		checkObjective(t, g, sOf(x, c.options))
		if gap := (g.Objective - c.objective) / float64(c.cols); gap < -1e-12 || gap > g.Gap+1e-12 || g.Gap > 1e-9 || len(g.Edges) != c.edges {
			t.Errorf("%+v: got %d edges, and %v with a gap of %v", c, len(g.Edges), g.Objective, g.Gap)
		}
	}
}

// checkStationary checks the conditions for a minimum, in units of a correlation.
func checkStationary(t *testing.T, g *Graph, s *mat.SymDense) {
	t.Helper()
	_, w := judge(t, g, s)
	n := len(g.Names)
	for k, theta := range g.Precision() {
		i, j := k/n, k%n
		excess := w.At(i, j) - s.At(i, j)
		switch {
		case theta == 0:
			excess = max(0, math.Abs(excess)-g.L1)
		case i != j:
			excess -= math.Copysign(g.L1, theta)
		}
		if !(math.Abs(excess) <= 1e-6*math.Sqrt(s.At(i, i)*s.At(j, j))) {
			t.Fatalf("entry (%d, %d) is off by %g", i, j, excess)
		}
	}
}

func TestEveryIterateIsPositiveDefiniteAndWithinItsGap(t *testing.T) {
	seeds := uint64(60)
	if testing.Short() {
		seeds = 15
	}
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 1))
		cols, l1 := 2+rng.IntN(40), math.Pow(10, -2.5*rng.Float64())
		x := chain(seed, 3+rng.IntN(60), cols, 0.99*rng.Float64(), 3*rng.Float64())
		o := Options{Tol: optimize.RoundingFloor, NoStandardize: seed%3 == 0}
		x.Apply(func(_, j int, v float64) float64 { return v * float64(1+j%3) / 4 }, x)
		c, s := covarianceOf(t, x), sOf(x, o)
		best, err := Fit(t.Context(), c, l1, o)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		checkStationary(t, best, s)
		for _, o.MaxIterations = range []int{1, 2, 5, 12} {
			g, err := Fit(t.Context(), c, l1, o)
			checkObjective(t, g, s)
			if gap := (g.Objective - best.Objective) / float64(cols); !(g.Gap >= 0 && gap <= g.Gap+1e-12) || math.IsInf(g.Gap, 0) {
				t.Errorf("seed %d, %d iterations: the gap is %g, but %g was claimed", seed, o.MaxIterations, gap, g.Gap)
			}
			if converged := g.Status == optimize.Converged; converged != (err == nil) || converged && g.Gap > roundingGap || g.Iterations > o.MaxIterations {
				t.Errorf("seed %d: %s after %d iterations at a gap of %g, with error %v", seed, g.Status, g.Iterations, g.Gap, err)
			}
		}
	}
}

func TestColumnsInVeryDifferentUnitsConverge(t *testing.T) {
	for seed := range uint64(10) {
		x, o := chain(seed, 10, 30, 0.9, 1), Options{NoStandardize: true}
		x.Apply(func(_, j int, v float64) float64 { return v * []float64{500, 3, 0.01, 0.05, 0.1, 40}[j%6] }, x)
		g, err := Fit(t.Context(), covarianceOf(t, x), 0.001, o)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		checkObjective(t, g, sOf(x, o))
	}
}

func TestOneIterationIsALimitThatStillHelps(t *testing.T) {
	x := waves(8, 20)
	g, err := Fit(t.Context(), covarianceOf(t, x), 0.001, Options{MaxIterations: 1})
	checkObjective(t, g, sOf(x, Options{}))
	if !errors.Is(err, optimize.ErrNotConverged) || g.Status != optimize.Limit || g.Iterations != 1 || !(g.Gap > 0) || g.Objective >= 20 {
		t.Errorf("got %v: %s after %d iterations, at %v with a gap of %v", err, g.Status, g.Iterations, g.Objective, g.Gap)
	}
}

func TestAPenaltyLostInRoundingStalls(t *testing.T) {
	g, err := Fit(t.Context(), covarianceOf(t, waves(8, 20)), 1e-10, Options{})
	if !errors.Is(err, optimize.ErrNotConverged) || g.Status != optimize.Stalled || !(g.Gap > 1e-9) {
		t.Errorf("got %v: %s with a gap of %v", err, g.Status, g.Gap)
	}
}

func TestNoPenaltyGivesTheInverse(t *testing.T) {
	x, o := waves(40, 12), Options{NoStandardize: true}
	s := sOf(x, o)
	if _, w := judge(t, must(Fit(t.Context(), covarianceOf(t, x), 0, o)), s); !mat.EqualApprox(w, s, 1e-10) {
		t.Error("the inverse of the precision is not the covariance")
	}
}

func TestComponentsAreSolvedApart(t *testing.T) {
	c := must(FromMatrix(dense(5,
		1, 0.1, 0, 0.6, 0,
		0.1, 1, 0.1, 0, 0,
		0, 0.1, 1, 0.1, -0.7,
		0.6, 0, 0.1, 1, 0,
		0, 0, -0.7, 0, 1), nil, 0))
	g := must(Fit(t.Context(), c, 0.2, Options{}))
	if want := [][]int{{0, 3}, {2, 4}, {1}}; !reflect.DeepEqual(g.Components, want) {
		t.Errorf("got components %v, want %v", g.Components, want)
	}
	if len(g.Edges) != 2 || g.Edges[0].From != 2 || !near(g.Edges[0].Partial, -0.5, 1e-12) || !near(g.Edges[1].Partial, 0.4, 1e-12) {
		t.Errorf("got edges %+v", g.Edges)
	}
	if g = must(Fit(t.Context(), c, 0.7, Options{})); len(g.Edges) != 0 || g.Objective != 5 {
		t.Errorf("the largest useful penalty gave %+v", g)
	}
}

func TestTheAnswerDoesNotDependOnTheCores(t *testing.T) {
	x := chain(1, 300, 250, 0.6, 0.3)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must(Fit(t.Context(), covarianceOf(t, x), 0.15, exact))
	runtime.GOMAXPROCS(4)
	if four := must(Fit(t.Context(), covarianceOf(t, x), 0.15, exact)); !reflect.DeepEqual(one, four) {
		t.Error("one core and four disagree")
	}
	checkStationary(t, one, sOf(x, exact))
}

func TestAnInterruptedFitIsStillAGraph(t *testing.T) {
	x := chain(1, 300, 210, 0.6, 0.3)
	c, s := covarianceOf(t, x), sOf(x, exact)
	for _, during := range []string{"iteration 1 ", "Newton"} {
		ctx, cancel := context.WithCancel(t.Context())
		o := exact
		o.Progress = func(doing string) {
			if strings.Contains(doing, during) {
				cancel()
			}
		}
		g, err := Fit(ctx, c, 0.15, o)
		cancel()
		if !errors.Is(err, context.Canceled) || g.Status != optimize.Interrupted || !(g.Gap > 0) {
			t.Errorf("during %s: got %v, %s and a gap of %v", during, err, g.Status, g.Gap)
		}
		checkObjective(t, g, s)
	}
}

func TestFitRefuses(t *testing.T) {
	wide := covarianceOf(t, waves(8, 20))
	indefinite := must(FromMatrix(dense(3, 1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1), nil, 0))
	huge := must(FromRows(t.Context(), dense(3, 1e200, 1, 0, 2, -1e200, 4), []string{"big", "b"}))
	for _, c := range []struct {
		c    *Covariance
		l1   float64
		o    Options
		want string
	}{
		{wide, 0, Options{}, "singular"},
		{wide, 1e-300, Options{}, "too small"},
		{indefinite, 0.1, Options{}, "not positive definite"},
		{huge, 0.1, Options{NoStandardize: true}, `"big"`},
		{wide, -1, Options{}, "0 or more"},
		{wide, math.NaN(), Options{}, "finite"},
		{wide, 0.1, Options{Tol: -1}, "tolerance"},
	} {
		if g, err := Fit(t.Context(), c.c, c.l1, c.o); g != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestKroneckerProductsAgreeWithDenseProducts(t *testing.T) {
	const n = strip + 7
	rng := rand.New(rand.NewPCG(1, 1))
	random := func() (*mat.SymDense, sparse) {
		m, s := mat.NewSymDense(n, nil), newSparse()
		for i := range n {
			for j := range n {
				if j == i || j > i && rng.IntN(5) == 0 {
					m.SetSym(i, j, rng.NormFloat64())
				}
				if m.At(i, j) != 0 {
					s.put(j, m.At(i, j))
				}
			}
			s.endRow()
		}
		s.findMirrors()
		return m, s
	}
	a, sparseA := random()
	v, sparseV := random()
	var want mat.Dense
	want.Product(a, v, a)
	denseA := kernel.Wrap(n, n, mat.DenseCopyOf(a).RawMatrix().Data)
	for _, product := range []kronecker{denseKronecker(t.Context(), sparseV.pattern, denseA), sparseKronecker(t.Context(), sparseV.pattern, sparseA)} {
		got := slices.Repeat([]float64{math.NaN()}, len(sparseV.values))
		product(got, sparseV.values)
		for i := range n {
			for e, end := sparseV.row(i); e < end; e++ {
				if j := int(sparseV.columns[e]); !near(got[e], want.At(i, j), 1e-12) {
					t.Fatalf("entry (%d, %d) is %v, not %v", i, j, got[e], want.At(i, j))
				}
			}
		}
	}
}
