package nadir_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

// shapedRows has a curve in a, with missing cells and the code −999; b and shop, which act only together; a cycle in
// when; and a line in c. Its targets are an amount, a count and a class.
var shapedRows = sync.OnceValue(func() *table.Table {
	const n = 900
	rng := rand.New(rand.NewPCG(1, 2))
	uniform := func(int) float64 { return math.Round(1000*rng.Float64()) / 1000 }
	a, b, c, y := generate(n, uniform), generate(n, uniform), generate(n, uniform), noise(3, n)
	shop, when, class := make([]string, n), make([]string, n), make([]string, n)
	for i := range n {
		side, hours := rng.IntN(2), rng.IntN(24*30)
		shop[i], when[i] = []string{"north", "south"}[side], time.Unix(int64(1_700_006_400+3600*hours), 0).UTC().Format(time.DateTime)
		y[i] = 0.1*y[i] + math.Sin(6*a[i]) + (b[i]-0.5)*float64(4*side-2) + math.Cos(float64(hours)*math.Pi/12)/2 + c[i]
		class[i] = fmt.Sprint("class ", int(min(max(y[i]+1, 0), 2)))
		if i%20 < 2 {
			a[i] = []float64{math.NaN(), -999}[i%20]
		}
	}
	return must(table.New(
		table.Numbers("a", a), table.Numbers("b", b), table.Numbers("c", c), table.Texts("shop", shop), table.Texts("when", when),
		table.Numbers("y", y), table.Numbers("count", lists.Map(y, func(y float64) float64 { return math.Round(5 * math.Exp(y)) })),
		table.Texts("class", class), table.Numbers("extra", generate(n, func(i int) float64 { return 0.5 + float64(i%3)/4 })),
	))
})

func fitShaped(o nadir.Options) *nadir.Model {
	o.Features, o.Folds = []string{"a", "b", "c", "shop", "when"}, 2
	if o.L2 != nil {
		o.Folds = 0
	}
	return must(nadir.Fit(context.Background(), shapedRows(), o))
}

func fileOf(m *nadir.Model) []byte { return must(json.Marshal(m)) }

// sums adds up an explanation, for one output.
func sums(e *effect.Explanation, output, rows int) []float64 {
	total := slices.Repeat([]float64{e.Base[output]}, rows)
	for _, c := range e.Effects {
		floats.Add(total, c.Values[output])
	}
	for _, more := range [][]float64{e.Offset, e.Ceiling} {
		if more != nil {
			floats.Add(total, more)
		}
	}
	return total
}

func TestEffectsAreCentredAndAddUpToTheScore(t *testing.T) {
	rows := shapedRows()
	for name, o := range map[string]nadir.Options{
		"terms":      {Target: "y", Weights: "extra"},
		"offset":     {Target: "count", Model: linear.Poisson, Offset: "extra", Shaping: nadir.Shaping{Terms: nadir.Curves}},
		"softmax":    {Target: "class", Add: []string{"b*shop", "b*c"}, Shaping: nadir.Shaping{Terms: nadir.Curves}},
		"lines":      {Target: "class", L2: new(0.01)},
		"no penalty": {Target: "y", L2: new(0.0), Add: []string{"b*shop", "log(c+1)"}},
	} {
		t.Run(name, func(t *testing.T) {
			model := must(nadir.Read(bytes.NewReader(fileOf(fitShaped(o)))))
			rows := rows
			if name == "no penalty" { // it skips the others
				rows = rows.Select(must(model.Encoding().Complete(rows)))
			}
			predictions, _, err := model.Predict(t.Context(), rows)
			if err != nil {
				t.Fatal(err)
			}
			e := must(model.Explain(t.Context(), rows))
			got, want := sums(e, 0, rows.Rows()), lists.Map(predictions, func(p nadir.Prediction) float64 { return p.Value })
			switch model.Family() {
			case linear.Poisson:
				want = lists.Map(want, math.Log)
			case linear.Softmax:
				floats.Sub(got, sums(e, 2, rows.Rows()))
				want = lists.Map(predictions, func(p nadir.Prediction) float64 { return math.Log(p.Probabilities[0] / p.Probabilities[2]) })
			default:
			}
			near(t, "scores", got, want, 1e-9)

			var weights []float64
			if o.Weights != "" {
				weights = must(must(rows.Find(o.Weights)).Floats())
			}
			checkSizes(t, model.Effects(), e, weights)
		})
	}
}

