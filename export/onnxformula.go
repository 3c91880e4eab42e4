package export

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
)

func (g *graph) addFormulas(p *predictor, row *encoded) {
	row.derived = g.concat(lists.Map(p.formulas, func(f added) string { return g.features(&f, row.cells) })...)
	weights := lists.Map(p.derived(), func(n number) []float64 { return n.weights })
	row.sums = g.op("Gemm", row.derived, g.matrix("formulas", weights), row.sums)
}

// features gives those of a formula, less their centres. A value that is not finite spoils them all, and so the row.
func (g *graph) features(f *added, cells string) string {
	own := g.scalar(0) // the feature that gets the value; NaN if a cell is missing
	for _, o := range f.operands {
		cell := g.columns(cells, g.integers(o.Column))
		step := g.op("Sub", cell, cell)
		if o.Steps != nil {
			steps := append(lists.Map(o.Steps, func(step int) float64 { return float64(step) }), math.NaN(), math.NaN())
			step = g.op("Gather", g.vector("steps", steps...), g.cast(cell, int64Type))
		}
		own = g.op("Add", own, step)
	}
	isOwn := g.op("Equal", own, g.cast(g.integers(lists.UpTo(len(f.features))...), g.float))
	values := g.op("Mul", g.cast(isOwn, g.float), g.evaluate(f, f.root, cells))
	if f.lows != nil {
		limited := g.op("Min", g.op("Max", values, g.vector("low", f.lows...)), g.vector("high", f.highs...))
		values = g.op("Add", limited, g.op("Sub", values, values)) // which is NaN for a value that is not finite
	}
	centred := g.op("Sub", values, g.vector("center", lists.Map(f.features, func(n number) float64 { return n.center })...))
	fill := g.vector("fill", lists.Map(f.features, func(n number) float64 { return n.fill })...)
	return g.op("Where", g.op("Equal", own, own), centred, fill)
}

func (g *graph) evaluate(f *added, n *formula.Node, cells string) string {
	if value, ok := f.constant(n); ok {
		return g.scalar(value)
	}
	if n.Op == formula.Variable {
		return g.columns(cells, g.integers(f.operands[n.Variable].Column))
	}
	args := lists.Map(n.Args, func(arg *formula.Node) string { return g.evaluate(f, arg, cells) })
	operators := map[string]string{formula.Negate: "Neg", "+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "^": "Pow"}
	switch {
	case operators[n.Op] != "":
		return g.op(operators[n.Op], args...)
	case len(args) == 2:
		return g.op(wording.Capital(n.Op), args...)
	default:
		return g.call(n.Op, args[0])
	}
}

// call applies a formula's function. ONNX Runtime has several only in float32, so those are built from others.
func (g *graph) call(function, x string) string {
	one := func() string { return g.scalar(1) }
	times := func(factor float64, x string) string { return g.op("Mul", g.scalar(factor), x) }
	switch function {
	case "log10":
		return times(math.Log10E, g.op("Log", x))
	case "cos":
		half := g.op("Sin", times(0.5, x))
		return g.op("Sub", one(), times(2, g.op("Mul", half, half)))
	case "tan":
		return g.op("Div", g.op("Sin", x), g.call("cos", x))
	case "cosh":
		return times(0.5, g.op("Add", g.op("Exp", x), g.op("Exp", g.op("Neg", x))))
	case "sinh":
		return g.op("Mul", g.op("Tanh", x), g.call("cosh", x))
	case "sigmoid": // the operator loses the digits of a value near 0
		return g.op("Div", one(), g.op("Add", one(), g.op("Exp", g.op("Neg", x))))
	case "softplus":
		return g.op("Sub", g.op("Max", x, g.scalar(0)), g.op("Log", g.call("sigmoid", g.op("Abs", x))))
	case "atan":
		return g.atan(x)
	case "erf":
		return g.erf(x)
	default:
		return g.op(wording.Capital(function), x)
	}
}

// atan corrects the angle in float32 by the tangent of its error, which triples its digits.
func (g *graph) atan(x string) string {
	const level = 1e20 // from here on
	x = g.within(x, level)
	angle := g.cast(g.op("Atan", g.cast(x, float32Type)), g.float)
	sin, cos := g.op("Sin", angle), g.call("cos", angle)
	return g.op("Add", angle, g.op("Div", g.op("Sub", g.op("Mul", x, cos), sin), g.op("Add", cos, g.op("Mul", x, sin))))
}

// erf integrates by Gauss and Legendre's rule, with enough points for float64.
func (g *graph) erf(x string) string {
	const points, level = 32, 6
	shares, weights := make([]float64, points), make([]float64, points)
	quad.Legendre{}.FixedLocations(shares, weights, 0, 1)
	x = g.within(x, level)
	t := g.op("Mul", x, g.vector("shares", shares...))
	heights := g.op("Mul", g.op("Exp", g.op("Neg", g.op("Mul", t, t))), g.vector("weights", weights...))
	return g.op("Mul", g.op("Mul", x, g.scalar(2/math.SqrtPi)), g.op("ReduceSum", heights, g.integers(1)))
}

func (g *graph) within(x string, limit float64) string {
	return g.op("Min", g.op("Max", x, g.scalar(-limit)), g.scalar(limit))
}
