package nadir_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
	"github.com/nadir/nadir/validate"
)

func under(scheme string, o nadir.Options) nadir.Options {
	o.Scheme = must(validate.ParseScheme(scheme))
	return o
}

// inShares runs a job on four ranks, with 60%, none, one and the rest of the
// rows. It returns what they all got, as JSON, and fails if they differ.
func inShares(t *testing.T, whole *table.Table, o nadir.Options, job func(*table.Table, nadir.Options) ([]byte, error)) ([]byte, error) {
	t.Helper()
	n := whole.Rows()
	cuts := []int{0, n * 3 / 5, n * 3 / 5, n*3/5 + 1, n}
	var answers [4][]byte
	var errs [4]error
	if err := cluster.Run(4, func(ranks *cluster.Group) error {
		rank, rows, o := ranks.Rank(), []int{}, o
		for row := cuts[rank]; row < cuts[rank+1]; row++ {
			rows = append(rows, row)
		}
		o.Ranks = ranks
		answers[rank], errs[rank] = job(whole.Select(rows), o)
		return nil
	}); err != nil {
		t.Fatal(err, errs)
	}
	for rank := range answers {
		if !bytes.Equal(answers[rank], answers[0]) || fmt.Sprint(errs[rank]) != fmt.Sprint(errs[0]) {
			t.Fatalf("rank %d got %s, %v, and rank 0 got %s, %v", rank, answers[rank], errs[rank], answers[0], errs[0])
		}
	}
	return answers[0], errs[0]
}

func fitting(ctx context.Context) func(*table.Table, nadir.Options) ([]byte, error) {
	return func(rows *table.Table, o nadir.Options) ([]byte, error) {
		m, err := nadir.Fit(ctx, rows, o)
		if m == nil {
			return nil, err
		}
		return must(json.Marshal([]any{m.Features(), m.Classes(), m.Threshold(), m.Training()})), err
	}
}

// alike compares JSON, but for small differences in numbers, and for the account of the route.
func alike(t *testing.T, path string, got, want any, tol float64) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key, value := range want {
			if !slices.Contains([]string{"gap", "passes", "iterations", "solver", "reason"}, key) {
				alike(t, path+"/"+key, got[key], value, tol)
			}
		}
		return
	case []any:
		if got, _ := got.([]any); len(got) == len(want) {
			for i := range want {
				alike(t, fmt.Sprint(path, "/", i), got[i], want[i], tol)
			}
			return
		}
	case float64:
		if got, ok := got.(float64); ok && math.Abs(got-want) <= tol*math.Abs(want)+1e-12 {
			return
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v across ranks and %v alone", path, got, want)
	}
}

func checkAsAlone(t *testing.T, whole *table.Table, o nadir.Options, tol float64, job func(*table.Table, nadir.Options) ([]byte, error)) {
	t.Helper()
	var got, want any
	if err := errors.Join(json.Unmarshal(must(inShares(t, whole, o, job)), &got), json.Unmarshal(must(job(whole, o)), &want)); err != nil {
		t.Fatal(err)
	}
	alike(t, "", got, want, tol)
}

func csvTable(t *testing.T, text string) *table.Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(read.File(t.Context(), path, read.Options{}))
}

// visits has a rare class, a wild cell, a column that gives the target away, and a late level.
func visits(t *testing.T, last string) *table.Table {
	t.Helper()
	text, e := "x,kind,count,y,leak,class\n", noise(4, 400)
	for i := range 200 {
		kind, class, x := []string{"a", "b", "B"}[i%3], []string{"no", "yes"}[i%2], e[i]+float64(i%2)
		switch {
		case i == 150:
			x, class = 9999, "rare"
		case i > 180:
			kind = "late"
		}
		text += fmt.Sprintf("%.4f,%s,%d,%.4f,%d,%s\n", x, kind, 1+i%4, e[i]+e[200+i], i%2, class)
	}
	return csvTable(t, text+last)
}

