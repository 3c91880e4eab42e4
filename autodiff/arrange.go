package autodiff

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// At returns element i.
func (v Value) At(i int) Value { return v.Slice(i, i+1) }

// Slice returns the elements from start up to, but not including, end.
func (v Value) Slice(start, end int) Value {
	if start < 0 || end < start || end > v.Len() {
		return v.get().tape.fail("[%d:%d] is outside an array of %d elements", start, end, v.Len())
	}
	n := v.step(window{}, 0)
	n.offset, n.value = start, v.get().value[start:end]
	return Value{n}
}

type window struct{}

func (window) pushForward(n *node) { copy(n.lanes[tangent], n.a.lanes[tangent][n.offset:]) }

func (window) pullBack(n *node, l lane) {
	kernel.Axpy(1, n.lanes[l], n.a.lanes[l][n.offset:][:len(n.value)])
}

// Concat returns the elements of v, and then those of the others.
func (v Value) Concat(others ...Value) Value {
	if len(others) == 0 {
		return v
	}
	// Joining by halves copies each element only a few times, however many the parts.
	half := len(others) / 2
	v, w := v.Concat(others[:half]...).beside(others[half].Concat(others[half+1:]...))
	n := v.join(concatenation{}, w, v.Len()+w.Len())
	copy(n.value[copy(n.value, n.a.value):], n.b.value)
	return Value{n}
}

type concatenation struct{}

func (concatenation) pushForward(n *node) {
	if n.a.variable {
		copy(n.lanes[tangent], n.a.lanes[tangent])
	}
	if n.b.variable {
		copy(n.lanes[tangent][len(n.a.value):], n.b.lanes[tangent])
	}
}

func (concatenation) pullBack(n *node, l lane) {
	if n.a.variable {
		kernel.Axpy(1, n.lanes[l][:len(n.a.value)], n.a.lanes[l])
	}
	if n.b.variable {
		kernel.Axpy(1, n.lanes[l][len(n.a.value):], n.b.lanes[l])
	}
}

// Gather returns the elements at the given indices, which it does not copy.
func (v Value) Gather(indices []int) Value {
	if !within(indices, v.Len()) {
		return v.get().tape.fail("an index is outside an array of %d elements", v.Len())
	}
	n := v.step(selection{}, len(indices))
	n.indices = indices
	gather(n.value, n.a.value, indices)
	return Value{n}
}

// Transpose takes v as rows of width elements, and returns its columns, one after another.
func (v Value) Transpose(width int) Value {
	if !v.hasRows(width) {
		return v.failRows(width)
	}
	rows := v.Len() / width
	return v.arrange(v.Len(), func(i int) int { return i%rows*width + i/rows })
}

// arrange is [Value.Gather] for indices that follow a rule.
func (v Value) arrange(size int, from func(i int) int) Value {
	n := v.step(selection{}, size)
	n.ownIndices = slices.Grow(n.ownIndices[:0], size)[:size]
	for i := range size {
		n.ownIndices[i] = from(i)
	}
	n.indices = n.ownIndices
	gather(n.value, n.a.value, n.indices)
	return Value{n}
}

type selection struct{}

func (selection) pushForward(n *node)      { gather(n.lanes[tangent], n.a.lanes[tangent], n.indices) }
func (selection) pullBack(n *node, l lane) { scatter(n.a.lanes[l], n.lanes[l], n.indices) }

// Scatter returns size zeros, to which element i of v is added at indices[i]. So it sums
// by groups, and is the transpose of [Value.Gather]. It does not copy the indices.
func (v Value) Scatter(indices []int, size int) Value {
	switch {
	case len(indices) != v.Len():
		return v.get().tape.fail("there are %d indices for %d elements", len(indices), v.Len())
	case size < 0 || !within(indices, size):
		return v.get().tape.fail("an index is outside an array of %d elements", size)
	}
	n := v.step(dispersal{}, size)
	n.indices = indices
	clear(n.value)
	scatter(n.value, n.a.value, indices)
	return Value{n}
}

type dispersal struct{}

func (dispersal) pushForward(n *node) { scatter(n.lanes[tangent], n.a.lanes[tangent], n.indices) }

func (dispersal) pullBack(n *node, l lane) {
	for i, to := range n.indices {
		n.a.lanes[l][i] += n.lanes[l][to]
	}
}

func within(indices []int, size int) bool {
	return len(indices) == 0 || slices.Min(indices) >= 0 && slices.Max(indices) < size
}

func gather(dst, src []float64, indices []int) {
	for i, from := range indices {
		dst[i] = src[from]
	}
}

func scatter(dst, src []float64, indices []int) {
	for i, to := range indices {
		dst[to] += src[i]
	}
}
