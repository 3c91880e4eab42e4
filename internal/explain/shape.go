package explain

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Effects returns the effects with their shapes, the most important first.
func (m *Model) Effects() []effect.Effect {
	return lists.Map(m.ranked(), func(p *part) effect.Effect {
		e := effect.Effect{Name: p.Name, Kind: p.kind, Columns: p.columnNames(), Importance: p.Importance}
		switch {
		case p.hasOwnAxis():
			m.drawColumn(&e, p)
		case p.kind == effect.Cycle || p.kind == effect.Pair:
			m.drawTerms(&e, p)
		default:
			m.drawList(&e, p)
		}
		if p.kind == effect.Line {
			p.classify(&e)
		}
		return e
	})
}

// hasOwnAxis reports whether the part is drawn over the cells of one column.
func (p *part) hasOwnAxis() bool { return p.isNumber() || p.kind == effect.Levels }

func (p *part) isNumber() bool {
	return p.kind == effect.Line || p.kind == effect.Formula && p.columns[0].list == nil
}

// axisOf returns the places of a column's part.
func (m *Model) axisOf(p *part) additive.Axis {
	c := p.columns[0]
	if !p.isNumber() {
		levels := lists.Map(lists.UpTo(c.end-c.first), func(level int) float64 { return float64(level) })
		if c.Reference {
			levels = slices.Insert(levels, 0, -1)
		}
		return additive.Axis{Input: additive.Input{Feature: c.first, Levels: c.end - c.first}, Values: levels}
	}
	a := additive.Axis{Input: additive.Input{Feature: c.first}, Knots: p.pointsOfTerms(), Values: c.codes, Missing: c.Indicator}
	if a.Knots == nil {
		a.Knots = p.Points
	}
	return a
}

// pointsOfTerms returns the amounts at which a number's terms have a slot, if there are any.
func (p *part) pointsOfTerms() (points []float64) {
	for _, t := range p.terms {
		for _, point := range slices.Concat(t.Axes[0].Knots, t.Axes[0].Values) {
			if !slices.Contains(p.columns[0].codes, point) {
				points = append(points, point)
			}
		}
	}
	slices.Sort(points)
	return slices.Compact(points)
}

// classify tells a line from a curve, and from codes whose own levels make most of the effect.
func (p *part) classify(e *effect.Effect) {
	if p.pointsOfTerms() != nil {
		e.Kind = effect.Curve
	}
	for _, t := range p.terms {
		if axis := t.Axes[0]; axis.Knots != nil || len(axis.Values) <= len(p.columns[0].codes) {
			continue
		}
		variances := lists.Map(t.Coef, func(coef []float64) float64 {
			_, variance := moments(coef, t.Shares)
			return variance
		})
		if a := &e.Axes[0]; rootMean(variances) > p.Importance/math.Sqrt2 {
			e.Kind, a.Points, a.Labels = effect.Codes, nil, append(lists.Map(a.Points, exactly), a.Labels...)
		}
	}
}

