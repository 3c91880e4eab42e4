package optimize_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/optimize"
)

// A quadratic is ½xᵀAx, where A has known eigenvalues and random eigenvectors.
type quadratic struct {
	values  []float64
	vectors [][]float64
}

func withEigenvalues(values ...float64) quadratic {
	n, rng := len(values), rand.New(rand.NewPCG(5, 6))
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(mat.NewDense(n, n, series(n*n, func(int) float64 { return rng.NormFloat64() })))
	qr.QTo(&q)
	return quadratic{values, series(n, q.RawRowView)}
}

func (q quadratic) times(dst, v []float64) error {
	clear(dst)
	for k, u := range q.vectors {
		floats.AddScaled(dst, q.values[k]*floats.Dot(u, v), u)
	}
	return nil
}

func (q quadratic) value(x, grad []float64) float64 {
	_ = q.times(grad, x)
	return floats.Dot(x, grad) / 2
}

func (q quadratic) problem() optimize.Problem {
	return function(q.value).amended(func(at *optimize.Point) { at.Hessian = q.times })
}

// everywhere has a part of size one along each eigenvector.
func (q quadratic) everywhere() []float64 {
	x := make([]float64, len(q.values))
	for _, u := range q.vectors {
		floats.Add(x, u)
	}
	return x
}

// iterates returns the start and up to so many points after it.
func iterates(t *testing.T, p optimize.Problem, start []float64, m optimize.Method, steps int) (path [][]float64) {
	t.Helper()
	s := optimize.Settings{Tol: optimize.RoundingFloor, MaxIterations: steps, Trace: func(r optimize.Result) { path = append(path, r.X) }}
	if got, err := optimize.Minimize(t.Context(), p, start, m, s); got.Status != optimize.Converged && got.Status != optimize.Limit {
		t.Fatal(err)
	}
	return path
}

func length(x []float64) float64 { return floats.Norm(x, 2) }

func TestTheTwoRatesOnAQuadratic(t *testing.T) {
	const kappa, root = 100., 10.
	q := withEigenvalues(1, 7, 30, 64, kappa)
	slow, fast := (kappa-1)/(kappa+1), (root-1)/(root+1)
	for name, c := range map[string]struct {
		method      optimize.Method
		least, most float64
	}{
		"the best step":              {optimize.GradientDescent{Step: 2 / (kappa + 1)}, slow - 1e-6, slow + 1e-6},
		"a shorter step":             {optimize.GradientDescent{Step: 1.8 / (kappa + 1)}, slow + 1e-3, 1},
		"a longer step":              {optimize.GradientDescent{Step: 2.01 / (kappa + 1)}, slow + 1e-3, 1},
		"the best step and momentum": {optimize.Momentum{Step: 4 / (root + 1) / (root + 1), Momentum: fast * fast}, fast, fast + 0.01},
		"an unset step":              {optimize.GradientDescent{}, 0, slow + 0.002},
		"unset momentum":             {optimize.Momentum{}, 0, 0.93},
		"Nesterov's":                 {optimize.Nesterov{}, 0, 0.93},
	} {
		path := iterates(t, q.problem(), q.everywhere(), c.method, 160)
		if rate := math.Pow(length(path[160])/length(path[80]), 1./80); rate < c.least || rate > c.most {
			t.Errorf("%s: the rate is %.6f, want %.6f to %.6f", name, rate, c.least, c.most)
		}
	}
}

// solving returns the iterates and residuals of CG on Ax = b.
func solving(t *testing.T, q quadratic, b []float64) (xs, residuals [][]float64) {
	t.Helper()
	_, err := optimize.CG{Tol: 1e-12, Stop: func(x, r []float64) bool {
		xs, residuals = append(xs, slices.Clone(x)), append(residuals, slices.Clone(r))
		return false
	}}.Solve(q.times, b)
	if err != nil {
		t.Fatal(err)
	}
	return xs, residuals
}

func TestCGFinishesInNStepsAndCoordinateDescentDoesNot(t *testing.T) {
	q := withEigenvalues(1, 3, 6, 10, 15, 21)
	if _, residuals := solving(t, q, q.everywhere()); len(residuals) != 6 || length(residuals[4]) < 1e-3 {
		t.Errorf("CG took %d steps on 6 variables", len(residuals))
	}
	if left := length(iterates(t, q.problem(), q.everywhere(), optimize.CoordinateDescent{}, 6)[6]); left < 1e-3 {
		t.Errorf("six whole sweeps of coordinate descent left only %g", left)
	}
}

func TestCGHasOrthogonalResidualsAndGrowingIterates(t *testing.T) {
	q := withEigenvalues(1, 3, 6, 10, 15, 21)
	xs, residuals := solving(t, q, q.everywhere())
	for i, r := range residuals[:5] {
		for _, earlier := range residuals[:i] {
			if cosine := floats.Dot(r, earlier) / length(r) / length(earlier); math.Abs(cosine) > 1e-10 {
				t.Errorf("residual %d has a cosine of %g with an earlier one", i, cosine)
			}
		}
		if length(xs[i+1]) <= length(xs[i]) {
			t.Errorf("iterate %d is shorter than the one before", i+1)
		}
	}
}

func TestCGResolvesLargeEigenvaluesFirst(t *testing.T) {
	q, b := withEigenvalues(1, 10, 100, 1000), make([]float64, 4)
	_ = q.times(b, q.everywhere())
	xs, _ := solving(t, q, b)
	for step, x := range xs[:4] {
		for k, u := range q.vectors {
			if resolved := math.Abs(floats.Dot(u, x)-1) < 0.05; resolved != (k >= 3-step) {
				t.Errorf("after %d steps the part for eigenvalue %g is %g", step+1, q.values[k], floats.Dot(u, x))
			}
		}
	}
}

