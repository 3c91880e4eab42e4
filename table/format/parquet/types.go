package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"io"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/arrowschema"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// A leaf is one of the columns that a Parquet file stores.
type leaf struct {
	declared store.Type
	storage  string // as [arrowschema.Storage] would name the type
	add      func(*store.Cells, parquet.Value)
}

// leavesOf returns how to read each stored column. Parquet has no type for
// durations or categories, so Arrow and Spark name those in metadata of their own.
func leavesOf(file *parquet.File, r codec.Request) (leaves []leaf, schema codec.Schema) {
	pandas, _ := file.Lookup("pandas")
	schema = codec.Schema{Types: arrowschema.PandasTypes(pandas), Storage: map[string]string{}}
	isLeaf := func(e format.SchemaElement) bool { return e.Type.Valid && e.NumChildren.V <= 0 }
	elements := lists.Filter(file.Metadata().Schema[1:], isLeaf)
	arrowTypes, sparkDurations := arrowLeaves(file), sparkIntervals(file)
	if _, fromArrow := file.Lookup("ARROW:schema"); fromArrow && len(arrowTypes) != len(elements) {
		schema.Caveats = append(schema.Caveats, "the file's Arrow schema could not be read, so any durations in it are bare numbers")
	}
	for i, path := range file.Schema().Columns() {
		column, _ := file.Schema().Lookup(path...)
		l := leafOf(column.Node.Type())
		var original arrow.DataType
		if len(arrowTypes) == len(elements) {
			original, l.storage = arrowTypes[i], arrowschema.Storage(arrowTypes[i])
		}
		if r.Verbatim && len(path) == 1 && column.MaxRepetitionLevel == 0 && !sparkDurations[path[0]] {
			schema.Storage[path[0]] = l.storage
		}
		_, isDictionary := original.(*arrow.DictionaryType)
		duration, isDuration := original.(*arrow.DurationType)
		_, isHalf := elements[i].LogicalType.Value.(*format.Float16Type) // which the library takes for bytes
		switch isInt64 := column.Node.Type().Kind() == parquet.Int64; {
		case r.Version1:
		case isHalf:
			l = leaf{store.Numbers, "", func(c *store.Cells, v parquet.Value) {
				c.AddNumber(codec.FromFloat16(binary.LittleEndian.Uint16(v.ByteArray())))
			}}
		case isDuration && isInt64:
			l = durationLeaf(duration.Unit.Multiplier())
		case sparkDurations[path[0]] && isInt64:
			l = durationLeaf(time.Microsecond)
		case elements[i].ConvertedType.Valid && elements[i].ConvertedType.V == deprecated.Interval:
			l = leaf{add: addInterval}
		}
		if isDictionary {
			l.declared = store.Categories
		}
		leaves = append(leaves, l)
	}
	return leaves, schema
}

// arrowLeaves returns the types that the stored columns had in Arrow, if that wrote the file.
func arrowLeaves(file *parquet.File) (types []arrow.DataType) {
	encoded, _ := file.Lookup("ARROW:schema")
	stream, _ := base64.StdEncoding.DecodeString(encoded)
	content := io.NewSectionReader(bytes.NewReader(stream), 0, int64(len(stream)))
	if !arrowschema.IsSound(content, true) {
		return nil
	}
	reader, err := ipc.NewReader(content, ipc.WithBodySizeLimit(content.Size()))
	if err != nil {
		return nil
	}
	defer reader.Release()
	var visit func([]arrow.Field)
	visit = func(fields []arrow.Field) {
		for _, f := range fields {
			if nested, ok := f.Type.(arrow.NestedType); ok {
				visit(nested.Fields())
			} else {
				types = append(types, f.Type)
			}
		}
	}
	visit(reader.Schema().Fields())
	return types
}

var dayTimeInterval = store.Pattern(`^interval (day|hour|minute|second)`)

