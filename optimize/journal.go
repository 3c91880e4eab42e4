package optimize

import (
	"cmp"
	"fmt"
	"slices"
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

// record tells the journal of an iterate.
func (r *Run) record(at *Point) {
	if r.settings.Journal == nil || !at.finite() {
		return
	}
	s := &State{X: at.X, Iterations: r.result.Iterations, Passes: r.account.passes()}
	if r.lowest != nil && r.lowest != at {
		s.Lowest = r.lowest.X
	}
	if v := r.validation; v.best != nil {
		s.Best, s.BestScore, s.BestIteration = v.best.X, v.score, v.iteration
	}
	if r.remembered != nil {
		m := memory{values: map[string][]float64{}}
		r.remembered(&m)
		s.Memory = m.values
		s.Random, _ = r.generator().MarshalBinary() // it cannot fail
	}
	r.account.excuse(func() { r.settings.Journal.Record(s) })
}

// openJournal finds the state to go on from. A method with a memory judges its
// epochs by the original start, so it gets that, and then calls [Run.remember].
func (r *Run) openJournal() error {
	if r.settings.Journal != nil {
		r.resumed = r.settings.Journal.Last()
	}
	s := r.resumed
	if s == nil {
		return nil
	}
	for _, x := range [][]float64{s.X, s.Lowest, s.Best} {
		if n := len(r.result.X); len(s.X) != n || x != nil && len(x) != n {
			return fmt.Errorf("the state to resume has %d coordinates and x has %d", len(x), n)
		}
	}
	if s.Memory == nil {
		r.result.X = slices.Clone(s.X)
	}
	return nil
}

// resume restores what the run itself knew.
func (r *Run) resume() (err error) {
	s := r.resumed
	if s == nil {
		return nil
	}
	if s.Lowest != nil {
		_, err = r.Monitor(s.Lowest)
	}
	if s.Best != nil && err == nil {
		r.validation = validation{score: s.BestScore, iteration: s.BestIteration}
		r.validation.best, err = r.Monitor(s.Best)
	}
	r.result.Iterations = s.Iterations
	r.Charge(s.Passes - r.account.passes())
	return err
}

// remember has the journal record the values that list names. It returns the
// point to go on from, and in a resumed run it restores those values.
func (r *Run) remember(start *Point, list func(*memory)) (*Point, error) {
	s := r.resumed
	if r.remembered, r.resumed = list, nil; s == nil || s.Memory == nil {
		return start, nil
	}
	m := memory{values: s.Memory, recalling: true}
	list(&m)
	if err := cmp.Or(m.err, r.generator().UnmarshalBinary(s.Random)); err != nil {
		return nil, fmt.Errorf("the state to resume is not this method's: %w", err)
	}
	r.Charge(s.Passes - r.account.passes())
	return r.Monitor(s.X)
}