func TestOneCGStepIsSteepestDescent(t *testing.T) {
	q := withEigenvalues(1, 10, 100)
	want, g, hg := q.everywhere(), make([]float64, 3), make([]float64, 3)
	q.value(want, g)
	_ = q.times(hg, g)
	floats.AddScaled(want, -floats.Dot(g, g)/floats.Dot(g, hg), g)
	if got := iterates(t, q.problem(), q.everywhere(), optimize.NewtonCG{MaxSteps: 1}, 1)[1]; !agree(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCGFromAWarmStartAndWithinARadius(t *testing.T) {
	q, b := withEigenvalues(1, 3, 6, 10, 15, 21), make([]float64, 6)
	want := q.everywhere()
	_ = q.times(b, want)
	near := floats.AddScaledTo(make([]float64, 6), want, 0.1, q.vectors[2])
	if got, err := (optimize.CG{Start: near}).Solve(q.times, b); err != nil || got.Iterations != 1 || !agree(got.X, want, 1e-9) {
		t.Errorf("one eigenvector away: got %+v, %v", got, err)
	}
	halve := func(dst, v []float64) { floats.ScaleTo(dst, 0.25, v) } // so the norm is twice the Euclidean
	if got, err := (optimize.CG{Radius: 4.5, Precondition: halve}).Solve(q.times, b); err != nil || math.Abs(length(got.X)-2.25) > 1e-12 {
		t.Errorf("within a radius: got %+v, %v", got, err)
	}
}

func TestTheThreeRatesOfNewtonCG(t *testing.T) {
	q := withEigenvalues(floats.LogSpan(make([]float64, 100), 1, 100)...)
	// The order p of ‖g′‖ ≈ ‖g‖ᵖ is 1, 1.5 or 2, where each ‖g‖ is relative to the first.
	for forcing, order := range map[optimize.Forcing]float64{optimize.Linear: 1, optimize.Superlinear: 1.5, optimize.Quadratic: 2} {
		var norms []float64
		g := make([]float64, 100)
		for _, x := range iterates(t, q.problem(), q.everywhere(), optimize.NewtonCG{Forcing: forcing}, 40) {
			q.value(x, g)
			norms = append(norms, length(g))
		}
		floats.Scale(1/norms[0], norms)
		k := slices.IndexFunc(norms, func(g float64) bool { return g < 1e-6 })
		if got := math.Log(norms[k]) / math.Log(norms[k-1]); math.Abs(got-order) > 0.12 {
			t.Errorf("order %.2f, want %g; the gradients are %.2g", got, order, norms)
		}
	}
}

func TestNewtonIsInvariantToScalingAndGradientDescentIsNot(t *testing.T) {
	units, start := []float64{1024, 1. / 64}, []float64{-1.2, 1}
	for m, invariant := range map[optimize.Method]bool{optimize.Newton{}: true, optimize.SteepestDescent{}: false} {
		plain := iterates(t, rosenbrock.problem(), start, m, 10)
		scaled := iterates(t, rosenbrock.inUnits(units...).problem(), floats.MulTo(make([]float64, 2), start, units), m, 10)
		same := slices.EqualFunc(plain, scaled, func(x, y []float64) bool { return agree(floats.DivTo(make([]float64, 2), y, units), x, 1e-9) })
		if same != invariant {
			t.Errorf("%T went by %v and, in other units, by %v", m, plain, scaled)
		}
	}
}

func TestGaussNewtonNeedsAndUsesItsProduct(t *testing.T) {
	m, start, products := optimize.NewtonCG{Nonconvex: optimize.GaussNewton}, []float64{-1.2, 1}, 0
	if got, err := optimize.Minimize(t.Context(), rosenbrock.problem(), start, m, optimize.Settings{}); got.Status != optimize.Failed {
		t.Errorf("with no product: got %+v, %v", got, err)
	}
	p := rosenbrock.amended(func(at *optimize.Point) {
		at.GaussNewton = func(dst, v []float64) error {
			valley := v[1] - 2*at.X[0]*v[0]
			dst[0], dst[1] = 2*v[0]-400*at.X[0]*valley, 200*valley
			products++
			return nil
		}
	})
	got, err := optimize.Minimize(t.Context(), p, start, m, optimize.Settings{})
	if err != nil || !agree(got.X, []float64{1, 1}, 1e-8) || products == 0 || got.HessianProducts != products {
		t.Errorf("got %+v, %v after %d products", got, err, products)
	}
}

func TestLanczosFindsTheExtremes(t *testing.T) {
	for _, values := range [][]float64{{3}, {2, 2, 2}, {0, 0}, {-4, 0, 1, 1e6}, floats.LogSpan(make([]float64, 80), 1e-2, 1e3)} {
		q := withEigenvalues(values...)
		got, err := optimize.Lanczos{}.Extremes(q.times, len(values))
		if err != nil || !got.Converged || !agree([]float64{got.Least.Value, got.Greatest.Value}, []float64{slices.Min(values), slices.Max(values)}, 1e-8) {
			t.Fatalf("for %v: got %+v, %v", values, got, err)
		}
		if curvature := 2 * q.value(got.Least.Vector, make([]float64, len(values))); math.Abs(curvature-got.Least.Value) > 1e-8 {
			t.Errorf("the vector for %g has a curvature of %g", got.Least.Value, curvature)
		}
	}
}
