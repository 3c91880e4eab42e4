package dataset

import (
	"maps"
	"slices"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// Kinds says what each run of features is, for a search for terms. Some numeric columns may be given a direction.
func (s *Set) Kinds(monotone map[string]additive.Direction) (columns []additive.Column, err error) {
	directions := map[string]additive.Direction{}
	for _, given := range slices.Sorted(maps.Keys(monotone)) {
		column, err := s.Table.Find(given)
		if err != nil {
			return nil, option.Errorf("%s: %w", option.Monotone, err)
		}
		if !slices.ContainsFunc(s.Encoding.Fields, func(f table.Field) bool { return f.Name == column.Name() && f.Numeric() }) {
			return nil, option.Errorf("%s: %s is not a numeric feature", option.Monotone, column.Name())
		}
		if s.InFormula(column.Name()) {
			return nil, option.Errorf("%s cannot hold %s, since a formula of %s uses it too", option.Monotone, column.Name(), option.Add)
		}
		directions[column.Name()] = monotone[given]
	}
	first := 0
	for _, field := range s.Encoding.Fields {
		c := additive.Column{Input: additive.Input{Feature: first}, Direction: directions[field.Name]}
		switch {
		case field.Vocabulary != nil:
			c.Kind, c.Levels = additive.Words, field.Len()
		case field.Levels != nil:
			c.Kind, c.Levels = additive.Category, field.Len()
		case field.Unit == "date":
			c.Kind = additive.Date
		}
		columns = append(columns, c)
		if field.Numeric() && field.Indicator {
			columns = append(columns, additive.Column{Input: additive.Input{Feature: first + 1}, Kind: additive.Indicator})
		}
		first += field.Len()
	}
	rest := additive.Straight // the features of formulas
	if s.Encoding.Numbered != nil {
		rest = additive.Number
	}
	for feature, end := first, s.Encoding.Len(); feature < end; feature++ {
		columns = append(columns, additive.Column{Input: additive.Input{Feature: feature}, Kind: rest})
	}
	return columns, nil
}

// InFormula reports whether an added feature uses a column.
func (s *Schema) InFormula(column string) bool {
	return slices.ContainsFunc(s.Encoding.Added, func(a table.Added) bool {
		return slices.ContainsFunc(a.Variables, func(v table.Variable) bool { return v.Column == column })
	})
}

// FewestForWords rows are needed to tell whether words help.
const FewestForWords = 12

// HasWords reports whether some column is read as words.
func (s *Schema) HasWords() bool { return len(s.Texts()) > 0 }

// Texts names the columns that are read as words.
func (s *Schema) Texts() (names []string) {
	for _, field := range s.Encoding.Fields {
		if field.Vocabulary != nil {
			names = append(names, field.Name)
		}
	}
	return names
}

// Observations returns how many the rows are worth to a search for terms: their cases, unless they are shares. The
// trials behind those already show in how little noise they have.
func (s *Set) Observations() float64 {
	if s.Family == linear.Shares {
		return float64(s.Share.Total)
	}
	return s.Cases()
}
