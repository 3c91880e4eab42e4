package family

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/validate"
)

var logistic = Family{
	Name: "logistic", Title: "Logistic regression", Link: Logit, NewLoss: newLogistic,
	Domain:      Domain{Most: 1, Whole: true, Rule: "logistic targets are 0 or 1"},
	Metrics:     []validate.Metric{validate.Accuracy, validate.LogLoss, validate.AUC},
	FoldMetrics: []validate.Metric{validate.LogLoss, validate.Accuracy},
	Likelihood:  &Likelihood{Ratio: "odds ratio"},
}

// logisticLoss is log(1 + exp(∓z)). Its state is the probability of the wrong
// class, which keeps its digits when the fit is nearly certain.
type logisticLoss struct{ common }

func newLogistic(t Targets, _ Params) (Loss, error) {
	shares, base, err := t.classes(2)
	if err != nil {
		return nil, err
	}
	base.Intercept = []float64{math.Log(shares[1]/shares[0]) - t.mean(t.Offsets)}
	return &logisticLoss{common{t, base}}, nil
}

// toWrong is the sign that turns a score into the log odds of the wrong class.
func toWrong(y float64) float64 { return 1 - 2*y }

func (l *logisticLoss) Evaluate(b design.Batch, state design.Mat) float64 {
	y, weights := l.Of(b)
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

func (l *logisticLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	y, weights := l.Of(b)
	for i, u := range b.Z.Data {
		wrong, change := state.Data[i], toWrong(y[i])*u
		if (1-wrong)*change < -0.5 || wrong*change > 0.5 {
			infeasible++
		}
		b.Z.Data[i] = weights[i] * wrong * (1 - wrong) * u
	}
	return infeasible
}

func (l *logisticLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	for i, wrong := range state.Data {
		b.Z.Data[i] = weights[i] * wrong * (1 - wrong)
	}
}

func (l *logisticLoss) Flatten(_ design.Batch, state design.Mat, certain float64) (zeros int) {
	for i, wrong := range state.Data {
		state.Data[i] = 0.5
		if wrong < certain {
			state.Data[i] = 0
			zeros++
		}
	}
	return zeros
}

func (l *logisticLoss) derivatives(row int, z float64) (slope, curvature float64) {
	sign := toWrong(l.Y[row])
	wrong := 1 / (1 + math.Exp(-sign*(z+l.offset(row))))
	return sign * wrong, wrong * (1 - wrong)
}

func (l *logisticLoss) DualStep() DualStep { return scalarStep(l, true) }
