package family

import (
	"cmp"
	"slices"

	"github.com/nadir/nadir/validate"
)

// pinball predicts the quantile q. Its loss is q for each unit by which a prediction is too low, and 1 − q if too high.
var pinball = Parameter{Name: "quantile", takes: func(q float64) bool { return q > 0 && q < 1 }, member: pinballOf}.at(0.5)

func pinballOf(q float64) Family {
	return Family{
		Name: "quantile", Title: "Quantile regression", Link: Identity, Domain: reals, Quantile: q,
		NewLoss:     func(t Targets, p Params) (Loss, error) { return newPinball(t, p, q) },
		Metrics:     append([]validate.Metric{validate.Pinball}, squares.Metrics...),
		FoldMetrics: []validate.Metric{validate.Pinball, validate.MAE},
	}
}

// A Pinball is the pinball loss with its corner rounded, which is what solvers can take, and good enough to choose
// terms and penalties by. [Pinball.Minimize] finds the optimum of the loss itself.
type Pinball struct {
	clippedLoss
	quantile float64
	targets  []float64 // less the offsets and the baseline's Center
	given    bool      // the width is not to be learned
}

// newPinball takes [Params.Delta] for the width of the rounded part.
func newPinball(t Targets, p Params, q float64) (Loss, error) {
	t, center := t.centered(p, func(t *Targets, y []float64) float64 { return t.quantile(y, q) })
	l := &Pinball{quantile: q, targets: t.Y, given: p.Delta != 0}
	l.common = common{t, Baseline{Intercept: []float64{0}, Piecewise: true, Center: center}}
	width := cmp.Or(p.Delta, t.robustDelta(t.Y, 0.5), 1)
	if width < leastSpread {
		return nil, errNoSpread
	}
	l.clippedLoss = l.envelope(width, l.middleSlopes())
	return l, nil
}

// middleSlopes centre the rounded part on the corner, so that it moves the quantile only by the square of its width.
func (l *Pinball) middleSlopes() []float64 {
	return slices.Repeat([]float64{0.5 - l.quantile}, len(l.targets))
}

// envelope rounds the corner over a width δ. The pinball loss of a residual r is the largest a·r over the slopes a
// from −q to 1 − q. Given a slope a₀ for each row, its envelope is the largest a·r − δ(a − a₀)²/2, which is never more.
// That is a clipped parabola in r + δa₀, less δa₀²/2. The result leaves out this constant.
func (l *Pinball) envelope(width float64, slopes []float64) clippedLoss {
	q := l.quantile
	e := clippedLoss{common: l.common, low: -q * width, high: (1 - q) * width, curvature: 1 / width}
	e.Y = make([]float64, len(slopes))
	for i, slope := range slopes {
		e.Y[i] = l.targets[i] - width*slope
	}
	e.base.Curvature, e.base.Width = 2*q*(1-q)/width, width
	e.measureBase()
	return e
}

// Calibrate makes the width about two thirds of the noise's standard deviation, by way of Huber's δ.
func (l *Pinball) Calibrate(fits Pilot) error {
	const perDelta, leastShare = 0.5, 1e-3 // of the targets' spread, if most rows fit exactly
	if l.given {
		return nil
	}
	t := l.Targets
	t.Y = l.targets
	noise, err := newHuber(t, Params{})
	if err == nil {
		err = noise.Calibrate(fits)
	}
	if err == nil {
		l.clippedLoss = l.envelope(max(perDelta*noise.Baseline().Delta, leastShare*l.base.Width), l.middleSlopes())
	}
	return err
}
