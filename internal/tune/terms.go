package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/validate"
)

// Terms is the outcome of a search for terms.
type Terms struct {
	*additive.Choice
	Cases  float64 // that the rows stand for, if they were independent
	Folds  int
	Metric validate.Metric // the one that chose
	// These score the held-out rows: by the chosen terms, by lines alone, and by an intercept alone.
	Scores, Lines, NoSkill validate.Estimates
	Outliers               screen.Outliers
	// Held has the chosen terms' predictions of the held-out rows, unless there are more than two classes.
	Held dataset.Held
}

// TermFolds is the default for too few rows to make do with one split.
const TermFolds = 5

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
	if link := set.Kind().Link; link == family.Log || link == family.Share { // under which zeros alone have no best intercept
		splits = lists.Filter(splits, func(split validate.Split) bool { return slices.Contains(set.StrataOf(split.Train), 1) })
	}
	rows, release, err := reserveSample(ctx, set, splits)
	if err != nil {
		return Terms{}, err
	}
	defer release()
	sample, splits := set.Sample(rows, splits, splitter.Seed)
	if len(splits) == 0 {
		return Terms{}, errNothingToChooseBy
	}
	o.Metric, o.Classes, o.Threshold = metrics[0], len(set.Classes), set.Threshold
	o.SearchAgain = splitter.Scheme.Kind == validate.TimeOrdered
	outliers, err := set.Screen().Outliers(ctx, set.Table)
	if err != nil {
		return Terms{}, err
	}
	report := o.Progress
	o.Progress = func(stage additive.Stage) {
		report(stage)
		set.Count(nil) // every rank makes the same search alone, and only a sum tells it of another's interruption
	}
	best, err := searchSample(ctx, set, sample, splits, set.Observations()-float64(splitter.Repeats), o)
	// Rows tell less than their number if those of a group are alike, or a few have most of the weight.
	// Held-out rows show by how much.
	const fewer, gain = 4, 1e-3
	effective := best.Cases // down to which fewer are tried, whatever they gain
	if share := effectiveShare(sample.Weights); set.Columns.Weights != "" && share < 1.0/fewer {
		effective *= share / fewer
	}
	grouped := splitter.Scheme.Kind == validate.Grouped
	gaining := grouped
	for cases := best.Cases / fewer; err == nil && cases > fewer && (gaining || cases > effective); cases /= fewer {
		var next Terms
		next, err = searchSample(ctx, set, sample, splits, cases, o)
		if gaining = err == nil && next.loss() < best.loss()-gain*math.Abs(best.loss()); gaining {
			best = next
		}
		// A fit that only recognises the groups has next to no noise left, so one step may change nothing.
		gaining = gaining || grouped && !best.hasSkill()
	}
	if best.Outliers = outliers; err == nil && len(set.Classes) <= 2 {
		best.Held = sample.Held(splits, best.Choice.Scores)
	}
	return best, err
}

// effectiveShare is Kish's effective number of rows, as a share of their number.
func effectiveShare(weights []float64) float64 {
	largest := floats.Norm(weights, math.Inf(1))
	shares := lists.Map(weights, func(weight float64) float64 { return weight / largest })
	return math.Pow(floats.Sum(shares), 2) / kernel.Dot(shares, shares) / float64(len(shares))
}

func (t Terms) loss() float64 { return t.Metric.Loss(t.Scores[t.Metric].Mean) }

func (t Terms) hasSkill() bool { return t.loss() < t.Metric.Loss(t.NoSkill[t.Metric].Mean) }

// searchSample makes one search, which takes all the set's rows for so many independent cases.
func searchSample(
	ctx context.Context, set *dataset.Set, sample dataset.Sample, splits []validate.Split, cases float64, o additive.Options,
) (t Terms, err error) {
	t = Terms{Folds: len(splits), Metric: o.Metric, Cases: cases}
	o.CasesPerRow = cases / float64(set.Share.Total)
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
	given := folds != 0 || scheme.Count != 0 || scheme.Kind != "" && scheme.Deals()
	// One split may hold out only a group or two, however many rows those have.
	if !given && set.Share.Total >= oneSplitRows && scheme.Kind != validate.Grouped {
		if split, err := splitter.Share(heldShare); err == nil {
			return []validate.Split{split}, nil
		}
	}
	splits, _, err := splitter.Folds(cmp.Or(folds, TermFolds))
	return splits, err
}
