package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

const heldOutTitle, notConverged = "Predictions of held-out rows", "There are none, because the fit did not converge."

func (f Fit) addHeldOut(ctx context.Context, p *Page) {
	m, t := f.Model, f.Model.Training()
	if !finished(t.Status) {
		p.add(heldOutTitle, notConverged)
		return
	}
	var noSkill validate.Estimates
	if t.Validation != nil {
		noSkill = t.Validation.NoSkill
	}
	if f.Table == nil {
		p.addRecordedScores(t.HeldOut(), noSkill)
		return
	}
	h, err := m.HeldOut(ctx, f.Table, f.Options)
	if err != nil {
		p.add(heldOutTitle, fmt.Sprintf("There are none: %s.", option.TextOf(err).WithFlags()))
		return
	}
	s := section{Title: heldOutTitle, Text: f.provenance(h), Figures: predictionFigures(m, h.Predictions)}
	s.Scores = scoreFacts(h.Metrics, h.Score(h.Metrics...), noSkill)
	p.Sections = append(p.Sections, s)
}

// addRecordedScores gives the held-out scores that a model keeps, if it has any.
func (p *Page) addRecordedScores(held, noSkill validate.Estimates) {
	metrics, scores := lists.Filter(validate.Metrics(), func(m validate.Metric) bool { _, ok := held[m]; return ok }), validate.Scores{}
	for metric, score := range held {
		scores[metric] = score.Mean
	}
	if len(metrics) > 0 {
		p.Sections = append(p.Sections, section{Title: "Held-out score", Scores: scoreFacts(metrics, scores, noSkill)})
	}
}

// predictionFigures draws a model's predictions, which must have their Values, beside the truth.
func predictionFigures(m *nadir.Model, p validate.Predictions) (figures []figure) {
	switch kind := kindOf(m); {
	case neural.Reconstructs(m.Family()):
		return []figure{histogram(p.Values, "Reconstruction errors", "Root mean squared error of a row's scaled features",
			" Rows far to the right are unlike those it learned from.")}
	case m.Classes() == nil:
		if r := newResiduals(p.Values, p.Y, name(m.Target()), kind.Likelihood); len(r.residual) > 0 {
			figures = []figure{r.observedPlot(), r.residualPlot(), r.histogram()}
		}
		if kind.Link == family.Log {
			figures = append(figures, gains(p.Values, p.Y, p.Weights, "Share of the total "+name(m.Target()))...)
			figures = append(figures, calibrationOfMeans(p, name(m.Target()))...)
		}
		return figures
	default:
		c := classified{p, name(m.Target()), m.Classes()}
		figures = append(c.roc(), c.forPositive()...)
		if kind.Link.Probabilities() {
			figures = append(figures, c.calibration())
		}
		return append(figures, c.confusion()...)
	}
}

// provenance says how the predictions were got.
func (f Fit) provenance(h *nadir.HeldOut) string {
	t, weighted := f.Model.Training(), ""
	if h.Weights != nil {
		weighted = " The scores count rows by their weights."
	}
	if h.EarlyStop {
		return fmt.Sprintf("These are the model's own predictions of the %s that were kept out of its training. "+
			"Those rows chose when to stop, so the scores are a little optimistic; nadir cv gives fair ones.%s",
			count(len(h.Y), "row"), weighted)
	}
	text := fmt.Sprintf("These %s come from fitting again with the same options, by %s, so none is of a row that its fit had seen.",
		count(len(h.Y), "prediction"), h.Scheme.Describe(h.Splits))
	if h.Fitted+h.Failed < h.Splits {
		text += fmt.Sprintf(" To save time, it used only %d of the %d splits.", h.Fitted, h.Splits)
	}
	if f.Options.Init != nil && f.Options.Neural() {
		text += " Those fits start from random weights, since the model given to start from may have seen the rows."
	}
	if h.Failed > 0 {
		text += fmt.Sprintf(" They leave out %s whose fit did not converge.", count(h.Failed, "split"))
	}
	text += weighted
	if t.ClassWeights != nil {
		text += " The class weights apply to the fits, and not to the scores here."
	}
	if t.ChoseThreshold {
		text += " The threshold was chosen on these rows, which flatters F1 a little."
	}
	if f.Model.Additive() != nil {
		text += " Each of those fits searched for its own terms."
	} else if t.Validation != nil {
		text += " The penalty was chosen on all the rows, so they are a little optimistic; nadir cv gives a fair score."
	}
	return text
}

func scoreFacts(metrics []validate.Metric, all validate.Scores, noSkill validate.Estimates) (facts []fact) {
	for _, metric := range metrics {
		if metric == validate.MSE || math.IsNaN(all[metric]) { // the root of the MSE stands for it
			continue
		}
		score := fact{Name: wording.Capital(metric.Name()), Value: number(all[metric], 4)}
		if baseline, ok := noSkill[metric]; ok && !math.IsNaN(baseline.Mean) {
			score.Aside = "no skill " + number(baseline.Mean, 4)
		}
		facts = append(facts, score)
	}
	return facts
}

// residuals are held-out predictions of a number, with their errors, in the order of the predictions.
type residuals struct {
	target, title                 string
	predicted, observed, residual []float64
}

