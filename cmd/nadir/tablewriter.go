package main

import (
	"bufio"
	"encoding/csv"
	"io"
	"maps"
	"slices"

	"github.com/nadir/nadir/internal/spreadsheet"
)

// An outputColumn gives the cells of a batch of rows, either as numbers or as text that spells its type.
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

// tableFormats has a writer for each ending of a file's name. Any other name gets CSV.
var tableFormats = map[string]func(io.Writer) tableWriter{
	".csv": newDelimitedWriter(','), ".tsv": newDelimitedWriter('\t'),
	".jsonl": newJSONLinesWriter, ".ndjson": newJSONLinesWriter,
	".parquet": newParquetWriter, ".pq": newParquetWriter,
}

func checkTableEnding(flag, path string) error {
	return checkEnding(flag, path, slices.Sorted(maps.Keys(tableFormats))...)
}

func newTableWriter(w io.Writer, path string) tableWriter {
	if format, ok := tableFormats[endingOf(path)]; ok {
		return format(w)
	}
	return tableFormats[".csv"](w)
}

const outputBuffer = 64 << 10

// A delimitedWriter leaves only whole rows in its output after each batch.
type delimitedWriter struct {
	out     *csv.Writer
	started bool
}

func newDelimitedWriter(delimiter rune) func(io.Writer) tableWriter {
	return func(w io.Writer) tableWriter {
		out := csv.NewWriter(bufio.NewWriterSize(w, outputBuffer))
		out.Comma = delimiter
		return &delimitedWriter{out: out}
	}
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
				record[j] = exact(c.number(row))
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
func asText(cell string) string { return spreadsheet.Text(plain(cell)) }
