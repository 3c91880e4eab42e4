// Package conformal makes intervals for new targets from the errors of held-out rows (Lei and others, 2018).
//
// Each error is divided by the size that its row would be expected to have. A new row's, so scaled, is as likely to
// fall between any two of them as between any other two, whatever their law.
package conformal

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

const (
	// MostRows are enough for any level that is kept.
	MostRows = 5000
	// MostFeatures are the most that are searched for the errors' size.
	MostFeatures = 200
)

// A Model gives intervals at some levels. Its JSON is part of the model file.
type Model struct {
	Rows int `json:"rows"` // that were held out
	// At each of the Levels, an interval runs from the prediction plus Low times the Scale to the same with High.
	Levels []float64 `json:"levels"`
	Low    []float64 `json:"low"`
	High   []float64 `json:"high"`
	Scale  scale     `json:"scale"`
	// Zeros is the share of the targets that are 0, if those are many and none is below.
	Zeros *curve `json:"zeros,omitempty"`
}

// Learn returns nil if the rows are too few for any level.
func Learn(held Rows) *Model {
	// Each half's errors are scaled by what the other taught, since a scale flatters the rows that it learned from.
	halves := held.halve()
	m := &Model{Rows: len(halves[0].misses) + len(halves[1].misses)}
	if m.Rows < 3 {
		return nil
	}
	var scaled []entry
	var scores []float64
	for half, rows := range halves {
		s, misses := learnScale(halves[1-half]), slices.Clone(rows.misses)
		for _, c := range s {
			c.divide(misses, rows.cells(c.Feature))
		}
		for i, miss := range misses {
			scaled = append(scaled, entry{len(scores) + i, miss})
		}
		scores, m.Scale = append(scores, rows.scores...), append(m.Scale, s.root()...)
	}
	slices.SortFunc(scaled, byValue)
	m.Zeros = learnZeros(scores, slices.Concat(halves[0].targets, halves[1].targets))
	zeros := lists.Map(scaled[:m.Rows/2], func(e entry) float64 { return m.shareOfZeros(scores[e.row]) })
	for _, level := range levels() {
		// Of the n + 1 places that a new error may take, so many are left out at each end.
		out := int(tail(level)*float64(m.Rows+1) + 1e-9)
		if out == 0 {
			continue
		}
		// No target is below an interval that reaches down to zero, so as many more may be above.
		spared := floats.Count(func(share float64) bool { return share > tail(level) }, zeros[:out-1])
		m.Levels = append(m.Levels, level)
		m.Low, m.High = append(m.Low, rounded(scaled[out-1].value, -1)), append(m.High, rounded(scaled[m.Rows-out-spared].value, 1))
	}
	if m.Validate(MostFeatures) != nil { // as when the errors overflow
		return nil
	}
	return m
}

// tail is the share of the targets that may lie beyond each end.
func tail(level float64) float64 { return (1 - level) / 2 }

// learnZeros returns nil unless the targets pile up at zero, as claims do. A row's error is then most often minus its
// prediction, and intervals that left out the largest such errors would miss nearly every target of those rows.
func learnZeros(scores, targets []float64) *curve {
	const leastShare = 0.01
	isZero := lists.Map(targets, func(y float64) float64 { return float64(kernel.Bit(y == 0)) })
	if floats.Min(targets) != 0 || floats.Sum(isZero) <= max(leastShare*float64(len(targets)), 1) {
		return nil
	}
	return new(learnCurve(byScore, scores, isZero))
}

func (m *Model) shareOfZeros(score float64) float64 {
	if m.Zeros == nil {
		return 0
	}
	return math.Exp(m.Zeros.at(score))
}

func levels() []float64 {
	percents := lists.Map(lists.UpTo(50), func(i int) float64 { return float64(50+i) / 100 })
	return slices.Concat([]float64{0.1, 0.2, 0.25, 0.3, 0.4}, percents, []float64{0.995, 0.998, 0.999})
}

// rounded keeps five digits, and moves outwards by more than it drops, so that equal errors stay inside.
func rounded(v, outwards float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v+outwards*2e-4*math.Abs(v), 'e', 4, 64), 64)
	return short
}

// Level returns the place of the least level that is as high as the one wanted, and reports whether there is one.
func (m *Model) Level(wanted float64) (at int, ok bool) {
	at, _ = slices.BinarySearch(m.Levels, wanted-1e-12)
	return at, at < len(m.Levels)
}

// Intervals returns the two ends for each row of x, at the level in a place.
func (m *Model) Intervals(level int, p validate.Predictions, x matrix.Matrix) (low, high []float64) {
	scores := scoresOf(p)
	_, width := x.Dims()
	features := make([]float64, min(width, MostFeatures))
	for i, prediction := range p.WithValues().Values {
		if width <= MostFeatures {
			clear(features)
			x.Row(i, func(j int, value float64) { features[j] = value })
		}
		size := m.Scale.at(scores[i], features)
		low, high = append(low, prediction+m.Low[level]*size), append(high, prediction+m.High[level]*size)
		if m.shareOfZeros(scores[i]) > tail(m.Levels[level]) {
			low[i], high[i] = 0, max(high[i], 0)
		}
	}
	return low, high
}

// Validate checks a model that came from a file, for rows of so many features.
func (m *Model) Validate(features int) error {
	if features > MostFeatures {
		features = 0
	}
	n := len(m.Levels)
	if n == 0 || len(m.Low) != n || len(m.High) != n || !slices.IsSorted(m.Levels) || !finite(m.Low, m.High) ||
		m.Zeros != nil && !m.Zeros.valid(0) || slices.ContainsFunc(m.Scale, func(c curve) bool { return !c.valid(features) }) {
		return errors.New("its intervals do not fit together")
	}
	return nil
}

func finite(a, b []float64) bool { return !slices.ContainsFunc(slices.Concat(a, b), kernel.NotFinite) }
