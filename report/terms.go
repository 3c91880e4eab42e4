package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// So many terms get a figure each, and so many more a row of a table.
const mostDrawn, mostLesser = 24, 60

// addTerms describes a model with terms, whose effects are the most important first.
func (f Fit) addTerms(p *Page, effects []effect.Effect) {
	p.Terms = true
	overview := f.search()
	if len(effects) == 0 {
		overview.Text += " No column has an effect."
		p.Sections = append(p.Sections, overview)
		return
	}
	drawn, rest := effects[:min(len(effects), mostDrawn)], effects[min(len(effects), mostDrawn):]
	overview.Figures = []figure{importances(drawn, len(effects))}
	shapes := section{Title: "What each term adds"}
	for _, e := range drawn {
		shapes.Effects = append(shapes.Effects, f.termOf(e).figure())
	}
	shapes.Text = f.meaning() + howToRead(drawn, shapes.Effects)
	p.Sections = append(p.Sections, overview, shapes)
	if len(rest) > 0 {
		p.add("The other terms", "", lesserTerms(rest))
	}
}

// search says how the terms were chosen, and what they gain over lines.
func (f Fit) search() section {
	s, v := section{Title: "Terms"}, f.Model.Training().Validation
	if v == nil || v.Lines == nil {
		return s
	}
	how, metric := v.Scheme.Describe(v.Folds), v.Metric
	if metric == validate.MSE { // its root is in the target's units
		metric = validate.RMSE
	}
	s.Text = "The terms were chosen by " + how + ". These scores are of the held-out rows that chose, so they are a little optimistic."
	s.Scores = []fact{
		{Name: wording.Capital(metric.Name()), Value: number(v.Scores[metric].Mean, 4)},
		{Name: "With lines alone", Value: number(v.Lines[metric].Mean, 4)},
		{Name: "With no skill", Value: number(v.NoSkill[metric].Mean, 4)},
	}
	return s
}

// meaning says what the effects are added to.
func (f Fit) meaning() string {
	var text string
	target := name(f.Model.Target())
	switch m := f.Model; family.Of(m.Family()).Link {
	case family.Identity:
		text = "Effects add to the predicted " + target + "."
	case family.Log:
		text = "Effects add to the logarithm of the predicted " + target + ": 0.1 raises it by about a tenth, and 0.7 doubles it."
	case family.Logit:
		text = "Effects add to the log odds of " + name(m.Classes()[1]) + ": 0.1 raises them by about a tenth, and 0.7 doubles them."
	case family.Share:
		text = "Effects add to the log odds of the share " + target + ": 0.1 raises them by about a tenth, and 0.7 doubles them."
	case family.Multinomial:
		text = "Effects add to a score for each class. One that gains 0.7 on another doubles its odds against it."
	case family.Margin:
		text = "Effects add to a score that is above zero for " + name(m.Classes()[1]) + "."
	}
	return text + " Zero is a term's mean over the training rows, and each figure has its own scale."
}

// howToRead explains the kinds of figure that there are.
func howToRead(effects []effect.Effect, figures []figure) (text string) {
	if slices.ContainsFunc(figures, func(f figure) bool { return f.Chart != nil }) {
		text += " Grey bars show where the rows lie."
	}
	if slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Band != nil }) {
		text += " A band is ± 2 standard deviations, if the other terms are taken as known."
	}
	if slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Kind == effect.Pair }) {
		text += " A pair's heat map shows what it adds to its two columns' own effects, on axes that give more room where the rows are."
	}
	return text
}

