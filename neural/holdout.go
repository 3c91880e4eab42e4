package neural

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
)

// Below fewRows, a held-out tenth is so small that its noise would decide when training stops.
const fewRows = 100

// HeldShare is the share of so many rows that [Fit] holds out, unless Held lists them.
func (o Options) HeldShare(rows int) float64 {
	if o.Holdout == 0 && !o.AllRows && rows >= fewRows && o.stochastic() {
		return DefaultHoldout
	}
	return o.Holdout
}

// stochastic reports whether the solver is Adam or SGD, which do not converge, and so need early stopping.
func (o Options) stochastic() bool {
	return slices.Contains([]linear.Solver{"", linear.Auto, linear.Adam, linear.SGD}, o.Solver)
}

// L2For is a weight decay for so many rows. It is [DefaultL2] unless they are too
// few to stop early by, when nothing else keeps a network from overfitting.
func L2For(family linear.Family, rows int) float64 {
	if rows >= fewRows || Reconstructs(family) {
		return DefaultL2
	}
	return 3 / float64(max(rows, 1))
}

// holdOut divides the rows between training and validation.
func (f *Function) holdOut(ctx context.Context, all *subset, data linear.Data) error {
	rows, _ := data.X.Dims()
	// These are the places in the data of the rows that the loss has kept.
	places := lists.Filter(lists.UpTo(rows), func(i int) bool { return data.Weights == nil || data.Weights[i] != 0 })
	isHeld, err := f.chooseHeld(data, rows, places)
	held := lists.Filter(lists.UpTo(len(isHeld)), func(i int) bool { return isHeld[i] })
	train := lists.Filter(lists.UpTo(len(isHeld)), func(i int) bool { return !isHeld[i] })
	switch f.train = all; {
	case err != nil || len(held) == 0 && f.options.Holdout == 0 && f.options.Held == nil:
		return err
	case len(held) == 0 || len(train) == 0:
		return fmt.Errorf("holding out leaves %d rows to train on and %d to validate on", len(train), len(held))
	}
	f.Held = append(f.Held, kernel.Pick(places, all.design.Own(held))...)
	f.train, f.held = all.normalized(ctx, train), all.normalized(ctx, held)
	return nil
}

// chooseHeld marks the rows to hold out, among those of all the ranks.
func (f *Function) chooseHeld(data linear.Data, rows int, places []int) (isHeld []bool, err error) {
	o, labels := f.options, make([]int, len(places))
	if o.Held == nil {
		if o.Family.Classifies() {
			labels = lists.Map(places, func(i int) int { return int(data.Y[i]) })
		}
		classes := cluster.Concat(data.Ranks, labels)
		return drawHeld(f.random(2), classes, o.HeldShare(len(classes))), nil
	}
	for _, row := range o.Held {
		if i, counts := slices.BinarySearch(places, row); counts {
			labels[i] = 1
		} else if row < 0 || row >= rows {
			err = fmt.Errorf("row %d is to be held out, and there are %d rows", row, rows)
		}
	}
	return lists.Map(cluster.Concat(data.Ranks, labels), func(label int) bool { return label == 1 }), data.Ranks.Agree(err)
}

// drawHeld takes each class's share, rounded down, so that no class leaves the training rows.
func drawHeld(random *rand.Rand, classes []int, share float64) []bool {
	seen, isHeld := map[int]float64{}, make([]bool, len(classes))
	for _, i := range random.Perm(len(classes)) {
		before := seen[classes[i]]
		seen[classes[i]]++
		isHeld[i] = math.Floor((before+1)*share) > math.Floor(before*share)
	}
	return isHeld
}

// normalized returns some of the rows, with weights that sum to one unless ctx ends.
func (p *subset) normalized(ctx context.Context, terms []int) *subset {
	s := p.sample(terms)
	total, _ := s.design.Sum(ctx, design.Sum{Size: 1, Add: func(first, end int, sum []float64) {
		for _, row := range s.rows[first:end] {
			sum[0] += p.loss.Weights[row]
		}
	}})
	s.factor = 1 / total[0]
	return s
}

// Validate returns the objective at x on the held-out rows, without the weight decay. It is NaN if there are none.
func (f *Function) Validate(ctx context.Context, x []float64) (float64, error) {
	if f.held == nil {
		return math.NaN(), nil
	}
	return withoutDecay(ctx, f.held, f.held.layersAt(ctx, x)), ctx.Err()
}
