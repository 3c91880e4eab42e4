package read

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetStorage returns the names that [table.Column.StoredAs] has for the types of a file's flat columns.
func parquetStorage(file *parquet.File) map[string]string {
	storage, paths := map[string]string{}, file.Schema().Columns()
	originals, durations := arrowLeaves(file), sparkIntervals(file)
	for i, path := range paths {
		switch column, _ := file.Schema().Lookup(path...); {
		case len(path) > 1 || column.MaxRepetitionLevel > 0 || durations[path[0]]:
		case len(originals) == len(paths):
			storage[path[0]] = storageOf(originals[i])
		default:
			storage[path[0]] = storageOf(inArrow(column.Node.Type()))
		}
	}
	return storage
}

func arrowStorage(schema *arrow.Schema) map[string]string {
	storage := map[string]string{}
	for _, f := range schema.Fields() {
		storage[f.Name] = storageOf(f.Type)
	}
	return storage
}

// inArrow returns a type of the same storage, or nil.
func inArrow(t parquet.Type) arrow.DataType {
	if t.LogicalType() != nil {
		switch logical := t.LogicalType().Value.(type) {
		case *format.DateType:
			return arrow.FixedWidthTypes.Date32
		case *format.TimestampType:
			moment := &arrow.TimestampType{Unit: arrow.Microsecond}
			if timeUnit(logical.Unit) == time.Nanosecond {
				moment.Unit = arrow.Nanosecond
			}
			if logical.IsAdjustedToUTC {
				moment.TimeZone = "UTC"
			}
			return moment
		case *format.IntType:
			if !logical.IsSigned && logical.BitWidth == 64 {
				return arrow.PrimitiveTypes.Uint64
			}
		default:
			return nil
		}
	}
	return map[parquet.Kind]arrow.DataType{
		parquet.Boolean: arrow.FixedWidthTypes.Boolean,
		parquet.Int32:   arrow.PrimitiveTypes.Int64, parquet.Int64: arrow.PrimitiveTypes.Int64,
		parquet.Float: arrow.PrimitiveTypes.Float32, parquet.Double: arrow.PrimitiveTypes.Float64,
	}[t.Kind()]
}

func storageOf(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return storageOf(t.ValueType)
	case *arrow.BooleanType, *arrow.Uint64Type, *arrow.Float32Type, *arrow.Float64Type, *arrow.Date32Type:
		return t.Name()
	case *arrow.TimestampType:
		name := "timestamp[" + max(t.Unit, arrow.Microsecond).String()
		if t.TimeZone != "" {
			name += ", tz=UTC"
		}
		return name + "]"
	case nil:
	default:
		if arrow.IsInteger(t.ID()) {
			return "int64"
		}
	}
	return ""
}
