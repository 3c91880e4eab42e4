// Package tune cross-validates fits to a dataset. [Search] chooses a linear model's penalty, and
// an [Outer] scores a whole procedure, that search included. docs/internals/tuning.md has the reasoning.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/checkpoint"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// Options describe a search for the penalty.
type Options struct {
	Linear linear.Options
	Folds  int     // if the scheme has no count; zero for the default
	Mix    float64 // L1's share of the penalty

	// These are as in [validate.Path].
	Length           int
	Ratio            float64
	OneStandardError bool
	Progress         func(validate.Curve)

	// Nested is for a search inside one split of an [Outer]. That does the scoring, so the search does not.
	Nested  bool
	Journal *checkpoint.Journal

	// Learn, if set, is given the folds' predictions of about LearnRows rows, under the chosen penalty.
	Learn     func(*dataset.Collector) *checkpoint.Findings
	LearnRows int
}

// A Choice is the outcome of a search.
type Choice struct {
	Penalty linear.Penalty
	Folds   int
	Metric  validate.Metric // the one that chose
	Curve   validate.Curve
	// Baseline is the score of an intercept alone, on the same rows as the curve.
	Baseline validate.Estimates
	// Scores are those of the chosen penalty on every held-out row, and NoSkill those of an intercept alone.
	// Scores is nil if the search is nested and has nothing to learn, or if a fold could not be fitted again.
	Scores, NoSkill validate.Estimates
	Findings        *checkpoint.Findings // of [Options.Learn]; nil if Scores is

	// Outliers are the rows that had no say in the choice.
	Outliers screen.Outliers
	// Partial may be set if the search fails. After an interruption it is one fold's fit under
	// Penalty, the best so far. Or it is a fit to the unpenalised features that has no optimum.
	Partial linear.Result
}

// Search cross-validates a path of penalties. The fitter has all the rows, and says where the path begins.
func Search(ctx context.Context, splitter *holdout.Splitter, whole *linear.Fitter, o Options) (Choice, error) {
	s := &search{Options: o, set: splitter.Set, byGram: whole.ApproachesRidge()}
	err := s.run(ctx, splitter, whole)
	return s.choice, err
}

type search struct {
	Options
	set     *dataset.Set
	metrics []validate.Metric // the first chooses
	runner  validate.Runner
	folds   []fold
	closed  bool // the folds leave one row out, in closed form
	byGram  bool // see [linear.Fitter.ApproachesRidge]
	choice  Choice
}

func (s *search) run(ctx context.Context, splitter *holdout.Splitter, whole *linear.Fitter) (err error) {
	if s.metrics, err = s.set.FoldMetrics(splitter.Metric); err != nil {
		return err
	}
	if err := s.makeFolds(ctx, splitter); err != nil {
		return err
	}
	c := &s.choice
	c.Folds, c.Metric = len(s.folds), s.metrics[0]
	path, err := s.newPath(ctx, whole)
	if null, ok := errors.AsType[*linear.NullFitError](err); ok && null.Result.Status == linear.Separated {
		c.Partial = null.Result
	}
	if err != nil {
		return err
	}
	constants := s.intercepts(s.set.Data.Weights)
	if c.Baseline, err = constants.judge(ctx, validate.Runner{InTurn: s.runner.InTurn}, 1, 0); err != nil {
		return err
	}
	for _, l := range constants.judges {
		l.keep(1)
	}
	// Classes that separate have a loss that falls for ever, to no purpose. A
	// regression's loss is a square, and data with little noise needs its digits.
	noSkill := math.Abs(c.Metric.Loss(c.Baseline[c.Metric].Mean))
	path.Negligible = 1e-14 * noSkill
	if s.set.Family.Classifies() {
		path.Negligible = 1e-5 * noSkill
	}

	fits := s.newPanel(s.set.Data, s.Linear)
	if s.Mix == 0 && !s.closed && hasClosedForm(s.set, s.Linear) {
		fits.whole = whole
	}
	if c.Curve, err = s.walk(ctx, path, fits); err == nil && (!s.Nested || s.Learn != nil) {
		err = s.scoreChoice(ctx, fits, constants)
	}
	if ctx.Err() != nil {
		c.Partial.Status, c.Partial.Gap = optimize.Interrupted, math.Inf(1)
		c.Partial.Reason = "interrupted while choosing the penalty; this model was fitted to one fold's rows"
		return ctx.Err()
	}
	c.Partial = linear.Result{}
	if err != nil {
		return fmt.Errorf("cross-validation failed: %w", s.set.Locate(s.set.Table, err))
	}
	c.Penalty = mixed(s.Mix, best(c.Curve))
	fits.ridgePath(ctx).Finish(ctx, c.Penalty.L2)
	return nil
}

func best(c validate.Curve) float64 { return c.Points[c.Best].Penalty }

// mixed shares out a point of the path between L1 and L2.
func mixed(mix, size float64) linear.Penalty {
	return linear.Penalty{L1: mix * size, L2: (1 - mix) * size}
}

