package nadir_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// wavy has targets of every kind, whose scores follow a curve in a and a line in b.
func wavy(rows int, more ...table.Column) *table.Table {
	a, b, e := noise(1, rows), noise(2, rows), noise(3, rows)
	score := func(i int) float64 { return math.Sin(3*a[i]) + b[i]/2 + e[i]/5 }
	column := func(name string, value func(i int) float64) table.Column {
		return table.Numbers(name, generate(rows, value))
	}
	return must(table.New(append(more, table.Numbers("a", a), table.Numbers("b", b), column("y", score),
		column("amount", func(i int) float64 { return math.Round(10 * math.Exp(score(i))) }),
		column("sign", func(i int) float64 { return math.Copysign(1, score(i)) }),
		column("third", func(i int) float64 { return min(max(math.Round(score(i)), -1), 1) }),
		column("times", func(i int) float64 { return float64(1 + i%3) }),
		column("shop", func(i int) float64 { return float64(i % 20) }),
		column("shift", func(i int) float64 { return float64(i%5) / 20 }))...))
}

func ofWavy(target string, o nadir.Options) nadir.Options {
	o.Target, o.Features = target, []string{"a", "b"}
	return o
}

func TestTermsGoWithEveryFamilyAndOptionOnAnyThreadsOrRanks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	data := wavy(300)
	for name, o := range map[string]nadir.Options{
		"linear":        ofWavy("y", nadir.Options{}),
		"a log link":    ofWavy("amount", nadir.Options{}),
		"huber":         ofWavy("y", nadir.Options{Model: linear.Huber}),
		"poisson":       ofWavy("amount", nadir.Options{Model: linear.Poisson, Offset: "shift"}),
		"svm":           ofWavy("sign", nadir.Options{Model: linear.SVM}),
		"softmax":       ofWavy("third", nadir.Options{Model: linear.Softmax, Balanced: true}),
		"class weights": ofWavy("sign", nadir.Options{ClassWeights: map[string]float64{"1": 2}}),
		"weights":       ofWavy("y", nadir.Options{Weights: "times", Offset: "shift"}),
		"counts":        ofWavy("y", nadir.Options{Counts: "times"}),
		"groups":        under("group:shop", ofWavy("sign", nadir.Options{})),
		"time":          under("time", ofWavy("y", nadir.Options{})),
	} {
		t.Run(name, func(t *testing.T) {
			m := must(nadir.Fit(t.Context(), data, o))
			training := m.Training()
			v := training.Validation
			if loss := v.Scores[v.Metric].Mean; !(loss < 0.8*v.Lines[v.Metric].Mean) || training.Status != optimize.Converged {
				t.Errorf("it is %s, with a loss of %v where lines have %v", training.Status, loss, v.Lines[v.Metric].Mean)
			}
			if o.Threads = 1; !bytes.Equal(written(must(nadir.Fit(t.Context(), data, o))), written(m)) {
				t.Error("one thread gives another model")
			}
			shared := must(nadir.Read(bytes.NewReader(must(inShares(t, data, o, func(rows *table.Table, o nadir.Options) ([]byte, error) {
				return written(must(nadir.Fit(t.Context(), rows, o))), nil
			})))))
			near(t, "across ranks", []float64{shared.Training().Objective, shared.Training().HeldOut()[v.Metric].Mean},
				[]float64{training.Objective, v.Scores[v.Metric].Mean}, 1e-6)
		})
	}
}

func TestTermsDoNotDependOnTheUnitOfTheWeights(t *testing.T) {
	account := func(unit float64) []float64 {
		weights := table.Numbers("w", generate(200, func(i int) float64 { return unit * float64(1+i%7) }))
		training := must(nadir.Fit(t.Context(), wavy(200, weights), ofWavy("amount", nadir.Options{Weights: "w"}))).Training()
		return []float64{training.Objective, training.HeldOut()[validate.MSE].Mean}
	}
	for _, unit := range []float64{1e-200, 0.3, 1e200} {
		near(t, "objective and score", account(unit), account(1), 1e-6)
	}
}

