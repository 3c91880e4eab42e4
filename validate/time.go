package validate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// times returns the rows' times, or else their numbers.
func (r Rows) times() []float64 {
	if r.Times != nil {
		return r.Times
	}
	return lists.Map(lists.UpTo(max(r.Count, 0)), func(row int) float64 { return float64(row) })
}

// byTime cuts the rows into k + 1 blocks in the order of their times, and predicts each but the first from all that
// precede it. The first block takes the remainder, and the rows of one time stay in one block. If there are too
// few times, each but the first makes a split.
func byTime(times []float64, k int) ([]Split, error) {
	if k < 1 || len(times) < 2 {
		return nil, fmt.Errorf("cannot make %d splits of %d rows in time order", k, len(times))
	}
	line, err := newTimeline(times)
	k = min(k, len(line.changes))
	if err == nil {
		err = checkSize(k, len(times))
	}
	if err != nil {
		return nil, err
	}
	block, splits := len(times)/(k+1), make([]Split, k)
	end, last := math.Inf(1), len(line.changes)
	for i := k - 1; i >= 0; i-- {
		last = min(max(line.nearest(len(times)-(k-i)*block), i), last-1) // no block may be empty
		start := line.sorted[line.changes[last]]
		splits[i], end = between(times, start, end), start
	}
	return splits, nil
}

// Latest holds out about the given share of the rows, and trains on all that came before them.
func (r Rows) Latest(share float64) (Split, error) {
	times := r.times()
	line, err := newTimeline(times)
	if err != nil {
		return Split{}, err
	}
	now := line.changes[line.nearest(len(times)-int(math.Round(share*float64(len(times)))))]
	return between(times, line.sorted[now], math.Inf(1)), nil
}

// between trains on the rows before start, and tests on those from there until end.
func between(times []float64, start, end float64) (s Split) {
	for row, time := range times {
		if time < start {
			s.Train = append(s.Train, row)
		} else if time < end {
			s.Test = append(s.Test, row)
		}
	}
	return s
}

// A timeline is the rows' times in order, and the places at which a later time begins.
type timeline struct {
	sorted  []float64
	changes []int
}

func newTimeline(times []float64) (line timeline, err error) {
	if row := slices.IndexFunc(times, kernel.NotFinite); row >= 0 {
		return line, fmt.Errorf("row %d has the time %v", row, times[row])
	}
	line.sorted = slices.Sorted(slices.Values(times))
	for at := 1; at < len(times); at++ {
		if line.sorted[at] > line.sorted[at-1] {
			line.changes = append(line.changes, at)
		}
	}
	if line.changes == nil {
		return line, errors.New("every row has the same time, so none comes later than another")
	}
	return line, nil
}

// nearest returns the number of the change that is nearest to a place.
func (line timeline) nearest(place int) int {
	next, _ := slices.BinarySearch(line.changes, place)
	if next == len(line.changes) || next > 0 && place-line.changes[next-1] <= line.changes[next]-place {
		return next - 1
	}
	return next
}
