package nadir

import (
	"fmt"
	"time"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// Solving says how to reach the optimum, and when to stop.
type Solving struct {
	Solver        linear.Solver
	Tuning        linear.Tuning
	Tol           float64 // on the relative gap; defaults to 1e-9
	MaxIterations int     // defaults to 10,000
	// Plain turns preconditioning off, for a method as the textbook has it.
	Plain bool

	// These rules end a fit as [optimize.Stopped]. Each is off unless it is set; see [optimize.Settings].
	MinChange, MinGradient, MaxPasses float64
	MaxTime                           time.Duration

	// EarlyStopping is a share of the rows to hold out. The fit, whose penalty must be fixed, stops
	// when their loss has not fallen for Patience iterations (10 by default), and keeps the best model.
	// A network has defaults of its own for both.
	EarlyStopping float64
	Patience      int

	// Trace, if set, sees the start and every iteration of each run on all the
	// training rows, and nothing of the folds. It must not change X.
	Trace func(optimize.Result)
}

// Settings returns the choices of when to stop.
func (s Solving) Settings(seed uint64) optimize.Settings {
	return optimize.Settings{
		Tol: s.Tol, MaxIterations: s.MaxIterations, Plain: s.Plain, Seed: seed, Trace: s.Trace,
		MinChange: s.MinChange, MinGradient: s.MinGradient, MaxPasses: s.MaxPasses, MaxTime: s.MaxTime,
	}
}

// configure passes the choices on to a linear fit.
func (s Solving) configure(o *linear.Options, progress func(string)) {
	o.Solver, o.Tuning = s.Solver, s.Tuning
	o.Settings = s.Settings(o.Seed)
	if progress != nil {
		o.Settings.Trace = func(r optimize.Result) {
			doing := fmt.Sprintf("fitting: iteration %d, objective %.9g", r.Iterations, r.F)
			if r.Validation != 0 {
				doing += fmt.Sprintf(", held-out loss %.6g", r.Validation)
			}
			progress(doing)
			if s.Trace != nil {
				s.Trace(r)
			}
		}
	}
}
