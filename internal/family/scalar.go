package family

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A scalar defines a smooth loss with one output, whose mean is never negative.
type scalar struct {
	// at returns half a row's deviance at the score z, and its first two derivatives in z.
	at func(z, y float64) (value, slope, curvature float64)
	// growth bounds ℓ‴/ℓ″ from below and above. The proof of the gap rests on it.
	growth [2]float64
	// capped says that the mean is never above 1, either.
	capped bool
}

func (s scalar) deviance(z, y float64) float64 {
	value, _, _ := s.at(z, y)
	return 2 * value
}

// A scalarLoss is the loss that a scalar defines. Its state is the curvature.
type scalarLoss struct {
	common
	scalar
}

// newLoss returns the loss under the [Log] link.
func (s scalar) newLoss(t Targets) (*scalarLoss, error) {
	mean := t.mean(t.Y)
	if !(mean > 0) {
		return nil, errors.New("every target is zero, so the intercept has no best value")
	}
	return s.startAt(t, mean, math.Log(mean), t.logMeanExposure()), nil
}

// startAt returns the loss, given the mean target, the score that predicts it, and a typical offset.
func (s scalar) startAt(t Targets, mean, score, offset float64) *scalarLoss {
	base := Baseline{Intercept: []float64{score - offset}}
	_, _, base.Curvature = s.at(score, mean)
	base.Loss = t.Sum(func(i int) float64 {
		value, _, _ := s.at(score-offset+t.offset(i), t.Y[i])
		return t.Weights[i] * value
	})
	base.Size = base.Loss + base.Curvature
	return &scalarLoss{common{t, base}, s}
}

func (t *Targets) logMeanExposure() float64 {
	if t.Offsets == nil {
		return 0
	}
	top := t.Largest(t.Offsets)
	return top + math.Log(t.Sum(func(i int) float64 { return t.Weights[i] * math.Exp(t.Offsets[i]-top) }))
}

func (l *scalarLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	z := l.scores(b)
	for i := range z {
		value, slope, curvature := l.at(z[i], y[i])
		sum += weights[i] * value
		z[i], state.Data[i] = weights[i]*slope, curvature
	}
	return sum
}

// HessianTimes relies on dℓ″/dℓ′ = ℓ‴/ℓ″:
// when the slope changes by ℓ″u, the curvature changes by growth·u of itself.
func (l *scalarLoss) HessianTimes(b design.Batch, state design.Mat) (infeasible int) {
	_, weights := l.Of(b)
	lowest, highest := -0.5/max(l.growth[1], 0), 0.5/max(-l.growth[0], 0)
	for i, u := range b.Z.Data {
		if u < lowest || u > highest {
			infeasible++
		}
		b.Z.Data[i] = weights[i] * state.Data[i] * u
	}
	return infeasible
}

func (l *scalarLoss) Curvature(b design.Batch, state design.Mat) {
	_, weights := l.Of(b)
	kernel.Times(b.Z.Data, weights, state.Data)
}

// Flatten looks at targets that are at a limit of the mean, whose loss alone falls for ever.
func (l *scalarLoss) Flatten(b design.Batch, state design.Mat, certain float64) (zeros int) {
	y, _ := l.Of(b)
	for i, curvature := range state.Data {
		state.Data[i] = 1
		if (y[i] == 0 || l.capped && y[i] == 1) && curvature < certain*l.base.Curvature {
			state.Data[i] = 0
			zeros++
		}
	}
	return zeros
}

// farthestScore keeps the exponentials of a dual step finite.
const farthestScore = 300

func (l *scalarLoss) derivatives(row int, z float64) (slope, curvature float64) {
	_, slope, curvature = l.at(min(max(z+l.offset(row), -farthestScore), farthestScore), l.Y[row])
	return slope, curvature
}

func (l *scalarLoss) DualStep() DualStep { return scalarStep(l, true) }
