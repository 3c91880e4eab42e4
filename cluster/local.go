package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrOutOfStep is wrapped by the error of a [Run] whose ranks made different
// collective calls. Over a network, that would hang the job or corrupt its sums.
var ErrOutOfStep = errors.New("the ranks are out of step")

// Run calls job on a goroutine for each of so many ranks, and returns the error of the lowest that has one.
func Run(ranks int, job func(g *Group) error) error {
	if ranks < 1 {
		return fmt.Errorf("a job cannot have %d ranks", ranks)
	}
	h := &hub{size: ranks, calls: make([]call, ranks)}
	h.changed.L = &h.lock
	errs := make([]error, ranks)
	var running sync.WaitGroup
	for rank := range ranks {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil && cause != (abandon{}) {
					panic(cause)
				}
			}()
			errs[rank] = job(New(local{h, rank}))
			h.meet(rank, call{name: "the end", err: errs[rank]})
		})
	}
	running.Wait()
	return cmp.Or(h.broken, cmp.Or(errs...))
}

// A hub is where the goroutines of a [Run] meet.
type hub struct {
	size    int
	lock    sync.Mutex
	changed sync.Cond
	calls   []call // of the round that is filling
	arrived int
	round   int
	last    []call
	broken  error
}

// A call is what a rank brings to a round.
type call struct {
	name   string
	values []float64
	bytes  []byte
	err    error
}

// abandon unwinds a rank that can go no further.
type abandon struct{}

// meet waits for every rank's call, and returns them.
func (h *hub) meet(rank int, c call) []call {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.calls[rank] = c
	if h.arrived++; h.arrived == len(h.calls) {
		h.broken = mismatch(h.calls)
		h.last, h.calls, h.arrived = h.calls, make([]call, len(h.calls)), 0
		h.round++
		h.changed.Broadcast()
	} else {
		for round := h.round; h.round == round; {
			h.changed.Wait()
		}
	}
	if h.broken != nil {
		panic(abandon{})
	}
	return h.last
}

func mismatch(calls []call) error {
	first := calls[0]
	for rank, c := range calls {
		if c.name != first.name || len(c.values) != len(first.values) {
			return errors.Join(fmt.Errorf("%w: rank 0 is at %s with %d values, and rank %d at %s with %d",
				ErrOutOfStep, first.name, len(first.values), rank, c.name, len(c.values)), first.err, c.err)
		}
	}
	return nil
}

// local is the [Communicator] of one goroutine.
type local struct {
	hub  *hub
	rank int
}

func (l local) Rank() int { return l.rank }

func (l local) Size() int { return l.hub.size }

func (l local) Sum(values []float64) {
	calls := l.hub.meet(l.rank, call{name: "a sum", values: slices.Clone(values)})
	copy(values, calls[0].values)
	for _, c := range calls[1:] {
		for i, value := range c.values {
			values[i] += value
		}
	}
}

func (l local) Gather(mine []byte) (all [][]byte) {
	for _, c := range l.hub.meet(l.rank, call{name: "a gather", bytes: slices.Clone(mine)}) {
		all = append(all, slices.Clone(c.bytes))
	}
	return all
}
