package optimize

import (
	"cmp"
	"fmt"
)

// A Journal lets a run outlive its process.
type Journal interface {
	// Last returns the state to go on from, or nil to begin afresh. A run calls it once.
	// The problem, the start and the method must be those of the run that made the state.
	Last() *State
	// Record is given the state after every iteration. It may keep it, and must not change it.
	Record(*State)
}

// A State is how far a run has got. From it [SGD] and [Adam] take the very steps
// that they would have taken. A method that learns curvature has to learn it again.
type State struct {
	X          []float64
	Iterations int
	Passes     float64

	// Lowest is the best point so far, and Best the best by [Settings.Validate]. Lowest is nil if it is X.
	Lowest, Best  []float64
	BestScore     float64
	BestIteration int

	// Memory is a mini-batch method's own, and Random is the position of [Run.Rand] that goes with it.
	Memory map[string][]float64
	Random []byte
}

// A journal connects a run to its [Settings.Journal], and does nothing if there is none.
type journal struct {
	run     *Run
	resumed *State          // until the method has taken it up
	method  func(*snapshot) // lists the method's own state, if it has any
}

// open finds the state to go on from, and moves the start x there. A method with a state of its own
// judges its epochs by the original start, so it keeps that, and then calls [journal.track].
func (j *journal) open(x []float64) error {
	if j.run.settings.Journal != nil {
		j.resumed = j.run.settings.Journal.Last()
	}
	s := j.resumed
	if s == nil {
		return nil
	}
	for _, place := range [][]float64{s.X, s.Lowest, s.Best} {
		if len(s.X) != len(x) || place != nil && len(place) != len(x) {
			return fmt.Errorf("the state to resume has %d coordinates and x has %d", len(place), len(x))
		}
	}
	if s.Memory == nil {
		copy(x, s.X)
	}
	return nil
}

// restore gives a resumed run its best points and its counts.
func (j *journal) restore() {
	r, s := j.run, j.resumed
	if s == nil {
		return
	}
	if s.Lowest != nil {
		r.f.monitor(s.Lowest)
	}
	if s.Best != nil {
		r.validation = validation{r.f.monitor(s.Best), s.BestScore, s.BestIteration}
	}
	r.result.Iterations = s.Iterations
	r.Charge(s.Passes - r.f.account.passes())
}

// track adds the values that list names to every record. In a resumed run it
// first restores them. It returns the point that the method goes on from.
func (j *journal) track(start *Point, list func(*snapshot)) *Point {
	r, s := j.run, j.resumed
	j.method, j.resumed = list, nil
	if s == nil || s.Memory == nil {
		return start
	}
	saved := snapshot{values: s.Memory, restoring: true}
	list(&saved)
	if err := cmp.Or(saved.err, r.random.UnmarshalBinary(s.Random)); err != nil {
		r.f.fail(fmt.Errorf("the state to resume is not this method's: %w", err))
		return start
	}
	r.Charge(s.Passes - r.f.account.passes())
	return r.f.monitor(s.X)
}

func (j *journal) record(at *Point) {
	r := j.run
	if r.settings.Journal == nil || !at.finite() {
		return
	}
	s := &State{X: at.X, Iterations: r.result.Iterations, Passes: r.f.account.passes()}
	if lowest := r.f.lowest; lowest != nil && lowest != at {
		s.Lowest = lowest.X
	}
	if v := r.validation; v.best != nil {
		s.Best, s.BestScore, s.BestIteration = v.best.X, v.score, v.iteration
	}
	if j.method != nil {
		s.Memory = map[string][]float64{}
		j.method(&snapshot{values: s.Memory})
		s.Random, _ = r.random.MarshalBinary() // it cannot fail
	}
	r.f.account.exclude(func() { r.settings.Journal.Record(s) })
}

// A snapshot copies a method's values to [State.Memory], or back, so that one list serves both ways.
// The values' names are stored in checkpoints, and must not change.
type snapshot struct {
	values    map[string][]float64
	restoring bool
	err       error
}

// keepEach copies a number from each item, or back to it.
func keepEach[Item any, N int | float64](s *snapshot, name string, items []Item, number func(*Item) *N) {
	if !s.restoring {
		s.values[name] = make([]float64, len(items))
	}
	values := s.values[name]
	if len(values) != len(items) {
		s.err = fmt.Errorf("it has %d values of %s, not %d", len(values), name, len(items))
		return
	}
	for i := range items {
		if s.restoring {
			*number(&items[i]) = N(values[i])
		} else {
			values[i] = float64(*number(&items[i]))
		}
	}
}

func keepAll[N int | float64](s *snapshot, name string, numbers []N) {
	keepEach(s, name, numbers, func(n *N) *N { return n })
}

func keep[N int | float64](s *snapshot, name string, number *N) {
	keepEach(s, name, []*N{number}, func(n **N) *N { return *n })
}
