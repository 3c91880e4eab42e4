package family

import (
	"errors"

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
	// HessianTimes replaces changes u in the scores by the changes ℓ″u in the slopes. It returns in how many rows
	// ℓ′ + ℓ″u is infeasible as a dual point: it takes a fitted probability or rate more than halfway to zero, or
	// is not a slope that the loss can have.
	HessianTimes(b design.Batch, state design.Mat) (infeasible int)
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
	// Piecewise says that the loss is piecewise quadratic, so a row's curvature is all or nothing.
	Piecewise bool
	// Quadratic says that the curvature is one at any score.
	Quadratic bool
	// Size is the magnitude of the terms that the loss is made of, so that
	// epsilon times it is as good as no loss at all.
	Size float64
	// Center was taken off the targets, and belongs to the intercept.
	Center float64
	// Delta is the residual beyond which the loss is straight, or zero if there is none.
	Delta float64
	// Width is that of the residuals over which a corner of the loss is rounded, or zero if there is none.
	Width float64
}

// A Pilot makes the pilot fits from which a loss learns a parameter.
type Pilot struct {
	Rows         int
	Coefficients float64 // how many are fitted
	// Uniform returns a random number from 0 to 1, which is always the same for a row.
	Uniform func(row int) float64
	// Fit minimises a loss on the same rows under a ridge, and returns the state at the optimum.
	Fit func(l Loss, ridge, tol float64) (state []float64, err error)
}

const epsilon = 0x1p-52

// leastSpread is the least size of a residual whose square keeps its digits.
const leastSpread = 1e-140

var errNoSpread = errors.New("the targets vary so little that their squares vanish; use a smaller unit")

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

// Partial returns a loss on some of l's rows, which it numbers from 0, times a factor.
func Partial(l Loss, rows []int, factor float64) Loss { return partialLoss{l, rows, factor} }

type partialLoss struct {
	Loss
	rows   []int
	factor float64
}

func (l partialLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	l.each(b, state, func(run design.Batch, state design.Mat) { sum += l.Loss.Evaluate(run, state) })
	return l.factor * sum
}

func (l partialLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	l.each(b, state, func(run design.Batch, state design.Mat) { infeasible += l.Loss.HessianTimes(run, state) })
	return infeasible
}

func (l partialLoss) Curvature(b design.Batch, state design.Mat) { l.each(b, state, l.Loss.Curvature) }

// each visits the batch in runs of rows that are neighbours in the whole, as a loss expects them.
func (l partialLoss) each(b design.Batch, state design.Mat, visit func(run design.Batch, state design.Mat)) {
	rows, k := l.rows[b.First:b.End], b.Z.Cols
	for first := 0; first < len(rows); {
		n := 1
		for first+n < len(rows) && rows[first+n] == rows[first]+n {
			n++
		}
		visit(design.Batch{
			First: rows[first], End: rows[first] + n, Z: kernel.Wrap(n, k, b.Z.Data[first*k:]),
			Scratch: [2][]float64{b.Scratch[0][:n], b.Scratch[1][:n]},
		}, kernel.Wrap(n, k, state.Data[first*k:]))
		first += n
	}
	kernel.Scale(l.factor, b.Z.Data)
}
