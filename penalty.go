package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// foldTol is the gap for the fits inside cross-validation, far finer than held-out scores can tell.
const foldTol = 1e-6

// lassoFoldTol replaces it for prox-newton under L1 alone, where the gap is in proportion
// to the error and not to its square: it is like mistaking the penalty by this share.
// Other solvers would stop as soon as the objective itself was that close, which shows in the scores.
const lassoFoldTol = 2e-3

// foldTolerance returns the gap at which a fold's fit may stop.
func (o Options) foldTolerance() float64 {
	if solver := cmp.Or(o.Solver, linear.Auto); o.Mix == 1 && o.Ranks == nil && (solver == linear.Auto || solver == linear.ProxNewton) {
		return max(o.Tol, lassoFoldTol)
	}
	return max(o.Tol, foldTol)
}

// foldChange ends a fit to a large fold sooner, since proving its gap takes as long again as closing it.
const foldChange = 2e-6

// glanceChange ends one that is only a [validate.Fold.Glance].
const glanceChange = 1e-3

// foldMemory is the bytes that all the folds may keep from one penalty to the next, to save time.
func foldMemory() int { return int(min(500<<20, memory.Limit()/4)) }

// choosePenalty cross-validates a path and records the outcome in the model.
// If it is interrupted it returns one fold's fit under the best penalty so far.
func (t *task) choosePenalty(ctx context.Context, whole *linear.Fitter) (partial linear.Result, err error) {
	if t, err = t.inPieces(ctx); err != nil {
		return partial, err
	}
	folds, err := t.folds(ctx)
	if err != nil {
		return partial, err
	}
	path, err := t.newPath(ctx, whole)
	if null, ok := errors.AsType[*linear.NullFitError](err); ok && null.Result.Status == linear.Separated {
		return null.Result, err
	} else if err != nil {
		return partial, err
	}
	constants := t.baseline(folds, t.data.Weights)
	baseline, err := validate.Run(ctx, t.onPath(judging(constants)), 1)
	if err != nil {
		return partial, err
	}
	// Classes that separate have a loss that falls for ever, to no purpose. A
	// regression's loss is a square, and data with little noise needs its digits.
	noSkill := math.Abs(path.Metric.Loss(baseline[path.Metric].Mean))
	if path.Negligible = 1e-14 * noSkill; t.model.family.Classifies() {
		path.Negligible = 1e-5 * noSkill
	}

	all := t.learners(t.data, t.linear, folds)
	learners := judging(all)
	path.Prepare = func(ctx context.Context, size float64) error { return advance(ctx, learners, size) }
	path.Progress = t.follow(learners, &partial)
	v := &Validation{
		Scheme: t.scheme, Folds: len(folds), Metric: path.Metric, Mix: t.options.Mix, OneStandardError: path.OneStandardError, Baseline: baseline,
	}
	if v.Curve, err = t.journal.search(ctx, path, learners, t.onPath(learners)); err == nil && !t.options.scoreOnly {
		err = t.journal.score(v, func() error { return t.scoreChoice(ctx, v, all, constants) })
	}
	if ctx.Err() != nil {
		partial.Status, partial.Gap = optimize.Interrupted, math.Inf(1)
		partial.Reason = "interrupted while choosing the penalty; this model was fitted to one fold's rows"
		return partial, ctx.Err()
	}
	if err != nil {
		return linear.Result{}, fmt.Errorf("cross-validation failed: %w", t.model.locate(t.table, err))
	}
	if t.choose(v.Points[v.Best].Penalty); v.CutShort != "" {
		t.model.remark(SearchCutShort, nil, "A smaller penalty might do better, but the search ended early: %s.", v.CutShort)
	}
	t.model.training.Validation = v
	return linear.Result{}, nil
}

// follow returns what watches a search. It has each learner keep its fit under the
// best penalty so far, and puts in partial that of one which knows every class.
func (t *task) follow(learners []*learner, partial *linear.Result) func(validate.Curve) {
	if at := slices.IndexFunc(learners, func(l *learner) bool { return l.classes == nil }); at >= 0 {
		learners[at].watched = true
	}
	return func(c validate.Curve) {
		best := c.Points[c.Best].Penalty
		t.choose(best)
		for _, l := range learners {
			if l.keep(best) && l.watched {
				*partial = l.last
			}
		}
		if t.options.Progress != nil {
			t.options.Progress(fmt.Sprintf("cross-validating penalty number %d; the best so far is %.3g", len(c.Points)+1, best))
		}
	}
}

// newPath lays out the search for the penalty.
func (t *task) newPath(ctx context.Context, whole *linear.Fitter) (path validate.Path, err error) {
	o := t.options
	path = validate.Path{Metric: t.metrics()[0], Sparse: o.Mix > 0, Length: o.PathLength, Ratio: o.PathRatio, OneStandardError: o.OneStandardError}
	path.Overlap = t.overlap
	if !path.Sparse {
		path.Coarse = t.large()
		path.Largest, path.Decisive, err = whole.Penalties(ctx)
		return path, err
	}
	path.Largest, path.Decisive, err = whole.LargestL1(ctx)
	path.Largest, path.Decisive = path.Largest/o.Mix, path.Decisive/o.Mix
	whole.Trim(0)
	return path, err
}

// penalty shares out a point of the path between L1 and L2.
func (t *task) penalty(size float64) linear.Penalty {
	return linear.Penalty{L1: t.options.Mix * size, L2: (1 - t.options.Mix) * size}
}

func (t *task) choose(size float64) {
	chosen := t.penalty(size)
	t.model.training.L1, t.model.training.L2 = chosen.L1, chosen.L2
}

// baseline returns the learners with no skill: an intercept, and no features.
func (t *task) baseline(folds []fold, weights []float64) []*learner {
	data := t.data
	data.X, _ = matrix.NewDense[float64](len(data.Y), 0, nil) // no values are needed
	data.Weights = weights
	return t.learners(data, linear.Options{Family: t.model.family, Delta: t.options.Delta}, folds)
}
