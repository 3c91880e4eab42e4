package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
)

// A workingSet is the objective as a function of some coefficients, the rest
// being zero. It reads their columns alone.
type workingSet struct {
	*elastic
	columns *design.Columns
	solver  *lasso.Solver

	variables []lasso.Variable
	x         []float64 // the variables' values
	ended     []float64 // all the coefficients, when [workingSet.improve] last returned
	byOutput  [][]int   // the places of each output's variables, which share its vectors in cache
	crowded   bool      // some that should have entered found no room

	// Each of these has a vector over the rows for every output.
	scores, change, slopes, spare [][]float64
	curvature                     lasso.Curvature
	misfit, value                 float64 // the objective without its penalties, and with them

	damping damping
	charged float64 // how many of the solver's values have been counted as passes
}

// open makes ids the working set, at x. If reuse is set and the last set ended at x, its scores serve.
func (w *workingSet) open(ctx context.Context, ids []int, x []float64, reuse bool) error {
	reuse = reuse && same(x, w.ended)
	w.ended = nil
	numbers := make([]int, len(ids))
	for at, id := range ids {
		numbers[at] = id / w.outputs
	}
	columns, err := w.columns.Get(ctx, numbers)
	if err != nil {
		return err
	}
	last := w.variables
	w.variables, w.x = make([]lasso.Variable, 0, len(ids)), w.x[:0]
	w.byOutput = make([][]int, w.outputs)
	for at, id := range ids {
		w.byOutput[id%w.outputs] = append(w.byOutput[id%w.outputs], at)
		w.variables, w.x = append(w.variables, lasso.Variable{ID: id, Output: id % w.outputs, Column: columns[at]}), append(w.x, x[id])
		for len(last) > 0 && last[0].ID <= id {
			if last[0].ID == id {
				w.variables[at].Curvature = last[0].Curvature // which holds if it is constant
			}
			last = last[1:]
		}
	}
	if w.scores == nil {
		w.allocate()
	}
	if !reuse {
		w.combine(ctx, w.scores, func(at int) float64 { return w.x[at] })
	}
	return w.evaluate(ctx, 0)
}

// vectors returns a vector over the rows for every output.
func (w *workingSet) vectors() [][]float64 {
	const line = 8 // values. An odd number of lines apart, one row's values do not fight over the cache.
	n := w.design.Rows()
	stride := ((n+line-1)/line | 1) * line
	all, memory := make([][]float64, w.outputs), make([]float64, w.outputs*stride)
	for k := range all {
		all[k] = memory[k*stride:][:n:n]
	}
	return all
}

func (w *workingSet) allocate() {
	w.scores, w.change, w.slopes, w.spare, w.curvature.H = w.vectors(), w.vectors(), w.vectors(), w.vectors(), w.vectors()
	w.curvature.Constant = w.base.Quadratic
	if w.outputs > 1 {
		w.curvature.P = w.vectors()
	}
}

