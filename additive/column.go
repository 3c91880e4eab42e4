package additive

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A Column says what some features are, and so which terms they may have.
type Column struct {
	Input
	Kind      Kind
	Direction Direction
}

// A Kind is a kind of column.
type Kind int

// The kinds. Words take Levels features, as a category does.
const (
	Number    Kind = iota // a line, a curve, levels if it holds codes, and pairs
	Date                  // as a number, and its cycles
	Category              // levels and pairs
	Straight              // a number that gets a line and nothing more
	Indicator             // as Straight, but it is 0 or 1, and so needs no [Range]
	Words                 // a coefficient for each feature
)

// A Direction holds the prediction monotone in a number, which then joins no pair.
type Direction string

// The directions.
const (
	Free Direction = ""
	Up   Direction = "up"
	Down Direction = "down"
)

func (d Direction) sign() float64 {
	if d == Down {
		return -1
	}
	return 1
}

// A profile is what the training rows show of a column, or of one cycle of a date.
type profile struct {
	Column
	index    int // among the columns
	cycle    Cycle
	missing  bool
	codes    []float64 // far values that are repeated, and so stand for something other than an amount
	sorted   []float64 // the other cells, less any wild ones
	distinct []float64
	counts   []int     // of each distinct value
	wild     []float64 // far values that are not codes

	axes map[int]*Axis // by their size, so that terms share them
}

func newProfile(c Column, index int, cycle Cycle, cells []float64) *profile {
	p := &profile{Column: c, index: index, cycle: cycle, sorted: make([]float64, 0, len(cells)), axes: map[int]*Axis{}}
	for _, cell := range cells {
		if math.IsNaN(cell) {
			p.missing = true
		} else {
			p.sorted = append(p.sorted, cycle.Of(cell))
		}
	}
	slices.Sort(p.sorted)
	for i, cell := range p.sorted {
		if i == 0 || cell != p.sorted[i-1] {
			p.distinct, p.counts = append(p.distinct, cell), append(p.counts, 0)
		}
		p.counts[len(p.counts)-1]++
	}
	if cycle == "" && (c.Kind == Number || c.Kind == Date) {
		p.setFarValuesAside()
	}
	return p
}

// setFarValuesAside finds the few values at either end that lie beyond a gap much wider than the range of the rest.
func (p *profile) setFarValuesAside() {
	const mostFar, widerBy, fewestRepeats = 10, 5, 3
	n := len(p.distinct)
	ends := min(mostFar, n/4)
	if ends == 0 {
		return
	}
	low, high := ends, n-1-ends
	for grew := true; grew; {
		reach := widerBy * (p.distinct[high] - p.distinct[low])
		before := high - low
		if low > 0 && p.distinct[low]-p.distinct[low-1] <= reach {
			low--
		}
		if high < n-1 && p.distinct[high+1]-p.distinct[high] <= reach {
			high++
		}
		grew = high-low > before
	}
	for k, value := range p.distinct {
		switch {
		case k >= low && k <= high:
		case p.counts[k] >= fewestRepeats && p.Direction == Free:
			p.codes = append(p.codes, value)
		default:
			p.wild = append(p.wild, value)
		}
	}
	p.distinct, p.counts = p.distinct[low:high+1], p.counts[low:high+1]
	p.sorted = slices.DeleteFunc(p.sorted, func(cell float64) bool { return cell < p.distinct[0] || cell > p.distinct[high-low] })
}

func (p *profile) isStraight() bool { return p.Kind == Straight || p.Kind == Indicator }

func (p *profile) hasLevels() bool { return p.Kind == Category || p.cycle == Weekday }

// values counts the distinct cells.
func (p *profile) values() int { return len(p.distinct) + len(p.codes) + int(kernel.Bit(p.missing)) }

// mayHoldCodes reports whether the cells are whole numbers that repeat, as a store's or a day's would.
func (p *profile) mayHoldCodes() bool {
	const fewest, most, rowsEach = 12, 5000, 10
	fractional := slices.ContainsFunc(p.distinct, func(v float64) bool { return v != math.Trunc(v) })
	return (p.Kind == Number || p.Kind == Date && p.cycle == "") && p.Direction == Free && !fractional &&
		len(p.distinct) > fewest && len(p.distinct) <= min(most, len(p.sorted)/rowsEach)
}

