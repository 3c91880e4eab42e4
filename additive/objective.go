package additive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// An objective is the mean loss plus each term's ridge, as a function of all the coefficients, term after term.
// It takes the rows a frame at a time, and keeps only as many frames as memory allows.
type objective struct {
	*likelihood
	terms  []*term
	ridges []float64 // for each term
	lower  []float64 // for each coefficient; nil unless a term is monotone

	rows   *design.Design // which adds up the sums of several processes
	frame  func(ctx context.Context, first, end int) *frame
	kept   []*frame
	passes float64
	solver linear.Solver // that minimised it
}

// frameRows is the rows of a frame, whose scores stay in cache.
const frameRows = 2048

// newObjective has the terms of a fit, and a likelihood of some rows, which need not be the fit's own.
func newObjective(f *fit, l *likelihood) *objective {
	x, rows := l.data.X, lists.UpTo(len(l.data.Y))
	o := &objective{likelihood: l, terms: f.terms, rows: design.Shared(l.data.Ranks, x, design.Transform{}), solver: linear.NewtonCG}
	bases := basesOf(f.terms)
	bytes := loadedBytes(bases) + 16 + 12*len(f.frame.words.Values)/f.frame.rows
	for _, t := range f.terms {
		o.ridges = append(o.ridges, max(f.ridge(t)*f.cases/l.cases, l.leastRidge()))
	}
	if slices.ContainsFunc(bases, func(b *basis) bool { return b.direction != Free }) {
		o.lower = o.monotoneBounds()
	}
	const mostBytes = 160e6
	o.kept = make([]*frame, int(min(mostBytes, memory.Limit()/8))/bytes/frameRows)
	o.frame = func(ctx context.Context, first, end int) *frame {
		at := first / frameRows
		if at < len(o.kept) && o.kept[at] != nil {
			return o.kept[at]
		}
		part := readFrame(x, rows[first:end], f.frame.columns)
		part.load(kernel.WithThreads(ctx, 1), bases)
		if part.cells = nil; at < len(o.kept) && ctx.Err() == nil {
			o.kept[at] = part
		}
		return part
	}
	return o
}

// monotoneBounds keeps at zero or above the slopes and increments of the terms that have a direction.
func (o *objective) monotoneBounds() (lower []float64) {
	for _, t := range o.terms {
		own := slices.Repeat([]float64{math.Inf(-1)}, len(t.coef))
		if t.direction != Free && t.line != nil {
			clear(own)
		} else if t.direction != Free {
			clear(own[1:len(t.axes[0].Knots)])
		}
		lower = append(lower, own...)
	}
	return lower
}

// split returns each term's part of a vector.
func (o *objective) split(v []float64) (parts [][]float64) {
	for _, t := range o.terms {
		parts, v = append(parts, v[:len(t.coef)]), v[len(t.coef):]
	}
	return parts
}

// pass takes each frame's scores under v through visit, and sets dst to the product back plus the ridge's part.
// It returns the sum of what visit does, and vᵀΛv.
func (o *objective) pass(ctx context.Context, dst, v []float64, visit func(first int, z design.Mat) float64) (total, quadratic float64) {
	const mostShards, mostValues = 16, 1 << 23
	parts, outputs, rows := o.split(v), len(o.base.Intercept), len(o.loss.Rows().Y)
	values := make([][]float64, len(parts))
	for at, t := range o.terms {
		values[at] = t.values(parts[at])
	}
	frames := (rows + frameRows - 1) / frameRows
	shards := max(min(frames, mostShards, mostValues/len(v)), 1) // by the data alone, so that any cores give the same bits
	sums, totals := make([][][]float64, shards), make([]float64, shards)
	kernel.Parallel(ctx, shards, func(s int) {
		sums[s] = lists.Map(values, func(list []float64) []float64 { return make([]float64, len(list)) })
		for at := frames * s / shards; at < frames*(s+1)/shards && ctx.Err() == nil; at++ {
			part := o.frame(ctx, at*frameRows, min((at+1)*frameRows, rows))
			z := kernel.NewMat[float64](part.rows, outputs)
			for j, t := range o.terms {
				part.addScores(z, t.basis, values[j])
			}
			totals[s] += visit(at*frameRows, z)
			for j, t := range o.terms {
				part.addBack(sums[s][j], t.basis, z)
			}
		}
	})
	back := o.split(dst)
	for j, t := range o.terms {
		for _, other := range sums[1:] {
			kernel.Axpy(1, other[j], sums[0][j])
		}
		t.transform(walk.reduce, sums[0][j], outputs)
		copy(back[j], sums[0][j])
	}
	totals = []float64{floats.Sum(totals)}
	o.rows.AllReduce(dst, totals)
	for j, ridge := range o.ridges {
		kernel.Axpy(ridge, parts[j], back[j])
		quadratic += ridge * kernel.Dot(parts[j], parts[j])
	}
	o.passes++
	return totals[0], quadratic
}

func (o *objective) at(ctx context.Context, x []float64) (*optimize.Point, error) {
	outputs := len(o.base.Intercept)
	state := make([]float64, len(o.loss.Rows().Y)*outputs)
	stateOf := func(first int, z design.Mat) design.Mat { return kernel.Wrap(z.Rows, outputs, state[first*outputs:]) }
	p := &optimize.Point{Grad: make([]float64, len(x))}
	loss, quadratic := o.pass(ctx, p.Grad, x, func(first int, z design.Mat) float64 {
		for i := range z.Rows {
			for k, intercept := range o.base.Intercept {
				z.Data[i*outputs+k] += intercept
			}
		}
		return o.evaluate(first, z, stateOf(first, z))
	})
	p.F = loss + quadratic/2
	p.Rounding = 0x1p-46 * (p.F + math.Sqrt(p.F*o.base.Size))
	p.Gap = func(float64) (float64, error) { return o.gap(x, p.Grad), nil }
	p.Hessian = func(dst, v []float64) error {
		o.pass(ctx, dst, v, func(first int, z design.Mat) float64 {
			return float64(o.loss.HessianTimes(batchOf(first, z), stateOf(first, z)))
		})
		return ctx.Err()
	}
	return p, ctx.Err()
}

// gap bounds f − f* at x. The loss is convex and every coefficient has a ridge λ, so for any step d
//
//	f(x + d)  ≥  f(x)  +  Σ (gⱼdⱼ + λⱼdⱼ²/2).
//
// The most that the right side can fall is Σ gⱼ²/2λⱼ, or less where a bound stops the step.
func (o *objective) gap(x, grad []float64) (sum float64) {
	j := 0
	for at, part := range o.split(grad) {
		ridge := o.ridges[at]
		for _, g := range part {
			d := -g / ridge
			if o.lower != nil {
				d = max(d, o.lower[j]-x[j])
			}
			sum -= d * (g + ridge*d/2)
			j++
		}
	}
	return sum
}
