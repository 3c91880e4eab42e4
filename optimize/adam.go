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
	// Average answers each epoch with a mean of its iterates, which damps their noise. It changes no step.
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
	a := &adam{batches: b, average: m.Average, unit: orOne(maxAbs(start.Grad))}
	a.beta1, a.beta2 = cmp.Or(m.Beta1, 0.9), cmp.Or(m.Beta2, 0.999)
	a.moments = &coordinateMoments{}
	if b.Spans != nil {
		a.moments = &spanMoments{}
	}
	return b.runEpochs(a, m.Schedule, start)
}

// adamEpsilon keeps a coordinate with no gradient from dividing by zero.
const adamEpsilon = 1e-8

type adam struct {
	*batches
	beta1, beta2 float64
	unit         float64 // of gradients, so that the function's own does not matter
	average      bool

	x, grad []float64
	steps   int
	moments moments
}

// moments are the running means of the gradient and of its square. A batch touches either scattered coordinates or
// whole spans, and each needs its own layout in memory to be fast.
type moments interface {
	reset(a *adam)
	// step updates the means of what the batch touched, and moves x there.
	step(a *adam, touched []int, size float64)
	remember(*snapshot)
}

// firstStep is a tenth of the way to the minimum along the gradient.
func (a *adam) firstStep(start *Point) float64 {
	d, product := scaled(1/a.unit, start.Grad), make([]float64, len(start.X))
	kernel.Times(d, d, a.Scale)
	length := maxAbs(d)
	kernel.Times(d, d, a.Scale)
	a.run.f.hessian(start)(product, d)
	if length *= kernel.Dot(start.Grad, d) / math.Abs(kernel.Dot(d, product)); !isFinite(length) {
		length = orOne(maxAbs(start.X))
	}
	return length / 10
}

func (a *adam) restart(x []float64) {
	a.x, a.grad, a.steps = slices.Clone(x), make([]float64, len(x)), 0
	a.moments.reset(a)
}

func (a *adam) remember(s *snapshot) {
	keepAll(s, "x", a.x)
	keep(s, "steps", &a.steps)
	a.moments.remember(s)
}

func (a *adam) epoch(step float64) []float64 {
	averaged := 1
	if a.average { // neighbouring iterates are much alike, so a few serve
		averaged = min(a.count, 16)
	}
	answer := make([]float64, len(a.x))
	a.each(func(i int, touched []int) {
		a.gradient(a.grad, a.x)
		a.steps++
		a.moments.step(a, touched, step)
		if (i+1)*averaged/a.count > i*averaged/a.count {
			axpy(1/float64(averaged), a.x, answer)
		}
	})
	return answer
}

// coordinateMoments keep all that one coordinate needs side by side.
type coordinateMoments []coordinateMoment

type coordinateMoment struct {
	first, second float64
	// Dividing by what the means would be for a gradient of ones removes their bias towards zero.
	firstOfOnes, secondOfOnes float64
	last                      int // the step that last moved the coordinate
}

func (c *coordinateMoments) reset(a *adam) { *c = make(coordinateMoments, len(a.x)) }

func (c *coordinateMoments) remember(s *snapshot) {
	keepEach(s, "first", *c, func(m *coordinateMoment) *float64 { return &m.first })
	keepEach(s, "second", *c, func(m *coordinateMoment) *float64 { return &m.second })
	keepEach(s, "first of ones", *c, func(m *coordinateMoment) *float64 { return &m.firstOfOnes })
	keepEach(s, "second of ones", *c, func(m *coordinateMoment) *float64 { return &m.secondOfOnes })
	keepEach(s, "last step", *c, func(m *coordinateMoment) *int { return &m.last })
}

func (c *coordinateMoments) step(a *adam, coordinates []int, size float64) {
	for _, j := range coordinates {
		m := &(*c)[j]
		// The ridge makes up for the batches that went without it.
		g := (a.grad[j] + float64(a.steps-m.last)*a.Ridge[j]*a.x[j]) / a.unit
		m.last = a.steps
		m.first += (1 - a.beta1) * (g - m.first)
		m.second += (1 - a.beta2) * (g*g - m.second)
		m.firstOfOnes += (1 - a.beta1) * (1 - m.firstOfOnes)
		m.secondOfOnes += (1 - a.beta2) * (1 - m.secondOfOnes)
		a.x[j] -= size * a.Scale[j] * m.first / (m.firstOfOnes * (math.Sqrt(m.second/m.secondOfOnes) + adamEpsilon))
	}
}

// spanMoments share one bias correction in each span, which lets a step use vector instructions and every core.
type spanMoments struct {
	first, second []float64
	moves, last   []int // for each span: how many steps have moved it, and which did last
}

func (m *spanMoments) reset(a *adam) {
	n, spans := len(a.x), len(a.Spans)-1
	*m = spanMoments{make([]float64, n), make([]float64, n), make([]int, spans), make([]int, spans)}
}

func (m *spanMoments) remember(s *snapshot) {
	keepAll(s, "first", m.first)
	keepAll(s, "second", m.second)
	keepAll(s, "moves", m.moves)
	keepAll(s, "last step", m.last)
}

func (m *spanMoments) step(a *adam, spans []int, size float64) {
	kernel.Divide(a.run.Context(), len(spans), len(a.x)/len(m.last)*len(spans), func(begin, end int) {
		for _, s := range spans[begin:end] {
			from, to := a.Spans[s], a.Spans[s+1]
			if from == to {
				continue
			}
			missed := float64(a.steps - m.last[s])
			m.moves[s], m.last[s] = m.moves[s]+1, a.steps
			moves := float64(m.moves[s])
			firstOfOnes, rootOfOnes := 1-math.Pow(a.beta1, moves), math.Sqrt(1-math.Pow(a.beta2, moves))
			kernel.AdamStep{
				Gain: 1 / a.unit, Ridge: missed * a.Ridge[from] / a.unit, Beta1: a.beta1, Beta2: a.beta2,
				Rate: size * a.Scale[from] * rootOfOnes / firstOfOnes, Tiny: adamEpsilon * rootOfOnes,
			}.Apply(a.x[from:to], a.grad[from:to], m.first[from:to], m.second[from:to])
		}
	})
}
