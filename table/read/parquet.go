package read

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

const parquetMagic = "PAR1\x15"

// A leaf is one of the columns that a Parquet file stores.
type leaf struct {
	name     string
	repeated bool
	spell    func(parquet.Value) string
}

func (j job) readParquet(in *input) (err error) {
	defer shieldFrom("Parquet file", &err)
	space := scratch.Near(j.near)
	defer space.Release() //nolint:errcheck // it was only read
	content, err := in.whole(space)
	if err != nil {
		return err
	}
	// The library allocates whatever length the footer gives itself.
	var end [8]byte
	if _, err := content.ReadAt(end[:], content.Size()-8); err != nil || string(end[4:]) != "PAR1" ||
		int64(binary.LittleEndian.Uint32(end[:])) > content.Size() {
		return errors.New("the Parquet file is truncated")
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged: %w", err)
	}
	if err := checkParquetSize(file); err != nil {
		return err
	}
	startAtDictionaries(file.Metadata())
	k, leaves := newKeyed(j), j.leaves(file.Schema())
	k.stored = file.Size()
	from, to := j.portion.of(int(max(file.NumRows(), 0)))
	for _, group := range file.RowGroups() {
		switch rows := int(group.NumRows()); {
		case j.portion != nil && k.Rows == 0 && k.Before+rows <= from:
			k.Before += rows
		case j.portion != nil && k.Before+k.Rows >= to:
			k.After += rows
		default:
			if err := k.addGroup(in.ctx, group, leaves); err != nil {
				return err
			}
		}
	}
	if rows := int64(k.Before + k.Rows + k.After); rows != file.NumRows() {
		return fmt.Errorf("the Parquet file is damaged: it claims %d rows and holds %d", file.NumRows(), rows)
	}
	return k.finish()
}

// startAtDictionaries has each column read from its very start, because older
// versions of DuckDB give a wrong offset for the page after a dictionary.
func startAtDictionaries(metadata *format.FileMetaData) {
	for _, group := range metadata.RowGroups {
		for i := range group.Columns {
			if c := &group.Columns[i].MetaData; c.DictionaryPageOffset > 0 {
				c.DataPageOffset = c.DictionaryPageOffset
			}
		}
	}
}

func checkParquetSize(file *parquet.File) error {
	size := 0.0
	for _, group := range file.Metadata().RowGroups {
		for _, c := range group.Columns {
			size += max(float64(c.MetaData.TotalUncompressedSize), 2*float64(c.MetaData.NumValues))
		}
	}
	if err := checkExpansion(size, file.Size()); err != nil {
		return err
	}
	return checkCells(file.NumRows(), len(file.Schema().Columns()), file.Size())
}

func (k *keyed) addGroup(ctx context.Context, group parquet.RowGroup, leaves []leaf) error {
	rows := group.Rows()
	defer rows.Close() //nolint:errcheck // it was only read
	block := make([]parquet.Row, 64)
	for ctx.Err() == nil {
		n, err := rows.ReadRows(block)
		for _, row := range block[:n] {
			if err := k.addValues(row, leaves); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || err == nil && n == 0 {
			return nil
		} else if err != nil {
			return fmt.Errorf("the Parquet file is damaged: %w", err)
		}
	}
	return ctx.Err()
}

func (k *keyed) addValues(row parquet.Row, leaves []leaf) error {
	err := k.startRow(0)
	for i, position := 0, 0; i < len(row) && err == nil; i++ {
		value, l := row[i], leaves[row[i].Column()]
		if position++; value.RepetitionLevel() == 0 {
			position = 1
		}
		if l.repeated {
			l.name += "." + strconv.Itoa(position)
		}
		if value.IsNull() {
			err = k.set(l.name, "")
		} else {
			err = k.set(l.name, l.spell(value))
		}
	}
	return err
}

func (o Options) leaves(schema *parquet.Schema) (leaves []leaf) {
	for _, path := range schema.Columns() {
		column, _ := schema.Lookup(path...)
		l := leaf{name: strings.Join(path, "."), repeated: column.MaxRepetitionLevel > 0, spell: o.spellStored}
		if l.repeated {
			l.name = strings.NewReplacer(".list.element", "", ".list.item", "").Replace(l.name)
		}
		if logical := column.Node.Type().LogicalType(); logical != nil {
			l.spell = o.spellLogical(logical)
		}
		leaves = append(leaves, l)
	}
	return leaves
}

// spellLogical returns how to write the values that stand for more than they store.
func (o Options) spellLogical(logical *format.LogicalType) func(parquet.Value) string {
	switch t := logical.Value.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return spellMoment(time.Unix(86400*integer(v).Int64(), 0)) }
	case *format.TimestampType:
		return func(v parquet.Value) string { return spellMoment(moment(v, t.Unit)) }
	case *format.TimeType:
		return func(v parquet.Value) string { return moment(v, t.Unit).Format("15:04:05.999999999") }
	case *format.DecimalType:
		return func(v parquet.Value) string {
			value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", integer(v), -t.Scale), 64) // too large is infinite
			return o.native(store.Format(value))
		}
	case *format.Float16Type:
		return func(v parquet.Value) string {
			return o.native(store.Format(half(binary.LittleEndian.Uint16(v.ByteArray()))))
		}
	case *format.IntType:
		if !t.IsSigned && t.BitWidth == 64 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		} else if !t.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
	}
	return o.spellStored
}

func (o Options) spellStored(v parquet.Value) string {
	const julianDayOf1970 = 2440588
	switch v.Kind() {
	case parquet.Float:
		return o.native(strconv.FormatFloat(float64(v.Float()), 'f', -1, 32))
	case parquet.Double:
		return o.native(store.Format(v.Double()))
	case parquet.Int96: // Spark's timestamp
		parts := v.Int96()
		return spellMoment(time.Unix(86400*(int64(parts[2])-julianDayOf1970), int64(parts[1])<<32|int64(parts[0])))
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if !utf8.Valid(v.ByteArray()) {
			return "x" + hex.EncodeToString(v.ByteArray())
		}
		return string(v.ByteArray())
	default:
		return v.String()
	}
}

func moment(v parquet.Value, unit format.TimeUnit) time.Time {
	switch n := integer(v).Int64(); unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(n).UTC()
	default:
		return time.Unix(0, n).UTC()
	}
}

// integer reads a whole number, which bytes hold in two's complement.
func integer(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	default:
		bytes := v.ByteArray()
		n := new(big.Int).SetBytes(bytes)
		if len(bytes) > 0 && bytes[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
		}
		return n
	}
}
