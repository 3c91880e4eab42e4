package additive

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// An Axis places a cell of one column among some slots: first its knots, then its values, and last the slot for
// a missing cell. A cell between two knots is shared by them, and one beyond the knots goes to the nearest.
type Axis struct {
	Input
	Cycle Cycle `json:"cycle,omitempty"`
	// Knots and Values are in increasing order. A cell that is one of the values has that slot alone.
	Knots   []float64 `json:"knots,omitempty"`
	Values  []float64 `json:"values,omitempty"`
	Missing bool      `json:"missing,omitempty"`

	steps []float64 // of its prior, during a fit; see [walk]
}

// An Input is one column, as the features from Feature on hold it.
type Input struct {
	Feature int `json:"feature"`
	// Levels is zero for a number. For a category it counts the indicators, and a cell is the place of the one that is 1.
	Levels int `json:"levels,omitempty"`
}

// A Cycle is a part of a date, which is given in days since 1970.
type Cycle string

// The cycles. Without one, an axis takes the cell as it is.
const (
	Hour    Cycle = "hour"    // from 0 to 24
	Weekday Cycle = "weekday" // from 0 for Monday to 6
	Season  Cycle = "season"  // days into the year, from 0 to [Year]
)

// Year is the mean length of the Gregorian year, in days.
const Year = 365.2425

// Of returns the part of a date.
func (c Cycle) Of(days float64) float64 {
	switch c {
	case Hour:
		return 24 * (days - math.Floor(days))
	case Weekday:
		return modulo(math.Floor(days)+3, 7)
	case Season:
		return modulo(days, Year)
	default:
		return days
	}
}

func modulo(x, period float64) float64 { return x - period*math.Floor(x/period) }

// Slots returns the number of slots.
func (a *Axis) Slots() int { return len(a.Knots) + len(a.Values) + int(kernel.Bit(a.Missing)) }

// A place is a cell's weights in one slot and the next. Both are zero if the cell has no slot.
type place struct {
	slot       int
	this, next float64
}

func (a *Axis) place(cell float64) place {
	if math.IsNaN(cell) {
		if a.Missing {
			return place{slot: a.Slots() - 1, this: 1}
		}
		return place{}
	}
	cell = a.Cycle.Of(cell)
	if at := countBelow(a.Values, cell); at < len(a.Values) && a.Values[at] == cell {
		return place{slot: len(a.Knots) + at, this: 1}
	}
	switch above := countBelow(a.Knots, cell); {
	case len(a.Knots) == 0:
		return place{}
	case above == 0:
		return place{this: 1}
	case above == len(a.Knots):
		return place{slot: above - 1, this: 1}
	default:
		share := (cell - a.Knots[above-1]) / (a.Knots[above] - a.Knots[above-1])
		return place{above - 1, 1 - share, share}
	}
}

// countBelow is a binary search with no branch for the processor to guess.
func countBelow(sorted []float64, x float64) int {
	if len(sorted) == 0 {
		return 0
	}
	first := 0
	for n := len(sorted); n > 1; n -= n / 2 {
		first += n / 2 * int(kernel.Bit(sorted[first+n/2-1] < x))
	}
	return first + int(kernel.Bit(sorted[first] < x))
}

func (a *Axis) validate(features int) error {
	increasing := func(list []float64) bool {
		return slices.IsSorted(list) && len(slices.Compact(slices.Clone(list))) == len(list)
	}
	switch {
	case a.Feature < 0 || a.Levels < 0 || a.Feature >= features || a.Levels > features-a.Feature:
		return fmt.Errorf("an axis has no feature %d", a.Feature)
	case !slices.Contains([]Cycle{"", Hour, Weekday, Season}, a.Cycle):
		return fmt.Errorf("there is no cycle %q", a.Cycle)
	case a.Slots() == 0 || !increasing(a.Knots) || !increasing(a.Values):
		return errors.New("an axis has no slots, or they are out of order")
	}
	return nil
}
