// Package explain groups a linear model's coefficients into effects, measures them, and splits scores among them.
package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// A Model is a linear model, with or without terms, in parts that each give one effect.
type Model struct {
	*additive.Model
	deviation []float64         // of each feature
	ranges    []*additive.Range // of each feature, or nil
	columns   []column
	parts     []*part // those of the columns, in their order, and then the cycles and the pairs
}

// A column is a field, a formula or a numbered feature, with the features that it gives.
type column struct {
	*table.Field
	kind       effect.Kind
	first, end int
	codes      []float64 // of a number
	operands   []string  // the columns of a formula
	list       []string  // names the first features of a text, or of a formula with levels
}

// A part is the lines of some features and the terms that go with them.
type part struct {
	Summary
	kind       effect.Kind
	columns    []*column
	first, end int // of its lines' features, of which a cycle or a pair has none
	terms      []*additive.Term
}

// New takes a valid model apart. Until it is measured or restored, its summaries follow from the features' moments.
func New(model *additive.Model, encoding *table.Encoding, deviation []float64) *Model {
	m := &Model{Model: model, deviation: deviation, columns: columnsOf(encoding)}
	m.ranges = make([]*additive.Range, len(deviation))
	for at, r := range m.Ranges {
		m.ranges[r.Feature] = &m.Ranges[at]
	}
	for at := range m.columns {
		c := &m.columns[at]
		if c.end > c.first && m.ranges[c.first] != nil {
			c.codes = m.ranges[c.first].Codes
		}
		m.parts = append(m.parts, &part{Summary: Summary{Name: c.Name}, kind: c.kind, columns: []*column{c}, first: c.first, end: c.end})
	}
	for at := range m.Terms {
		m.addTerm(&m.Terms[at])
	}
	m.parts = lists.Filter(m.parts, m.matters)
	taken := map[string]bool{}
	for _, p := range m.parts {
		for taken[p.Name] {
			p.Name += "_"
		}
		taken[p.Name] = true
		m.estimate(p)
	}
	return m
}

func columnsOf(e *table.Encoding) (columns []column) {
	if e.Numbered != nil {
		for j, name := range e.Names() {
			columns = append(columns, column{Field: &table.Field{Name: name}, kind: effect.Line, first: j, end: j + 1})
		}
	}
	first := 0
	for at := range e.Fields {
		c := column{Field: &e.Fields[at], kind: effect.Line, first: first, end: first + e.Fields[at].Len()}
		switch {
		case c.Vocabulary != nil:
			c.kind, c.list = effect.Words, c.Vocabulary.Words
		case !c.Numeric():
			c.kind = effect.Levels
		}
		columns, first = append(columns, c), c.end
	}
	names := sync.OnceValue(e.Names)
	for _, a := range e.Added {
		c := column{Field: &table.Field{Name: a.Formula}, kind: effect.Formula, first: first, end: first + a.Len()}
		c.operands = lists.Map(a.Variables, func(v table.Variable) string { return v.Column })
		if slices.ContainsFunc(a.Variables, func(v table.Variable) bool { return v.Levels > 0 }) {
			c.list = lists.Map(names()[c.first:c.end], func(name string) string { return strings.TrimPrefix(name, a.Formula+"=") })
		}
		columns, first = append(columns, c), c.end
	}
	return columns
}

func (m *Model) columnOf(feature int) *column { return &m.columns[holding(m.columns, feature)] }

// holding returns the place of the column that gives a feature.
func holding(columns []column, feature int) int {
	at, _ := slices.BinarySearchFunc(columns, feature, func(c column, j int) int { return cmp.Compare(c.end, j+1) })
	return at
}

// addTerm gives a term to the part that has the same axes, which may be a new one.
func (m *Model) addTerm(t *additive.Term) {
	if first := t.Axes[0]; len(t.Axes) == 1 && first.Cycle == "" {
		p := m.parts[holding(m.columns, first.Feature)]
		p.terms = append(p.terms, t)
		return
	}
	for _, p := range m.parts[len(m.columns):] {
		if sameAxes(p.terms[0].Axes, t.Axes) {
			p.terms = append(p.terms, t)
			return
		}
	}
	p := &part{kind: effect.Cycle, terms: []*additive.Term{t}}
	if len(t.Axes) == 2 {
		p.kind = effect.Pair
	}
	p.Name = strings.Join(lists.Map(t.Axes, m.axisName), " × ")
	p.columns = slices.Compact(lists.Map(t.Axes, func(a additive.Axis) *column { return m.columnOf(a.Feature) }))
	m.parts = append(m.parts, p)
}

// sameAxes reports whether two terms take the same inputs, in any order and at any resolution.
func sameAxes(these, those []additive.Axis) bool {
	lacks := func(a additive.Axis) bool {
		return !slices.ContainsFunc(those, func(b additive.Axis) bool { return a.Input == b.Input && a.Cycle == b.Cycle })
	}
	return len(these) == len(those) && !slices.ContainsFunc(these, lacks)
}

func (m *Model) axisName(a additive.Axis) string {
	if a.Cycle == "" {
		return m.columnOf(a.Feature).Name
	}
	return string(a.Cycle) + "(" + m.columnOf(a.Feature).Name + ")"
}

// matters reports whether a part can change a score.
func (m *Model) matters(p *part) bool {
	nonzero := func(coef float64) bool { return coef != 0 }
	return p.terms != nil || slices.ContainsFunc(m.Lines.Coef, func(coef []float64) bool {
		return slices.ContainsFunc(coef[p.first:p.end], nonzero)
	})
}

// Uses reports whether a column can change a score.
func (m *Model) Uses(name string) bool {
	return slices.ContainsFunc(m.parts, func(p *part) bool { return slices.Contains(p.columnNames(), name) })
}

func (p *part) columnNames() []string {
	if p.kind == effect.Formula {
		return slices.Clone(p.columns[0].operands)
	}
	return lists.Map(p.columns, func(c *column) string { return c.Name })
}

// ranked returns the parts, the most important first.
func (m *Model) ranked() []*part {
	return slices.SortedStableFunc(slices.Values(m.parts), func(a, b *part) int { return cmp.Compare(b.Importance, a.Importance) })
}

// SlotNames names every slot of the terms, in order: "age@40" for a knot, "store=17" for a value, and two such for a pair.
func (m *Model) SlotNames() (names []string) {
	seen := map[string]int{}
	for _, t := range m.Terms {
		own := m.slotNames(t.Axes[0])
		if len(t.Axes) == 2 {
			firsts, seconds := own, m.slotNames(t.Axes[1])
			own = nil
			for _, first := range firsts {
				own = append(own, lists.Map(seconds, func(second string) string { return first + " × " + second })...)
			}
		}
		for _, name := range own {
			if seen[name]++; seen[name] > 1 { // two terms may have the same place
				name += " #" + strconv.Itoa(seen[name])
			}
			names = append(names, name)
		}
	}
	return names
}

func (m *Model) slotNames(a additive.Axis) (names []string) {
	shown := m.show(a)
	for _, knot := range a.Knots {
		text := strconv.FormatFloat(knot, 'g', 10, 64)
		if a.Cycle != "" || shown.Unit == "date" {
			text = shown.Format(knot)
		}
		names = append(names, shown.Name+"@"+text)
	}
	for _, label := range shown.Labels {
		sign := "="
		if label == effect.Missing { // the missing indicator has the name with "="
			sign = "@"
		}
		names = append(names, shown.Name+sign+label)
	}
	return names
}
