// Package autodiff works out exact derivatives of functions written as ordinary Go.
//
// A function takes a [Value], which is a number or an array, and builds its
// result with Value's methods. It may loop, branch and call other functions,
// since it runs afresh at every point. [Problem] turns it into an
// [optimize.Problem]; a [Tape] gives the derivatives one at a time.
package autodiff

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Tape records one evaluation of a function, and differentiates it. It
// reuses its memory, so once it has seen a function it allocates nothing more.
// The zero value is ready for use, by one goroutine at a time.
type Tape struct {
	nodes  []*node // the recording, input first; spare nodes lie beyond its length
	output *node
	err    error

	scratch scratch

	// What has been worked out since the recording.
	hasSlopes, hasAdjoints, hasCurvatures bool
}

// A node is one step of a recording.
type node struct {
	tape     *Tape
	op       operation // nil for the input and for constants
	a, b     *node     // operands, or nil
	variable bool      // it depends on the input
	used     bool      // the output depends on it

	value []float64
	lanes [3][]float64

	// The first and second derivatives of an elementwise step by a and b.
	da, db, daa, dab, dbb []float64

	// What an operation is given besides operands.
	factors [2]float64
	offset  int
	inner   int // the size that two matrices share
	indices []int

	// These hold value and indices, unless those are the caller's.
	storage    []float64
	ownIndices []int
}

// A lane is one kind of derivative, which every node has.
type lane int

const (
	tangent        lane = iota // of the node, along a direction in the input
	adjoint                    // of the output, by the node
	adjointTangent             // of the adjoint, along the direction
)

// An operation applies its Jacobian, and is all that a linear step needs.
type operation interface {
	// pushForward adds the Jacobian times the operands' tangents to n's, which is zero.
	pushForward(n *node)
	// pullBack adds the transposed Jacobian times n's lane to its operands' lanes.
	pullBack(n *node, l lane)
}

// A nonlinear operation has a Jacobian that depends on the point.
type nonlinear interface {
	// slopes stores the first derivatives, and curvatures the second.
	slopes(n *node)
	curvatures(n *node)
	// pullCurvature adds to the operands' adjoint tangents the part that comes from the change in the Jacobian.
	pullCurvature(n *node)
}

// Record runs f at x and returns its result, which lasts until the next call.
// The error tells of operands that did not fit together.
func (t *Tape) Record(f func(x Value) Value, x []float64) ([]float64, error) {
	*t = Tape{nodes: t.nodes[:0], scratch: t.scratch}
	input := t.add(nil, nil, nil, len(x))
	input.variable = true
	copy(input.value, x)
	output := f(Value{input}).node
	if t.err == nil && (output == nil || output.tape != t) {
		t.err = errors.New("autodiff: the function's result comes from a zero Value, or was not made from its argument")
	}
	if t.err != nil {
		return nil, t.err
	}
	t.output = output
	return output.value, nil
}

// Gradient sets dst to the gradient of the recorded function, or of the sum of
// its results if it has several. It costs one sweep back along the tape.
func (t *Tape) Gradient(dst []float64) {
	t.sweepAdjoints()
	copy(dst, t.nodes[0].lanes[adjoint])
}

// Tangent sets dst to the derivative of the recorded results along v, which is
// the Jacobian times v. It costs one sweep forward.
func (t *Tape) Tangent(dst, v []float64) {
	t.sweepTangents(v)
	if t.output.variable {
		copy(dst, t.output.lanes[tangent])
	} else {
		clear(dst)
	}
}

// Adjoint sets dst to the gradient of the results' sum with the weights w, which is
// the transposed Jacobian times w. It costs one sweep back.
func (t *Tape) Adjoint(dst, w []float64) {
	t.hasAdjoints = false
	t.sweepBack(w)
	copy(dst, t.nodes[0].lanes[adjoint])
}

