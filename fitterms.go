package nadir

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// Shaping says which terms a linear model may have.
type Shaping struct {
	// Terms is [AutoTerms] by default for a table of named columns. It is [Lines] for a matrix, for a table of
	// under 50 rows, over 400 columns or over 50 classes unless it has free text, and with any option that concerns
	// the penalty, a coefficient, the solver or a network.
	Terms TermSet
	// Monotone holds the prediction monotone in some numeric columns.
	Monotone map[string]additive.Direction
}

// A TermSet is the kinds of term that a fit may find.
type TermSet string

// The sets of terms.
const (
	AutoTerms TermSet = "auto"   // curves, pairs, cycles, codes and words, where held-out rows show that they help
	Curves    TermSet = "curves" // all those but pairs
	Lines     TermSet = "lines"  // one coefficient for each number and each level
)

// Amounts is a [Options.Model] that says that the target is numbers and not classes. The fit chooses
// between [linear.LeastSquares] and [linear.LogLinear].
const Amounts linear.Family = "amounts"

// forLines returns an option that is set and only suits lines, if there is one.
func (o Options) forLines() (name option.Name, found bool) {
	for _, c := range []struct {
		name option.Name
		set  bool
	}{
		{option.Hidden, o.Neural()}, {option.L2, o.L2 != nil}, {option.L1, o.L1 != nil}, {option.Mix, o.Mix != 0},
		{option.Factors, len(o.Factors) > 0}, {option.Bounds, len(o.Bounds) > 0}, {option.NoIntercept, o.NoIntercept},
		{option.Standardize, o.Standardize != nil}, {option.Rule, o.OneStandardError},
		{option.KeepPath, o.KeepPath}, {option.PathLength, o.PathLength != 0}, {option.PathRatio, o.PathRatio != 0},
		{option.Solver, cmp.Or(o.Solver, linear.Auto) != linear.Auto}, {option.Plain, o.Plain}, {option.EarlyStopping, o.EarlyStopping != 0},
	} {
		if c.set {
			return c.name, true
		}
	}
	return name, false
}

// asksForTerms reports whether the options want more than lines, whatever the data.
func (o Options) asksForTerms() bool {
	return o.Terms == AutoTerms || o.Terms == Curves || len(o.Monotone) > 0
}

// mayFindTerms reports whether the options leave room for more than lines.
func (o Options) mayFindTerms() bool {
	_, found := o.forLines()
	return o.Terms != Lines && !found
}

func (o Options) checkTerms(r *rules) {
	oneOf(r, option.Terms, o.Terms, []TermSet{AutoTerms, Curves, Lines})
	if name, found := o.forLines(); found && o.asksForTerms() {
		r.refuse("%s is for a model of lines alone, so it cannot go with %s auto or curves, or with %s", name, option.Terms, option.Monotone)
	}
	r.require(o.Terms != Lines || len(o.Monotone) == 0, "%s is for curves; hold a line by %s", option.Monotone, option.Bounds)
	for _, column := range slices.Sorted(maps.Keys(o.Monotone)) {
		way := o.Monotone[column]
		r.require(way == additive.Up || way == additive.Down, "%s: %s must go up or down", option.Monotone, column)
	}
}

// termsFor returns the terms that a fit to some rows is to search.
func (o Options) termsFor(rows *dataset.Set) (TermSet, error) {
	// With more columns or classes, the search and the final fit would take many times as long as lines do.
	const fewestRows, mostColumns, mostClasses = 50, 400, 50
	switch matrix := rows.Table.Matrix() != nil; {
	case matrix && len(o.Monotone) > 0:
		return "", option.Errorf("%s needs a table of named columns", option.Monotone)
	case rows.PerClass() && len(o.Monotone) > 0:
		return "", option.Errorf("%s cannot hold under softmax, where each class has its own score; it is for amounts, "+
			"or for two classes under %s logistic or svm", option.Monotone, option.Model)
	case o.asksForTerms():
		return cmp.Or(o.Terms, AutoTerms), nil
	case !o.mayFindTerms() || matrix || rows.NoFeatures:
		return Lines, nil
	case rows.HasWords() && rows.Cases() >= dataset.FewestForWords:
		return AutoTerms, nil
	case rows.Cases() < fewestRows || len(rows.Encoding.Fields) > mostColumns || len(rows.Classes) > mostClasses:
		return Lines, nil
	default:
		return AutoTerms, nil
	}
}

