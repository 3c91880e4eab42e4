package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/store"
)

// Apply returns the features of every row of t. It finds columns by name, and
// leaves a missing number as NaN for the model to fill.
//
// The result is dense if a quarter of it would be stored. Otherwise it is sparse,
// with the numeric features stored in every row. Numbered features are not copied
// if they already agree with the encoding, and their values are not checked.
func (e *Encoding) Apply(t *Table) (matrix.Matrix, Notes, error) {
	columns, err := e.columns(t)
	if err != nil {
		return nil, nil, err
	}
	if e.Numbered != nil {
		return e.Numbered.apply(t)
	}
	notes := t.caveats()
	sources := make([]source, len(columns))
	first := 0
	for i, c := range columns {
		s := source{Field: &e.Fields[i], first: first}
		if s.numeric() {
			if s.values, err = s.numbers(c); err != nil {
				return nil, nil, err
			}
		} else {
			spellings, of := c.spellings()
			positions := e.indexes[i].findAll(spellings)
			s.positions = renumber(of, positions)
			notes = append(notes, s.levelNotes(c, spellings, positions)...)
		}
		notes = append(notes, s.columnNotes(c)...)
		sources[i] = s
		first += s.width()
	}
	var x matrix.Matrix
	if 4*len(sources) >= first {
		x, err = dense(sources, t.Rows(), first)
	} else {
		x, err = sparse(sources, t.Rows(), first)
	}
	return x, notes, err
}

// numbers returns a column's values, if they are on the scale of those in training.
func (f *Field) numbers(c Column) ([]float64, error) {
	values, err := c.floats()
	if err != nil || c.cells.Unit.Agrees(store.Unit(f.Unit)) {
		return values, err
	}
	percent := c.cells.Unit == store.Percent || store.Unit(f.Unit) == store.Percent
	row := slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) && (v != 0 || !percent) })
	if row < 0 {
		return values, nil
	}
	err = fmt.Errorf("%s: column %q has %s, but in training it had %s", c.where(row), c.Name(), quote(c.Text(row)), describeUnit(f.Unit))
	if percent {
		err = fmt.Errorf("%w; say whether 12%% is 12 or 0.12 with --percent points or --percent fraction", err)
	} else {
		err = fmt.Errorf("%w; write it as in training", err)
	}
	return nil, err
}

// Complete returns the rows of t that have no missing cell in the columns that e uses.
func (e *Encoding) Complete(t *Table) ([]int, error) {
	columns, err := e.columns(t)
	if err != nil {
		return nil, err
	}
	rows := make([]int, t.Rows())
	for row := range rows {
		rows[row] = row
	}
	for _, c := range columns {
		rows = slices.DeleteFunc(rows, c.Missing)
	}
	return rows, nil
}

// columns returns the column of t for each field.
func (e *Encoding) columns(t *Table) ([]Column, error) {
	switch hasMatrix, positions := t.contents.Matrix != nil, t.contents.Positions; {
	case e.Numbered != nil && !hasMatrix:
		return nil, fmt.Errorf("the model takes numbered features, as in a LIBSVM or .npy file, but %s has named columns", t.title())
	case e.Numbered == nil && hasMatrix:
		return nil, fmt.Errorf("the model takes named columns, as in a CSV file, but %s has numbered features", t.title())
	case e.Headerless != nil && positions > 0 && positions != e.Headerless.Columns:
		return nil, fmt.Errorf("%s has no header and %d columns, but the training file had %d", t.title(), positions, e.Headerless.Columns)
	}
	e.prepare()
	columns := make([]Column, len(e.Fields))
	taken := make(map[*store.Cells]string, len(e.Fields))
	for i, f := range e.Fields {
		c, err := t.named(f.Name)
		if err != nil {
			return nil, err
		}
		if other, twice := taken[c.cells]; twice {
			return nil, fmt.Errorf("the model takes both %q and %q, but %s has only %q", other, f.Name, t.title(), c.Name())
		}
		taken[c.cells] = f.Name
		columns[i] = Column{c.view, c.cells.Without(e.missing)}
	}
	return columns, nil
}

// A source is a field with its cells.
type source struct {
	*Field
	first     int       // feature
	values    []float64 // of a numeric field
	positions []int     // among the levels of any other
}

// visit calls put with the stored features of one row, in order.
func (s *source) visit(row int, put func(feature int, value float64)) {
	if s.numeric() {
		s.visitNumber(s.first, s.values[row], put)
	} else if k := s.indicator(s.positions[row]); k >= 0 {
		put(s.first+k, 1)
	}
}

func (f *Field) visitNumber(first int, value float64, put func(feature int, value float64)) {
	put(first, value)
	if f.Indicator && math.IsNaN(value) {
		put(first+1, 1)
	}
}

func dense(sources []source, rows, cols int) (matrix.Matrix, error) {
	// Cells are stored by column and features by row, so work on a block that fits in cache.
	const blockRows = 64
	values := make([]float64, rows*cols)
	for start := 0; start < rows; start += blockRows {
		end := min(start+blockRows, rows)
		for _, s := range sources {
			if s.numeric() && !s.Indicator {
				for row := start; row < end; row++ {
					values[row*cols+s.first] = s.values[row]
				}
				continue
			}
			for row := start; row < end; row++ {
				s.visit(row, func(feature int, value float64) { values[row*cols+feature] = value })
			}
		}
	}
	return matrix.NewDense(rows, cols, values)
}

func sparse(sources []source, rows, cols int) (matrix.Matrix, error) {
	b := newSparseBuilder(rows, rows*len(sources))
	for row := range rows {
		for i := range sources {
			sources[i].visit(row, b.put)
		}
		b.endRow()
	}
	return b.matrix(cols)
}

type sparseBuilder struct {
	offsets []int64
	indices []int32
	values  []float64
}

func newSparseBuilder(rows, stored int) *sparseBuilder {
	return &sparseBuilder{make([]int64, 1, rows+1), make([]int32, 0, stored), make([]float64, 0, stored)}
}

func (b *sparseBuilder) put(col int, value float64) {
	b.indices, b.values = append(b.indices, int32(col)), append(b.values, value)
}

func (b *sparseBuilder) endRow() { b.offsets = append(b.offsets, int64(len(b.values))) }

func (b *sparseBuilder) matrix(cols int) (matrix.Matrix, error) {
	return matrix.NewSparse(cols, b.offsets, b.indices, b.values)
}
