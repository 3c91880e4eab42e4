package design

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Pass takes each block of rows X through three stages while it is in cache,
// so that the data is read once: z = X·Coef, then Visit, then Xᵀz.
type Pass struct {
	Outputs int       // the columns of z
	Coef    []float64 // Width × Outputs; if nil, Visit must fill z
	At      []float64 // other coefficients, with any number of outputs, whose scores Visit is to see; not for Single
	Visit   func(b Batch)
	Back    bool // whether to sum Xᵀz
	Totals  int  // how many sums Visit keeps
	Squared bool // whether to use the squares of the values
	Norms   bool // whether to find the rows' norms, in a pass that is not Squared
	// Single takes dense rows through both products in float32. It needs Coef and Back, and neither Squared nor Norms.
	Single bool
}

// A Batch is a block of rows in the middle of a pass. Batches are visited concurrently.
type Batch struct {
	First, End int // the rows
	Z          Mat // their scores, to be read or replaced
	At         Mat // their scores under [Pass.At], which Visit may change
	Totals     []float64
	Norms      []float64    // the rows' squared lengths, if the pass finds them
	Scratch    [2][]float64 // each as long as the batch
}

// Sweep makes a pass. It returns Xᵀz, Width × Outputs, and Visit's totals.
//
// Like every pass it stops early if ctx ends, and its sums then mean nothing. A context stays ended, so it is
// enough to look at that once, before any result is reported or kept.
func (d *Design) Sweep(ctx context.Context, p Pass) (back, totals []float64) {
	width, size := d.Width(), 0
	if p.Back {
		size = width * p.Outputs
	}
	coef, at, scaleApart := d.coefficients(ctx, p)
	reads, outputs := coef != nil || at != nil || p.Back, max(p.Outputs, len(at)/max(width, 1))
	// A fit's first point, and a proof that moves only the intercepts, need no product.
	constant := coef != nil && p.Back && !slices.ContainsFunc(coef[:d.cols*p.Outputs], func(c float64) bool { return c != 0 })
	job := job{rows: d.Rows(), step: d.blockRows(outputs), sums: size + p.Totals, cost: d.costOf(d.Rows(), outputs)}
	if scaleApart && p.Back {
		job.finish = func(sum []float64) { d.scaleRows(ctx, sum, p.Outputs) }
	}
	add := func(w *worker, first, end int, sum []float64) {
		b := w.batch(first, end, p.Outputs, sum[size:])
		if reads {
			w.load(d.rows[first:end])
		}
		if at != nil {
			b.At = w.scoresAt(end-first, kernel.Wrap(width, len(at)/width, at))
		}
		if reads && p.Squared {
			w.square()
		}
		if p.Norms {
			w.lengths = resize(w.lengths, end-first)
			b.Norms = w.lengths
			w.norms(b.Norms)
		}
		if constant {
			fillRows(b.Z, coef[d.cols*p.Outputs:])
		} else if coef != nil {
			w.mul(b.Z, kernel.Wrap(width, p.Outputs, coef))
		}
		p.Visit(b)
		if p.Back {
			w.addMulT(kernel.Wrap(width, p.Outputs, sum), b.Z)
		}
	}
	if p.Single && !d.store.sparse() {
		add, job.step = d.inSingle(p, job.step), singleBlocks*job.step
	}
	sum := d.reduce(ctx, job, add)
	if reads && ctx.Err() == nil {
		d.owner().visited.Add(int64(d.AllRows()))
	}
	return sum[:size:size], sum[size:]
}

// coefficients returns those of a pass, for rows as they are loaded. Sparse rows leave their columns' scales to the coefficients.
func (d *Design) coefficients(ctx context.Context, p Pass) (coef, at []float64, scaleApart bool) {
	switch {
	case !d.store.sparse():
		return p.Coef, p.At, false
	case p.Squared:
		return p.Coef, d.scaled(ctx, p.At), false
	default:
		return d.scaled(ctx, p.Coef), d.scaled(ctx, p.At), true
	}
}

// blockRows is the store's, unless the scores of so many rows would not stay in cache.
func (d *Design) blockRows(outputs int) int {
	const mostScores, fewestRows = 1 << 15, 16
	return min(d.store.blockRows(outputs), max(mostScores/max(outputs, 1)/8*8, fewestRows))
}

// fillRows sets each row of z to the intercepts, or to zero if there are none.
func fillRows(z Mat, intercepts []float64) {
	clear(z.Data[:z.Cols])
	copy(z.Data[:z.Cols], intercepts)
	for filled := z.Cols; filled < len(z.Data); filled *= 2 {
		copy(z.Data[filled:], z.Data[:filled])
	}
}

