package nadir

import (
	"fmt"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// Solving says how to reach the optimum, and when to stop.
type Solving struct {
	Solver        linear.Solver
	Tuning        linear.Tuning
	Tol           float64 // on the relative gap; defaults to 1e-9
	MaxIterations int     // defaults to 10,000
}

// configure passes the choices on to a linear fit.
func (s Solving) configure(o *linear.Options, progress func(string)) {
	o.Solver, o.Tuning = s.Solver, s.Tuning
	o.Settings = optimize.Settings{Tol: s.Tol, MaxIterations: s.MaxIterations}
	if progress != nil {
		o.Settings.Trace = func(r optimize.Result) {
			progress(fmt.Sprintf("fitting: iteration %d, objective %.9g", r.Iterations, r.F))
		}
	}
}
