package graph

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/matrix"
)

// MaxVariables is the most variables in a graph. Each dense matrix then takes
// 800 MB, and a fit holds up to five.
const MaxVariables = 10_000

// A Covariance is how some variables vary together. It is safe for concurrent use.
type Covariance struct {
	names       []string
	rows        int // 0 if unknown
	correlation kernel.Mat[float64]
	deviation   []float64
	sample      *sample // nil if the matrix was given
}

// Names returns the name of each variable.
func (c *Covariance) Names() []string { return slices.Clone(c.names) }

// Rows returns the number of observations, or 0 if it is unknown.
func (c *Covariance) Rows() int { return c.rows }

// Missing returns the number of missing cells of each variable.
func (c *Covariance) Missing() []int {
	if c.sample == nil {
		return make([]int, len(c.names))
	}
	return lists.Map(c.sample.present, func(present int) int { return c.rows - present })
}

// FromRows returns the covariance, with divisor n, of the columns of x, which it
// keeps. A NaN is a missing cell, and is estimated from the rest of its row. If
// names is nil the variables are numbered from 1.
func FromRows(ctx context.Context, x matrix.Matrix, names []string) (*Covariance, error) {
	names, err := nameColumns(x, names)
	if err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	if rows < 2 {
		return nil, fmt.Errorf("a graph needs at least 2 rows, not %d", rows)
	}
	s, err := newSample(ctx, x, names)
	if err != nil {
		return nil, err
	}
	c := s.covariance(ctx, names, lists.UpTo(rows), slices.Clone(s.mean))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// covariance is that of some of the rows, given their mean. If cells are missing it improves the mean too.
func (s *sample) covariance(ctx context.Context, names []string, rows []int, mean []float64) *Covariance {
	m := s.expectedMoments(ctx, rows, mean, s.inverseRange, true)
	deviation := normalize(m)
	floats.Div(deviation, s.inverseRange)
	return &Covariance{names: names, rows: len(rows), sample: s, correlation: m, deviation: deviation}
}

// FromMatrix takes a covariance or correlation matrix as given. It was computed
// from so many rows, or 0 if that is unknown. If names is nil the variables are
// numbered from 1.
func FromMatrix(s matrix.Matrix, names []string, rows int) (*Covariance, error) {
	names, err := nameColumns(s, names)
	if err != nil {
		return nil, err
	}
	switch height, n := s.Dims(); {
	case height != n:
		return nil, fmt.Errorf("a covariance matrix is square, but this has %d rows and %d columns of numbers", height, n)
	case rows < 0 || rows == 1:
		return nil, fmt.Errorf("a covariance comes from at least 2 rows, not %d", rows)
	}
	m := newSquare(len(names))
	for i, name := range names {
		row := m.Row(i)
		readRow(s, i, row)
		if j := slices.IndexFunc(row, kernel.NotFinite); j >= 0 {
			return nil, fmt.Errorf("the covariance of %q and %q is missing or infinite", name, names[j])
		}
		if row[i] <= 0 {
			return nil, fmt.Errorf("the variance of %q is %v, and must be above zero", name, row[i])
		}
	}
	if err := symmetrize(m, names); err != nil {
		return nil, err
	}
	return &Covariance{names: names, rows: rows, correlation: m, deviation: normalize(m)}, nil
}

func nameColumns(x matrix.Matrix, names []string) ([]string, error) {
	if x == nil {
		return nil, errors.New("the matrix is nil")
	}
	_, n := x.Dims()
	switch {
	case n == 0:
		return nil, errors.New("a graph needs at least one variable")
	case n > MaxVariables:
		return nil, fmt.Errorf("%d variables are too many: the limit for a graph is %d", n, MaxVariables)
	case names == nil:
		names = lists.Map(lists.UpTo(n + 1)[1:], strconv.Itoa)
	case len(names) != n:
		return nil, fmt.Errorf("%d names for %d variables", len(names), n)
	}
	return slices.Clone(names), memory.Check(fmt.Sprintf("the covariance of %d variables", n), squareBytes(n))
}

// newSquare returns a matrix of zeros. It writes them, since a fresh page that is read first has to be mapped twice.
func newSquare(n int) kernel.Mat[float64] {
	values := make([]float64, n*n)
	for i := 0; i < len(values); i += 512 {
		values[i] = 0
	}
	return kernel.Wrap(n, n, values)
}

// squareBytes is the size of a dense matrix over n variables.
func squareBytes(n int) float64 { return 8 * float64(n) * float64(n) }

// symmetrize averages the two triangles into the upper, if they differ by no more than rounding.
func symmetrize(m kernel.Mat[float64], names []string) error {
	const slack = 1e-6 // of a correlation: enough for float32
	for i := range m.Rows {
		for j := i + 1; j < m.Cols; j++ {
			above, below := m.Row(i)[j], m.Row(j)[i]
			switch most := math.Sqrt(m.Row(i)[i]) * math.Sqrt(m.Row(j)[j]); {
			case math.Abs(above-below) > slack*most:
				return fmt.Errorf("the matrix is not symmetric: it has both %v and %v for %q and %q", above, below, names[i], names[j])
			case math.Abs(above)/most > 1+slack:
				return fmt.Errorf("the matrix is not a covariance: it gives %q and %q a correlation of %.7g", names[i], names[j], above/most)
			}
			m.Row(i)[j] += (below - above) / 2
		}
	}
	return nil
}

// normalize turns the upper triangle of a covariance into a whole correlation matrix, and
// returns the standard deviations. A variable that does not vary is correlated with none.
func normalize(m kernel.Mat[float64]) (deviation []float64) {
	deviation, unit := make([]float64, m.Rows), make([]float64, m.Rows)
	for i := range deviation {
		if deviation[i] = math.Sqrt(m.Row(i)[i]); deviation[i] > 0 {
			unit[i] = 1 / deviation[i]
		}
	}
	const band = 8 // rows mirrored together, which share their cache lines
	for first := 0; first < m.Rows; first += band {
		end := min(first+band, m.Rows)
		for j := first; j < m.Cols; j++ {
			below := m.Row(j)
			for i := first; i < min(end, j); i++ {
				below[i] = m.Data[i*m.Stride+j] * unit[i] * unit[j]
				m.Data[i*m.Stride+j] = below[i]
			}
			below[j] = 1
		}
	}
	return deviation
}
