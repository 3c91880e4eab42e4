package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Set is the usable rows of a table, and their numbers under a schema.
//
// If ranks share the rows, its fields and its callers' lists of rows are this rank's, and its methods answer for all
// the ranks' rows together. Every rank must then make the same calls, one at a time.
type Set struct {
	*Schema
	Table *table.Table
	Share cluster.Share // the rows' place among all
	Data  linear.Data   // to fit to

	Weights      []float64 // to score by: those of Data, without the ClassWeights; nil if all are 1
	ClassWeights []float64 // nil if there are none
	Counts       []float64 // of cases, which the weights include
	Pieces       Pieces

	// What was found on the way from the source.
	Skipped    Skipped
	Decisions  []table.Decision
	Notes      table.Notes
	NoFeatures bool
	source     *table.Table

	searched bool // for copies, with these results
	copies   []int
	repeats  int
}

// Skipped counts the rows that were not used.
type Skipped struct{ NoTarget, ZeroWeight, Incomplete int }

// Screen returns the rows as package screen takes them.
func (s *Set) Screen() screen.Rows {
	rows := screen.Rows{X: s.Data.X, Y: s.Data.Y, Amounts: s.Classes == nil, Ranks: s.Share.Ranks}
	columns := 0
	addColumn := func(features int) {
		rows.Columns, columns = append(rows.Columns, slices.Repeat([]int{columns}, features)...), columns+1
	}
	for _, field := range s.Encoding.Fields {
		if field.Vocabulary == nil {
			addColumn(field.Len())
			continue
		}
		if rows.Words == nil {
			rows.Words = make([]bool, s.Encoding.Len())
		}
		for range field.Len() { // the longer two equal texts are, the less they are so by chance
			rows.Words[len(rows.Columns)] = true
			addColumn(1)
		}
	}
	for _, added := range s.Encoding.Added {
		addColumn(added.Len())
	}
	return rows
}

// Copies is [screen.Rows.Copies], which it calls only once. In a set that
// does not gather, it finds and numbers only those within this rank's share.
func (s *Set) Copies(ctx context.Context) (numbers []int, repeats int, err error) {
	switch rows := s.Screen(); {
	case s.searched:
	case s.Gathers():
		s.copies, s.repeats, err = rows.Copies(ctx)
	default:
		rows.Ranks = nil
		s.copies, repeats, err = rows.Copies(ctx)
		s.repeats, err = s.Share.Ranks.Count(repeats), s.Agree(err)
	}
	s.searched = err == nil
	return s.copies, s.repeats, err
}

// Select returns some of the rows.
func (s *Set) Select(rows []int) *Set {
	some := *s
	some.Table, some.Share, some.Data = s.Table.Select(rows), s.Share.Ranks.Share(len(rows)), s.Data.Select(rows)
	some.Weights, some.Counts, some.searched = kernel.Pick(s.Weights, rows), kernel.Pick(s.Counts, rows), false
	return &some
}

// Shared reports whether several processes hold the rows. Fits to them must then take turns.
func (s *Set) Shared() bool { return s.Share.Ranks != nil }

// MostGathered is the most rows whose targets every rank may hold. Up to it, ranks
// make the very splits that one process would. Past it, each splits its own share. Only tests change it.
var MostGathered = 5_000_000

// Gathers reports whether the rows are in one process, or few enough for each to know every row's target.
func (s *Set) Gathers() bool { return !s.Shared() || s.Share.Total <= MostGathered }

// ErrTooManyToGather returns the error for what needs a set that [Set.Gathers].
func (s *Set) ErrTooManyToGather(what option.Text) error {
	return option.Errorf("%s needs every row's target on every rank, and %d rows are past the limit of %d for that",
		what, s.Share.Total, MostGathered)
}

// Agree makes an error about any of the rows the error of all.
func (s *Set) Agree(err error) error { return s.Share.Ranks.Agree(err) }

// Overflows reports whether an error from scoring is that some row's prediction overflows.
func (s *Set) Overflows(err error) bool {
	return s.Share.Ranks.Any(errors.As(err, new(*linear.RowError)))
}

// Count returns how many some rows are.
func (s *Set) Count(rows []int) int { return s.Total(len(rows)) }

// Total adds up a count over the ranks.
func (s *Set) Total(own int) int { return s.Share.Ranks.Count(own) }

// Least returns the least of the ranks' values.
func (s *Set) Least(own float64) float64 { return -s.Share.Ranks.Max([]float64{-own}) }

// Weight returns the total weight of some rows in Data.
func (s *Set) Weight(rows []int) float64 {
	return s.Share.Ranks.Total(totalWeight(len(rows), kernel.Pick(s.Data.Weights, rows)))
}

func totalWeight(rows int, weights []float64) float64 {
	if weights == nil {
		return float64(rows)
	}
	return floats.Sum(weights)
}

// WholeWeights reports whether there is a column of weights, and it holds only whole numbers.
func (s *Set) WholeWeights() bool { return s.Columns.Weights != "" && !s.anyOf(s.Weights, isFraction) }

