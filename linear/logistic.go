package linear

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// logistic is log(1 + exp(∓z)). Its state is the probability of the wrong
// class, which keeps its digits when the fit is nearly certain.
type logistic struct {
	targets
	base baseline
}

func newLogistic(t targets) (loss, error) {
	shares, base, err := t.classes(2)
	if err != nil {
		return nil, err
	}
	base.intercept = []float64{math.Log(shares[1]/shares[0]) - t.mean(t.offsets)}
	return &logistic{t, base}, nil
}

func (l *logistic) baseline() baseline { return l.base }

// toWrong is the sign that turns a score into the log odds of the wrong class.
func toWrong(y float64) float64 { return 1 - 2*y }

func (l *logistic) evaluate(b design.Batch, state design.Mat) float64 {
	y, weights := l.of(b)
	z, losses, wrong := l.scores(b), b.Scratch[0], state.Data
	for i := range z {
		z[i] *= toWrong(y[i])
	}
	kernel.Softplus(losses, wrong, z)
	for i := range z {
		z[i] = weights[i] * toWrong(y[i]) * wrong[i]
	}
	return kernel.Dot(weights, losses)
}

func (l *logistic) bend(b design.Batch, state design.Mat) (overshoots int) {
	y, weights := l.of(b)
	for i, u := range b.Z.Data {
		wrong, change := state.Data[i], toWrong(y[i])*u
		if (1-wrong)*change < -0.5 || wrong*change > 0.5 {
			overshoots++
		}
		b.Z.Data[i] = weights[i] * wrong * (1 - wrong) * u
	}
	return overshoots
}

func (l *logistic) curvature(b design.Batch, state design.Mat) {
	_, weights := l.of(b)
	for i, wrong := range state.Data {
		b.Z.Data[i] = weights[i] * wrong * (1 - wrong)
	}
}

func (l *logistic) flatten(_ design.Batch, state design.Mat, certain float64) (zeros int) {
	for i, wrong := range state.Data {
		state.Data[i] = 0.5
		if wrong < certain {
			state.Data[i] = 0
			zeros++
		}
	}
	return zeros
}