// newResiduals leaves out a prediction that is not finite. The residuals are
// Pearson's if the targets' spread depends on their mean.
func newResiduals(predicted, observed []float64, target string, likelihood *family.Likelihood) residuals {
	r := residuals{target: target, title: "Observed − predicted"}
	if likelihood.Varies() {
		r.title = "(Observed − predicted) / " + likelihood.Deviation
	}
	points := zip(predicted, observed)
	slices.SortFunc(points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
	for _, p := range points {
		residual := p.Y - p.X
		if likelihood.Varies() {
			residual /= math.Sqrt(likelihood.Variance(p.X))
		}
		if math.Abs(residual) < 1e300 {
			r.predicted, r.observed, r.residual = append(r.predicted, p.X), append(r.observed, p.Y), append(r.residual, residual)
		}
	}
	return r
}

func (r residuals) observedPlot() figure {
	chart := plot.Chart{X: plot.Axis{Title: "Predicted"}, Y: plot.Axis{Title: "Observed " + r.target}}
	sampled := scatter(&chart, "", r.predicted, r.observed)
	low, high := r.predicted[0], r.predicted[len(r.predicted)-1]
	chart.Add("", plot.Line, "guide strong", plot.Point{X: low, Y: low}, plot.Point{X: high, Y: high})
	return figure{Title: "Observed against predicted", Caption: "A perfect prediction lies on the dashed line." + sampled, Chart: chart.Draw()}
}

func (r residuals) residualPlot() figure {
	const fewest, mostBins = 40, 20
	chart := plot.Chart{X: plot.Axis{Title: "Predicted"}, Y: plot.Axis{Title: r.title}}
	sampled, rows := scatter(&chart, "", r.predicted, r.residual), len(r.residual)
	chart.Add("", plot.Line, "guide strong", plot.Point{X: r.predicted[0]}, plot.Point{X: r.predicted[rows-1]})
	caption := "A bend is something that the model misses."
	if bins := min(rows/fewest, mostBins); bins >= 3 {
		var means []plot.Point
		for bin := range bins {
			from, to := bin*rows/bins, (bin+1)*rows/bins
			means = append(means, plot.Point{X: stat.Mean(r.predicted[from:to], nil), Y: stat.Mean(r.residual[from:to], nil)})
		}
		chart.Add("", plot.Line, "c1", means...)
		caption = "The solid line is the local mean. " + caption
	}
	return figure{Title: "Residuals", Caption: caption + sampled, Chart: chart.Draw()}
}

func (r residuals) histogram() figure {
	return histogram(r.residual, "Spread of the residuals", r.title, "")
}

// histogram adds the remark to its own caption.
func histogram(values []float64, title, quantity, remark string) figure {
	// The outer thousandths go in the end bars, or else one outlier would squeeze the rest into a single bar.
	sorted := slices.Sorted(slices.Values(values))
	tail := len(sorted) / 1000
	low, high := sorted[tail], sorted[len(sorted)-1-tail]
	heights := make([]float64, min(max(int(math.Sqrt(float64(len(sorted)))), 5), 30))
	width := cmp.Or(high-low, 1) / float64(len(heights))
	for _, value := range sorted {
		heights[int(min(max((value-low)/width, 0), float64(len(heights)-1)))]++
	}
	chart := plot.Chart{X: plot.Axis{Title: quantity}, Y: plot.Axis{Title: "Rows", Whole: true, Max: 1.05 * slices.Max(heights)}}
	var bars []plot.Point
	for i, height := range heights {
		left, right := low+(float64(i)+0.06)*width, low+(float64(i)+0.94)*width
		bars = append(bars, plot.Point{X: left}, plot.Point{X: left, Y: height}, plot.Point{X: right, Y: height}, plot.Point{X: right}, plot.Break)
	}
	chart.Add("", plot.Area, "soft c0", bars...)
	caption := "The median is " + number(stat.Quantile(0.5, stat.Empirical, sorted, nil), 3) + "."
	if tail > 0 {
		caption += " The end bars include the outer thousandths."
	}
	return figure{Title: title, Caption: caption + remark, Chart: chart.Draw()}
}

// scatter adds the points, or a sample of them with the extremes. It returns what a caption should say of that.
func scatter(chart *plot.Chart, name string, x, y []float64) (sampled string) {
	const few, most, layers = 60, 2000, 8
	points := zip(x, y)
	if len(points) <= few {
		chart.Add(name, plot.Dots, "k0 c0", points...)
		return ""
	}
	extremes := []plot.Point{points[floats.MinIdx(x)], points[floats.MaxIdx(x)], points[floats.MinIdx(y)], points[floats.MaxIdx(y)]}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	if len(points) > most {
		points, sampled = append(points[:most], extremes...), english.Sprintf(" It shows a random %d of the %d rows, and the extremes.", most, len(x))
	}
	// Dots darken where they overlap only if they are in different paths.
	for layer := range slices.Chunk(points, len(points)/layers+1) {
		chart.Add(name, plot.Dots, "cloud k0 c0", layer...)
		name = ""
	}
	return sampled
}
