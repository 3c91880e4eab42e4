package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// A panel is a learner for each fold, all of one model.
type panel struct {
	set     *dataset.Set
	metrics []validate.Metric
	all     []*learner
	judges  []*learner   // those that have a say in the choice
	closed  *leaveOneOut // if set, it predicts for them, and they fit nothing

	// Under L2, the folds of least squares may share one path with the fit to all the rows.
	whole *linear.Fitter // until that path is begun; nil if there is to be none
	ridge *linear.RidgePath
}

// foldMemory is the bytes that all the folds may keep from one penalty to the next, to save time.
func foldMemory() int { return int(min(500<<20, memory.Limit()/4)) }

func (s *search) newPanel(data linear.Data, o linear.Options) *panel {
	o.Settings = optimize.Settings{Tol: Tolerance(s.set, s.Linear, s.Mix)}
	p := &panel{set: s.set, metrics: s.metrics, all: lists.Map(s.folds, func(f fold) *learner {
		return &learner{fold: f, data: data, options: o, mix: s.Mix, memory: foldMemory() / len(s.folds)}
	})}
	p.judges = lists.Filter(p.all, (*learner).judges)
	if s.closed {
		p.closed = &leaveOneOut{data: data, options: o}
	}
	return p
}

// intercepts returns the panel with no skill: an intercept, and no features.
func (s *search) intercepts(weights []float64) *panel {
	data := s.set.Data
	data.X, _ = matrix.NewDense[float64](len(data.Y), 0, nil) // no values are needed
	data.Weights = weights
	p := s.newPanel(data, linear.Options{Family: s.Linear.Family, Delta: s.Linear.Delta})
	for _, l := range p.all {
		l.mix, l.options.Settings.Tol = 0, FoldTol // nothing is penalised, and the smooth solvers see that soonest
	}
	return p
}

// ridgePath returns the path that the judges share, or nil.
func (p *panel) ridgePath(ctx context.Context) *linear.RidgePath {
	if whole := p.whole; whole != nil {
		p.whole = nil
		kernel.Parallel(ctx, len(p.judges), func(i int) { _ = p.judges[i].begin(ctx) }) // a fit meets any error again
		if fitters := lists.Map(p.judges, func(l *learner) *linear.Fitter { return l.fitter }); !slices.Contains(fitters, nil) {
			p.ridge = linear.NewRidgePath(ctx, whole, fitters, foldMemory()/2)
		}
	}
	return p.ridge
}

// followRidge takes the judges along their ridge path, if they have one. See [learner.fit] for change.
func (p *panel) followRidge(ctx context.Context, l2, change float64) {
	const gapPerChange = 50 // a descent that slows to some change has about so many such steps to go
	for at, result := range p.ridgePath(ctx).Advance(ctx, l2, max(p.judges[0].options.Settings.Tol, gapPerChange*change)) {
		l := p.judges[at]
		if l.solved = 0; result.Model != nil {
			l.solved, l.last = l2, result
		}
	}
}

// advance lets the folds that have begun, and have every class, share their passes towards a penalty.
func (p *panel) advance(ctx context.Context, size float64) error {
	begun := lists.Filter(p.judges, func(l *learner) bool { return l.fitter != nil && l.classes == nil })
	fitters := lists.Map(begun, func(l *learner) *linear.Fitter { return l.fitter })
	arrived, err := linear.Advance(ctx, fitters, mixed(p.judges[0].mix, size), foldMemory())
	for at, there := range arrived {
		begun[at].proven = 0
		if there {
			begun[at].proven = size
		}
	}
	return err
}

// judge returns the scores that compare one penalty with another. See [learner.fit] for change.
func (p *panel) judge(ctx context.Context, r validate.Runner, penalty, change float64) (validate.Estimates, error) {
	if err := p.closed.solve(ctx, penalty); err != nil {
		return nil, err
	}
	p.followRidge(ctx, penalty, change)
	return r.Run(ctx, len(p.judges), func(i int) (validate.Outcome, error) {
		l := p.judges[i]
		predictions, err := p.predictJudged(ctx, l, penalty, change)
		if err != nil {
			return validate.Outcome{}, err
		}
		return validate.Outcome{Scores: p.set.Score(ctx, predictions, p.metrics...), Weight: l.weight}, nil
	})
}

func (p *panel) predictJudged(ctx context.Context, l *learner, penalty, change float64) (none validate.Predictions, err error) {
	if p.closed != nil {
		scores, err := p.closed.predict(ctx, penalty, l.Test[0])
		return p.set.Predictions(scores, l.Test), err
	}
	if err := l.fit(ctx, penalty, change); err != nil {
		return none, err
	}
	scores, err := l.heldOut.Scores(ctx)
	if p.set.Overflows(err) {
		return none, fmt.Errorf("%w: at %.3g a held-out prediction overflows", validate.ErrOutOfReach, penalty)
	}
	if err := p.set.Agree(err); err != nil {
		return none, err
	}
	l.scored = penalty
	return p.set.Kind().Predictions(scores, l.test.Y, l.test.Weights), nil
}

