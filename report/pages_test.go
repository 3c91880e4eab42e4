package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

// This file makes a page of each kind, for the other tests to examine.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type source interface {
	Page(context.Context) (*Page, error)
}

func written(t *testing.T, s source) string {
	t.Helper()
	var html strings.Builder
	if err := must(s.Page(t.Context())).Write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

// awkward are names that would be markup, or break a layout, if they were not kept as text.
var awkward = []string{
	"</svg><script>alert(1)</script>", `"><img src=x onerror=alert(1)>`, "a&amp;b {{.}} '", "</title></style><!--",
	strings.Repeat("W", 300), "\u202eevil\x1b[2J\xff", "שלום",
}

// signals has a column for each name, and a score that depends on all of them.
func signals(rows int, names ...string) (columns []table.Column, score []float64) {
	random := rand.New(rand.NewPCG(1, 1))
	score = make([]float64, rows)
	for j, name := range names {
		values := make([]float64, rows)
		for i := range values {
			values[i] = random.NormFloat64()
			score[i] += values[i]/float64(j+1) + 0.4*random.NormFloat64()
		}
		columns = append(columns, table.Numbers(name, values))
	}
	return columns, score
}

// shapes has a score that needs a curve, a time of day, levels and a pair. Some of the numbers are missing.
func shapes(rows int) (columns []table.Column, score []float64) {
	random := rand.New(rand.NewPCG(2, 2))
	var numbers []float64
	var levels, stamps []string
	for i := range rows {
		x, level, hour := random.Float64(), random.IntN(len(awkward)), random.IntN(24*30)
		score = append(score, math.Sin(9*x)+math.Sin(float64(hour)*math.Pi/12)+float64(level%2*4-2)*(x-0.4)+0.1*random.NormFloat64())
		if i%30 == 0 {
			x = math.NaN()
		}
		numbers, levels = append(numbers, x), append(levels, awkward[level])
		stamps = append(stamps, time.Date(2024, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime))
	}
	return []table.Column{table.Numbers(awkward[0], numbers), table.Texts(awkward[1], levels), table.Texts("when", stamps)}, score
}

// drawnEffects is a page for these classes, of effects whose axes are harder to label than those that a quick fit finds.
type drawnEffects []string

func (classes drawnEffects) Page(ctx context.Context) (*Page, error) {
	span := func(n int, from, to float64) []float64 { return floats.Span(make([]float64, n), from, to) }
	names := effect.Axis{Name: awkward[0], Labels: slices.Concat(awkward, numbered("level ", 90))}
	coded := effect.Axis{Name: awkward[4], Points: span(30, -123456, 7e6), Labels: []string{"-99999999", effect.Missing}}
	gappy := effect.Axis{Name: "gappy", Unit: "%", Points: span(30, 0.001, 0.9), Labels: []string{effect.Missing}}
	dates := effect.Axis{Name: "when", Unit: "date", Points: span(30, 19000, 19400)}
	season := effect.Axis{Name: "season(when)", Unit: "season", Points: span(30, 0, 365)}
	hour := effect.Axis{Name: "hour(when)", Unit: "hour", Points: span(24, 0, 23)}
	var figures []figure
	add := func(kind effect.Kind, axes ...effect.Axis) {
		figures = append(figures, term{wavy(kind, len(classes), axes...), classes}.figure())
	}
	add(effect.Levels, names)
	add(effect.Words, names)
	for _, a := range []effect.Axis{coded, gappy, dates, season, hour} {
		add(effect.Curve, a)
		add(effect.Pair, a, names)
		add(effect.Pair, a, gappy)
	}
	add(effect.Pair, names, names)
	add(effect.Pair, dates, hour)
	return &Page{content{Command: "fit", Title: "Effects", Terms: true, Sections: []section{{Effects: figures}}}}, ctx.Err()
}

// wavy makes up an effect for so many classes. Its last places have no rows.
func wavy(kind effect.Kind, classes int, axes ...effect.Axis) effect.Effect {
	e, places := effect.Effect{Name: axes[0].Name, Kind: kind, Axes: axes}, 1
	for _, a := range axes {
		places *= a.Len()
	}
	e.Shares = append(slices.Repeat([]float64{1 / float64(places)}, places-3), 0, 0, 0)
	if classes == 2 {
		classes = 1
	}
	for k := range classes {
		wave := func(place int) float64 { return math.Sin(float64(k) + float64(place)/5) }
		e.Values = append(e.Values, lists.Map(lists.UpTo(places), wave))
	}
	return e
}

// classesBy deals labels out by a score.
func classesBy(target string, score []float64, labels ...string) table.Column {
	cells := make([]string, len(score))
	for i, s := range score {
		cells[i] = labels[int(float64(len(labels))/(1+math.Exp(-1.5*s)))]
	}
	return table.Texts(target, cells)
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// fitted predicts the last of the columns.
func fitted(t *testing.T, o nadir.Options, columns ...table.Column) Fit {
	t.Helper()
	var runs compare.Recorder
	data := must(table.New(columns...))
	if o.Trace = runs.Trace; !neural.Reconstructs(o.Model) {
		o.Target = columns[len(columns)-1].Name()
	}
	model, err := nadir.Fit(t.Context(), data, o)
	if model == nil {
		t.Fatal(err)
	}
	return Fit{model, data, o, runs.Through(model.Training().Objective)}
}

func fittedCurve(t *testing.T, equation string, columns ...table.Column) Curve {
	t.Helper()
	var runs compare.Recorder
	model := must(curve.FromFormula(equation, must(table.New(columns...)), ""))
	start := make([]float64, len(model.Parameters))
	result := must(curve.Fit(t.Context(), model, start, curve.Options{Settings: optimize.Settings{Trace: runs.Trace}}))
	return Curve{Model: model, Result: result, Steps: runs.Through(result.F)}
}

func parsed(text string) Formula {
	f := must(formula.Parse(text))
	return Formula{text, f.Variables, f.Problem()}
}

func compared(t *testing.T, text string, start []float64, solvers ...string) Comparison {
	t.Helper()
	f := parsed(text)
	course := compare.Course{Problem: f.Problem, Start: start, Settings: optimize.Settings{MaxIterations: 300}}
	c := Comparison{Description: text, Start: must(course.StartValue(t.Context())), Lowest: math.Inf(1), Formula: &f}
	for _, solver := range solvers {
		trace := must(course.Run(t.Context(), solver, must(optimize.Named(solver, optimize.Tuning{}))))
		c.Traces, c.Lowest = append(c.Traces, trace), min(c.Lowest, trace.F)
	}
	return c
}

func minimized(t *testing.T, text string, starts ...[]float64) Minimum {
	t.Helper()
	m := Minimum{Formula: parsed(text), Runs: new(compare.Recorder)}
	m.Survey, _ = optimize.BestOf(t.Context(), m.Problem, starts, optimize.TrustRegion{}, optimize.Settings{Trace: m.Runs.Trace})
	return m
}

var lines = nadir.Shaping{Terms: nadir.Lines}

var briefly = nadir.Solving{Tuning: optimize.Tuning{Batching: optimize.Batching{Epochs: 5}}}

// awkwardPages have the first of the awkward names wherever a user's text can go.
func awkwardPages(t *testing.T) map[string]source {
	t.Helper()
	columns, score := signals(200, awkward...)
	x, y, target := "`"+awkward[0]+"`", "`"+awkward[1]+"`", awkward[0]+"?"
	with := func(target table.Column) []table.Column { return append(slices.Clip(columns), target) }
	shaped, amounts := shapes(600)
	twice := nadir.Options{Validating: nadir.Validating{Folds: 2}}
	return map[string]source{
		"terms":            fitted(t, twice, append(shaped, table.Numbers(target, amounts))...),
		"terms by class":   fitted(t, twice, append(shaped, classesBy(target, amounts, awkward[:5]...))...),
		"effects":          drawnEffects(awkward[:2]),
		"effects by class": drawnEffects(slices.Concat(awkward, numbered("class ", 5))),

		"softmax":    fitted(t, nadir.Options{Shaping: lines, Validating: nadir.Validating{Folds: 3}}, with(classesBy(target, score, awkward...))...),
		"logistic":   fitted(t, nadir.Options{L2: new(0.0)}, with(classesBy(target, score, awkward[:2]...))...),
		"lasso":      fitted(t, nadir.Options{Mix: 1}, with(table.Numbers(target, score))...),
		"separated":  fitted(t, nadir.Options{L2: new(0.0)}, columns[0], classesBy(target, must(columns[0].Floats()), awkward[:2]...)),
		"many":       fitted(t, nadir.Options{L2: new(0.1)}, with(classesBy(target, score, numbered(awkward[0], 20)...))...),
		"network":    fitted(t, nadir.Options{Architecture: nadir.Architecture{Hidden: []int{4}}, Solving: briefly}, with(table.Numbers(target, score))...),
		"curve":      fittedCurve(t, "`"+target+"` = a + "+x+" * `<b>`", columns[0], table.Numbers(target, score)),
		"surface":    fittedCurve(t, "y = a*"+x+" + b*"+y, with(table.Numbers("y", score))...),
		"comparison": compared(t, "(1-"+x+")^2 + 100*("+y+"-"+x+"^2)^2", []float64{-1.2, 1}, "gd", "lbfgs", "trust-region"),
		"minimum":    minimized(t, "("+x+"^2-1)^2 + "+y+"^2", []float64{2, 1}, []float64{-2, -1}),
	}
}
