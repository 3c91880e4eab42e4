package autodiff

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func uniform(random *rand.Rand, n int, low, high float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = low + (high-low)*random.Float64()
	}
	return x
}

func TestTheHessianProductOfAnExponentialIsExact(t *testing.T) {
	p := Problem(func(x Value) Value { return x.At(0).Mul(x.At(1)).Exp() })
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		x, v, got := uniform(random, 2, 0, 2), uniform(random, 2, 0, 1), make([]float64, 2)
		if err := must(p.At(t.Context(), x)).Hessian(got, v); err != nil {
			t.Fatal(err)
		}
		e := math.Exp(x[0] * x[1])
		mixed := e + x[0]*x[1]*e
		for j, want := range []float64{x[1]*x[1]*e*v[0] + mixed*v[1], mixed*v[0] + x[0]*x[0]*e*v[1]} {
			if math.Abs(got[j]/want-1) > 1e-15 {
				t.Errorf("at %v along %v: got %v, want %v", x, v, got[j], want)
			}
		}
	}
}

// operations take six numbers between 0.2 and 1.2.
func operations() map[string]func(Value) Value {
	halves := func(op func(a, b Value) Value) func(Value) Value {
		return func(x Value) Value { return op(x.Slice(0, 3), x.Slice(3, 6)).Add(op(x.At(0), x.Slice(1, 4))) }
	}
	dense := NewMatrix(must(matrix.NewDense(2, 3, []float64{1, -2, 0, 0, 0.5, 3})))
	sparse := must(matrix.NewSparse(3, []int64{0, 2, 4}, []int32{0, 1, 1, 2}, []float64{1, -2, 0.5, 3}))
	stored, copied, indices := NewMatrix(sparse), NewMatrix(matrix.Select(sparse, []int{1, 0, 1})), []int{5, 0, 5}
	cube := &Unary{
		Value: func(x float64) float64 { return x * x * x },
		First: func(x, _ float64) float64 { return 3 * x * x }, Second: func(x, _ float64) float64 { return 6 * x },
	}
	// The upper triangle is not read, so it need not mirror the lower.
	spread, diagonal, fixed := []int{0, 5, 5, 1, 2, 5, 3, 4, 5}, []float64{3, 0, 0, 0, 3, 0, 0, 0, 3}, []float64{1, -2, 3, 0.5, 0, 2}
	factor := func(x Value) Cholesky { return x.Gather(spread).Add(x.Data(diagonal)).Cholesky() }
	return map[string]func(Value) Value{
		"log1p": Value.Log1p, "expm1": Value.Expm1, "lgamma": Value.Lgamma, "cumsum": Value.CumSum, "atan2": halves(Value.Atan2),
		"reflected":       func(x Value) Value { return x.Scale(0.5).Shift(-2.9).Lgamma() },
		"concat":          func(x Value) Value { return x.Data(fixed).Concat(x.At(4), x.Const(7), x.Slice(0, 0), x.Square()) },
		"scatter":         func(x Value) Value { return x.Slice(1, 4).Scatter(indices, 7) },
		"rowsums":         func(x Value) Value { return x.RowSums(2) },
		"transpose":       func(x Value) Value { return x.Transpose(3).CumSum() },
		"matmul":          func(x Value) Value { return x.MatMul(x.Slice(0, 4).Square(), 2) },
		"times itself":    func(x Value) Value { return x.MatMul(x, 3) },
		"times constants": func(x Value) Value { return x.Data(fixed).MatMul(x, 2).MatMul(x.Data(fixed), 3) },
		"cholesky":        func(x Value) Value { return factor(x).Lower() },
		"logdet":          func(x Value) Value { return factor(x).LogDet() },
		"solve":           func(x Value) Value { return factor(x).Solve(x.Exp()) },
		"solve constants": func(x Value) Value { return factor(x).Solve(x.Data(fixed)).Add(factor(x.Data(fixed)).Solve(x)) },
		"one factor": func(x Value) Value {
			c := factor(x)
			return c.Lower().MatMul(c.Solve(c.Solve(x.Slice(0, 3))), 3).Mul(c.LogDet())
		},

		"add": halves(Value.Add), "sub": halves(Value.Sub), "mul": halves(Value.Mul), "div": halves(Value.Div),
		"pow": halves(Value.Pow), "max": halves(Value.Max), "min": halves(Value.Min), "dot": halves(Value.Dot),
		"neg": Value.Neg, "square": Value.Square, "sum": Value.Sum, "mean": Value.Mean, "exp": Value.Exp, "log": Value.Log,
		"softplus": Value.Softplus, "sigmoid": Value.Sigmoid, "sqrt": Value.Sqrt, "sin": Value.Sin, "cos": Value.Cos,
		"tan": Value.Tan, "atan": Value.Atan, "sinh": Value.Sinh, "cosh": Value.Cosh, "tanh": Value.Tanh, "erf": Value.Erf,
		"dense": dense.Mul, "sparse": stored.Mul, "view": copied.Mul,
		"abs":       func(x Value) Value { return x.Shift(-0.7).Abs() },
		"repeat":    func(x Value) Value { return x.Repeat(3) },
		"gather":    func(x Value) Value { return x.Gather(indices) },
		"logsumexp": func(x Value) Value { return x.LogSumExp(3) },
		"own":       func(x Value) Value { return x.Map(cube) },
	}
}

