package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

// addLabels reads the file of targets for a matrix.
func addLabels(ctx context.Context, features *store.Contents, o Options) error {
	labels, err := withInput(ctx, o.Labels, nil, func(in *input) (*store.Contents, error) {
		if in.startsWith(npyMagic) {
			return readArrayLabels(in)
		}
		return readTextLabels(in, features.Rows, o.Decimal)
	})
	if err != nil {
		return err
	}
	if labels.Rows != features.Rows {
		return fmt.Errorf("%s has %d labels, but %s has %d rows", labels.Source, labels.Rows, features.Source, features.Rows)
	}
	cells := labels.Columns[0]
	cells.Name, cells.Origin = table.Label, labels
	features.Columns = labels.Columns
	return nil
}

func readTextLabels(in *input, rows int, decimal string) (*store.Contents, error) {
	t, err := openText(in)
	if err != nil {
		return nil, err
	}
	labels, err := readDelimited(t, Options{Header: NoHeader, Decimal: decimal})
	if err != nil {
		return nil, err
	}
	if n := len(labels.Columns); n != 1 {
		return nil, fmt.Errorf("a file of labels has one on each line, but this has %d columns", n)
	}
	// Only the count can tell a header from a class that has one row.
	all := labels.Columns[0]
	if labels.Rows != rows+1 || !all.IsWord(0) {
		return labels, nil
	}
	rest := &store.Cells{Notation: all.Notation}
	for i := 1; i <= rows; i++ {
		if all.Key(i) == all.Key(0) {
			return labels, nil
		}
		rest.Add(all.Text(i))
	}
	rest.Finish(rows)
	return &store.Contents{Rows: rows, Lines: labels.Lines[1:], Columns: []*store.Cells{rest}}, nil
}

func readArrayLabels(in *input) (*store.Contents, error) {
	a, err := readArray(in)
	if err != nil {
		return nil, err
	}
	cells := &store.Cells{}
	switch {
	case a.cols != 1:
		err = fmt.Errorf("a file of labels has one for each row, but this has %d columns", a.cols)
	case a.isText():
		err = a.addTexts(cells)
	default:
		cells.Values, err = convert[float64](in.ctx, a)
	}
	return &store.Contents{Rows: a.rows, Columns: []*store.Cells{cells}}, errors.Join(err, a.release())
}

func (a *array) addTexts(cells *store.Cells) error {
	decoder := encoding.Nop.NewDecoder()
	if a.kind == 'U' {
		decoder = utf32.UTF32(utf32.Endianness(!a.bigEndian), utf32.IgnoreBOM).NewDecoder()
	}
	for i := range a.rows {
		text, err := decoder.Bytes(a.data[i*a.size:][:a.size])
		if err != nil || !utf8.Valid(text) {
			return fmt.Errorf("label %d is not valid text", i+1)
		}
		cells.Add(string(bytes.TrimRight(text, "\x00")))
	}
	cells.Finish(a.rows)
	return nil
}
