// Package cluster lets several processes, each with a share of the rows, fit one model.
//
// Every process, or rank, runs the same code. A [Group] adds up their sums over
// rows and hands all of them the same bits, so they take the same steps and no
// optimizer knows of them. A nil Group is one process by itself, and costs nothing.
//
// Package cluster/mpi joins the processes that mpirun started. [Run] stands in for it with goroutines.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
)

// A Communicator connects the ranks. All make the same calls in the same order,
// one at a time. If it cannot reach the others it ends the job, and does not return.
type Communicator interface {
	Rank() int // from 0
	Size() int
	// Sum replaces values by their sums over the ranks, which are the same bits on each.
	Sum(values []float64)
	// Gather returns every rank's bytes, in the ranks' order.
	Gather(mine []byte) [][]byte
}

// A Group is one rank's part in a job. Except for Rank, Size and Traffic, its methods
// are collective: every rank calls them, in the same order, from one goroutine at a time.
type Group struct {
	link    Communicator
	buffer  []float64
	traffic Traffic
	watches []watch
	garbled error // from [All], for Agree to report
}

// New returns the group that c connects, which is nil if it has one rank.
func New(c Communicator) *Group {
	if c.Size() == 1 {
		return nil
	}
	return &Group{link: c}
}

// Launched returns this process's rank and the number of ranks, as Open MPI's
// mpirun, MPICH's or Slurm's srun left them in the environment. With no launcher they are 0 and 1.
func Launched() (rank, size int) {
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
		{"PMI_RANK", "PMI_SIZE"},
		{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	} {
		rank, _ = strconv.Atoi(os.Getenv(names[0]))
		if size, _ = strconv.Atoi(os.Getenv(names[1])); size > 0 {
			return rank, size
		}
	}
	return 0, 1
}

// Rank returns this process's number, from 0.
func (g *Group) Rank() int {
	if g == nil {
		return 0
	}
	return g.link.Rank()
}

// Size returns the number of ranks.
func (g *Group) Size() int {
	if g == nil {
		return 1
	}
	return g.link.Size()
}

// Traffic is what one rank has handed to its [Communicator].
type Traffic struct {
	Sums    int `json:"all_reduces"`
	Gathers int `json:"all_gathers"`
	Bytes   int `json:"bytes"`
}

// Traffic returns the count so far.
func (g *Group) Traffic() Traffic {
	if g == nil {
		return Traffic{}
	}
	return g.traffic
}

// Sum replaces the values in each list by their sums over the ranks, in one all-reduce.
func (g *Group) Sum(lists ...[]float64) {
	if g == nil {
		return
	}
	g.buffer = append(g.buffer[:0], 0) // counts the ranks on which a watched context has ended
	if slices.ContainsFunc(g.watches, func(w watch) bool { return w.own.Err() != nil }) {
		g.buffer[0] = 1
	}
	for _, list := range lists {
		g.buffer = append(g.buffer, list...)
	}
	g.link.Sum(g.buffer)
	g.traffic.Sums, g.traffic.Bytes = g.traffic.Sums+1, g.traffic.Bytes+8*len(g.buffer)
	if g.buffer[0] > 0 {
		for _, w := range g.watches {
			w.cancel()
		}
	}
	rest := g.buffer[1:]
	for _, list := range lists {
		rest = rest[copy(list, rest):]
	}
}

// Total returns the sum of the ranks' values.
func (g *Group) Total(value float64) float64 {
	sum := []float64{value}
	g.Sum(sum)
	return sum[0]
}

// Count returns the sum of the ranks' counts.
func (g *Group) Count(n int) int { return int(g.Total(float64(n))) }

// Any reports whether something holds on any rank.
func (g *Group) Any(holds bool) bool {
	if holds {
		return g.Count(1) > 0
	}
	return g.Count(0) > 0
}

