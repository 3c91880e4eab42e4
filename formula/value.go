package formula

import (
	"math"
	"slices"
)

// Value works the node out with no derivatives, and asks for each variable by its index.
func (n *Node) Value(variable func(index int) float64) float64 {
	switch n.Op {
	case Number:
		return n.Number
	case Variable:
		return variable(n.Variable)
	}
	first := n.Args[0].Value(variable)
	switch {
	case n.Op == Negate:
		return -first
	case len(n.Args) == 1:
		return valueOfOne[n.Op](first)
	default:
		return valueOfTwo[n.Op](first, n.Args[1].Value(variable))
	}
}

var valueOfOne = map[string]func(float64) float64{
	"abs":      math.Abs,
	"atan":     math.Atan,
	"cos":      math.Cos,
	"cosh":     math.Cosh,
	"erf":      math.Erf,
	"exp":      math.Exp,
	"log":      math.Log,
	"log10":    math.Log10,
	"sigmoid":  func(v float64) float64 { return 1 / (1 + math.Exp(-v)) },
	"sin":      math.Sin,
	"sinh":     math.Sinh,
	"softplus": func(v float64) float64 { return max(v, 0) + math.Log1p(math.Exp(-math.Abs(v))) },
	"sqrt":     math.Sqrt,
	"tan":      math.Tan,
	"tanh":     math.Tanh,
}

var valueOfTwo = map[string]func(a, b float64) float64{
	"+":   func(a, b float64) float64 { return a + b },
	"-":   func(a, b float64) float64 { return a - b },
	"*":   func(a, b float64) float64 { return a * b },
	"/":   func(a, b float64) float64 { return a / b },
	"^":   math.Pow,
	"max": func(a, b float64) float64 { return max(a, b) },
	"min": func(a, b float64) float64 { return min(a, b) },
}

// Factors returns nodes whose product is this one. A divisor d gives the node 1/d, and a minus sign gives −1.
func (n *Node) Factors() []*Node {
	switch n.Op {
	case "*":
		return append(n.Args[0].Factors(), n.Args[1].Factors()...)
	case "/":
		one := &Node{Op: Number, Number: 1, Text: "1"}
		return append(n.Args[0].Factors(), &Node{Op: "/", Args: []*Node{one, n.Args[1]}, Text: "1/(" + n.Args[1].Text + ")"})
	case Negate:
		return append(n.Args[0].Factors(), &Node{Op: Number, Number: -1, Text: "-1"})
	default:
		return []*Node{n}
	}
}

// HasFactor reports whether the node is a variable times something that does not use it.
func (n *Node) HasFactor(variable int) bool {
	using := slices.DeleteFunc(n.Factors(), func(factor *Node) bool { return !factor.Uses(variable) })
	return len(using) == 1 && using[0].Op == Variable
}