// scaled returns a copy of some coefficients, if there are any, each times its column's scale.
func (d *Design) scaled(ctx context.Context, coef []float64) []float64 {
	if len(coef) == 0 {
		return coef
	}
	scaled := kernel.Large[float64](len(coef))
	copy(scaled, coef)
	d.scaleRows(ctx, scaled, len(coef)/d.Width())
	return scaled
}

func (d *Design) scaleRows(ctx context.Context, coef []float64, outputs int) {
	kernel.Divide(ctx, d.cols, len(coef)/8, func(from, to int) {
		kernel.ScaleRows(kernel.Wrap(to-from, outputs, coef[from*outputs:]), d.Scale[from:to])
	})
}

// A worker is the memory that one goroutine needs for a pass.
type worker struct {
	block
	buffer, lengths, at []float64
	rows                []int
	single              singleBlock
}

func (w *worker) batch(first, end, outputs int, totals []float64) Batch {
	n := end - first
	w.buffer = resize(w.buffer, n*(outputs+2))
	return Batch{
		First: first, End: end, Totals: totals,
		Z:       kernel.Wrap(n, outputs, w.buffer[2*n:]),
		Scratch: [2][]float64{w.buffer[:n], w.buffer[n : 2*n]},
	}
}

func (w *worker) scoresAt(rows int, coef Mat) Mat {
	w.at = resize(w.at, rows*coef.Cols)
	z := kernel.Wrap(rows, coef.Cols, w.at)
	w.mul(z, coef)
	return z
}

// singleBlocks is how many blocks are summed in float32 before they join the float64 sum.
const singleBlocks = 8

// A singleBlock is a worker's memory for a pass in single precision.
type singleBlock struct{ x, z, sum kernel.Mat[float32] }

// inSingle returns the work of a pass in single precision, on a few blocks of so many rows.
func (d *Design) inSingle(p Pass, blockRows int) func(w *worker, first, end int, sum []float64) {
	width, size := d.Width(), d.Width()*p.Outputs
	coef := kernel.NewMat[float32](width, p.Outputs)
	kernel.ToSingle(coef.Data, p.Coef)
	return func(w *worker, first, end int, sum []float64) {
		n := &w.single
		n.sum = kernel.Wrap(width, p.Outputs, resize(n.sum.Data, size))
		clear(n.sum.Data)
		for ; first < end; first += blockRows {
			b := w.batch(first, min(first+blockRows, end), p.Outputs, sum[size:])
			unpack(&n.x, d, d.rows[b.First:b.End])
			n.z = kernel.Wrap(b.Z.Rows, p.Outputs, resize(n.z.Data, len(b.Z.Data)))
			kernel.Mul(n.z, n.x, coef)
			clear(b.Z.Data)
			kernel.AddSingle(b.Z.Data, n.z.Data)
			p.Visit(b)
			kernel.ToSingle(n.z.Data, b.Z.Data)
			kernel.AddMulT(n.sum, n.x, n.z)
		}
		kernel.AddSingle(sum[:size], n.sum.Data)
	}
}

// Costs are in floating-point operations at the speed of a large float64 matrix
// product. They steer choices between methods, and need be right only to a
// factor of two or so. Nothing is timed, so the same data gets the same choices.
const (
	streamCost  = 20 // of bringing a stored value from memory and transforming it
	scatterCost = 16 // of a multiply-add at an index
	lossCost    = 60 // of a loss and its slope, for each output
)

// PassCost is the cost of a pass with so many outputs, over [Design.AllRows].
func (d *Design) PassCost(outputs int) float64 { return d.costOf(d.AllRows(), outputs) }

func (d *Design) costOf(rows, outputs int) float64 {
	k := float64(outputs)
	perValue := streamCost + 4*k
	if d.sparse {
		perValue = streamCost + 2*scatterCost + 12*k
	}
	return float64(rows) * ((d.perRow+1)*perValue + (k+2)*lossCost)
}

// Work is [Design.Passes] plus the cost so far of Gram matrices, in passes with so many outputs.
func (d *Design) Work(outputs int) float64 {
	return d.Passes() + float64(d.formed.Load())/d.PassCost(outputs)
}

// GramCost is the cost of each row in a Gram matrix.
func (d *Design) GramCost(single bool) float64 {
	p := d.perRow + 1
	switch {
	case d.sparse && fullEnough(d.perRow, d.cols):
		return float64(d.cols*(d.cols+8)) + 4*p*streamCost
	case d.sparse:
		return p*p*scatterCost + 4*p*streamCost
	case single:
		return p*(p+16)/2 + 2*p*streamCost
	default:
		return p*(p+8) + 2*p*streamCost
	}
}