// checkSizes holds the effects to their values on the training rows.
func checkSizes(t *testing.T, effects []effect.Effect, e *effect.Explanation, weights []float64) {
	t.Helper()
	for at, c := range e.Effects {
		squares := 0.0
		for _, values := range c.Values {
			near(t, "mean of "+c.Name, []float64{stat.Mean(values, weights)}, []float64{0}, 1e-9)
			squares += stat.MomentAbout(2, values, 0, weights) / float64(len(c.Values))
		}
		near(t, "importance of "+c.Name, []float64{effects[at].Importance}, []float64{math.Sqrt(squares)}, 1e-8)
		if effects[at].Name != c.Name || at > 0 && effects[at].Importance > effects[at-1].Importance {
			t.Errorf("%s is out of order", c.Name)
		}
		checkShape(t, effects[at])
	}
}

// checkShape checks that an effect's lists fit its axes, and that it is about centred by its own shares.
func checkShape(t *testing.T, e effect.Effect) {
	t.Helper()
	places := 1
	for _, a := range e.Axes {
		places *= a.Len()
	}
	for _, list := range slices.Concat(e.Values, e.Band) {
		if len(list) != places {
			t.Fatalf("%s has %d places and a list of %d", e.Name, places, len(list))
		}
	}
	if e.Shares != nil {
		near(t, "shares and mean of "+e.Name, []float64{floats.Sum(e.Shares), floats.Dot(e.Shares, e.Values[0])}, []float64{1, 0}, 0.02)
	}
}

var shapedModel = sync.OnceValue(func() *nadir.Model { return fitShaped(nadir.Options{Target: "y"}) })

func TestEffectsHaveTheShapesThatMadeTheRows(t *testing.T) {
	effects := map[string]effect.Effect{}
	for _, e := range shapedModel().Effects() {
		effects[e.Name] = e
	}
	a, hour, pair := effects["a"], effects["hour(when)"], effects["b × shop"]
	if pair.Name == "" {
		pair = effects["shop × b"]
	}
	if a.Kind != effect.Curve || hour.Kind != effect.Cycle || pair.Kind != effect.Pair || a.Band == nil {
		t.Fatalf("got %v", effects)
	}
	if want := []string{"-999", effect.Missing}; !slices.Equal(a.Axes[0].Labels, want) {
		t.Errorf("a has the labels %q", a.Axes[0].Labels)
	}
	points := a.Axes[0].Points
	near(t, "a", a.Values[0][:len(points)], lists.Map(points, func(x float64) float64 { return math.Sin(6 * x) }), 0.3)
	near(t, "hour", hour.Values[0], lists.Map(hour.Axes[0].Points, func(h float64) float64 { return math.Cos(h*math.Pi/12) / 2 }), 0.2)
	near(t, "sizes", []float64{pair.Importance, effects["c"].Importance}, []float64{2 / math.Sqrt(12), 1 / math.Sqrt(12)}, 0.06)
}

func TestAModelWithTermsListsEveryCoefficient(t *testing.T) {
	model := shapedModel()
	features, own := model.Features(), model.Encoding().Len()
	coef, _ := model.Coefficients()
	center, fill := model.Centers()
	slots := 0
	for _, term := range model.Additive().Terms {
		slots += len(term.Coef[0])
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(features)))
	for _, n := range []int{len(distinct), len(coef[0]), len(model.Deviations()), len(model.Layers()[0].Weights[0]), len(center), len(fill)} {
		if n != own+slots {
			t.Errorf("a list has %d of %d coefficients", n, own+slots)
		}
	}
	if used := model.Used(); used[len(used)-1] < own || !slices.Contains(features, "a=-999") {
		t.Errorf("it uses %v of %q", used, features)
	}
	row := slices.Repeat([]float64{0.25}, len(features))
	if short, long := must(model.PredictRow(row[:own])), must(model.PredictRow(row)); short.Value != long.Value {
		t.Errorf("got %v from the encoding's features, and %v from all", short, long)
	}
}

