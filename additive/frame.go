package additive

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// A frame is some rows, by column. It keeps the lines and the axes of the bases that it has loaded.
type frame struct {
	columns []Column

	rows  int
	cells [][]float64 // nil for words
	words kernel.SparseRows

	lines  map[*basis][]float64 // with the intercept's ones
	places map[*Axis][]place
	grids  map[*Axis]grid
}

// readFrame takes the columns out of some rows of features.
func readFrame(x matrix.Matrix, rows []int, columns []Column) *frame {
	_, width := x.Dims()
	f := &frame{
		columns: columns, rows: len(rows), cells: make([][]float64, len(columns)),
		lines: map[*basis][]float64{}, places: map[*Axis][]place{}, grids: map[*Axis]grid{},
	}
	owner, word, words := slices.Repeat([]int{-1}, width), make([]int32, width), int32(0)
	for c, column := range columns {
		for j := column.Feature; j < column.Feature+max(column.Levels, 1); j++ {
			if owner[j] = c; column.Kind == Words {
				word[j] = words
				words++
			}
		}
		switch column.Kind {
		case Words:
		case Category:
			f.cells[c] = slices.Repeat([]float64{unknownLevel}, len(rows))
		default:
			f.cells[c] = make([]float64, len(rows))
		}
	}
	at, w := 0, &f.words
	visit := func(j int, value float64) {
		switch c := owner[j]; {
		case value == 0 || c < 0:
		case columns[c].Kind == Words:
			w.Indices, w.Values = append(w.Indices, word[j]), append(w.Values, value)
		case columns[c].Kind != Category:
			f.cells[c][at] = value
		case value == 1:
			f.cells[c][at] = float64(j - columns[c].Feature)
		}
	}
	for ; at < len(rows); at++ {
		w.Starts = append(w.Starts, int64(len(w.Values)))
		x.Row(rows[at], visit)
		w.Ends = append(w.Ends, int64(len(w.Values)))
	}
	return f
}

// unknownLevel is the cell of a category none of whose indicators is 1. No axis has a slot for it.
const unknownLevel = -1

// load finds the features of some bases. No other method may run meanwhile.
func (f *frame) load(ctx context.Context, bases []*basis) {
	var tasks []func()
	for _, b := range bases {
		if b.isLine() && f.lines[b] == nil {
			line := make([]float64, f.rows)
			f.lines[b], tasks = line, append(tasks, func() { f.fillLine(line, b) })
		}
		for at, a := range b.axes {
			if f.places[a] == nil {
				places := make([]place, f.rows)
				f.places[a], tasks = places, append(tasks, func() { fillPlaces(places, a, f.cells[b.columns[at]]) })
			}
		}
	}
	kernel.Parallel(ctx, len(tasks), func(at int) { tasks[at]() })
}

func (f *frame) fillLine(line []float64, b *basis) {
	if b.line == nil {
		floats.AddConst(1, line)
		return
	}
	for i, cell := range f.cells[b.columns[0]] {
		line[i] = b.line.feature(cell)
	}
}

func fillPlaces(places []place, a *Axis, cells []float64) {
	everyLevel := a.Levels > 0 && len(a.Values) == a.Levels // so that a cell is its own slot
	for i, cell := range cells {
		if everyLevel && cell >= 0 {
			places[i] = place{slot: int(cell), this: 1}
		} else {
			places[i] = a.place(cell)
		}
	}
}

// loadedBytes is about what a frame keeps for each row, once it has loaded some bases.
func loadedBytes(bases []*basis) (bytes int) {
	axes := map[*Axis]bool{}
	for _, b := range bases {
		bytes += 8 * int(kernel.Bit(b.isLine()))
		for _, a := range b.axes {
			axes[a] = true
		}
	}
	return bytes + len(axes)*int(unsafe.Sizeof(place{}))
}

// A run holds the features of a few rows. A pair's are worked out from its axes' whenever they are wanted,
// since they would take more memory than all else.
type run struct {
	lists [2][]place
	pair  [2][runRows]place
}

const runRows = 256

var runs = sync.Pool{New: func() any { return new(run) }}

