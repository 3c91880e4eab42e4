package autodiff

import "math"

// A Value is an array of numbers on a [Tape]; a scalar is an array of one.
// Arithmetic works element by element, and a scalar goes with every element.
// A Value lasts only as long as the call of the function that made it.
type Value struct{ node *node }

// get returns v's node. The zero Value has none, so it stands for a NaN on a tape
// of its own, which a recording then refuses as an operand or a result.
func (v Value) get() *node {
	if v.node == nil {
		return new(Tape).constant(math.NaN())
	}
	return v.node
}

// Len returns the number of elements.
func (v Value) Len() int { return len(v.get().value) }

// Floats returns the elements, which must not be changed. Use them to branch:
// what is computed from them counts as a constant.
func (v Value) Floats() []float64 { return v.get().value }

// Float returns a scalar's value, or NaN for any other array.
func (v Value) Float() float64 {
	if v.Len() != 1 {
		return math.NaN()
	}
	return v.get().value[0]
}

// Const returns a constant scalar on the same tape as v.
func (v Value) Const(c float64) Value { return Value{v.get().tape.constant(c)} }

func (t *Tape) constant(c float64) *node {
	n := t.add(nil, nil, nil, 1)
	n.value[0] = c
	return n
}

// Data returns a constant array on the same tape as v. It does not copy values.
func (v Value) Data(values []float64) Value {
	n := v.get().tape.add(nil, nil, nil, 0)
	n.value = values
	return Value{n}
}

// step appends an operation on v alone.
func (v Value) step(op operation, size int) *node { return v.get().tape.add(op, v.get(), nil, size) }

// join appends an operation on v and w, which have been through [Value.beside].
func (v Value) join(op operation, w Value, size int) *node {
	return v.get().tape.add(op, v.get(), w.get(), size)
}

// beside returns v and w. If they are not on one tape it fails the recording, and returns NaN for both.
func (v Value) beside(w Value) (_, _ Value) {
	if t := v.get().tape; w.get().tape != t {
		v = t.fail("an operand is a zero Value, or was not made from the function's argument")
		return v, v
	}
	return v, w
}

// pair appends an elementwise operation on v and w. If they do not fit
// together it fails the recording, and works on NaN instead.
func (v Value) pair(op operation, w Value) *node {
	switch v, w = v.beside(w); {
	case v.Len() == w.Len():
	case v.Len() == 1:
		v = v.Repeat(w.Len())
	case w.Len() == 1:
		w = w.Repeat(v.Len())
	default:
		v = v.get().tape.fail("arrays of %d and %d elements do not fit together", v.Len(), w.Len())
		w = v
	}
	return v.join(op, w, v.Len())
}

func (v Value) hasRows(width int) bool { return width > 0 && v.Len()%width == 0 }

func (v Value) failRows(width int) Value {
	return v.get().tape.fail("%d elements do not make rows of %d", v.Len(), width)
}
