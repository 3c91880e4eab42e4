package export_test

import (
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/validate"
)

// The test knows no family by name, so a new row of the table is held to all of it.
func TestEveryFamilyFromFitToExport(t *testing.T) {
	var all []*trial
	for _, f := range family.All {
		c := &trial{name: strings.ReplaceAll(f.Name, "-", ""), options: nadir.Options{
			Model: linear.Family(f.Name), Target: targetFor(f), Features: []string{"x", "X"}, L2: new(0.0),
		}}
		if f.Link == family.Log {
			c.options.Exposure = "exposure"
		}
		c.fit(t)
		all = append(all, c)

		random, rows := rand.New(rand.NewPCG(3, 4)), make([]row, 200)
		for i := range rows {
			rows[i] = csvFile.draw(random, false)
			rows[i]["half"] = []string{"even", "odd"}[i%2]
		}
		s := sample{f, c.options, rows}
		t.Run(f.Name+"/fit", s.checkFit)
		t.Run(f.Name+"/predict and eval", s.checkPredictions)
		t.Run(f.Name+"/cv", s.checkCrossValidation)
		t.Run(f.Name+"/report", s.checkReport)
	}
	t.Run("Go", func(t *testing.T) { checkGo(t, all) })
	t.Run("ONNXRuntime", func(t *testing.T) { checkONNX(t, all) })
}

// targetFor names a column that is in a family's domain.
func targetFor(f *family.Family) string {
	switch {
	case f.Link.Binary():
		return "yes"
	case f.Link.Classifies():
		return "class"
	case f.Link == family.Share:
		return "part"
	case f.Link != family.Log && !f.Domain.Excludes(-0.5):
		return "amount"
	case !f.Domain.Excludes(0):
		return "count"
	}
	return "cost"
}

// A sample is a family, the options of an unpenalised fit, and rows for it.
type sample struct {
	*family.Family
	options nadir.Options
	rows    []row
}

func (s sample) fit(t *testing.T, rows []row) *nadir.Model {
	t.Helper()
	m, err := nadir.Fit(t.Context(), csvFile.table(t, rows, nil), s.options)
	must(t, err)
	return m
}

func scores(t *testing.T, m *nadir.Model, rows []row) validate.Scores {
	t.Helper()
	e, err := m.Evaluate(t.Context(), csvFile.table(t, rows, m.Encoding()))
	must(t, err)
	return e.Scores
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol*max(1, math.Abs(want))) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// checkFit checks that the solvers agree, and that the metric that chooses the penalty is the loss.
func (s sample) checkFit(t *testing.T) {
	m := s.fit(t, s.rows)
	multiples := map[validate.Metric]float64{
		validate.LogLoss: 1, validate.SquaredHinge: 1, validate.MSE: 2, validate.Deviance: 2, validate.Pinball: 1,
	}
	if s.Link == family.Log { // a squared error may choose among such models, but it is not their loss
		delete(multiples, validate.MSE)
	}
	if metric := s.FoldMetrics[0]; multiples[metric] > 0 {
		near(t, string(metric), scores(t, m, s.rows)[metric], multiples[metric]*m.Training().Objective, 1e-9)
	}
	if _, err := m.Terms(nadir.Wald{}); (err == nil) != (s.Likelihood != nil) {
		t.Errorf("standard errors: %v", err)
	}
	s.options.L2 = new(0.05)
	ridge := s.fit(t, s.rows).Training().Objective
	s.options.Solver = linear.DualCD
	near(t, "the dual's optimum", s.fit(t, s.rows).Training().Objective, ridge, 1e-5)

	s.options.Solver, s.options.L2, s.options.L1 = "", nil, new(1e-9)
	near(t, "the optimum under a slight L1", s.fit(t, s.rows).Training().Objective, m.Training().Objective, 1e-5)
}

