package linear

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A loss is the part of a model that differs between families. It works on a
// batch of rows at a time, and weights all that it returns.
//
// What it needs to know of a row to give its curvature is the row's state: a
// number for each output, which evaluate records.
type loss interface {
	// baseline describes the model that has an intercept alone.
	baseline() baseline
	// observed returns the rows' targets.
	observed() []float64
	// evaluate replaces the scores by the loss's slopes and returns the summed loss.
	evaluate(b design.Batch, state design.Mat) float64
	// bend replaces changes u in the scores by the changes ℓ″u in the slopes. It
	// returns how many of the fitted means that takes more than halfway to
	// their limit, a probability or rate of zero.
	bend(b design.Batch, state design.Mat) (overshoots int)
	// curvature sets the scores to the diagonal of ℓ″.
	curvature(b design.Batch, state design.Mat)
	// flatten replaces the state by one whose curvature is zero where a fitted
	// mean is below certain and the row agrees, and of size one elsewhere. It
	// returns the number of zeros.
	flatten(b design.Batch, state design.Mat, certain float64) int
}

// A baseline gives a fit its start and its sense of scale. With offsets it is approximate.
type baseline struct {
	intercept []float64 // one for each output
	loss      float64
	curvature float64 // the mean diagonal of ℓ″
	// saturates says that the curvature is never more than the loss.
	saturates bool
	// kinked says that a row's curvature is all or nothing, by which side of a kink it is on.
	kinked bool
	// size is the magnitude of the terms that the loss is made of, so that
	// epsilon times it is as good as no loss at all.
	size float64
	// center was taken off the targets, and belongs to the intercept.
	center float64
}

// targets is what every loss knows of the rows.
type targets struct {
	y, weights, offsets []float64
	ranks               *cluster.Group
}

func (t *targets) observed() []float64 { return t.y }

func newLoss(d Data, o Options) (loss, error) {
	t := targets{d.Y, d.Weights, d.Offsets, d.Ranks}
	switch o.Family {
	case Logistic:
		return newLogistic(t)
	case Softmax:
		return newSoftmax(t)
	case LeastSquares:
		return newSquares(t, !o.NoIntercept)
	case Poisson:
		return newPoisson(t)
	case Huber:
		return newHuber(t, !o.NoIntercept, o.Delta)
	case SVM:
		return newHinge(t)
	}
	return nil, unknownFamily(o.Family)
}

func unknownFamily(family Family) error {
	return fmt.Errorf("there is no model %q; there are %v", family, Families())
}

func (t *targets) of(b design.Batch) (y, weights []float64) {
	return t.y[b.First:b.End], t.weights[b.First:b.End]
}

func (t *targets) offset(row int) float64 {
	if t.offsets == nil {
		return 0
	}
	return t.offsets[row]
}

// scores returns a single output's scores, with their offsets added.
func (t *targets) scores(b design.Batch) []float64 {
	if t.offsets != nil {
		kernel.Axpy(1, t.offsets[b.First:b.End], b.Z.Data)
	}
	return b.Z.Data
}

// mean is exact if the values are all the same, and zero if there are none.
func (t *targets) mean(values []float64) float64 {
	if values == nil {
		return 0
	}
	first, sum := 0.0, 0.0
	if heaviest := t.ranks.ArgMax(t.weights); heaviest >= 0 {
		first = values[heaviest]
	}
	first = t.ranks.Total(first)
	for i, v := range values {
		sum += t.weights[i] * (v - first)
	}
	return first + t.ranks.Total(sum)
}

// classes returns each class's share of the weight, and the baseline's loss and curvature.
func (t *targets) classes(count int) ([]float64, baseline, error) {
	shares := make([]float64, count)
	for i, y := range t.y {
		shares[int(y)] += t.weights[i]
	}
	t.ranks.Sum(shares)
	var base baseline
	for class, share := range shares {
		if share == 0 {
			return nil, base, fmt.Errorf("class %d has no rows, so its intercept has no best value", class)
		}
		base.loss -= share * math.Log(share)
		base.curvature += share * (1 - share) / float64(count)
	}
	base.size, base.saturates = base.loss, true
	return shares, base, nil
}
