package optimize

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// SGD is stochastic gradient descent on the mean gradients of mini-batches. It
// gets near a minimum in few passes, and its normal end is [Stopped].
type SGD struct {
	Batching
	Schedule Schedule
	// Average answers with a mean of the iterates, which damps their noise
	// (Polyak and Juditsky). Those of epoch k have weight k, so that the start is soon forgotten.
	Average bool
}

// Traits tells the [Run] that the function may rise.
func (m SGD) Traits() Traits { return m.traits() }

// Minimize implements [Method].
func (m SGD) Minimize(r *Run, start *Point) error {
	b, err := m.open(r, start)
	if err != nil {
		return err
	}
	return b.runEpochs(&sgd{lazySteps: newLazySteps(b), average: m.Average}, m.Schedule, start)
}

type sgd struct {
	*lazySteps
	average bool
	mean    []float64
	epochs  float64 // in the mean
}

func (s *sgd) restart(x []float64) { s.x, s.mean, s.epochs = slices.Clone(x), slices.Clone(x), 0 }

func (s *sgd) remember(state *snapshot) {
	keepAll(state, "x", s.x)
	keepAll(state, "mean", s.mean)
	keep(state, "epochs in the mean", &s.epochs)
}

func (s *sgd) epoch(step float64) []float64 {
	s.descend(step, func(grad, x []float64, _ []int) { s.gradient(grad, x) })
	if !s.average {
		return slices.Clone(s.x)
	}
	s.epochs++
	weight := 2 / (s.epochs + 1)
	kernel.Scale(1-weight, s.mean)
	kernel.Axpy(weight/float64(s.count), s.sum, s.mean)
	return slices.Clone(s.mean)
}

// lazySteps are the steps x ← (x − h·(g + drift)) / (1 + h·ridge), where g is a
// batch's gradient and h the coordinate's step size. Taking the ridge at the new
// point makes it stable for any h. Outside a batch's coordinates g is zero, so
// the steps that one misses have a closed form, and can wait.
type lazySteps struct {
	*batches
	x, drift []float64
	sum      []float64 // of an epoch's iterates, if there is no drift

	grad, h  []float64
	decay    []float64 // 1/(1 + h·ridge)
	logDecay []float64
	taken    []int // the steps of this epoch that each coordinate has had
}

func newLazySteps(b *batches) *lazySteps {
	l := &lazySteps{batches: b, taken: make([]int, len(b.Ridge))}
	for _, vector := range []*[]float64{&l.drift, &l.sum, &l.grad, &l.h, &l.decay, &l.logDecay} {
		*vector = make([]float64, len(b.Ridge))
	}
	return l
}

// descend takes the steps of one epoch.
func (l *lazySteps) descend(step float64, gradient func(grad, x []float64, coordinates []int)) {
	for j, ridge := range l.Ridge {
		h := step * l.Scale[j]
		l.h[j], l.decay[j], l.logDecay[j] = h, 1/(1+h*ridge), -math.Log1p(h*ridge)
		l.sum[j], l.taken[j] = 0, 0
	}
	l.each(func(i int, loaded []int) {
		coordinates := l.coordinates(loaded)
		for _, j := range coordinates {
			if l.taken[j] < i {
				l.catchUp(j, i)
			}
		}
		gradient(l.grad, l.x, coordinates)
		for _, j := range coordinates {
			x := (l.x[j] - l.h[j]*(l.grad[j]+l.drift[j])) * l.decay[j]
			l.x[j], l.sum[j], l.taken[j] = x, l.sum[j]+x, i+1
		}
	})
	for j := range l.x {
		l.catchUp(j, l.count)
	}
}

// catchUp gives coordinate j the steps that it has missed, of the first so many.
func (l *lazySteps) catchUp(j, steps int) {
	missed := float64(steps - l.taken[j])
	lost, series := -math.Expm1(missed*l.logDecay[j]), missed // decay + decay² + …
	if lost > 0 {
		series = lost / (l.h[j] * l.Ridge[j])
	}
	l.sum[j] += series * l.x[j]
	l.x[j] -= lost*l.x[j] + series*l.h[j]*l.drift[j]
	l.taken[j] = steps
}
