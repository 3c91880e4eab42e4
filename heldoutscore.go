package nadir

import (
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/validate"
)

// HeldOut returns the score of the rows that were held out to choose the penalty or to stop
// the training, as [Model.Evaluate] would give it. It is nil if there is none.
func (t Training) HeldOut() validate.Estimates {
	switch v := t.Validation; {
	case v != nil && v.Scores != nil:
		return v.Scores
	case v != nil:
		return v.Points[v.Best].Scores
	case t.EarlyStop != nil:
		return t.EarlyStop.Scores
	}
	return nil
}

// scoreFolds scores every row that the learners hold out, under one penalty. Unlike
// the scores that chose it, it leaves no row out, and takes no account of class weights.
func (t *task) scoreFolds(ctx context.Context, learners []*learner, penalty float64) (validate.Estimates, error) {
	ranks, kind := t.options.Ranks, t.model.kind()
	// A fold that learned from zero counts alone has no rate to predict by.
	learners = slices.DeleteFunc(slices.Clone(learners), func(l *learner) bool {
		return !l.learnable && kind.Link == family.Log
	})
	// Each split of these names a learner, whose own split has the rows.
	turns := make([]validate.Split, len(learners))
	for i := range turns {
		turns[i].Test = []int{i}
	}
	scores, err := crossValidateOn(ranks)(ctx, func(ctx context.Context, turn validate.Split) (p validate.Predictions, err error) {
		l := learners[turn.Test[0]]
		rows, trained := t.gatherable(l.Test), ranks.Count(len(l.Train))
		var scores []float64
		if !l.learnable {
			scores = slices.Repeat(t.model.scoresOfShares([]float64{1}, l.classes, trained), len(rows))
		} else if scores, err = l.predict(ctx, penalty, rows); err == nil && l.classes != nil {
			scores = t.model.overAllClasses(scores, l.classes, trained)
		}
		return gathered(ranks, kind.Predictions(scores, kernel.Pick(t.data.Y, rows), kernel.Pick(t.weights, rows))), err
	}, turns, t.model.allMetrics()...)
	return scores.Widen(t.overlap), err
}

// gatherable thins some of this rank's rows evenly, if all the ranks' are too many to gather.
func (t *task) gatherable(rows []int) []int {
	if t.gathers() {
		return rows
	}
	var some []int
	for at := 0; at < len(rows); at += 1 + t.share.Total/mostGathered {
		some = append(some, rows[at])
	}
	return some
}

// crossValidateOn returns the function that scores a learner. Ranks must take the splits in turn.
func crossValidateOn(ranks *cluster.Group) func(context.Context, validate.Learner, []validate.Split, ...validate.Metric) (validate.Estimates, error) {
	if ranks != nil {
		return validate.CrossValidateInTurn
	}
	return validate.CrossValidate
}

// scoreChoice completes a validation with the score of the chosen penalty, and that of no skill.
func (t *task) scoreChoice(ctx context.Context, v *Validation, learners, baseline []*learner) (err error) {
	if t.model.training.ClassWeights != nil { // which would make a worse constant than the best
		baseline = t.baseline(convert(baseline, func(l *learner) fold { return l.fold }), t.weights)
	}
	if v.Scores, err = t.scoreFolds(ctx, learners, v.Points[v.Best].Penalty); err == nil {
		v.NoSkill, err = t.scoreFolds(ctx, baseline, 1)
	}
	if errors.Is(err, validate.ErrOutOfReach) { // the model is worth keeping all the same
		v.Scores, err = nil, nil
		t.model.remark(PartlyScored, nil,
			"The held-out score is only of the rows that chose the penalty, since a fold could not be fitted again to score the rest.")
	}
	return err
}