func TestDerivativesAgreeWithDifferences(t *testing.T) {
	for name, op := range operations() {
		random := rand.New(rand.NewPCG(2, 2))
		p := Problem(func(x Value) Value { return op(x).Scale(0.3).Sin().Sum().Square() })
		for seed := range uint64(10) {
			x := uniform(random, 6, 0.2, 1.2)
			gradient, hessian := must(optimize.CheckGradient(t.Context(), p, x, seed)), must(optimize.CheckHessian(t.Context(), p, x, seed))
			if !gradient.OK() || !hessian.OK() || gradient.Checked+hessian.Checked != 12 {
				t.Errorf("%s at %v: %+v, %+v", name, x, gradient, hessian)
			}
		}
	}
}

func TestForwardAndReverseAgreeOnOneTape(t *testing.T) {
	var tape Tape
	random := rand.New(rand.NewPCG(3, 3))
	for name, op := range operations() {
		v, gradient := uniform(random, 6, -1, 1), make([]float64, 6)
		tangent := make([]float64, len(must(tape.Record(op, uniform(random, 6, 0.2, 1.2)))))
		tape.Tangent(tangent, v)
		w := uniform(random, len(tangent), -1, 1)
		tape.Adjoint(gradient, w)
		if forward, reverse := floats.Dot(tangent, w), floats.Dot(gradient, v); math.Abs(forward-reverse) > 1e-12 {
			t.Errorf("%s with weights: %v forward and %v in reverse", name, forward, reverse)
		}
		tape.Gradient(gradient)
		if forward, reverse := floats.Sum(tangent), floats.Dot(gradient, v); math.Abs(forward-reverse) > 1e-12 {
			t.Errorf("%s: %v forward and %v in reverse", name, forward, reverse)
		}
	}
}

