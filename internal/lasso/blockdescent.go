package lasso

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A blockDescent is block coordinate descent for softmax on sparse columns, with a block for each output.
// An output's variables are few and strongly correlated, so their own Hessian is small and holds most of the
// ill-conditioning. Conjugate gradients, preconditioned by those Hessians, deal with the coupling between outputs.
type blockDescent struct {
	*meter
	curvature      Curvature
	blocks         []block
	current, trial scoreChange         // made by the variables' steps, and by a direction that is being tried
	starts         []int               // of each block in the free set
	capacitance    kernel.Mat[float64] // see [factorCapacitance]
}

// A scoreChange has a row for the change in each output's scores, and a last one for their mean under P.
type scoreChange struct{ kernel.Mat[float64] }

func (c scoreChange) mean() []float64 { return c.Row(c.Rows - 1) }

// suitsBlocks reports whether the variables are too many for one factor to be cheap, and the blocks' Hessians fit in memory.
func suitsBlocks(variables []*Variable, c Curvature) bool {
	const minVariables, maxEntries = 50, 2 * MaxFactor * MaxFactor
	if c.P == nil || len(variables) < minVariables || allDense(variables) {
		return false
	}
	sizes := make([]float64, len(c.H))
	for _, v := range variables {
		sizes[v.Output]++
	}
	return kernel.Dot(sizes, sizes) <= maxEntries
}

// minimizeByBlocks reports false if it stopped because one factor of all the free variables would be cheaper.
func (s *Solver) minimizeByBlocks(ctx context.Context, all, unpenalised []*Variable, c Curvature, enough float64) bool {
	if k, n := len(c.H), c.rows(); s.blocks == nil {
		s.blocks = &blockDescent{meter: &s.meter, blocks: make([]block, k), starts: make([]int, k+1)}
		s.blocks.current.Mat, s.blocks.trial.Mat = kernel.NewMat[float64](k+1, n), kernel.NewMat[float64](k+1, n)
	}
	d := s.blocks
	s.curvature, d.curvature = c, c
	clear(d.current.Data)
	// The unpenalised variables have the tightest tolerance, and are cheap to solve for alone, so they are finished last.
	if !d.descend(ctx, all, enough, func(p Violations) bool { return p.Violated == p.violatedUnpenalised }) {
		return false
	}
	if enough == 0 || !slices.ContainsFunc(all, func(v *Variable) bool { return v.violated && !v.Unpenalised() }) {
		return d.descend(ctx, unpenalised, enough, func(p Violations) bool { return p.Violated == 0 })
	}
	return true
}

// descend sweeps over some variables until they are done or the gain is down to enough, with a Newton step after each slow sweep.
// If the Hessian is nearly singular those steps get cut short, and then it reports false once it has cost as much as a factor.
func (d *blockDescent) descend(ctx context.Context, variables []*Variable, enough float64, done func(Violations) bool) bool {
	const maxSweeps = 30
	d.partition(ctx, variables)
	previous, costBefore := math.Inf(1), d.cost
	for range maxSweeps {
		progress := d.sweep(ctx)
		if progress.Gain <= enough || done(progress) {
			break
		}
		if progress.Gain > previous/4 && !d.newtonStep(ctx, variables, min(max(enough/progress.Gain/4, 1e-4), 0.03)) {
			free := lists.Filter(variables, (*Variable).isFree)
			if len(free) <= MaxFactor && costOfFactor(free, len(free), d.curvature) <= d.cost-costBefore {
				return false
			}
		}
		previous = progress.Gain
	}
	return true
}

// partition gives each block its variables, and estimates their Hessian.
func (d *blockDescent) partition(ctx context.Context, variables []*Variable) {
	for k := range d.blocks {
		d.blocks[k].output, d.blocks[k].variables = k, d.blocks[k].variables[:0]
	}
	for _, v := range variables {
		d.blocks[v.Output].variables = append(d.blocks[v.Output].variables, d.read(v))
	}
	kernel.Parallel(ctx, len(d.blocks), func(k int) { d.blocks[k].estimateHessian(ctx, d.curvature) })
}

// rowSlopes sets dst to the change in the rows' slopes for output k, given that in its scores and in their mean.
func (d *blockDescent) rowSlopes(dst []float64, k int, scores, mean []float64) []float64 {
	copy(dst, scores)
	kernel.Axpy(-1, mean, dst)
	kernel.Times(dst, dst, d.curvature.H[k])
	return dst
}

// slopes returns those of the model's smooth part, for some variables of output k. It overwrites the trial.
func (d *blockDescent) slopes(k int, variables []*Variable) []float64 {
	change := d.rowSlopes(d.trial.Row(0), k, d.current.Row(k), d.current.mean())
	return lists.Map(variables, func(v *Variable) float64 { return v.Slope + v.L2*v.Step + d.read(v).Column.Dot(change) })
}

// sweep minimises over each block in turn, and sums up the violations that it met.
func (d *blockDescent) sweep(ctx context.Context) (progress Violations) {
	for k := range d.blocks {
		if ctx.Err() != nil {
			return Violations{}
		}
		b, unmet := &d.blocks[k], progress.Violated
		slopes := d.slopes(k, b.variables)
		for at, v := range b.variables {
			progress.Count(v, slopes[at])
		}
		if progress.Violated > unmet {
			d.moveBlock(b, slopes, b.solve(ctx, slices.Clone(slopes)))
		}
	}
	return progress
}

