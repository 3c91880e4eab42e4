package read

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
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
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/nadir/nadir/table/internal/store"
)

// Arrow's file format is also called Feather. Its streaming format begins with the length of a message.
const (
	featherMagic     = "ARROW1\x00\x00"
	arrowStreamMagic = "\xff\xff\xff\xff"
)

func (j job) readFeather(ctx context.Context, content *io.SectionReader) (err error) {
	defer recoverDamaged("Arrow file", &err)
	var first [1]byte
	_, _ = content.ReadAt(first[:], 0) // a failure recurs below
	isStream := first[0] == arrowStreamMagic[0]
	if !hasSoundSchema(content, isStream) {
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
	k := newRecordBuilder(j)
	k.stored, k.types = content.Size(), pandasTypes(pandas)
	for _, f := range batches.Schema().Fields() {
		k.storage[f.Name] = arrowStorage(f.Type)
	}
	for {
		batch, err := batches.Read()
		if errors.Is(err, io.EOF) {
			return k.finish()
		} else if err != nil {
			return allocator.explain(err)
		}
		k.limit = expansionFor(int64(k.Before+k.Rows)+batch.NumRows(), k.stored)
		for row := range int(batch.NumRows()) {
			if err := errors.Join(ctx.Err(), k.startRow(0)); err != nil {
				return err
			}
			for column, a := range batch.Columns() {
				k.setArrow(batch.ColumnName(column), a, row, store.Undeclared)
			}
		}
	}
}

// setArrow gives the cells of one element the names of their paths.
func (k *recordBuilder) setArrow(name string, a arrow.Array, i int, declared store.Type) {
	if _, isNested := a.DataType().(arrow.NestedType); isNested && a.IsNull(i) {
		k.open[name] = true
		return
	}
	switch a := a.(type) {
	case *arrays.Dictionary:
		if a.IsValid(i) {
			k.setArrow(name, a.Dictionary(), a.GetValueIndex(i), store.Categories)
		} else if _, isNested := a.Dictionary().DataType().(arrow.NestedType); !isNested {
			k.cell(name, store.Categories).Add("")
		}
	case *arrays.RunEndEncoded:
		k.setArrow(name, a.Values(), a.GetPhysicalIndex(i), declared)
	case *arrays.Struct:
		k.setStruct(name, a, i, declared)
	case *arrays.Map:
		k.open[name] = true
		for from, to := a.ValueOffsets(i); from < to && k.err == nil; from++ {
			key := store.Cells{Written: []string{}}
			addArrow(&key, a.Keys(), int(from))
			k.setArrow(name+"."+key.Written[0], a.Items(), int(from), declared)
		}
	case arrays.ListLike:
		k.open[name] = true
		from, to := a.ValueOffsets(i)
		for item := from; item < to && k.err == nil; item++ {
			k.setArrow(nested(name, strconv.FormatInt(item-from+1, 10)), a.ListValues(), int(item), declared)
		}
	default:
		addArrow(k.cell(name, max(declared, arrowType(a.DataType().ID()))), a, i)
	}
}

func (k *recordBuilder) setStruct(name string, a *arrays.Struct, i int, declared store.Type) {
	t, _ := a.DataType().(*arrow.StructType)
	isNamed := func(f arrow.Field, name string) bool { return f.Name == name }
	if t.NumFields() == len(vectorFields) && slices.EqualFunc(t.Fields(), vectorFields, isNamed) {
		size, hasSize := a.Field(1).(*arrays.Int32)
		indices, hasIndices := itemsOf[int32](a.Field(2), i)
		if values, hasValues := itemsOf[float64](a.Field(3), i); hasSize && hasIndices && hasValues {
			k.setVector(name, size.IsValid(i), int(size.Value(i)), indices, values)
			return
		}
	}
	for field := range a.NumField() {
		k.setArrow(nested(name, t.Field(field).Name), a.Field(field), i, declared)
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
		addFloat32(c, a.Value(i))
	case *arrays.Float16:
		c.AddNumber(fromFloat16(a.Value(i).Uint16()))
	case *arrays.Int32:
		c.AddInteger(int64(a.Value(i)))
	case *arrays.Int64:
		c.AddInteger(a.Value(i))
	case *arrays.Decimal32:
		addDecimal(c, big.NewInt(int64(a.Value(i))), scale)
	case *arrays.Decimal64:
		addDecimal(c, big.NewInt(int64(a.Value(i))), scale)
	case *arrays.Decimal128:
		addDecimal(c, a.Value(i).BigInt(), scale)
	case *arrays.Decimal256:
		addDecimal(c, a.Value(i).BigInt(), scale)
	case *arrays.Timestamp:
		c.Add(spellTimestamp(sinceEpoch(int64(a.Value(i)), unit)))
	case *arrays.Time32:
		c.Add(spellDuration(int64(a.Value(i)), unit))
	case *arrays.Time64:
		c.Add(spellDuration(int64(a.Value(i)), unit))
	case *arrays.Duration:
		c.Add(spellDuration(int64(a.Value(i)), unit))
	case interface{ Value(i int) []byte }:
		addBytes(c, a.Value(i))
	default: // strings, booleans, dates and the other integers, whose text is exact
		c.Add(a.ValueStr(i))
	}
}

// arrowStorage returns the name that [table.Column.StoredAs] has for a type.
func arrowStorage(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return arrowStorage(t.ValueType)
	case *arrow.BooleanType, *arrow.Uint64Type, *arrow.Float32Type, *arrow.Float64Type, *arrow.Date32Type:
		return t.Name()
	case *arrow.TimestampType:
		return timestampStorage(t.Unit.Multiplier(), t.TimeZone != "")
	}
	if arrow.IsInteger(t.ID()) {
		return "int64"
	}
	return ""
}

