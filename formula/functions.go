package formula

import (
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
)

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

// arity returns the number of arguments that a function takes, or 0 if there is no such function.
func arity(name string) int {
	switch {
	case ofOne[name] != nil:
		return 1
	case ofTwo[name] != nil:
		return 2
	default:
		return 0
	}
}
