package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

// A Target is the type of the values to predict.
type Target interface{ string | bool | int | float64 }

// FitRows is [Fit] for a slice of rows, which it copies. Its features are named "1", "2" and so on.
func FitRows[Y Target](ctx context.Context, x [][]float64, y []Y, o Options) (*Model, error) {
	for i, row := range x {
		if len(row) != len(x[0]) {
			return nil, fmt.Errorf("x[%d] has %d values and x[0] has %d", i, len(row), len(x[0]))
		}
	}
	return FitMatrix(ctx, rows(x), y, o)
}

type rows [][]float64

func (x rows) At(i, j int) float64 { return x[i][j] }

func (x rows) Dims() (rows, cols int) {
	if len(x) == 0 {
		return 0, 0
	}
	return len(x), len(x[0])
}

// A Matrix is the part of gonum's mat.Matrix that [FitMatrix] needs.
type Matrix interface {
	Dims() (rows, cols int)
	At(i, j int) float64
}

// FitMatrix is [Fit] for a gonum matrix, which it copies. To fit without a copy,
// or to sparse rows, or with weights, use [table.FromMatrix].
func FitMatrix[Y Target](ctx context.Context, x Matrix, y []Y, o Options) (*Model, error) {
	if x == nil {
		return nil, errors.New("there is no matrix")
	}
	rows, cols := x.Dims()
	switch {
	case len(y) != rows:
		return nil, fmt.Errorf("there are %d rows and %d targets", rows, len(y))
	case rows == 0 && o.Ranks == nil:
		return nil, errors.New("there are no rows")
	}
	values := make([]float64, 0, rows*cols)
	for i := range rows {
		for j := range cols {
			values = append(values, x.At(i, j))
		}
	}
	dense, err := matrix.NewDense(rows, cols, values)
	if err != nil {
		return nil, err
	}
	t, err := table.FromMatrix(dense, targetColumn(y))
	if err != nil {
		return nil, err
	}
	return Fit(ctx, t, o)
}

func targetColumn[Y Target](y []Y) table.Column {
	switch y := any(y).(type) {
	case []float64:
		return table.Numbers(table.Label, y)
	case []int:
		if areLongLabels(y) {
			return table.Texts(table.Label, lists.Map(y, strconv.Itoa))
		}
		return table.Numbers(table.Label, lists.Map(y, func(v int) float64 { return float64(v) }))
	case []bool:
		return table.Texts(table.Label, lists.Map(y, strconv.FormatBool))
	default:
		return table.Texts(table.Label, y.([]string))
	}
}

// areLongLabels reports whether some numbers recur, as labels do, and have more digits than a float64 keeps.
func areLongLabels(y []int) bool {
	isLong := func(v int) bool { return math.Abs(float64(v)) >= 1<<53 }
	return slices.ContainsFunc(y, isLong) && 2*len(slices.Compact(slices.Sorted(slices.Values(y)))) <= len(y)
}
