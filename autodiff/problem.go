package autodiff

import (
	"context"
	"fmt"
	"sync"

	"github.com/nadir/nadir/optimize"
)

// Problem makes a problem with exact gradients and Hessian products of a
// function that returns a scalar. It is safe for concurrent use if f is.
func Problem(f func(x Value) Value) optimize.Problem {
	return optimize.Problem{At: (&function{f: f}).at}
}

// A function lends its tapes to its points. A point that finds its recording
// still on a tape does not make it again.
type function struct {
	f    func(Value) Value
	lock sync.Mutex
	idle []*recording
}

type recording struct {
	Tape
	of *optimize.Point // whose evaluation is on the tape
}

func (f *function) at(_ context.Context, x []float64) (*optimize.Point, error) {
	at := &optimize.Point{Grad: make([]float64, len(x))}
	at.Hessian = func(dst, v []float64) error {
		return f.with(at, x, func(t *Tape) { t.HessianProduct(dst, v) })
	}
	return at, f.with(at, x, func(t *Tape) {
		at.F = t.output.value[0]
		t.Gradient(at.Grad)
		at.Rounding = t.Rounding()
	})
}

// with calls use with a recording at x.
func (f *function) with(at *optimize.Point, x []float64, use func(*Tape)) error {
	tape := f.borrow()
	defer f.giveBack(tape)
	if tape.of != at {
		tape.of = nil
		result, err := tape.Record(f.f, x)
		if err != nil {
			return err
		}
		if len(result) != 1 {
			return fmt.Errorf("autodiff: the function returned %d numbers, not one", len(result))
		}
		tape.of = at
	}
	use(&tape.Tape)
	return nil
}

func (f *function) borrow() *recording {
	f.lock.Lock()
	defer f.lock.Unlock()
	if len(f.idle) == 0 {
		return &recording{}
	}
	tape := f.idle[len(f.idle)-1]
	f.idle = f.idle[:len(f.idle)-1]
	return tape
}

func (f *function) giveBack(tape *recording) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.idle = append(f.idle, tape)
}
