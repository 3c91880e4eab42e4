package export_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
)

// termTrials each name the kinds of term that they are there for.
func termTrials() []*trial {
	of := func(target string, family linear.Family, features ...string) nadir.Options {
		return nadir.Options{Target: target, Model: family, Features: features}
	}
	exposed := of("bent count", linear.Poisson, "x", "color")
	exposed.Offset = "exposure"
	var auto nadir.Options
	auto.Terms = nadir.AutoTerms
	return []*trial{
		{name: "curves", options: of("bent", "", "x", "flagged"), has: []string{"range", "curve", "code", "missing"}},
		{name: "pairs", options: of("crossed", "", "x", "X", "color"), has: []string{"pair", "category"}},
		{name: "pairclasses", options: of("crossed class", "", "x", "X", "color"), has: []string{"pair"}},
		{name: "levelpairs", options: of("matched", "", "color", oddName), has: []string{"pair", "category"}},
		{name: "stores", options: of("by store", "", "store"), has: []string{"levels"}},
		{name: "longcodes", options: of("by store", "", "long store"), has: []string{"levels"}, needsFloat64: true},
		{name: "steep", options: of("bent", "", "far x"), has: []string{"curve"}, needsFloat64: true},
		{name: "cycles", options: of("seasonal", "", "moment", "x"), has: []string{"hour", "weekday", "season"}, needsFloat64: true},
		{name: "ceiling", options: of("bent count", linear.LogLinear, "x", "X"), has: []string{"ceiling"}},
		{name: "ceilingoffset", options: exposed, has: []string{"ceiling"}},
		{name: "denseterms", data: denseMatrix, options: auto, has: []string{"range"}},
		{name: "sparseterms", data: narrowFile, options: auto, has: []string{"curve"}},
	}
}

// addShapes gives a row of [csvFile] columns and targets that need terms. A fresh one may have absurd cells.
func addShapes(r row, random *rand.Rand, fresh bool) {
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	x, other, noise, store := 2*random.Float64()-1, random.NormFloat64(), random.NormFloat64()/10, random.IntN(15)
	moment := time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.IntN(3*365*24*60)) * time.Minute)
	r["x"], r["X"], r["far x"], r["moment"] = fmt.Sprint(x), fmt.Sprint(other), fmt.Sprint(1e4+x), moment.Format(time.RFC3339)
	r["store"], r["long store"] = fmt.Sprint(store), fmt.Sprint(1<<25+store)
	r["flagged"] = pick("-999.9", "", "-99.9", fmt.Sprint(other), fmt.Sprint(other), fmt.Sprint(other))

	is := func(condition bool) float64 { return map[bool]float64{true: 1}[condition] }
	crossed := 4*x*other + 4*x*is(r["color"] == "Red") + noise
	flagged := 2*is(r["flagged"] == "-999.9") + is(r["flagged"] == r["X"])*math.Abs(other)
	r["bent"] = fmt.Sprint(math.Sin(5*x) + flagged + noise)
	r["bent count"] = fmt.Sprint(int(3 * math.Exp(x+math.Sin(5*x)/2+other/3+noise)))
	r["crossed"], r["crossed class"] = fmt.Sprint(crossed), []string{"low", oddLevel, "high"}[int(min(max(1.5+crossed, 0), 2))]
	r["matched"] = fmt.Sprint(is((r["color"] == "Red") == (r[oddName] == "plain")) + noise)
	r["by store"] = fmt.Sprint(float64(store%2) + 3*math.Sin(7*float64(store*store)) + noise)
	hour, day := float64(moment.Hour()), float64(moment.YearDay())
	r["seasonal"] = fmt.Sprint(math.Sin(hour/4) + is(moment.Weekday() == time.Sunday) + math.Cos(day/58) + noise)
	if !fresh {
		return
	}
	r["x"], r["X"] = pick(r["x"], r["x"], r["x"], "", "-99.9", "1.7", "-1e30", "1e9"), pick(r["X"], r["X"], "", "-7", "1e20")
	r["store"], r["long store"] = pick(r["store"], r["store"], "2.5", "99", ""), pick(r["long store"], fmt.Sprint(1<<25+15))
	r["flagged"] = pick(r["flagged"], r["flagged"], "-999.8", "-1000")
	r["moment"] = pick(r["moment"], r["moment"], "", "1931-03-08T23:59:59Z", "2024-12-30T00:00:00Z", "2250-06-01T05:30:00+05:30")
}

// kindsIn names all that a model has beyond lines.
func kindsIn(m *additive.Model) (kinds []string) {
	note := func(kind string, present bool) {
		if present {
			kinds = append(kinds, kind)
		}
	}
	note("range", len(m.Ranges) > 0)
	note("code", slices.ContainsFunc(m.Ranges, func(r additive.Range) bool { return len(r.Codes) > 0 }))
	note("ceiling", m.Ceiling != nil)
	for _, t := range m.Terms {
		note("pair", len(t.Axes) == 2)
		for _, a := range t.Axes {
			note(string(a.Cycle), a.Cycle != "")
			note("curve", len(t.Axes) == 1 && a.Knots != nil)
			note("levels", a.Knots == nil && a.Levels == 0)
			note("category", a.Levels > 0)
			note("missing", a.Missing)
		}
	}
	return kinds
}

func TestTheTrialsHaveTheTermsThatTheyAreFor(t *testing.T) {
	for _, c := range trials(t) {
		if len(c.texts()) != len(c.options.Text) {
			t.Errorf("%s reads only %v as words", c.name, c.texts())
		}
		for _, kind := range c.has {
			if found := kindsIn(c.model.Additive()); !slices.Contains(found, kind) {
				t.Errorf("%s has no %s among %v", c.name, kind, found)
			}
		}
	}
}
