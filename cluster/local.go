package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/lists"
)

// ErrOutOfStep is wrapped by the error of a [Run] whose ranks made different
// collective calls. Over a network, that would hang the job or corrupt its sums.
var ErrOutOfStep = errors.New("the ranks are out of step")

// Run calls job on a goroutine for each of so many ranks, and returns the error of the lowest that has one.
func Run(ranks int, job func(g *Group) error) error {
	if ranks < 1 {
		return fmt.Errorf("a job cannot have %d ranks", ranks)
	}
	var running sync.WaitGroup
	defer running.Wait()
	links := make([]local, ranks)
	for rank := range links {
		links[rank] = local{rank, ranks, make(chan call, 1), make(chan []call, 1)}
		defer close(links[rank].rounds)
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil && cause != (abandon{}) {
					panic(cause)
				}
			}()
			links[rank].calls <- call{name: theEnd, err: job(New(links[rank]))}
		})
	}
	for {
		round := lists.Map(links, func(l local) call { return <-l.calls })
		if err := mismatch(round); err != nil || round[0].name == theEnd {
			return cmp.Or(err, cmp.Or(lists.Map(round, func(c call) error { return c.err })...))
		}
		for _, l := range links {
			l.rounds <- round
		}
	}
}

// A call is what a rank brings to a round.
type call struct {
	name   string
	values []float64
	bytes  []byte
	err    error
}

const theEnd = "the end"

// abandon unwinds a rank that can go no further.
type abandon struct{}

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
	rank, size int
	calls      chan call
	rounds     chan []call // closed once the job is over
}

// meet waits for every rank's call, and returns them.
func (l local) meet(c call) []call {
	l.calls <- c
	round, open := <-l.rounds
	if !open {
		panic(abandon{})
	}
	return round
}

func (l local) Rank() int { return l.rank }

func (l local) Size() int { return l.size }

func (l local) Sum(values []float64) {
	calls := l.meet(call{name: "a sum", values: slices.Clone(values)})
	copy(values, calls[0].values)
	for _, c := range calls[1:] {
		for i, value := range c.values {
			values[i] += value
		}
	}
}

func (l local) Gather(mine []byte) [][]byte {
	round := l.meet(call{name: "a gather", bytes: slices.Clone(mine)})
	return lists.Map(round, func(c call) []byte { return slices.Clone(c.bytes) })
}
