package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// usable lists the rows of t that have a target and a weight above zero.
func (s *Schema) usable(t *table.Table) (rows []int, skipped Skipped, err error) {
	missing := func(int) bool { return false }
	if !s.Reconstructs() {
		target, err := t.Find(s.Columns.Target)
		if err != nil {
			return nil, skipped, err
		}
		missing = target.Missing
		if s.Classes != nil { // training decided whether NA is a label
			classes := target.ClassIndices(s.Classes)
			missing = func(row int) bool { return classes[row] == -1 }
		}
	}
	weights, err := s.weights(t)
	if err != nil {
		return nil, skipped, err
	}
	rows = make([]int, 0, t.Rows())
	for row := range t.Rows() {
		switch {
		case missing(row):
			skipped.NoTarget++
		case weights != nil && weights[row] == 0:
			skipped.ZeroWeight++
		case weights != nil && !(weights[row] > 0 && weights[row] <= math.MaxFloat64):
			return nil, skipped, s.errWeight(t, row)
		default:
			rows = append(rows, row)
		}
	}
	return rows, skipped, nil
}

// Encode returns the features and offsets of all the rows of t. The offsets are nil if the model has none.
func (s *Schema) Encode(t *table.Table) (x matrix.Matrix, offsets []float64, notes table.Notes, err error) {
	x, notes, err = s.Encoding.Apply(t)
	if err != nil || s.Columns.Offset == "" {
		return x, nil, notes, err
	}
	column, err := t.Find(s.Columns.Offset)
	if err == nil {
		offsets, err = column.Floats()
	}
	for row := 0; row < len(offsets) && err == nil; row++ {
		if offsets[row], err = s.Offset(offsets[row]); err != nil {
			err = fmt.Errorf("%s, column %s: %w", t.Where(row), s.Columns.Offset, err)
		}
	}
	return x, offsets, notes, err
}

// Offset returns what a cell of the offset's column adds to the score.
func (s *Schema) Offset(cell float64) (float64, error) {
	switch exposure := s.Columns.Exposure; {
	case exposure && math.IsNaN(cell):
		return 0, errors.New("the exposure is missing")
	case math.IsNaN(cell):
		return 0, errors.New("the offset is missing")
	case exposure && cell <= 0:
		return 0, fmt.Errorf("an exposure must be above 0, and this is %v", cell)
	case exposure:
		return math.Log(cell), nil
	}
	return cell, nil
}

func (s *Schema) targets(t *table.Table) ([]float64, error) {
	if s.Reconstructs() { // see [Schema.Scores]
		return make([]float64, t.Rows()), nil
	}
	name := s.Columns.Target
	target, _ := t.Find(name) // the rows were selected by it
	if !s.Family.Classifies() {
		y, err := target.Floats()
		domain := &s.Kind().Domain
		if row := slices.IndexFunc(y, domain.Excludes); row >= 0 {
			return nil, fmt.Errorf("%s, column %s: %s cannot be %s", t.Where(row), name, domain.Noun, target.Text(row))
		}
		return y, err
	}
	y := make([]float64, t.Rows())
	for row, class := range target.ClassIndices(s.Classes) {
		if class < 0 {
			return nil, fmt.Errorf("%s, column %s: %q is not one of the model's classes, which are %s",
				t.Where(row), name, target.Text(row), lists.Brief(s.Classes))
		}
		y[row] = float64(class)
	}
	return y, nil
}

// weights returns each row's weight times its count, which is NaN if either is bad.
// It is nil if t has neither column: rows to be scored need not.
func (s *Schema) weights(t *table.Table) ([]float64, error) {
	weights, err := numbersIn(t, s.Columns.Weights)
	counts, countsErr := numbersIn(t, s.Columns.Counts)
	if err = cmp.Or(err, countsErr); err != nil || counts == nil {
		return weights, err
	}
	for row, count := range counts {
		switch {
		case !isCount(count), weights != nil && weights[row] < 0:
			counts[row] = math.NaN()
		case weights != nil:
			counts[row] *= weights[row]
		}
	}
	return counts, nil
}

// mostCases is where float64 stops telling whole numbers apart.
const mostCases = 1 << 53

func isCount(value float64) bool { return value >= 0 && value <= mostCases && !isFraction(value) }

func isFraction(value float64) bool { return value != math.Trunc(value) }

func (s *Schema) errWeight(t *table.Table, row int) error {
	if counts, _ := numbersIn(t, s.Columns.Counts); counts != nil && !isCount(counts[row]) {
		return option.Errorf("%s, column %s: a count of cases must be a whole number from 0 to %.0e; for how much a row matters, use %s",
			t.Where(row), s.Columns.Counts, float64(mostCases), option.Weights)
	}
	return fmt.Errorf("%s, column %s: a weight cannot be negative or missing, or too large for float64",
		t.Where(row), s.Columns.Weights)
}

// numbersIn returns nil if t has no such column.
func numbersIn(t *table.Table, name string) ([]float64, error) {
	if column, ok := t.Lookup(name); ok && name != "" {
		return column.Floats()
	}
	return nil, nil
}

// Pieces is the most that a row with a count is cut into. Zero leaves rows whole.
//
// Such a row stands for many cases, and holding all of them out together could leave each fold to learn from the
// opposite outcome alone. So for validation it is cut into pieces, which are dealt out like rows.
type Pieces float64

func (most Pieces) of(count float64) float64 { return min(count, float64(most)) }

// weights returns the weight of each row's pieces.
func (most Pieces) weights(weights, counts []float64) []float64 {
	shares := make([]float64, len(weights))
	for row, count := range counts {
		shares[row] = weights[row] / most.of(count)
	}
	return shares
}

// InPieces returns the set with its rows cut up, if they have counts of cases that a scheme may part.
func (s *Set) InPieces(ctx context.Context, scheme validate.Scheme) (*Set, error) {
	several := func(count float64) bool { return count > 1 }
	if s.Columns.Counts == "" || s.Pieces != 0 || !scheme.Deals() || !s.Gathers() || !s.anyOf(s.Counts, several) {
		return s, nil
	}
	if cases, err := s.Screen().Tabulate(ctx, s.Counts); !cases {
		return s, err
	}
	// A row of a few rare cases needs parting as much as any, so every row gets the same allowance.
	const enoughInAll, fewestEach = 20_000, 5
	cut := *s
	cut.Pieces = Pieces(max(enoughInAll/s.Share.Total, fewestEach))
	cut.Data.Weights, cut.Weights = cut.Pieces.weights(s.Data.Weights, s.Counts), cut.Pieces.weights(s.Weights, s.Counts)
	var rows []int
	for row, count := range s.Counts {
		rows = append(rows, slices.Repeat([]int{row}, int(cut.Pieces.of(count)))...)
	}
	return cut.Select(rows), nil
}
