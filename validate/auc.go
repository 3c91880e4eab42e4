package validate

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// auc leaves out the classes that no row has.
func (p Predictions) auc(ctx context.Context) float64 {
	odds := p.odds()
	if p.width() == 2 {
		return p.classAUC(1, odds)
	}
	areas := make([]float64, p.width())
	kernel.Parallel(ctx, len(areas), func(class int) { areas[class] = p.classAUC(class, odds) })
	sum, classes := 0.0, 0.0
	for _, area := range areas {
		if !math.IsNaN(area) {
			sum, classes = sum+area, classes+1
		}
	}
	return sum / classes
}

// odds returns a function that rises with a row's probability of a class. From Logs it is the
// log odds, which still tell rows apart when their probabilities have all rounded to 0 or 1.
func (p Predictions) odds() func(row, class int) float64 {
	width := p.width()
	switch {
	case p.Logs == nil:
		return func(row, class int) float64 { return p.Values[row*width+class] }
	case width == 2:
		return func(row, class int) float64 { return p.Logs[2*row+class] - p.Logs[2*row+1-class] }
	}
	odds, shares, logSum := make([]float64, len(p.Logs)), kernel.NewMat[float64](2, width), make([]float64, 2)
	for row := range p.Y {
		// The second row of shares leaves out the likeliest class, whose 1 − p alone could lose its digits.
		logs, top := p.Logs[row*width:][:width], likeliest(p.Logs[row*width:][:width])
		copy(shares.Row(0), logs)
		copy(shares.Row(1), logs)
		shares.Row(1)[top] = math.Inf(-1)
		kernel.Softmax(shares, logSum)
		for class, share := range shares.Row(0) {
			odds[row*width+class] = logs[class] - logSum[0] - math.Log1p(-share)
		}
		if odds[row*width+top] = logs[top] - logSum[1]; math.IsNaN(logSum[1]) { // no other class is possible
			odds[row*width+top] = math.Inf(1)
		}
	}
	return func(row, class int) float64 { return odds[row*width+class] }
}

// classAUC is the chance that a row of the class outranks a row of another, ties counting half.
// It sorts the class's rows alone, and finds the place of every row among them.
func (p Predictions) classAUC(class int, odds func(row, class int) float64) float64 {
	var levels []float64
	for row, y := range p.Y {
		if int(y) == class {
			levels = append(levels, odds(row, class))
		}
	}
	if levels == nil {
		return math.NaN()
	}
	slices.Sort(levels)
	levels = slices.Compact(levels)
	type tally struct{ members, tied, below float64 } // weights, at a level or between it and the one before
	tallies := make([]tally, len(levels)+1)
	for row, y := range p.Y {
		switch at, tied := slices.BinarySearch(levels, odds(row, class)); {
		case int(y) == class:
			tallies[at].members += p.weight(row)
		case tied:
			tallies[at].tied += p.weight(row)
		default:
			tallies[at].below += p.weight(row)
		}
	}
	wins, members, others := 0.0, 0.0, 0.0
	for _, t := range tallies {
		wins += t.members * (others + t.below + t.tied/2)
		members, others = members+t.members, others+t.below+t.tied
	}
	return wins / (members * others)
}