func importances(drawn []effect.Effect, all int) figure {
	scale := plot.Axis{}.Scale([]float64{0, drawn[0].Importance})
	bars := &forestPlot{Head: [3]string{"Term", "Importance"}, Zero: scale.Percent(0)}
	for _, e := range drawn {
		bars.Rows = append(bars.Rows, forestRow{
			Name: termName(e), Kind: string(e.Kind), Class: "c0", At: scale.Percent(e.Importance), Value: number(e.Importance, 3),
		})
	}
	title := "By importance"
	if all > len(drawn) {
		title = english.Sprintf("The most important %d of %d", len(drawn), all)
	}
	const caption = "A term's importance is the standard deviation of its effect over the training rows."
	return figure{Title: title, Caption: caption, Forest: bars}
}

func lesserTerms(rest []effect.Effect) figure {
	list := &listing{Head: []string{"Term", "Kind", "Importance"}}
	for _, e := range rest[:min(len(rest), mostLesser)] {
		list.Rows = append(list.Rows, []string{termName(e), string(e.Kind), number(e.Importance, 3)})
	}
	shown := figure{Title: count(len(rest), "more term"), Table: list}
	if len(rest) > mostLesser {
		shown.Caption = english.Sprintf("The least important %d are left out. nadir show lists them.", len(rest)-mostLesser)
	}
	return shown
}

// termName shortens each half of a pair's name, so that neither is lost.
func termName(e effect.Effect) string {
	if e.Kind != effect.Pair {
		return name(e.Name)
	}
	return strings.Join(lists.Map(e.Axes, func(a effect.Axis) string { return name(a.Name) }), " × ")
}

// A term is an effect to draw.
type term struct {
	effect.Effect
	classes []string // the model's, if it has any
}

func (f Fit) termOf(e effect.Effect) term {
	if e.Kind == effect.Words {
		e = f.withEveryWord(e)
	}
	if e.Kind == effect.Codes { // a band would be that of the curve through the codes, and not of their own levels
		e.Band = nil
	}
	return term{e, f.Model.Classes()}
}

// byClass reports whether each class has an output of its own.
func (t term) byClass() bool { return len(t.Values) > 1 }

// weight is how much the effect at a place counts towards the term's importance.
func (t term) weight(place int) float64 {
	if t.Shares == nil { // as for the levels of a formula
		return 1
	}
	return math.Sqrt(t.Shares[place])
}

// fewPoints is the most that are drawn as levels, since a number with two values has no shape between them.
const fewPoints = 2

func (t term) figure() figure {
	var shown figure
	switch {
	case t.Kind == effect.Words:
		shown = t.words()
	case t.Kind == effect.Pair:
		shown = t.pair()
	case len(t.Axes[0].Points) > fewPoints:
		shown = t.curve()
	case t.byClass():
		shown = t.levelsByClass()
	default:
		shown = t.levels()
	}
	shown.Title, shown.Caption = termName(t.Effect), strings.TrimSpace(shown.Caption)
	return shown
}

// movedMost returns the outputs on which the term has the most effect, in their own order.
func (t term) movedMost(most int) []int {
	return greatest(len(t.Values), most, func(output int) (size float64) {
		for place, value := range t.Values[output] {
			size = math.Hypot(size, value*t.weight(place))
		}
		return size
	})
}

// ofClasses says, if need be, that only so many classes are shown.
func (t term) ofClasses(shown int) string {
	if shown == len(t.Values) {
		return ""
	}
	return english.Sprintf(" It shows the %d of %d classes that it moves most.", shown, len(t.Values))
}

// greatest returns the indices below n that have the most of something, in increasing order.
func greatest(n, most int, amount func(int) float64) []int {
	order := descending(lists.UpTo(n), amount)[:min(n, most)]
	slices.Sort(order)
	return order
}

// descending sorts some indices by an amount.
func descending(indices []int, amount func(int) float64) []int {
	amounts := map[int]float64{}
	for _, at := range indices {
		amounts[at] = amount(at)
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(amounts[b], amounts[a]) })
	return indices
}

// signed writes an effect.
func signed(value float64) string {
	if value > 0 {
		return "+" + number(value, 3)
	}
	return number(value, 3)
}

// percent writes a share of the rows.
func percent(share float64) string {
	if share < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
