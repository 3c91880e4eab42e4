package compare

import (
	"math"

	"github.com/nadir/nadir/optimize"
)

// A Recorder keeps the steps of runs that follow one another, when its Trace is
// given as [optimize.Settings.Trace]. The zero value is ready to use.
//
// Its memory is bounded. It keeps the first 200 runs, the latest, and the lowest
// between them; and every step of a run up to the 500th, then fewer and fewer, and the last.
type Recorder struct {
	runs [][]Step
	last int  // the latest iteration
	due  int  // the next iteration to keep for good
	kept bool // the latest step is kept for good
}

const (
	firstRuns  = 200
	firstSteps = 500
)

// Trace records an iterate.
func (r *Recorder) Trace(at optimize.Result) {
	// A run that is resumed does not count from zero.
	if r.runs == nil || at.Iterations == 0 || at.Iterations < r.last || at.Iterations > r.last+1 {
		r.begin()
	}
	r.last = at.Iterations
	run := &r.runs[len(r.runs)-1]
	if !r.kept {
		*run = (*run)[:len(*run)-1]
	}
	*run = append(*run, newStep(at))
	r.kept = at.Iterations >= r.due
	if r.kept {
		r.due = at.Iterations + 1 + at.Iterations/firstSteps
	}
}

func (r *Recorder) begin() {
	if len(r.runs) == firstRuns+2 {
		lowest, latest := r.runs[firstRuns], r.runs[firstRuns+1]
		if latest[len(latest)-1].F < lowest[len(lowest)-1].F {
			lowest = latest
		}
		r.runs = append(r.runs[:firstRuns], lowest)
	}
	r.runs, r.due, r.kept = append(r.runs, nil), 0, true
}

// Runs returns the steps of each run that is kept.
func (r *Recorder) Runs() [][]Step { return r.runs }

// Through returns the first of the runs that came nearest to the value f, or nil if there were none.
func (r *Recorder) Through(f float64) (nearest []Step) {
	least := math.Inf(1)
	for _, run := range r.runs {
		for _, step := range run {
			if distance := math.Abs(step.F - f); distance < least {
				nearest, least = run, distance
			}
		}
	}
	return nearest
}
