package lasso

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A blockDescent minimises a softmax model of sparse columns one output at a
// time. An output's variables are few and much alike, so their own Hessian is
// small and holds most of what slows coordinate descent. Conjugate gradients,
// preconditioned by those Hessians, see to what the outputs do to each other.
type blockDescent struct {
	*Solver
	blocks []block
	// The steps' change in each output's scores, and its mean under P; and the same for a trial.
	scores, tried   kernel.Mat[float64]
	mean, triedMean []float64
	starts          []int               // of each block in the face
	ties            kernel.Mat[float64] // see [factorTies]
}

// suitsBlocks reports whether the variables are too many for one factor to be cheap, and their grams fit in memory.
func suitsBlocks(variables []*Variable, c Curvature) bool {
	const least, mostEntries = 50, 2 * MaxFactor * MaxFactor
	if c.P == nil || len(variables) < least || allDense(variables) {
		return false
	}
	sizes := make([]float64, len(c.H))
	for _, v := range variables {
		sizes[v.Output]++
	}
	return kernel.Dot(sizes, sizes) <= mostEntries
}

// minimizeByBlocks reports false if it leaves the rest to a factor of the whole face.
func (s *Solver) minimizeByBlocks(ctx context.Context, all, unpenalised []*Variable, c Curvature, enough float64) bool {
	if s.curvature = c; s.byBlocks == nil {
		k, n := len(c.H), c.rows()
		s.byBlocks = &blockDescent{
			Solver: s, blocks: make([]block, k), starts: make([]int, k+1),
			scores: kernel.NewMat[float64](k, n), tried: kernel.NewMat[float64](k, n), mean: make([]float64, n), triedMean: make([]float64, n),
		}
	}
	d := s.byBlocks
	clear(d.scores.Data)
	clear(d.mean)
	// The unpenalised have the least slack, and alone they are cheap to settle, so they wait for the others.
	if !d.descend(ctx, all, func(p Progress) bool { return p.Gain <= enough || p.Unmet == p.unmetUnpenalised }, enough) {
		return false
	}
	if enough == 0 || !slices.ContainsFunc(all, func(v *Variable) bool { return v.unmet && !v.Unpenalised() }) {
		return d.descend(ctx, unpenalised, func(p Progress) bool { return p.Gain <= enough || p.Unmet == 0 }, enough)
	}
	return true
}

// descend moves some variables until a sweep finds them done. Leaps fall short
// on a face that is nearly singular, so then it reports false once it has cost as much as a factor.
func (d *blockDescent) descend(ctx context.Context, variables []*Variable, done func(Progress) bool, enough float64) bool {
	const mostSweeps = 30
	d.divide(ctx, variables)
	previous, since := math.Inf(1), d.cost
	for range mostSweeps {
		progress := d.sweep(ctx)
		if done(progress) {
			break
		}
		if progress.Gain > previous/4 && !d.leap(ctx, variables, min(max(enough/progress.Gain/4, 1e-4), 0.03)) {
			if free := freeOf(variables); len(free) <= MaxFactor && costOfFactor(free, len(free), len(d.mean)) <= d.cost-since {
				return false
			}
		}
		previous = progress.Gain
	}
	return true
}

// divide makes these the blocks' variables.
func (d *blockDescent) divide(ctx context.Context, variables []*Variable) {
	for k := range d.blocks {
		d.blocks[k].output, d.blocks[k].variables = k, d.blocks[k].variables[:0]
	}
	for _, v := range variables {
		d.blocks[v.Output].variables = append(d.blocks[v.Output].variables, d.read(v))
	}
	kernel.Parallel(ctx, len(d.blocks), func(k int) { d.blocks[k].fill(ctx, d.curvature) })
}

// bend sets dst to the change in output k's slopes, given that in its scores and in their mean.
func (d *blockDescent) bend(dst []float64, k int, scores, mean []float64) {
	copy(dst, scores)
	kernel.Axpy(-1, mean, dst)
	kernel.Times(dst, dst, d.curvature.H[k])
}

// sweep minimises over each block in turn, and sums up the violations that it met.
func (d *blockDescent) sweep(ctx context.Context) (progress Progress) {
	bent := d.tried.Row(0)
	for k := range d.blocks {
		if ctx.Err() != nil {
			return Progress{}
		}
		b, unmet := &d.blocks[k], progress.Unmet
		d.bend(bent, k, d.scores.Row(k), d.mean)
		slopes := make([]float64, len(b.variables))
		for at, v := range b.variables {
			slopes[at] = v.Slope + v.L2*v.Step + d.read(v).Column.Dot(bent)
			progress.Count(v, slopes[at])
		}
		if progress.Unmet > unmet {
			d.move(b, slopes, b.solve(ctx, slices.Clone(slopes)))
		}
	}
	return progress
}

