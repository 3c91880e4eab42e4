// Package plot lays out charts for the report's templates.
//
// A chart has no size of its own. Lines are paths in a square that the browser
// stretches, and text is placed by percentages outside that square, so the same
// markup fills a monitor or a phone and its text keeps its size.
package plot

import (
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/internal/lists"
)

// A Point is in the data's units. One that is not finite breaks a line.
type Point struct{ X, Y float64 }

// Break separates one piece of a series from the next.
var Break = Point{math.NaN(), math.NaN()}

// A Shape is a way to draw points.
type Shape string

// The shapes.
const (
	Line Shape = "line"
	Dots Shape = "dots"
	Area Shape = "area" // each piece is a polygon, and one inside another is a hole
)

// A Series is points that are drawn alike.
type Series struct {
	Name   string // for the key; one with no name is not listed
	Shape  Shape
	Class  string // for the style sheet
	Points []Point
}

// A Mark is a ring around a point or, if Y is NaN, an upright rule.
type Mark struct {
	Point
	Label string
	Below bool // the label goes under the ring
}

// A Chart is series over two axes. Later series lie on top.
type Chart struct {
	X, Y   Axis
	Series []Series
	Marks  []Mark
	Class  string // for the style sheet

	// Backdrop lies under the series. A page may have one, which charts over the same axes share.
	Backdrop []Series
	Shares   bool // it shows the backdrop of another chart
}

// Add adds a series.
func (c *Chart) Add(name string, shape Shape, class string, points ...Point) {
	c.Series = append(c.Series, Series{name, shape, class, points})
}

// A Drawing is a chart laid out. Places are percentages from the top left.
type Drawing struct {
	Class          string
	XTitle, YTitle string
	XTicks, YTicks []Tick
	Gutter         int // characters in the longest label on the left
	Paths, Key     []Path
	Marks          []PlacedMark
	Backdrop       []Path
	Shares         bool
}

// A Path is a series as SVG path data, in a square of [Side] units.
type Path struct {
	Name, Class, Data string
	Shape             Shape
}

// A PlacedMark is a [Mark] laid out.
type PlacedMark struct {
	X, Y, Label string
	Rule, Below bool
}

// Side is the size of the paths' square: whole numbers then place a point finely enough.
const Side = 2000

// Draw lays the chart out.
func (c Chart) Draw() *Drawing {
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			if c.X.holds(p.X) && c.Y.holds(p.Y) {
				xs, ys = append(xs, p.X), append(ys, p.Y)
			}
		}
	}
	c.Y.Reversed = !c.Y.Reversed // SVG counts downwards
	x, y := c.X.Scale(xs), c.Y.Scale(ys)
	d := &Drawing{Class: c.Class, XTitle: c.X.Title, YTitle: c.Y.Title, XTicks: x.Ticks(true), YTicks: y.Ticks(false), Shares: c.Shares}
	for _, tick := range d.YTicks {
		d.Gutter = max(d.Gutter, len([]rune(tick.Label)))
	}
	layOut := func(s Series) Path { return Path{s.Name, s.Class, s.path(x, y), s.Shape} }
	d.Backdrop, d.Paths = lists.Map(c.Backdrop, layOut), lists.Map(c.Series, layOut)
	d.Key = lists.Filter(d.Paths, func(p Path) bool { return p.Name != "" })
	for _, m := range c.Marks {
		if rule := math.IsNaN(m.Y); x.shows(m.X) && (rule || y.shows(m.Y)) {
			d.Marks = append(d.Marks, PlacedMark{x.Percent(m.X), y.Percent(m.Y), m.Label, rule, m.Below})
		}
	}
	return d
}

// mostCorners bounds the size of a line that zigzags for a long time.
const mostCorners = 1500

func (s Series) path(x, y Axis) string {
	var data strings.Builder
	var pen [2]int
	down, corners, stride := false, 0, 1+len(s.Points)/mostCorners
	for i, p := range s.Points {
		if !x.holds(p.X) || !y.holds(p.Y) {
			down = false
			continue
		}
		to := units(x.share(p.X), y.share(p.Y))
		dx, dy := to[0]-pen[0], to[1]-pen[1]
		ends := i+1 == len(s.Points) || math.IsNaN(s.Points[i+1].X)
		switch {
		case s.Shape == Dots:
			fmt.Fprintf(&data, "M%d %dh.1", to[0], to[1]) // a round cap makes the dot
		case !down:
			fmt.Fprintf(&data, "M%d %dl0 0", to[0], to[1])
		case !ends && (dx*dx+dy*dy < 16 || s.Shape == Line && corners > mostCorners && i%stride != 0):
			continue
		default:
			fmt.Fprintf(&data, " %d %d", dx, dy)
			corners++
		}
		pen, down = to, true
	}
	return data.String()
}

// units places a point in the square. One that is far outside is moved straight towards the origin,
// since browsers fail on huge coordinates.
func units(x, y float64) [2]int {
	const reach = 100
	x, y = min(max(x, -maxMagnitude), maxMagnitude), min(max(y, -maxMagnitude), maxMagnitude)
	scale := Side / max(1, math.Abs(x)/reach, math.Abs(y)/reach)
	return [2]int{int(math.Round(scale * x)), int(math.Round(scale * y))}
}
