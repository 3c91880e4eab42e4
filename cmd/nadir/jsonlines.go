package main

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"strconv"
)

// A jsonLinesWriter writes an object for each row, with its keys in the order of the columns.
type jsonLinesWriter struct{ out *bufio.Writer }

func newJSONLinesWriter(w io.Writer) tableWriter {
	return jsonLinesWriter{bufio.NewWriterSize(w, outputBuffer)}
}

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
		if v := c.number(row); !math.IsNaN(v) && !math.IsInf(v, 0) {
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
