package linear

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// poisson is half the deviance, exp(z) − y·z − (y − y·log y). Its state is the mean, exp(z).
type poisson struct {
	targets
	logY []float64
	base baseline
}

func newPoisson(t targets) (loss, error) {
	mean := t.mean(t.y)
	if !(mean > 0) {
		return nil, errors.New("every count is zero, so the intercept has no best value")
	}
	l := &poisson{targets: t, logY: make([]float64, len(t.y))}
	for i, y := range t.y {
		l.logY[i] = math.Log(y)
	}
	intercept := math.Log(mean) - l.logMeanExposure()
	l.base = baseline{intercept: []float64{intercept}, curvature: mean}
	for i := range t.y {
		z := intercept + t.offset(i)
		value, _ := l.at(i, z, math.Exp(z))
		l.base.loss += t.weights[i] * value
	}
	l.base.loss = t.ranks.Total(l.base.loss)
	l.base.size = l.base.loss + mean
	return l, nil
}

func (l *poisson) logMeanExposure() float64 {
	if l.offsets == nil {
		return 0
	}
	top, sum := l.ranks.Max(l.offsets), 0.0
	for i, offset := range l.offsets {
		sum += l.weights[i] * math.Exp(offset-top)
	}
	return top + math.Log(l.ranks.Total(sum))
}

func (l *poisson) baseline() baseline { return l.base }

// at returns row i's loss and slope, given its score and mean.
func (l *poisson) at(i int, z, mean float64) (value, slope float64) {
	y, excess := l.y[i], z-l.logY[i]
	switch {
	case y == 0:
		return mean, mean
	case math.Abs(excess) < 0.1: // mean − y would cancel
		slope = y * math.Expm1(excess)
	default:
		slope = mean - y
	}
	return slope - y*excess, slope
}

func (l *poisson) evaluate(b design.Batch, state design.Mat) (sum float64) {
	_, weights := l.of(b)
	z := l.scores(b)
	kernel.Exp(state.Data, z)
	for i, mean := range state.Data {
		value, slope := l.at(b.First+i, z[i], mean)
		sum += weights[i] * value
		z[i] = weights[i] * slope
	}
	return sum
}

func (l *poisson) bend(b design.Batch, state design.Mat) (overshoots int) {
	_, weights := l.of(b)
	for i, u := range b.Z.Data {
		if u < -0.5 {
			overshoots++
		}
		b.Z.Data[i] = weights[i] * state.Data[i] * u
	}
	return overshoots
}

func (l *poisson) curvature(b design.Batch, state design.Mat) {
	_, weights := l.of(b)
	kernel.Times(b.Z.Data, weights, state.Data)
}

func (l *poisson) flatten(b design.Batch, state design.Mat, certain float64) (zeros int) {
	y, _ := l.of(b)
	for i, mean := range state.Data {
		state.Data[i] = 1
		if y[i] == 0 && mean < certain*l.base.curvature {
			state.Data[i] = 0
			zeros++
		}
	}
	return zeros
}
