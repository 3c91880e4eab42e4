package nadir_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

func TestAFitFromItsOwnModelStartsAtTheOptimum(t *testing.T) {
	data := penguinTable(t)
	forward, backward := []string{"island", "bill_depth_mm", "year"}, []string{"year", "bill_depth_mm", "island"}
	reversed := must(table.New(must(data.Find("year")), must(data.Find("bill_depth_mm")), must(data.Find("island")),
		must(data.Find("species")), must(data.Find("sex")), must(data.Find("body_mass_g"))))
	for name, o := range map[string]nadir.Options{
		"softmax":     {Target: "species", L2: new(0.01)},
		"lasso":       {Target: "species", L1: new(0.01)},
		"unpenalised": {Target: "sex", L2: new(0.0)},
		"huber":       {Target: "body_mass_g", Model: linear.Huber, L2: new(0.1)},
		"poisson":     {Target: "body_mass_g", Model: linear.Poisson, L2: new(0.1), NoIntercept: true},
	} {
		o.Features = forward
		o.Init = must(nadir.Fit(t.Context(), data, o))
		var values []float64
		o.Features, o.Trace = backward, func(r optimize.Result) { values = append(values, r.F) }
		must(nadir.Fit(t.Context(), reversed, o))
		near(t, name, values[:1], []float64{o.Init.Training().Objective}, 1e-7)
	}
}

func TestAModelToStartFromMustMatch(t *testing.T) {
	a, b := table.Numbers("a", noise(1, 40)), table.Numbers("b", noise(2, 40))
	labels := func(name, letters string) table.Column {
		return table.Texts(name, strings.Split(strings.Repeat(letters, 20), ""))
	}
	o := nadir.Options{Target: "y", L2: new(0.1)}
	o.Init = fit(t, o, a, b, labels("y", "pq"))

	remarks := fit(t, o, b, table.Numbers("c", noise(3, 40)), labels("y", "pq")).Training().Remarks
	if got := strings.Join(remarks, " "); !strings.Contains(got, "started at 0: c; its features that the data lacks: a.") {
		t.Errorf("got the remarks %q", got)
	}
	for says, columns := range map[string][]table.Column{
		"is logistic, and this one is linear": {a, table.Numbers("y", noise(3, 40))},
		"p, q, and this data has p, r":        {a, labels("y", "pr")},
		"none of this data's features":        {table.Numbers("c", noise(3, 40)), labels("y", "pq")},
		"column b holds numbers":              {a, labels("b", "uv"), labels("y", "pq")},
	} {
		if _, err := nadir.Fit(t.Context(), must(table.New(columns...)), o); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestANetworkIsStoppedAndScoredByRowsThatItsSavedModelNeverSaw(t *testing.T) {
	const rows = 400
	columns := []table.Column{table.Numbers("y", noise(99, rows))}
	for j := range 3 {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), noise(uint64(j), rows)))
	}
	data, order := must(table.New(columns...)), rand.New(rand.NewPCG(1, 1)).Perm(rows)
	slices.Reverse(columns)
	moved := must(table.New(columns...)).Select(order)

	// The second fit has more rows, in another order, with the columns moved and another seed. A row is known by its target.
	o := nadir.Options{Target: "y", Architecture: hidden(4)}
	o.Tuning.Epochs = 1
	first := must(nadir.Fit(t.Context(), data.Select(order[100:]), o))
	o.Init, o.Seed = must(nadir.Read(bytes.NewReader(written(first)))), 7
	second := must(nadir.Fit(t.Context(), moved, o))
	trained := must(must(data.Select(order[100:]).Find("y")).Floats())
	trained = slices.DeleteFunc(trained, func(y float64) bool { return slices.Contains(nadir.StoppedBy(first), y) })
	held := nadir.StoppedBy(second)
	if len(held) < 25 || slices.ContainsFunc(held, func(y float64) bool { return slices.Contains(trained, y) }) || second.Training().HeldOut() == nil {
		t.Errorf("of %d rows held out, some were trained on; the score is %v", len(held), second.Training().HeldOut())
	}

	// A model that held no rows out may have seen any.
	o.Init, o.AllRows = nil, true
	o.Init, o.AllRows = must(nadir.Fit(t.Context(), data, o)), false
	if third := must(nadir.Fit(t.Context(), data, o)); third.Training().HeldOut() != nil || !strings.Contains(remarks(third), "no score") {
		t.Errorf("the score is %v, with the remarks %q", third.Training().HeldOut(), remarks(third))
	}
}
