package family

import (
	"cmp"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/validate"
)

var huber = Family{
	Name: "huber", Title: "Huber regression", Link: Identity, NewLoss: newHuber, Domain: reals, HasDelta: true,
	Metrics:     squares.Metrics,
	FoldMetrics: []validate.Metric{validate.MAE, validate.MSE, validate.RMSE}, // squares would let the outliers choose
}

// huberLoss is ½r² for a residual r within ±δ, and goes on in straight lines beyond.
type huberLoss struct {
	clippedLoss
	given bool // δ is not to be learned
}

// newHuber takes a delta of zero from the spread of the targets.
func newHuber(t Targets, p Params) (Loss, error) {
	t, center := t.centered(p, (*Targets).median)
	l := &huberLoss{given: p.Delta != 0}
	l.common, l.curvature = common{t, Baseline{Intercept: []float64{0}, Curvature: 1, Piecewise: true, Center: center}}, 1
	if l.setDelta(cmp.Or(p.Delta, t.robustDelta(t.Y, 0.5), 1)); l.base.Delta < leastSpread {
		return nil, errNoSpread
	}
	return l, nil
}

func (l *huberLoss) setDelta(delta float64) {
	l.base.Delta, l.low, l.high = delta, -delta, delta
	l.measureBase()
}

// A clippedLoss is a parabola for residuals z − y from low to high, and goes on in straight lines beyond.
// Its state is the residual.
type clippedLoss struct {
	common
	low, high, curvature float64
}

// measureBase finds the loss where every score is zero.
func (l *clippedLoss) measureBase() {
	l.base.Loss = l.Sum(func(i int) float64 {
		value, _ := l.at(-l.Y[i])
		return l.Weights[i] * value
	})
	l.base.Size = l.base.Loss
}

func (l *clippedLoss) at(residual float64) (value, slope float64) {
	clipped := min(max(residual, l.low), l.high)
	return l.curvature * clipped * (residual - clipped/2), l.curvature * clipped
}

func (l *clippedLoss) curves(residual float64) bool { return residual >= l.low && residual <= l.high }

func (l *clippedLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	for i, z := range b.Z.Data {
		value, slope := l.at(z - y[i])
		state.Data[i], b.Z.Data[i] = z-y[i], weights[i]*slope
		sum += weights[i] * value
	}
	return sum
}

// HessianTimes counts as infeasible the rows that it takes off the parabola, to a slope that the loss cannot have.
func (l *clippedLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	_, weights := l.Of(b)
	for i, u := range b.Z.Data {
		if b.Z.Data[i] = 0; !l.curves(state.Data[i]) {
			continue
		}
		if b.Z.Data[i] = weights[i] * l.curvature * u; !l.curves((state.Data[i] + u) * (1 - 4*epsilon)) {
			infeasible++
		}
	}
	return infeasible
}

func (l *clippedLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	for i, residual := range state.Data {
		if b.Z.Data[i] = 0; l.curves(residual) {
			b.Z.Data[i] = weights[i] * l.curvature
		}
	}
}

func (l *clippedLoss) derivatives(row int, z float64) (slope, curvature float64) {
	residual := z - l.Y[row]
	if _, slope = l.at(residual); residual > l.low && residual < l.high {
		curvature = l.curvature
	}
	return slope, curvature
}

func (l *clippedLoss) DualStep() DualStep { return scalarStep(l, false) }
