// Package dataset turns a table into the numbers that a model is fitted to, or scored on.
//
// [Prepare] learns a [Schema] from training rows, and returns them as a [Set]. A model keeps the schema, and
// applies it to new rows. A Set answers for all its rows, in however many processes they lie.
package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Schema says how a table's columns become a model's targets, weights, offsets and features.
type Schema struct {
	Family   linear.Family
	Columns  Columns
	Classes  []string // nil unless the model is a classifier
	Encoding *table.Encoding
	// Threshold is the least probability at which the second of two classes is predicted. At zero the likelier one is.
	Threshold float64
}

// Columns names those that are not features. Any may be empty.
type Columns struct {
	Target, Weights, Counts, Offset string
	// Exposure says that the offset is the logarithm of its column.
	Exposure bool
}

// A Predictor takes features to predictions. It is a linear model or a network.
type Predictor interface {
	Width() int
	Predict(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error)
	RowPredictor() linear.RowPredictor
	Scores(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error)
	Validate() error
}

// Kind has the properties of the family.
func (s *Schema) Kind() *family.Family { return family.Of(s.Family).At(s.Threshold) }

// PerClass reports whether the model has an output for each class.
func (s *Schema) PerClass() bool { return s.Kind().Link == family.Multinomial }

// Reconstructs reports whether the model is an autoencoder, which has no target.
func (s *Schema) Reconstructs() bool { return neural.Reconstructs(s.Family) }

// Scores returns a predictor's scores in the layout of [validate.Predictions]. An autoencoder gives the root of
// each row's error against a target of zero, so that the mean squared error is that of reconstruction.
func (s *Schema) Scores(ctx context.Context, p Predictor, x matrix.Matrix, offsets []float64) ([]float64, error) {
	values, err := p.Scores(ctx, x, offsets)
	if err != nil || !s.Reconstructs() {
		return values, err
	}
	var roots []float64
	for row := range slices.Chunk(values, p.Width()) {
		roots = append(roots, math.Sqrt(row[len(row)-1]))
	}
	return roots, nil
}

// FiniteScores is [Schema.Scores] that refuses, as prediction does, a row whose mean would overflow.
func (s *Schema) FiniteScores(ctx context.Context, p Predictor, x matrix.Matrix, offsets []float64) ([]float64, error) {
	scores, err := s.Scores(ctx, p, x, offsets)
	if err == nil && s.Kind().Link == family.Log {
		_, err = s.Family.Respond(slices.Clone(scores), 1)
	}
	return scores, err
}

// Locate restates an error about a row or cell of t's features in the table's own terms.
func (s *Schema) Locate(t *table.Table, err error) error {
	if cell, ok := errors.AsType[*linear.CellError](err); ok {
		return fmt.Errorf("%s, column %s: %s", t.Where(cell.Row), s.Encoding.Names()[cell.Col], cell.Cause())
	}
	row, ok := errors.AsType[*linear.RowError](err)
	if !ok {
		return err
	}
	c := s.Columns
	column := map[string]string{"target": c.Target, "weight": cmp.Or(c.Weights, c.Counts), "offset": c.Offset}[row.Of]
	if column != "" {
		return fmt.Errorf("%s, column %s: %s", t.Where(row.Row), column, row.Cause)
	}
	return fmt.Errorf("%s: %s", t.Where(row.Row), row.Cause)
}

// Metrics lists what predictions can be scored by, in the order to read them.
func (s *Schema) Metrics() []validate.Metric {
	if s.Reconstructs() {
		return []validate.Metric{validate.MSE, validate.RMSE}
	}
	return s.Kind().MetricsFor(len(s.Classes))
}

// MetricsLedBy is [Schema.Metrics] with the given one first, unless that is empty. It refuses any other.
func (s *Schema) MetricsLedBy(first validate.Metric) ([]validate.Metric, error) {
	if first != "" && !slices.Contains(s.Metrics(), first) {
		return nil, fmt.Errorf("a %s model has no metric %q; it has %s", s.Family, first, lists.Join(s.Metrics()))
	}
	return putFirst(first, s.Metrics()), nil
}

// FoldMetrics lists the few that score a fit while it is being chosen. The first, which may be given, chooses.
func (s *Schema) FoldMetrics(first validate.Metric) ([]validate.Metric, error) {
	if _, err := s.MetricsLedBy(first); err != nil {
		return nil, err
	}
	metrics := slices.Clone(s.Kind().FoldMetrics)
	if s.Reconstructs() {
		metrics = s.Metrics()
	}
	if first == validate.MSE || first == validate.RMSE || first == validate.R2 { // they put fits in the same order
		first, metrics = validate.MSE, putFirst(validate.RMSE, metrics)
	}
	return putFirst(first, metrics), nil
}

func putFirst(first validate.Metric, metrics []validate.Metric) []validate.Metric {
	if first == "" {
		return metrics
	}
	return slices.Insert(slices.DeleteFunc(metrics, func(m validate.Metric) bool { return m == first }), 0, first)
}

// Describe names some features for a message.
func (s *Schema) Describe(features ...int) []string {
	if len(features) == 0 {
		return nil
	}
	names := kernel.Pick(s.Encoding.Names(), features)
	if s.Encoding.Numbered != nil {
		return lists.Map(names, func(number string) string { return "feature " + number })
	}
	return names
}

// EveryFeature is the key for the features that no other key names.
const EveryFeature = "*"

// ByFeature gives each feature the value of the most specific key that names it: its own name, its
// column's, or [EveryFeature]. It returns nil if there are no keys.
func ByFeature[T any](e *table.Encoding, given map[string]T, otherwise T) ([]T, error) {
	if len(given) == 0 {
		return nil, nil
	}
	features, unused := e.Names(), maps.Clone(given)
	values := slices.Repeat([]T{otherwise}, len(features))
	apply := func(key string, to []T) {
		if value, ok := given[key]; ok {
			copy(to, slices.Repeat([]T{value}, len(to)))
			delete(unused, key)
		}
	}
	apply(EveryFeature, values)
	first := 0
	for _, field := range e.Fields {
		apply(field.Name, values[first:][:field.Len()])
		first += field.Len()
	}
	for _, added := range e.Added {
		apply(added.Formula, values[first:][:added.Len()])
		first += added.Len()
	}
	for j, name := range features {
		apply(name, values[j:j+1])
	}
	if len(unused) > 0 {
		unknown := slices.Sorted(maps.Keys(unused))
		return nil, fmt.Errorf("there is no feature %s; there are %s", lists.Brief(unknown), lists.Brief(features))
	}
	return values, nil
}

// HasFeature reports whether a key of [ByFeature] names any.
func (s *Schema) HasFeature(key string) bool {
	_, err := ByFeature(s.Encoding, map[string]bool{key: true}, false)
	return err == nil
}
