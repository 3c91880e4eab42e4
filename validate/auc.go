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
	areas := make([]float64, p.width())
	kernel.Parallel(ctx, len(areas), func(class int) { areas[class] = p.rank(class, odds).auc() })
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

// A ranking places every row among those of one class, from the least likely up.
type ranking struct {
	levels  []float64 // the distinct odds of the class's rows
	tallies []tally   // one for each level, and one for the rows above the last
}

// A tally has the weights of the class's rows at a level, of the others there, and of those between it and the level before.
type tally struct{ members, tied, below float64 }

// rank sorts the class's rows alone.
func (p Predictions) rank(class int, odds func(row, class int) float64) (r ranking) {
	for row, y := range p.Y {
		if int(y) == class && p.weight(row) > 0 {
			r.levels = append(r.levels, odds(row, class))
		}
	}
	if r.levels == nil {
		return r
	}
	slices.Sort(r.levels)
	r.levels = slices.Compact(r.levels)
	r.tallies = make([]tally, len(r.levels)+1)
	for row, y := range p.Y {
		switch at, tied := slices.BinarySearch(r.levels, odds(row, class)); {
		case int(y) == class:
			r.tallies[at].members += p.weight(row)
		case tied:
			r.tallies[at].tied += p.weight(row)
		default:
			r.tallies[at].below += p.weight(row)
		}
	}
	return r
}

// auc is the chance that a row of the class outranks a row of another, ties counting half.
func (r ranking) auc() float64 {
	wins, members, others := 0.0, 0.0, 0.0
	for _, t := range r.tallies {
		wins += t.members * (others + t.below + t.tied/2)
		members, others = members+t.members, others+t.below+t.tied
	}
	return wins / (members * others)
}

// descend lowers a threshold from level to level, and gives visit the weights of the class's rows and of the others
// that it has reached. It returns those of all the rows.
func (r ranking) descend(visit func(level int, hits, alarms float64)) (members, others float64) {
	for level, t := range slices.Backward(r.tallies) {
		if members, others = members+t.members, others+t.tied; t.members > 0 {
			visit(level, members, others)
		}
		others += t.below
	}
	return members, others
}

func (r ranking) averagePrecision() float64 {
	sum := 0.0
	members, others := r.descend(func(level int, hits, alarms float64) { sum += r.tallies[level].members * hits / (hits + alarms) })
	if others == 0 {
		return math.NaN()
	}
	return sum / members
}
