// Package formula compiles text such as "(1-x)^2 + 100*(y-x^2)^2" to a function
// with exact derivatives, and points at the place of a mistake.
//
// A formula has numbers, names, brackets, + - * /, ^ or ** for powers, the
// constant pi and the [Functions]. A power binds to the right, and more tightly
// than a leading minus. A name that is not a plain word goes in `backquotes`.
package formula

import (
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/optimize"
)

// The limits on a formula.
const (
	maxLength = 100_000 // bytes
	maxDepth  = 200     // of brackets, signs and powers within each other
)

// A Formula is parsed text. It is safe for concurrent use.
type Formula struct {
	Root      *Node
	Variables []string // in the order in which they first appear
}

// A Node is a part of a formula.
type Node struct {
	Op       string  // [Number], [Variable], [Negate], one of + - * / ^, or a function's name
	Args     []*Node // the operands
	Number   float64
	Variable int    // an index into [Formula.Variables]
	Text     string // as it was written
}

// The kinds of [Node] that have no symbol of their own.
const (
	Number   = "number"
	Variable = "variable"
	Negate   = "negate"
)

// Parse reads a formula. A mistake in it is an [*Error].
func Parse(text string) (*Formula, error) {
	p := newParser(text)
	root := p.sum()
	p.finish()
	if p.err != nil {
		return nil, p.err
	}
	return &Formula{Root: root, Variables: p.variables}, nil
}

// ParseEquation reads two formulas joined by "=" or "~". They share one list of variables.
func ParseEquation(text string) (left, right *Formula, err error) {
	p := newParser(text)
	before := p.sum()
	if p.next.kind == end {
		p.fail(p.next, `an equation needs "=", as in y = a*exp(b*x)`)
	}
	if !p.accept("=") && !p.accept("~") {
		p.finish()
	}
	after := p.sum()
	p.finish()
	if p.err != nil {
		return nil, nil, p.err
	}
	return &Formula{Root: before, Variables: p.variables}, &Formula{Root: after, Variables: p.variables}, nil
}

// Problem returns the formula as a function of its variables, in their order.
func (f *Formula) Problem() optimize.Problem {
	p := autodiff.Problem(func(x autodiff.Value) autodiff.Value { return f.Root.Eval(x, x.At) })
	p.Names = f.Variables
	return p
}

// Eval records the node on the tape of on, and asks for each variable by its
// index. Given arrays, it works element by element.
func (n *Node) Eval(on autodiff.Value, variable func(index int) autodiff.Value) autodiff.Value {
	switch n.Op {
	case Number:
		return on.Const(n.Number)
	case Variable:
		return variable(n.Variable)
	}
	first := n.Args[0].Eval(on, variable)
	switch {
	case n.Op == Negate:
		return first.Neg()
	case len(n.Args) == 1:
		return ofOne[n.Op](first)
	case n.Op == "^" && n.Args[1].Op == Number && n.Args[1].Number == 2:
		return first.Square()
	default:
		return ofTwo[n.Op](first, n.Args[1].Eval(on, variable))
	}
}

// Uses reports whether the node has in it the variable with the given index.
func (n *Node) Uses(variable int) bool {
	return n.Op == Variable && n.Variable == variable ||
		slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Uses(variable) })
}

var ofOne = map[string]func(autodiff.Value) autodiff.Value{
	"abs":      autodiff.Value.Abs,
	"atan":     autodiff.Value.Atan,
	"cos":      autodiff.Value.Cos,
	"cosh":     autodiff.Value.Cosh,
	"erf":      autodiff.Value.Erf,
	"exp":      autodiff.Value.Exp,
	"log":      autodiff.Value.Log,
	"log10":    func(v autodiff.Value) autodiff.Value { return v.Log().Scale(math.Log10E) },
	"sigmoid":  autodiff.Value.Sigmoid,
	"sin":      autodiff.Value.Sin,
	"sinh":     autodiff.Value.Sinh,
	"softplus": autodiff.Value.Softplus,
	"sqrt":     autodiff.Value.Sqrt,
	"tan":      autodiff.Value.Tan,
	"tanh":     autodiff.Value.Tanh,
}

var ofTwo = map[string]func(a, b autodiff.Value) autodiff.Value{
	"+":   autodiff.Value.Add,
	"-":   autodiff.Value.Sub,
	"*":   autodiff.Value.Mul,
	"/":   autodiff.Value.Div,
	"^":   autodiff.Value.Pow,
	"max": autodiff.Value.Max,
	"min": autodiff.Value.Min,
}

// synonyms are what other languages call the same functions.
var synonyms = map[string]string{"ln": "log", "arctan": "atan", "pow": "^"}

// Functions returns the names of the functions that a formula may call.
func Functions() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(ofOne)), "max", "min")))
}
