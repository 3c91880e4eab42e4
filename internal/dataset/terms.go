package dataset

import (
	"maps"
	"slices"

	"github.com/nadir/nadir/additive"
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
		if !slices.ContainsFunc(s.Encoding.Fields, func(f table.Field) bool { return f.Name == column.Name() && f.Levels == nil }) {
			return nil, option.Errorf("%s: %s is not a numeric feature", option.Monotone, column.Name())
		}
		directions[column.Name()] = monotone[given]
	}
	first := 0
	for _, field := range s.Encoding.Fields {
		c := additive.Column{Input: additive.Input{Feature: first}, Direction: directions[field.Name]}
		if field.Levels != nil {
			c.Kind, c.Levels = additive.Category, width(field)
		} else if field.Unit == "date" {
			c.Kind = additive.Date
		}
		columns = append(columns, c)
		if field.Levels == nil && field.Indicator {
			columns = append(columns, additive.Column{Input: additive.Input{Feature: first + 1}, Kind: additive.Straight})
		}
		first += width(field)
	}
	for ; first < s.Encoding.Len(); first++ { // numbered features
		columns = append(columns, additive.Column{Input: additive.Input{Feature: first}})
	}
	return columns, nil
}

// HasWords reports whether some column is read as words.
func (s *Schema) HasWords() bool { return false }
