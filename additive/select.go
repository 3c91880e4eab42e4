package additive

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Select returns the model over some of its features, which are in increasing order. The others must have no effect.
func (m *Model) Select(features []int) *Model {
	place := func(feature int) int {
		at, _ := slices.BinarySearch(features, feature)
		return at
	}
	some, lines := *m, *m.Lines
	lines.Center, lines.Fill = kernel.Pick(lines.Center, features), kernel.Pick(lines.Fill, features)
	lines.Coef = lists.Map(lines.Coef, func(coef []float64) []float64 { return kernel.Pick(coef, features) })
	some.Lines = &lines
	some.Ranges = lists.Map(m.Ranges, func(r Range) Range {
		r.Feature = place(r.Feature)
		return r
	})
	some.Terms = lists.Map(m.Terms, func(t Term) Term {
		t.Axes = slices.Clone(t.Axes)
		for at := range t.Axes {
			t.Axes[at].Feature = place(t.Axes[at].Feature)
		}
		return t
	})
	return &some
}
