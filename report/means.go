package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// poolMeans returns the mean prediction and target of each bin of like predictions, and the target's error bar.
func poolMeans(p validate.Predictions) (points, bars []plot.Point) {
	const fewest, mostBins, z = 40, 10, 1.96
	rows := lists.Filter(lists.UpTo(len(p.Y)), func(row int) bool { return math.Abs(p.Values[row]) < 1e150 })
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(p.Values[a], p.Values[b]) })
	bins := min(len(rows)/fewest, mostBins)
	for bin := range bins {
		some := rows[bin*len(rows)/bins : (bin+1)*len(rows)/bins]
		y, shares := kernel.Pick(p.Y, some), slices.Repeat([]float64{1}, len(some))
		if p.Weights != nil {
			shares = kernel.Pick(p.Weights, some)
		}
		floats.Scale(1/floats.Sum(shares), shares)
		point := plot.Point{X: stat.Mean(kernel.Pick(p.Values, some), shares), Y: stat.Mean(y, shares)}
		floats.AddConst(-point.Y, y)
		floats.Mul(y, shares)
		reach := z * floats.Norm(y, 2)
		points, bars = append(points, point), append(bars, errorBar(point.X, max(point.Y-reach, 0), point.Y+reach)...)
	}
	return points, bars
}

// calibrationOfMeans shows a bias that the noise of single counts or claims would hide.
func calibrationOfMeans(p validate.Predictions, target string) []figure {
	points, bars := poolMeans(p)
	if len(points) < 3 {
		return nil
	}
	chart := plot.Chart{X: plot.Axis{Title: "Mean prediction"}, Y: plot.Axis{Title: "Mean " + target}}
	low, high := points[0].X, points[len(points)-1].X
	chart.Add("", plot.Line, "guide strong", plot.Point{X: low, Y: low}, plot.Point{X: high, Y: high})
	chart.Add("", plot.Line, "thin c0", bars...)
	chart.Add("", plot.Dots, "c0", points...)
	return []figure{{
		Title: "Calibration", Chart: chart.Draw(),
		Caption: "Rows of like prediction are pooled, and bars are rough 95% intervals. On the dashed line, the model is right on average.",
	}}
}
