// Package effect describes a linear model as a reader thinks of it: by what each column, or pair of columns, adds to the score.
//
// The score is the prediction before its link: the prediction itself, its logarithm, or the log odds. A model has
// one output, or under softmax one for each class. Every effect is centred, so that its mean over the training rows is zero.
package effect

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// An Effect is what one term of a model adds to the score.
type Effect struct {
	// Name is a column's, a formula, a cycle such as "hour(when)", or a pair such as "age × sex". No two are the same.
	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Columns []string `json:"columns"`
	// Importance is the standard deviation of the effect over the training rows. Several outputs give their root mean square.
	Importance float64 `json:"importance"`

	// Axes has two for a pair, and otherwise one. The lists below have a number for each place on them,
	// and the last axis runs fastest.
	Axes []Axis `json:"axes"`
	// Values has a list for each output. Between two points the effect is straight.
	Values [][]float64 `json:"values"`
	// Band is like Values, with a curve's standard deviation if the other terms are taken as known. It may be nil.
	Band [][]float64 `json:"band,omitempty"`
	// Shares has the share of the training rows at each place. A row between two points is split between them. It may be nil.
	Shares []float64 `json:"shares,omitempty"`
}

// A Kind is a kind of effect.
type Kind string

// The kinds.
const (
	Line    Kind = "line"    // of a number, with any codes for unknown and its missing cells as labels
	Curve   Kind = "curve"   // like a line, but it bends
	Codes   Kind = "codes"   // of whole numbers that act as levels, which are the labels
	Levels  Kind = "levels"  // of a category
	Cycle   Kind = "cycle"   // of a date's time of day, weekday or season
	Pair    Kind = "pair"    // what two columns add beyond their own effects
	Words   Kind = "words"   // of a text. The labels are the strongest words, and the values their coefficients.
	Formula Kind = "formula" // that was added. With a category in it, the labels are levels and the values coefficients.
)

// An Axis has places: first its points, and then its labels.
type Axis struct {
	Name string `json:"name"`
	// Unit is "date" for days since 1970, "hour" for the time of day, "season" for days into the year,
	// or else the column's own unit.
	Unit   string    `json:"unit,omitempty"`
	Points []float64 `json:"points,omitempty"` // in increasing order
	Labels []string  `json:"labels,omitempty"`
}

// Missing is the label of a missing cell.
const Missing = "(missing)"

// Len returns the number of places.
func (a Axis) Len() int { return len(a.Points) + len(a.Labels) }

// Label names a place.
func (a Axis) Label(place int) string {
	if place < len(a.Points) {
		return a.Format(a.Points[place])
	}
	return a.Labels[place-len(a.Points)]
}

// Format writes a point briefly, in the axis's unit.
func (a Axis) Format(point float64) string {
	const day, mostDays = 24 * 60 * 60, 2e6
	switch size := math.Abs(point); {
	case a.Unit == "date" && size < mostDays:
		return time.Unix(int64(point*day), 0).UTC().Format(time.DateOnly)
	case a.Unit == "season":
		return time.Unix(int64(min(point, 364)*day), 0).UTC().Format("2 Jan")
	case a.Unit == "hour":
		minutes := int(math.Round(60 * point))
		return fmt.Sprintf("%02d:%02d", minutes/60, minutes%60)
	case a.Unit == "%":
		return Axis{}.Format(100*point) + "%"
	case size >= 1e3 && size < 1e15:
		return strconv.FormatFloat(point, 'f', 0, 64)
	default:
		return strconv.FormatFloat(point, 'g', 4, 64)
	}
}

// An Explanation splits the scores of some rows. For each output and row, its parts add up to the score.
type Explanation struct {
	// Base has, for each output, the score of a row whose effects are all zero.
	Base []float64
	// Effects are in the order of their importance.
	Effects []Contribution
	// Offset has each row's, and is nil if the model has none.
	Offset []float64
	// Ceiling has what the model's ceiling adds to each row, which is zero or less. It is nil if the model has none.
	Ceiling []float64
}

// A Contribution is one effect on some rows.
type Contribution struct {
	Name   string
	Values [][]float64 // for each output, a value for each row
}
