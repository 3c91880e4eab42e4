package family

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

var softmax = Family{
	Name: "softmax", Title: "Softmax regression", Link: Multinomial, NewLoss: newSoftmax,
	Domain:  Domain{Most: math.Inf(1), Whole: true, Rule: "softmax classes count up from 0"},
	Metrics: logistic.Metrics, FoldMetrics: logistic.FoldMetrics, Likelihood: logistic.Likelihood,
}

// softmaxLoss is the cross-entropy, computed as the logistic loss of a row's own
// class against all the others, so that a nearly certain fit keeps its digits.
// Its state is the probability of each class. Evaluate may be given an empty one, and then records nothing.
type softmaxLoss struct{ common }

func newSoftmax(t Targets, _ Params) (Loss, error) {
	count := int(t.Largest(t.Y)) + 1
	if count < 2 {
		return nil, errors.New("there is only one class")
	}
	shares, base, err := t.classes(count)
	if err != nil {
		return nil, err
	}
	base.Intercept = shares
	kernel.Log(base.Intercept, shares)
	kernel.RemoveMean(base.Intercept, count)
	return &softmaxLoss{common{t, base}}, nil
}

func (l *softmaxLoss) Evaluate(b design.Batch, state design.Mat) float64 {
	y, weights := l.Of(b)
	z, k := b.Z.Data, b.Z.Cols
	odds, wrong := b.Scratch[0], b.Scratch[1]
	for i, class := range y {
		own := &z[i*k+int(class)]
		wrong[i], *own = *own, math.Inf(-1)
	}
	shares := state // of the other classes
	if state.Data == nil {
		shares = b.Z
	}
	kernel.SoftmaxTo(shares, b.Z, odds)
	kernel.Axpy(-1, wrong, odds)
	losses := odds
	kernel.Softplus(losses, wrong, odds)
	if state.Data != nil {
		copy(z, state.Data)
		kernel.ScaleRows(state, wrong)
	}
	for i, class := range y {
		own := i*k + int(class)
		shares.Data[own] = 1 - wrong[i]
		z[own] = -1
	}
	kernel.Times(wrong, wrong, weights)
	kernel.ScaleRows(b.Z, wrong)
	return kernel.Dot(weights, losses)
}

func (l *softmaxLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	y, weights := l.Of(b)
	lowest, mean := b.Scratch[0], b.Scratch[1]
	for i, class := range y {
		// Measured from the row's own class, the mean change does not cancel against it.
		u, least := b.Z.Row(i), 0.0
		own := u[int(class)]
		for k, change := range u {
			change -= own
			if u[k] = change; change < least {
				least = change
			}
		}
		lowest[i] = least
	}
	kernel.SoftmaxTangent(b.Z, state, mean)
	kernel.ScaleRows(b.Z, weights)
	for i := range y {
		if lowest[i]-mean[i] < -0.5 {
			infeasible++
		}
	}
	return infeasible
}

func (l *softmaxLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	kernel.Times(b.Z.Data, state.Data, state.Data)
	kernel.Scale(-1, b.Z.Data)
	kernel.Axpy(1, state.Data, b.Z.Data)
	kernel.ScaleRows(b.Z, weights)
}

func (l *softmaxLoss) Flatten(b design.Batch, state design.Mat, certain float64) (zeros int) {
	y, _ := l.Of(b)
	for i, class := range y {
		p, open := state.Row(i), 0
		for k := range p {
			if p[k] < certain && k != int(class) {
				p[k] = 0
			} else {
				p[k] = 1
				open++
			}
		}
		kernel.Scale(1/float64(open), p)
		zeros += len(p) - open
	}
	return zeros
}

func (l *softmaxLoss) DualStep() DualStep {
	m := kernel.NewMat[float64](4, len(l.base.Intercept))
	s := &softmaxProx{y: l.Y, goal: m.Row(0), prob: m.Row(1), step: m.Row(2), trial: m.Row(3)}
	return s.solve
}