func (s *search) newPath(ctx context.Context, whole *linear.Fitter) (path validate.Path, err error) {
	path = validate.Path{Metric: s.metrics[0], Length: s.Length, Ratio: s.Ratio, OneStandardError: s.OneStandardError}
	if s.Mix == 0 {
		path.Coarse = holdout.Large(s.set)
		path.Largest, path.Decisive, err = whole.Penalties(ctx)
		return path, err
	}
	largest, decisive, err := whole.LargestL1(ctx)
	path.Sparse, path.Largest, path.Decisive = true, largest/s.Mix, decisive/s.Mix
	whole.Trim(0)
	return path, err
}

// walk runs the path, and takes from the journal the penalties that were scored before.
func (s *search) walk(ctx context.Context, path validate.Path, fits *panel) (validate.Curve, error) {
	saved := s.Journal.State()
	if saved.Searched {
		return saved.Curve, nil
	}
	for i, l := range fits.judges {
		l.options.Settings.Journal = s.Journal.Fold(i)
	}
	path.Progress = s.follow(fits)
	if s.change() > 0 && path.Coarse {
		path.Probe = func(ctx context.Context, penalty float64) (validate.Estimates, error) {
			if scoresAt(saved.Curve, penalty) != nil {
				return nil, errors.New("the penalty has been scored")
			}
			return fits.judge(ctx, s.runner, penalty, probeChange)
		}
	}
	curve, err := path.Search(ctx, func(ctx context.Context, penalty float64) (validate.Estimates, error) {
		if scores := scoresAt(saved.Curve, penalty); scores != nil {
			return scores, nil
		}
		if err := fits.advance(ctx, penalty); err != nil {
			return nil, err
		}
		return fits.judge(ctx, s.runner, penalty, s.change())
	})
	if err == nil && ctx.Err() == nil {
		s.Journal.Update(func(c *checkpoint.State) { c.Curve, c.Searched, c.Folds = curve, true, nil })
	}
	return curve, err
}

// scoresAt returns nil unless the curve has the penalty.
func scoresAt(curve validate.Curve, penalty float64) validate.Estimates {
	for _, point := range curve.Points {
		if math.Abs(point.Penalty-penalty) <= 1e-9*penalty { // another processor rounds the path's start in its own way
			return point.Scores
		}
	}
	return nil
}

// follow returns what watches the curve grow. It has each learner keep its fit under the best
// penalty so far, and takes for the partial result that of one which knows every class.
func (s *search) follow(fits *panel) func(validate.Curve) {
	if at := slices.IndexFunc(fits.judges, func(l *learner) bool { return l.classes == nil }); at >= 0 {
		fits.judges[at].watched = true
	}
	return func(curve validate.Curve) {
		s.Journal.Update(func(c *checkpoint.State) {
			if len(curve.Points) > len(c.Curve.Points) {
				c.Curve.Points = slices.Clone(curve.Points)
			}
		})
		s.choice.Penalty = mixed(s.Mix, best(curve))
		for _, l := range fits.judges {
			if l.keep(best(curve)) && l.watched {
				s.choice.Partial = l.last
			}
		}
		s.Progress(curve)
	}
}

// scoreChoice finds the scores of the chosen penalty and of no skill, unless the journal has them.
func (s *search) scoreChoice(ctx context.Context, fits, constants *panel) (err error) {
	c := &s.choice
	if saved := s.Journal.State(); saved.Scores != nil {
		c.Scores, c.NoSkill, c.Findings = saved.Scores, saved.NoSkill, saved.Findings
		return nil
	}
	if s.set.ClassWeights != nil { // which would make a worse constant than the best
		constants = s.intercepts(s.set.Weights)
	}
	var held *dataset.Collector
	if s.Learn != nil {
		held = s.set.Collect(s.LearnRows, lists.Map(s.folds, func(f fold) []int { return f.Test })...)
	}
	if c.Scores, err = fits.score(ctx, s.runner, best(c.Curve), s.change(), held); err == nil {
		c.NoSkill, err = constants.score(ctx, s.runner, 1, 0, nil)
	}
	if err == nil && held != nil {
		c.Findings = s.Learn(held)
	}
	if errors.Is(err, validate.ErrOutOfReach) { // the model is worth keeping all the same
		c.Scores, err = nil, nil
	}
	if err == nil {
		s.Journal.Update(func(state *checkpoint.State) {
			state.Scores, state.NoSkill, state.Findings, state.Folds = c.Scores, c.NoSkill, c.Findings, nil
		})
	}
	return err
}

// Retrace fits all the rows under each penalty of a curve, from the largest down.
func Retrace(ctx context.Context, whole *linear.Fitter, c validate.Curve, mix float64, visit func(linear.Penalty, linear.Result)) error {
	if mix > 0 { // to start from the top, where coming from below would leave a trace of a coefficient
		if _, _, err := whole.LargestL1(ctx); err != nil {
			return err
		}
	}
	for _, point := range c.Points {
		penalty := mixed(mix, point.Penalty)
		result, err := whole.FitPenalty(ctx, penalty)
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			return fmt.Errorf("fitting the path: %w", err)
		}
		visit(penalty, result)
	}
	return nil
}