func TestAbsurdCellsAreCountedAndTheirEffectsBounded(t *testing.T) {
	model := shapedModel()
	rows := must(table.New(
		table.Numbers("a", []float64{0.5, -999, 0.5}), table.Numbers("b", []float64{0.5, 0.5, 0.5}),
		table.Numbers("c", []float64{0.5, 1e300, -1e9}), table.Numbers("y", []float64{0, 0, 0}),
		table.Texts("shop", slices.Repeat([]string{"north"}, 3)), table.Texts("when", slices.Repeat([]string{"2023-11-20"}, 3)),
	))
	predictions, notes, err := model.Predict(t.Context(), rows)
	if err != nil || len(notes) != 1 || !notes[0].Limited || notes[0].Cells != 2 || notes[0].Column != "c" || notes[0].First != "1e+300" {
		t.Fatalf("got the notes %v, and %v", notes, err)
	}
	if evaluated := must(model.Evaluate(t.Context(), rows)).Notes; !reflect.DeepEqual(evaluated, notes) {
		t.Errorf("evaluation has the notes %v", evaluated)
	}
	values := lists.Map(predictions, func(p nadir.Prediction) float64 { return p.Value })
	near(t, "scores", sums(must(model.Explain(t.Context(), rows)), 0, 3), values, 1e-12)
	if floats.Norm(values, math.Inf(1)) > 5 {
		t.Errorf("it predicts %v", values)
	}
	if !slices.ContainsFunc(model.Remarks(), func(r nadir.Remark) bool { return r.Kind == nadir.Codes && r.Columns[0] == "a" }) {
		t.Errorf("its remarks are %v", model.Remarks())
	}
}

func TestAFileWhoseEffectsDoNotFitIsRefused(t *testing.T) {
	model := shapedModel()
	for _, damage := range [][2]string{{`"mean":[`, `"mean":[1,`}, {`"effects":[`, `"effects":[{},`}} {
		file := strings.Replace(string(fileOf(model)), damage[0], damage[1], 1)
		if _, err := nadir.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("with %s: %v", damage[1], err)
		}
	}
}

// handMade is exp(min(x + u × v, 3)), where x has the range 0 to 10, and u and v act only in the pair.
const handMade = `{"format":"nadir-model","version":2,"model":"log-linear","target":"y",
	"training":{"rows":1000,"columns":[{"column":"u","kind":"number"}]},
	"encoding":{"fields":[{"name":"x"},{"name":"u"},{"name":"v"}]},
	"center":[0,0,0],"fill":[0,0,0],"deviation":[1,1,1],"intercept":[0],"coef":[[1,0,0]],
	"additive":{"ranges":[{"feature":0,"low":0,"high":10}],"ceiling":3,"terms":[
		{"axes":[{"feature":1,"knots":[0,1]},{"feature":2,"knots":[0,2]}],"coef":[[0,0,0,1]],"shares":[0.25,0.25,0.25,0.25]},
		{"axes":[{"feature":2,"knots":[0,2]},{"feature":1,"knots":[0,1]}],"coef":[[0,0,0,1]],"shares":[0.25,0.25,0.25,0.25]}]}}`

func TestANoteTellsACellFromItsLimit(t *testing.T) {
	for file, want := range map[string][3]string{
		handMade: {"10.0001", "10.0001", "10"},
		strings.Replace(handMade, `{"name":"x"}`, `{"name":"x","unit":"date"}`, 1): {
			"1970-01-11 06:00", "1970-01-11 06:00:00", "1970-01-11 00:00:00",
		},
	} {
		_, notes, err := must(nadir.Read(strings.NewReader(file))).Predict(t.Context(), csvTable(t, "x,u,v\n"+want[0]+",0,0\n"))
		if err != nil || len(notes) != 1 || notes[0].First != want[1] || notes[0].TakenFor != want[2] {
			t.Errorf("got the notes %v, and %v", notes, err)
		}
	}
}

