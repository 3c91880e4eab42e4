package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A Schedule says how the step falls from epoch to epoch.
type Schedule string

// The schedules, with the factor on the step in epoch k of K, counted from 0.
const (
	LinearDecay Schedule = "linear"       // 1 − k/K; the default
	Constant    Schedule = "constant"     // 1
	Inverse     Schedule = "inverse"      // 1/(1 + k)
	InverseSqrt Schedule = "inverse-sqrt" // 1/√(1 + k)
)

// Schedules lists them all.
func Schedules() []Schedule { return []Schedule{LinearDecay, Constant, Inverse, InverseSqrt} }

func (s Schedule) factor(epoch, epochs int) float64 {
	switch s {
	case Constant:
		return 1
	case Inverse:
		return 1 / float64(1+epoch)
	case InverseSqrt:
		return 1 / math.Sqrt(float64(1+epoch))
	default:
		return 1 - float64(epoch)/float64(epochs)
	}
}

// A noisyMethod is one whose gradients have errors that only a falling step can quiet.
type noisyMethod interface {
	firstStep(start *Point) (float64, error)
	// restart forgets all that was learned, and goes on from x.
	restart(x []float64)
	// epoch returns the new answer, which the caller may keep.
	epoch(step float64) ([]float64, error)
	remember(*memory)
}

// traits leave it to the epochs to end a run.
func (b Batching) traits() Traits { return Traits{Noisy: true, MaxIterations: math.MaxInt} }

// defaultEpochs are enough for 20,000 steps, within reason. They fit the run's
// budget of passes, so that the step has fallen when that ends.
func (b *batches) defaultEpochs() int {
	epochs := float64(min(max(20_000/b.count, 30), 1000))
	return int(min(epochs, math.Ceil(cmp.Or(b.run.settings.MaxPasses, epochs))))
}

// follow runs a method's epochs.
func (s Schedule) follow(m noisyMethod, options Batching, b *batches, start *Point) error {
	if s != "" && !slices.Contains(Schedules(), s) {
		return fmt.Errorf("there is no schedule %q; there are %v", s, Schedules())
	}
	r, step, epoch := b.run, options.Step, 0
	soared := 0 // the first of the latest epochs that all ended far above the start
	epochs := cmp.Or(options.Epochs, b.defaultEpochs())
	m.restart(start.X)
	at, err := r.remember(start, func(state *memory) {
		keep(state, "epoch", &epoch)
		keep(state, "step", &step)
		keep(state, "soared", &soared)
		b.remember(state)
		m.remember(state)
	})
	if err != nil {
		return err
	}
	for ; r.Continue(at) && epoch < epochs; epoch++ {
		if step == 0 {
			if step, err = m.firstStep(at); err != nil {
				return err
			}
		}
		x, err := m.epoch(step * s.factor(epoch, epochs))
		if err != nil {
			return err
		}
		switch next, err := landed(b.watch, x); {
		case err != nil:
			return err
		case options.Step == 0 && (next == nil || next.F > start.F):
			step *= cut(start, next)
			m.restart(at.X)
		case blownUp(start, next):
			return r.divergeIn(epoch+1, step)
		case r.farAbove(next):
			at, soared = next, cmp.Or(soared, epoch+1)
		default:
			at, soared = next, 0
		}
	}
	switch end, ours := verdict(r.ended); {
	case r.ended != nil && (!ours || end.status != Stopped):
		return nil
	case soared > 0 && r.lowest.F >= r.start.F: // whichever rule stopped it
		return r.divergeIn(soared, step)
	case r.ended == nil:
		return r.endEpochs(at, epochs, step)
	}
	return nil
}

// farAbove reports whether the function has risen by more than its size at the start.
func (r *Run) farAbove(at *Point) bool { return at.F-r.start.F > math.Abs(r.start.F) }

// endEpochs is a normal end, unless the epochs achieved nothing for a reason that can be found.
func (r *Run) endEpochs(last *Point, epochs int, step float64) error {
	if r.lowest.F < r.start.F {
		return r.stopAfter(epochs)
	}
	if r.farAbove(last) {
		return r.divergeIn(epochs, step)
	}
	if wrong, err := r.findWrongDerivative(r.start); err != nil {
		return err
	} else if wrong != "" {
		return &ending{Stalled, wrong}
	}
	return r.Stop(fmt.Sprintf("epoch %d was the last, and none improved on the start", epochs))
}
