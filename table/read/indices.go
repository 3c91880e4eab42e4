package read

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

// A pool gives chunks their memory, one after another while it lasts. If they fill
// it with no gap, it is the matrix already, which saves a copy and half the page faults.
type pool struct {
	indices []int32
	values  []float64
	spilled bool // some chunk lies elsewhere
}

// newPool has room for a little more than the sample suggests, if the text's size is known.
func newPool(t *text) *pool {
	if t.from == nil {
		return &pool{}
	}
	pairs := int(1.1 * float64(t.size) * float64(bytes.Count(t.sample, []byte{':'})) / float64(len(t.sample)))
	pairs = min(pairs, int(t.size)/len(" 1:1"))
	return &pool{indices: kernel.Large[int32](pairs)[:0], values: kernel.Large[float64](pairs)[:0]}
}

func (p *pool) chunkFor(text []byte) *chunk {
	start, pairs := len(p.values), bytes.Count(text, []byte{':'})
	end := start + pairs
	if p.spilled = p.spilled || end > cap(p.values); p.spilled {
		return &chunk{indices: make([]int32, 0, pairs), values: make([]float64, 0, pairs)}
	}
	p.indices, p.values = p.indices[:end], p.values[:end]
	return &chunk{indices: p.indices[start:start:end], values: p.values[start:start:end]}
}

// joinChunks makes one matrix of the chunks of a LIBSVM file, and empties them.
func joinChunks(ctx context.Context, chunks []*chunk, memory *pool) (*store.Contents, error) {
	contents := &store.Contents{}
	labels := &store.Cells{Name: table.Label}
	offsets := []int64{0}
	stored, largest := 0, int32(0)
	for _, c := range chunks {
		labels.Values, contents.Lines = append(labels.Values, c.labels...), append(contents.Lines, c.lines...)
		for _, end := range c.ends {
			offsets = append(offsets, int64(stored+end))
			if end > 0 {
				largest = max(largest, c.indices[end-1])
			}
		}
		stored += len(c.indices)
	}
	if contents.Rows = len(contents.Lines); contents.Rows == 0 {
		return nil, errNoRows
	}
	contents.Columns = []*store.Cells{labels}
	contents.Indices = withSmallGapsFilled(occurring(ctx, chunks, int(largest), stored))
	renumber := renumberer(contents.Indices, stored)

	columns, values := memory.indices, memory.values
	inPlace := !memory.spilled && len(values) == stored
	if !inPlace {
		columns, values = kernel.Large[int32](stored), kernel.Large[float64](stored)
	}
	var copiers errgroup.Group
	copiers.SetLimit(runtime.GOMAXPROCS(0))
	next := 0
	for _, c := range chunks {
		start := next
		next += len(c.indices)
		copiers.Go(func() error {
			if ctx.Err() == nil {
				if renumber(columns[start:], c.indices); !inPlace {
					copy(values[start:], c.values)
				}
				*c = chunk{}
			}
			return ctx.Err()
		})
	}
	err := copiers.Wait()
	if err == nil {
		contents.Matrix, err = matrix.NewSparse(len(contents.Indices), offsets, columns, values)
	}
	return contents, err
}

// unnumbered returns a chunk as a part to be joined with others.
func (c *chunk) unnumbered() (_ *store.Contents, err error) {
	offsets, largest := make([]int64, 1, len(c.ends)+1), 0
	for _, end := range c.ends {
		if offsets = append(offsets, int64(end)); end > 0 {
			largest = max(largest, int(c.indices[end-1]))
		}
	}
	part := &store.Contents{Rows: len(c.lines), Lines: c.lines, Columns: []*store.Cells{{Name: table.Label, Values: c.labels}}, Unnumbered: true}
	part.Matrix, err = matrix.NewSparse(largest+1, offsets, c.indices, c.values)
	return part, err
}

// shiftIndices makes a file's indices count as the model's do, or says that they may not.
func (o Options) shiftIndices(c *store.Contents) error {
	indices := c.Indices
	if len(indices) == 0 {
		return nil
	}
	first, last := indices[0], indices[len(indices)-1]
	switch {
	case o.Shift == nil && first == 0 && o.Like != nil && o.Like.Numbered != nil && o.Like.Numbered.First == 1:
		return option.Errorf("the file has index 0, but the model counts from 1; give %s 1 if the file counts from 0, "+
			"or %s 0 if training only lacked that feature", option.Shift, option.Shift)
	case o.Shift == nil || *o.Shift == 0:
	case c.Shifted:
		return option.Errorf("its indices were shifted when it was converted; leave out %s, or they would be shifted twice",
			option.Shift)
	case *o.Shift < -first || *o.Shift > math.MaxInt32-last:
		return fmt.Errorf("the indices %d to %d cannot be shifted by %d", first, last, *o.Shift)
	default:
		for k := range indices {
			indices[k] += *o.Shift
		}
		c.Shifted = true
	}
	return nil
}

// affordable reports whether a table with a slot for every index is in proportion to the data.
func affordable(largest, stored int) bool { return largest/4 < stored }

// occurring returns the indices that occur, in order. If ctx ends it returns only some.
func occurring(ctx context.Context, chunks []*chunk, largest, stored int) []int {
	if !affordable(largest, stored) {
		seen := map[int]struct{}{}
		for i := 0; i < len(chunks) && ctx.Err() == nil; i++ {
			for _, index := range chunks[i].indices {
				seen[int(index)] = struct{}{}
			}
		}
		return slices.Sorted(maps.Keys(seen))
	}
	seen := make([]bool, largest+1)
	for _, c := range chunks {
		for _, index := range c.indices {
			seen[index] = true
		}
	}
	var indices []int
	for index, occurs := range seen {
		if occurs {
			indices = append(indices, index)
		}
	}
	return indices
}

// withSmallGapsFilled returns every index from 0 or 1 to the largest if at least half
// of them occur, so that coefficients line up with those of other tools.
func withSmallGapsFilled(indices []int) []int {
	if len(indices) == 0 {
		return []int{}
	}
	first, last := min(indices[0], 1), indices[len(indices)-1]
	if last-first >= 2*len(indices) {
		return indices
	}
	all := make([]int, last-first+1)
	for j := range all {
		all[j] = first + j
	}
	return all
}

// renumberer returns a function that writes the position in indices of each element of from.
func renumberer(indices []int, stored int) func(to, from []int32) {
	if len(indices) == 0 || !affordable(indices[len(indices)-1], stored) {
		return func(to, from []int32) {
			for i, index := range from {
				j, _ := slices.BinarySearch(indices, int(index))
				to[i] = int32(j)
			}
		}
	}
	positions := make([]int32, indices[len(indices)-1]+1)
	for j, index := range indices {
		positions[index] = int32(j)
	}
	return func(to, from []int32) {
		for i, index := range from {
			to[i] = positions[index]
		}
	}
}
