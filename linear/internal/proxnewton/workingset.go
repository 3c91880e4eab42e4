package proxnewton

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
)

// A workingSet is the objective as a function of some coefficients, the rest
// being zero. It reads their columns alone. Its work stops early if ctx ends, so its user looks at ctx before any result.
type workingSet struct {
	*glm.Objective
	columns *design.Columns
	solver  *lasso.Solver

	variables []lasso.Variable
	x         []float64 // the variables' values
	ended     []float64 // all the coefficients, when [Solver.improve] last returned
	byOutput  [][]int   // the places of each output's variables, which share its vectors in cache
	crowded   bool      // some that should have entered found no room

	// Each of these has a vector over the rows for every output.
	scores, change, slopes, spare [][]float64
	curvature                     lasso.Curvature
	loss, value                   float64 // the objective without its penalties, and with them

	fall    float64 // the share by which the L1 penalty fell, until a set is chosen for it
	damping damping
}

// open makes ids the working set, at x. If reuse is set and the last set ended at x, its scores serve.
func (w *workingSet) open(ctx context.Context, ids []int, x []float64, reuse bool) {
	reuse = reuse && same(x, w.ended)
	w.ended = nil
	columns, last := w.columnsOf(ctx, ids), w.variables
	w.variables, w.x = make([]lasso.Variable, 0, len(ids)), w.x[:0]
	w.byOutput = make([][]int, w.Outputs)
	for at, id := range ids {
		w.byOutput[id%w.Outputs] = append(w.byOutput[id%w.Outputs], at)
		w.variables, w.x = append(w.variables, lasso.Variable{ID: id, Output: id % w.Outputs, Column: columns[at]}), append(w.x, x[id])
		for len(last) > 0 && last[0].ID <= id {
			if last[0].ID == id {
				w.variables[at].Curvature = last[0].Curvature // which holds if it is constant
			}
			last = last[1:]
		}
	}
	if w.scores == nil {
		w.scores, w.change, w.slopes, w.spare = w.vectors(), w.vectors(), w.vectors(), w.vectors()
		w.curvature = lasso.Curvature{H: w.vectors(), Constant: w.Base.Quadratic}
		if w.Outputs > 1 {
			w.curvature.P = w.vectors()
		}
	}
	if !reuse {
		w.combine(ctx, w.scores, func(at int) float64 { return w.x[at] })
	}
	w.evaluate(ctx, 0)
}

// columnsOf returns the column of each of some coefficients.
func (w *workingSet) columnsOf(ctx context.Context, ids []int) []kernel.Vector {
	return w.columns.Get(ctx, lists.Map(ids, func(id int) int { return id / w.Outputs }))
}

// vectors returns a vector over the rows for every output.
func (w *workingSet) vectors() [][]float64 {
	const line = 8 // values. An odd number of lines apart, one row's values do not fight over the cache.
	n := w.Design.Rows()
	stride := ((n+line-1)/line | 1) * line
	all, memory := make([][]float64, w.Outputs), make([]float64, w.Outputs*stride)
	for k := range all {
		all[k] = memory[k*stride:][:n:n]
	}
	return all
}

// choose lists, in order, the coefficients that are not held at zero and those whose slopes
// are nearly their penalty. Taking in the near misses screens like the strong rule
// of Tibshirani et al. (2012); the pass that follows catches what that gets wrong.
func (w *workingSet) choose(x, grad []float64) (ids []int) {
	nearly := 0.9
	if w.fall > 0 { // after a short step along a path the slopes move little, so it screens more tightly
		nearly, w.fall = max(nearly, 0.99-w.fall/3), 0
	}
	type candidate struct {
		id     int
		excess float64
	}
	var candidates []candidate
	for _, id := range w.Candidates(nearly, x, grad) {
		j := id / w.Outputs
		if x[id] != 0 || w.L1(j) == 0 && w.passesZero(j) {
			ids = append(ids, id)
		} else if w.Term(j).Violation(0, grad[id]/nearly) != 0 {
			candidates = append(candidates, candidate{id, math.Abs(grad[id]) - w.L1(j)})
		}
	}
	room := max(len(ids), w.Design.Rows()/10, 100)
	if w.crowded = false; len(candidates) > room {
		slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.excess, a.excess), a.id-b.id) })
		w.crowded, candidates = candidates[room].excess > 0, candidates[:room]
	}
	for _, c := range candidates {
		ids = append(ids, c.id)
	}
	slices.Sort(ids)
	return ids
}

