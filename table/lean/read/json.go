package read

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/nadir/nadir/table/internal/store"
)

var (
	// jsonStart allows for comments and code fences, so that they get this reader's message.
	jsonStart = store.Pattern(`^\s*((//|#|\x60{3}).*\s*)*(\[\s*)?\{\s*["}]`)
	// nonFinite also matches strings, so as to step over them.
	nonFinite = store.Pattern(`"(\\.|[^"\\])*"|NaN|-?Infinity`)
)

func isJSON(sample []byte) bool { return jsonStart().Match(sample) }

// readJSON reads objects one after another, or in one array.
func (j job) readJSON(t *text) error {
	source := &recorder{source: &quoteNonFinite{lines: bufio.NewReaderSize(t, bufferSize)}}
	decoder, k := json.NewDecoder(source), &jsonRecords{recordBuilder: newRecordBuilder(j)}
	t.arrivals.onPause(k.endBatch)
	inArray := bytes.TrimSpace(t.sample)[0] == '['
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return err
		}
	}
	line := 1
	var record json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&record); err != nil {
			return notJSON(err, line, source)
		}
		line += bytes.Count(source.upTo(decoder.InputOffset()), newline)
		start := line - bytes.Count(record, newline)
		k.stored = decoder.InputOffset()
		switch err := k.StartRow(start); {
		case err != nil:
			return err
		case record[0] != '{':
			return atLine(start, "a record must be an object, not %.40q", []byte(record))
		case !utf8.Valid(record):
			return atLine(start, "%v", errNotUTF8)
		}
		if k.set("", gjson.ParseBytes(record), 0); k.err != nil {
			return atLine(start, "%v", k.err)
		}
	}
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return notJSON(err, line, source)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return notJSON(err, line, source)
	}
	return k.finish()
}

// notJSON explains a failure in the record after the one that ended on the given line.
func notJSON(err error, line int, source *recorder) error {
	rest := source.held[source.from:]
	line += bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t\r\n,"))], newline)
	switch _, syntax := errors.AsType[*json.SyntaxError](err); {
	case err == nil:
		return atLine(line, "there is more after the array of records")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return atLine(line, "the JSON is truncated")
	case syntax:
		return atLine(line, "this record is not valid JSON: %v", err)
	default:
		return err
	}
}

type jsonRecords struct {
	*recordBuilder
	strings store.Type // undeclared until a number shows that the writer does not quote everything
}

// set gives a value's cells the names of their paths: address.town, scores.1.
func (k *jsonRecords) set(name string, value gjson.Result, depth int) {
	switch {
	case value.Type == gjson.Number:
		cells := k.Cell(name, store.Numbers)
		cells.Add(cells.Notation.Respell(value.Raw))
		k.strings = store.LooseStrings
	case value.Type == gjson.String:
		k.Cell(name, k.strings).Add(value.Str)
	case value.Type != gjson.JSON:
		k.Cell(name, store.Undeclared).Add(value.String())
	case depth > maxNesting:
		k.err = fmt.Errorf("the record is nested deeper than the limit of %d", maxNesting)
	default:
		if depth > 0 {
			name += "."
		}
		value.ForEach(func(key, member gjson.Result) bool {
			if key.Type == gjson.Number {
				key.Str = strconv.Itoa(int(key.Num) + 1)
			}
			k.set(name+key.Str, member, depth+1)
			return k.err == nil
		})
	}
}

// quoteNonFinite rewrites the NaN and Infinity that Python writes, which are not JSON, as null and as a string.
type quoteNonFinite struct {
	lines *bufio.Reader
	line  []byte
	err   error
}

func (q *quoteNonFinite) Read(p []byte) (int, error) {
	if len(q.line) == 0 && q.err == nil {
		q.line, q.err = q.lines.ReadBytes('\n')
		if bytes.Contains(q.line, []byte("NaN")) || bytes.Contains(q.line, []byte("Infinity")) {
			q.line = nonFinite().ReplaceAllFunc(q.line, func(match []byte) []byte {
				switch match[0] {
				case '"':
					return match
				case 'N':
					return []byte("null")
				default:
					return strconv.AppendQuote(nil, string(match))
				}
			})
		}
	}
	if len(q.line) == 0 {
		return 0, q.err
	}
	n := copy(p, q.line)
	q.line = q.line[n:]
	return n, nil
}
