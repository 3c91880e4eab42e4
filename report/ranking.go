package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// fromTheTop takes the rows from the highest score down. After each run of equal scores it gives the weight
// of the rows so far as X, and the weighted sum of their targets as Y.
func fromTheTop(scores, y, weights []float64) (totals []plot.Point) {
	order := lists.UpTo(len(y))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var sum plot.Point
	for at, row := range order {
		weight := 1.0
		if weights != nil {
			weight = weights[row]
		}
		if sum.X, sum.Y = sum.X+weight, sum.Y+weight*y[row]; at == len(order)-1 || scores[order[at+1]] != scores[row] {
			totals = append(totals, sum)
		}
	}
	return totals
}

// gains shows how much of the targets' total lies in the rows that score highest. There is no figure without a total.
func gains(scores, y, weights []float64, title string) []figure {
	totals := fromTheTop(scores, y, weights)
	all := totals[len(totals)-1]
	if !(all.Y > 0) || slices.Min(y) < 0 {
		return nil
	}
	points := lists.Map(append([]plot.Point{{}}, totals...), func(p plot.Point) plot.Point { return plot.Point{X: p.X / all.X, Y: p.Y / all.Y} })
	chart := unitSquareChart("Share of the rows, highest prediction first", title, 1)
	chart.Add("", plot.Line, "c0", points...)
	const tenth = 0.1
	at := slices.IndexFunc(points, func(p plot.Point) bool { return p.X >= tenth })
	from, to := points[at-1], points[at]
	found := from.Y + (to.Y-from.Y)*(tenth-from.X)/(to.X-from.X)
	caption := fmt.Sprintf("The top tenth of the rows holds %.0f%%. The diagonal is chance.", 100*found)
	return []figure{{Title: "Gains", Caption: caption, Chart: chart.Draw()}}
}

// forPositive draws precision against recall, and the gains, for the second of two classes.
func (c classified) forPositive() []figure {
	if len(c.classes) != 2 || slices.Min(c.Y) == slices.Max(c.Y) {
		return nil
	}
	scores := lists.Map(lists.UpTo(len(c.Y)), func(row int) float64 { return c.values(row)[1] })
	totals := fromTheTop(scores, c.Y, c.Weights)
	all := totals[len(totals)-1]
	chart := plot.Chart{X: plot.Axis{Title: "Recall", Min: -0.025, Max: 1.025}, Y: plot.Axis{Title: "Precision", Min: -0.025, Max: 1.025}}
	chart.Add("", plot.Line, "guide", plot.Point{Y: all.Y / all.X}, plot.Point{X: 1, Y: all.Y / all.X})
	var steps []plot.Point // whose area is the average precision
	for recall, at := 0.0, 0; at < len(totals); at++ {
		if t := totals[at]; t.Y/all.Y > recall {
			steps = append(steps, plot.Point{X: recall, Y: t.Y / t.X}, plot.Point{X: t.Y / all.Y, Y: t.Y / t.X})
			recall = t.Y / all.Y
		}
	}
	area := c.Score(validate.AveragePrecision)[validate.AveragePrecision]
	chart.Add(fmt.Sprintf("%s, average precision %.4f", c.event(1), area), plot.Line, seriesClass(0), steps...)
	caption := "Recall is the share of the class that is found, and precision the share of calls that are right. The level line is chance."
	if counts := c.Confusion(); counts[1][1] > 0 {
		chart.Add("", plot.Dots, "c1", plot.Point{X: counts[1][1] / all.Y, Y: counts[1][1] / (counts[1][1] + counts[0][1])})
		caption += " The dot is the model's own decision."
	}
	return append([]figure{{Title: "Precision and recall", Caption: caption, Chart: chart.Draw()}},
		gains(scores, c.Y, c.Weights, "Share of "+c.event(1)+" found")...)
}
