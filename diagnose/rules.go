package diagnose

import (
	"math"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
)

// A shape is what the rules prove of a part of a formula, where it is defined
// (Boyd and Vandenberghe, sections 3.2 and 3.5). A false field means only that it is not proved.
type shape struct {
	convex, concave       bool
	logConvex, logConcave bool    // it is positive, and its logarithm is convex or concave
	degree                float64 // as a polynomial, or +Inf
	interval                      // holds all its values
}

type interval struct{ low, high float64 }

var (
	inf      = math.Inf(1)
	anywhere = interval{-inf, inf}
	positive = interval{0, inf}
)

// A box is the bounds on the variables. Either side may be nil.
type box struct{ lower, upper []float64 }

func (b box) interval(j int) interval {
	bounds := anywhere
	if b.lower != nil {
		bounds.low = b.lower[j]
	}
	if b.upper != nil {
		bounds.high = b.upper[j]
	}
	return bounds
}

func (b box) clamp(x []float64) []float64 {
	for j := range x {
		bounds := b.interval(j)
		x[j] = min(max(x[j], bounds.low), bounds.high)
	}
	return x
}

func constant(c float64) shape {
	if math.IsNaN(c) || math.IsInf(c, 0) {
		return unknown(anywhere)
	}
	return shape{convex: true, concave: true, logConvex: c > 0, logConcave: c > 0, interval: interval{c, c}}
}

func unknown(values interval) shape { return shape{degree: inf, interval: values} }

func (s shape) isConstant() bool { return s.degree == 0 }
func (s shape) affine() bool     { return s.convex && s.concave }

func (b box) shapeOf(n *formula.Node) shape {
	switch n.Op {
	case formula.Number:
		return constant(n.Number)
	case formula.Variable:
		return shape{convex: true, concave: true, degree: 1, interval: b.interval(n.Variable)}
	}
	args := lists.Map(n.Args, b.shapeOf)
	switch u := args[0]; {
	case len(lists.Filter(args, shape.isConstant)) == len(args):
		return constant(fold(n.Op, args))
	case len(args) == 1:
		return apply(n.Op, u)
	case n.Op == "*" && n.Args[0].Text == n.Args[1].Text:
		return u.power(2)
	case n.Op == "-" && u == constant(1) && n.Args[1].Op == "sigmoid":
		return args[1] // 1 − σ(z) is σ(−z), and the rule for σ takes only an affine z
	default:
		return combine(n.Op, u, args[1])
	}
}

// fold works out an operation on constants.
func fold(op string, args []shape) float64 {
	number := func(s shape) *formula.Node { return &formula.Node{Op: formula.Number, Number: s.low} }
	n := &formula.Node{Op: op, Args: lists.Map(args, number)}
	value, err := new(autodiff.Tape).Record(func(none autodiff.Value) autodiff.Value { return n.Eval(none, nil) }, nil)
	if err != nil {
		return math.NaN()
	}
	return value[0]
}

func apply(function string, u shape) shape {
	switch function {
	case formula.Negate:
		return u.times(-1)
	case "exp":
		return shape{convex: u.convex, logConvex: u.convex, logConcave: u.concave, degree: inf, interval: positive}
	case "log", "log10":
		return shape{convex: u.logConvex, concave: u.concave || u.logConcave, degree: inf, interval: anywhere}
	case "sqrt":
		return u.power(0.5)
	case "abs", "cosh":
		return shape{convex: u.convexAbs(), degree: inf, interval: positive}
	case "softplus":
		return shape{convex: u.convex, degree: inf, interval: positive}
	case "sigmoid":
		return shape{logConcave: u.affine(), degree: inf, interval: interval{0, 1}}
	default:
		return unknown(anywhere)
	}
}

func combine(op string, u, v shape) shape {
	switch {
	case op == "+":
		return u.plus(v)
	case op == "-":
		return u.plus(v.times(-1))
	case op == "*":
		return u.product(v)
	case op == "/":
		return u.product(v.power(-1))
	case op == "^" && v.isConstant():
		return u.power(v.low)
	case op == "^" && u.isConstant() && u.low > 0:
		return apply("exp", v.times(math.Log(u.low)))
	case op == "max":
		return shape{convex: u.convex && v.convex, degree: inf, interval: interval{max(u.low, v.low), max(u.high, v.high)}}
	case op == "min":
		return combine("max", u.times(-1), v.times(-1)).times(-1)
	default:
		return unknown(anywhere)
	}
}

func (s shape) plus(t shape) shape {
	return shape{
		convex: s.convex && t.convex, concave: s.concave && t.concave, logConvex: s.logConvex && t.logConvex,
		degree: max(s.degree, t.degree), interval: interval{s.low + t.low, s.high + t.high},
	}
}

func (s shape) times(c float64) shape {
	switch {
	case c > 0:
		s.interval = interval{c * s.low, c * s.high}
		return s
	case c < 0:
		return shape{convex: s.concave, concave: s.convex, degree: s.degree, interval: interval{c * s.high, c * s.low}}
	default: // zero, but only where s is defined, and that is a convex set if s is convex or concave
		flat := s.convex || s.concave
		return shape{convex: flat, concave: flat, degree: s.degree}
	}
}

func (s shape) product(t shape) shape {
	switch {
	case s.isConstant():
		return t.times(s.low)
	case t.isConstant():
		return s.times(t.low)
	}
	p := shape{logConvex: s.logConvex && t.logConvex, logConcave: s.logConcave && t.logConcave, interval: anywhere}
	p.convex, p.degree = p.logConvex, s.degree+t.degree
	if s.low >= 0 && t.low >= 0 {
		p.interval = positive
	}
	return p
}

// convexAbs reports whether |s| is convex.
func (s shape) convexAbs() bool {
	return s.affine() || s.convex && s.low >= 0 || s.concave && s.high <= 0
}

func (s shape) power(p float64) shape {
	switch {
	case s.isConstant():
		return constant(math.Pow(s.low, p))
	case p == 1:
		return s
	}
	whole, even := p == math.Trunc(p), math.Mod(p, 2) == 0
	// A fractional power is defined only for a base that is not negative.
	onPositives := s.low >= 0 || !whole
	result := unknown(anywhere)
	if even || onPositives {
		result.interval = positive
	}
	if whole && p > 0 {
		result.degree = p * s.degree
	}
	switch {
	case p > 1:
		result.convex = even && s.convexAbs() || s.convex && s.low >= 0 || !whole && s.affine()
		result.logConvex, result.logConcave = s.logConvex, s.logConcave
	case p > 0:
		result.concave = s.concave
		result.logConvex, result.logConcave = s.logConvex, s.logConcave
	case p < 0:
		result.convex = s.concave && onPositives
		result.logConvex, result.logConcave = s.logConcave, s.logConvex
	}
	result.convex = result.convex || result.logConvex
	return result
}