func TestValues(t *testing.T) {
	x := []float64{1, 2, 3, 4, 5, 6}
	for name, want := range map[string][]float64{
		"dense": {-5, -6, 16.5, 20}, "sparse": {-5, -6, 16.5, 20}, "view": {16.5, 20, -5, -6, 16.5, 20},
		"gather": {6, 1, 6}, "mean": {3.5}, "min": {2, 3, 4}, "repeat": slices.Repeat(x, 3),
		"concat": {1, -2, 3, 0.5, 0, 2, 5, 7, 1, 4, 9, 16, 25, 36}, "scatter": {3, 0, 0, 0, 0, 6, 0}, "rowsums": {3, 7, 11},
		"cumsum": {1, 3, 6, 10, 15, 21}, "transpose": {1, 5, 7, 12, 15, 21}, "matmul": {19, 36, 39, 76, 59, 116},
		"lgamma": {0, 0, math.Ln2, math.Log(6), math.Log(24), math.Log(120)}, "logdet": {math.Log(64)},
		"cholesky":  {2, 0, 0, 1, math.Sqrt(5), 0, 2, 3 / math.Sqrt(5), math.Sqrt(3.2)},
		"logsumexp": {floats.LogSumExp(x[:3]), floats.LogSumExp(x[3:])},
	} {
		if got := must(new(Tape).Record(operations()[name], x)); !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestEdgesGiveNoSpuriousNaN(t *testing.T) {
	for name, c := range map[string]struct {
		f        func(Value) Value
		x, slope float64
	}{
		"overflow":     {func(x Value) Value { return x.Const(1).Div(x.Exp().Shift(1)) }, 800, 0},
		"zero base":    {func(x Value) Value { return x.Const(0).Pow(x) }, 0.5, 0},
		"no effect":    {func(x Value) Value { return x.Mul(x.Const(0)).Sqrt() }, 2, 0},
		"whole power":  {func(x Value) Value { return x.Pow(x.Const(3)) }, -2, 12},
		"first power":  {func(x Value) Value { return x.Pow(x.Const(1)) }, 0, 1},
		"constant":     {func(x Value) Value { return x.Const(4) }, 1, 0},
		"the argument": {func(x Value) Value { return x }, 1, 1},
		"branch": {func(x Value) Value {
			if x.Sqrt().Float() > 1 {
				return x
			}
			return x.Neg()
		}, 0, -1},
	} {
		var tape Tape
		must(tape.Record(c.f, []float64{c.x}))
		got := make([]float64, 3)
		tape.Gradient(got[:1])
		tape.Tangent(got[1:2], []float64{1})
		tape.HessianProduct(got[2:], []float64{1})
		if got[0] != c.slope || got[1] != c.slope || math.IsNaN(got[2]) {
			t.Errorf("%s: got %v, want a slope of %v", name, got, c.slope)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	wide := NewMatrix(must(matrix.NewDense(1, 2, []float64{1, 2})))
	for want, f := range map[string]func(Value) Value{
		"3 and 2 elements":   func(x Value) Value { return x.Add(x.Slice(0, 2)).Exp().Sum() },
		"[3:4] is outside":   func(x Value) Value { return x.At(3) },
		"an index":           func(x Value) Value { return x.Gather([]int{-1}) },
		"2 columns":          wide.Mul,
		"rows of 2":          func(x Value) Value { return x.LogSumExp(2) },
		"rows of 0":          func(x Value) Value { return x.RowSums(0) },
		"rows of 4":          func(x Value) Value { return x.Transpose(4) },
		"1 indices for 3":    func(x Value) Value { return x.Scatter([]int{0}, 1) },
		"an array of 2":      func(x Value) Value { return x.Scatter([]int{0, 1, 2}, 2) },
		"inner size of 2":    func(x Value) Value { return x.MatMul(x, 2) },
		"a square matrix":    func(x Value) Value { return x.Cholesky().Solve(x).Sum() },
		"solved for 3":       func(x Value) Value { return x.At(0).Repeat(4).Cholesky().Solve(x) },
		"operand is a zero":  func(x Value) Value { return x.Concat(x, Value{}).MatMul(Value{}, 1) },
		"result comes from":  func(x Value) Value { return Cholesky{}.Solve(x).Add(Cholesky{}.LogDet()) },
		"-1 times":           func(x Value) Value { return x.Repeat(-1) },
		"returned 3 numbers": Value.Exp,
		"an operand":         func(x Value) Value { return x.Mul(Value{}) },
		"a zero Value":       func(Value) Value { return Value{} },
		"from a zero Value":  func(x Value) Value { return Value{}.Add(x).Sum() },
		"comes from a zero":  func(Value) Value { return wide.Mul(Value{}.Exp().Repeat(2)).At(0).Shift(1).LogSumExp(1) },
	} {
		if _, err := Problem(f).At(t.Context(), []float64{1, 2, 3}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLogSumExpOfInfiniteRows(t *testing.T) {
	out := math.Inf(-1)
	rows := func(x Value) Value { return x.Add(x.Data([]float64{out, out, 0, 0, out, 0})).LogSumExp(2) }
	x := []float64{1, 2, 0, 0, 3, 4}
	if got := must(new(Tape).Record(rows, x)); got[0] != out || math.Abs(got[1]-math.Ln2) > 1e-15 || got[2] != 4 {
		t.Errorf("got %v", got)
	}
	at := must(Problem(func(x Value) Value { return rows(x).Exp().Sum() }).At(t.Context(), x))
	want, product := []float64{0, 0, 1, 1, 0, math.Exp(4)}, make([]float64, 6)
	if err := at.Hessian(product, slices.Repeat([]float64{1}, 6)); err != nil ||
		!floats.EqualApprox(at.Grad, want, 1e-13) || !floats.EqualApprox(product, want, 1e-13) {
		t.Errorf("got the gradient %v and the product %v, %v; want %v", at.Grad, product, err, want)
	}
	got := must(new(Tape).Record(func(x Value) Value { return x.LogSumExp(2) }, []float64{-out, 1, math.NaN(), out}))
	if got[0] != -out || !math.IsNaN(got[1]) {
		t.Errorf("got %v, want +Inf and NaN", got)
	}
}

func TestALargeFactorAgreesWithGonum(t *testing.T) {
	const size = 130 // more than one panel
	random := rand.New(rand.NewPCG(5, 5))
	var a mat.SymDense
	a.SymOuterK(1, mat.NewDense(size, 2*size, uniform(random, 2*size*size, -1, 1)))
	var factor mat.Cholesky
	var inverse mat.SymDense
	if !factor.Factorize(&a) || factor.InverseTo(&inverse) != nil {
		t.Fatal("the matrix is singular")
	}
	x, b := mat.DenseCopyOf(&a).RawMatrix().Data, uniform(random, size, -1, 1)
	var want mat.VecDense
	want.MulVec(&inverse, mat.NewVecDense(size, b))
	solved := must(new(Tape).Record(func(x Value) Value { return x.Cholesky().Solve(x.Data(b)) }, x))
	if !floats.EqualApprox(solved, want.RawVector().Data, 1e-12) {
		t.Errorf("the solution is %v", solved)
	}
	// The gradient of log det A is A⁻¹, and an entry below the diagonal stands for two.
	at := must(Problem(func(x Value) Value { return x.Cholesky().LogDet() }).At(t.Context(), x))
	got := []float64{at.F, at.Grad[0], at.Grad[125*size+3], at.Grad[3*size+125]}
	if want := []float64{factor.LogDet(), inverse.At(0, 0), 2 * inverse.At(125, 3), 0}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMethodBacksOffFromAMatrixThatIsNotDefinite(t *testing.T) {
	// tr A − log det A is least at the identity, and Newton's first step from here leaves the domain.
	p := Problem(func(x Value) Value { return x.At(0).Add(x.At(2)).Sub(x.Gather([]int{0, 1, 1, 2}).Cholesky().LogDet()) })
	if at := must(p.At(t.Context(), []float64{1, 2, 1})); !math.IsNaN(at.F) {
		t.Errorf("an indefinite matrix gave %v", at.F)
	}
	result := must(optimize.Minimize(t.Context(), p, []float64{10, 3, 10}, optimize.Newton{}, optimize.Settings{}))
	if !floats.EqualApprox(result.X, []float64{1, 0, 1}, 1e-8) {
		t.Errorf("got %v", result.X)
	}
}

func TestTheGammaFunctionsDerivativesAreAccurate(t *testing.T) {
	const euler, zeta = 0.57721566490153286, math.Pi * math.Pi / 6
	for x, want := range map[float64][2]float64{
		1:    {-euler, zeta},
		0.5:  {-euler - 2*math.Ln2, 3 * zeta},
		-0.5: {2 - euler - 2*math.Ln2, 3*zeta + 4},
		1e20: {20 * math.Ln10, 1e-20},
	} {
		if first, second := digamma(x), trigamma(x); math.Abs(first-want[0]) > 1e-14 || math.Abs(second/want[1]-1) > 1e-14 {
			t.Errorf("at %v: got %v and %v, want %v", x, first, second, want)
		}
	}
}

func TestAPointOutlivesLaterCallsOnAnyGoroutine(t *testing.T) {
	p := Problem(func(x Value) Value { return x.Square().Mul(x) })
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			at, got := must(p.At(t.Context(), []float64{float64(i)})), []float64{0}
			must(p.At(t.Context(), []float64{100}))
			if err := at.Hessian(got, []float64{1}); err != nil || got[0] != 6*float64(i) {
				t.Errorf("at %d: got %v, %v", i, got, err)
			}
		})
	}
	group.Wait()
}

func TestRoundingSeesCancellation(t *testing.T) {
	p := Problem(func(x Value) Value { return x.Shift(1e9).Shift(-1e9) })
	at := must(p.At(t.Context(), []float64{0.1}))
	if made := math.Abs(at.F - 0.1); made > at.Rounding || at.Rounding > 1e-6 {
		t.Errorf("the error is %g and its bound is %g", made, at.Rounding)
	}
}

// logistic returns the work of a value, a gradient and a Hessian product of a logistic loss, each from scratch.
func logistic(rows, cols int) map[string]func() {
	random := rand.New(rand.NewPCG(4, 4))
	x, y := NewMatrix(must(matrix.NewDense(rows, cols, uniform(random, rows*cols, -1, 1)))), uniform(random, rows, 0, 1)
	loss := func(w Value) Value {
		z := x.Mul(w)
		return z.Softplus().Sub(z.Mul(w.Data(y))).Mean().Add(w.Dot(w).Scale(0.01))
	}
	var tape Tape
	w, v, dst := uniform(random, cols, -1, 1), uniform(random, cols, -1, 1), make([]float64, cols)
	return map[string]func(){
		"value":    func() { must(tape.Record(loss, w)) },
		"gradient": func() { must(tape.Record(loss, w)); tape.Gradient(dst) },
		"hessian":  func() { must(tape.Record(loss, w)); tape.HessianProduct(dst, v) },
	}
}

func TestAWarmTapeAllocatesNothing(t *testing.T) {
	work := logistic(600, 20)
	x, dst := slices.Repeat([]float64{0.5}, 6), make([]float64, 6)
	for name, op := range operations() {
		var tape Tape
		work[name] = func() { must(tape.Record(op, x)); tape.HessianProduct(dst, x) }
	}
	for name, run := range work {
		if allocations := testing.AllocsPerRun(5, run); allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

func BenchmarkLogistic(b *testing.B) {
	for _, size := range [][2]int{{1000, 10}, {10_000, 100}} {
		work := logistic(size[0], size[1])
		for _, name := range []string{"value", "gradient", "hessian"} {
			b.Run(fmt.Sprintf("%dx%d/%s", size[0], size[1], name), func(b *testing.B) {
				for b.Loop() {
					work[name]()
				}
			})
		}
	}
}