// move takes a block to target, or part of the way if its gram made that look better than it is.
func (d *blockDescent) move(b *block, slopes, target []float64) {
	scores, mean, bent := d.tried.Row(0), d.triedMean, d.tried.Row(1)
	clear(scores)
	fall, curvature := 0.0, 0.0
	for at, v := range b.variables {
		if change := target[at] - v.Step; change != 0 {
			d.read(v).Column.AddTo(change, scores)
			fall -= slopes[at]*change + v.From(v.Step).Rise(change)
			curvature += v.L2 * change * change
		}
	}
	kernel.Times(mean, scores, d.curvature.P[b.output])
	d.bend(bent, b.output, scores, mean)
	length := 1.0
	if curvature += kernel.Dot(scores, bent); curvature > 1.5*fall {
		if !(fall > 0) {
			return
		}
		length = fall / curvature
		for at, v := range b.variables {
			target[at] = v.Land(v.Step, length*(target[at]-v.Step))
		}
	}
	kernel.Axpy(length, scores, d.scores.Row(b.output))
	kernel.Axpy(length, mean, d.mean)
	for at, v := range b.variables {
		v.Step = target[at]
	}
}

// face returns the free variables, block after block.
func (d *blockDescent) face(ctx context.Context) (f face) {
	columns := chooseTies(d.blocks, len(d.mean))
	kernel.Parallel(ctx, len(d.blocks), func(k int) { d.blocks[k].factorFace(ctx, d.curvature, columns) })
	d.ties = factorTies(ctx, d.blocks, len(columns))
	bent := d.tried.Row(0)
	for k, b := range d.blocks {
		d.bend(bent, k, d.scores.Row(k), d.mean)
		for _, at := range b.free {
			v := d.read(b.variables[at])
			f.add(v, v.Slope+v.L2*v.Step+v.Column.Dot(bent))
		}
		d.starts[k+1] = len(f.variables)
	}
	return f
}

// spread makes a step on the face the trial.
func (d *blockDescent) spread(ctx context.Context, f face, step []float64) {
	kernel.Parallel(ctx, len(d.blocks), func(k int) {
		clear(d.tried.Row(k))
		for at := d.starts[k]; at < d.starts[k+1] && ctx.Err() == nil; at++ {
			f.variables[at].Column.AddTo(step[at], d.tried.Row(k))
		}
	})
	clear(d.triedMean)
	for k, p := range d.curvature.P {
		scores, mean := d.tried.Row(k)[:len(p)], d.triedMean[:len(p)]
		for i := range p {
			mean[i] += p[i] * scores[i]
		}
	}
}

func (d *blockDescent) product(ctx context.Context, f face, step []float64) []float64 {
	d.spread(ctx, f, step)
	product := make([]float64, len(step))
	kernel.Parallel(ctx, len(d.blocks), func(k int) {
		bent := d.tried.Row(k)
		d.bend(bent, k, bent, d.triedMean)
		for at := d.starts[k]; at < d.starts[k+1] && ctx.Err() == nil; at++ {
			product[at] = f.variables[at].Column.Dot(bent) + f.variables[at].L2*step[at]
		}
	})
	for _, v := range f.variables {
		d.read(d.read(v))
	}
	return product
}

// leap takes Newton's step on the face straight through the kinks. Stopping
// variables there would wrench the scores of long rows, which a sweep knows how to
// keep. So a sweep follows, and the two stand if together they lower the model. If not, the step ends at the first kink.
func (d *blockDescent) leap(ctx context.Context, all []*Variable, share float64) (whole bool) {
	const iterations = 40
	f := d.face(ctx)
	step := f.conjugate(ctx, d, iterations, 0, share)
	before, steps, scores, mean := d.value(all), face{variables: all}.steps(), slices.Clone(d.scores.Data), slices.Clone(d.mean)
	room := 1.0
	for at, v := range f.variables {
		if step[at] != 0 {
			room = min(room, max((f.lower[at]-v.Step)/step[at], (f.upper[at]-v.Step)/step[at]))
		}
	}
	for length := 1.0; length > max(room, 0.05); length *= 0.3 {
		d.shift(ctx, f, func(at int, v *Variable) float64 { return v.Land(v.Step, length*step[at]) })
		if d.sweep(ctx); d.value(all) < before || ctx.Err() != nil {
			return length == 1
		}
		for at, v := range all {
			v.Step = steps[at]
		}
		copy(d.scores.Data, scores)
		copy(d.mean, mean)
	}
	whole = room == 1
	room *= 1 + 1e-12 // to land on the kink, and not a rounding short of it
	d.shift(ctx, f, func(at int, v *Variable) float64 { return min(max(v.Step+room*step[at], f.lower[at]), f.upper[at]) })
	return whole
}

// shift moves each of the face's variables to its target.
func (d *blockDescent) shift(ctx context.Context, f face, target func(at int, v *Variable) float64) {
	change := make([]float64, len(f.variables))
	for at, v := range f.variables {
		landed := target(at, d.read(v))
		v.Step, change[at] = landed, landed-v.Step
	}
	d.spread(ctx, f, change)
	kernel.Axpy(1, d.tried.Data, d.scores.Data)
	kernel.Axpy(1, d.triedMean, d.mean)
}

// value is the model's.
func (d *blockDescent) value(all []*Variable) (sum float64) {
	for _, v := range all {
		sum += v.Slope*v.Step + v.Rise(v.Step) + v.L2*v.Step*v.Step/2
	}
	for k, h := range d.curvature.H {
		for i, score := range d.scores.Row(k) {
			sum += h[i] * (score - d.mean[i]) * (score - d.mean[i]) / 2
		}
	}
	return sum
}
