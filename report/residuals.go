package report

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/report/internal/plot"
)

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

func (r residuals) figures() []figure {
	if len(r.residual) == 0 {
		return nil
	}
	return []figure{r.observedPlot(), r.residualPlot(), r.histogram()}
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
