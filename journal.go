package nadir

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A journal gathers a fit's progress, and saves it now and then. A nil one does nothing.
type journal struct {
	Checkpointing
	passes float64 // that the fit had made before it was resumed
	table  *table.Table

	lock    sync.Mutex // folds report side by side
	state   checkpoint
	unsaved bool
	due     time.Time
	begun   bool // the fit has taken its state
	closed  bool // the fit is over, and later runs are not part of it
}

const checkpointEvery = 10 * time.Second

// openJournal loads the task's checkpoint, if it has one.
func (t *task) openJournal(ctx context.Context) (*journal, error) {
	j := &journal{Checkpointing: t.options.Checkpointing, table: t.table}
	ranks := t.options.Ranks
	if ranks.Rank() > 0 { // it resumes with the others, and saves nothing
		j.Checkpointing = Checkpointing{}
	}
	if !ranks.Any(j.Checkpoint != nil) {
		return nil, nil
	}
	saved, err := loadCheckpoint(ranks, j.Checkpoint)
	if err != nil {
		return nil, err
	}
	now, err := t.identity(ctx)
	if err != nil {
		return nil, err
	}
	if len(saved) > 0 {
		if err := j.state.decode(saved); err != nil {
			return nil, err
		}
		if found := j.state.Identity.differences(now); found != nil {
			return nil, fmt.Errorf("%w: %s; delete it to start again, or name another", ErrOtherFit, listSome(found))
		}
		j.announce()
	} else {
		j.state.FairSplits = true
	}
	j.state.Identity, j.due = now, time.Now().Add(cmp.Or(j.CheckpointEvery, checkpointEvery))
	return j, nil
}

func (j *journal) announce() {
	if fit := j.state.Fit; fit != nil {
		j.passes = fit.Passes
		j.notify("resuming from the checkpoint, after iteration %d", fit.Iterations)
	} else {
		j.notify("resuming from the checkpoint, at penalty number %d of the cross-validation", len(j.state.Curve.Points)+1)
	}
}

// hasOldSplits reports whether the fit resumes a checkpoint of the first release.
func (j *journal) hasOldSplits() bool { return j != nil && !j.state.FairSplits }

// dropOldSplits is for rows that the first release split in another way. What
// a checkpoint of its making had learned may have seen the rows that are now held out.
func (j *journal) dropOldSplits() {
	if !j.hasOldSplits() {
		return
	}
	j.state, j.passes = checkpoint{Identity: j.state.Identity, FairSplits: true}, 0
	j.notify("starting again, since the Nadir that made the checkpoint held out other rows")
}

func (j *journal) notify(format string, args ...any) {
	if j.Notify != nil {
		j.Notify(fmt.Sprintf(format, args...))
	}
}

// update changes the state, and saves it if that is due.
func (j *journal) update(change func(*checkpoint)) {
	j.lock.Lock()
	defer j.lock.Unlock()
	change(&j.state)
	if j.unsaved = true; !time.Now().Before(j.due) {
		j.save()
	}
}

func (j *journal) save() {
	if j.Checkpoint == nil {
		return
	}
	began := time.Now()
	text, err := j.state.encode()
	if err == nil { // progress on a file that has changed must not be resumed
		err = j.table.Guard(func() error { return nil })
	}
	if err == nil {
		err = j.Checkpoint.Save(text)
	}
	if j.unsaved = err != nil; err != nil {
		j.notify("going on without a new checkpoint: %v", err)
	}
	j.due = time.Now().Add(cmp.Or(j.CheckpointEvery, max(checkpointEvery, 50*time.Since(began))))
}

// Last implements [optimize.Journal] for the fit to all the rows.
func (j *journal) Last() *optimize.State {
	if j.begun {
		return nil
	}
	j.begun = true
	return j.state.Fit
}

// Record implements [optimize.Journal] for the fit to all the rows.
func (j *journal) Record(s *optimize.State) {
	if !j.closed {
		j.update(func(c *checkpoint) { c.Fit = s })
	}
}

// close saves what is left, so that an interruption or a limit loses nothing.
func (j *journal) close() {
	if j == nil || j.closed {
		return
	}
	if j.closed = true; j.unsaved {
		j.save()
	}
}

// search runs a path, but for the penalties that were scored before.
func (j *journal) search(ctx context.Context, path validate.Path, learners []*learner, folds []validate.Fold) (validate.Curve, error) {
	if j == nil {
		return path.Choose(ctx, folds)
	}
	if j.state.Searched {
		return j.state.Curve, nil
	}
	for i, l := range learners {
		l.options.Settings.Journal = &foldJournal{j, i, j.state.Folds[i]}
	}
	progress := path.Progress
	path.Known, path.Progress = j.state.Curve.Points, func(curve validate.Curve) {
		j.update(func(c *checkpoint) {
			if len(curve.Points) > len(c.Curve.Points) {
				c.Curve.Points = slices.Clone(curve.Points)
			}
		})
		progress(curve)
	}
	curve, err := path.Choose(ctx, folds)
	if err == nil && ctx.Err() == nil {
		j.update(func(c *checkpoint) { c.Curve, c.Searched, c.Folds = curve, true, nil })
	}
	return curve, err
}

// score completes a validation with the scores that were saved, or else with those that work finds.
func (j *journal) score(v *Validation, work func() error) error {
	if j == nil {
		return work()
	}
	if v.Scores, v.NoSkill = j.state.Scores, j.state.NoSkill; v.Scores != nil {
		return nil
	}
	err := work()
	if err == nil {
		j.update(func(c *checkpoint) { c.Scores, c.NoSkill, c.Folds = v.Scores, v.NoSkill, nil })
	}
	return err
}

// A foldJournal keeps only a fold's coefficients, which are a good start under the same penalty or the next.
type foldJournal struct {
	journal *journal
	fold    int
	start   []float64
}

func (f *foldJournal) Last() (s *optimize.State) {
	if f.start != nil {
		s, f.start = &optimize.State{X: f.start}, nil
	}
	return s
}

func (f *foldJournal) Record(s *optimize.State) {
	f.journal.update(func(c *checkpoint) {
		if c.Folds == nil {
			c.Folds = map[int][]float64{}
		}
		c.Folds[f.fold] = s.X
	})
}
