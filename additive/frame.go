package additive

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// A frame is some rows, by column. It keeps the features of the bases that it has loaded.
type frame struct {
	columns []Column

	rows  int
	cells [][]float64 // nil for words
	words kernel.SparseRows

	places   map[*Axis][]place
	grids    map[*Axis]grid
	features map[*basis][][]place // one list over the rows, or two for a pair of curves
}

// readFrame takes the columns out of some rows of features.
func readFrame(x matrix.Matrix, rows []int, columns []Column) *frame {
	_, width := x.Dims()
	f := &frame{columns: columns, rows: len(rows), cells: make([][]float64, len(columns)), places: map[*Axis][]place{}, grids: map[*Axis]grid{}, features: map[*basis][][]place{}}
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
	bases = lists.Filter(bases, func(b *basis) bool { return f.features[b] == nil && b.group != wordGroup })
	f.loadAxes(ctx, bases)
	features := make([][][]place, len(bases))
	kernel.Parallel(ctx, len(bases), func(at int) { features[at] = f.featuresOf(bases[at]) })
	for at, b := range bases {
		f.features[b] = features[at]
	}
}

func (f *frame) loadAxes(ctx context.Context, bases []*basis) {
	var axes []*Axis
	var cells [][]float64
	for _, b := range bases {
		for at, a := range b.axes {
			if f.places[a] == nil {
				f.places[a], axes, cells = make([]place, f.rows), append(axes, a), append(cells, f.cells[b.columns[at]])
			}
		}
	}
	kernel.Parallel(ctx, len(axes), func(at int) {
		places := f.places[axes[at]]
		for i, cell := range cells[at] {
			places[i] = axes[at].place(cell)
		}
	})
}

func (f *frame) featuresOf(b *basis) [][]place {
	switch len(b.axes) {
	case 0:
		places := slices.Repeat([]place{{this: 1}}, f.rows)
		for i := 0; i < f.rows && b.line != nil; i++ {
			places[i].this = b.line.feature(f.cells[b.columns[0]][i])
		}
		return [][]place{places}
	case 1:
		return [][]place{f.places[b.axes[0]]}
	}
	first, second, stride := f.places[b.axes[0]], f.places[b.axes[1]], b.axes[1].Slots()
	features := [][]place{make([]place, f.rows)}
	for i, p := range first {
		features[0][i] = place{p.slot*stride + second[i].slot, p.this * second[i].this, p.this * second[i].next}
	}
	if b.axes[0].Knots == nil {
		return features
	}
	features = append(features, make([]place, f.rows))
	for i, p := range first {
		if p.next != 0 {
			features[1][i] = place{(p.slot+1)*stride + second[i].slot, p.next * second[i].this, p.next * second[i].next}
		}
	}
	return features
}

// addScores adds to z, which has a row for each of the frame's, the effect of a term with the given [basis.values].
func (f *frame) addScores(z design.Mat, b *basis, values []float64) {
	k := z.Cols
	if b.group == wordGroup {
		effect := kernel.NewMat[float64](z.Rows, k)
		kernel.SparseMul(effect, f.words, kernel.Wrap(b.size, k, values))
		kernel.Axpy(1, effect.Data, z.Data)
	}
	for _, places := range f.features[b] {
		if k == 1 {
			scores := z.Data[:len(places)]
			for i, p := range places {
				scores[i] += p.this*values[p.slot] + p.next*values[p.slot+1]
			}
			continue
		}
		for i, p := range places {
			row, this, next := z.Data[i*k:][:k], values[p.slot*k:][:k], values[(p.slot+1)*k:][:k]
			for c := range row {
				row[c] += p.this*this[c] + p.next*next[c]
			}
		}
	}
}

// addBack adds to sums, which are laid out as [basis.values], each row's features times its row of r.
func (f *frame) addBack(sums []float64, b *basis, r design.Mat) {
	k := r.Cols
	if b.group == wordGroup {
		kernel.SparseAddMulT(kernel.Wrap(b.size, k, sums), f.words, r)
	}
	for _, places := range f.features[b] {
		if k == 1 {
			factors := r.Data[:len(places)]
			for i, p := range places {
				sums[p.slot] += p.this * factors[i]
				sums[p.slot+1] += p.next * factors[i]
			}
			continue
		}
		for i, p := range places {
			row, this, next := r.Data[i*k:][:k], sums[p.slot*k:][:k], sums[(p.slot+1)*k:][:k]
			for c, v := range row {
				this[c] += p.this * v
				next[c] += p.next * v
			}
		}
	}
}

// back returns the product of a term's features, transposed, and r.
func (f *frame) back(b *basis, r design.Mat) []float64 {
	sums := make([]float64, (b.size+1)*r.Cols)
	f.addBack(sums, b, r)
	b.transform(walk.reduce, sums, r.Cols)
	return sums[:b.size*r.Cols]
}