func exactly(v float64) string {
	if math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// drawColumn evaluates a column's lines and terms at each of its places.
func (m *Model) drawColumn(e *effect.Effect, p *part) {
	axis := m.axisOf(p)
	e.Axes, e.Shares = []effect.Axis{m.show(axis)}, slices.Clone(p.Shares)
	atZero := lists.Map(p.Mean, func(mean float64) float64 { return -mean })
	for j := p.first; j < p.end && !p.isNumber(); j++ {
		m.addLine(atZero, j, 0)
	}
	curve := slices.IndexFunc(p.terms, func(t *additive.Term) bool { return t.Band != nil })
	e.Values = make([][]float64, len(atZero))
	for _, cell := range cellsOf(axis) {
		z := slices.Clone(atZero)
		if p.isNumber() {
			m.addLine(z, p.first, cell)
			if axis.Missing {
				m.addLine(z, p.first+1, float64(kernel.Bit(math.IsNaN(cell))))
			}
		} else if cell >= 0 {
			for k, coef := range m.Lines.Coef {
				z[k] += coef[p.first+int(cell)]
			}
		}
		for _, t := range p.terms {
			t.AddAt(z, t.Coef, cell)
		}
		e.Values = appendEach(e.Values, z)
		if curve >= 0 {
			clear(z)
			p.terms[curve].AddAt(z, p.terms[curve].Band, cell)
			e.Band = appendEach(e.Band, z)
		}
	}
}

// drawTerms adds up a cycle's or a pair's terms on the axes of the finest.
func (m *Model) drawTerms(e *effect.Effect, p *part) {
	finest := slices.MaxFunc(p.terms, func(a, b *additive.Term) int { return len(a.Shares) - len(b.Shares) })
	e.Axes, e.Shares = lists.Map(finest.Axes, m.show), slices.Clone(finest.Shares)
	if finest.Band != nil {
		e.Band = lists.Map(finest.Band, slices.Clone)
	}
	firsts, lasts := cellsOf(finest.Axes[0]), cellsOf(finest.Axes[len(finest.Axes)-1])
	for place := range finest.Shares {
		first, last := firsts[place/len(lasts)], lasts[place%len(lasts)]
		z := lists.Map(p.Mean, func(mean float64) float64 { return -mean })
		for _, t := range p.terms {
			switch {
			case len(t.Axes) == 1:
				t.AddAt(z, t.Coef, last)
			case sameAxes(t.Axes[:1], finest.Axes[:1]):
				t.AddAt(z, t.Coef, first, last)
			default:
				t.AddAt(z, t.Coef, last, first)
			}
		}
		e.Values = appendEach(e.Values, z)
	}
}

// drawList gives the largest coefficients of a text's words, or of a formula's levels.
func (m *Model) drawList(e *effect.Effect, p *part) {
	const most = 50
	names := p.columns[0].list
	sizes := make([]float64, len(names))
	for _, coef := range m.Lines.Coef {
		for at := range sizes {
			sizes[at] = max(sizes[at], math.Abs(coef[p.first+at]))
		}
	}
	order := lists.UpTo(len(names))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	order = order[:min(len(order), most)]
	e.Axes = []effect.Axis{{Name: p.Name, Labels: kernel.Pick(names, order)}}
	e.Values = lists.Map(m.Lines.Coef, func(coef []float64) []float64 { return kernel.Pick(coef[p.first:p.end], order) })
}

// cellsOf returns what each of an axis's slots stands for.
func cellsOf(a additive.Axis) []float64 {
	cells := slices.Concat(a.Knots, a.Values)
	if a.Missing {
		cells = append(cells, math.NaN())
	}
	return cells
}

func appendEach(byOutput [][]float64, z []float64) [][]float64 {
	if byOutput == nil {
		byOutput = make([][]float64, len(z))
	}
	for k, value := range z {
		byOutput[k] = append(byOutput[k], value)
	}
	return byOutput
}

// show names an axis and its places.
func (m *Model) show(a additive.Axis) effect.Axis {
	c := m.columnOf(a.Feature)
	shown := effect.Axis{Name: m.axisName(a), Unit: cmp.Or(string(a.Cycle), c.Unit), Points: slices.Clone(a.Knots)}
	for _, value := range a.Values {
		label := exactly(value)
		switch {
		case a.Levels > 0:
			label = c.level(value)
		case a.Cycle == additive.Weekday:
			label = time.Weekday((int(value) + 1) % 7).String()
		case shown.Unit == "date":
			label = shown.Format(value)
		}
		shown.Labels = append(shown.Labels, label)
	}
	if a.Missing {
		shown.Labels = append(shown.Labels, effect.Missing)
	}
	return shown
}

// level names a category's feature by its place. The reference level, which has none, is at −1.
func (c *column) level(place float64) string {
	if c.Reference {
		place++
	}
	if place >= 0 && place < float64(len(c.Levels)) {
		return c.Levels[int(place)]
	}
	return effect.Missing
}
