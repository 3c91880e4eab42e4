package linear

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/linear/internal/krylov"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// A RidgePath fits least squares to some folds under one L2 penalty after another, and then to all the rows.
// What it learns from the rows serves every penalty. A nil one does nothing.
type RidgePath struct {
	fitters []*Fitter // the folds, and then the whole
	solve   ridgeMethod
}

// A ridgeMethod solves the fitters from first to end, in the design's units.
type ridgeMethod func(ctx context.Context, first, end int, l2, tol float64) []krylov.Solution

// NewRidgePath returns nil unless the fitters would gain by one that takes about so many bytes.
func NewRidgePath(ctx context.Context, whole *Fitter, folds []*Fitter, bytes int) *RidgePath {
	o, fitters := whole.objective, append(slices.Clip(folds), whole)
	if !o.Base.Quadratic || !o.Design.Local() || !whole.options.Solver.isAuto() || o.Lower != nil {
		return nil
	}
	byFactors, bySpaces := ridgeCosts(o.Design)
	width := float64(o.Design.Width())
	var solve ridgeMethod
	switch {
	case len(o.Design.Scale) == 0 || byFactors <= hessian.NegligibleCost:
	case byFactors <= bySpaces && 16*width*width*float64(len(fitters)) <= float64(bytes):
		solve = byNormalEquations(ctx, fitters)
	default:
		solve = byLanczos(ctx, fitters, bytes)
	}
	if solve == nil {
		return nil
	}
	return &RidgePath{fitters, solve}
}

// Advance takes the folds towards their fits under a penalty, and mostly to a gap of tol, but for rounding.
// Those that arrive have a result with a model, by which [HeldOut] predicts. The others still need [Fitter.FitPenalty].
func (r *RidgePath) Advance(ctx context.Context, l2, tol float64) []Result {
	if r == nil {
		return nil
	}
	results := make([]Result, len(r.fitters)-1)
	for at, s := range r.solve(ctx, 0, len(results), l2, tol) {
		f := r.fitters[at]
		if s.Coef != nil {
			f.start = s.Coef
		}
		if s.Arrived && f.farCells.check(ctx, f.formulation, Penalty{L2: l2}) == nil {
			f.fitted = f.start
			results[at] = Result{
				Model: f.model(f.fitted), Status: optimize.Stopped, Objective: s.Objective, Gap: math.Inf(1),
				Solver: Newton, Deviation: f.moments.Deviation,
			}
		}
	}
	return results
}

// Finish starts the fit to all the rows so near its optimum under a penalty that, as a rule, only the proof is left.
func (r *RidgePath) Finish(ctx context.Context, l2 float64) {
	if r == nil {
		return
	}
	const margin = 1e-3 // since the proof's bound is the looser
	last := len(r.fitters) - 1
	whole := r.fitters[last]
	if s := r.solve(ctx, last, last+1, l2, margin*cmp.Or(whole.options.Settings.Tol, optimize.DefaultTol))[0]; s.Coef != nil {
		whole.start = s.Coef
	}
}

// byNormalEquations reads each fitter's rows once, and factors its matrix under each penalty.
func byNormalEquations(ctx context.Context, fitters []*Fitter) ridgeMethod {
	equations := make([]normalEquations, len(fitters))
	kernel.Parallel(ctx, len(fitters), func(at int) { equations[at] = fitters[at].normalEquations(ctx) })
	factors := sync.Pool{New: func() any { return new(ridgeSystem) }} // whose memory stays in cache
	return func(ctx context.Context, first, end int, l2, _ float64) []krylov.Solution {
		solutions := make([]krylov.Solution, end-first)
		kernel.Parallel(ctx, end-first, func(at int) {
			f, e := fitters[first+at], equations[first+at]
			system, _ := factors.Get().(*ridgeSystem)
			defer factors.Put(system)
			if *system = e.solve(ctx, f.under(Penalty{L2: l2}).L2, system.factor.Data); system.coef != nil {
				loss := f.objective.Base.Loss
				value := loss - kernel.Dot(e.moment, system.coef)/2
				solutions[at] = krylov.Solution{Coef: system.coef, Objective: value, Arrived: value > krylov.LeastShare*loss}
			}
		})
		return solutions
	}
}

// byLanczos returns nil unless the fitters have rows of one matrix, every feature is penalised, and there is room.
func byLanczos(ctx context.Context, fitters []*Fitter, bytes int) ridgeMethod {
	const fewestSteps, mostSteps = 150, 1000 // a path that needs more is better off with a preconditioner
	whole := fitters[len(fitters)-1]
	x, _ := whole.stored()
	rows, features := x.Dims()
	entries := int(float64(rows) * (whole.objective.Design.PerRow() + 1))
	fixed, perStep := krylov.Bytes(len(fitters), rows, features, entries)
	steps := min((float64(bytes)-fixed)/perStep, mostSteps)
	elsewhere := func(f *Fitter) bool {
		base, _ := f.stored()
		return base != x
	}
	if steps < fewestSteps || slices.Contains(whole.options.Factors, 0) || slices.ContainsFunc(fitters, elsewhere) {
		return nil
	}
	ridges := krylov.New(ctx, x, entries, lists.Map(fitters, (*Fitter).asRidge), int(steps))
	return func(ctx context.Context, first, end int, l2, tol float64) []krylov.Solution {
		solutions := ridges.Solve(ctx, first, end, l2, tol)
		for at, s := range solutions {
			solutions[at].Coef = fitters[first+at].withIntercept(s.Coef)
		}
		return solutions
	}
}

// stored returns the matrix that holds the rows, and their places in it.
func (f *formulation) stored() (matrix.Matrix, []int) {
	if view, ok := f.x.(*matrix.View); ok {
		return view.Base()
	}
	return f.x, lists.UpTo(f.objective.Design.Rows())
}

// asRidge states the objective with the intercept eliminated, in the units in which the penalty is on every feature alike.
func (f *Fitter) asRidge() krylov.Problem {
	x, targets := f.objective.Design, f.objective.Loss.Rows()
	p := krylov.Problem{Y: targets.Y, Weights: targets.Weights, Loss: f.objective.Base.Loss, Mean: f.moments.Mean, Fill: f.moments.Mean}
	if _, p.Rows = f.stored(); !x.Ones {
		p.Mean = make([]float64, len(x.Scale))
	}
	p.Scale = make([]float64, len(x.Scale))
	for j, scale := range x.Scale {
		const farthest = 1e7 // deviations from zero; the rows are centred only after they are multiplied, which costs digits
		if math.Abs(p.Mean[j])*scale > farthest {
			p.Scale[j] = math.NaN() // so there is no solution
		} else if scale != 0 {
			p.Scale[j] = scale / (f.penaltyUnit(j) * math.Sqrt(f.factor(j)))
		}
	}
	return p
}

// withIntercept takes a solution of [Fitter.asRidge] to the design's units, unless it is nil.
func (f *Fitter) withIntercept(coef []float64) []float64 {
	if coef == nil {
		return nil
	}
	x, intercept := f.objective.Design, 0.0
	for j, scale := range x.Scale {
		if scale != 0 {
			coef[j], intercept = coef[j]/scale, intercept+coef[j]*(x.Shift[j]-f.moments.Mean[j])
		}
	}
	if x.Ones {
		return append(coef, intercept)
	}
	return coef
}
