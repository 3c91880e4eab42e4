package checkpoint

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

// Options say where and when to save.
type Options struct {
	Store  Store
	Every  time.Duration     // if zero, it follows the time that a save takes
	Notify func(note string) // may be nil
}

const defaultEvery = 10 * time.Second

// A Journal gathers a fit's progress, and saves it when that is due. A nil one has none, and saves nothing.
type Journal struct {
	options Options
	rows    *table.Table
	passes  float64 // that the fit had made before it was resumed

	lock    sync.Mutex // folds report side by side
	state   State
	unsaved bool
	due     time.Time
	closed  bool // the fit is over, and later runs are not part of it
}

// State returns the progress so far. It must not be called while folds are at work.
func (j *Journal) State() State {
	if j == nil {
		return State{FairSplits: true}
	}
	return j.state
}

// EarlierPasses returns the passes that a final fit of lines had made before it was resumed. Others count those themselves.
func (j *Journal) EarlierPasses() float64 {
	if j == nil {
		return 0
	}
	return j.passes
}

// Update changes the state.
func (j *Journal) Update(change func(*State)) {
	if j == nil || j.closed {
		return
	}
	j.lock.Lock()
	defer j.lock.Unlock()
	change(&j.state)
	j.unsaved = true
	if !time.Now().Before(j.due) {
		j.save()
	}
}

// DropOldSplits is for rows that the first release split in another way. What a
// checkpoint of its making had learned may have seen the rows that are now held out.
func (j *Journal) DropOldSplits() {
	if !j.State().FairSplits {
		j.state, j.passes = State{Identity: j.state.Identity, FairSplits: true}, 0
		j.Notify("starting again, since the Nadir that made the checkpoint held out other rows")
	}
}

// Close saves what is left, so that an interruption or a limit loses nothing.
func (j *Journal) Close() {
	if j == nil {
		return
	}
	j.closed = true
	if j.unsaved {
		j.save()
	}
}

func (j *Journal) save() {
	if j.options.Store == nil {
		return
	}
	began := time.Now()
	text, err := j.state.encode()
	if err == nil { // progress on a file that has changed must not be resumed
		err = j.rows.Guard(func() error { return nil })
	}
	if err == nil {
		err = j.options.Store.Save(text)
	}
	j.unsaved = err != nil
	if err != nil {
		j.Notify("going on without a new checkpoint: %v", err)
	}
	j.due = time.Now().Add(cmp.Or(j.options.Every, max(defaultEvery, 50*time.Since(began))))
}

// Notify passes on a note, from the first rank only.
func (j *Journal) Notify(format string, args ...any) {
	if j.options.Notify != nil {
		j.options.Notify(fmt.Sprintf(format, args...))
	}
}

// Final returns the journal of the solver that fits all the rows.
func (j *Journal) Final() optimize.Journal {
	if j == nil {
		return nil
	}
	return &solverJournal{
		saved:  func() *optimize.State { return j.state.Fit },
		record: func(last *optimize.State) { j.Update(func(s *State) { s.Fit = last }) },
	}
}

// Fold returns the journal of one fold's solver. It keeps only the coefficients,
// which are a good start under the same penalty or the next.
func (j *Journal) Fold(fold int) optimize.Journal {
	if j == nil {
		return nil
	}
	f := &solverJournal{record: func(last *optimize.State) {
		j.Update(func(s *State) {
			if s.Folds == nil {
				s.Folds = map[int][]float64{}
			}
			s.Folds[fold] = last.X
		})
	}}
	if x := j.state.Folds[fold]; x != nil {
		f.saved = func() *optimize.State { return &optimize.State{X: x} }
	}
	return f
}

// A solverJournal implements [optimize.Journal]. Only the first run resumes from what was saved.
type solverJournal struct {
	saved  func() *optimize.State
	record func(*optimize.State)
}

func (s *solverJournal) Last() (last *optimize.State) {
	if s.saved != nil {
		last, s.saved = s.saved(), nil
	}
	return last
}

func (s *solverJournal) Record(last *optimize.State) { s.record(last) }