func TestSplitsThatChooseALogLinkAreScoredInTheTargetsUnits(t *testing.T) {
	data, o := wavy(300), under("kfold:3", ofWavy("amount", nadir.Options{}))
	m := must(nadir.Fit(t.Context(), data, o))
	if m.Family() != linear.LogLinear {
		t.Fatalf("the model is %s", m.Family())
	}
	crossed, held := must(nadir.CrossValidate(t.Context(), data, o)), must(m.HeldOut(t.Context(), data, o))
	mse := crossed.Scores[validate.MSE].Mean
	near(t, "mse", []float64{held.Score(validate.MSE)[validate.MSE]}, []float64{mse}, 1e-3)
	if lines := m.Training().Validation.Lines[validate.MSE].Mean; !(mse < lines/2) {
		t.Errorf("the splits have an mse of %v, and lines alone %v", mse, lines)
	}
}

func TestASplitPassesOverAMonotoneColumnThatItLacks(t *testing.T) {
	late := table.Numbers("late", generate(120, func(i int) float64 { return float64(max(i-100, 0)) }))
	o := under("time:2", nadir.Options{Target: "y", Features: []string{"a", "late"}})
	o.Monotone = map[string]additive.Direction{"late": additive.Up}
	if _, err := nadir.CrossValidate(t.Context(), wavy(120, late), o); err != nil {
		t.Error(err)
	}
	o.Monotone["b"] = additive.Up
	if _, err := nadir.CrossValidate(t.Context(), wavy(120, late), o); err == nil || !strings.Contains(err.Error(), "b is not") {
		t.Errorf("got %v", err)
	}
}

func TestAFitWithTermsIsProvenOnDataWithNoNoise(t *testing.T) {
	x, z := noise(1, 200), noise(2, 200)
	for _, c := range []struct {
		model linear.Family
		y     func(i int) float64
	}{
		{"", func(i int) float64 { return 2*x[i] - z[i] }},
		{"", func(i int) float64 { return 1e9 + x[i] }},
		{"", func(i int) float64 { return math.Exp(x[i]) }},
		{linear.Huber, func(i int) float64 { return x[i] }},
	} {
		m := fit(t, nadir.Options{Model: c.model}, table.Numbers("x", x), table.Numbers("z", z), table.Numbers("y", generate(200, c.y)))
		if training := m.Training(); *training.Gap > 1e-9 || training.HeldOut()[validate.R2].Mean < 0.9 {
			t.Errorf("the gap is %v, and the scores are %v", *training.Gap, training.HeldOut())
		}
	}
}

func TestCopiesAndGroupsAreNotTakenForMoreCases(t *testing.T) {
	const cases, copies = 40, 4
	columns := []table.Column{table.Numbers("y", slices.Repeat(noise(99, cases), copies))}
	for j := range 30 {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), slices.Repeat(noise(uint64(j), cases), copies)))
	}
	group := table.Numbers("group", slices.Repeat(noise(98, cases), copies))
	for _, m := range []*nadir.Model{fit(t, nadir.Options{}, columns...), fit(t, by("group:group", nadir.Options{}), append(columns, group)...)} {
		if loss, baseline := heldOut(m); loss > 1.25*baseline {
			t.Errorf("noise scores %v against a baseline of %v", loss, baseline)
		}
	}
}

func TestASplitWithOnlyZerosToLearnFromIsLeftOut(t *testing.T) {
	late := table.Numbers("y", generate(120, func(i int) float64 { return float64(i / 60 * (1 + i%3)) }))
	m := fit(t, by("time:3", nadir.Options{Model: linear.Poisson}), table.Numbers("x", noise(1, 120)), late)
	if folds := m.Training().Validation.Folds; folds != 1 || m.Additive() == nil {
		t.Errorf("%d splits chose the terms", folds)
	}
}

