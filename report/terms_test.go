package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func TestAModelWithTermsShowsEachOfThem(t *testing.T) {
	columns, score := shapes(600)
	o := nadir.Options{Model: linear.LogLinear, Validating: nadir.Validating{Folds: 2}}
	f := fitted(t, o, append(columns, table.Numbers("y", lists.Map(score, math.Exp)))...)
	page, effects := must(f.Page(t.Context())), f.Model.Effects()
	const want = "By importance, Observed against predicted, Residuals, Spread of the residuals, Gains, Calibration, Distance from the optimum"
	if got := strings.Join(titles(page), ", "); got != want {
		t.Errorf("the page has %s", got)
	}
	overview, drawn := page.Sections[0], page.Sections[1]
	if lines := f.Model.Training().Validation.Lines[validate.RMSE].Mean; overview.Scores[1].Value != number(lines, 4) || lines == 0 {
		t.Errorf("lines scored %v, and the page says %v", lines, overview.Scores)
	}
	if !strings.Contains(drawn.Text, "logarithm of the predicted y") {
		t.Errorf("the page says %q", drawn.Text)
	}
	has := func(c *plot.Drawing, class string) bool {
		return c != nil && slices.ContainsFunc(c.Paths, func(p plot.Path) bool { return strings.HasPrefix(p.Class, class) && p.Data != "" })
	}
	seen := map[effect.Kind]bool{}
	for i, e := range effects {
		shown := drawn.Effects[i]
		right := map[effect.Kind]bool{
			effect.Curve: has(shown.Chart, "doubt") && has(shown.Chart, "density"), effect.Line: has(shown.Chart, "density"),
			effect.Cycle: shown.Chart != nil || shown.Forest != nil, effect.Levels: shown.Forest != nil, effect.Pair: shown.Map != nil,
		}
		if seen[e.Kind] = true; !right[e.Kind] || shown.Title != termName(e) || overview.Figures[0].Forest.Rows[i].Name != shown.Title {
			t.Errorf("the %s %q is drawn as %+v", e.Kind, e.Name, shown)
		}
	}
	if !seen[effect.Curve] || !seen[effect.Cycle] || !seen[effect.Levels] || !seen[effect.Pair] {
		t.Errorf("the fit found only %v", seen)
	}
}

func TestOfManyTermsTheRestAreInATable(t *testing.T) {
	columns, score := signals(60, "x")
	f, p := fitted(t, nadir.Options{}, columns[0], table.Numbers("y", score)), &Page{}
	var effects []effect.Effect
	for _, column := range numbered("x", 1000) {
		effects = append(effects, wavy(effect.Curve, 1, effect.Axis{Name: column, Points: []float64{1, 2, 3, 4}}))
	}
	f.addTerms(p, effects)
	rest := p.Sections[2].Figures[0]
	drawn, rows := len(p.Sections[1].Effects), rest.Table.Rows
	if drawn != 24 || len(rows) != 60 || rows[0][0] != "x24" || !strings.Contains(rest.Caption, "916") {
		t.Errorf("%d are drawn, and the rest are %+v", drawn, rest)
	}
}

func TestAPairIsShadedWhereItActsWhicheverAxisIsFirst(t *testing.T) {
	shop, day := effect.Axis{Name: "shop", Labels: []string{"a", "b", "c"}}, effect.Axis{Name: "day", Labels: []string{"work", "rest"}}
	for _, e := range []effect.Effect{
		{Kind: effect.Pair, Axes: []effect.Axis{shop, day}, Values: [][]float64{{0, 1, 0, 0, 0, 0}}},
		{Kind: effect.Pair, Axes: []effect.Axis{day, shop}, Values: [][]float64{{0, 0, 0, 1, 0, 0}}},
	} {
		e.Shares = slices.Repeat([]float64{1.0 / 6}, 6)
		m := term{Effect: e}.figure().Map
		// Shop a at rest is the top right cell, and the labels down the side start at the bottom.
		if !slices.Equal(m.X.Labels, day.Labels) || !slices.Equal(m.Y.Labels, []string{"c", "b", "a"}) || len(m.Paths) != 4 {
			t.Fatalf("the map is %+v", m)
		}
		if deepest := m.Paths[3]; deepest.Class != "c0 shade4" || !strings.HasPrefix(deepest.Data, "M1000 667l") {
			t.Errorf("the deepest shade is %+v", deepest)
		}
	}
}

func TestEvenRowsHaveAnEvenDensity(t *testing.T) {
	for _, c := range []struct{ points, shares []float64 }{
		{[]float64{1, 2, 3, 4}, []float64{0.25, 0.25, 0.25, 0.25}},
		{[]float64{0, 0.2, 1}, []float64{0.1, 0.5, 0.4}}, // as the rows of a uniform column are split between these
	} {
		reaches := reachesOf(c.points)
		got := spread(c.shares, reaches, floats.Span(make([]float64, 11), reaches[0], reaches[len(c.points)]))
		if !floats.EqualApprox(got, slices.Repeat([]float64{0.1}, 10), 1e-12) {
			t.Errorf("%v has the density %v", c, got)
		}
	}
}

func TestEachClassGetsItsStrongestWords(t *testing.T) {
	e := effect.Effect{Kind: effect.Words, Axes: []effect.Axis{{Labels: []string{"good", "bad", "fine", "awful"}}}}
	e.Values = [][]float64{{2, -1, 3, -4}}
	rows := term{e, []string{"no", "yes"}}.figure().Forest.Rows
	got := lists.Map(rows, func(r forestRow) string { return r.Name + r.Value })
	if strings.Join(got, " ") != "fine+3 good+2 bad−1 awful−4" {
		t.Errorf("two classes have %v", got)
	}
	e.Values = append(e.Values, []float64{-1, 1, 0, 2}, []float64{0, 0, 0, 0})
	byClass := term{e, []string{"a", "b", "c"}}.figure().Words
	got = lists.Map(byClass, func(l wordList) string { return l.Class + ":" + strings.Join(l.Words, ",") })
	if strings.Join(got, " ") != "a:fine,good b:awful,bad c:" {
		t.Errorf("three classes have %v", got)
	}
}

func TestEachOfManyClassesHasItsOwnWordFirst(t *testing.T) {
	classes := numbered("topic", 60)
	labels := slices.Repeat(classes, 4)
	columns, _ := signals(len(labels), "x")
	texts := table.Texts("note", lists.Map(labels, func(class string) string { return "about the " + class }))
	o := nadir.Options{Text: []string{"note"}, Validating: nadir.Validating{Folds: 2}}
	f := fitted(t, o, columns[0], texts, table.Texts("y", labels))
	shown := f.termOf(f.Model.Effects()[0]).figure().Words
	for _, list := range shown {
		if len(list.Words) == 0 || strings.TrimPrefix(list.Words[0], "the ") != list.Class {
			t.Errorf("%s has the words %q", list.Class, list.Words)
		}
	}
	if len(shown) != len(classes) {
		t.Errorf("%d classes have words", len(shown))
	}
}
