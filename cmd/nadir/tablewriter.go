package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/spreadsheet"
	"github.com/nadir/nadir/internal/wording"
)

// An outputColumn gives the cells of a batch of rows, either as numbers or as the text of values of its stored type.
// NaN and empty text are missing.
type outputColumn struct {
	name   string
	stored string // as [table.Column.StoredAs] names types
	text   func(row int) string
	number func(row int) float64
}

func numberColumn(name string, number func(row int) float64) outputColumn {
	return outputColumn{name: name, stored: "float64", number: number}
}

// A tableWriter writes batches of rows, which all have the columns of the first.
type tableWriter interface {
	write(columns []outputColumn, rows int) error
	finish() error
}

// tableEndings are those of the formats that can be written. Any other name gets CSV.
var tableEndings = []string{".csv", ".jsonl", ".ndjson", ".parquet", ".pq", ".tsv"}

func newTableWriter(w io.Writer, path string) tableWriter {
	buffered := bufio.NewWriterSize(w, 64<<10)
	delimited := csv.NewWriter(buffered)
	switch endingOf(path) {
	case ".parquet", ".pq":
		return &parquetWriter{to: w}
	case ".jsonl", ".ndjson":
		return jsonLinesWriter{buffered}
	case ".tsv":
		delimited.Comma = '\t'
	}
	return &delimitedWriter{out: delimited}
}

// A delimitedWriter leaves only whole rows in its output after each batch.
type delimitedWriter struct {
	out     *csv.Writer
	started bool
}

func (d *delimitedWriter) write(columns []outputColumn, rows int) (err error) {
	record := make([]string, len(columns))
	if !d.started {
		for j, c := range columns {
			record[j] = asText(c.name)
		}
		d.started, err = true, d.out.Write(record)
	}
	for row := 0; row < rows && err == nil; row++ {
		for j, c := range columns {
			if c.number != nil {
				record[j] = allDigits(c.number(row))
			} else {
				record[j] = asText(c.text(row))
			}
		}
		err = d.out.Write(record)
	}
	d.out.Flush()
	return d.out.Error()
}

func (*delimitedWriter) finish() error { return nil }

// asText keeps a spreadsheet from running a cell as a formula, and a terminal from obeying it.
func asText(cell string) string { return spreadsheet.Text(wording.Plain(cell)) }

// A jsonLinesWriter writes an object for each row, with its keys in the order of the columns.
type jsonLinesWriter struct{ out *bufio.Writer }

