package autodiff

import (
	"cmp"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A Unary is a function y of one number x, with its derivatives. Make your own
// once, outside the function that is recorded, and use it with [Value.Map].
type Unary struct {
	Value         func(x float64) float64
	First, Second func(x, y float64) float64
}

// Map applies f to each element.
func (v Value) Map(f *Unary) Value {
	n := v.step(mapping{f}, v.Len())
	for i, x := range v.get().value {
		n.value[i] = f.Value(x)
	}
	return Value{n}
}

// A mapping holds one pointer and nothing else, so it fits an interface without allocating.
type mapping struct{ *Unary }

func (mapping) pushForward(n *node)      { elementwise{}.pushForward(n) }
func (mapping) pullBack(n *node, l lane) { elementwise{}.pullBack(n, l) }
func (mapping) pullCurvature(n *node)    { elementwise{}.pullCurvature(n) }
func (m mapping) slopes(n *node)         { tabulate(&n.da, n, m.First) }
func (m mapping) curvatures(n *node)     { tabulate(&n.daa, n, m.Second) }

func tabulate(buffer *[]float64, n *node, derivative func(x, y float64) float64) {
	dst := resize(buffer, len(n.value))
	for i, y := range n.value {
		dst[i] = derivative(n.a.value[i], y)
	}
}

// Exp returns the exponential of v.
func (v Value) Exp() Value {
	n := v.step(exponential{}, v.Len())
	kernel.Exp(n.value, v.get().value)
	return Value{n}
}

type exponential struct{ elementwise }

func (exponential) slopes(n *node)     { n.da = append(n.da[:0], n.value...) }
func (exponential) curvatures(n *node) { n.daa = append(n.daa[:0], n.value...) }

// Log returns the natural logarithm of v.
func (v Value) Log() Value {
	n := v.step(mapping{log}, v.Len())
	kernel.Log(n.value, v.get().value)
	return Value{n}
}

// Log1p returns log(1 + v), which is accurate near zero.
func (v Value) Log1p() Value { return v.Map(log1p) }

// Expm1 returns exp(v) − 1, which is accurate near zero.
func (v Value) Expm1() Value { return v.Map(expm1) }

// Softplus returns log(1 + exp(v)), without overflow.
func (v Value) Softplus() Value {
	n := v.step(softplus{}, v.Len())
	kernel.Softplus(n.value, resize(&n.da, v.Len()), v.get().value)
	return Value{n}
}

type softplus struct{ elementwise }

func (softplus) slopes(*node) {} // they came with the value

// curvatures takes 1 − σ(x) as exp(−softplus(x)), which does not cancel.
func (softplus) curvatures(n *node) {
	n.daa = append(n.daa[:0], n.value...)
	kernel.Scale(-1, n.daa)
	kernel.Exp(n.daa, n.daa)
	kernel.Times(n.daa, n.daa, n.da)
}

// Sigmoid returns 1/(1 + exp(−v)).
func (v Value) Sigmoid() Value {
	n := v.step(mapping{sigmoid}, v.Len())
	kernel.Softplus(resize(&n.da, v.Len()), n.value, v.get().value) // da is scratch for now
	return Value{n}
}

// Sqrt returns the square root of v.
func (v Value) Sqrt() Value { return v.Map(sqrt) }

// Abs returns |v|, whose derivative at zero is taken to be zero.
func (v Value) Abs() Value { return v.Map(abs) }

// Sin returns the sine of v.
func (v Value) Sin() Value { return v.Map(sin) }

// Cos returns the cosine of v.
func (v Value) Cos() Value { return v.Map(cos) }

// Tan returns the tangent of v.
func (v Value) Tan() Value { return v.Map(tan) }

// Atan returns the inverse tangent of v.
func (v Value) Atan() Value { return v.Map(atan) }

// Sinh returns the hyperbolic sine of v.
func (v Value) Sinh() Value { return v.Map(sinh) }

// Cosh returns the hyperbolic cosine of v.
func (v Value) Cosh() Value { return v.Map(cosh) }

// Tanh returns the hyperbolic tangent of v.
func (v Value) Tanh() Value { return v.Map(tanh) }

// Erf returns the error function of v.
func (v Value) Erf() Value { return v.Map(erf) }

var (
	log = &Unary{
		First:  func(x, _ float64) float64 { return 1 / x },
		Second: func(x, _ float64) float64 { return -1 / x / x },
	}
	log1p = &Unary{
		Value:  math.Log1p,
		First:  func(x, _ float64) float64 { return 1 / (1 + x) },
		Second: func(x, _ float64) float64 { return -1 / (1 + x) / (1 + x) },
	}
	expm1 = &Unary{
		Value:  math.Expm1,
		First:  func(x, _ float64) float64 { return math.Exp(x) },
		Second: func(x, _ float64) float64 { return math.Exp(x) },
	}
	sigmoid = &Unary{
		First:  func(x, y float64) float64 { return y / (1 + math.Exp(x)) },
		Second: func(x, y float64) float64 { return -y / (1 + math.Exp(x)) * math.Tanh(x/2) },
	}
	sqrt = &Unary{
		Value:  math.Sqrt,
		First:  func(_, y float64) float64 { return 0.5 / y },
		Second: func(x, y float64) float64 { return -0.25 / x / y },
	}
	abs = &Unary{
		Value:  math.Abs,
		First:  func(x, _ float64) float64 { return float64(cmp.Compare(x, 0)) },
		Second: func(_, _ float64) float64 { return 0 },
	}
	sin = &Unary{
		Value:  math.Sin,
		First:  func(x, _ float64) float64 { return math.Cos(x) },
		Second: func(_, y float64) float64 { return -y },
	}
	cos = &Unary{
		Value:  math.Cos,
		First:  func(x, _ float64) float64 { return -math.Sin(x) },
		Second: func(_, y float64) float64 { return -y },
	}
	tan = &Unary{
		Value:  math.Tan,
		First:  func(_, y float64) float64 { return 1 + y*y },
		Second: func(_, y float64) float64 { return 2 * y * (1 + y*y) },
	}
	atan = &Unary{
		Value:  math.Atan,
		First:  func(x, _ float64) float64 { return 1 / (1 + x*x) },
		Second: func(x, _ float64) float64 { return -2 * x / (1 + x*x) / (1 + x*x) },
	}
	sinh = &Unary{
		Value:  math.Sinh,
		First:  func(x, _ float64) float64 { return math.Cosh(x) },
		Second: func(_, y float64) float64 { return y },
	}
	cosh = &Unary{
		Value:  math.Cosh,
		First:  func(x, _ float64) float64 { return math.Sinh(x) },
		Second: func(_, y float64) float64 { return y },
	}
	tanh = &Unary{
		Value:  math.Tanh,
		First:  func(x, _ float64) float64 { return sechSquared(x) },
		Second: func(x, y float64) float64 { return -2 * y * sechSquared(x) },
	}
	erf = &Unary{
		Value:  math.Erf,
		First:  func(x, _ float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) },
		Second: func(x, _ float64) float64 { return -4 / math.SqrtPi * x * math.Exp(-x*x) },
	}
)

// sechSquared is 1 − tanh², which as written would cancel to zero beyond 19.
func sechSquared(x float64) float64 {
	sech := 1 / math.Cosh(x)
	return sech * sech
}
