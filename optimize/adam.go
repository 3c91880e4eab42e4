package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Adam is stochastic descent that divides a running mean of each coordinate's
// gradients by the root of a running mean of their squares (Kingma and Ba,
// 2015), so its step is a distance in x. Its normal end is [Stopped].
//
// With [SparseTerms] a coordinate moves, and its means age, only in the batches that have it.
type Adam struct {
	Batching
	Schedule Schedule
	// Beta1 and Beta2 are how much of each mean a step keeps. They default to 0.9 and 0.999.
	Beta1, Beta2 float64
	// Average answers each epoch with a mean of its iterates, which quiets their noise. It changes no step.
	Average bool
}

// Traits tells the [Run] that the function may rise.
func (m Adam) Traits() Traits { return m.traits() }

// Minimize implements [Method].
func (m Adam) Minimize(r *Run, start *Point) error {
	if !(min(m.Beta1, m.Beta2) >= 0 && max(m.Beta1, m.Beta2) < 1) {
		return fmt.Errorf("the momenta (%g and %g) must be at least 0 and below 1", m.Beta1, m.Beta2)
	}
	b, err := m.open(r, start)
	if err != nil {
		return err
	}
	a := &adam{batches: b, beta1: cmp.Or(m.Beta1, 0.9), beta2: cmp.Or(m.Beta2, 0.999), unit: orOne(maxAbs(start.Grad)), average: m.Average}
	if b.Spans != nil {
		return m.Schedule.follow(newSpanAdam(a), m.Batching, b, start)
	}
	return m.Schedule.follow(a, m.Batching, b, start)
}

// adamTiny keeps a coordinate with no gradient from dividing by zero.
const adamTiny = 1e-8

type adam struct {
	*batches
	beta1, beta2 float64
	unit         float64 // of gradients, so that the function's own does not matter
	average      bool

	x, grad []float64
	moments []moments
	steps   int
}

type moments struct {
	first, second float64
	// Dividing by what the means would be for a gradient of ones removes their bias towards zero.
	firstOfOnes, secondOfOnes float64
	steps                     int // up to and including the last that moved the coordinate
}

// firstStep is a tenth of the way to the minimum along the gradient.
func (a *adam) firstStep(start *Point) (float64, error) {
	d, product := scaled(1/a.unit, start.Grad), make([]float64, len(start.X))
	kernel.Times(d, d, a.Scale)
	reach := maxAbs(d)
	kernel.Times(d, d, a.Scale)
	if err := a.run.Hessian(start)(product, d); err != nil {
		return 0, err
	}
	if reach *= kernel.Dot(start.Grad, d) / math.Abs(kernel.Dot(d, product)); !isFinite(reach) {
		reach = orOne(maxAbs(start.X))
	}
	return reach / 10, nil
}

func (a *adam) restart(x []float64) {
	a.x, a.grad, a.moments, a.steps = slices.Clone(x), make([]float64, len(x)), make([]moments, len(x)), 0
}

func (a *adam) epoch(step float64) ([]float64, error) {
	return a.walk(func(coordinates []int) {
		for _, j := range coordinates {
			m := &a.moments[j]
			// The ridge makes up for the batches that went without it.
			g := (a.grad[j] + float64(a.steps-m.steps)*a.Ridge[j]*a.x[j]) / a.unit
			m.steps = a.steps
			m.first += (1 - a.beta1) * (g - m.first)
			m.second += (1 - a.beta2) * (g*g - m.second)
			m.firstOfOnes += (1 - a.beta1) * (1 - m.firstOfOnes)
			m.secondOfOnes += (1 - a.beta2) * (1 - m.secondOfOnes)
			a.x[j] -= step * a.Scale[j] * m.first / (m.firstOfOnes * (math.Sqrt(m.second/m.secondOfOnes) + adamTiny))
		}
	})
}

// walk finds each batch's gradient and calls move, and returns the epoch's answer.
func (a *adam) walk(move func(coordinates []int)) ([]float64, error) {
	looks := 1
	if a.average { // neighbouring iterates are much alike, so a few serve
		looks = min(a.count, 16)
	}
	answer := make([]float64, len(a.x))
	err := a.each(func(i int, coordinates []int) error {
		err := a.Gradient(a.grad, a.x)
		a.steps++
		if move(coordinates); (i+1)*looks/a.count > i*looks/a.count {
			axpy(1/float64(looks), a.x, answer)
		}
		return err
	})
	return answer, err
}