// score scores every held-out row under one penalty. Unlike [panel.judge] it
// leaves no row out, and takes no account of class weights. It adds them to a collector, if there is one.
func (p *panel) score(
	ctx context.Context, r validate.Runner, penalty, change float64, held *dataset.Collector,
) (validate.Estimates, error) {
	if err := p.closed.solve(ctx, penalty); err != nil {
		return nil, err
	}
	if p.judges[0].kept != penalty {
		p.followRidge(ctx, penalty, change)
	}
	// A fold that learned from zero counts alone has no mean to predict by.
	learners := lists.Filter(p.all, func(l *learner) bool { return l.learnable || p.set.Classes != nil })
	return r.CrossValidate(ctx, len(learners), func(i int) (validate.Predictions, error) {
		rows := p.set.Gatherable(learners[i].Test)
		scores, err := p.predict(ctx, learners[i], penalty, change, rows)
		if held != nil && err == nil {
			held.Add(i, rows, scores)
		}
		return p.set.Gather(p.set.Predictions(scores, rows)), err
	}, p.set.Metrics()...)
}

// predict returns the scores of some held-out rows, over all the set's classes.
func (p *panel) predict(ctx context.Context, l *learner, penalty, change float64, rows []int) ([]float64, error) {
	switch {
	case p.closed != nil:
		return p.closed.predict(ctx, penalty, l.Test[0])
	case !l.learnable:
		return slices.Repeat(scoresOfShares(p.set, []float64{1}, l.classes, p.set.Count(l.Train)), len(rows)), nil
	}
	scores, err := l.predict(ctx, penalty, change, rows)
	if err := p.set.Agree(err); err != nil || l.classes == nil {
		return scores, err
	}
	return overAllClasses(p.set, scores, l.classes, p.set.Count(l.Train)), nil
}

// A learner fits one fold under one penalty after another. It sees only its training rows until it is scored.
type learner struct {
	fold
	data    linear.Data
	options linear.Options
	mix     float64
	memory  int // bytes

	fitter  *linear.Fitter
	test    linear.Data // the judged rows
	heldOut *linear.HeldOut

	proven  float64 // the penalty whose fit [panel.advance] has just proved, or 0
	solved  float64 // the penalty whose fit [panel.followRidge] has just made, or 0
	scored  float64 // the penalty of the fitter's last fit, if that was scored
	kept    float64 // the penalty of the fit that heldOut keeps
	watched bool    // it keeps the result of its last fit
	last    linear.Result
}

// begin makes the fitter, unless there is one.
func (l *learner) begin(ctx context.Context) (err error) {
	if l.fitter != nil {
		return nil
	}
	if l.fitter, err = linear.NewFitter(ctx, l.rows(l.Train), l.options); err != nil {
		return err
	}
	l.test = l.rows(l.judged)
	l.heldOut = l.fitter.HeldOut(l.test.X, l.test.Offsets, l.memory/4)
	return nil
}

// fit ends when an iteration changes the objective by less than a share of it or, if that is 0, when the gap is proven.
func (l *learner) fit(ctx context.Context, size, change float64) (err error) {
	l.scored = 0
	// A fit that is already proven is run only for its result, or for a checkpoint to record it.
	if l.solved > 0 && l.solved == size || l.proven > 0 && l.proven == size && !l.watched && l.options.Settings.Journal == nil {
		return nil
	}
	l.proven, l.solved = 0, 0
	if err := l.begin(ctx); err != nil {
		return err
	}
	var result linear.Result
	if change > 0 {
		result, err = l.fitter.Approach(ctx, mixed(l.mix, size), change)
	} else {
		result, err = l.fitter.FitPenalty(ctx, mixed(l.mix, size))
	}
	l.fitter.Trim(l.memory)
	if l.watched {
		l.last = result
	}
	if cell, ok := errors.AsType[*linear.CellError](err); ok {
		cell.Row = l.Train[cell.Row]
	}
	// If a fold diverges, the step is at fault and not the penalty.
	if errors.Is(err, optimize.ErrNotConverged) && result.Status != optimize.Diverged {
		return fmt.Errorf("%w: at %.3g a fold %s", validate.ErrOutOfReach, size, result.Status)
	}
	return err
}

// rows returns some of the data, with the classes numbered as the fold knows them.
func (l *learner) rows(rows []int) linear.Data {
	data := l.data.Select(rows)
	for row := 0; row < len(rows) && l.classes != nil; row++ {
		place, _ := slices.BinarySearch(l.classes, int(data.Y[row]))
		data.Y[row] = float64(place)
	}
	return data
}

// keep remembers the fit that was just scored, if it was under this penalty, and reports whether it was.
func (l *learner) keep(penalty float64) bool {
	if l.scored != penalty {
		return false
	}
	l.heldOut.Keep()
	l.kept = penalty
	return true
}

// predict returns the scores of some held-out rows under a penalty. It fits again unless it has kept that fit.
func (l *learner) predict(ctx context.Context, penalty, change float64, rows []int) ([]float64, error) {
	if l.kept != penalty {
		if err := l.fit(ctx, penalty, change); err != nil {
			return nil, err
		}
		l.heldOut.Keep()
		l.kept = penalty
	}
	test := l.data.Select(rows)
	return l.heldOut.Kept().Scores(ctx, test.X, test.Offsets)
}
