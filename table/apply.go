package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Apply returns the features of every row of t. It finds columns by name, and
// leaves a missing number as NaN for the model to fill. A level that training never
// saw gets [Field.Shares], and so does a missing one that has no indicator.
// It fails at a row for which a formula is not finite.
//
// The result is dense if a quarter of it would be stored. Otherwise it is sparse,
// with the numeric features stored in every row. Numbered features are not copied
// if they already agree with the encoding, and their values are not checked.
// The features of a mapped table lie in a working file until [Table.Close].
func (e *Encoding) Apply(t *Table) (matrix.Matrix, Notes, error) {
	sources, err := e.sources(t)
	if err != nil {
		return nil, nil, err
	}
	if e.Numbered != nil {
		return e.Numbered.apply(t)
	}
	work := scratch.Near(t.contents.Mapped)
	defer work.Release() //nolint:errcheck // nothing in it is needed
	// The categories share one allocation, since a process may have only so many mappings.
	categories := count(len(sources), func(i int) bool { return len(sources[i].Levels) > 0 })
	positions, err := scratch.Make[int32](work, categories*t.Rows())
	if err != nil {
		return nil, nil, err
	}
	ctx, notes := t.context(), t.caveats()
	for i := range sources {
		s := &sources[i]
		switch {
		case s.Numeric():
			s.missing, err = s.checkNumbers(s.cells)
		case s.Vocabulary != nil:
			s.missing = s.cells.countMissing()
			s.words, err = e.words[i].findAll(ctx, work, s.cells)
		default:
			s.positions, positions = positions[:t.Rows()], positions[t.Rows():]
			notes = append(notes, s.findLevels(ctx, e.indexes[i])...)
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, nil, err
		}
		notes = append(notes, s.columnNotes(s.cells, s.missing)...)
	}
	added := &formulaCells{formulas: e.formulas, first: e.firstAdded(), inputs: sources}
	if err := added.check(t); err != nil {
		return nil, nil, err
	}
	build := sparse
	if 4*(len(e.Fields)+len(e.Added)) >= e.Len() {
		build = dense
	}
	x, err := build(ctx, t.space, sources[:len(e.Fields)], added, t.Rows(), e.Len())
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}
	return x, notes, nil
}

// checkNumbers fails unless a column holds numbers on the scale of those in training.
// It counts the cells that are missing.
func (f *Field) checkNumbers(c Column) (missing int, err error) {
	if missing, err = c.scanNumbers(); err != nil || c.cells.Unit.Agrees(store.Unit(f.Unit)) {
		return missing, err
	}
	percent := c.cells.Unit == store.Percent || store.Unit(f.Unit) == store.Percent
	row := first(c.len(), func(row int) bool { return !math.IsNaN(c.value(row)) && (!percent || c.value(row) != 0) })
	if row < 0 {
		return missing, nil
	}
	err = fmt.Errorf("%s: column %q has %s, but in training it had %s", c.where(row), c.Name(), quote(c.Text(row)), describeUnit(f.Unit))
	if percent {
		return missing, option.Errorf("%w; say whether 12%% is 12 or 0.12 with %s points or %s fraction",
			err, option.Percent, option.Percent)
	}
	return missing, fmt.Errorf("%w; write it as in training", err)
}

// Complete returns the rows of t that have no missing cell in the columns that e uses. A text may be empty.
func (e *Encoding) Complete(t *Table) ([]int, error) {
	sources, err := e.sources(t)
	if err != nil {
		return nil, err
	}
	rows := lists.UpTo(t.Rows())
	for _, s := range sources {
		if err := t.context().Err(); err != nil {
			return nil, err
		}
		if s.Vocabulary == nil {
			rows = slices.DeleteFunc(rows, s.cells.Missing)
		}
	}
	return rows, nil
}

// sources finds the column of t for each input, and reads it as in training.
func (e *Encoding) sources(t *Table) ([]source, error) {
	switch hasMatrix, positions := t.contents.Matrix != nil, t.contents.HeaderlessColumns; {
	case e.Numbered != nil && !hasMatrix:
		return nil, fmt.Errorf("the model takes numbered features, as in a LIBSVM or .npy file, but %s has named columns", t.title())
	case e.Numbered == nil && hasMatrix:
		return nil, fmt.Errorf("the model takes named columns, as in a CSV file, but %s has numbered features", t.title())
	case e.Headerless != nil && positions > 0 && positions != e.Headerless.Columns:
		return nil, fmt.Errorf("%s has no header and %d columns, but the training file had %d", t.title(), positions, e.Headerless.Columns)
	}
	if e.prepare(); e.damage != nil {
		return nil, e.damage
	}
	sources, features := make([]source, len(e.inputs)), 0
	taken := make(map[*store.Cells]string, len(e.inputs))
	for i, f := range e.inputs {
		c, err := t.named(f.Name)
		if err != nil {
			return nil, err
		}
		if other, twice := taken[c.cells]; twice {
			return nil, fmt.Errorf("the model takes both %q and %q, but %s has only %q", other, f.Name, t.title(), c.Name())
		}
		taken[c.cells] = f.Name
		if f.Numeric() {
			c.cells = e.asInTraining(&e.inputs[i], c.cells)
		} else {
			c.cells = c.cells.Without(e.missing).Keeping(slices.Concat(e.indexes[i].kept, e.NotMissing, t.contents.NotMissing))
		}
		sources[i] = source{Field: &e.inputs[i], first: features, cells: c}
		features += f.Len()
	}
	return sources, nil
}