// choose lists, in order, the coefficients that are not held at zero and those
// nearest to leaving it. Taking in the near misses screens like the strong rule
// of Tibshirani et al. (2012); the pass that follows catches what that gets wrong.
func (w *workingSet) choose(x, grad []float64) (ids []int) {
	nearly := 0.9
	if w.fall > 0 { // a short step along a path moves the slopes little
		nearly, w.fall = max(nearly, 0.99-w.fall/3), 0
	}
	type candidate struct {
		id     int
		excess float64
	}
	var candidates []candidate
	for _, id := range w.beyond(nearly, x, grad) {
		j := id / w.outputs
		if x[id] != 0 || w.l1[j] == 0 && w.passesZero(j) {
			ids = append(ids, id)
		} else if w.term(j).Violation(0, grad[id]/nearly) != 0 {
			candidates = append(candidates, candidate{id, math.Abs(grad[id]) - w.l1[j]})
		}
	}
	room := max(len(ids), w.design.Rows()/10, 100)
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
func (e *elastic) passesZero(j int) bool {
	t := e.term(j)
	return t.Lower < 0 && t.Upper > 0 && (j == len(e.design.Scale) || e.design.Scale[j] != 0)
}

// combine sets scores to the sum of the variables' columns, each times its coefficient.
func (w *workingSet) combine(ctx context.Context, scores [][]float64, coefficient func(at int) float64) {
	const band = 1 << 16 // rows, whose scores stay in cache
	n := w.design.Rows()
	bands := (n + band - 1) / band
	values := make([]int, w.outputs*bands)
	kernel.Parallel(ctx, len(values), func(task int) {
		k, first, end, count := task/bands, n*(task%bands)/bands, n*(task%bands+1)/bands, 0
		clear(scores[k][first:end])
		for _, at := range w.byOutput[k] {
			if c := coefficient(at); c != 0 && ctx.Err() == nil {
				count += addRows(scores[k], c, w.variables[at].Column, first, end)
			}
		}
		values[task] = count
	})
	for _, count := range values {
		w.solver.Values += float64(count)
	}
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
func (w *workingSet) evaluate(ctx context.Context, length float64) error {
	const batch, part = 256, 16384 // rows: to stay in cache, and to be worth a goroutine
	n, k := w.design.Rows(), w.outputs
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
	w.misfit = 0
	for _, loss := range losses {
		w.misfit += loss
	}
	w.value = w.misfit
	for at, x := range w.x {
		j := w.variables[at].ID / k
		w.value += w.l1[j]*math.Abs(x) + w.penalty[j]*x*x/2
	}
	return ctx.Err()
}

func (w *workingSet) evaluateBatch(b design.Batch, state design.Mat, length float64) float64 {
	k := w.outputs
	for output := range k {
		change := w.change[output][b.First:b.End]
		for i, score := range w.scores[output][b.First:b.End] {
			if length != 0 {
				score += length * change[i]
			}
			b.Z.Data[i*k+output] = score
		}
	}
	loss := w.loss.Evaluate(b, state)
	spread(w.slopes, b.First, b.Z)
	if k == 1 {
		w.loss.Curvature(b, state)
	} else {
		spread(w.curvature.P, b.First, state)
		copy(b.Z.Data, state.Data)
		kernel.ScaleRows(b.Z, w.weights[b.First:b.End])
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

// measure sets up the quadratic model, and says how far the set is from a relative gap of tol.
// The whole gradient, if it is not nil, spares it reading the columns whose curvature is known.
func (w *workingSet) measure(ctx context.Context, tol float64, grad []float64) (progress lasso.Progress) {
	const part = 64 // variables
	want, noise := tol*max(w.value, epsilon*w.base.Size), w.noise(w.value)
	order := slices.Concat(w.byOutput...)
	kernel.Parallel(ctx, (len(order)+part-1)/part, func(p int) {
		if ctx.Err() != nil {
			return
		}
		for _, at := range order[p*part : min((p+1)*part, len(order))] {
			v := &w.variables[at]
			v.Term, v.Step = w.term(v.ID/w.outputs).From(w.x[at]), 0
			switch {
			case !w.curvature.Constant || v.Curvature == 0:
				v.Slope, v.Curvature = w.curvature.Measure(v, w.slopes[v.Output])
				v.Slope += v.L2 * w.x[at]
			case grad == nil:
				v.Slope = v.Column.Dot(w.slopes[v.Output]) + v.L2*w.x[at]
			default:
				v.Slope = grad[v.ID]
			}
			// What each kind of violation adds to the gap is in [elastic.bound].
			if v.Slack = tol * v.L1 / 2; v.L2 > 0 {
				v.Slack = math.Sqrt(v.L2) * math.Sqrt(want/float64(len(w.variables)))
			}
			v.Slack += noise / 2
			if v.Curvature+v.L2 == 0 { // no row that has it bends
				v.L2 = epsilon * w.base.Curvature
			}
		}
	})
	for at := range w.variables {
		v := &w.variables[at]
		progress.Count(v, v.Slope)
		if grad == nil || !w.curvature.Constant {
			w.solver.Values += float64(len(v.Column.Values))
		}
	}
	return progress
}

// charge counts the work on columns towards the design's passes.
func (w *workingSet) charge() {
	w.columns.Charge((w.solver.Values - w.charged) / float64(w.outputs))
	w.charged = w.solver.Values
}