// Max returns the largest of all the ranks' values, or −Inf if there are none.
func (g *Group) Max(values []float64) float64 {
	largest := math.Inf(-1)
	for _, value := range values { // quicker than slices.Max, whose care for zeros makes a chain of every step
		if value > largest || math.IsNaN(value) {
			largest = value
		}
	}
	return slices.Max(Concat(g, []float64{largest}))
}

// ArgMax returns the place of the first value that is the largest of all the
// ranks', or −1 on the ranks that do not hold it.
func (g *Group) ArgMax(values []float64) int {
	at := slices.Index(values, g.Max(values))
	if first := slices.IndexFunc(Concat(g, []int{at}), func(at int) bool { return at >= 0 }); first != g.Rank() {
		return -1
	}
	return at
}

// Gather returns every rank's bytes, in the ranks' order.
func (g *Group) Gather(mine []byte) [][]byte {
	if g == nil {
		return [][]byte{mine}
	}
	g.traffic.Gathers, g.traffic.Bytes = g.traffic.Gathers+1, g.traffic.Bytes+len(mine)
	return g.link.Gather(mine)
}

// Concat returns every rank's values, in the ranks' order. Alone, that is mine itself.
func Concat[T int | float64](g *Group, mine []T) (all []T) {
	if g == nil {
		return mine
	}
	packed := make([]byte, 0, 8*len(mine))
	for _, value := range mine {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(value)))
	}
	for _, theirs := range g.Gather(packed) {
		for word := range slices.Chunk(theirs, 8) {
			all = append(all, T(math.Float64frombits(binary.LittleEndian.Uint64(word))))
		}
	}
	return all
}

// All returns every rank's value, in the ranks' order. The values travel as [gob] encodes them.
// If the ranks send different types, it returns this rank's alone, and [Group.Agree] fails from then on.
func All[T any](g *Group, mine T) []T {
	if g == nil {
		return []T{mine}
	}
	var sent bytes.Buffer
	err := gob.NewEncoder(&sent).Encode(mine)
	received := g.Gather(sent.Bytes())
	all := make([]T, len(received))
	for rank, theirs := range received {
		err = cmp.Or(err, gob.NewDecoder(bytes.NewReader(theirs)).Decode(&all[rank]))
	}
	if err != nil {
		g.garbled = fmt.Errorf("%w: %w", ErrOutOfStep, err)
		return []T{mine}
	}
	return all
}

// Watch returns a context that ends on all the ranks at once, in the first Sum
// after ctx has ended on any of them. Collective work needs such a context: a
// rank that saw a signal or a deadline before the others would leave them waiting.
func (g *Group) Watch(ctx context.Context) (agreed context.Context, stop func()) {
	if g == nil {
		return ctx, func() {}
	}
	agreed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	outer := g.watches
	g.watches = append(slices.Clip(outer), watch{ctx, cancel})
	return agreed, func() {
		g.watches = outer
		cancel()
	}
}

// A watch is one rank's own context, and what ends the agreed one.
type watch struct {
	own    context.Context
	cancel func()
}

// A Share is one rank's rows. All the rows are numbered from 0, rank after rank.
type Share struct {
	Ranks *Group
	First int // the number of this rank's first row
	Rows  int // on this rank
	Total int // on all
}

// Share places this rank's rows among the others'.
func (g *Group) Share(rows int) Share {
	s := Share{Ranks: g, Rows: rows}
	for rank, theirs := range Concat(g, []int{rows}) {
		if s.Total += theirs; rank < g.Rank() {
			s.First += theirs
		}
	}
	return s
}

// Find returns the place of a row in the share, if this rank holds it.
func (s Share) Find(row int) (place int, held bool) {
	return row - s.First, row >= s.First && row < s.First+s.Rows
}

// Own returns the places of those rows that this rank holds. Alone, that is rows itself.
func (s Share) Own(rows []int) []int {
	if s.Ranks == nil {
		return rows
	}
	own := []int{}
	for _, row := range rows {
		if place, held := s.Find(row); held {
			own = append(own, place)
		}
	}
	return own
}