func (w jsonLinesWriter) write(columns []outputColumn, rows int) error {
	keys := make([]string, len(columns))
	for j, c := range columns {
		keys[j] = "," + jsonString(c.name) + ":"
	}
	var line []byte
	for row := range rows {
		line = line[:0]
		for j, c := range columns {
			line = c.appendJSON(append(line, keys[j]...), row)
		}
		line[0] = '{'
		if _, err := w.out.Write(append(line, "}\n"...)); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

func (jsonLinesWriter) finish() error { return nil }

func (c outputColumn) appendJSON(line []byte, row int) []byte {
	if c.number != nil {
		if v := c.number(row); !kernel.NotFinite(v) {
			return strconv.AppendFloat(line, v, 'g', -1, 64)
		}
	} else if text := c.text(row); c.stored != "" && json.Valid([]byte(text)) { // a number, or true or false
		return append(line, text...)
	} else if text != "" {
		return append(line, jsonString(text)...)
	}
	return append(line, "null"...)
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return withoutControls(string(quoted))
}

// rowGroupCells bounds the memory, since a group of rows is held until it is complete.
const rowGroupCells = 1 << 21

// A parquetWriter takes its schema from the first batch. Every column may have nulls.
type parquetWriter struct {
	to     io.Writer
	out    *parquet.GenericWriter[any]
	stored []string
}

// A parquetType is a column's type, and how to get the value that a cell's text spells.
type parquetType struct {
	node  parquet.Node
	parse func(text string) (any, error)
}

var parquetTypes = map[string]parquetType{
	"":        {parquet.String(), func(text string) (any, error) { return text, nil }},
	"bool":    {parquet.Leaf(parquet.BooleanType), func(text string) (any, error) { return strconv.ParseBool(text) }},
	"int64":   {parquet.Int(64), func(text string) (any, error) { return strconv.ParseInt(text, 10, 64) }},
	"uint64":  {parquet.Uint(64), func(text string) (any, error) { return strconv.ParseUint(text, 10, 64) }},
	"float64": {parquet.Leaf(parquet.DoubleType), func(text string) (any, error) { return strconv.ParseFloat(text, 64) }},
	"float32": {parquet.Leaf(parquet.FloatType), func(text string) (any, error) {
		v, err := strconv.ParseFloat(text, 32)
		return float32(v), err
	}},
	"date32":                timeType(parquet.Date(), func(t time.Time) int32 { return int32(t.Unix() / (24 * 60 * 60)) }),
	"timestamp[us]":         timeType(parquet.TimestampAdjusted(parquet.Microsecond, false), time.Time.UnixMicro),
	"timestamp[ns]":         timeType(parquet.TimestampAdjusted(parquet.Nanosecond, false), time.Time.UnixNano),
	"timestamp[us, tz=UTC]": timeType(parquet.Timestamp(parquet.Microsecond), time.Time.UnixMicro),
	"timestamp[ns, tz=UTC]": timeType(parquet.Timestamp(parquet.Nanosecond), time.Time.UnixNano),
}

func timeType[T any](node parquet.Node, count func(time.Time) T) parquetType {
	return parquetType{node, func(text string) (any, error) {
		t, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text) // midnight has no time
		return count(t), err
	}}
}

// orderedFields is a schema that keeps its columns in order, where a [parquet.Group] sorts them by name.
type orderedFields struct {
	parquet.Group
	fields []parquet.Field
}

func (o orderedFields) Fields() []parquet.Field { return o.fields }

func (p *parquetWriter) start(columns []outputColumn) {
	schema := orderedFields{Group: parquet.Group{}}
	for _, c := range columns {
		node := parquet.Optional(parquetTypes[c.stored].node)
		schema.Group[c.name], schema.fields = node, append(schema.fields, parquet.Group{c.name: node}.Fields()...)
		p.stored = append(p.stored, c.stored)
	}
	p.out = parquet.NewGenericWriter[any](p.to, parquet.NewSchema("schema", schema),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(int64(rowGroupCells/len(columns)+1)))
}

func (p *parquetWriter) write(columns []outputColumn, rows int) error {
	if p.out == nil {
		p.start(columns)
	}
	for j, c := range columns {
		if c.stored != p.stored[j] && p.stored[j] != "" {
			return fmt.Errorf("column %q has another type than in the first file; predict from each file alone", c.name)
		}
	}
	// Writing a few rows at a time needs little memory, however many classes there are.
	block, values := make([]parquet.Row, 0, 64), make([]parquet.Value, 0, 64*len(columns))
	for row := range rows {
		for j, c := range columns {
			value, err := c.parquetValue(row, j, p.stored[j])
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		block = append(block, values[len(values)-len(columns):])
		if len(block) == cap(block) || row == rows-1 {
			if _, err := p.out.WriteRows(block); err != nil {
				return err
			}
			block, values = block[:0], values[:0]
		}
	}
	return nil
}

// parquetValue returns a cell of column j. Its definition level is 0 for a null, and otherwise 1.
func (c outputColumn) parquetValue(row, j int, stored string) (parquet.Value, error) {
	if c.number != nil {
		if v := c.number(row); !math.IsNaN(v) {
			return parquet.DoubleValue(v).Level(0, 1, j), nil
		}
	} else if text := c.text(row); text != "" {
		value, err := parquetTypes[stored].parse(text)
		if err != nil {
			return parquet.Value{}, fmt.Errorf("column %q: %w", c.name, err)
		}
		return parquet.ValueOf(value).Level(0, 1, j), nil
	}
	return parquet.NullValue().Level(0, 0, j), nil
}

func (p *parquetWriter) finish() error { return p.out.Close() }