func TestUnderALimitOnMemoryTermsAreChosenOnASampleOrNotAtAll(t *testing.T) {
	defer memory.SetLimit(0)
	data, o := wavy(12_000), ofWavy("y", nadir.Options{})
	memory.SetLimit(40 << 20)
	some := must(nadir.Fit(t.Context(), data, o)).Training()
	if rmse := some.HeldOut()[validate.RMSE].Mean; rmse > 0.3 || some.Rows != data.Rows() || some.Status != optimize.Converged {
		t.Errorf("got %+v, with an rmse of %v", some, rmse)
	}
	memory.SetLimit(20 << 20)
	if m := must(nadir.Fit(t.Context(), data, o)); m.Additive() != nil || !strings.Contains(remarks(m), "limit on memory") {
		t.Errorf("got the remarks %q", remarks(m))
	}
}

func TestManyRowsMakeOneSplitUnlessTheSchemeSaysOtherwise(t *testing.T) {
	data, o := wavy(5000), nadir.Options{Target: "y", Features: []string{"b"}}
	for scheme, want := range map[validate.Scheme]int{
		{}: 1, {Kind: validate.Grouped, Column: "shop"}: 5, {Kind: validate.TimeOrdered, Count: 2}: 2, {Kind: validate.Stratified}: 5,
	} {
		o.Scheme = scheme
		if got := must(nadir.Fit(t.Context(), data, o)).Training().Validation.Folds; got != want {
			t.Errorf("%v: got %d splits, want %d", scheme, got, want)
		}
	}
}

func TestManySplitsMeanLinesUnlessTermsAreAskedFor(t *testing.T) {
	for _, scheme := range []string{"leave-out:1", "kfold:21"} {
		o := under(scheme, ofWavy("y", nadir.Options{}))
		if m := must(nadir.Fit(t.Context(), wavy(60), o)); m.Additive() != nil || m.Remarks()[0].Kind != nadir.LinesAlone {
			t.Errorf("%s: got the remarks %q", scheme, remarks(m))
		}
		if o.Terms = nadir.AutoTerms; must(nadir.Fit(t.Context(), wavy(60), o)).Additive() == nil {
			t.Errorf("%s: there was no search for terms", scheme)
		}
	}
}

func TestAModelWithTermsStartsAFitOfLines(t *testing.T) {
	data := wavy(200)
	for _, target := range []string{"y", "amount", "sign"} {
		o := ofWavy(target, nadir.Options{})
		saved := must(nadir.Fit(t.Context(), data, o))
		o.Init = saved
		again := must(nadir.Fit(t.Context(), data, o))
		if again.Training().Objective != saved.Training().Objective || !strings.Contains(remarks(again), "changes nothing") {
			t.Errorf("%s: with terms it got %+v", target, again.Training())
		}
		objectives := func(start *nadir.Model) (values []float64) {
			o.Init, o.L2, o.Solver, o.Trace = start, new(0.01), "lbfgs", func(r optimize.Result) { values = append(values, r.F) }
			must(nadir.Fit(t.Context(), data, o))
			return values
		}
		warm, cold := objectives(saved), objectives(nil)
		if near(t, target, warm[len(warm)-1:], cold[len(cold)-1:], 1e-8); warm[0] == cold[0] {
			t.Errorf("%s: it started at %v, as it does without the model", target, warm[0])
		}
	}
}

func TestAColumnMayBeWordsInOnlyOneOfAFitAndItsStart(t *testing.T) {
	data := wavy(60, table.Texts("note", slices.Repeat([]string{"very good", "very bad"}, 30)))
	levels := nadir.Options{Target: "y", Features: []string{"b", "note"}, L2: new(0.1)}
	words := levels
	words.L2, words.Text = nil, []string{"note"}
	levels.Init, words.Init = must(nadir.Fit(t.Context(), data, words)), must(nadir.Fit(t.Context(), data, levels))
	for _, o := range []nadir.Options{levels, words} {
		if _, err := nadir.Fit(t.Context(), data, o); err != nil {
			t.Error(err)
		}
	}
}

