package family

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A scalar defines a smooth loss with one output and the [Log] link.
type scalar struct {
	// at returns half a row's deviance at the score z, and its first two derivatives in z.
	at func(z, y float64) (value, slope, curvature float64)
	// growth bounds ℓ‴/ℓ″ from below and above. The proof of the gap rests on it.
	growth [2]float64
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

// newLoss needs the variance of a target with a given mean.
func (s scalar) newLoss(t Targets, variance func(mean float64) float64) (*scalarLoss, error) {
	mean := t.mean(t.Y)
	if !(mean > 0) {
		return nil, errors.New("every count is zero, so the intercept has no best value")
	}
	intercept := math.Log(mean) - t.logMeanExposure()
	base := Baseline{Intercept: []float64{intercept}, Curvature: mean * (mean / variance(mean))}
	base.Loss = t.Sum(func(i int) float64 {
		value, _, _ := s.at(intercept+t.offset(i), t.Y[i])
		return t.Weights[i] * value
	})
	base.Size = base.Loss + base.Curvature
	return &scalarLoss{common{t, base}, s}, nil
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

// Flatten looks at targets of zero, whose loss alone falls for ever.
func (l *scalarLoss) Flatten(b design.Batch, state design.Mat, certain float64) (zeros int) {
	y, _ := l.Of(b)
	for i, curvature := range state.Data {
		state.Data[i] = 1
		if y[i] == 0 && curvature < certain*l.base.Curvature {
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
