package design

import (
	"context"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// Subset copies some columns of a sparse design, whose numbers are in order, into a design of
// their own. It has the ones if d has. An earlier copy, if there is one, gives up its memory.
func (d *Design) Subset(ctx context.Context, numbers []int, earlier *Design) (subset *Design, err error) {
	room := &sparse[float64]{}
	if earlier != nil {
		room = earlier.store.(*sparse[float64])
	}
	var x matrix.Matrix
	if s, single := d.store.(*sparse[float32]); single {
		x, err = s.subset(ctx, d, numbers, room)
	} else {
		x, err = d.store.(*sparse[float64]).subset(ctx, d, numbers, room)
	}
	if err != nil {
		return nil, err
	}
	d.owner().visited.Add(int64(d.Rows()))
	return New(x, Transform{Shift: kernel.Pick(d.Shift, numbers), Scale: kernel.Pick(d.Scale, numbers), Fill: kernel.Pick(d.Fill, numbers), Ones: d.Ones}), nil
}

// ChargeFor counts the work done on a [Design.Subset] copy towards d's passes.
func (d *Design) ChargeFor(subset *Design) {
	d.owner().visited.Add(int64(float64(subset.visited.Swap(0)) * subset.PassCost(1) / d.PassCost(1)))
}

// subset has no branch on whether an entry is wanted, which no processor could predict.
func (s *sparse[S]) subset(ctx context.Context, d *Design, numbers []int, room *sparse[float64]) (*matrix.Sparse[float64], error) {
	const parts = 64
	place, wanted := placesOf(numbers, d.cols), make([]uint8, d.cols)
	for _, j := range numbers {
		wanted[j] = 1
	}
	offsets := make([]int64, d.Rows()+1)
	d.eachRow(ctx, parts, func(_, i, row int) {
		offsets[i+1] = countWanted(s.indices[s.offsets[row]:s.offsets[row+1]], wanted)
	})
	for i := range d.Rows() {
		offsets[i+1] += offsets[i]
	}
	indices, values, size := room.indices, room.values, int(offsets[d.Rows()])
	if size > cap(values) {
		indices, values = kernel.Large[int32](size+size/8), kernel.Large[float64](size+size/8)
	}
	indices, values = indices[:size], values[:size]
	d.eachRow(ctx, parts, func(_, i, row int) {
		start, end := offsets[i], offsets[i+1]
		copyWanted(indices[start:end], values[start:end], s.indices[s.offsets[row]:], s.values[s.offsets[row]:], place)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return matrix.NewSparse(len(numbers), offsets, indices, values)
}

func countWanted(indices []int32, wanted []uint8) (count int64) {
	for _, j := range indices {
		count += int64(wanted[j])
	}
	return count
}

// copyWanted fills a row. An entry that has no place is overwritten by the next.
func copyWanted[S matrix.Float](indices []int32, values []float64, fromIndices []int32, fromValues []S, place []int32) {
	values, fromValues = values[:len(indices)], fromValues[:len(fromIndices)]
	for at, e := 0, 0; at < len(indices); e++ {
		j := place[fromIndices[e]]
		indices[at], values[at] = j, float64(fromValues[e])
		at += 1 + int(j>>31)
	}
}
