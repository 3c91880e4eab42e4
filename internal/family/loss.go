package family

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A Loss is a family's loss on some rows. It works on a batch of them at a time, and weights all that it returns.
//
// What it needs to know of a row to give its curvature is the row's state: a
// number for each output, which Evaluate records.
type Loss interface {
	// Rows returns the targets as the loss holds them, which may be less their offsets and the baseline's Center.
	Rows() *Targets
	Baseline() Baseline
	// Calibrate learns any parameter that was not given. It comes before the first fit, and may change the baseline.
	Calibrate(Pilot) error
	// Evaluate replaces the scores by the loss's slopes and returns the summed loss.
	Evaluate(b design.Batch, state design.Mat) float64
	// HessianTimes replaces changes u in the scores by the changes ℓ″u in the slopes. It
	// returns how many of the fitted means that takes more than halfway to
	// their limit, a probability or rate of zero.
	HessianTimes(b design.Batch, state design.Mat) (overshoots int)
	// Curvature sets the scores to the diagonal of ℓ″.
	Curvature(b design.Batch, state design.Mat)
	// Flatten replaces the state by one whose curvature is zero where a fitted
	// mean is below certain and the row agrees, and of size one elsewhere. It
	// returns the number of zeros.
	Flatten(b design.Batch, state design.Mat, certain float64) int
	// DualStep returns a step for one goroutine's use.
	DualStep() DualStep
}

// A Baseline describes the model that has an intercept alone. It gives a fit its
// start and its sense of scale. With offsets it is approximate.
type Baseline struct {
	Intercept []float64 // one for each output
	Loss      float64
	Curvature float64 // the mean diagonal of ℓ″
	// Saturates says that the curvature is never more than the loss.
	Saturates bool
	// Kinked says that a row's curvature is all or nothing, by which side of a kink it is on.
	Kinked bool
	// Quadratic says that the curvature is one at any score.
	Quadratic bool
	// Size is the magnitude of the terms that the loss is made of, so that
	// epsilon times it is as good as no loss at all.
	Size float64
	// Center was taken off the targets, and belongs to the intercept.
	Center float64
	// Delta is the residual beyond which the loss is straight, or zero if there is none.
	Delta float64
}

// A Pilot makes the rough fits from which a loss learns a parameter.
type Pilot struct {
	Rows         int     // on all the ranks
	Coefficients float64 // how many are fitted
	// Uniform returns a number from 0 to 1 for one of this rank's rows, whichever way the rows are shared.
	Uniform func(row int) float64
	// Fit minimises a loss on the same rows under a ridge, and returns the state at the optimum.
	Fit func(l Loss, ridge, tol float64) (state []float64, err error)
}

const epsilon = 0x1p-52

// leastSpread is the least size of a residual whose square keeps its digits.
const leastSpread = 1e-140

var errNoSpread = errors.New("the targets vary so little that their squares vanish; use a smaller unit")

// Targets is what every loss knows of the rows.
type Targets struct {
	Y       []float64
	Weights []float64 // above zero, and summing to one over all the ranks
	Offsets []float64 // nil for none
	Ranks   *cluster.Group
}

// common is the part of a loss that most families share.
type common struct {
	Targets
	base Baseline
}

func (c *common) Rows() *Targets     { return &c.Targets }
func (c *common) Baseline() Baseline { return c.base }

// Calibrate has nothing to learn.
func (c *common) Calibrate(Pilot) error { return nil }

// Flatten finds no separation: a loss that reaches zero always has a minimum.
func (c *common) Flatten(design.Batch, design.Mat, float64) int { return 0 }

// Of returns a batch's targets and weights.
func (t *Targets) Of(b design.Batch) (y, weights []float64) {
	return t.Y[b.First:b.End], t.Weights[b.First:b.End]
}

func (t *Targets) offset(row int) float64 {
	if t.Offsets == nil {
		return 0
	}
	return t.Offsets[row]
}

// scores returns a single output's scores, with their offsets added.
func (t *Targets) scores(b design.Batch) []float64 {
	if t.Offsets != nil {
		kernel.Axpy(1, t.Offsets[b.First:b.End], b.Z.Data)
	}
	return b.Z.Data
}

// lessOffsets returns a copy with the offsets taken off the targets, for a loss of the residual alone.
func (t Targets) lessOffsets() Targets {
	t.Y = slices.Clone(t.Y)
	if t.Offsets != nil {
		kernel.Axpy(-1, t.Offsets, t.Y)
		t.Offsets = nil
	}
	return t
}

// mean is exact if the values are all the same, and zero if there are none.
func (t *Targets) mean(values []float64) float64 {
	if values == nil {
		return 0
	}
	first, sum := 0.0, 0.0
	if heaviest := t.Ranks.ArgMax(t.Weights); heaviest >= 0 {
		first = values[heaviest]
	}
	first = t.Ranks.Total(first)
	for i, v := range values {
		sum += t.Weights[i] * (v - first)
	}
	return first + t.Ranks.Total(sum)
}

// classes returns each class's share of the weight, and the baseline's loss and curvature.
func (t *Targets) classes(count int) ([]float64, Baseline, error) {
	shares := make([]float64, count)
	for i, y := range t.Y {
		shares[int(y)] += t.Weights[i]
	}
	t.Ranks.Sum(shares)
	var base Baseline
	for class, share := range shares {
		if share == 0 {
			return nil, base, fmt.Errorf("class %d has no rows, so its intercept has no best value", class)
		}
		base.Loss -= share * math.Log(share)
		base.Curvature += share * (1 - share) / float64(count)
	}
	base.Size, base.Saturates = base.Loss, true
	return shares, base, nil
}