func (s *Set) anyOf(values []float64, holds func(float64) bool) bool {
	return s.Share.Ranks.Any(slices.ContainsFunc(values, holds))
}

// Filled leaves out the columns that are empty in all of t, which has some of the set's rows.
func (s *Set) Filled(t *table.Table, columns []string) []string {
	return lists.Filter(columns, func(name string) bool {
		column, err := t.Find(name)
		filled := err != nil // for the fit to refuse
		for row := 0; row < t.Rows() && !filled; row++ {
			filled = !column.Missing(row)
		}
		return s.Share.Ranks.Any(filled)
	})
}

// Groups numbers each row's group, as a column has it.
func (s *Set) Groups(name string) ([]int, error) {
	column, err := s.Table.Find(name)
	if err != nil {
		return nil, s.Agree(err)
	}
	groups := column.ClassIndices(column.Classes())
	if row := slices.IndexFunc(groups, func(group int) bool { return group < 0 }); row >= 0 {
		err = fmt.Errorf("%s, column %s: the group is missing", s.Table.Where(row), column.Name())
	}
	return groups, s.Agree(err)
}

// Times returns each row's time, as a column has it.
func (s *Set) Times(name string) ([]float64, error) {
	times, err := s.Table.Times(name)
	return times, s.Agree(err)
}

// Predictions puts the scores of some rows beside their targets and Weights.
func (s *Set) Predictions(scores []float64, rows []int) validate.Predictions {
	return s.Kind().Predictions(scores, kernel.Pick(s.Data.Y, rows), kernel.Pick(s.Weights, rows))
}

// Gather joins the ranks' predictions.
func (s *Set) Gather(p validate.Predictions) validate.Predictions {
	for _, list := range []*[]float64{&p.Values, &p.Logs, &p.Y, &p.Weights} {
		*list = cluster.Concat(s.Share.Ranks, *list)
	}
	return p
}

// Gatherable thins some rows evenly, if the set has too many to gather.
func (s *Set) Gatherable(rows []int) []int {
	if s.Gathers() {
		return rows
	}
	var some []int
	for at := 0; at < len(rows); at += 1 + s.Share.Total/MostGathered {
		some = append(some, rows[at])
	}
	return some
}

// AffordableMetrics is [Schema.Metrics], less those that would gather too many rows.
func (s *Set) AffordableMetrics() []validate.Metric {
	return lists.Filter(s.Metrics(), func(m validate.Metric) bool { return s.Gathers() || !needsAllRows(m) })
}

// needsAllRows reports whether a metric cannot be had from its values on the ranks' shares.
func needsAllRows(m validate.Metric) bool { return m.ComparesClasses() || m == validate.R2 }

// Score scores predictions of some of the rows. It gathers them only if a metric needs that.
func (s *Set) Score(ctx context.Context, p validate.Predictions, metrics ...validate.Metric) validate.Scores {
	if !s.Shared() || slices.ContainsFunc(metrics, needsAllRows) {
		return s.Gather(p).ScoreContext(ctx, metrics...)
	}
	weight, means := totalWeight(len(p.Y), p.Weights), make([]float64, len(metrics))
	share := weight / s.Share.Ranks.Total(weight)
	for i, metric := range metrics {
		if metric == validate.RMSE {
			metric = validate.MSE
		}
		if weight > 0 {
			means[i] = share * p.ScoreContext(ctx, metric)[metric]
		}
	}
	s.Share.Ranks.Sum(means)
	scores := validate.Scores{}
	for i, metric := range metrics {
		scores[metric] = means[i]
		if metric == validate.RMSE {
			scores[metric] = math.Sqrt(means[i])
		}
	}
	return scores
}

// Loss returns a predictor's loss on Data, by a metric. It is +Inf if a prediction overflows.
func (s *Set) Loss(ctx context.Context, p Predictor, metric validate.Metric) (float64, error) {
	scores, err := s.Scores(ctx, p, s.Data.X, s.Data.Offsets)
	if s.Overflows(err) {
		return math.Inf(1), nil
	}
	if err := s.Agree(err); err != nil {
		return 0, err
	}
	loss := metric.Loss(s.Score(ctx, s.Kind().Predictions(scores, s.Data.Y, s.Data.Weights), metric)[metric])
	if math.IsNaN(loss) && s.Kind().Link == family.Log {
		return math.Inf(1), nil
	}
	return loss, nil
}

// Cases returns how many independent cases the rows stand for.
func (s *Set) Cases() float64 {
	if s.Counts == nil {
		return float64(s.Share.Total)
	}
	return s.Share.Ranks.Total(floats.Sum(s.casesByRow()))
}

// casesByRow is nil if there are no counts.
func (s *Set) casesByRow() []float64 {
	if s.Pieces == 0 {
		return s.Counts
	}
	return s.Pieces.weights(s.Counts, s.Counts)
}

// AnyNegative reports whether some target is below zero.
func (s *Set) AnyNegative() bool { return s.anyOf(s.Data.Y, func(y float64) bool { return y < 0 }) }