// HessianProduct sets dst to the Hessian times v, which is the gradient of
// ∇f·v (Pearlmutter, 1994). It costs one sweep forward and one back.
func (t *Tape) HessianProduct(dst, v []float64) {
	t.sweepAdjoints()
	t.once(&t.hasCurvatures, nonlinear.curvatures)
	t.sweepTangents(v)
	t.clear(adjointTangent)
	for _, n := range slices.Backward(t.nodes[1:]) {
		if !n.variable {
			continue
		}
		n.op.pullBack(n, adjointTangent)
		if op, ok := n.op.(nonlinear); ok {
			op.pullCurvature(n)
		}
	}
	copy(dst, t.nodes[0].lanes[adjointTangent])
}

// Rounding bounds the result's rounding error to first order: each step errs
// in its last digit, and its adjoint says how much that matters (Linnainmaa, 1976).
func (t *Tape) Rounding() float64 {
	const epsilon = 0x1p-52
	t.sweepAdjoints()
	bound := 0.0
	for _, n := range t.nodes[1:] {
		if _, exact := n.op.(window); exact || !n.variable {
			continue
		}
		for i, weight := range n.lanes[adjoint] {
			if share := math.Abs(weight * n.value[i]); share <= math.MaxFloat64 {
				bound += epsilon * share
			}
		}
	}
	return bound
}

func (t *Tape) sweepTangents(v []float64) {
	t.once(&t.hasSlopes, nonlinear.slopes)
	t.clear(tangent)
	copy(t.nodes[0].lanes[tangent], v)
	for _, n := range t.nodes[1:] {
		if n.variable {
			n.op.pushForward(n)
		}
	}
}

func (t *Tape) sweepAdjoints() {
	if !t.hasAdjoints {
		t.hasAdjoints = true
		t.sweepBack(ones)
	}
}

func (t *Tape) sweepBack(weights []float64) {
	t.once(&t.hasSlopes, nonlinear.slopes)
	t.clear(adjoint)
	if t.output.variable {
		tile(t.output.lanes[adjoint], weights)
	}
	for _, n := range slices.Backward(t.nodes[1:]) {
		if n.variable {
			n.op.pullBack(n, adjoint)
		}
	}
}

// once prepares the nonlinear steps, unless that is done.
func (t *Tape) once(done *bool, prepare func(nonlinear, *node)) {
	if *done {
		return
	}
	*done = true
	t.prune()
	for _, n := range t.nodes {
		if op, ok := n.op.(nonlinear); ok && n.variable {
			prepare(op, n)
		}
	}
}

// prune stops the sweeps from visiting what the result does not use, such as a
// value that only decided a branch: its derivative may not even be finite.
func (t *Tape) prune() {
	t.output.used = true
	for _, n := range slices.Backward(t.nodes[1:]) {
		n.variable = n.variable && n.used
		if n.variable {
			n.a.used = true
			if n.b != nil {
				n.b.used = true
			}
		}
	}
}

func (t *Tape) clear(l lane) {
	for _, n := range t.nodes {
		if n.variable {
			clear(resize(&n.lanes[l], len(n.value)))
		}
	}
}

// add appends a step with room for size values.
func (t *Tape) add(op operation, a, b *node, size int) *node {
	last := len(t.nodes)
	t.nodes = slices.Grow(t.nodes, 1)[:last+1]
	if t.nodes[last] == nil {
		t.nodes[last] = &node{}
	}
	n := t.nodes[last]
	n.tape, n.op, n.a, n.b, n.used = t, op, a, b, false
	n.variable = a != nil && a.variable || b != nil && b.variable
	n.value = resize(&n.storage, size)
	return n
}

// fail keeps the first mistake for Record to return, and lets the function run on.
func (t *Tape) fail(format string, args ...any) Value {
	if t.err == nil {
		t.err = fmt.Errorf("autodiff: "+format, args...)
	}
	return Value{t.nodes[0]}.Const(math.NaN())
}

func resize(buffer *[]float64, size int) []float64 {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	return *buffer
}
