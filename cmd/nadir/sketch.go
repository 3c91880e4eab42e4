package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/effect"
)

// A sketch is a curve where most of the rows are, to be put in a few characters or words.
type sketch struct {
	axis effect.Axis
	x, y []float64
}

// newSketch takes an effect at two points or more. It leaves out a long tail of few rows, which would squeeze the rest.
func newSketch(axis effect.Axis, values, shares []float64) sketch {
	const tail, fewest = 0.005, 3
	from, to := 0, len(axis.Points)
	for shares != nil && to-from > fewest && floats.Sum(shares[to-1:len(axis.Points)]) < tail {
		to--
	}
	for shares != nil && to-from > fewest && floats.Sum(shares[:from+1]) < tail {
		from++
	}
	return sketch{axis, axis.Points[from:to], values[from:to]}
}

func (s sketch) span() string { return s.label(0) + " to " + s.label(len(s.x)-1) }

func (s sketch) label(point int) string { return s.axis.Format(s.x[point]) }

// along returns how far a point is from the first to the last.
func (s sketch) along(point int) float64 { return (s.x[point] - s.x[0]) / (s.x[len(s.x)-1] - s.x[0]) }

// plot draws the curve in block characters, from its lowest value to its highest.
func (s sketch) plot() string {
	const width = 24
	heights := floats.Span(make([]float64, width), s.x[0], s.x[len(s.x)-1])
	for at, x := range heights {
		above, _ := slices.BinarySearch(s.x, x)
		above = min(max(above, 1), len(s.x)-1)
		share := (x - s.x[above-1]) / (s.x[above] - s.x[above-1])
		heights[at] = (1-share)*s.y[above-1] + share*s.y[above]
	}
	blocks, plot := []rune("▁▂▃▄▅▆▇█"), make([]rune, width)
	low, high := floats.Min(heights), floats.Max(heights)
	for at, height := range heights {
		plot[at] = blocks[0]
		if share := (height - low) / (high - low); share > 0 && share <= 1 {
			plot[at] = blocks[int(math.Round(share*float64(len(blocks)-1)))]
		}
	}
	return string(plot)
}

// slope describes a straight line.
func (s sketch) slope() string {
	last, unit := len(s.x)-1, "unit"
	slope := (s.y[last] - s.y[0]) / (s.x[last] - s.x[0])
	if s.axis.Unit == "date" {
		unit = "day"
	}
	return fmt.Sprintf("%s by %s per %s", direction(slope), threeDigits(math.Abs(slope)), unit)
}

func direction(change float64) string {
	if change < 0 {
		return "falls"
	}
	return "rises"
}

// trend describes a curve by its turns.
func (s sketch) trend() string {
	turns, last := s.turns(), len(s.y)-1
	switch {
	case len(turns) > 1:
		return fmt.Sprintf("highest near %s, lowest near %s", s.label(floats.MaxIdx(s.y)), s.label(floats.MinIdx(s.y)))
	case len(turns) == 1 && s.y[turns[0]] > s.y[0]:
		return "peaks near " + s.label(turns[0])
	case len(turns) == 1:
		return "dips near " + s.label(turns[0])
	}
	const slight = 0.1
	change := s.y[last] - s.y[0]
	starts := slices.IndexFunc(s.y, func(y float64) bool { return (y-s.y[0])/change > slight }) - 1
	ends := slices.IndexFunc(s.y, func(y float64) bool { return (y-s.y[0])/change > 1-slight })
	switch flatBefore, flatAfter := starts > 0 && s.along(starts) > 0.3, ends > 0 && s.along(ends) < 0.6; {
	case change == 0:
		return "is level"
	case flatBefore && flatAfter:
		return fmt.Sprintf("%s between %s and %s", direction(change), s.label(starts), s.label(ends))
	case flatBefore:
		return fmt.Sprintf("is level, then %s from %s", direction(change), s.label(starts))
	case flatAfter:
		return fmt.Sprintf("%s, and levels off near %s", direction(change), s.label(ends))
	default:
		return direction(change)
	}
}

// turns returns the points at which the curve turns back by a good part of its height.
func (s sketch) turns() (turns []int) {
	const goodPart = 0.25
	enough := goodPart * (floats.Max(s.y) - floats.Min(s.y))
	highest, lowest, way := 0, 0, 0 // since the last turn
	for at, y := range s.y {
		if y > s.y[highest] {
			highest = at
		}
		if y < s.y[lowest] {
			lowest = at
		}
		switch {
		case way >= 0 && s.y[highest]-y > enough:
			if way > 0 {
				turns = append(turns, highest)
			}
			way, lowest = -1, at
		case way <= 0 && y-s.y[lowest] > enough:
			if way < 0 {
				turns = append(turns, lowest)
			}
			way, highest = 1, at
		}
	}
	return turns
}
