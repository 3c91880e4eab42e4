package family

import (
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/validate"
)

var hinge = Family{
	Name: "svm", Title: "Support vector machine", Link: Margin, NewLoss: newHinge,
	Domain:      Domain{Most: 1, Whole: true, Rule: "svm targets are 0 or 1"},
	Metrics:     []validate.Metric{validate.Accuracy, validate.SquaredHinge, validate.AUC},
	FoldMetrics: []validate.Metric{validate.SquaredHinge, validate.Accuracy},
}

// hingeLoss is the squared hinge, max(0, 1 ∓ z)². Its state is how far a row falls short of the margin.
type hingeLoss struct{ common }

func newHinge(t Targets, _ Params) (Loss, error) {
	shares, _, err := t.classes(2)
	if err != nil {
		return nil, err
	}
	loss := 4 * shares[0] * shares[1]
	intercept := []float64{shares[1] - shares[0] - t.mean(t.Offsets)}
	return &hingeLoss{common{t, Baseline{Intercept: intercept, Loss: loss, Curvature: 2, Size: loss, Piecewise: true}}}, nil
}

// shortfall is how far a score is short of the margin, and the loss's slope there.
func shortfall(z, y float64) (short, slope float64) {
	short = max(1+toWrong(y)*z, 0)
	return short, 2 * toWrong(y) * short
}

func (l *hingeLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	z := l.scores(b)
	for i := range z {
		short, slope := shortfall(z[i], y[i])
		state.Data[i], z[i] = short, weights[i]*slope
		sum += weights[i] * short * short
	}
	return sum
}

// HessianTimes counts as infeasible the rows that it takes past the margin, where no slope goes.
func (l *hingeLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	y, weights := l.Of(b)
	for i, u := range b.Z.Data {
		if b.Z.Data[i] = 0; state.Data[i] == 0 {
			continue
		}
		if b.Z.Data[i] = 2 * weights[i] * u; state.Data[i]+toWrong(y[i])*u < -4*epsilon {
			infeasible++
		}
	}
	return infeasible
}

func (l *hingeLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	for i, short := range state.Data {
		if b.Z.Data[i] = 0; short > 0 {
			b.Z.Data[i] = 2 * weights[i]
		}
	}
}

func (l *hingeLoss) derivatives(row int, z float64) (slope, curvature float64) {
	if short, slope := shortfall(z+l.offset(row), l.Y[row]); short > 0 {
		return slope, 2
	}
	return 0, 0
}

func (l *hingeLoss) DualStep() DualStep { return scalarStep(l, false) }
