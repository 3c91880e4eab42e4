package nadir

import (
	"fmt"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/optimize"
)

// An Event says how far a fit has got.
type Event struct {
	Stage Stage
	// Done counts the stage's steps so far, and Total all of them, if that is known.
	Done, Total int

	Terms                  additive.Stage // that is being tried, in [ChoosingTerms]
	Penalty                float64        // the best so far, in [ChoosingPenalty]
	Objective, HeldOutLoss float64        // in [Fitting]; the loss is 0 if no rows are held out
}

// A Stage is a part of the work.
type Stage int

// The stages, and their steps.
const (
	ChoosingPenalty   Stage = iota + 1 // penalties
	Fitting                            // iterations
	CrossValidating                    // splits, in [CrossValidate]
	PredictingHeldOut                  // splits, in [Model.HeldOut]
	ChoosingTerms                      // none
)

// String says it in a few words.
func (e Event) String() string {
	switch {
	case e.Stage == ChoosingPenalty:
		return fmt.Sprintf("cross-validating penalty number %d; the best so far is %.3g", e.Done+1, e.Penalty)
	case e.Stage == ChoosingTerms:
		return "choosing terms: trying " + string(e.Terms)
	case e.Stage == CrossValidating:
		return fmt.Sprintf("cross-validating: %d of %d splits done", e.Done, e.Total)
	case e.Stage == PredictingHeldOut:
		return fmt.Sprintf("predicting held-out rows: split %d", e.Done+1)
	case e.HeldOutLoss != 0:
		return fmt.Sprintf("fitting: iteration %d, objective %.9g, held-out loss %.6g", e.Done, e.Objective, e.HeldOutLoss)
	default:
		return fmt.Sprintf("fitting: iteration %d, objective %.9g", e.Done, e.Objective)
	}
}

func (o Options) report(e Event) {
	if o.Observe != nil {
		o.Observe(e)
	}
	if o.Progress != nil {
		o.Progress(e.String())
	}
}

// observedSettings is [Solving.Settings] that also reports each iteration.
func (o Options) observedSettings() optimize.Settings {
	settings := o.Settings(o.Seed)
	if o.Observe != nil || o.Progress != nil {
		settings.Trace = func(r optimize.Result) {
			o.report(Event{Stage: Fitting, Done: r.Iterations, Objective: r.F, HeldOutLoss: r.Validation})
			if o.Trace != nil {
				o.Trace(r)
			}
		}
	}
	return settings
}
