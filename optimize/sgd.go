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
	// Average answers with a mean of the iterates, which quiets their noise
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
	return m.Schedule.follow(&sgd{walk: newWalk(b), average: m.Average}, m.Batching, b, start)
}

type sgd struct {
	*walk
	average bool
	mean    []float64
	epochs  float64 // in the mean
}

func (s *sgd) firstStep(start *Point) (float64, error) { return s.stableStep(start) }

func (s *sgd) restart(x []float64) { s.x, s.mean, s.epochs = slices.Clone(x), slices.Clone(x), 0 }

func (s *sgd) epoch(step float64) ([]float64, error) {
	err := s.descend(step, func(grad, x []float64, _ []int) error { return s.Gradient(grad, x) })
	if err != nil || !s.average {
		return slices.Clone(s.x), err
	}
	s.epochs++
	weight := 2 / (s.epochs + 1)
	kernel.Scale(1-weight, s.mean)
	kernel.Axpy(weight/float64(s.count), s.sum, s.mean)
	return slices.Clone(s.mean), nil
}

// A walk takes the steps x ← (x − h·(g + drift)) / (1 + h·ridge), where g is a
// batch's gradient and h the coordinate's step size. Taking the ridge at the new
// point makes it stable for any h. Outside a batch's coordinates g is zero, so
// the steps that one misses have a closed form, and can wait.
type walk struct {
	*batches
	x, drift []float64
	sum      []float64 // of an epoch's iterates, if there is no drift

	grad, h []float64
	keep    []float64 // 1/(1 + h·ridge)
	logKeep []float64
	taken   []int // the steps of this epoch that each coordinate has had
}

func newWalk(b *batches) *walk {
	w := &walk{batches: b, taken: make([]int, len(b.Ridge))}
	for _, vector := range []*[]float64{&w.drift, &w.sum, &w.grad, &w.h, &w.keep, &w.logKeep} {
		*vector = make([]float64, len(b.Ridge))
	}
	return w
}

// descend walks for an epoch.
func (w *walk) descend(step float64, gradient func(grad, x []float64, coordinates []int) error) error {
	for j, ridge := range w.Ridge {
		h := step * w.Scale[j]
		w.h[j], w.keep[j], w.logKeep[j] = h, 1/(1+h*ridge), -math.Log1p(h*ridge)
		w.sum[j], w.taken[j] = 0, 0
	}
	err := w.each(func(i int, coordinates []int) error {
		for _, j := range coordinates {
			if w.taken[j] < i {
				w.catchUp(j, i)
			}
		}
		err := gradient(w.grad, w.x, coordinates)
		for _, j := range coordinates {
			x := (w.x[j] - w.h[j]*(w.grad[j]+w.drift[j])) * w.keep[j]
			w.x[j], w.sum[j], w.taken[j] = x, w.sum[j]+x, i+1
		}
		return err
	})
	for j := range w.x {
		w.catchUp(j, w.count)
	}
	return err
}

// catchUp gives coordinate j the steps that it has missed, of the first so many.
func (w *walk) catchUp(j, steps int) {
	missed := float64(steps - w.taken[j])
	lost, series := -math.Expm1(missed*w.logKeep[j]), missed // keep + keep² + …
	if lost > 0 {
		series = lost / (w.h[j] * w.Ridge[j])
	}
	w.sum[j] += series * w.x[j]
	w.x[j] -= lost*w.x[j] + series*w.h[j]*w.drift[j]
	w.taken[j] = steps
}