// moveBlock takes a block to target, or only part of the way if its estimated Hessian understated the curvature.
func (d *blockDescent) moveBlock(b *block, slopes, target []float64) {
	scores, mean := d.trial.Row(0), d.trial.mean()
	clear(scores)
	decrease, curvature := 0.0, 0.0 // of the first and second order
	for at, v := range b.variables {
		if change := target[at] - v.Step; change != 0 {
			d.read(v).Column.AddTo(change, scores)
			decrease -= slopes[at]*change + v.From(v.Step).L1Change(change)
			curvature += v.L2 * change * change
		}
	}
	kernel.Times(mean, scores, d.curvature.P[b.output])
	curvature += kernel.Dot(scores, d.rowSlopes(d.trial.Row(1), b.output, scores, mean))
	length := 1.0
	if curvature > 1.5*decrease {
		if !(decrease > 0) {
			return
		}
		length = decrease / curvature
		for at, v := range b.variables {
			target[at] = v.Land(v.Step, length*(target[at]-v.Step))
		}
	}
	kernel.Axpy(length, scores, d.current.Row(b.output))
	kernel.Axpy(length, mean, d.current.mean())
	setSteps(b.variables, target)
}

// freeSet returns the free variables, block after block, and factors the preconditioner for them.
func (d *blockDescent) freeSet(ctx context.Context) freeSet {
	columns := chooseCouplings(d.blocks, d.curvature.rows())
	kernel.Parallel(ctx, len(d.blocks), func(k int) { d.blocks[k].factorFree(ctx, d.curvature, columns) })
	d.capacitance = factorCapacitance(ctx, d.blocks, len(columns))
	var free []*Variable
	var slopes []float64
	for k, b := range d.blocks {
		free = append(free, kernel.Pick(b.variables, b.free)...)
		slopes = append(slopes, d.slopes(k, free[d.starts[k]:])...)
		d.starts[k+1] = len(free)
	}
	return newFreeSet(free, slopes)
}

// setTrial makes a step of the free variables the trial.
func (d *blockDescent) setTrial(ctx context.Context, f freeSet, step []float64) {
	kernel.Parallel(ctx, len(d.blocks), func(k int) {
		clear(d.trial.Row(k))
		for at := d.starts[k]; at < d.starts[k+1] && ctx.Err() == nil; at++ {
			f.variables[at].Column.AddTo(step[at], d.trial.Row(k))
		}
	})
	clear(d.trial.mean())
	for k, p := range d.curvature.P {
		scores, mean := d.trial.Row(k)[:len(p)], d.trial.mean()[:len(p)]
		for i := range p {
			mean[i] += p[i] * scores[i]
		}
	}
}

func (d *blockDescent) times(ctx context.Context, f freeSet, step []float64) []float64 {
	d.setTrial(ctx, f, step)
	product := make([]float64, len(step))
	kernel.Parallel(ctx, len(d.blocks), func(k int) {
		change := d.rowSlopes(d.trial.Row(k), k, d.trial.Row(k), d.trial.mean())
		for at := d.starts[k]; at < d.starts[k+1] && ctx.Err() == nil; at++ {
			product[at] = f.variables[at].Column.Dot(change) + f.variables[at].L2*step[at]
		}
	})
	for _, v := range f.variables {
		d.read(d.read(v))
	}
	return product
}

// newtonStep takes an inexact Newton step that may change signs, and reports whether it took all of it.
// Stopping variables at zero would upset the scores of rows with many values, whereas a sweep moves others to compensate.
// So it backtracks on the step and a sweep together. If that fails, it ends the step at the first breakpoint.
func (d *blockDescent) newtonStep(ctx context.Context, all []*Variable, reduction float64) (whole bool) {
	const iterations = 40
	f := d.freeSet(ctx)
	step := f.conjugateGradients(ctx, d, iterations, 0, reduction)
	before, steps, scores := d.value(all), stepsOf(all), slices.Clone(d.current.Data)
	feasible := 1.0
	if breakpoints := f.breakpoints(step); len(breakpoints) > 0 {
		feasible = breakpoints[0].length
	}
	for length := 1.0; length > max(feasible, 0.05); length *= 0.3 {
		d.moveFree(ctx, f, func(at int, v *Variable) float64 { return v.Land(v.Step, length*step[at]) })
		d.sweep(ctx)
		if d.value(all) < before || ctx.Err() != nil {
			return length == 1
		}
		setSteps(all, steps)
		copy(d.current.Data, scores)
	}
	length := feasible * (1 + 1e-12) // to reach the breakpoint in spite of rounding
	d.moveFree(ctx, f, func(at int, v *Variable) float64 { return f.clamp(at, v.Step+length*step[at]) })
	return feasible == 1
}

// moveFree moves each free variable to its target.
func (d *blockDescent) moveFree(ctx context.Context, f freeSet, target func(at int, v *Variable) float64) {
	change := make([]float64, len(f.variables))
	for at, v := range f.variables {
		next := target(at, d.read(v))
		v.Step, change[at] = next, next-v.Step
	}
	d.setTrial(ctx, f, change)
	kernel.Axpy(1, d.trial.Data, d.current.Data)
}

// value is that of the model, at the variables' steps.
func (d *blockDescent) value(all []*Variable) (sum float64) {
	for _, v := range all {
		sum += v.Slope*v.Step + v.L1Change(v.Step) + v.L2*v.Step*v.Step/2
	}
	mean := d.current.mean()
	for k, h := range d.curvature.H {
		for i, score := range d.current.Row(k) {
			sum += h[i] * (score - mean[i]) * (score - mean[i]) / 2
		}
	}
	return sum
}
