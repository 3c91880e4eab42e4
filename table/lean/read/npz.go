package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

var errSparse = errors.New("the sparse matrix is damaged: its arrays do not agree")

// triplets holds a sparse matrix as the row, column and value of each entry.
type triplets struct {
	rows, cols       int
	row, col, values []float64
}

// readSparse reads what scipy.sparse.save_npz writes.
func (j job) readSparse(a archive) (*store.Contents, error) {
	work, kept := scratch.Near(j.near), scratch.Near(j.near)
	defer work.Release() //nolint:errcheck // nothing in it is needed
	t, err := readTriplets(a, work)
	if err != nil {
		return nil, err
	}
	// Scipy counts from 0. Features are named from 1, unless the model's were from 0.
	first, forIndices := 1, j.model().Numbered != nil && j.Like.Numbered.LIBSVM
	if forIndices {
		first = min(j.Like.Numbered.First, 1)
	}
	contents := &store.Contents{Rows: t.rows, Mapped: j.near, Release: kept.Release}
	b, err := t.compress(work, kept)
	if err != nil {
		return contents, err
	}
	const fewColumns = 1 << 20
	if forIndices || j.Like == nil && t.cols > fewColumns && !suitsLookupTable(t.cols, len(b.Values)) {
		// As in a LIBSVM file, only the columns that occur cost memory.
		occurring := newIndexSet(t.cols, len(b.Values))
		occurring.addAll(b.Indices)
		contents.Indices = occurring.sorted()
		renumberer(contents.Indices, len(b.Values))(b.Indices, b.Indices)
		for k := range contents.Indices {
			contents.Indices[k] += first
		}
		t.cols = len(contents.Indices)
	}
	contents.Matrix, err = b.Matrix(a.ctx, t.cols)
	return contents, cmp.Or(a.ctx.Err(), err)
}

func readTriplets(a archive, space *scratch.Space) (t triplets, err error) {
	load := func(name string) (x *array) {
		if err == nil {
			err = a.open(name+".npy", func(in *input) (err error) {
				x, err = readArray(in, space, true)
				return err
			})
		}
		return x
	}
	numbers := func(name string) (values []float64) {
		if x := load(name); err == nil && x.isText() {
			err = errSparse
		} else if err == nil {
			values, err = decodeAll[float64](a.ctx, space, x)
		}
		return values
	}
	// expanded turns where each of n rows or columns starts into the one that each entry is in.
	// The result is nil if the starts do not fit the entries.
	expanded := func(n int) (of []float64) {
		starts := numbers("indptr")
		if err != nil || len(starts) != n+1 || starts[0] != 0 || !within(starts, len(t.values)+1) || !slices.IsSorted(starts) {
			return nil
		}
		of, err = scratch.Make[float64](space, int(starts[n]))
		for i := 0; i < n && err == nil; i++ {
			for entry := int(starts[i]); entry < int(starts[i+1]); entry++ {
				of[entry] = float64(i)
			}
		}
		return of
	}
	format, shape := load("format"), numbers("shape")
	if err != nil {
		return t, err
	}
	if len(shape) != 2 || !within(shape, math.MaxInt32) || shape[0] == 0 {
		return t, fmt.Errorf("the sparse matrix has the shape %v, which is empty, no matrix, or past the limit of %d",
			shape[:min(len(shape), 4)], math.MaxInt32-1)
	}
	if err := codec.UsualExpansion.Check(8*shape[0], a.stored); err != nil {
		return t, err
	}
	t.rows, t.cols, t.values = int(shape[0]), int(shape[1]), numbers("data")
	switch name := string(bytes.ReplaceAll(format.data, []byte{0}, nil)); name {
	case "csr":
		t.row, t.col = expanded(t.rows), numbers("indices")
	case "csc":
		t.row, t.col = numbers("indices"), expanded(t.cols)
	case "coo":
		t.row, t.col = numbers("row"), numbers("col")
	default:
		return t, fmt.Errorf("the sparse matrix is in the format %.10q; convert it with tocsr()", name)
	}
	if n := len(t.values); err == nil && (len(t.row) != n || len(t.col) != n || !within(t.row, t.rows) || !within(t.col, t.cols)) {
		err = errSparse
	}
	return t, err
}

// within reports whether all are whole numbers from 0 and below the bound.
func within(indices []float64, bound int) bool {
	return !slices.ContainsFunc(indices, func(i float64) bool { return !(i >= 0 && i < float64(bound) && isInteger(i)) })
}

// compress sorts the entries into rows, and adds up repeated ones as scipy does.
func (t triplets) compress(work, kept *scratch.Space) (*store.SparseBuilder, error) {
	next, errNext := scratch.Make[int](work, t.rows+1)
	order, errOrder := scratch.Make[int](work, len(t.row))
	b, err := store.NewSparseBuilder(kept, t.rows, len(t.row))
	if err := cmp.Or(errNext, errOrder, err); err != nil {
		return nil, err
	}
	for _, i := range t.row {
		next[int(i)+1]++
	}
	for i := range t.rows {
		next[i+1] += next[i]
	}
	for entry, i := range t.row {
		order[next[int(i)]] = entry
		next[int(i)]++
	}
	start := 0
	for _, end := range next[:t.rows] {
		entries := order[start:end]
		slices.SortFunc(entries, func(p, q int) int { return cmp.Or(cmp.Compare(t.col[p], t.col[q]), p-q) })
		for k, entry := range entries {
			if k > 0 && t.col[entry] == t.col[entries[k-1]] {
				b.Values[len(b.Values)-1] += t.values[entry]
			} else {
				b.Put(int(t.col[entry]), t.values[entry])
			}
		}
		b.EndRow()
		start = end
	}
	return b, nil
}