func sparkIntervals(file *parquet.File) map[string]bool {
	schema, _ := file.Lookup("org.apache.spark.sql.parquet.row.metadata")
	intervals := map[string]bool{}
	for _, field := range gjson.Get(schema, "fields").Array() {
		intervals[field.Get("name").Str] = dayTimeInterval().MatchString(field.Get("type").Str)
	}
	return intervals
}

func leafOf(t parquet.Type) leaf {
	l := physicalLeaf(t.Kind())
	if t.LogicalType() == nil {
		return l
	}
	switch logical := t.LogicalType().Value.(type) {
	case nil:
	case *format.DateType:
		return timestampLeaf("date32", func(v parquet.Value) time.Time { return time.Unix(codec.SecondsInDay*integer(v), 0) })
	case *format.TimestampType:
		storage := arrowschema.TimestampStorage(timeUnit(logical.Unit), logical.IsAdjustedToUTC)
		return timestampLeaf(storage, func(v parquet.Value) time.Time { return store.SinceEpoch(integer(v), timeUnit(logical.Unit)) })
	case *format.TimeType:
		return durationLeaf(timeUnit(logical.Unit))
	case *format.EnumType:
		l.declared = store.Categories
	case *format.DecimalType:
		return leaf{store.Numbers, "", func(c *store.Cells, v parquet.Value) { codec.AddDecimal(c, unscaled(v), logical.Scale) }}
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return leaf{store.Numbers, "uint64", func(c *store.Cells, v parquet.Value) { c.AddUnsigned(v.Uint64()) }}
		} else if !logical.IsSigned {
			l.add = func(c *store.Cells, v parquet.Value) { c.AddInteger(int64(v.Uint32())) }
		}
	default:
		l.storage = ""
	}
	return l
}

// physicalLeaf reads values as they are stored.
func physicalLeaf(kind parquet.Kind) leaf {
	switch kind {
	case parquet.Boolean:
		return leaf{store.Undeclared, "bool", func(c *store.Cells, v parquet.Value) { c.Add(strconv.FormatBool(v.Boolean())) }}
	case parquet.Float:
		return leaf{store.Numbers, "float32", func(c *store.Cells, v parquet.Value) { c.AddNumber(store.Widen(v.Float())) }}
	case parquet.Double:
		return leaf{store.Numbers, "float64", func(c *store.Cells, v parquet.Value) { c.AddNumber(v.Double()) }}
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return leaf{store.Strings, "", func(c *store.Cells, v parquet.Value) { c.Add(store.SpellBytes(v.ByteArray())) }}
	case parquet.Int96: // Spark's timestamp
		return timestampLeaf("", func(v parquet.Value) time.Time {
			const julianDayOf1970 = 2440588
			parts := v.Int96()
			return time.Unix(codec.SecondsInDay*(int64(parts[2])-julianDayOf1970), int64(parts[1])<<32|int64(parts[0]))
		})
	default:
		return leaf{store.Numbers, "int64", func(c *store.Cells, v parquet.Value) { c.AddInteger(integer(v)) }}
	}
}

func timestampLeaf(storage string, timestamp func(parquet.Value) time.Time) leaf {
	return leaf{storage: storage, add: func(c *store.Cells, v parquet.Value) { c.Add(codec.SpellTimestamp(timestamp(v))) }}
}

func durationLeaf(unit time.Duration) leaf {
	return leaf{add: func(c *store.Cells, v parquet.Value) { c.Add(store.SpellDuration(integer(v), unit)) }}
}

// addInterval reads months, days and milliseconds. DuckDB, which writes them, counts 30 days in a month.
func addInterval(c *store.Cells, v parquet.Value) {
	part := func(k int) int64 { return int64(binary.LittleEndian.Uint32(v.ByteArray()[4*k:])) }
	c.Add(store.SpellDuration((30*part(0)+part(1))*codec.SecondsInDay*1000+part(2), time.Millisecond))
}

func timeUnit(unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		return time.Nanosecond
	}
	return unit.Value.Duration()
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled reads the digits of a decimal, which bytes hold in two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
