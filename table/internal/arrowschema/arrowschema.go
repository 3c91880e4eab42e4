// Package arrowschema reads the metadata that Feather and Parquet files share: Arrow's schema, and pandas' types.
package arrowschema

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/tidwall/gjson"

	"github.com/nadir/nadir/table/internal/store"
)

const streamMarker = "\xff\xff\xff\xff"

// PandasTypes returns what the metadata that pandas adds to a file says of each column.
func PandasTypes(metadata string) map[string]store.Type {
	types := map[string]store.Type{}
	for _, column := range gjson.Get(metadata, "columns").Array() {
		switch name, kind := column.Get("field_name").Str, column.Get("pandas_type").Str; {
		case kind == "categorical":
			types[name] = store.Categories
		case kind == "unicode" || column.Get("numpy_type").Str == "str":
			types[name] = store.Strings
		}
	}
	for _, index := range gjson.Get(metadata, "index_columns").Array() {
		types[index.Str] = store.RowLabels // a range of row numbers has no column, and no name here
	}
	return types
}

// TimestampStorage is [Storage] for a timestamp.
func TimestampStorage(unit time.Duration, inUTC bool) string {
	name := "timestamp[us"
	if unit == time.Nanosecond {
		name = "timestamp[ns"
	}
	if inUTC {
		name += ", tz=UTC"
	}
	return name + "]"
}

// Storage returns the name that [table.Column.StoredAs] has for a type.
func Storage(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return Storage(t.ValueType)
	case *arrow.BooleanType, *arrow.Uint64Type, *arrow.Float32Type, *arrow.Float64Type, *arrow.Date32Type:
		return t.Name()
	case *arrow.TimestampType:
		return TimestampStorage(t.Unit.Multiplier(), t.TimeZone != "")
	}
	if arrow.IsInteger(t.ID()) {
		return "int64"
	}
	return ""
}

// IsSound reports whether an Arrow file or stream is large enough for the lists
// that its schema claims. The library would allocate any length without checking.
func IsSound(content *io.SectionReader, isStream bool) (sound bool) {
	defer func() { sound = recover() == nil && sound }() // an offset leads outside
	// A stream begins with a Message, whose field 2 is the schema. A file ends with a Footer, whose field 1 is.
	lengthAt, field := int64(len(streamMarker)), 2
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
