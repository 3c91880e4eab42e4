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

// A noisyMethod is one whose gradients have errors that only a falling step can damp.
type noisyMethod interface {
	firstStep(start *Point) float64
	// restart forgets all that was learned, and goes on from x.
	restart(x []float64)
	// epoch returns the new answer, which the caller may keep.
	epoch(step float64) []float64
	remember(*snapshot)
}

// traits leave it to the epochs to end a run.
func (b Batching) traits() Traits { return Traits{Noisy: true, MaxIterations: math.MaxInt} }

func (b *batches) runEpochs(m noisyMethod, s Schedule, start *Point) error {
	if s != "" && !slices.Contains(Schedules(), s) {
		return fmt.Errorf("there is no schedule %q; there are %v", s, Schedules())
	}
	r, step, epoch := b.run, b.options.Step, 0
	firstHigh := 0 // the first of the latest epochs that all ended far above the start
	// The default is enough for 20,000 steps, within reason. It fits the budget of passes, so that the step has fallen by its end.
	enough := float64(min(max(20_000/b.count, 30), 1000))
	epochs := cmp.Or(b.options.Epochs, int(min(enough, math.Ceil(cmp.Or(r.settings.MaxPasses, enough)))))
	m.restart(start.X)
	at := r.journal.track(start, func(state *snapshot) {
		keep(state, "epoch", &epoch)
		keep(state, "step", &step)
		keep(state, "soared", &firstHigh)
		b.remember(state)
		m.remember(state)
	})
	for ; r.Continue(at) && epoch < epochs; epoch++ {
		if step == 0 {
			step = m.firstStep(at)
		}
		x := m.epoch(step * s.factor(epoch, epochs))
		switch next := ifFinite(b.monitor, x); {
		case b.options.Step == 0 && (next == nil || next.F > start.F):
			step *= stepCut(start, next)
			m.restart(at.X)
		case blownUp(start, next):
			return r.f.unlessFailed(divergedIn(epoch+1, step))
		case farAbove(r.scales.start, next):
			at, firstHigh = next, cmp.Or(firstHigh, epoch+1)
		default:
			at, firstHigh = next, 0
		}
	}
	switch {
	case r.f.err != nil || r.ended != nil && verdict(r.ended).status != Stopped:
	case firstHigh > 0 && r.f.lowest.F >= r.scales.start.F: // whichever rule stopped it
		return divergedIn(firstHigh, step)
	case r.ended == nil:
		return b.end(at, epochs, step)
	}
	return r.f.takeErr()
}

// monitor evaluates the end of an epoch, with no gradient and no pass if nothing needs one.
func (b *batches) monitor(x []float64) *Point {
	f, s := b.run.f, &b.run.settings
	if b.Value == nil || s.MinGradient > 0 || f.err != nil {
		return f.monitor(x)
	}
	if b.Running != nil && s.MinChange == 0 {
		if mean := b.Running(x); mean < b.run.scales.start.F {
			f.lowest = &Point{X: x, F: mean, smooth: mean, source: &f.whole}
			return f.lowest
		}
	}
	var err error
	at := &Point{X: x, source: &f.whole}
	f.account.exclude(func() { at.F, err = b.Value(x) })
	if err != nil {
		f.fail(fmt.Errorf("evaluating the function: %w", err))
		return f.void(x)
	}
	at.smooth = at.F
	if at.F < f.lowest.F && at.finite() {
		f.lowest = at
	}
	return at
}

// end is the ending after the last epoch. It is a normal one, unless the epochs achieved nothing for a reason that can be found.
func (b *batches) end(last *Point, epochs int, step float64) error {
	f, start := b.run.f, b.run.scales.start
	switch {
	case f.lowest.F < start.F:
		return endAs(Stopped, "epoch %d was the last", epochs)
	case farAbove(start, last):
		return divergedIn(epochs, step)
	}
	fruitless := endAs(Stopped, "epoch %d was the last, and none improved on the start", epochs)
	return f.unlessFailed(cmp.Or(wrongDerivative(f, start), fruitless))
}

// farAbove reports whether the function has risen by more than its size at the start.
func farAbove(start, at *Point) bool { return at.F-start.F > math.Abs(start.F) }

// blownUp reports whether an epoch ended so far above the start that no noise explains it.
func blownUp(start, at *Point) bool { return at == nil || at.F-start.F > 1e6*orOne(math.Abs(start.F)) }

// stepCut returns the factor for a step that made things worse.
func stepCut(start, at *Point) float64 {
	if blownUp(start, at) {
		return 0.1
	}
	return 0.5
}

func divergedIn(epoch int, step float64) error {
	return endAs(Diverged, "the function blew up in epoch %d; a step of %g is too long", epoch, step)
}
