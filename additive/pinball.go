package additive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// A quantile's loss is curved only in the rows that lie close to their predictions.

// shareCurvature gives every row the mean, which is the errors' density at the quantile. That is Fisher's scoring.
func (f *fit) shareCurvature(second []float64) {
	const least = 0.01 // of the density with no model, in case no row is close
	mean := max(floats.Sum(second), least/math.Sqrt(f.unit()))
	copy(second, f.loss.Rows().Weights)
	kernel.Scale(mean, second)
}

// minimizePinball is [fit.minimize] for the pinball loss itself.
func (f *fit) minimizePinball(ctx context.Context, o *objective, joint int, s optimize.Settings) (optimize.Result, error) {
	pinball := o.loss.(*family.Pinball)
	defer func() { o.loss, o.base = pinball, pinball.Baseline() }()
	c := &corners{objective: o, columns: f.frame.columns}
	method := newton{objective: o, blocks: partition(f.terms, joint), corners: c}
	return pinball.Minimize(s, func(smooth family.Loss, s optimize.Settings) (optimize.Result, []float64, error) {
		o.loss, o.base = smooth, smooth.Baseline()
		run, err := f.descend(ctx, method, s)
		if run.Status == optimize.Failed || math.IsNaN(run.F) {
			return run, nil, err
		}
		_, state := c.slopes(c.scores(context.WithoutCancel(ctx), run.X))
		return run, state.Data, err
	})
}

// corners helps Newton's method with a loss that is piecewise quadratic, and has one output and no baseline intercept.
type corners struct {
	*objective
	columns []Column
	z       []float64 // the scores at which the blocks were formed
}

func (c *corners) scores(ctx context.Context, x []float64) []float64 {
	z := make([]float64, len(c.data.Y))
	c.pass(ctx, make([]float64, len(x)), x, func(first int, part design.Mat) float64 {
		copy(z[first:], part.Data)
		return 0
	})
	return z
}

// slopes replaces scores by the loss's slopes.
func (c *corners) slopes(z []float64) (slopes []float64, state design.Mat) {
	state = kernel.NewMat[float64](len(z), 1)
	c.evaluate(0, kernel.Wrap(len(z), 1, z), state)
	return z, state
}

// form gives the blocks their part of the Hessian at x, from the few rows that have any.
func (c *corners) form(ctx context.Context, blocks []*block, x []float64) {
	c.z = c.scores(ctx, x)
	second, state := c.slopes(slices.Clone(c.z))
	c.loss.Curvature(batchOf(0, kernel.Wrap(len(second), 1, second)), state)
	curved := lists.Filter(lists.UpTo(len(second)), func(row int) bool { return second[row] > 0 })
	const enough = 20_000 // rows to precondition by
	stride := len(curved)/enough + 1
	curved = lists.Map(lists.UpTo(len(curved)/stride), func(at int) int { return curved[at*stride] })
	kernel.Scale(float64(stride), second)
	rows := readFrame(c.data.X, curved, c.columns)
	rows.load(ctx, basesOf(c.terms))
	curvature := newCurvature(rows, kernel.Wrap(len(curved), 1, kernel.Pick(second, curved)))
	for _, b := range blocks {
		b.form(ctx, curvature)
		c.rows.AllReduce(b.grams[0].Data)
	}
}

// bestStep returns the multiple of a step d from x at which the objective's slope along it turns upwards.
// Newton's own length takes no account of the rows that it brings to their corners.
func (c *corners) bestStep(ctx context.Context, x, d []float64) float64 {
	const shortest, halvings = 1e-12, 14 // of the range of the logarithm
	u, parts, steps := c.scores(ctx, d), c.split(x), c.split(d)
	low, high := shortest, 2.0
	for range halvings {
		t, z := math.Sqrt(low*high), slices.Clone(c.z)
		kernel.Axpy(t, u, z)
		slopes, _ := c.slopes(z)
		slope := c.loss.Rows().Sum(func(row int) float64 { return slopes[row] * u[row] })
		for at, step := range steps {
			slope += c.ridges[at] * (kernel.Dot(parts[at], step) + t*kernel.Dot(step, step))
		}
		if slope < 0 {
			low = t
		} else {
			high = t
		}
	}
	if math.Abs(high-1) < 0.01 { // on the last piece, Newton's step is exact
		return 1
	}
	return high
}
