package report

import (
	"slices"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
)

// pair draws a heat map, for the class that the pair moves most.
func (t term) pair() figure {
	const mostAcross, mostDown = 10, 18 // of the places that each need a label
	across, down := 1, 0
	strides := [2]int{t.Axes[1].Len(), 1}
	if prefersDown(t.Axes[1], t.Axes[0]) {
		across, down = 0, 1
	}
	xs, ys := t.commonest(across, mostAcross), t.commonest(down, mostDown)
	y, ys := downwards(t.Axes[down], ys)
	output := t.movedMost(1)[0]
	shaded := plot.HeatMap{X: strip(t.Axes[across], xs), Y: y, At: func(x, y int) (float64, bool) {
		place := xs[x]*strides[across] + ys[y]*strides[down]
		return t.Values[output][place], t.Shares[place] > 0
	}}
	var caption string
	if t.byClass() {
		caption = "For " + name(t.classes[output]) + ", the class that it moves most."
	}
	if len(xs)*len(ys) < len(t.Shares) {
		caption += " The values with the fewest rows are left out."
	}
	return figure{Caption: caption, Map: shaded.Draw()}
}

// prefersDown reports whether one axis has more need than another of the side, where labels have a line each.
func prefersDown(a, other effect.Axis) bool {
	if len(a.Labels) != len(other.Labels) {
		return len(a.Labels) > len(other.Labels)
	}
	return a.Len() < other.Len()
}

// commonest returns the places to show of one of a pair's axes. Points need not all have a label, and so are kept
// unless several labels must fit beside them.
func (t term) commonest(axis, most int) []int {
	a, last := t.Axes[axis], t.Axes[1].Len()
	if len(a.Labels) <= 1 {
		return lists.UpTo(a.Len())
	}
	shares := make([]float64, a.Len())
	for place, share := range t.Shares {
		shares[[2]int{place / last, place % last}[axis]] += share
	}
	return greatest(a.Len(), most, func(place int) float64 { return shares[place] })
}

// strip labels some places of an axis, which are in increasing order.
func strip(a effect.Axis, places []int) plot.Strip {
	s := plot.Strip{Title: name(a.Name)}
	for _, place := range places {
		label := shortLabel(a.Label(place))
		if place < len(a.Points) && !discrete(a.Points) {
			s.Knots++
		}
		if place < len(a.Points) && a.Unit == "" {
			label = plot.Tidy(label)
		}
		s.Labels = append(s.Labels, label)
	}
	return s
}

// discrete reports whether some points are so few, and so close, that no row is likely to lie between them.
func discrete(points []float64) bool {
	const mostInARow = 7
	n := len(points)
	return n <= fewPoints || n <= mostInARow && whole(points) && points[n-1]-points[0] == float64(n-1)
}

// downwards is [strip] for the side of a map, where numbers go up and names go down. It returns the places from the bottom.
func downwards(a effect.Axis, places []int) (plot.Strip, []int) {
	if len(a.Points) == 0 {
		slices.Reverse(places)
	}
	return strip(a, places), places
}

func shortLabel(text string) string { return shorten(name(text), 16) }
