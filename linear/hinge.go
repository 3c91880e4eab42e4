package linear

import "github.com/nadir/nadir/internal/design"

// hinge is the squared hinge, max(0, 1 ∓ z)². Its state is how far a row falls short of the margin.
type hinge struct {
	targets
	base baseline
}

func newHinge(t targets) (loss, error) {
	shares, _, err := t.classes(2)
	if err != nil {
		return nil, err
	}
	loss := 4 * shares[0] * shares[1]
	return &hinge{t, baseline{intercept: []float64{shares[1] - shares[0] - t.mean(t.offsets)}, loss: loss, curvature: 2, size: loss, kinked: true}}, nil
}

func (l *hinge) baseline() baseline { return l.base }

func (l *hinge) evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.of(b)
	z := l.scores(b)
	for i := range z {
		short := max(1+toWrong(y[i])*z[i], 0)
		state.Data[i], z[i] = short, 2*weights[i]*toWrong(y[i])*short
		sum += weights[i] * short * short
	}
	return sum
}

// bend counts as overshoots the rows that it takes past the margin, where no slope goes.
func (l *hinge) bend(b design.Batch, state design.Mat) (overshoots int) {
	y, weights := l.of(b)
	for i, u := range b.Z.Data {
		if b.Z.Data[i] = 0; state.Data[i] == 0 {
			continue
		}
		if b.Z.Data[i] = 2 * weights[i] * u; state.Data[i]+toWrong(y[i])*u < -4*epsilon {
			overshoots++
		}
	}
	return overshoots
}

func (l *hinge) curvature(b design.Batch, state design.Mat) {
	_, weights := l.of(b)
	for i, short := range state.Data {
		if b.Z.Data[i] = 0; short > 0 {
			b.Z.Data[i] = 2 * weights[i]
		}
	}
}

// flatten finds no separation: a loss that reaches zero always has a minimum.
func (l *hinge) flatten(design.Batch, design.Mat, float64) int { return 0 }
