package family

import (
	"cmp"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/validate"
)

var huber = Family{
	Name: "huber", Title: "Huber regression", Link: Identity, NewLoss: newHuber, Domain: reals, HasDelta: true,
	Metrics:     squares.Metrics,
	FoldMetrics: []validate.Metric{validate.MAE, validate.MSE, validate.RMSE}, // squares would let the outliers choose
}

// huberLoss is ½r² for a residual r within ±δ, and goes on in straight lines beyond. Its state is r.
type huberLoss struct {
	common
	given bool // δ is not to be learned
}

// newHuber takes a delta of zero from the spread of the targets.
func newHuber(t Targets, p Params) (Loss, error) {
	t, center := t.centered(p, (*Targets).median)
	l := &huberLoss{common{t, Baseline{Intercept: []float64{0}, Curvature: 1, Piecewise: true, Center: center}}, p.Delta != 0}
	if l.setDelta(cmp.Or(p.Delta, t.robustDelta(t.Y, 0.5), 1)); l.base.Delta < leastSpread {
		return nil, errNoSpread
	}
	return l, nil
}

func (l *huberLoss) setDelta(delta float64) {
	l.base.Delta = delta
	l.base.Loss = l.Sum(func(i int) float64 {
		value, _ := l.at(l.Y[i])
		return l.Weights[i] * value
	})
	l.base.Size = l.base.Loss
}

func (l *huberLoss) at(residual float64) (value, slope float64) {
	slope = min(max(residual, -l.base.Delta), l.base.Delta)
	return slope * (residual - slope/2), slope
}

func (l *huberLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	for i, z := range b.Z.Data {
		value, slope := l.at(z - y[i])
		state.Data[i], b.Z.Data[i] = z-y[i], weights[i]*slope
		sum += weights[i] * value
	}
	return sum
}

// HessianTimes counts as infeasible the rows whose slope it takes beyond ±δ.
func (l *huberLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	_, weights := l.Of(b)
	for i, u := range b.Z.Data {
		if b.Z.Data[i] = 0; math.Abs(state.Data[i]) > l.base.Delta {
			continue
		}
		if b.Z.Data[i] = weights[i] * u; math.Abs(state.Data[i]+u) > l.base.Delta*(1+4*epsilon) {
			infeasible++
		}
	}
	return infeasible
}

func (l *huberLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	for i, residual := range state.Data {
		if b.Z.Data[i] = 0; math.Abs(residual) <= l.base.Delta {
			b.Z.Data[i] = weights[i]
		}
	}
}

func (l *huberLoss) derivatives(row int, z float64) (slope, curvature float64) {
	if _, slope = l.at(z - l.Y[row]); math.Abs(slope) < l.base.Delta {
		curvature = 1
	}
	return slope, curvature
}

func (l *huberLoss) DualStep() DualStep { return scalarStep(l, false) }
