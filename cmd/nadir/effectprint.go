package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
)

// A brevity is the most effects to list, and the most levels or words of each.
type brevity struct{ effects, labels int }

var briefly, inFull = brevity{10, 4}, brevity{100, 12}

// searchedEffects returns the effects of a model whose terms were searched for, and otherwise nil.
func searchedEffects(m *nadir.Model) []effect.Effect {
	if m.Additive() == nil {
		return nil
	}
	return m.Effects()
}

// beyondLines reports whether coefficients alone would describe the effects badly.
func beyondLines(effects []effect.Effect) bool {
	return slices.ContainsFunc(effects, func(e effect.Effect) bool {
		return e.Kind != effect.Line && e.Kind != effect.Levels && e.Kind != effect.Formula
	})
}

// describeSearch says what the search for terms found, in place of a penalty.
func describeSearch(p *page, m *nadir.Model, effects []effect.Effect) {
	var found []string
	add := func(kind effect.Kind, prefix, noun string) {
		if n := len(lists.Filter(effects, func(e effect.Effect) bool { return e.Kind == kind })); n > 0 {
			found = append(found, prefix+count(n, noun))
		}
	}
	add(effect.Curve, "", "curve")
	add(effect.Cycle, "", "cycle")
	add(effect.Pair, "", "pair")
	add(effect.Codes, "codes in ", "column")
	add(effect.Words, "words in ", "column")
	by := "held-out rows"
	if v := m.Training().Validation; v != nil {
		by = v.Scheme.Describe(v.Folds)
	}
	if found == nil {
		p.linef("Terms: lines alone, since nothing more helped in %s", by)
	} else {
		p.linef("Terms: lines, with %s, chosen by %s", inWords(found), by)
	}
}

// inWords writes "a, b and c".
func inWords(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return lists.Join(items[:last]) + " and " + items[last]
}

// describeEffects lists the most important effects.
func describeEffects(p *page, m *nadir.Model, effects []effect.Effect, most brevity) {
	p.line("Effects on "+nameScore(m), "size", "shape")
	shown, byClass := effects[:min(len(effects), most.effects)], false
	for _, e := range shown {
		name, size := "  "+e.Name, threeDigits(e.Importance)
		var lines []string
		if e.Kind == effect.Words {
			lines = wrap(describeWords(e, m.Classes(), 2*most.labels))
		} else {
			output := mostMoved(e)
			if lines = describeShape(e, e.Values[output], most); len(e.Values) > 1 {
				name, byClass = name+" → "+m.Classes()[output], true
			}
		}
		for _, line := range lines {
			p.line(name, size, line)
			name, size = "", ""
		}
	}
	switch left := len(effects) - len(shown); {
	case left > 0 && most == briefly:
		p.linef("  and %d smaller; nadir show lists more.", left)
	case left > 0:
		p.linef("  and %d smaller; --json has them all.", left)
	}
	p.line("  Size is an effect's standard deviation over the training rows.")
	if byClass {
		p.line("  Each shape is that of the class which the effect moves most.")
	}
	p.line()
}

// nameScore says what the effects add up to.
func nameScore(m *nadir.Model) string {
	switch family.Of(m.Family()).Link {
	case family.Identity:
		return m.Target()
	case family.Log:
		return "log " + m.Target()
	case family.Logit, family.Share:
		return "the log odds"
	default:
		return "the scores"
	}
}

// mostMoved returns the output on which an effect varies most.
func mostMoved(e effect.Effect) int {
	return floats.MaxIdx(lists.Map(e.Values, func(values []float64) float64 { return stat.MomentAbout(2, values, 0, e.Shares) }))
}

// describeShape returns a line or a few on one output's values.
func describeShape(e effect.Effect, values []float64, most brevity) []string {
	axis, places := e.Axes[0], lists.UpTo(len(values))
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(weigh(e, values, b), weigh(e, values, a)) })
	switch {
	case len(places) == 0:
		return []string{""}
	case e.Kind == effect.Pair:
		other, at := e.Axes[1], places[0]
		return []string{fmt.Sprintf("%s where %s is %s and %s is %s",
			withSign(values[at]), axis.Name, axis.Label(at/other.Len()), other.Name, other.Label(at%other.Len()))}
	case len(axis.Points) <= 2:
		return describePlaces(axis, values, places, most.labels)
	default:
		s := newSketch(axis, values, e.Shares)
		trend := s.trend()
		if e.Kind == effect.Line || e.Kind == effect.Formula {
			trend = s.slope()
		}
		apart := lists.Filter(places, func(place int) bool {
			return place >= len(axis.Points) && (most == inFull || weigh(e, values, place) > e.Importance/4)
		})
		return append([]string{s.plot() + "  " + s.span() + ": " + trend}, describePlaces(axis, values, apart, most.labels)...)
	}
}

// weigh returns how much a place adds to an effect's size.
func weigh(e effect.Effect, values []float64, place int) float64 {
	if e.Shares == nil {
		return math.Abs(values[place])
	}
	return math.Abs(values[place]) * math.Sqrt(e.Shares[place])
}

// describePlaces gives the effect at the first few of some places, from the highest to the lowest.
func describePlaces(axis effect.Axis, values []float64, places []int, most int) []string {
	shown := places[:min(len(places), most)]
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	items := lists.Map(shown, func(place int) string { return withSign(values[place]) + " for " + axis.Label(place) })
	if left := len(places) - len(shown); left > 0 {
		items = append(items, fmt.Sprintf("and %d more", left))
	}
	return wrap(items)
}

// describeWords lists the strongest words, each with its coefficient or with the class that it points to.
func describeWords(e effect.Effect, classes []string, most int) (items []string) {
	for place, word := range e.Axes[0].Labels[:min(len(e.Axes[0].Labels), most)] {
		values := lists.Map(e.Values, func(values []float64) float64 { return values[place] })
		if len(values) > 1 {
			items = append(items, fmt.Sprintf("%q → %s", word, classes[floats.MaxIdx(values)]))
		} else {
			items = append(items, fmt.Sprintf("%s for %q", withSign(values[0]), word))
		}
	}
	return items
}

// threeDigits is [fourDigits] for an effect, which is known less well than a coefficient.
func threeDigits(v float64) string {
	if size := math.Abs(v); size >= 999.5 && size < 1e9 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

func withSign(v float64) string {
	if v < 0 {
		return "-" + twoDigits(-v)
	}
	return "+" + twoDigits(math.Abs(v))
}

// listEffects gives the effects without their shapes, as fit prints them in JSON.
func listEffects(effects []effect.Effect) []object {
	return lists.Map(effects, func(e effect.Effect) object {
		return object{{"name", e.Name}, {"kind", e.Kind}, {"columns", e.Columns}, {"importance", e.Importance}}
	})
}
