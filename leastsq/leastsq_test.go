package leastsq

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/leastsq/internal/sparse"
	"github.com/nadir/nadir/optimize"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type values = []autodiff.Value

var (
	offset     = &Residual{Func: func(x, data values) values { return values{x[0].Sub(data[0])} }}
	difference = &Residual{Func: func(x, data values) values { return values{x[1].Sub(x[0]).Sub(data[0])} }}
	product    = &Residual{Func: func(x, data values) values { return values{x[0].Mul(x[1]).Sub(data[0])} }}
)

// general returns the problem for the methods that know nothing of least squares.
func general(ctx context.Context, p *Problem, start []float64) optimize.Problem {
	o := must(newObjective(ctx, p, start))
	return optimize.Problem{Lower: p.Lower, Upper: p.Upper, At: func(ctx context.Context, x []float64) (*optimize.Point, error) {
		at, err := o.at(ctx, x)
		at.Hessian = func(dst, v []float64) error { copy(dst, must(o.hessianProduct(ctx, x, v))); return nil }
		return at, err
	}}
}

func TestALongRingSharesItsMisclosureEvenly(t *testing.T) {
	const n = 5000
	var p Problem
	for i := range n {
		p.Add(difference, []int{i, (i + 1) % n}, float64(kernel.Bit(i == 0)))
	}
	for _, p.Fixed = range [][]int{nil, {0}} {
		result := must(Solve(t.Context(), &p, make([]float64, n+1), Options{})) // the last parameter is in no block
		if x := result.X; math.Abs(result.F*2*n-1) > 1e-9 || math.Abs(x[n/2]-x[0]-0.5) > 1e-6 || x[n] != 0 || result.Iterations > 4 {
			t.Errorf("with %v fixed, the sum is %v and the middle %v after %d iterations", p.Fixed, result.F, x[n/2]-x[0], result.Iterations)
		}
	}
}

func TestScenesReachTheMinimumThatTheTruthLeadsTo(t *testing.T) {
	for name, s := range map[string]*scene{"bundle": bundle(8, 200, Loss{}, 0), "poses": poseGraph(400, 0), "tangled": poseGraph(200, 100)} {
		got, want := must(Solve(t.Context(), &s.Problem, s.start, Options{})), must(Solve(t.Context(), &s.Problem, s.truth, Options{}))
		if math.Abs(got.F/want.F-1) > 1e-8 || math.Abs(s.reducedChiSquare(got.F)-1) > 0.2 || got.Gap > optimize.DefaultTol {
			t.Errorf("%s: got %v with a gap of %v, want %v", name, got.F, got.Gap, want.F)
		}
		if alone := must(Solve(kernel.WithThreads(t.Context(), 1), &s.Problem, s.start, Options{})); !slices.Equal(alone.X, got.X) {
			t.Errorf("%s: one thread gives another result", name)
		}
	}
}

func TestLossesAndBoundsAgreeWithAGeneralMethod(t *testing.T) {
	for _, loss := range []Loss{{}, {Huber, 0.5}, {Cauchy, 1}} {
		s := poseGraph(12, 12)
		s.Fixed, s.Lower, s.Upper = nil, slices.Clone(s.truth), slices.Clone(s.truth)
		floats.AddConst(-0.004, s.Lower[3:])
		floats.AddConst(0.01, s.Upper[3:])
		s.batches[0].Loss = loss
		p := general(t.Context(), &s.Problem, s.truth)
		want := must(optimize.Minimize(t.Context(), p, s.truth, optimize.LBFGS{}, optimize.Settings{}))
		got := must(Solve(t.Context(), &s.Problem, s.start, Options{Tol: 1e-13}))
		if !floats.EqualApprox(got.X, want.X, 1e-6) || !slices.ContainsFunc(span(3, 33), func(j int) bool { return got.X[j] == s.Lower[j] }) {
			t.Errorf("%v: got %v, want %v", loss, got, want)
		}
		s.Lower, s.Upper = nil, nil
		p = general(t.Context(), &s.Problem, s.truth)
		if g, h := must(optimize.CheckGradient(t.Context(), p, s.start, 0)), must(optimize.CheckHessian(t.Context(), p, s.start, 0)); !g.OK() || !h.OK() {
			t.Errorf("%v: %+v, %+v", loss, g, h)
		}
	}
}

func TestConjugateGradientsTakeTheSameStepAsTheFactor(t *testing.T) {
	s := poseGraph(150, 150)
	o := must(newObjective(t.Context(), &s.Problem, s.start))
	at, shapes := must(o.at(t.Context(), s.start)), o.shapes(s.blocks)
	direct, iterative := must(newNormal(t.Context(), len(at.X), shapes)), must(newNormal(t.Context(), len(at.X), shapes))
	iterative.jacobian, iterative.factor, _ = sparse.New(t.Context(), len(at.X), shapes, 6000, 2000)
	var gains []float64
	for _, n := range []*normal{direct, iterative} {
		must(0, n.moveTo(o, at))
		units := s.bounds().Hold(at, n.norms)
		units[17] = math.Inf(1)
		step := must(n.Solve(units, 0))
		if gains = append(gains, step.Gain); step.Rough || step.Move[17] != 0 {
			t.Errorf("%+v", step)
		}
	}
	if !direct.factor.Complete || iterative.factor.Complete || math.Abs(gains[1]/gains[0]-1) > 1e-8 {
		t.Errorf("the gains are %v", gains)
	}
}