func TestRanksGiveTheAccountOfOneProcess(t *testing.T) {
	penguins, rows := penguinTable(t), visits(t, "") // penguins are sorted by species, so rank 0 lacks one
	const mass = "body_mass_g"
	byAUC := nadir.Options{Target: "sex", Balanced: true}
	byAUC.Metric = validate.AUC
	for name, c := range map[string]struct {
		rows *table.Table
		o    nadir.Options
	}{
		"softmax":       {penguins, nadir.Options{Target: "species"}},
		"auc":           {penguins, byAUC},
		"inference":     {penguins, nadir.Options{Target: mass, L2: new(0.0)}},
		"poisson":       {penguins, nadir.Options{Target: mass, Model: linear.Poisson, L2: new(0.0)}},
		"huber":         {penguins, nadir.Options{Target: mass, Model: linear.Huber, L2: new(1e-4)}},
		"clusters":      {penguins, nadir.Options{Target: mass, Model: linear.Gamma, Exposure: "flipper_length_mm", Cluster: "year", L2: new(0.0)}},
		"negbin":        {penguins, nadir.Options{Target: mass, Model: linear.NegativeBinomial, L2: new(1e-3)}},
		"quantile":      {penguins, nadir.Options{Target: mass, Model: linear.Quantile, Features: []string{"flipper_length_mm", "sex"}}},
		"threshold":     {penguins, nadir.Options{Target: "sex", Shaping: lines, Deciding: nadir.Deciding{Positive: "female", ChooseThreshold: true}}},
		"lasso":         {penguins, nadir.Options{Target: "sex", L1: new(1e-3)}},
		"groups":        {penguins, under("group:island:3", nadir.Options{Target: mass})},
		"time":          {penguins, under("time:4", nadir.Options{Target: "species"})},
		"early":         {penguins, nadir.Options{Target: "species", L2: new(1e-6), Solving: nadir.Solving{EarlyStopping: 0.3, MaxPasses: 30, Solver: linear.SGD}}},
		"network":       {penguins, nadir.Options{Target: "species", Architecture: nadir.Architecture{Hidden: []int{5}}, Solving: nadir.Solving{MaxPasses: 5}}},
		"autoencoder":   {penguins, nadir.Options{Model: neural.Autoencoder, Solving: nadir.Solving{MaxPasses: 5}}},
		"remarks":       {rows, nadir.Options{Target: "class"}},
		"counts":        {rows, nadir.Options{Target: "class", Features: []string{"kind"}, Counts: "count"}},
		"weights":       {rows, nadir.Options{Target: "y", Features: []string{"kind"}, Weights: "count", L2: new(0.0)}},
		"copies":        {penguins.Select(slices.Repeat([]int{0, 4, 8, 12, 16, 20, 200, 204, 208, 212, 216, 220}, 3)), nadir.Options{Target: "bill_depth_mm"}},
		"times":         {penguins, under("time:year:2", nadir.Options{Target: "species"})},
		"leave-one-out": {rows.Select([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), under("leave-out:1", nadir.Options{Target: "y", Features: []string{"x"}})},
	} {
		t.Run(name, func(t *testing.T) { checkAsAlone(t, c.rows, c.o, 1e-7, fitting(t.Context())) })
	}
}

func TestRanksChooseTheLassoPenaltyOfOneProcess(t *testing.T) {
	checkAsAlone(t, penguinTable(t), nadir.Options{Target: "body_mass_g", Mix: 1, PathLength: 5}, 1e-7, func(rows *table.Table, o nadir.Options) ([]byte, error) {
		m, err := nadir.Fit(t.Context(), rows, o)
		return must(json.Marshal([]any{m.Training().L1, m.Training().Objective, m.Used()})), err
	})
}

func TestALassoPathHasTheSameScoresByAnySolver(t *testing.T) {
	penguins, o := penguinTable(t), nadir.Options{Target: "body_mass_g", Mix: 1, PathLength: 8}
	o.Folds = 3
	scores := func(rows *table.Table, o nadir.Options) ([]byte, error) {
		m, err := nadir.Fit(t.Context(), rows, o)
		var means []float64
		for _, point := range m.Training().Validation.Points {
			means = append(means, point.Scores[validate.MSE].Mean)
		}
		return must(json.Marshal(means)), err
	}
	checkAsAlone(t, penguins, o, 5e-4, scores)
	checkAsAlone(t, penguins, o, 5e-4, func(rows *table.Table, o nadir.Options) ([]byte, error) {
		if o.Ranks == nil {
			o.Solver = "fista"
		}
		return scores(rows, o)
	})
}

func TestRanksCrossValidateAsOneProcess(t *testing.T) {
	crossValidating := func(rows *table.Table, o nadir.Options) ([]byte, error) {
		result, err := nadir.CrossValidate(t.Context(), rows, o)
		return must(json.Marshal(result)), err
	}
	checkAsAlone(t, visits(t, ""), under("plain:3", nadir.Options{Target: "class", Drop: []string{"leak"}, L2: new(0.01)}), 1e-7, crossValidating)
	checkAsAlone(t, penguinTable(t), under("group:island:3", nadir.Options{Target: "body_mass_g"}), 1e-7, crossValidating)
}

func TestRanksWithManyRowsSplitTheirOwn(t *testing.T) {
	defer nadir.LimitGathering(100)()
	penguins := penguinTable(t)
	o := nadir.Options{Target: "species", Features: []string{"bill_depth_mm", "body_mass_g"}}
	checkAsAlone(t, penguins, o, 0.05, func(rows *table.Table, o nadir.Options) ([]byte, error) {
		m, err := nadir.Fit(t.Context(), rows, o)
		loss, baseline := heldOut(m)
		return must(json.Marshal([]any{loss, baseline, m.Training().Validation.Folds})), err
	})
	if _, err := inShares(t, penguins, under("time:3", o), fitting(t.Context())); err == nil || !strings.Contains(err.Error(), "past the limit of 100") {
		t.Errorf("got %v", err)
	}
	o.L2, o.EarlyStopping = new(1e-3), 0.25
	if text := must(inShares(t, penguins, o, fitting(t.Context()))); !bytes.Contains(text, []byte(`"rows":258`)) {
		t.Errorf("got %s", text)
	}
}

func TestABadRowOnOneRankIsEveryonesError(t *testing.T) {
	for last, o := range map[string]nadir.Options{
		"inf,a,1,0,0,no":    {Target: "class"},
		"0,a,-1,0,0,no":     {Target: "class", Weights: "count"},
		"0,a,-2,0,0,no":     {Target: "count", Model: linear.Poisson},
		"0,a,1,1e200,0,no":  {Target: "y"},
		"0,a,1,oops,0,no":   {Target: "y"},
		"0,a,1,,0,no":       {Target: "class", Offset: "y", Model: linear.Softmax},
		"0,,1,0,0,no":       under("group:kind:2", nadir.Options{Target: "y"}),
		"1e300,a,1,0,0,no":  {Target: "y", L2: new(0.0)},
		"0,a,1,inf,0,other": {Target: "y"},
	} {
		rows := visits(t, last)
		_, want := fitting(t.Context())(rows, o)
		if _, err := inShares(t, rows, o, fitting(t.Context())); err == nil || err.Error() != fmt.Sprint(want) || !strings.Contains(err.Error(), "line 202") {
			t.Errorf("for %s the ranks got %v, and one process %v", last, err, want)
		}
	}
}

func TestRanksStopByOneClock(t *testing.T) {
	o := nadir.Options{Target: "species", L2: new(1e-6), Solving: nadir.Solving{Solver: "gd", MaxTime: time.Hour}}
	text, err := inShares(t, penguinTable(t), o, func(rows *table.Table, o nadir.Options) ([]byte, error) {
		if o.Ranks.Rank() == 3 {
			o.MaxTime = 1
		}
		m, err := nadir.Fit(t.Context(), rows, o)
		return fmt.Append(nil, m.Training().Status, m.Training().Iterations), err
	})
	if err != nil || string(text) != "stopped0" {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestRanksResumeFromRankZerosCheckpoint(t *testing.T) {
	penguins, o := penguinTable(t), nadir.Options{Target: "species", L2: new(1e-2), Solving: nadir.Solving{Solver: "gd"}}
	o.Checkpoint = nadir.CheckpointFile(filepath.Join(t.TempDir(), "progress"))
	_, err := inShares(t, penguins, o, func(rows *table.Table, o nadir.Options) ([]byte, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		o.Trace = func(r optimize.Result) {
			if r.Iterations == 7 && o.Ranks.Rank() == 3 {
				cancel()
			}
		}
		return fitting(ctx)(rows, o)
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	var notes []string
	o.Notify, o.MaxIterations = func(note string) { notes = append(notes, note) }, 20
	if _, err := inShares(t, penguins, o, fitting(t.Context())); !errors.Is(err, optimize.ErrNotConverged) {
		t.Fatal(err)
	}
	o.MaxIterations = 0
	must(nadir.Fit(t.Context(), penguins, o)) // one process takes over
	if want := "[resuming from the checkpoint, after iteration 7 resuming from the checkpoint, after iteration 20]"; fmt.Sprint(notes) != want {
		t.Errorf("got %q", notes)
	}
}