// axis returns an axis of at most so many knots, or three times as many levels.
func (p *profile) axis(knots int) *Axis {
	if p.hasLevels() {
		knots *= 3
	}
	knots = min(knots, len(p.distinct))
	if p.axes[knots] == nil && p.hasLevels() {
		p.axes[knots] = p.levels(knots)
	} else if p.axes[knots] == nil {
		at := p.knots(knots)
		p.axes[knots] = &Axis{Input: p.Input, Cycle: p.cycle, Knots: at, Values: p.codes, Missing: p.missing, steps: stepsOver(at, p.sorted)}
	}
	return p.axes[knots]
}

// levels returns an axis for so many of the commonest values.
func (p *profile) levels(most int) *Axis {
	order := lists.UpTo(len(p.distinct))
	slices.SortStableFunc(order, func(a, b int) int { return p.counts[b] - p.counts[a] })
	values := kernel.Pick(p.distinct, order[:most])
	slices.Sort(values)
	return &Axis{Input: p.Input, Cycle: p.cycle, Values: values}
}

// knots takes half from the rows' quantiles and half from the distinct values', which serves a column of mostly zeros.
// Those lie closer towards the ends, where the rows' quantiles are far apart.
func (p *profile) knots(most int) []float64 {
	if len(p.distinct) <= most {
		return p.distinct
	}
	half, knots := float64(most/2), []float64{p.sorted[0]}
	for k := 1.0; k <= half; k++ {
		chebyshev := (1 - math.Cos(math.Pi*(k-0.5)/half)) / 2
		knots = append(knots, quantile(p.sorted, k/half), quantile(p.distinct, chebyshev))
	}
	slices.Sort(knots)
	return slices.Compact(knots)
}

func quantile(sorted []float64, share float64) float64 {
	return sorted[int(math.Round(share*float64(len(sorted)-1)))]
}

// line returns the column's line. It is measured within fences that leave out the most extreme cells.
func (p *profile) line() *line {
	const manyValues, tail = 50, 0.002
	const tailSpans = 10 // since the next record of a long tail may be many times the last
	low, high := p.distinct[0], p.distinct[len(p.distinct)-1]
	if a, b := quantile(p.sorted, tail), quantile(p.sorted, 1-tail); len(p.distinct) > manyValues && a < b {
		low, high = a, b
	}
	sum, squares := 0.0, 0.0 // in units of the range, so that none overflows
	for _, cell := range p.sorted {
		share := (min(max(cell, low), high) - low) / (high - low)
		sum, squares = sum+share, squares+share*share
	}
	mean, reach := sum/float64(len(p.sorted)), high-low
	l := &line{
		Range:  Range{Feature: p.Feature, Low: low - reach, High: high + reach, Codes: p.codes},
		center: low + mean*reach, scale: p.Direction.sign() / reach / math.Sqrt(squares/float64(len(p.sorted))-mean*mean),
	}
	ends := append([]float64{p.distinct[0], p.distinct[len(p.distinct)-1]}, p.wild...)
	least, most := slices.Min(ends), slices.Max(ends)
	beyond := func(spans float64) *line {
		wide := *l
		wide.Low, wide.High = max(least-spans*(most-least), -math.MaxFloat64), min(most+spans*(most-least), math.MaxFloat64)
		return &wide
	}
	switch {
	case p.Kind == Indicator:
		l.Low, l.High = 0, 1
	case p.Kind == Straight: // no curve can make up for a cell that is limited
		return beyond(1)
	case p.Kind == Number && (least < l.Low || most > l.High):
		l.wider = beyond(tailSpans)
	case p.Kind == Date && reach < Year: // what looks like a trend may be part of a season
		l.Low, l.High = p.distinct[0], p.distinct[len(p.distinct)-1]
	}
	return l
}

// cyclesOf returns the cycles that some dates go through often enough to learn from.
func cyclesOf(dates *profile) (cycles []Cycle) {
	if len(dates.distinct) < 2 || dates.Kind != Date || dates.Direction != Free {
		return nil
	}
	span := dates.distinct[len(dates.distinct)-1] - dates.distinct[0]
	for cycle, period := range map[Cycle]float64{Hour: 1, Weekday: 7, Season: Year} {
		if span > 1.25*period {
			cycles = append(cycles, cycle)
		}
	}
	slices.Sort(cycles)
	return cycles
}
