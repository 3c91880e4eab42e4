package report

import (
	"context"
	"errors"
	"html"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

var notANumber = regexp.MustCompile(`NaN|Inf\b|ZgotmplZ|%!`)

func TestUsersTextStaysText(t *testing.T) {
	for kind, s := range awkwardPages(t) {
		page := written(t, s)
		if !strings.Contains(page, html.EscapeString(awkward[0])) {
			t.Errorf("%s lacks the name", kind)
		}
		if found := regexp.MustCompile(`<script|<img|<!--|<b>[^A-J]|a&amp;b|(?s:</style>.*</style>)`).FindString(page) + notANumber.FindString(page); found != "" {
			t.Errorf("%s has %q", kind, found)
		}
		if !utf8.ValidString(page) || strings.ContainsFunc(page, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("%s has a control character", kind)
		}
	}
}

func titles(p *Page) (all []string) {
	for _, s := range p.Sections {
		for _, f := range s.Figures {
			all = append(all, f.Title)
		}
	}
	return all
}

func TestAModelWithoutItsTableShowsWhatItHolds(t *testing.T) {
	columns, score := signals(120, "a", "b")
	f := fitted(t, nadir.Options{Shaping: lines}, columns[0], columns[1], table.Numbers("y", score))
	page := must(Fit{Model: f.Model}.Page(t.Context()))
	if got := strings.Join(titles(page), ", "); got != "Validation curve, Estimates" {
		t.Errorf("it has the plots %s", got)
	}
	if scores := page.Sections[1]; scores.Title != "Held-out score" || len(scores.Scores) != 3 { // RMSE, MAE and R²
		t.Errorf("the section %q has the scores %v", scores.Title, scores.Scores)
	}
}

func TestEachModelGetsThePlotsThatApply(t *testing.T) {
	columns, score := signals(120, "a", "b")
	counts := make([]float64, len(score))
	for i, s := range score {
		counts[i] = math.Round(math.Exp(s))
	}
	classes, amounts := classesBy("y", score, "no", "yes"), table.Numbers("y", counts)
	const ranks = "ROC curve, Precision and recall, Gains, "
	const residuals = "Observed against predicted, Residuals, Spread of the residuals, "
	for _, c := range []struct {
		options nadir.Options
		target  table.Column
		want    string
	}{
		{nadir.Options{L2: new(0.0)}, classes, ranks + "Calibration, Confusion matrix, Estimates with 95% intervals, Distance from the optimum"},
		{nadir.Options{Model: linear.SVM, L2: new(0.1)}, classes, ranks + "Confusion matrix, Estimates, Distance from the optimum"},
		{nadir.Options{Model: linear.Poisson, Shaping: lines}, amounts, "Validation curve, Coefficient paths, " + residuals + "Gains, Calibration, Estimates, Distance from the optimum"},
		{nadir.Options{Model: linear.Huber, L1: new(0.01)}, amounts, residuals + "Estimates, Distance from the optimum"},
		{nadir.Options{Architecture: nadir.Architecture{Hidden: []int{3}}, Solving: briefly}, classes, "Learning curve, " + ranks + "Calibration, Confusion matrix"},
		{nadir.Options{Model: neural.Autoencoder, Solving: briefly}, amounts, "Learning curve, Reconstruction errors"},
		{nadir.Options{L2: new(1e-3), Solving: nadir.Solving{Solver: "gd", MaxIterations: 2}}, classes, "Estimates, Objective at each iteration"},
	} {
		page := must(fitted(t, c.options, columns[0], columns[1], c.target).Page(t.Context()))
		if got := strings.Join(titles(page), ", "); got != c.want {
			t.Errorf("%s has %s", page.Title, got)
		}
	}
}

func TestNoiseThatIsLearnedByHeartLooksLikeNoise(t *testing.T) {
	columns, _ := signals(80, numbered("x", 120)...)
	labels := table.Texts("y", slices.Repeat([]string{"no", "yes"}, 40))
	f := fitted(t, nadir.Options{L2: new(1e-3)}, append(columns, labels)...)
	if seen := must(f.Model.Evaluate(t.Context(), f.Table)).Scores[validate.Accuracy]; seen != 1 {
		t.Fatalf("the accuracy in training is %v", seen)
	}
	page := written(t, f)
	if !regexp.MustCompile(`Accuracy</dt><dd>0\.[3-6](?s:.*)AUC 0\.[3-6]`).MatchString(page) {
		t.Error("the page has scores that no held-out rows could give")
	}
}

func TestACurveIsJudgedByRowsThatItHasNotSeen(t *testing.T) {
	// Without its own row, the mean of these is off by 3, 0 and −3. With it, by 2, 0 and −2.
	page := must(fittedCurve(t, "y = c", table.Numbers("y", []float64{-2, 0, 2})).Page(t.Context()))
	ticks := page.Sections[1].Figures[0].Chart.YTicks
	if ticks[0].Label != "−3" || ticks[len(ticks)-1].Label != "3" {
		t.Errorf("the residuals' axis is %v", ticks)
	}
}

// forecasts are probabilities that mean what they say, with ties and weights.
func forecasts(rows int) classified {
	random := rand.New(rand.NewPCG(3, 3))
	c := classified{classes: []string{"no", "yes"}}
	for range rows {
		p := math.Round(100*random.Float64()) / 100
		c.Values, c.Y = append(c.Values, 1-p, p), append(c.Y, math.Floor(p+random.Float64()))
		c.Weights = append(c.Weights, float64(1+random.IntN(3)))
	}
	return c
}

func TestTheAreaUnderTheROCCurveIsTheAUC(t *testing.T) {
	c := forecasts(500)
	if _, area := c.rocCurve(1); math.Abs(area-c.Score(validate.AUC)[validate.AUC]) > 1e-12 {
		t.Errorf("the area is %v, and the AUC %v", area, c.Score(validate.AUC))
	}
}

func TestTrueProbabilitiesAreCalibrated(t *testing.T) {
	bins, rows := forecasts(20_000).calibrate(), 0
	for _, b := range bins {
		if rows += b.rows; math.Abs(b.observed-b.forecast) > 0.04*b.weight {
			t.Errorf("%+v is off the diagonal", b)
		}
	}
	if rows != 20_000 || len(bins) < 9 || len(bins) > 12 {
		t.Errorf("%d bins have %d rows", len(bins), rows)
	}
	// The interval's ends solve (0.8 − p)² = 1.96² p(1 − p)/10.
	low, high := bin{weight: 10, squares: 10, observed: 8}.wilson()
	if math.Abs(low-0.4902) > 1e-4 || math.Abs(high-0.9433) > 1e-4 {
		t.Errorf("8 of 10 has the interval %v to %v", low, high)
	}
}

func TestTheConfusionMatrixHasTrueClassesInRows(t *testing.T) {
	c := classified{classes: []string{"a", "b"}, Predictions: validate.Predictions{
		Values: []float64{0.9, 0.1, 0.2, 0.8, 0.3, 0.7}, Y: []float64{0, 0, 1}, Weights: []float64{3, 1, 2},
	}}
	rows := c.confusion()[0].Matrix.Rows
	if got, want := slices.Concat(rows[0].Cells, rows[1].Cells), []cell{{"3", 4}, {"1", 2}, {"0", 0}, {"2", 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLargeInputsGiveSmallPages(t *testing.T) {
	if testing.Short() {
		t.Skip("the inputs are large")
	}
	tall, tallScore := signals(200_000, "x")
	many, manyScore := signals(3000, "x")
	const rows, features = 300, 60_000
	offsets, indices, values, y := []int64{0}, []int32{}, []float64{}, make([]float64, rows)
	for i := range rows {
		for j := i; j < features; j += rows {
			indices, values = append(indices, int32(j)), append(values, 1)
		}
		offsets, y[i] = append(offsets, int64(len(values))), float64(i%2)
	}
	wide := must(table.FromMatrix(must(matrix.NewSparse(features, offsets, indices, values)), table.Numbers(table.Label, y)))
	o := nadir.Options{PathLength: 3, Validating: nadir.Validating{Folds: 2}}
	for kind, s := range map[string]source{
		"rows":     fitted(t, nadir.Options{L2: new(0.1)}, tall[0], table.Numbers("y", tallScore)),
		"classes":  fitted(t, nadir.Options{L2: new(0.1)}, many[0], classesBy("y", manyScore, numbered("c", 129)...)),
		"features": Fit{Model: must(nadir.Fit(t.Context(), wide, o)), Table: wide, Options: o},
		"ripples":  minimized(t, "sin(300*x)*sin(300*y) + x^2 + y^2", []float64{3, 3}, []float64{-3, -3}),
	} {
		if size := len(written(t, s)); size > 300<<10 {
			t.Errorf("many %s make %d bytes", kind, size)
		}
	}
}

func TestOddRunsStillMakeAPage(t *testing.T) {
	for _, s := range []source{
		minimized(t, "x^2 + y^2", []float64{0, 0}),
		minimized(t, "0*x + 0*y", []float64{1, 1}),
		minimized(t, "x - y^2", []float64{1, 1}),
		minimized(t, "x*log(x) + (y-1e15)^2", []float64{3, 1e15}),
		minimized(t, "x^2", []float64{1e150}),
		fittedCurve(t, "y = a*x", table.Numbers("x", []float64{2}), table.Numbers("y", []float64{4})),
		fittedCurve(t, "y = a + b*x", table.Numbers("x", []float64{1, 2, 3, 4}), table.Numbers("y", []float64{5, 5, 5, 5})),
		fitted(t, nadir.Options{L2: new(1.0)}, table.Numbers("x", []float64{1, 2}), table.Texts("y", []string{"a", "b"})),
		fitted(t, nadir.Options{L2: new(0.0)}, table.Numbers("x", []float64{1, 2, 3, 4}), table.Numbers("y", []float64{0.5, 1, 1.5, 2})),
	} {
		if page := written(t, s); regexp.MustCompile(`="[^"]*(NaN|Inf)|ZgotmplZ`).MatchString(page) || !strings.HasSuffix(strings.TrimSpace(page), "</html>") {
			t.Errorf("%s is broken", must(s.Page(t.Context())).Title)
		}
	}
}

func TestOnlyConvergenceIsCalledThat(t *testing.T) {
	for want, s := range map[string]source{
		"Converged":                 compared(t, "x^2 + 10*y^2", []float64{1, 1}, "newton", "lbfgs"),
		"1 of 2 did not converge":   compared(t, "(1-x)^2 + 100*(y-x^2)^2", []float64{-1, 1}, "gd", "newton"),
		"1 of 1 did not converge":   compared(t, "x^2 - y^3", []float64{1, 1}, "newton"),
		"Not converged (unbounded)": minimized(t, "x - y^2", []float64{1, 1}),
	} {
		if got := must(s.Page(t.Context())).Verdict; got.Heading != want || (got.Tone == "good") != (want == "Converged") {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAnInterruptionEndsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for kind, s := range awkwardPages(t) {
		if _, err := s.Page(ctx); !errors.Is(err, context.Canceled) && kind != "separated" {
			t.Errorf("%s gives %v", kind, err)
		}
	}
}

func TestAMapHasXAcrossWhicheverVariableComesFirst(t *testing.T) {
	drawn := func(text string, start ...float64) []figure {
		return must(compared(t, text, start, "newton").Page(t.Context())).Sections[0].Figures
	}
	if !reflect.DeepEqual(drawn("(x-1)^2 + 4*(y+2)^2", 3, 5), drawn("4*(y+2)^2 + (x-1)^2", 5, 3)) {
		t.Error("the order of the terms changed the map")
	}
	if got := parsed("y + x").onMap([]float64{5, 3}); got.X != 3 || got.Y != 5 {
		t.Errorf("y = 5, x = 3 is drawn at %v", got)
	}
}

func TestGainsAndPrecisionPoolEqualScores(t *testing.T) {
	totals := fromTheTop([]float64{0.1, 0.9, 0.5, 0.5}, []float64{0, 1, 1, 0}, []float64{4, 1, 2, 3})
	if want := []plot.Point{{X: 1, Y: 1}, {X: 6, Y: 3}, {X: 10, Y: 3}}; !slices.Equal(totals, want) {
		t.Errorf("got %v, want %v", totals, want)
	}
}