func TestASaddleIsLeft(t *testing.T) {
	var p Problem
	for i := range 20 {
		for j := range 20 {
			p.Add(product, []int{i, 20 + j}, float64((i+1)*(j-5)))
		}
	}
	if result := must(Solve(t.Context(), &p, make([]float64, 40), Options{})); result.F > 1e-18 {
		t.Errorf("%+v", result)
	}
}

func TestUnitsOriginsAndRepeatedParametersDoNotMatter(t *testing.T) {
	var p Problem
	p.Add(&Residual{Func: func(x, _ values) values { return values{x[0].Mul(x[1]).Scale(1e20).Shift(-4)} }}, []int{0, 0})
	p.Add(offset, []int{1}, 5e9)
	p.Add(difference, []int{1, 2}, 0.1)
	result := must(Solve(t.Context(), &p, []float64{1e-9, 5e9, 5e9}, Options{}))
	if math.Abs(result.X[0]/2e-10-1) > 1e-6 || math.Abs(result.X[2]-result.X[1]-0.1) > 1e-5 {
		t.Errorf("%+v", result)
	}
}

func TestARunThatDoesNotConvergeSaysSo(t *testing.T) {
	s := poseGraph(100, 0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := Solve(ctx, &s.Problem, s.start, Options{Trace: func(r optimize.Result) {
		if r.Iterations == 1 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || result.Status != optimize.Interrupted || slices.Equal(result.X, s.start) {
		t.Errorf("got %s, %v", result.Status, err)
	}
	if result, err = Solve(t.Context(), &s.Problem, s.start, Options{MaxIterations: 1}); !errors.Is(err, optimize.ErrNotConverged) ||
		result.Status != optimize.Limit || result.Iterations != 1 {
		t.Errorf("got %s, %v", result.Status, err)
	}
	var corner Problem
	corner.Add(&Residual{Func: func(x, _ values) values { return values{x[0].Max(x[0].Neg()).Shift(1)} }}, []int{0})
	if result, err = Solve(t.Context(), &corner, []float64{0.3}, Options{}); !errors.Is(err, optimize.ErrNotConverged) || result.Status != optimize.Stalled {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPointsThatRecedeForEverAreNotCalledConverged(t *testing.T) {
	s := street(6, 150, 300)
	result := must(Solve(t.Context(), &s.Problem, s.start, Options{}))
	if result.Status != optimize.Stopped || result.Gap <= optimize.DefaultTol || math.Abs(s.reducedChiSquare(result.F)-1) > 0.2 {
		t.Errorf("%s after %d iterations at %v, with a gap of %v", result.Status, result.Iterations, result.F, result.Gap)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	of := func(f func(x autodiff.Value) values) func(*Problem) {
		return func(p *Problem) {
			kind := &Residual{Func: func(x, _ values) values { return f(x[0]) }}
			p.Add(kind, []int{1})
			p.Add(kind, []int{0})
		}
	}
	for want, spoil := range map[string]func(*Problem){
		"no blocks":                      func(p *Problem) { *p = Problem{} },
		"block 1: its residual has no":   func(p *Problem) { p.Add(nil, []int{0}) },
		"block 1: it has no parameters":  func(p *Problem) { p.Add(offset, nil, 1) },
		"the parameter -1":               func(p *Problem) { p.Add(offset, []int{-1}, 1) },
		"1 parameters and 0 constants":   func(p *Problem) { p.Add(offset, []int{0}) },
		"parameter 2, and the start":     func(p *Problem) { p.Add(offset, []int{2}, 1) },
		"parameter 5 is fixed":           func(p *Problem) { p.Fixed = []int{5} },
		"outside its bounds":             func(p *Problem) { p.Fixed, p.Lower = []int{0}, []float64{1, 1} },
		"1 bounds for 2":                 func(p *Problem) { p.Upper = []float64{1} },
		"delta is 0":                     func(p *Problem) { p.Add(&Residual{offset.Func, Loss{Kind: Huber}}, []int{0}, 1) },
		"block 2: a residual is -Inf":    of(func(x autodiff.Value) values { return values{x, x.Log()} }),
		"by parameter 0 is +Inf":         of(func(x autodiff.Value) values { return values{x.Sqrt().Shift(1)} }),
		"gave 0 residuals":               of(func(autodiff.Value) values { return nil }),
		"of 1 elements for 2 blocks":     of(func(x autodiff.Value) values { return values{x.Sum()} }),
		"block 1: autodiff: [7:8] is ou": of(func(x autodiff.Value) values { return values{x.At(7)} }),
	} {
		var p Problem
		p.Add(offset, []int{0}, 1)
		spoil(&p)
		if result, err := Solve(t.Context(), &p, []float64{0, 1}, Options{}); err == nil || !strings.Contains(err.Error(), want) || result.X != nil {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
