package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// classified is a classifier's predictions.
type classified struct {
	validate.Predictions
	target  string
	classes []string
}

func (c classified) weight(row int) float64 {
	if c.Weights == nil {
		return 1
	}
	return c.Weights[row]
}

// values returns a row's probability, or score, of each class.
func (c classified) values(row int) []float64 { return c.Values[row*len(c.classes):][:len(c.classes)] }

// event names a class in a key or a title. It adds the target's name to a label such as 1, which would mean nothing alone.
func (c classified) event(class int) string {
	if label := name(c.classes[class]); len(c.classes) > 2 && len(label) > 3 {
		return label
	}
	return c.target + " = " + name(c.classes[class])
}

// unitSquareChart starts a chart whose axes run from 0 to top, with its diagonal.
func unitSquareChart(x, y string, top float64) plot.Chart {
	chart := plot.Chart{X: plot.Axis{Title: x, Min: -0.025 * top, Max: 1.025 * top}}
	chart.Y, chart.Y.Title = chart.X, y
	chart.Add("", plot.Line, "guide", plot.Point{}, plot.Point{X: top, Y: top})
	return chart
}

// roc draws the second of two classes, or else the commonest few, each against the rest.
// There is no figure if the rows are all of one class.
func (c classified) roc() []figure {
	const most = 6
	sizes := make([]float64, len(c.classes))
	for row, y := range c.Y {
		sizes[int(y)] += c.weight(row)
	}
	shown := lists.Filter(lists.UpTo(len(sizes)), func(class int) bool { return sizes[class] > 0 })
	caption := "Each class against the rest. The diagonal is chance."
	switch {
	case len(shown) < 2:
		return nil
	case len(c.classes) == 2:
		shown, caption = shown[1:], "As the threshold falls, more rows are called positive. The diagonal is chance."
	case len(shown) > most:
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
		shown, caption = shown[:most], fmt.Sprintf("The %d commonest classes, each against the rest. The diagonal is chance.", most)
	}
	chart := unitSquareChart("False positive rate", "True positive rate", 1)
	for i, class := range shown {
		points, area := c.rocCurve(class)
		chart.Add(fmt.Sprintf("%s, AUC %.4f", c.event(class), area), plot.Line, seriesClass(i), points...)
	}
	return []figure{{Title: "ROC curve", Caption: caption, Chart: chart.Draw()}}
}

func (c classified) rocCurve(class int) (_ []plot.Point, area float64) {
	scores, positive, weights := make([]float64, len(c.Y)), make([]bool, len(c.Y)), slices.Clone(c.Weights)
	for row, y := range c.Y {
		scores[row], positive[row] = c.values(row)[class], int(y) == class
	}
	stat.SortWeightedLabeled(scores, positive, weights)
	tpr, fpr, _ := stat.ROC(nil, scores, positive, weights)
	return zip(fpr, tpr), integrate.Trapezoidal(fpr, tpr)
}

func zip(x, y []float64) []plot.Point {
	points := make([]plot.Point, len(x))
	for i := range points {
		points[i] = plot.Point{X: x[i], Y: y[i]}
	}
	return points
}

// A bin is some forecasts of about the same probability.
type bin struct {
	rows               int
	weight, squares    float64 // the sums of the weights, and of their squares
	forecast, observed float64 // the weighted sums of the probabilities, and of the outcomes
}

// wilson returns Wilson's 95% interval for the observed frequency, for the bin's effective number of rows.
func (b bin) wilson() (low, high float64) {
	const z = 1.96
	n, share := b.weight*b.weight/b.squares, b.observed/b.weight
	centre, halfWidth := share+z*z/(2*n), z*math.Sqrt(max(share*(1-share), 0)/n+z*z/(4*n*n))
	return (centre - halfWidth) / (1 + z*z/n), (centre + halfWidth) / (1 + z*z/n)
}

// calibrate sorts forecasts into bins: of the second class if there are two, and otherwise
// of the likeliest. A bin has at least a few rows, and ends at a tenth of the weight or a tenth of the range.
func (c classified) calibrate() (bins []bin) {
	const fewest = 10
	forecasts, outcomes, weights := make([]float64, len(c.Y)), make([]bool, len(c.Y)), make([]float64, len(c.Y))
	for row, y := range c.Y {
		values, class := c.values(row), 1
		if len(c.classes) > 2 {
			class = floats.MaxIdx(values)
		}
		forecasts[row], outcomes[row], weights[row] = values[class], int(y) == class, c.weight(row)
	}
	stat.SortWeightedLabeled(forecasts, outcomes, weights)
	total, from := floats.Sum(weights), 0.0
	for i, forecast := range forecasts {
		if last := len(bins) - 1; i == 0 || forecast > forecasts[i-1] && min(bins[last].rows, len(forecasts)-i) >= fewest &&
			(bins[last].weight >= total/10 || forecast-from > 0.1) {
			bins, from = append(bins, bin{}), forecast
		}
		b, w := &bins[len(bins)-1], weights[i]
		b.rows, b.weight, b.squares, b.forecast = b.rows+1, b.weight+w, b.squares+w*w, b.forecast+w*forecast
		if outcomes[i] {
			b.observed += w
		}
	}
	return bins
}

func (c classified) calibration() figure {
	var points, bars []plot.Point
	top := 0.0
	for _, b := range c.calibrate() {
		point := plot.Point{X: b.forecast / b.weight, Y: b.observed / b.weight}
		low, high := b.wilson()
		points, bars, top = append(points, point), append(bars, errorBar(point.X, low, high)...), max(top, high, point.X)
	}
	if top > 0.5 { // otherwise the class is rare, and the corner is all there is to see
		top = 1
	}
	chart := unitSquareChart("Probability given to the likeliest class", "Share that were right", top)
	if len(c.classes) == 2 {
		chart.X.Title, chart.Y.Title = "Probability given to "+c.event(1), "Share with "+c.event(1)
	}
	chart.Add("", plot.Line, "thin c0", bars...)
	chart.Add("", plot.Line, "c0", points...)
	chart.Add("", plot.Dots, "c0", points...)
	return figure{
		Title: "Calibration", Chart: chart.Draw(),
		Caption: "Rows of like probability are pooled, and bars are 95% intervals. On the diagonal, probabilities mean what they say.",
	}
}
