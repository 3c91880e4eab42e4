package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir"
)

// describePenalty says what the penalty was, how it was chosen, and what it left.
func (p *page) describePenalty(m *nadir.Model) {
	t := m.Training()
	var parts []string
	for i, size := range []float64{t.L1, t.L2} {
		if size > 0 {
			parts = append(parts, fmt.Sprintf("l%d = %.3g", i+1, size))
		}
	}
	penalty := strings.Join(parts, " and ")
	if t.Standardized {
		penalty += " in standard units"
	}
	switch v := t.Validation; {
	case parts == nil:
		p.line("Penalty: none")
	case v == nil:
		p.linef("Penalty: %s", penalty)
	case v.OneStandardError:
		p.linef("Penalty: %s, the largest within one standard error of the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	default:
		p.linef("Penalty: %s, the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	}
	p.describeList("Penalty factors:", spell(t.Factors, func(name string, factor float64) string { return fmt.Sprintf("%s × %g", name, factor) }))
	p.describeList("Bounds:", spell(t.Bounds, func(name string, b nadir.Interval) string {
		return fmt.Sprintf("%s from %g to %g", name, b.Lower, b.Upper)
	}))
	if t.L1 > 0 {
		p.linef("Kept: %d of %s", len(m.Used()), count(m.Encoding().Len(), "feature"))
	}
}

func spell[T any](values map[string]T, one func(name string, value T) string) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		items = append(items, one(name, values[name]))
	}
	return items
}

func (p *page) describeList(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	for _, line := range wrap(items) {
		p.linef("%s %s", heading, line)
		heading = " "
	}
}
