package read

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// A recordBuilder fills a builder as a [codec.Records]. A record may lack a column or bring a new one.
type recordBuilder struct {
	*builder
	byName, byKey map[string]int
	// awaited holds the model's columns that no record has had yet, but that were added so that a batch could be scored.
	awaited map[int]bool
	stored  int64 // the bytes that the records take in the file
	limit   codec.Expansion
	// types holds what the file says of some columns apart from their values.
	types   map[string]store.Type
	storage map[string]string // for [store.Cells.StoredAs]
	// open holds the names of lists and maps, whose items need not occur.
	open   map[string]bool
	sparse string // the name of a sparse vector, if there is one
	err    error  // the first fault in a record
}

func newRecordBuilder(j job) *recordBuilder {
	k := &recordBuilder{
		builder: newBuilder(j), limit: codec.UsualExpansion, byName: map[string]int{}, byKey: map[string]int{},
		awaited: map[int]bool{}, open: map[string]bool{},
	}
	k.Keyed = true
	return k
}

// readRecords reads a file with a format's decoder.
func (j job) readRecords(in *input, title string, decode codec.Decoder) error {
	return in.withRandomAccess(j.near, func(ctx context.Context, content *io.SectionReader) (err error) {
		defer recoverDamaged(title, &err)
		k := newRecordBuilder(j)
		k.stored = content.Size()
		if err := decode(ctx, content, j.request(), k); err != nil {
			return err
		}
		return k.finish()
	})
}

// recoverDamaged turns a library's panic on a damaged file into an error.
func recoverDamaged(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the %s is damaged: %v", format, cause)
	}
}

func (k *recordBuilder) Declare(s codec.Schema) {
	k.types, k.storage, k.Caveats = s.Types, s.Storage, append(k.Caveats, s.Caveats...)
}

func (k *recordBuilder) Expect(rows int64) { k.limit = codec.ExpansionFor(rows, k.stored) }
func (k *recordBuilder) Count() int64      { return int64(k.Before + k.Rows + k.After) }
func (k *recordBuilder) Open(name string)  { k.open[name] = true }
func (k *recordBuilder) Failed() bool      { return k.err != nil }

func (k *recordBuilder) Skip(rows, total int) bool {
	switch from, to := k.portion.of(total); {
	case k.portion != nil && k.Rows == 0 && k.Before+rows <= from:
		k.Before += rows
	case k.portion != nil && k.Before+k.Rows >= to:
		k.After += rows
	default:
		return false
	}
	return true
}

func (k *recordBuilder) StartRow(line int) error {
	if k.err != nil {
		return k.err
	}
	if k.pad(); k.full() {
		if err := k.endBatch(); err != nil {
			return err
		}
	}
	if k.Rows++; line > 0 {
		k.Lines = append(k.Lines, line)
	}
	return k.checkCells(len(k.Columns))
}

func (k *recordBuilder) Repeat(most int) int {
	more := 0
	for ; more < most && !k.full(); more++ {
		k.Rows++
	}
	if k.err = cmp.Or(k.err, k.checkCells(len(k.Columns))); k.err != nil {
		return 0
	}
	return more
}

// endBatch emits the records so far, if there are any.
func (k *recordBuilder) endBatch() error {
	if k.Rows == 0 {
		return nil
	}
	for _, f := range k.model().Inputs() {
		if _, ok := k.byKey[store.NameKey(f.Name)]; !ok && !k.isPartition(f.Name) {
			k.awaited[k.newColumn(f.Name)] = true
		}
	}
	k.finishRecords()
	return k.nextBatch()
}

// checkCells fails if the records so far, with so many columns, are past the limit on cells.
func (k *recordBuilder) checkCells(columns int) error {
	err := k.limit.CheckCells(int64(k.Rows), columns, k.stored)
	if err != nil && k.sparse != "" {
		return fmt.Errorf("the sparse vector %.80q is past the limit on cells, since each of its places "+
			"becomes a column; save the data as LIBSVM, which stays sparse", k.sparse)
	}
	return err
}

// pad adds a missing cell wherever a record has lacked a column.
func (k *recordBuilder) pad() {
	for _, cells := range k.Columns {
		fillTo(cells, k.Rows)
	}
}