// passesZero reports whether column j has values, and bounds on both sides of zero.
func (w *workingSet) passesZero(j int) bool {
	t := w.Term(j)
	return t.Lower < 0 && t.Upper > 0 && (j == len(w.Design.Scale) || w.Design.Scale[j] != 0)
}

// combine sets scores to the sum of the variables' columns, each times its coefficient.
func (w *workingSet) combine(ctx context.Context, scores [][]float64, coefficient func(at int) float64) {
	const band = 1 << 16 // rows, whose scores stay in cache
	n := w.Design.Rows()
	bands := (n + band - 1) / band
	var values atomic.Int64
	kernel.Parallel(ctx, w.Outputs*bands, func(task int) {
		k, first, end, count := task/bands, n*(task%bands)/bands, n*(task%bands+1)/bands, 0
		clear(scores[k][first:end])
		for _, at := range w.byOutput[k] {
			if c := coefficient(at); c != 0 && ctx.Err() == nil {
				count += addRows(scores[k], c, w.variables[at].Column, first, end)
			}
		}
		values.Add(int64(count))
	})
	w.solver.Values += float64(values.Load())
}

// addRows adds to scores a multiple of a column's rows from first to end, and returns how many values that read.
func addRows(scores []float64, multiple float64, column kernel.Vector, first, end int) int {
	if column.Dense() {
		kernel.Axpy(multiple, column.Values[first:end], scores[first:end])
		return end - first
	}
	from, _ := slices.BinarySearch(column.Indices, int32(first))
	to, _ := slices.BinarySearch(column.Indices, int32(end))
	kernel.Vector{Indices: column.Indices[from:to], Values: column.Values[from:to]}.AddTo(multiple, scores)
	return to - from
}

// evaluate finds the value, and the rows' slopes and curvature, at scores + length·change.
func (w *workingSet) evaluate(ctx context.Context, length float64) {
	const batch, part = 256, 16384 // rows: to stay in cache, and to be worth a goroutine
	n, k := w.Design.Rows(), w.Outputs
	losses := make([]float64, (n+part-1)/part)
	kernel.Parallel(ctx, len(losses), func(p int) {
		memory := make([]float64, 2*batch*(k+1))
		for first := p * part; first < min((p+1)*part, n) && ctx.Err() == nil; first += batch {
			rows := min(batch, n-first)
			b := design.Batch{First: first, End: first + rows, Z: kernel.Wrap(rows, k, memory[2*batch:])}
			b.Scratch = [2][]float64{memory[:rows], memory[batch : batch+rows]}
			losses[p] += w.evaluateBatch(b, kernel.Wrap(rows, k, memory[batch*(k+2):]), length)
		}
	})
	w.loss = 0
	for _, part := range losses {
		w.loss += part
	}
	w.value = w.loss
	for at, x := range w.x {
		j := w.variables[at].ID / k
		w.value += w.L1(j)*math.Abs(x) + w.L2[j]*x*x/2
	}
}

func (w *workingSet) evaluateBatch(b design.Batch, state design.Mat, length float64) float64 {
	k := w.Outputs
	for output := range k {
		change := w.change[output][b.First:b.End]
		for i, score := range w.scores[output][b.First:b.End] {
			if length != 0 {
				score += length * change[i]
			}
			b.Z.Data[i*k+output] = score
		}
	}
	loss := w.Loss.Evaluate(b, state)
	spread(w.slopes, b.First, b.Z)
	if k == 1 {
		w.Loss.Curvature(b, state)
	} else {
		spread(w.curvature.P, b.First, state)
		copy(b.Z.Data, state.Data)
		kernel.ScaleRows(b.Z, w.Weights[b.First:b.End])
	}
	spread(w.curvature.H, b.First, b.Z)
	return loss
}

// spread copies each column of m into its vector, from row first on.
func spread(vectors [][]float64, first int, m design.Mat) {
	for k, vector := range vectors {
		for i := range m.Rows {
			vector[first+i] = m.Data[i*m.Stride+k]
		}
	}
}

// charge counts the work on columns towards the design's passes.
func (w *workingSet) charge() {
	w.columns.Charge(w.solver.Values / float64(w.Outputs))
	w.solver.Values = 0
}
