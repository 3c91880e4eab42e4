// Package feather lets the reader take Arrow's file and stream formats. Import it for that effect alone.
package feather

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrays "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table/internal/arrowschema"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

func init() { codec.Feather = decode }

func decode(ctx context.Context, content *io.SectionReader, _ codec.Request, to codec.Records) (err error) {
	var first [1]byte
	_, _ = content.ReadAt(first[:], 0) // a failure recurs below
	isStream := first[0] != 'A'        // of ARROW1
	if !arrowschema.IsSound(content, isStream) {
		return errors.New("the Arrow file is truncated, or its schema is damaged")
	}
	allocator := &cappedAllocator{stored: content.Size()}
	options := []ipc.Option{ipc.WithAllocator(allocator), ipc.WithBodySizeLimit(content.Size())}
	var batches interface {
		arrio.Reader
		Schema() *arrow.Schema
	}
	if isStream {
		batches, err = ipc.NewReader(bufio.NewReader(content), options...)
	} else {
		batches, err = ipc.NewFileReader(content, options...)
	}
	if err != nil {
		return allocator.explain(err)
	}
	pandas, _ := batches.Schema().Metadata().GetValue("pandas")
	k, schema := records{to}, codec.Schema{Types: arrowschema.PandasTypes(pandas), Storage: map[string]string{}}
	for _, f := range batches.Schema().Fields() {
		schema.Storage[f.Name] = arrowschema.Storage(f.Type)
	}
	k.Declare(schema)
	for {
		batch, err := batches.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return allocator.explain(err)
		}
		k.Expect(k.Count() + batch.NumRows())
		flat := !slices.ContainsFunc(batch.Columns(), isNested)
		for row := 0; row < int(batch.NumRows()); row++ {
			if err := errors.Join(ctx.Err(), k.StartRow(0)); err != nil {
				return err
			}
			if flat {
				row += k.setFlat(ctx, batch, row)
				continue
			}
			for column, a := range batch.Columns() {
				k.setArrow(batch.ColumnName(column), a, row, store.Undeclared)
			}
		}
	}
}

type records struct{ codec.Records }

// isNested reports whether an element of an array may be other than one cell.
func isNested(a arrow.Array) bool {
	if d, ok := a.(*arrays.Dictionary); ok {
		a = d.Dictionary()
	}
	_, nested := a.DataType().(arrow.NestedType)
	return nested || a.DataType().ID() == arrow.DICTIONARY
}

// setFlat gives the present record a row of a batch that has nothing nested. It then adds
// some of the rows that follow, a column at a time, and returns how many.
func (k records) setFlat(ctx context.Context, batch arrow.RecordBatch, row int) int {
	const cellsAtOnce = 1 << 22 // between looks at ctx
	from, to := batch.Columns(), make([]*store.Cells, batch.NumCols())
	for j, a := range from {
		to[j] = k.Cell(batch.ColumnName(j), arrowType(a.DataType().ID()))
		addRange(to[j], a, row, row+1)
	}
	more := k.Repeat(min(int(batch.NumRows())-row-1, cellsAtOnce/max(len(from), 1)))
	kernel.Divide(ctx, len(from), more*len(from), func(first, end int) {
		for j := first; j < end; j++ {
			to[j].Values = slices.Grow(to[j].Values, more)
			addRange(to[j], from[j], row+1, row+1+more)
		}
	})
	return more
}

func addRange(c *store.Cells, a arrow.Array, from, to int) {
	levels, _ := a.(*arrays.Dictionary)
	for i := from; i < to; i++ {
		if levels != nil && a.IsValid(i) {
			addArrow(c, levels.Dictionary(), levels.GetValueIndex(i))
		} else {
			addArrow(c, a, i)
		}
	}
}

// setArrow gives the cells of one element the names of their paths.
func (k records) setArrow(name string, a arrow.Array, i int, declared store.Type) {
	if _, isNested := a.DataType().(arrow.NestedType); isNested && a.IsNull(i) {
		k.Open(name)
		return
	}
	switch a := a.(type) {
	case *arrays.Dictionary:
		if a.IsValid(i) {
			k.setArrow(name, a.Dictionary(), a.GetValueIndex(i), store.Categories)
		} else if _, isNested := a.Dictionary().DataType().(arrow.NestedType); !isNested {
			k.Cell(name, store.Categories).Add("")
		}
	case *arrays.RunEndEncoded:
		k.setArrow(name, a.Values(), a.GetPhysicalIndex(i), declared)
	case *arrays.Struct:
		k.setStruct(name, a, i, declared)
	case *arrays.Map:
		k.Open(name)
		for from, to := a.ValueOffsets(i); from < to && !k.Failed(); from++ {
			key := store.Cells{Written: []string{}}
			addArrow(&key, a.Keys(), int(from))
			k.setArrow(name+"."+key.Written[0], a.Items(), int(from), declared)
		}
	case arrays.ListLike:
		k.Open(name)
		from, to := a.ValueOffsets(i)
		for item := from; item < to && !k.Failed(); item++ {
			k.setArrow(codec.Nested(name, strconv.FormatInt(item-from+1, 10)), a.ListValues(), int(item), declared)
		}
	default:
		addArrow(k.Cell(name, max(declared, arrowType(a.DataType().ID()))), a, i)
	}
}

