package additive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/validate"
)

// Options describe a search for terms.
type Options struct {
	// Families has the model's family, and perhaps another to try in its place. They must share the Metric.
	Families  []linear.Family
	Columns   []Column
	Classes   int // zero for amounts
	NoPairs   bool
	Metric    validate.Metric // by which held-out rows judge a stage
	Delta     float64         // of Huber's loss
	Threshold float64         // as in [validate.Predictions]

	// CasesPerRow is how many independent cases a row stands for, on average.
	CasesPerRow float64
	// SearchAgain finds the final terms in all the rows, even if there is only one split whose terms would serve.
	SearchAgain bool
	// Progress may be set, to hear of each stage as it begins.
	Progress func(Stage)
}

// A Choice is the terms that a search chose, with their penalties.
type Choice struct {
	Family linear.Family
	Stages []Stage // that helped
	// These have the scores of each split's held-out rows: by the chosen stages, by lines alone, and by an intercept alone.
	Scores, Lines, NoSkill []validate.Predictions

	fit   *fit
	delta float64
}

// Search takes the training rows of each split through the stages, and keeps those that help the held-out rows.
// The data must be in one process, and have no weight of zero.
func Search(ctx context.Context, data linear.Data, splits []validate.Split, o Options) (*Choice, error) {
	s := &search{Options: o, data: data, folds: make([]fold, len(splits))}
	kernel.Parallel(ctx, len(splits), func(i int) { s.folds[i] = s.newFold(ctx, splits[i]) })
	best, c, err := s.chooseFamily(ctx)
	if err != nil {
		return nil, err
	}
	if best, err = s.addPairs(ctx, best); err != nil {
		return nil, err
	}
	if best, err = s.addWords(ctx, best); err != nil {
		return nil, err
	}
	if best, err = s.quietLines(ctx, best, c); err != nil {
		return nil, err
	}
	c.Scores, c.Family, c.delta = best.held, linear.Family(best.fits[0].family.Name), o.Delta
	c.Stages = slices.Compact(lists.Map(best.steps, func(s step) Stage { return s.stage }))
	if c.fit = best.fits[0]; len(splits) > 1 || o.SearchAgain {
		c.fit, err = s.repeat(ctx, best)
	}
	return c, err
}

type search struct {
	Options
	data  linear.Data
	folds []fold
}

// A fold is one split at work.
type fold struct {
	*learner
	train, test linear.Data
	held        *frame
}

// newFold stands in a row for each class that the training rows lack, since its intercept would have no best value.
func (s *search) newFold(ctx context.Context, split validate.Split) fold {
	rows, lacking := split.Train, s.classesLacking(split.Train)
	rows = append(slices.Clip(rows), slices.Repeat(rows[:1], len(lacking))...)
	f := fold{train: s.data.Select(rows), test: s.data.Select(split.Test), held: readFrame(s.data.X, split.Test, s.Columns)}
	copy(f.train.Y[len(split.Train):], lacking)
	f.learner = newLearner(ctx, readFrame(s.data.X, rows, s.Columns), s.Columns)
	return f
}

func (s *search) classesLacking(rows []int) (lacking []float64) {
	seen := make([]bool, s.Classes)
	for i := 0; i < len(rows) && s.Classes > 0; i++ {
		seen[int(s.data.Y[rows[i]])] = true
	}
	for class, found := range seen {
		if !found {
			lacking = append(lacking, float64(class))
		}
	}
	return lacking
}

// start returns a fold's fit of the intercept alone.
func (s *search) start(f fold, name linear.Family) (*fit, error) {
	l, err := newLikelihood(family.Of(name).At(s.Threshold), f.train, s.CasesPerRow*float64(f.rows.rows), s.Delta)
	if err != nil {
		return nil, err
	}
	return newFit(l, f.rows), nil
}

// A state is the folds' fits after some steps, and their predictions of the held-out rows.
type state struct {
	steps []step
	fits  []*fit
	held  []validate.Predictions
}

// advance makes each fold's next fit, and predicts by it.
func (s *search) advance(ctx context.Context, next func(i int) (*fit, error)) (state, error) {
	n := len(s.folds)
	to, errs := state{fits: make([]*fit, n), held: make([]validate.Predictions, n)}, make([]error, n)
	kernel.Parallel(ctx, n, func(i int) {
		if to.fits[i], errs[i] = next(i); errs[i] == nil {
			to.held[i] = to.fits[i].predict(ctx, s.folds[i].held, s.folds[i].test)
		}
	})
	return to, cmp.Or(ctx.Err(), cmp.Or(errs...))
}

// take returns the state after a step.
func (s *search) take(ctx context.Context, from state, next step) (state, error) {
	if s.Progress != nil {
		s.Progress(next.stage)
	}
	monotone := slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Direction != Free })
	to, err := s.advance(ctx, func(i int) (*fit, error) {
		f, err := s.folds[i].take(ctx, next, from.fits[i])
		if err == nil && (monotone || next.stage == WithWords) && f != from.fits[i] {
			err = f.polish(ctx)
		}
		return f, err
	})
	to.steps = append(slices.Clip(from.steps), next)
	return to, err
}

