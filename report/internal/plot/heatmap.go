package plot

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/lists"
)

// A Strip is one side of a heat map. Its slots are all of one width.
type Strip struct {
	Title  string
	Labels []string // of the slots
	// Knots counts the slots at the start between which the value changes smoothly. Only some of them need a label.
	Knots int
}

// A HeatMap shades the values at each pair of slots, by their distance from zero.
type HeatMap struct {
	X, Y Strip
	// At returns the value at a pair of slots, and whether any data bear on it.
	At func(x, y int) (value float64, known bool)
}

// A ShadedMap is a [HeatMap] laid out. A label that was left out for lack of room is empty.
type ShadedMap struct {
	X, Y      Strip
	Upright   bool // the labels across fit only if they are turned
	Lines     int  // of text that the labels down the side need room for
	Paths     []Path
	Key       []string // the classes of the shades, from Low to High
	Low, High float64
	Hatched   bool // some slots are not known
}

// shades is how many there are on each side of zero's.
const shades = 4

// Draw lays the map out. Only the known values set the scale.
func (h HeatMap) Draw() *ShadedMap {
	const mostAcross, mostDown = 8, 10
	m := &ShadedMap{X: h.X.thinned(min(mostAcross, h.fitting(h.X.Labels[:h.X.Knots]))), Y: h.Y.thinned(mostDown)}
	m.Upright = h.X.Knots < len(h.X.Labels) && h.fitting(h.X.Labels) < len(h.X.Labels)
	if m.Lines = mostDown; len(h.Y.Labels)-h.Y.Knots > 1 {
		m.Lines = len(h.Y.Labels)
	}
	var veil, hatch []Point
	for i := range h.X.Labels {
		for j := range h.Y.Labels {
			x, y := float64(i), float64(j)
			if value, known := h.At(i, j); known {
				m.High = max(m.High, math.Abs(value))
			} else {
				veil = append(veil, Point{x, y}, Point{x + 1, y}, Point{x + 1, y + 1}, Point{x, y + 1}, Break)
				hatch = append(hatch, h.hatch(x, y)...)
			}
		}
	}
	series := h.bands(m.High)
	series = append(series, Series{Shape: Area, Class: "veil", Points: veil}, Series{Shape: Line, Class: "faint", Points: hatch})
	x, y := Axis{Max: float64(len(h.X.Labels))}, Axis{Max: float64(len(h.Y.Labels)), Reversed: true}
	for _, s := range series {
		if len(s.Points) > 0 {
			m.Paths = append(m.Paths, Path{Class: s.Class, Data: s.path(x, y), Shape: s.Shape})
		}
	}
	m.Low, m.Hatched = -m.High, len(veil) > 0
	m.Key = lists.Map(lists.UpTo(2*shades+1), func(i int) string { return shadeClass(i - shades) })
	return m
}

// hatch returns diagonals across one cell, which has more of them the larger it is.
func (h HeatMap) hatch(x, y float64) (lines []Point) {
	const fine = 14 // diagonals along a strip, at least
	across, down := math.Ceil(fine/float64(len(h.X.Labels))), math.Ceil(fine/float64(len(h.Y.Labels)))
	for k := 1 - down; k < across; k++ {
		from, to := max(k, 0), min(k+down, across)
		lines = append(lines, Point{x + from/across, y + (from-k)/down}, Point{x + to/across, y + (to-k)/down}, Break)
	}
	return lines
}

func shadeClass(shade int) string {
	if shade < 0 {
		return fmt.Sprintf("c1 shade%d", -shade)
	}
	return fmt.Sprintf("c0 shade%d", shade)
}

// bands returns the areas of each shade or a deeper one, so that the later ones lie on top.
func (h HeatMap) bands(limit float64) (bands []Series) {
	for _, sign := range []int{-1, 1} {
		grid := h.grid(-float64(sign))
		for shade := 1; shade <= shades; shade++ {
			from := limit * (float64(shade) - 0.5) / (shades + 0.5)
			bands = append(bands, Series{Shape: Area, Class: shadeClass(sign * shade), Points: grid.Below(-from)})
		}
	}
	return bands
}

// grid samples the values, times a factor.
func (h HeatMap) grid(factor float64) Grid {
	xs, ys := h.X.samples(), h.Y.samples()
	place := func(s sample) float64 { return s.place }
	g := Grid{X: lists.Map(xs, place), Y: lists.Map(ys, place)}
	for _, y := range ys {
		for _, x := range xs {
			g.Values = append(g.Values, factor*y.blend(func(j int) float64 {
				return x.blend(func(i int) float64 {
					value, _ := h.At(i, j)
					return value
				})
			}))
		}
	}
	return g
}

// A sample is a place on a strip, some share of the way from a slot to the next.
type sample struct {
	place, share float64
	slot         int
}

func (s sample) blend(at func(slot int) float64) float64 {
	if s.share == 0 {
		return at(s.slot)
	}
	return (1-s.share)*at(s.slot) + s.share*at(s.slot+1)
}

// samples puts a knot in the middle of its slot. Two samples share the place where a slot ends, which makes a sharp edge.
func (s Strip) samples() (samples []sample) {
	const fine = 32 // places along the knots, at least
	for slot := range s.Labels {
		start := float64(slot)
		if slot == 0 || slot >= s.Knots {
			samples = append(samples, sample{place: start, slot: slot})
		}
		if slot < s.Knots-1 {
			steps := 1 + fine/s.Knots
			for step := range steps {
				share := float64(step) / float64(steps)
				samples = append(samples, sample{start + 0.5 + share, share, slot})
			}
		} else {
			samples = append(samples, sample{place: start + 0.5, slot: slot}, sample{place: start + 1, slot: slot})
		}
	}
	return samples
}

// fitting returns how many labels as long as these fit across a phone, beside those down the side.
func (h HeatMap) fitting(labels []string) int {
	const widestSide = 12 // as the style sheet has it
	room := phoneWidth - 2 - min(longest(h.Y.Labels), widestSide)
	return max(room/(longest(labels)+1), 1)
}

func longest(labels []string) (characters int) {
	for _, label := range labels {
		characters = max(characters, len([]rune(label)))
	}
	return characters
}

// thinned keeps labels of knots that are a share of the strip apart, and as far from the other slots'.
func (s Strip) thinned(most int) Strip {
	stride, labels := (len(s.Labels)+most-1)/most, make([]string, len(s.Labels))
	for slot, label := range s.Labels {
		crowds := s.Knots < len(s.Labels) && s.Knots-slot < stride
		if slot >= s.Knots || slot%stride == 0 && !crowds {
			labels[slot] = label
		}
	}
	s.Labels = labels
	return s
}
