package conformal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
		if c.Feature == byScore {
			sum += c.at(score)
		} else {
			sum += c.at(features[c.Feature])
		}
	}
	return math.Exp(sum)
}

// divide divides each row's value by the factor for its cell.
func (c curve) divide(values, cells []float64) {
	for i, cell := range cells {
		values[i] /= math.Exp(c.at(cell))
	}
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
func learnScale(rows sample) (s scale) {
	const mostCurves = 4
	sizes := lists.Map(rows.misses, math.Abs)
	for feature, found := byScore, true; found; feature, found = mostTelling(rows, sizes, s) {
		cells := rows.cells(feature)
		c := learnCurve(feature, cells, sizes)
		if s = append(s, c); len(s) == mostCurves {
			break
		}
		c.divide(sizes, cells)
	}
	return s
}

// mostTelling returns the new feature that is most correlated with the sizes, if that is beyond chance.
func mostTelling(rows sample, sizes []float64, known scale) (best int, found bool) {
	const wild, beyondChance = 5, 8 // a size whose mean is 1, and the square of a t statistic
	sizes = lists.Map(sizes, func(size float64) float64 { return min(size, wild) })
	mean, variance := stat.PopMeanVariance(sizes, nil)
	floats.AddConst(-mean, sizes)
	least := (beyondChance + 2*math.Log(float64(len(rows.columns)))) * variance
	for j, column := range rows.columns {
		if sum := explained(column, sizes); sum > least && !slices.ContainsFunc(known, func(c curve) bool { return c.Feature == j }) {
			best, found, least = j, true, sum
		}
	}
	return best, found
}

// explained returns how much of the sum of squares of y, whose mean is 0, a line in a column accounts for.
// A missing cell counts as the column's mean.
func explained(column []entry, y []float64) float64 {
	sum, missing := 0.0, 0
	for _, e := range column {
		if math.IsNaN(e.value) {
			missing++
		} else {
			sum += e.value
		}
	}
	mean := sum / float64(len(y)-missing)
	xx, xy := float64(len(y)-len(column))*mean*mean, 0.0
	for _, e := range column {
		if math.IsNaN(e.value) {
			xy += mean * y[e.row]
		} else {
			xx, xy = xx+(e.value-mean)*(e.value-mean), xy+e.value*y[e.row]
		}
	}
	if xx <= 1e-20*mean*mean*float64(len(y)) { // constant but for rounding
		return 0
	}
	return xy * xy / xx
}

// learnCurve has a knot for each of some bins of the rows, with their mean size.
func learnCurve(feature int, cells, sizes []float64) curve {
	const fewest, leastShare = 15, 1e-3 // rows in a bin, and of the mean size
	order := make([]entry, 0, len(cells))
	for i, cell := range cells {
		if !math.IsNaN(cell) {
			order = append(order, entry{i, cell})
		}
	}
	slices.SortFunc(order, byValue)
	n, least := len(order), cmp.Or(leastShare*stat.Mean(sizes, nil), 1e-300)
	usual := max(int(4*math.Sqrt(float64(n))), 2*fewest)
	c, first, sum := curve{Feature: feature}, 0, 0.0
	for end := 1; end <= n; end++ {
		sum += sizes[order[end-1].row]
		if end < n { // equal cells share a bin, and a long run of them has its own
			full := end-first >= usual && n-end >= usual/2 || order[end].value == order[min(end+usual, n-1)].value
			if !full || order[end].value == order[end-1].value || min(end-first, n-end) < fewest {
				continue
			}
		}
		c.Knots = append(c.Knots, order[(first+end)/2].value)
		c.Logs = append(c.Logs, math.Log(max(sum/float64(end-first), least)))
		first, sum = end, 0
	}
	c.extend(order[n-1].value)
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