// finishRecords gives the records so far their types and final values.
func (k *recordBuilder) finishRecords() {
	k.pad()
	for i, p := range k.partitions {
		k.partitions[i].declared = k.types[p.key]
	}
	for _, cells := range k.Columns {
		if k.Decimal != "," { // with a decimal comma, the text of a number is no longer that of its type
			cells.StoredAs = k.storage[cells.Name]
		}
		if cells.Type = max(cells.Type, k.types[cells.Name]); k.version1() {
			cells.Type = store.Undeclared
		}
	}
	k.finishRows()
}

func fillTo(cells *store.Cells, rows int) {
	for len(cells.Values) < rows {
		cells.Add("")
	}
}

// Cell returns a spare column after a fault, which the next record or finish reports.
func (k *recordBuilder) Cell(name string, declared store.Type) *store.Cells {
	j, known := k.byName[name]
	if !known && k.err == nil {
		if k.err = k.checkCells(len(k.Columns) + 1); k.err == nil {
			j = k.columnFor(name)
		}
	}
	if k.err == nil && len(k.Columns[j].Values) == k.Rows {
		k.err = fmt.Errorf("the record has %.80q twice", name)
	}
	if k.err != nil {
		return &store.Cells{}
	}
	cells := k.Columns[j]
	cells.Type = max(cells.Type, declared)
	delete(k.awaited, j)
	fillTo(cells, k.Rows-1)
	return cells
}

func (k *recordBuilder) SetVector(name string, sparse bool, size int, indices []int32, values []float64) {
	if k.open[name] = true; sparse {
		k.sparse = name
		outside := func(i int32) bool { return i < 0 || int(i) >= size }
		if size < 0 || len(indices) != len(values) || slices.ContainsFunc(indices, outside) {
			k.err = fmt.Errorf("the size, indices and values of the sparse vector %.80q do not agree", name)
		}
		if k.err = cmp.Or(k.err, k.checkCells(size)); k.err != nil {
			return
		}
		dense := make([]float64, size)
		for place, i := range indices {
			dense[i] = values[place]
		}
		values = dense
	}
	for i, v := range values {
		k.Cell(codec.Nested(name, strconv.Itoa(i+1)), store.Numbers).AddNumber(v)
	}
}

// columnFor returns the column of a name that is new, unless earlier records spelled it another way.
func (k *recordBuilder) columnFor(name string) int {
	j, alike := k.byKey[store.NameKey(name)]
	if !alike || len(k.Columns[j].Values) == k.Rows {
		return k.newColumn(name)
	}
	k.byName[name], k.Columns[j].Aliases = j, append(k.Columns[j].Aliases, name)
	return j
}

func (k *recordBuilder) newColumn(name string) int {
	j := len(k.Columns)
	cells := &store.Cells{Name: strings.TrimSpace(name), Notation: givenNotation(k.Decimal)}
	cells.HasNulls = !k.version1()
	// The second is what pandas calls an index with no name.
	cells.Unnamed = cells.Name == "" || strings.HasPrefix(name, "__index_level_")
	if _, taken := k.byName[cells.Name]; taken || cells.Name == "" {
		cells.Name = store.PositionName(j)
	}
	k.byName[name], k.byName[cells.Name], k.byKey[store.NameKey(name)] = j, j, j
	k.addColumn(cells)
	return j
}

// addAbsentItems lets the model's items of a list or map be missing in every record.
func (k *recordBuilder) addAbsentItems() {
	for _, f := range k.model().Inputs() {
		for end, letter := range f.Name {
			if letter != '.' || !k.open[f.Name[:end]] {
				continue
			}
			if j, ok := k.byKey[store.NameKey(f.Name)]; ok {
				delete(k.awaited, j)
			} else {
				k.newColumn(f.Name)
			}
		}
	}
}

func (k *recordBuilder) finish() error {
	if k.err != nil {
		return k.err
	}
	k.addAbsentItems()
	if k.Rows == 0 && !k.batched || len(k.Columns) == 0 {
		return codec.ErrNoRows
	}
	if i := slices.IndexFunc(k.Columns, func(c *store.Cells) bool { return k.awaited[k.byName[c.Name]] }); i >= 0 {
		return fmt.Errorf("no record has the column %q", k.Columns[i].Name)
	}
	k.finishRecords()
	return k.emit(k.Contents)
}