// trainTerms chooses the terms and their penalties, and fits all the rows with them.
func (f *fitting) trainTerms(ctx context.Context) error {
	fitter, err := linear.NewFitter(ctx, f.rows.Data, f.linear) // which checks the data, and learns Huber's δ
	if err != nil {
		return f.rows.Locate(f.rows.Table, err)
	}
	m, loss := f.model, fitter.Loss()
	choice, err := f.chooseTerms(ctx, loss)
	if err != nil {
		return err
	}
	result, err := choice.Fit(ctx, f.rows.Data, choice.Cases, f.linear.Settings)
	if result.Model != nil {
		m.schema.Family, m.predictor, m.deviation = choice.Family, result.Model, loss.Deviation
		m.training.L2, m.training.Validation.Points[0].Penalty = result.Ridge, result.Ridge
		f.record(linear.Result{
			Status: result.Status, Reason: result.Reason, Objective: result.F, Gap: result.Gap,
			Solver: result.Solver, Delta: loss.Delta, Iterations: result.Iterations, Passes: result.Passes,
		})
		if !f.nested {
			f.reviewTerms(ctx) // while the model still has the rows' features
		}
		if m.schema.HasWords() && !slices.Contains(m.training.Validation.Stages, additive.WithWords) {
			m.leaveOutWords()
		}
	}
	return err
}

// leaveOutWords frees a model whose words have no effect from keeping their vocabulary, and from needing their columns.
func (m *Model) leaveOutWords() {
	m.remark(table.UnusedWords, m.schema.Texts(),
		"The words of %s did not help on held-out rows, and were left out.", lists.Brief(m.schema.Texts()))
	m.training.Columns = lists.Map(m.training.Columns, func(d table.Decision) table.Decision {
		if d.Kind == table.Words {
			d.Kind = table.FreeText
		}
		return d
	})
	encoding, kept := m.schema.Encoding.WithoutWords()
	m.schema.Encoding, m.predictor, m.deviation = encoding, m.Additive().Select(kept), kernel.Pick(m.deviation, kept)
}

// chooseTerms records a search in the model.
func (f *fitting) chooseTerms(ctx context.Context, loss *linear.Loss) (none tune.Terms, _ error) {
	rows, err := f.rows.InPieces(ctx, f.splitting.Scheme)
	if err != nil {
		return none, err
	}
	splitter, err := f.splitter(ctx, rows)
	if err != nil {
		return none, err
	}
	found, err := f.searchTerms(ctx, splitter, loss)
	if err == nil && f.reviseParameter(found.Held) {
		found, err = f.searchTerms(ctx, splitter, loss)
	}
	if err != nil {
		return none, err
	}
	f.journal.ChoseTerms(found.Scores[found.Metric].Mean)
	if f.wantsHeld() {
		f.findings = f.learnFrom(found.Held)
	}
	f.model.remarkOnOutliers(found.Outliers, f.terms)
	f.model.training.Validation = &Validation{
		Scheme: splitter.Scheme, Folds: found.Folds, Metric: found.Metric, Stages: found.Stages,
		Curve:  validate.Curve{Points: []validate.Point{{Scores: found.Scores}}},
		Scores: found.Scores, Lines: found.Lines, NoSkill: found.NoSkill, Baseline: found.NoSkill,
	}
	return found, nil
}

func (f *fitting) searchTerms(ctx context.Context, splitter *holdout.Splitter, loss *linear.Loss) (none tune.Terms, err error) {
	rows := splitter.Set
	o := additive.Options{
		Families: []linear.Family{rows.Family}, NoPairs: f.terms == Curves, Delta: loss.Delta,
		Progress: func(stage additive.Stage) { f.options.report(Event{Stage: ChoosingTerms, Terms: stage}) },
	}
	if f.choosesLink() && rows.Data.Offsets == nil && !rows.AnyNegative() {
		o.Families = append(o.Families, linear.LogLinear)
	}
	if o.Columns, err = rows.Kinds(f.options.Monotone); err != nil {
		return none, err
	}
	// A number that is constant but for rounding has no deviation.
	o.Columns = slices.DeleteFunc(o.Columns, func(c additive.Column) bool { return c.Levels == 0 && loss.Deviation[c.Feature] == 0 })
	return tune.SearchTerms(ctx, splitter, f.options.Folds, o)
}

// reviseParameter reports whether the terms' held-out rows changed the negative binomial's α. That came from a fit of lines,
// which takes for noise whatever they cannot follow.
func (f *fitting) reviseParameter(held dataset.Held) bool {
	before := f.rows.Family
	if kind := f.rows.Kind(); kind.Estimated() {
		f.setFamily(linear.Family(kind.Revise(held.Predictions)))
	}
	return f.rows.Family != before
}

// settleParameter gives a fitting that will not be trained the α that training would.
func (f *fitting) settleParameter(ctx context.Context) error {
	if f.terms == Lines || !f.rows.Kind().Estimated() {
		return nil
	}
	fitter, err := linear.NewFitter(ctx, f.rows.Data, f.linear)
	if err != nil {
		return err
	}
	splitter, err := f.usualSplitter(ctx, f.rows)
	if err != nil {
		return err
	}
	found, err := f.searchTerms(ctx, splitter, fitter.Loss())
	if err == nil {
		f.reviseParameter(found.Held)
	}
	return err
}

// choosesLink reports whether the target is amounts for which no model was named.
func (f *fitting) choosesLink() bool {
	return f.rows.Kind().Gaussian && (f.options.Model == "" || f.options.Model == Amounts)
}
