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
			storage[path[0]] = parquetStorageOf(column.Node.Type())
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

func parquetStorageOf(t parquet.Type) string {
	switch logical := logicalType(t).(type) {
	case nil:
	case *format.DateType:
		return "date32"
	case *format.TimestampType:
		return timestampStorage(timeUnit(logical.Unit), logical.IsAdjustedToUTC)
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return "uint64"
		}
	default:
		return ""
	}
	return map[parquet.Kind]string{
		parquet.Boolean: "bool", parquet.Int32: "int64", parquet.Int64: "int64", parquet.Float: "float32", parquet.Double: "float64",
	}[t.Kind()]
}

func timestampStorage(unit time.Duration, inUTC bool) string {
	name := "timestamp[us"
	if unit == time.Nanosecond {
		name = "timestamp[ns"
	}
	if inUTC {
		name += ", tz=UTC"
	}
	return name + "]"
}

func storageOf(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return storageOf(t.ValueType)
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