// hasSoundSchema reports whether an Arrow file or stream is large enough for the lists
// that its schema claims. The library would allocate any length without checking.
func hasSoundSchema(content *io.SectionReader, isStream bool) (sound bool) {
	defer func() { sound = recover() == nil && sound }() // an offset leads outside
	// A stream begins with a Message, whose field 2 is the schema. A file ends with a Footer, whose field 1 is.
	lengthAt, field := int64(len(arrowStreamMagic)), 2
	if !isStream {
		lengthAt, field = content.Size()-int64(len("....ARROW1")), 1
	}
	var length uint32
	err := binary.Read(io.NewSectionReader(content, lengthAt, 4), binary.LittleEndian, &length)
	if err != nil || int64(length) > content.Size() {
		return false
	}
	buffer, start := make([]byte, length), lengthAt+4
	if !isStream {
		start = lengthAt - int64(length)
	}
	if _, err := content.ReadAt(buffer, start); err != nil {
		return false
	}
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	schema := flatbuffers.Table{Bytes: buffer, Pos: root.Indirect(root.Pos + fieldOffset(root, field))}
	// An element of a list takes four bytes or more. The numbers are those of fields in Arrow's Schema.fbs.
	return roomLeft(len(buffer)/4, schema, 1, 2) >= 0
}

// fieldOffset returns where a table has a field, or 0 if it has none.
func fieldOffset(t flatbuffers.Table, field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*field)))
}

// roomLeft subtracts the elements of a Schema or a Field, given the numbers of its lists of fields and of metadata.
func roomLeft(room int, t flatbuffers.Table, fields, metadata int) int {
	if at := fieldOffset(t, metadata); at != 0 {
		room -= t.VectorLen(at)
	}
	if at := fieldOffset(t, fields); at != 0 {
		room -= t.VectorLen(at)
		for k := 0; k < t.VectorLen(at) && room >= 0; k++ {
			child := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(at) + flatbuffers.UOffsetT(4*k))}
			room = roomLeft(room, child, 5, 6)
		}
	}
	return room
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
	if c.err = sparseExpansion.check(c.total, c.stored); c.err != nil {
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
