package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"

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
		return append(line, "null"...)
	}
	switch text := c.text(row); {
	case text == "":
		return append(line, "null"...)
	case c.stored != "" && json.Valid([]byte(text)): // a number, or true or false
		return append(line, text...)
	default:
		return append(line, jsonString(text)...)
	}
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return withoutControls(string(quoted))
}