func (k records) setStruct(name string, a *arrays.Struct, i int, declared store.Type) {
	t, _ := a.DataType().(*arrow.StructType)
	isNamed := func(f arrow.Field, name string) bool { return f.Name == name }
	if t.NumFields() == len(codec.VectorFields) && slices.EqualFunc(t.Fields(), codec.VectorFields, isNamed) {
		size, hasSize := a.Field(1).(*arrays.Int32)
		indices, hasIndices := itemsOf[int32](a.Field(2), i)
		if values, hasValues := itemsOf[float64](a.Field(3), i); hasSize && hasIndices && hasValues {
			k.SetVector(name, size.IsValid(i), int(size.Value(i)), indices, values)
			return
		}
	}
	for field := range a.NumField() {
		k.setArrow(codec.Nested(name, t.Field(field).Name), a.Field(field), i, declared)
	}
}

// itemsOf returns one of an array of lists, if they are lists of T.
func itemsOf[T any](a arrow.Array, i int) ([]T, bool) {
	if list, ok := a.(arrays.ListLike); ok {
		if items, ok := list.ListValues().(interface{ Values() []T }); ok {
			from, to := list.ValueOffsets(i)
			return items.Values()[from:to], true
		}
	}
	return nil, false
}

func arrowType(t arrow.Type) store.Type {
	switch {
	case arrow.IsInteger(t) || arrow.IsFloating(t) || arrow.IsDecimal(t):
		return store.Numbers
	case arrow.IsBaseBinary(t) || t == arrow.STRING_VIEW || t == arrow.BINARY_VIEW:
		return store.Strings
	case t == arrow.DICTIONARY:
		return store.Categories
	default:
		return store.Undeclared
	}
}

func addArrow(c *store.Cells, a arrow.Array, i int) {
	if a.IsNull(i) || a.DataType().ID() == arrow.NULL {
		c.Add("")
		return
	}
	var unit time.Duration
	var scale int32
	switch t := a.DataType().(type) {
	case arrow.TemporalWithUnit:
		unit = t.TimeUnit().Multiplier()
	case arrow.DecimalType:
		scale = t.GetScale()
	}
	switch a := a.(type) {
	case *arrays.Float64:
		c.AddNumber(a.Value(i))
	case *arrays.Float32:
		c.AddNumber(store.Widen(a.Value(i)))
	case *arrays.Float16:
		c.AddNumber(codec.FromFloat16(a.Value(i).Uint16()))
	case *arrays.Int32:
		c.AddInteger(int64(a.Value(i)))
	case *arrays.Int64:
		c.AddInteger(a.Value(i))
	case *arrays.Decimal32:
		codec.AddDecimal(c, big.NewInt(int64(a.Value(i))), scale)
	case *arrays.Decimal64:
		codec.AddDecimal(c, big.NewInt(int64(a.Value(i))), scale)
	case *arrays.Decimal128:
		codec.AddDecimal(c, a.Value(i).BigInt(), scale)
	case *arrays.Decimal256:
		codec.AddDecimal(c, a.Value(i).BigInt(), scale)
	case *arrays.Timestamp:
		c.Add(codec.SpellTimestamp(store.SinceEpoch(int64(a.Value(i)), unit)))
	case *arrays.Time32:
		c.Add(store.SpellDuration(int64(a.Value(i)), unit))
	case *arrays.Time64:
		c.Add(store.SpellDuration(int64(a.Value(i)), unit))
	case *arrays.Duration:
		c.Add(store.SpellDuration(int64(a.Value(i)), unit))
	case interface{ Value(i int) []byte }:
		c.Add(store.SpellBytes(a.Value(i)))
	default: // strings, booleans, dates and the other integers, whose text is exact
		c.Add(a.ValueStr(i))
	}
}

// A cappedAllocator enforces the limit on expansion, since the library allocates whatever size a buffer claims.
type cappedAllocator struct {
	memory.GoAllocator
	stored int64
	total  float64
	err    error
}

func (c *cappedAllocator) Allocate(size int) []byte {
	c.total += float64(size)
	if c.err = codec.SparseExpansion.Check(c.total, c.stored); c.err != nil {
		panic(c.err) // which the library returns as an error
	}
	return c.GoAllocator.Allocate(size)
}

func (c *cappedAllocator) Reallocate(size int, b []byte) []byte {
	grown := c.Allocate(size)
	copy(grown, b)
	return grown
}

func (c *cappedAllocator) explain(err error) error {
	return cmp.Or(c.err, fmt.Errorf("the Arrow file is truncated or damaged: %w", err))
}