// keepIfBetter takes a step, and reports whether it helped. If not, it returns the state as it was.
func (s *search) keepIfBetter(ctx context.Context, from state, next step) (state, bool, error) {
	to, err := s.take(ctx, from, next)
	if err != nil || !s.helps(from, to) {
		return from, false, err
	}
	return to, true, nil
}

// helps reports whether the held-out loss fell by a quarter of its standard error, which it finds from runs of rows.
func (s *search) helps(before, after state) bool {
	runs := 40
	if s.Metric.ComparesClasses() { // which a run may have no rows of a class for
		runs = max(len(s.folds), 2)
	}
	var falls, weights []float64
	for i, p := range before.held {
		parts := min(len(p.Y), (runs+len(s.folds)-1)/len(s.folds))
		for part := range parts {
			from, to := len(p.Y)*part/parts, len(p.Y)*(part+1)/parts
			a, b := rowsOf(p, from, to), rowsOf(after.held[i], from, to)
			if fall := s.Metric.Loss(a.Score(s.Metric)[s.Metric]) - s.Metric.Loss(b.Score(s.Metric)[s.Metric]); !math.IsNaN(fall) {
				falls, weights = append(falls, fall), append(weights, cmp.Or(floats.Sum(a.Weights), float64(to-from)))
			}
		}
	}
	kernel.Scale(float64(len(weights))/floats.Sum(weights), weights)
	mean, deviation := stat.MeanStdDev(falls, weights)
	return mean > stat.StdErr(deviation, float64(len(falls)))/4
}

// chooseFamily takes each family as far as curves, and goes on with the first unless another is better.
func (s *search) chooseFamily(ctx context.Context) (best state, c *Choice, err error) {
	c = &Choice{}
	for at, name := range s.Families {
		none, err := s.advance(ctx, func(i int) (*fit, error) { return s.start(s.folds[i], name) })
		if err != nil && at > 0 && ctx.Err() == nil { // as when a split has only zeros
			continue
		} else if err != nil {
			return best, nil, err
		}
		lines, err := s.take(ctx, none, step{stage: WithLines})
		if err == nil {
			lines, err = s.tryFreeLines(ctx, lines)
		}
		if err != nil {
			return best, nil, err
		}
		curves, _, err := s.keepIfBetter(ctx, lines, step{stage: WithCurves})
		if err != nil {
			return best, nil, err
		}
		if at == 0 {
			c.NoSkill, c.Lines = none.held, lines.held
		}
		if at == 0 || s.helps(best, curves) {
			best = curves
		}
	}
	return best, c, nil
}

// addPairs takes rounds of pairs while they help. Each also adds the curves that less noise has brought to light.
func (s *search) addPairs(ctx context.Context, best state) (_ state, err error) {
	const rounds = 2
	next := step{stage: WithPairs}
	if s.NoPairs {
		next.stage = WithCurves
	}
	for round, helped := 0, true; round < rounds && helped; round++ {
		best, helped, err = s.keepIfBetter(ctx, best, next)
	}
	return best, err
}

// addWords raises the words' variance for as long as that helps, from one at which they can hardly overfit.
func (s *search) addWords(ctx context.Context, best state) (state, error) {
	const first, ratio, most = 0.1, 4, 1e3
	for variance := first; s.folds[0].words != nil && variance < most; variance *= ratio {
		to, helped, err := s.keepIfBetter(ctx, best, step{WithWords, variance})
		if !helped {
			return best, err
		}
		best = to
	}
	return best, nil
}

// quietLines shrinks the lines to next to nothing, if they are all that was found and do worse than an intercept.
// With many columns and few rows, the marginal likelihood can hardly tell their variance from the noise's.
func (s *search) quietLines(ctx context.Context, best state, c *Choice) (state, error) {
	const faint = 1e-5 // in units of [likelihood.unit]
	if len(best.steps) > 1 || !s.helps(best, state{held: c.NoSkill}) {
		return best, nil
	}
	best, helped, err := s.keepIfBetter(ctx, best, step{WithLines, faint})
	if helped {
		c.Lines = best.held
	}
	return best, err
}

// repeat takes all the rows through the steps that helped.
func (s *search) repeat(ctx context.Context, best state) (*fit, error) {
	all := s.newFold(ctx, validate.Split{Train: lists.UpTo(len(s.data.Y))})
	f, err := s.start(all, linear.Family(best.fits[0].family.Name))
	for _, next := range best.steps {
		if err == nil {
			f, err = all.take(ctx, next, f)
		}
	}
	return f, err
}

// rowsOf returns some of the predictions.
func rowsOf(p validate.Predictions, from, to int) validate.Predictions {
	rows := len(p.Y)
	for _, list := range []*[]float64{&p.Values, &p.Logs, &p.Y, &p.Weights} {
		width := len(*list) / rows
		*list = (*list)[from*width : to*width]
	}
	return p
}