func TestAFitWithTermsResumes(t *testing.T) {
	data, o, whole := wavy(200), ofWavy("sign", nadir.Options{}), new(shelf)
	want := must(whole.fit(t.Context(), data, o)).Training()

	first, limited := new(shelf), o
	limited.MaxPasses = 2
	stopped := must(first.fit(t.Context(), data, limited)).Training()
	if stopped.Status != optimize.Stopped || stopped.Objective-want.Objective > *stopped.Gap*stopped.Objective {
		t.Errorf("it is %s at %v with a gap of %v, and the optimum is %v", stopped.Status, stopped.Objective, *stopped.Gap, want.Objective)
	}
	rest := &shelf{from: first.saved[len(first.saved)-1]}
	got := must(rest.fit(t.Context(), data, o)).Training()
	near(t, "objective", []float64{got.Objective}, []float64{want.Objective}, 1e-8)
	if !strings.Contains(rest.notes, "after iteration 1") || len(rest.saved) >= len(whole.saved) || got.Passes > want.Passes+2 {
		t.Errorf("it made %v passes of %v, and noted %q", got.Passes, want.Passes, rest.notes)
	}

	o.Terms = nadir.Lines
	if _, err := rest.fit(t.Context(), data, o); !errors.Is(err, nadir.ErrOtherFit) || !strings.Contains(err.Error(), "Terms was auto") {
		t.Errorf("a fit of lines got %v", err)
	}
}

func TestACheckpointFromBeforeTermsResumesAsLines(t *testing.T) {
	data, o := penguinTable(t), nadir.Options{Target: "sex"}
	want := must(nadir.Fit(t.Context(), data, nadir.Options{Target: "sex", Shaping: lines}))
	from := must(os.ReadFile("testdata/checkpoints/v1-search"))
	for range 2 { // and so does the checkpoint that it saves
		rest := &shelf{from: from}
		got := must(rest.fit(t.Context(), data, o))
		near(t, "curve", curve(got), curve(want), 1e-3)
		if from = rest.saved[0]; got.Additive() != nil || !strings.Contains(rest.notes, "a fit of lines") {
			t.Errorf("it noted %q", rest.notes)
		}
	}
	o.Terms = nadir.AutoTerms
	if _, err := (&shelf{from: from}).fit(t.Context(), data, o); !errors.Is(err, nadir.ErrOtherFit) {
		t.Errorf("a fit with terms got %v", err)
	}
}

// One rank is interrupted at each event in turn. All must end before the next stage, with a model only if the search was over.
func TestAFitWithTermsIsInterruptedAtAnyStage(t *testing.T) {
	data, o := wavy(200), ofWavy("amount", nadir.Options{})
	var events []nadir.Event
	o.Observe = func(e nadir.Event) { events = append(events, e) }
	must(nadir.Fit(t.Context(), data, o))
	for at, event := range events[:slices.IndexFunc(events, func(e nadir.Event) bool { return e.Stage == nadir.Fitting })+1] {
		job := func(rows *table.Table, o nadir.Options) ([]byte, error) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			seen := 0
			o.Observe = func(nadir.Event) {
				if seen++; seen > at && o.Ranks.Rank()%3 == 0 {
					cancel()
				}
			}
			m, err := nadir.Fit(ctx, rows, o)
			if seen > at+1 && event.Stage != nadir.Fitting {
				t.Errorf("it went on for %d events after %v", seen-at-1, event)
			}
			if m == nil {
				return nil, err
			}
			return must(json.Marshal(m.Training().Status)), err
		}
		for _, run := range []func() ([]byte, error){
			func() ([]byte, error) { return job(data, o) }, func() ([]byte, error) { return inShares(t, data, o, job) },
		} {
			status, err := run()
			if !errors.Is(err, context.Canceled) || (string(status) == `"interrupted"`) != (event.Stage == nadir.Fitting) {
				t.Errorf("after %v it got %s, %v", event, status, err)
			}
		}
	}
}
