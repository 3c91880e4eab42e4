package read

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// An arena hands out consecutive memory to chunks until it runs out. If they fill it with
// no gap, it can serve as the matrix, which saves a copy and half the page faults.
type arena struct {
	indices []int32
	values  []float64
	spilled bool // some chunk lies elsewhere
}

// newArena has room for a little more than the sample suggests, if the text's size is known.
func newArena(t *text) *arena {
	if t.from == nil {
		return &arena{}
	}
	pairs := int(1.1 * float64(t.size) * float64(bytes.Count(t.sample, []byte{':'})) / float64(len(t.sample)))
	pairs = min(pairs, int(t.size)/len(" 1:1"))
	return &arena{indices: kernel.Large[int32](pairs)[:0], values: kernel.Large[float64](pairs)[:0]}
}

func (p *arena) chunkFor(text []byte) *chunk {
	start, pairs := len(p.values), bytes.Count(text, []byte{':'})
	end := start + pairs
	if p.spilled = p.spilled || end > cap(p.values); p.spilled {
		return &chunk{indices: make([]int32, 0, pairs), values: make([]float64, 0, pairs)}
	}
	p.indices, p.values = p.indices[:end], p.values[:end]
	return &chunk{indices: p.indices[start:start:end], values: p.values[start:start:end]}
}

// joinChunks makes one matrix of the chunks of a LIBSVM file, and empties them.
func joinChunks(ctx context.Context, chunks []*chunk, memory *arena) (*store.Contents, error) {
	contents := &store.Contents{}
	labels := &store.Cells{Name: table.Label}
	offsets, starts := []int64{0}, make([]int, len(chunks))
	stored, largest := 0, 0
	for k, c := range chunks {
		labels.Values, contents.Lines = append(labels.Values, c.labels...), append(contents.Lines, c.lines...)
		offsets, largest = c.appendRows(offsets, largest)
		starts[k], stored = stored, stored+len(c.indices)
	}
	if contents.Rows = len(contents.Lines); contents.Rows == 0 {
		return nil, codec.ErrNoRows
	}
	contents.Columns = []*store.Cells{labels}
	occurring := newIndexSet(largest, stored)
	for k := 0; k < len(chunks) && ctx.Err() == nil; k++ {
		occurring.addAll(chunks[k].indices)
	}
	contents.Indices = withSmallGapsFilled(occurring.sorted())
	renumber := renumberer(contents.Indices, stored)

	columns, values := memory.indices, memory.values
	inPlace := !memory.spilled && len(values) == stored
	if !inPlace {
		columns, values = kernel.Large[int32](stored), kernel.Large[float64](stored)
	}
	kernel.Parallel(ctx, len(chunks), func(k int) {
		if ctx.Err() != nil {
			return
		}
		renumber(columns[starts[k]:], chunks[k].indices)
		if !inPlace {
			copy(values[starts[k]:], chunks[k].values)
		}
		*chunks[k] = chunk{}
	})
	err := ctx.Err()
	if err == nil {
		contents.Matrix, err = matrix.NewSparseContext(ctx, len(contents.Indices), offsets, columns, values)
	}
	return contents, err
}

// appendRows extends the row offsets of a sparse matrix by the chunk's rows, and updates its largest index.
func (c *chunk) appendRows(offsets []int64, largest int) ([]int64, int) {
	start := offsets[len(offsets)-1]
	for _, end := range c.ends {
		offsets = append(offsets, start+int64(end))
		if end > 0 {
			largest = max(largest, int(c.indices[end-1]))
		}
	}
	return offsets, largest
}

// asPart returns a chunk as a part to be joined with others.
func (c *chunk) asPart() (_ *store.Contents, err error) {
	offsets, largest := c.appendRows(make([]int64, 1, len(c.ends)+1), 0)
	labels := &store.Cells{Name: table.Label, Values: c.labels}
	part := &store.Contents{Rows: len(c.lines), Lines: c.lines, Columns: []*store.Cells{labels}, RawIndices: true}
	part.Matrix, err = matrix.NewSparse(largest+1, offsets, c.indices, c.values)
	return part, err
}

// shiftIndices applies [Options.Shift]. Without that, it fails if the file counts from 0 and the model from 1.
func (o Options) shiftIndices(c *store.Contents) error {
	indices := c.Indices
	if len(indices) == 0 {
		return nil
	}
	first, last := indices[0], indices[len(indices)-1]
	switch {
	case o.Shift == nil && first == 0 && o.model().Numbered != nil && o.Like.Numbered.First == 1:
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

// suitsLookupTable reports whether a table with a slot for every index is in proportion to the data.
func suitsLookupTable(largest, stored int) bool { return largest/4 < stored }

// An indexSet is a table for small indices, and a map for large ones so that their gaps take no memory.
type indexSet struct {
	Small []byte // 1 for a member
	Large map[int]bool
}

// smallIndices is the size that the table may grow to.
const smallIndices = 1 << 22

// newIndexSet starts with a table for all the indices, if the data is large enough to warrant one.
func newIndexSet(largest, stored int) *indexSet {
	if !suitsLookupTable(largest, stored) {
		return &indexSet{}
	}
	return &indexSet{Small: make([]byte, largest+1)}
}

func (s *indexSet) add(index int) {
	switch {
	case index < len(s.Small):
		s.Small[index] = 1
	case index < smallIndices:
		s.Small = append(append(s.Small, make([]byte, index-len(s.Small))...), 1)
	case s.Large == nil:
		s.Large = map[int]bool{index: true}
	default:
		s.Large[index] = true
	}
}

func (s *indexSet) addAll(indices []int32) {
	small := s.Small
	for _, index := range indices {
		if int(index) < len(small) { // the usual case, without a call
			small[index] = 1
		} else {
			s.add(int(index))
			small = s.Small
		}
	}
}

// addPart adds the LIBSVM indices of a part.
func (s *indexSet) addPart(part *store.Contents) {
	if part.RawIndices {
		_, indices, _ := part.Matrix.(*matrix.Sparse[float64]).Slices()
		s.addAll(indices)
	}
	for _, index := range part.Indices {
		s.add(index)
	}
}

// sorted never returns nil, which would mean that a matrix has no LIBSVM indices.
func (s *indexSet) sorted() []int {
	indices := []int{}
	for index, member := range s.Small {
		if member != 0 {
			indices = append(indices, index)
		}
	}
	return append(indices, slices.Sorted(maps.Keys(s.Large))...)
}

// withSmallGapsFilled returns every index from 0 or 1 to the largest if at least half
// of them occur, so that coefficients line up with those of other tools.
func withSmallGapsFilled(indices []int) []int {
	if len(indices) == 0 {
		return indices
	}
	first, last := min(indices[0], 1), indices[len(indices)-1]
	if last-first >= 2*len(indices) {
		return indices
	}
	return lists.UpTo(last + 1)[first:]
}

// renumberer returns a function that writes the position in indices of each element of from.
func renumberer(indices []int, stored int) func(to, from []int32) {
	if len(indices) == 0 || !suitsLookupTable(indices[len(indices)-1], stored) {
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