// features returns those of a basis with axes, in the run of rows from first on: one list, or two for a pair of curves.
func (f *frame) features(b *basis, first int, r *run) [][]place {
	end := min(first+runRows, f.rows)
	outer := f.places[b.axes[0]][first:end]
	if len(b.axes) == 1 {
		r.lists[0] = outer
		return r.lists[:1]
	}
	inner, stride, last := f.places[b.axes[1]][first:][:len(outer)], b.axes[1].Slots(), b.size-1
	this, next := r.pair[0][:len(outer)], r.pair[1][:len(outer)]
	r.lists = [2][]place{this, next}
	if b.axes[0].Knots == nil {
		for i := range outer {
			p, q, to := &outer[i], &inner[i], &this[i]
			to.slot, to.this, to.next = p.slot*stride+q.slot, p.this*q.this, p.this*q.next
		}
		return r.lists[:1]
	}
	for i := range outer {
		p, q, upper, lower := &outer[i], &inner[i], &this[i], &next[i]
		upper.slot, upper.this, upper.next = p.slot*stride+q.slot, p.this*q.this, p.this*q.next
		lower.slot, lower.this, lower.next = min(upper.slot+stride, last), p.next*q.this, p.next*q.next // the last slot has no next
	}
	return r.lists[:]
}

// eachRun visits the lists of [frame.features], for all the rows. A line or words have none.
func (f *frame) eachRun(b *basis, visit func(first int, places []place)) {
	r := runs.Get().(*run)
	defer r.release()
	for first := 0; first < f.rows && b.axes != nil; first += runRows {
		for _, places := range f.features(b, first, r) {
			visit(first, places)
		}
	}
}

func (r *run) release() {
	r.lists = [2][]place{}
	runs.Put(r)
}

// addScores adds to z, which has a row for each of the frame's, the effect of a term with the given [basis.values].
func (f *frame) addScores(z design.Mat, b *basis, values []float64) {
	switch k := z.Cols; {
	case b.group == wordGroup:
		effect := kernel.NewMat[float64](z.Rows, k)
		kernel.SparseMul(effect, f.words, kernel.Wrap(b.size, k, values))
		kernel.Axpy(1, effect.Data, z.Data)
	case b.isLine() && k == 1:
		kernel.Axpy(values[0], f.lines[b], z.Data[:f.rows])
	case b.isLine():
		kernel.AddMulT(z, kernel.Wrap(1, f.rows, f.lines[b]), kernel.Wrap(1, k, values))
	case k == 1:
		f.eachRun(b, func(first int, places []place) {
			scores := z.Data[first:][:len(places)]
			for i := range places {
				p := &places[i]
				scores[i] += p.this*values[p.slot] + p.next*values[p.slot+1]
			}
		})
	default:
		f.eachRun(b, func(first int, places []place) {
			for i, p := range places {
				row, this, next := z.Data[(first+i)*k:][:k], values[p.slot*k:][:k], values[(p.slot+1)*k:][:k]
				for c := range row {
					row[c] += p.this*this[c] + p.next*next[c]
				}
			}
		})
	}
}

// addBack adds to sums, which are laid out as [basis.values], each row's features times its row of r.
func (f *frame) addBack(sums []float64, b *basis, r design.Mat) {
	switch k := r.Cols; {
	case b.group == wordGroup:
		kernel.SparseAddMulT(kernel.Wrap(b.size, k, sums), f.words, r)
	case b.isLine() && k == 1:
		sums[0] += kernel.Dot(f.lines[b], r.Data[:f.rows])
	case b.isLine():
		kernel.AddMulT(kernel.Wrap(1, k, sums), kernel.Wrap(f.rows, 1, f.lines[b]), r)
	case k == 1:
		f.eachRun(b, func(first int, places []place) {
			factors := r.Data[first:][:len(places)]
			for i, factor := range factors {
				p := &places[i]
				both := (*[2]float64)(sums[p.slot:])
				both[0] += p.this * factor
				both[1] += p.next * factor
			}
		})
	default:
		f.eachRun(b, func(first int, places []place) {
			for i, p := range places {
				row, this, next := r.Data[(first+i)*k:][:k], sums[p.slot*k:][:k], sums[(p.slot+1)*k:][:k]
				for c, v := range row {
					this[c] += p.this * v
					next[c] += p.next * v
				}
			}
		})
	}
}

// back returns the product of a term's features, transposed, and r.
func (f *frame) back(b *basis, r design.Mat) []float64 {
	sums := make([]float64, (b.size+1)*r.Cols)
	f.addBack(sums, b, r)
	b.transform(walk.reduce, sums, r.Cols)
	return sums[:b.size*r.Cols]
}
