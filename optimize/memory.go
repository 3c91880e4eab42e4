package optimize

import (
	"fmt"
	"slices"
)

// A memory copies a method's values to a [State], or back. One list serves both ways.
type memory struct {
	values    map[string][]float64
	recalling bool
	err       error
}

// keepEach copies a number from each item, or back to it.
func keepEach[Item any, N int | float64](m *memory, name string, items []Item, number func(*Item) *N) {
	if !m.recalling {
		m.values[name] = make([]float64, len(items))
	}
	values := m.values[name]
	if len(values) != len(items) {
		m.err = fmt.Errorf("it has %d values of %s, not %d", len(values), name, len(items))
		return
	}
	for i := range items {
		if m.recalling {
			*number(&items[i]) = N(values[i])
		} else {
			values[i] = float64(*number(&items[i]))
		}
	}
}

func keepAll[N int | float64](m *memory, name string, numbers []N) {
	keepEach(m, name, numbers, func(n *N) *N { return n })
}

func keep[N int | float64](m *memory, name string, number *N) {
	keepEach(m, name, []*N{number}, func(n **N) *N { return *n })
}

// remember keeps the order, since each shuffle starts from the last.
func (b *batches) remember(m *memory) {
	keepAll(m, "order", b.order)
	if m.recalling && !slices.Equal(slices.Sorted(slices.Values(b.order)), upTo(len(b.order))) {
		m.err = fmt.Errorf("its order is not of %d terms", len(b.order))
	}
}

func (s *sgd) remember(m *memory) {
	keepAll(m, "x", s.x)
	keepAll(m, "mean", s.mean)
	keep(m, "epochs in the mean", &s.epochs)
}

func (a *adam) remember(m *memory) {
	keepAll(m, "x", a.x)
	keep(m, "steps", &a.steps)
	keepEach(m, "first", a.moments, func(c *moments) *float64 { return &c.first })
	keepEach(m, "second", a.moments, func(c *moments) *float64 { return &c.second })
	keepEach(m, "first of ones", a.moments, func(c *moments) *float64 { return &c.firstOfOnes })
	keepEach(m, "second of ones", a.moments, func(c *moments) *float64 { return &c.secondOfOnes })
	keepEach(m, "last step", a.moments, func(c *moments) *int { return &c.steps })
}
