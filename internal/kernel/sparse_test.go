package kernel

import "testing"

// sparse returns rows of 0 to 20 entries, with their indices out of order.
func (f *fixture) sparse(rows, cols int) SparseRows {
	var a SparseRows
	for range rows {
		a.Starts = append(a.Starts, int64(len(a.Indices)))
		for _, j := range f.Perm(cols)[:min(f.IntN(21), cols)] {
			a.Indices = append(a.Indices, int32(j))
		}
		a.Ends = append(a.Ends, int64(len(a.Indices)))
	}
	a.Values = f.vector(len(a.Indices))
	a.Indices = fencedIndices(f, a.Indices)
	f.Shuffle(rows, func(i, j int) {
		a.Starts[i], a.Starts[j] = a.Starts[j], a.Starts[i]
		a.Ends[i], a.Ends[j] = a.Ends[j], a.Ends[i]
	})
	return a
}

// fencedIndices copies them to the end of a page, since the kernels look ahead in them.
func fencedIndices(f *fixture, indices []int32) []int32 {
	memory, free := fenced[int32](f.T, len(indices)+1, true)
	f.checks = append(f.checks, free)
	return append(memory[1:1], indices...)
}

func (a SparseRows) dense(cols int) Mat[float64] {
	m := NewMat[float64](len(a.Starts), cols)
	for i := range m.Rows {
		indices, values := a.Indices[a.Starts[i]:a.Ends[i]], a.Values[a.Starts[i]:]
		for e, j := range indices {
			m.Row(i)[j] += values[e]
		}
	}
	return m
}

func TestSparseProducts(t *testing.T) {
	eachTier(t, func(f *fixture) {
		check := func(rows, depth, cols int) {
			a, b, c := f.sparse(rows, depth), f.dense(depth, cols), f.dense(rows, cols)
			want := clone(c)
			mulGo(want, a.dense(depth), b)
			SparseMul(c, a, b)
			nearMat(f, "SparseMul", c, want, 1e-12)

			want = clone(b)
			addMulTGo(want, a.dense(depth), c, 1)
			SparseAddMulT(b, a, c)
			nearMat(f, "SparseAddMulT", b, want, 1e-11)
			f.release()
		}
		for _, cols := range upTo(66, 1, 1, 1, 1, 130) {
			check(1+f.IntN(8), 1+f.IntN(30), cols)
		}
		check(0, 4, 3)
		check(4, 0, 3)
		check(900, 20, 3)
	})
}
