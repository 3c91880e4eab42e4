package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
)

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
			value, err := c.parquetValue(row, p.stored[j])
			if err != nil {
				return err
			}
			if value.IsNull() {
				values = append(values, value.Level(0, 0, j))
			} else {
				values = append(values, value.Level(0, 1, j))
			}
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

func (c outputColumn) parquetValue(row int, stored string) (null parquet.Value, err error) {
	if c.number != nil {
		if v := c.number(row); !math.IsNaN(v) {
			return parquet.DoubleValue(v), nil
		}
		return null, nil
	}
	text := c.text(row)
	if text == "" {
		return null, nil
	}
	value, err := parquetTypes[stored].parse(text)
	if err != nil {
		return null, fmt.Errorf("column %q: %w", c.name, err)
	}
	return parquet.ValueOf(value), nil
}

func (p *parquetWriter) finish() error { return p.out.Close() }
