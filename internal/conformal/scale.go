package conformal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/lists"
)

// A scale is the expected size of a row's error: the product of its curves' factors.
type scale []curve

// A curve gives the logarithm of a factor. It is straight between its knots, and level beyond them.
type curve struct {
	Feature int       `json:"feature"` // or byScore
	Knots   []float64 `json:"knots"`
	Logs    []float64 `json:"logs"`
}

// byScore stands for the prediction or, if the model predicts its logarithm, for that.
const byScore = -1

func (s scale) at(score float64, features []float64) float64 {
	sum := 0.0
	for _, c := range s {
		sum += c.at(sample{score: score, features: features}.cell(c.Feature))
	}
	return math.Exp(sum)
}

func (s sample) cell(feature int) float64 {
	if feature == byScore {
		return s.score
	}
	return s.features[feature]
}

func (c curve) at(x float64) float64 {
	switch k, _ := slices.BinarySearch(c.Knots, x); {
	case math.IsNaN(x):
		return 0
	case k == 0:
		return c.Logs[0]
	case k == len(c.Knots):
		return c.Logs[k-1]
	default:
		return c.Logs[k-1] + (c.Logs[k]-c.Logs[k-1])*(x-c.Knots[k-1])/(c.Knots[k]-c.Knots[k-1])
	}
}

func (c curve) valid(features int) bool {
	return c.Feature >= byScore && c.Feature < features && len(c.Knots) > 0 && len(c.Logs) == len(c.Knots) &&
		slices.IsSorted(c.Knots) && finite(c.Knots, c.Logs)
}

// root returns the scale whose square is s.
func (s scale) root() scale {
	return lists.Map(s, func(c curve) curve {
		c.Logs = lists.Map(c.Logs, func(log float64) float64 { return log / 2 })
		return c
	})
}

// learnScale follows the score, and then in turn each of a few features that clearly explain what is left.
func learnScale(rows []sample) (s scale) {
	const mostCurves = 4
	sizes := lists.Map(rows, func(row sample) float64 { return math.Abs(row.miss) })
	for feature, found := byScore, true; found && len(s) < mostCurves; feature, found = mostTelling(rows, sizes, s) {
		c := learnCurve(feature, rows, sizes)
		for i, row := range rows {
			sizes[i] /= math.Exp(c.at(row.cell(feature)))
		}
		s = append(s, c)
	}
	return s
}

// mostTelling returns the new feature that is most correlated with the sizes, if that is beyond chance.
func mostTelling(rows []sample, sizes []float64, known scale) (best int, found bool) {
	const wild, beyondChance = 5, 8 // a size whose mean is 1, and the square of a t statistic
	sizes = lists.Map(sizes, func(size float64) float64 { return min(size, wild) })
	width := len(rows[0].features)
	least, x, y := beyondChance+2*math.Log(float64(width)), make([]float64, 0, len(rows)), make([]float64, 0, len(rows))
	for j := range width {
		x, y = x[:0], y[:0]
		for i := range rows {
			if cell := rows[i].features[j]; !math.IsNaN(cell) {
				x, y = append(x, cell), append(y, sizes[i])
			}
		}
		r := stat.Correlation(x, y, nil)
		if evidence := float64(len(x)) * r * r; evidence > least && !slices.ContainsFunc(known, func(c curve) bool { return c.Feature == j }) {
			best, found, least = j, true, evidence
		}
	}
	return best, found
}

// learnCurve has a knot for each of some bins of the rows, with their mean size.
func learnCurve(feature int, rows []sample, sizes []float64) curve {
	const fewest, leastShare = 15, 1e-3 // rows in a bin, and of the mean size
	cell := func(i int) float64 { return rows[i].cell(feature) }
	order := lists.Filter(lists.UpTo(len(rows)), func(i int) bool { return !math.IsNaN(cell(i)) })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cell(a), cell(b)) })
	n, least := len(order), cmp.Or(leastShare*stat.Mean(sizes, nil), 1e-300)
	usual := max(int(4*math.Sqrt(float64(n))), 2*fewest)
	c, first, sum := curve{Feature: feature}, 0, 0.0
	for end := 1; end <= n; end++ {
		sum += sizes[order[end-1]]
		if end < n { // equal cells share a bin, and a long run of them has its own
			full := end-first >= usual && n-end >= usual/2 || cell(order[end]) == cell(order[min(end+usual, n-1)])
			if !full || cell(order[end]) == cell(order[end-1]) || min(end-first, n-end) < fewest {
				continue
			}
		}
		c.Knots = append(c.Knots, cell(order[(first+end)/2]))
		c.Logs = append(c.Logs, math.Log(max(sum/float64(end-first), least)))
		first, sum = end, 0
	}
	c.extend(cell(order[n-1]))
	return c
}

// extend carries a curve that ends rising on to the highest cell, though not far, since errors tend to grow with amounts.
func (c *curve) extend(highest float64) {
	const mostRise = 1.5
	last := len(c.Knots) - 1
	if last == 0 || highest == c.Knots[last] || c.Logs[last] <= c.Logs[last-1] {
		return
	}
	slope := (c.Logs[last] - c.Logs[last-1]) / (c.Knots[last] - c.Knots[last-1])
	reach := min(highest-c.Knots[last], mostRise/slope)
	c.Knots, c.Logs = append(c.Knots, c.Knots[last]+reach), append(c.Logs, c.Logs[last]+slope*reach)
}
