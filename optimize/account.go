package optimize

import "time"

// An account is the cost of a run. Work is in passes over the data.
type account struct {
	work     float64 // evaluations and products, each at its share
	building float64 // of preconditioners
	charged  float64

	meter  func() float64
	opened time.Time

	excusedPasses float64
	excusedTime   time.Duration
}

func openAccount(meter func() float64) account {
	a := account{meter: meter, opened: time.Now()}
	a.excusedPasses = a.passes()
	return a
}

func (a *account) passes() float64 {
	if a.meter != nil {
		return a.meter() + a.charged - a.excusedPasses
	}
	return a.work + a.building + a.charged - a.excusedPasses
}

// excuse does work that is the observer's, not the method's.
func (a *account) excuse(work func()) {
	passes, began := a.passes(), time.Since(a.opened)
	work()
	a.excusedPasses += a.passes() - passes
	a.excusedTime += time.Since(a.opened) - began
}

// Charge counts passes that a method made over the data by itself.
func (r *Run) Charge(passes float64) { r.account.charged += passes }
