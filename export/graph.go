package export

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A graph collects ONNX nodes. Its methods take and return the names of values.
type graph struct {
	float            string // the type of all its real numbers
	nodes, constants []message
	usesML           bool
	signature        Signature
}

func (g *graph) input(t Tensor) string {
	g.signature.Inputs = append(g.signature.Inputs, t)
	return t.Name
}

func (g *graph) output(value string, t Tensor) {
	g.nodes = append(g.nodes, nodeProto("", "Identity", []string{value}, t.Name, nil))
	g.signature.Outputs = append(g.signature.Outputs, t)
}

func (g *graph) op(operator string, inputs ...string) string { return g.node("", operator, inputs) }

func (g *graph) node(domain, operator string, inputs []string, attributes ...message) string {
	output := fmt.Sprint(strings.ToLower(operator), len(g.nodes))
	g.nodes = append(g.nodes, nodeProto(domain, operator, inputs, output, attributes))
	return output
}

func (g *graph) constant(stem string, tensor message) string {
	name := fmt.Sprint(stem, "_", len(g.constants))
	g.constants = append(g.constants, tensor.text(8, name)) // TensorProto.name
	return name
}

func (g *graph) scalar(value float64) string {
	return g.constant("scalar", numbersProto(g.float, []float64{value}))
}

func (g *graph) vector(stem string, values ...float64) string {
	return g.constant(stem, numbersProto(g.float, values, len(values)))
}

func (g *graph) matrix(stem string, rows [][]float64) string {
	return g.constant(stem, numbersProto(g.float, slices.Concat(rows...), len(rows), len(rows[0])))
}

func (g *graph) integer(value int) string {
	return g.constant("integer", numbersProto(int64Type, []int{value}))
}

func (g *graph) integers(values ...int) string {
	return g.constant("integers", numbersProto(int64Type, values, len(values)))
}

func (g *graph) cast(x, to string) string {
	return g.node("", "Cast", []string{x}, intAttribute("to", dataTypes[to]))
}

// columns picks columns of a matrix. One [graph.integer] gives a vector.
func (g *graph) columns(x, which string) string {
	return g.node("", "Gather", []string{x, which}, intAttribute("axis", 1))
}

// concat puts matrices side by side.
func (g *graph) concat(parts ...string) string {
	return g.node("", "Concat", parts, intAttribute("axis", 1))
}

// lookUp gives each text its code, or else the fallback.
func (g *graph) lookUp(x string, texts []string, codes []int, fallback int) string {
	g.usesML = true
	return g.node(mlDomain, "LabelEncoder", []string{x},
		attributeProto("keys_strings", 8).text(9, texts...),    // STRINGS, strings
		attributeProto("values_int64s", 7).number(8, codes...), // INTS, ints
		intAttribute("default_int64", fallback))
}

// finite gives a column that is true for the rows of x that hold no infinity or NaN.
func (g *graph) finite(x string) string {
	return g.op("Less", g.op("ReduceSum", g.op("Abs", x), g.integers(1)), g.scalar(math.Inf(1)))
}

// orNaN gives NaN in the rows that are not valid.
func (g *graph) orNaN(valid, x string) string { return g.op("Where", valid, x, g.scalar(math.NaN())) }

// flat makes a vector of a column.
func (g *graph) flat(column string) string { return g.op("Squeeze", column, g.integers(1)) }

// layer takes weights that have a row for each output.
func (g *graph) layer(x, weights, bias, activation string) string {
	return g.activate(g.node("", "Gemm", []string{x, weights, bias}, intAttribute("transB", 1)), activation)
}

func (g *graph) activate(x, activation string) string {
	if activation == "" {
		return x
	}
	return g.op(map[string]string{"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}[activation], x)
}