// A source is a field with its cells.
type source struct {
	*Field
	first     int // the field's first feature
	cells     Column
	positions []int32     // of each row's level, if the field has levels
	words     *foundWords // if it has a vocabulary
	missing   int         // the number of missing cells
}

// cell returns a row's as a formula takes it.
func (s *source) cell(row int) float64 {
	if s.Numeric() {
		return s.cells.value(row)
	}
	return levelCell(int(s.positions[row]))
}

// stored bounds how many values the field has in a sparse matrix.
func (s *source) stored() int {
	if s.words != nil {
		return s.words.stored()
	}
	stored := s.cells.len()
	if s.Numeric() && s.Indicator {
		stored += s.missing
	}
	for _, position := range s.positions {
		if position < 0 && s.averages(int(position)) {
			stored += len(s.Shares)
		}
	}
	return stored
}

// formulaCells are the inputs' cells, with the formulas that take them.
type formulaCells struct {
	formulas []compiled
	first    int // the first formula's first feature
	inputs   []source
	stored   int
}

// check works out every row, and counts the values to store.
func (f *formulaCells) check(t *Table) error {
	for row := 0; row < t.Rows() && len(f.formulas) > 0 && !interrupted(t.context(), row); row++ {
		if err := f.visit(row, func(int, float64) { f.stored++ }); err != nil {
			return fmt.Errorf("%s: %w", t.Where(row), err)
		}
	}
	return t.context().Err()
}

func (f *formulaCells) visit(row int, put func(feature int, value float64)) error {
	return visitFormulas(f.formulas, f.first, func(input int) float64 { return f.inputs[input].cell(row) }, put)
}

// findLevels fills in each row's position among the levels. It gives up if ctx ends.
func (s *source) findLevels(ctx context.Context, index levelIndex) Notes {
	spellings, of := s.cells.spellings(ctx)
	found := lists.Map(spellings, index.find)
	for row, position := range renumber(of, found) {
		if s.positions[row] = int32(position); position == missingLabel {
			s.missing++
		}
	}
	return s.levelNotes(s.cells, spellings, found)
}

// visit calls put with the stored features of one row, in order.
func (s *source) visit(row int, put func(feature int, value float64)) {
	switch {
	case s.Numeric():
		s.visitNumber(s.first, s.cells.value(row), put)
	case s.words != nil:
		s.words.visit(s.first, s.words.in(row), put)
	default:
		s.visitLevel(s.first, int(s.positions[row]), put)
	}
}

func (f *Field) visitNumber(first int, value float64, put func(feature int, value float64)) {
	put(first, value)
	if f.Indicator && math.IsNaN(value) {
		put(first+1, 1)
	}
}

// dense, like sparse, leaves the matrix unfinished if ctx ends.
func dense(ctx context.Context, space *scratch.Space, sources []source, added *formulaCells, rows, cols int) (matrix.Matrix, error) {
	// Cells are stored by column and features by row, so work on a block that fits in cache.
	const blockRows = 64
	values, err := scratch.Make[float64](space, rows*cols)
	if err != nil {
		return nil, err
	}
	kernel.ParallelChunks(ctx, rows, blockRows, func(start, end int) {
		for i := range sources {
			s := &sources[i]
			if s.Numeric() && !s.Indicator {
				for row := start; row < end; row++ {
					values[row*cols+s.first] = s.cells.value(row)
				}
				continue
			}
			for row := start; row < end; row++ {
				s.visit(row, func(feature int, value float64) { values[row*cols+feature] = value })
			}
		}
	})
	for row := 0; row < rows && len(added.formulas) > 0 && !interrupted(ctx, row); row++ {
		_ = added.visit(row, func(feature int, value float64) { values[row*cols+feature] = value }) // it was checked
	}
	return matrix.NewDense(rows, cols, values)
}

func sparse(ctx context.Context, space *scratch.Space, sources []source, added *formulaCells, rows, cols int) (matrix.Matrix, error) {
	stored := added.stored
	for _, s := range sources {
		stored += s.stored()
	}
	b, err := store.NewSparseBuilder(space, rows, stored)
	if err != nil {
		return nil, err
	}
	for row := 0; row < rows && !interrupted(ctx, row); row++ {
		for i := range sources {
			sources[i].visit(row, b.Put)
		}
		_ = added.visit(row, b.Put) // it was checked
		b.EndRow()
	}
	return b.Matrix(ctx, cols)
}
