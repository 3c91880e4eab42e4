package linear

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// huber is ½r² for a residual r within ±δ, and goes on in straight lines beyond. Its state is r.
type huber struct {
	targets
	delta float64
	base  baseline
}

// newHuber takes a delta of zero from the spread of the targets.
func newHuber(t targets, intercept bool, delta float64) (loss, error) {
	t.y = slices.Clone(t.y)
	if t.offsets != nil {
		kernel.Axpy(-1, t.offsets, t.y)
		t.offsets = nil
	}
	l := &huber{targets: t, base: baseline{intercept: []float64{0}, curvature: 1, kinked: true}}
	if intercept {
		l.base.center = t.quantile(t.y, 0.5)
	}
	for i := range t.y {
		t.y[i] -= l.base.center
	}
	if l.setDelta(cmp.Or(delta, t.robustDelta(t.y, 0.5), 1)); l.delta < 1/largest {
		return nil, errors.New("the targets vary so little that their squares vanish; use a smaller unit")
	}
	return l, nil
}

func (l *huber) setDelta(delta float64) {
	l.delta, l.base.loss = delta, 0
	for i, y := range l.y {
		value, _ := l.at(y)
		l.base.loss += l.weights[i] * value
	}
	l.base.loss = l.ranks.Total(l.base.loss)
	l.base.size = l.base.loss
}

func (l *huber) baseline() baseline { return l.base }

func (l *huber) at(residual float64) (value, slope float64) {
	slope = min(max(residual, -l.delta), l.delta)
	return slope * (residual - slope/2), slope
}

func (l *huber) evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.of(b)
	for i, z := range b.Z.Data {
		value, slope := l.at(z - y[i])
		state.Data[i], b.Z.Data[i] = z-y[i], weights[i]*slope
		sum += weights[i] * value
	}
	return sum
}

// bend counts as overshoots the rows whose slope it takes beyond ±δ.
func (l *huber) bend(b design.Batch, state design.Mat) (overshoots int) {
	_, weights := l.of(b)
	for i, u := range b.Z.Data {
		if b.Z.Data[i] = 0; math.Abs(state.Data[i]) > l.delta {
			continue
		}
		if b.Z.Data[i] = weights[i] * u; math.Abs(state.Data[i]+u) > l.delta*(1+4*epsilon) {
			overshoots++
		}
	}
	return overshoots
}

func (l *huber) curvature(b design.Batch, state design.Mat) {
	_, weights := l.of(b)
	for i, residual := range state.Data {
		if b.Z.Data[i] = 0; math.Abs(residual) <= l.delta {
			b.Z.Data[i] = weights[i]
		}
	}
}

func (l *huber) flatten(design.Batch, design.Mat, float64) int { return 0 }