// byHand predicts from the coefficients: a mean, the classes' probabilities, or a margin.
func (s sample) byHand(m *nadir.Model, r row) (values []float64) {
	coef, intercept := m.Coefficients()
	for k, z := range intercept {
		for j, name := range m.Features() {
			z += coef[k][j] * value(r[name])
		}
		if m.Exposure() != "" {
			z += math.Log(value(r[m.Exposure()]))
		}
		if s.Link != family.Identity && s.Link != family.Margin {
			z = math.Exp(z)
		}
		values = append(values, z)
	}
	if s.Link == family.Logit {
		values = []float64{1, values[0]}
	}
	if s.Link == family.Share {
		values[0] /= 1 + values[0]
	}
	if len(values) > 1 {
		floats.Scale(1/floats.Sum(values), values)
	}
	return values
}

func (s sample) checkPredictions(t *testing.T) {
	m, fresh := s.fit(t, s.rows[:150]), s.rows[150:]
	predictions, _, err := m.Predict(t.Context(), csvFile.table(t, fresh, m.Encoding()))
	must(t, err)
	metric, total := validate.MAE, 0.0
	for i, p := range predictions {
		got, want, truth := p.Probabilities, s.byHand(m, fresh[i]), fresh[i][m.Target()]
		if got == nil {
			got = []float64{p.Value}
		}
		if !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("row %d: got %v, want %v", i, got, want)
		}
		if m.Classes() == nil {
			total += math.Abs(want[0] - value(truth))
			continue
		}
		if s.Link == family.Margin {
			want = []float64{0, want[0]}
		}
		if metric = validate.Accuracy; m.Classes()[floats.MaxIdx(want)] == truth {
			total++
		}
	}
	near(t, string(metric), scores(t, m, fresh)[metric], total/float64(len(fresh)), 1e-9)
}

// checkCrossValidation compares two folds with fitting each half and scoring the other.
func (s sample) checkCrossValidation(t *testing.T) {
	var halves [2][]row
	for i, r := range s.rows {
		halves[i%2] = append(halves[i%2], r)
	}
	s.options.L2 = new(0.01)
	first, second := scores(t, s.fit(t, halves[0]), halves[1]), scores(t, s.fit(t, halves[1]), halves[0])

	s.options.Scheme = validate.Scheme{Kind: validate.Grouped, Column: "half", Count: 2}
	cv, err := nadir.CrossValidate(t.Context(), csvFile.table(t, s.rows, nil), s.options)
	must(t, err)
	if !slices.Equal(cv.Metrics, s.MetricsFor(len(cv.Classes))) {
		t.Errorf("the metrics are %v", cv.Metrics)
	}
	for _, metric := range cv.Metrics {
		if metric == validate.Deviance && s.Parameter != nil && s.Parameter.Fitted {
			continue // each half has a scale of its own
		}
		near(t, string(metric), cv.Scores[metric].Mean, (first[metric]+second[metric])/2, 0.01)
	}
}

// checkReport lets cross-validation choose the penalty, and looks for its results on the page.
func (s sample) checkReport(t *testing.T) {
	s.options.L2 = nil
	m, data := s.fit(t, s.rows), csvFile.table(t, s.rows, nil)
	page, err := report.Fit{Model: m, Table: data, Options: s.options}.Page(t.Context())
	must(t, err)
	var text strings.Builder
	must(t, page.Write(&text))
	held, err := m.HeldOut(t.Context(), data, s.options)
	must(t, err)
	metric := s.FoldMetrics[0]
	near(t, "the held-out "+string(metric), held.Score(metric)[metric]/scores(t, m, s.rows)[metric], 1, 0.2)

	picture := map[bool]string{true: "ROC", false: "Observed against predicted"}[s.Link.Classifies()]
	for _, want := range []string{s.Title + " for " + m.Target(), picture, fmt.Sprintf("%.9g", m.Training().Objective)} {
		if !strings.Contains(text.String(), html.EscapeString(want)) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if found := regexp.MustCompile(`NaN|Inf\b|There are none`).FindString(text.String()); found != "" {
		t.Errorf("the page has %q", found)
	}
}