func TestTheCeilingAndTwoTermsOfOnePairAreExplained(t *testing.T) {
	model := must(nadir.Read(strings.NewReader(handMade)))
	rows := must(table.New(
		table.Numbers("x", []float64{1, 99}), table.Numbers("u", []float64{0.5, 1}), table.Numbers("v", []float64{1, 2}),
	))
	want := &effect.Explanation{Base: []float64{0.5}, Ceiling: []float64{0, -9}, Effects: []effect.Contribution{
		{Name: "x", Values: [][]float64{{1, 10}}}, {Name: "u × v", Values: [][]float64{{0, 1.5}}},
	}}
	if got := must(model.Explain(t.Context(), rows)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	near(t, "the pair's grid", model.Effects()[1].Values[0], []float64{-0.5, -0.5, -0.5, 1.5}, 0)
	if err := model.CheckFilled(table.Notes{{Column: "u", Cells: 50, Missing: true}}, 50); err == nil {
		t.Error("a column that only a pair uses may be empty")
	}
}

func TestTheStrongestWordsComeFirst(t *testing.T) {
	rng, filler := rand.New(rand.NewPCG(4, 5)), strings.Fields("the a film plot was is and very quite cast end of it")
	var reviews, liked []string
	for i := range 200 {
		words := lists.Map(rng.Perm(len(filler))[:6], func(at int) string { return filler[at] })
		reviews = append(reviews, strings.Join(slices.Insert(words, rng.IntN(6), []string{"dull", "superb"}[i%2]), " "))
		liked = append(liked, []string{"no", "yes"}[i%2])
	}
	rows := must(table.New(table.Texts("review", reviews), table.Texts("y", liked)))
	model := must(nadir.Fit(t.Context(), rows, nadir.Options{Target: "y", Text: []string{"review"}}))
	e := model.Effects()[0]
	dull, superb := slices.Index(e.Axes[0].Labels, "dull"), slices.Index(e.Axes[0].Labels, "superb")
	if e.Kind != effect.Words || dull+superb != 1 || e.Values[0][dull] >= 0 || e.Values[0][superb] <= 0 {
		t.Errorf("got %+v", e)
	}
	predictions, _, _ := model.Predict(t.Context(), rows)
	logOdds := lists.Map(predictions, func(p nadir.Prediction) float64 { return math.Log(p.Probabilities[1] / p.Probabilities[0]) })
	near(t, "scores", sums(must(model.Explain(t.Context(), rows)), 0, rows.Rows()), logOdds, 1e-9)
}

func TestWordsThatDidNotHelpLeaveTheOtherEffectsInPlace(t *testing.T) {
	const n = 200
	x, texts := noise(6, n), make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf("word%d word%d", i%7, i%11)
	}
	y := generate(n, func(i int) float64 { return 3 * x[i] })
	floats.Add(y, noise(7, n))
	model := fit(t, nadir.Options{Text: []string{"note"}}, table.Texts("note", texts), table.Numbers("x", x), table.Numbers("y", y))
	effects := must(nadir.Read(bytes.NewReader(fileOf(model)))).Effects()
	if len(effects) != 1 || effects[0].Name != "x" || math.Abs(effects[0].Importance-3*stat.PopStdDev(x, nil)) > 0.3 {
		t.Errorf("got %+v", effects)
	}
}

func TestANetworkHasNoEffects(t *testing.T) {
	model := must(nadir.Load("testdata/v1/network.json"))
	if _, err := model.Explain(t.Context(), shapedRows()); err == nil || !strings.Contains(err.Error(), "network") || model.Effects() != nil {
		t.Errorf("got %v and %v", model.Effects(), err)
	}
}
