package validate

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Predicted returns each row's predicted class.
func (p Predictions) Predicted() []int {
	values, decide := p.decider()
	return lists.Map(slices.Collect(slices.Chunk(values, max(p.width(), 1))), decide)
}

// decider returns numbers for each row, and the function that takes one row's to its predicted class.
func (p Predictions) decider() (values []float64, decide func(row []float64) int) {
	if p.Threshold == 0 || p.width() != 2 {
		return p.ordered(), likeliest
	}
	return p.WithValues().Values, func(row []float64) int { return int(kernel.Bit(row[1] >= p.Threshold)) }
}

func (p Predictions) f1() float64 {
	if p.width() != 2 {
		return math.NaN()
	}
	var counts [2][2]float64
	values, decide := p.decider()
	for row, y := range p.Y {
		counts[int(y)][decide(values[2*row:][:2])] += p.weight(row)
	}
	if counts[0] == [2]float64{} || counts[1] == [2]float64{} {
		return math.NaN()
	}
	return 2 * counts[1][1] / (2*counts[1][1] + counts[0][1] + counts[1][0])
}

func (p Predictions) brier() float64 {
	if p.width() != 2 {
		return math.NaN()
	}
	return p.mean(p.WithValues().Values, func(v []float64, y float64) float64 { return v[1-int(y)] * v[1-int(y)] })
}

// BestThreshold returns the [Predictions.Threshold] that gives two classes their highest [F1]. It lies halfway between
// two rows' probabilities. It is NaN unless the rows have both classes.
func (p Predictions) BestThreshold() float64 {
	if p.width() != 2 {
		return math.NaN()
	}
	p = p.WithValues()
	p.Logs = nil // a threshold can tell apart only what the probabilities do
	r := p.rank(1, p.odds())
	members, others := r.descend(func(int, float64, float64) {})
	if members == 0 || others == 0 {
		return math.NaN()
	}
	var best, above, below float64
	r.descend(func(level int, hits, alarms float64) {
		if f1 := 2 * hits / (members + hits + alarms); f1 > best {
			best, above = f1, r.levels[level]
		}
	})
	for row := range p.Y {
		if probability := p.Values[2*row+1]; probability < above {
			below = max(below, probability)
		}
	}
	return max((above+below)/2, math.Nextafter(below, 1))
}
