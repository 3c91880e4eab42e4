package linear

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/proxnewton"
	"github.com/nadir/nadir/matrix"
)

// HeldOut is rows to predict by one fit after another, as along a path. It is not safe for concurrent use.
type HeldOut struct {
	fitter  *Fitter
	x       matrix.Matrix
	offsets []float64
	bytes   int
	columns *design.Columns
	used    []int           // the features that had a coefficient in the last fit
	vectors []kernel.Vector // and their columns
	kept    []float64
	scores  []float64 // of the last fit
}

// HeldOut prepares to predict some rows, whose offsets may be nil. It keeps about so many bytes from one fit to the next.
func (f *Fitter) HeldOut(x matrix.Matrix, offsets []float64, bytes int) *HeldOut {
	return &HeldOut{fitter: f, x: x, offsets: offsets, bytes: bytes}
}

// Keep remembers the fitter's last fit, at the cost of a copy of its coefficients.
func (h *HeldOut) Keep() { h.kept = append(h.kept[:0], h.fitter.fitted...) }

// Kept returns the fit that [HeldOut.Keep] last remembered.
func (h *HeldOut) Kept() *Model { return h.fitter.model(h.kept) }

// Scores is [Model.Scores] for the fitter's last fit, of which [Fitter.LargestL1] makes one. It may
// read only the features that have coefficients, and so overlook bad values in the others.
// The next call may overwrite the result.
func (h *HeldOut) Scores(ctx context.Context) ([]float64, error) {
	f := h.fitter
	if f.fitted == nil {
		return nil, errors.New("there is no fit yet to predict by")
	}
	rows, cols := h.x.Dims()
	scale, outputs := f.objective.Design.Scale, f.objective.Outputs
	used := make([]int, 0, len(h.used)+8)
	for id, value := range f.fitted[:len(scale)*outputs] {
		if value != 0 {
			used = append(used, id/outputs)
		}
	}
	used = slices.Compact(used)
	// Copies of the columns are read in order, and need no centring again. With several outputs, one product does better.
	// So it does if the columns are short, as those of a large category's levels are.
	const shortColumn = 32
	x := f.objective.Design
	allFit := outputs == 1 && x.CopyBytes(rows) < float64(h.bytes) && (!x.Sparse() || x.PerRow()*float64(rows) >= shortColumn*float64(cols))
	if allFit && cols == len(scale) && cols <= rows { // one pass copies them all, where each that entered a path would take its own
		used = lists.UpTo(cols)
	}
	if !allFit && 8*len(used) > cols || cols != len(scale) || h.offsets != nil {
		return f.scoresOf(ctx, f.fitted, h.x, h.offsets)
	}
	m := f.outline(f.fitted)
	columns := h.columnsOf(ctx, used, m)
	h.scores = append(h.scores[:0], make([]float64, rows*outputs)...)
	z := kernel.Wrap(rows, outputs, h.scores)
	for k := range outputs {
		sum := z.Data
		if outputs > 1 {
			sum = make([]float64, rows)
		}
		floats.AddConst(m.Intercept[k], sum)
		for at, j := range used {
			if x := f.fitted[j*outputs+k]; x != 0 {
				columns[at].AddTo(x*scale[j], sum)
			}
		}
		for i := 0; outputs > 1 && i < rows; i++ {
			z.Row(i)[k] = sum[i]
		}
	}
	scores := z.Data
	if m.Width() != outputs {
		scores = make([]float64, rows*m.Width())
		m.link().LayOut(scores, z.Data)
	}
	if at := slices.IndexFunc(scores, kernel.NotFinite); at >= 0 {
		return nil, Explain(h.x, at/m.Width(), m.Fill)
	}
	return scores, ctx.Err()
}

// columnsOf returns some columns, filled and centred as by a model.
func (h *HeldOut) columnsOf(ctx context.Context, used []int, m *Model) []kernel.Vector {
	if h.vectors != nil && slices.Equal(used, h.used) {
		return h.vectors
	}
	if h.columns == nil {
		ones := slices.Repeat([]float64{1}, len(m.Center))
		h.columns = design.New(h.x, design.Transform{Shift: m.Center, Scale: ones, Fill: m.Fill}).Columns()
	}
	vectors := h.columns.Get(ctx, used)
	if h.used, h.vectors = used, vectors; h.columns.Trim(h.bytes-12*len(m.Center)) || ctx.Err() != nil {
		h.columns, h.vectors = nil, nil
	}
	return vectors
}

// Advance takes several fitters towards their fits under a penalty, and mostly all the way.
// It changes no answer, but folds of one wide, dense matrix get there sooner,
// because one pass checks all the features for them all. Together they
// keep about so many bytes, as in [Fitter.Trim].
//
// Unless it fails, it reports which have arrived: their gap is proven within the tolerance,
// and [HeldOut] predicts by that fit. The others still need [Fitter.FitPenalty].
func Advance(ctx context.Context, fitters []*Fitter, p Penalty, bytes int) (arrived []bool, err error) {
	arrived = make([]bool, len(fitters))
	if err := p.check(); err != nil || !suitsSharedPass(fitters, p) {
		return arrived, err
	}
	folds := make([]proxnewton.Fold, len(fitters))
	for m, f := range fitters {
		folds[m] = proxnewton.Fold{Solver: f.problem(p, f.work).workingSets(), X: f.start, Tol: f.options.Settings.Tol}
	}
	if err := proxnewton.Advance(ctx, folds, bytes/len(fitters)); err != nil {
		return nil, err
	}
	for m, f := range fitters {
		f.start = folds[m].X
		if arrived[m] = folds[m].Proven && f.farCells.check(ctx, f.formulation, p) == nil; arrived[m] {
			f.fitted = f.start
		}
	}
	return arrived, nil
}
