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
func (f *Function) holdOut(ctx context.Context, all *subset, data linear.Data) (err error) {
	var places []int // in the data, of the rows that the loss has kept
	for i := 0; len(places) < len(all.rows); i++ {
		if data.Weights == nil || data.Weights[i] != 0 {
			places = append(places, i)
		}
	}
	isHeld, err := f.chooseHeld(data, places)
	if err != nil {
		return err
	}
	var train, held []int
	for i, out := range isHeld {
		if out {
			held = append(held, i)
		} else {
			train = append(train, i)
		}
	}
	switch f.train = all; {
	case held == nil && f.options.Holdout == 0 && f.options.Held == nil:
		return nil
	case held == nil || train == nil:
		return fmt.Errorf("holding out leaves %d rows to train on and %d to validate on", len(train), len(held))
	}
	if own := all.design.Own(held); len(own) > 0 {
		f.Held = kernel.Pick(places, own)
	}
	if f.train, err = all.normalized(ctx, train); err == nil {
		f.held, err = all.normalized(ctx, held)
	}
	return err
}

// chooseHeld marks the rows to hold out, among those of all the ranks.
func (f *Function) chooseHeld(data linear.Data, places []int) (isHeld []bool, err error) {
	o, labels := f.options, make([]int, len(places))
	if o.Held == nil {
		for i, place := range places {
			if o.Family.Classifies() {
				labels[i] = int(data.Y[place])
			}
		}
		classes := cluster.Concat(data.Ranks, labels)
		return drawHeld(f.random(2), classes, o.HeldShare(len(classes))), nil
	}
	rows, _ := data.X.Dims()
	for _, row := range o.Held {
		if i, counts := slices.BinarySearch(places, row); counts {
			labels[i] = 1
		} else if row < 0 || row >= rows {
			err = fmt.Errorf("row %d is to be held out, and there are %d rows", row, rows)
		}
	}
	for _, label := range cluster.Concat(data.Ranks, labels) {
		isHeld = append(isHeld, label == 1)
	}
	return isHeld, data.Ranks.Agree(err)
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

// normalized returns some of the rows, with weights that sum to one.
func (p *subset) normalized(ctx context.Context, terms []int) (*subset, error) {
	s := p.sample(terms)
	total, err := s.design.Sum(ctx, design.Sum{Size: 1, Add: func(first, end int, sum []float64) {
		for _, row := range s.rows[first:end] {
			sum[0] += p.loss.Weights[row]
		}
	}})
	if err != nil {
		return nil, err
	}
	s.factor = 1 / total[0]
	return s, nil
}

// Validate returns the objective at x on the held-out rows, without the weight decay. It is NaN if there are none.
func (f *Function) Validate(ctx context.Context, x []float64) (float64, error) {
	if f.held == nil {
		return math.NaN(), nil
	}
	return withoutDecay(ctx, f.held, f.held.layersAt(ctx, x))
}
