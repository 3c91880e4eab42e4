package tune

import (
	"cmp"
	"context"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/validate"
)

// Terms is the outcome of a search for terms.
type Terms struct {
	*additive.Choice
	Folds  int
	Metric validate.Metric // the one that chose
	// These score the held-out rows: by the chosen terms, by lines alone, and by an intercept alone.
	Scores, Lines, NoSkill validate.Estimates
	Outliers               screen.Outliers
}

const (
	// From oneSplitRows on, one split holds out enough rows to tell the stages apart.
	oneSplitRows, heldShare = 5000, 0.2
	// TermFolds is the default for fewer rows.
	TermFolds = 5
	// sampleRows is about the most that a search takes. With many classes or columns it takes fewer.
	sampleRows, sampleCells = 100_000, 3_000_000
)

// SearchTerms chooses terms on the splitter's rows, or on a sample of them. It sets the options that follow from the rows.
func SearchTerms(ctx context.Context, splitter *holdout.Splitter, folds int, o additive.Options) (Terms, error) {
	set := splitter.Set
	metrics, err := set.FoldMetrics(splitter.Metric)
	if err != nil {
		return Terms{}, err
	}
	splits, err := splitsForTerms(splitter, folds)
	if err != nil {
		return Terms{}, err
	}
	sample, splits := set.Sample(min(sampleRows, sampleCells/max(len(set.Classes), len(o.Columns), 1)), splits, splitter.Seed)
	if len(splits) == 0 {
		return Terms{}, errNothingToChooseBy
	}
	o.Metric, o.Classes, o.CasesPerRow = metrics[0], len(set.Classes), set.Cases()/float64(set.Share.Total)
	o.SearchAgain = splitter.Scheme.Kind == validate.TimeOrdered
	t := Terms{Folds: len(splits), Metric: o.Metric}
	if t.Outliers, err = set.Screen().Outliers(ctx, set.Table); err != nil {
		return t, err
	}
	report := o.Progress
	o.Progress = func(stage additive.Stage) {
		report(stage)
		set.Count(nil) // every rank makes the same search alone, and only a sum tells it of another's interruption
	}
	t.Choice, err = additive.Search(ctx, sample.Data, splits, o)
	if err := set.Agree(err); err != nil {
		return t, err
	}
	runner := validate.Runner{Overlap: validate.Overlap(splits)}
	score := func(held []validate.Predictions) validate.Estimates {
		scores, failed := runner.CrossValidate(ctx, len(splits), func(i int) (validate.Predictions, error) {
			held[i].Weights = kernel.Pick(sample.Weights, splits[i].Test) // without those of the classes
			return held[i], nil
		}, set.Metrics()...)
		err = cmp.Or(err, failed)
		return scores
	}
	t.Scores, t.Lines, t.NoSkill = score(t.Choice.Scores), score(t.Choice.Lines), score(t.Choice.NoSkill)
	return t, set.Agree(err)
}

func splitsForTerms(splitter *holdout.Splitter, folds int) ([]validate.Split, error) {
	scheme, set := splitter.Scheme, splitter.Set
	if given := folds != 0 || scheme.Count != 0 || scheme.Fraction != 0; !given && set.Share.Total >= oneSplitRows {
		if split, err := splitter.Share(heldShare); err == nil {
			return []validate.Split{split}, nil
		}
	}
	splits, _, err := splitter.Folds(cmp.Or(folds, TermFolds))
	return splits, err
}
