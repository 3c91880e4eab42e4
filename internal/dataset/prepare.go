package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// Options say how to prepare a table.
type Options struct {
	Family   linear.Family // if empty, it is chosen from the target
	Network  bool
	Columns  Columns       // by name or number
	Features table.Options // Prepare adds the Columns to those that are Reserved, and sets the Weights
	// Pieces is set if the table's rows are some of those that [Set.InPieces] made.
	Pieces Pieces
	Ranks  *cluster.Group
}

// Prepare learns a schema from the usable rows of t, and returns those rows.
func Prepare(t *table.Table, o Options) (*Set, error) {
	// With ranks, the levels, classes and kinds of column are then those of all their rows.
	s := &Set{Schema: &Schema{Family: o.Family}, Pieces: o.Pieces, source: t.WithRanks(o.Ranks)}
	if err := s.findColumns(t, o.Columns); err != nil {
		return nil, err
	}
	if err := s.selectUsable(o.Ranks); err != nil {
		return nil, err
	}
	if err := s.learnEncoding(o); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.Agree(s.learnTarget()), s.checkSize()); err != nil {
		return nil, err
	}
	if err := s.encode(); err != nil {
		return nil, err
	}
	s.Data.X = matrix.Compact(s.Data.X) // once, for all the folds to share
	return s, nil
}

// Apply returns the rows of t that a model can be scored on.
func (s *Schema) Apply(t *table.Table) (*Set, error) { return s.apply(t, nil) }

// WithIncomplete adds the rows that an unpenalised fit skips, since they can still be scored.
func (s *Set) WithIncomplete() (*Set, error) {
	if s.Skipped.Incomplete == 0 {
		return s, nil
	}
	return s.apply(s.source, s.Share.Ranks)
}

func (s *Schema) apply(t *table.Table, ranks *cluster.Group) (*Set, error) {
	set := &Set{Schema: s, source: t}
	if err := set.selectUsable(ranks); err != nil {
		return nil, err
	}
	return set, set.encode()
}

// findColumns gives the columns that are not features the names that they have in t.
func (s *Schema) findColumns(t *table.Table, c Columns) error {
	if !s.Reconstructs() {
		if c.Target == "" && t.Matrix() == nil {
			return option.Errorf("say which column to predict, with %s; the columns are %s",
				option.Target, listEnds(lists.Map(t.Columns(), table.Column.Name)))
		}
		if len(t.Columns()) == 0 {
			return ErrNoLabels(t)
		}
		c.Target = cmp.Or(c.Target, table.Label)
	}
	for _, name := range []*string{&c.Target, &c.Weights, &c.Counts, &c.Offset} {
		if *name == "" {
			continue
		}
		column, err := t.Find(*name)
		if err != nil {
			return err
		}
		*name = column.Name()
	}
	switch {
	case c.Target != "" && slices.Contains([]string{c.Weights, c.Counts, c.Offset}, c.Target):
		return fmt.Errorf("the target %s cannot also be the weights, the counts or the offset", c.Target)
	case c.Counts != "" && c.Counts == c.Weights:
		return option.Errorf("%s cannot be both %s and %s", c.Counts, option.Weights, option.Counts)
	}
	s.Columns = c
	return nil
}

// ErrNoLabels returns the error for a matrix that came without targets.
func ErrNoLabels(t *table.Table) error {
	return option.Errorf("%s has no targets; give a file of them with %s", cmp.Or(t.Source(), "the matrix"), option.Labels)
}

// listEnds shortens a long list in the middle, since a target is as a rule first or last.
func listEnds(names []string) string {
	const each = 20
	if n := len(names); n > 2*each+1 {
		names = slices.Concat(names[:each], []string{fmt.Sprintf("(%d more)", n-2*each)}, names[n-each:])
	}
	return lists.Join(names)
}

