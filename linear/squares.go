package linear

import (
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// squares is ½(z − y)². Its curvature is always one, so it needs no state.
type squares struct {
	targets
	base baseline
}

func newSquares(t targets, intercept bool) (loss, error) {
	t.y = slices.Clone(t.y)
	if t.offsets != nil {
		kernel.Axpy(-1, t.offsets, t.y)
		t.offsets = nil
	}
	base, mean := baseline{intercept: []float64{0}, curvature: 1}, t.mean(t.y)
	if intercept { // so that a large mean costs the residuals no digits
		base.center = mean
	}
	for i := range t.y {
		t.y[i] -= base.center
		base.loss += t.weights[i] * t.y[i] * t.y[i] / 2
	}
	base.loss = t.ranks.Total(base.loss)
	if base.loss < 1/largest/largest && t.ranks.Any(slices.ContainsFunc(t.y, func(y float64) bool { return y != 0 })) {
		return nil, errors.New("the targets vary so little that their squares vanish; use a smaller unit")
	}
	base.size = base.loss
	return &squares{t, base}, nil
}

func (l *squares) baseline() baseline { return l.base }

func (l *squares) evaluate(b design.Batch, _ design.Mat) float64 {
	y, weights := l.of(b)
	residuals := b.Scratch[0]
	copy(residuals, b.Z.Data)
	kernel.Axpy(-1, y, residuals)
	kernel.Times(b.Z.Data, weights, residuals)
	return kernel.Dot(b.Z.Data, residuals) / 2
}

func (l *squares) bend(b design.Batch, _ design.Mat) int {
	_, weights := l.of(b)
	kernel.Times(b.Z.Data, weights, b.Z.Data)
	return 0
}

func (l *squares) curvature(b design.Batch, _ design.Mat) {
	_, weights := l.of(b)
	copy(b.Z.Data, weights)
}

func (l *squares) flatten(design.Batch, design.Mat, float64) int { return 0 }