// selectUsable takes the source's rows, less those that have no target or no weight.
func (s *Set) selectUsable(ranks *cluster.Group) error {
	rows, skipped, err := s.usable(s.source)
	if err := ranks.Agree(err); err != nil {
		return err
	}
	s.Skipped = Skipped{NoTarget: ranks.Count(skipped.NoTarget), ZeroWeight: ranks.Count(skipped.ZeroWeight)}
	s.Table, s.Share = s.source, ranks.Share(len(rows))
	if len(rows) < s.source.Rows() {
		s.Table = s.source.Select(rows)
	}
	if s.Share.Total > 0 {
		return nil
	}
	wanted := "a weight above zero"
	if !s.Reconstructs() {
		wanted = "a value of " + s.Columns.Target + " and " + wanted
	}
	return fmt.Errorf("%s has no row with %s", cmp.Or(s.source.Source(), "the table"), wanted)
}

// learnEncoding decides how columns become features. An unpenalised fit
// keeps complete rows only, because imputing would bias its coefficients.
func (s *Set) learnEncoding(o Options) (err error) {
	c, choices := s.Columns, o.Features
	reserved := slices.Concat(choices.Reserved, []string{c.Target, c.Weights, c.Counts, c.Offset})
	choices.Reserved = lists.Filter(reserved, func(name string) bool { return name != "" })
	choices.FindText = choices.FindText && s.Share.Total >= FewestForWords
	learn := func() (decisions []table.Decision, err error) {
		choices.Weights, _ = s.weights(s.Table) // the rows were selected by them
		s.Encoding, decisions, err = table.Learn(s.Table, choices)
		return decisions, err
	}
	if s.Decisions, err = learn(); err != nil {
		return err
	}
	s.NoFeatures = s.Encoding.Len() == 0 && len(s.Encoding.Fields) == 0
	if s.NoFeatures {
		return checkInterceptAlone(s.Decisions, o)
	}
	if !choices.Unpenalised {
		return nil
	}
	complete, err := s.Encoding.Complete(s.Table)
	if err := s.Agree(err); err != nil {
		return err
	}
	left := s.Share.Ranks.Share(len(complete))
	s.Skipped.Incomplete = s.Share.Total - left.Total
	switch {
	case s.Skipped.Incomplete == 0:
		return nil
	case left.Total == 0:
		return errors.New("every row has a missing cell, and a fit with no penalty uses complete rows only")
	}
	// The same columns, with the levels that are left.
	features, categories := s.Inputs()
	if len(features) > 0 { // or else there are only formulas, and none would mean all
		choices.Features, choices.Drop, choices.Categorical = features, nil, slices.Concat(choices.Categorical, categories)
	}
	s.Table, s.Share = s.Table.Select(complete), left
	_, err = learn()
	return err
}

// Inputs names the columns that give features, and those of them that are categories.
func (s *Schema) Inputs() (all, categories []string) {
	for _, field := range s.Encoding.Fields {
		all = append(all, field.Name)
		if field.Levels != nil {
			categories = append(categories, field.Name)
		}
	}
	return all, categories
}

// checkInterceptAlone refuses a model that cannot do without features.
func checkInterceptAlone(decisions []table.Decision, o Options) error {
	const cause = "no column is left to learn from"
	var advice option.Text
	usable := func(d table.Decision) bool { return d.Kind == table.Identifier || d.Kind == table.FreeText }
	if i := slices.IndexFunc(decisions, usable); i >= 0 {
		d := decisions[i]
		advice = option.Sprintf("; %q was left out (%s), so name it in %s to use it", d.Column, d.Kind, option.Features)
	}
	switch {
	case o.Network:
		return option.Errorf("%s, and a network needs an input%s", cause, advice)
	case o.Features.NoIntercept:
		return option.Errorf("%s, and %s leaves nothing to fit%s", cause, option.NoIntercept, advice)
	}
	return nil
}

// encode turns the rows into numbers.
func (s *Set) encode() (err error) {
	data := &s.Data
	data.X, data.Offsets, s.Notes, err = s.Encode(s.Table)
	if err == nil {
		data.Y, err = s.targets(s.Table)
	}
	if err := s.Agree(err); err != nil {
		return err
	}
	s.Weights, _ = s.weights(s.Table) // the rows were selected by them
	s.Counts, _ = numbersIn(s.Table, s.Columns.Counts)
	if s.Pieces != 0 {
		s.Weights = s.Pieces.weights(s.Weights, s.Counts)
	}
	data.Weights, data.Ranks = s.Weights, s.Share.Ranks
	return nil
}
