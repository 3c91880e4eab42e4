package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// addLabels reads the file of targets for a matrix.
func addLabels(ctx context.Context, features *store.Contents, j job) error {
	o, rows, space := j.Options, features.Before+features.Rows+features.After, scratch.Near(j.near)
	unlabelled := *features
	features.Release = func() error { return errors.Join(unlabelled.Close(), space.Release()) }
	var labels *store.Contents
	err := withInput(ctx, o.Labels, nil, func(in *input) (err error) {
		if startsArray(in) {
			labels, err = readArrayLabels(in, space)
		} else {
			labels, err = readTextLabels(in, rows, o)
		}
		return err
	})
	if err != nil {
		return err
	}
	labels.Source = sourceName(o.Labels)
	if labels.Rows != rows {
		return fmt.Errorf("%s has %d labels, but %s has %d rows", labels.Source, labels.Rows, features.Source, rows)
	}
	if labels, err = labels.Slice(features.Before, features.Before+features.Rows); err != nil {
		return err
	}
	cells := labels.Columns[0]
	cells.Name, cells.Origin = table.Label, labels
	features.Columns = labels.Columns
	return nil
}

func readTextLabels(in *input, rows int, o Options) (labels *store.Contents, err error) {
	t, err := job{Options: o}.openText(in)
	if err != nil {
		return nil, err
	}
	o = Options{Header: NoHeader, Decimal: o.Decimal, NotMissing: o.NotMissing}
	j := job{Options: o, oneColumn: true, emit: func(contents *store.Contents) error {
		labels = contents
		return nil
	}}
	if err := j.readDelimited(t); err != nil {
		return nil, err
	}
	if len(labels.Columns) > 1 { // lines may end in a separator
		labels.Columns = lists.Filter(labels.Columns, func(c *store.Cells) bool {
			return slices.ContainsFunc(lists.UpTo(labels.Rows), func(i int) bool { return !c.Missing(i) })
		})
	}
	// By default pandas and R write row names too, below a blank cell of the header.
	if c := labels.Columns; len(c) == 2 && labels.Rows == rows+1 && c[0].Missing(0) {
		return withoutHeader(c[1], labels.Lines), nil
	}
	if n := len(labels.Columns); n != 1 {
		return nil, fmt.Errorf("a file of labels has one on each line, but this has %d columns", n)
	}
	// Only the number of lines can tell a header from a class that has one row.
	all := labels.Columns[0]
	if labels.Rows == rows+1 && all.Text(0) == "0" {
		return nil, atLine(labels.Lines[0], "there is one label too many; if this 0 is pandas' header, remove it")
	}
	repeatsFirst := func(i int) bool { return all.Key(i) == all.Key(0) }
	if labels.Rows != rows+1 || !all.IsWord(0) || slices.ContainsFunc(lists.UpTo(labels.Rows)[1:], repeatsFirst) {
		return labels, nil
	}
	return withoutHeader(all, labels.Lines), nil
}

func withoutHeader(labels *store.Cells, lines []int) *store.Contents {
	rest := lists.UpTo(len(lines))[1:]
	return &store.Contents{Rows: len(rest), Lines: lines[1:], Columns: []*store.Cells{labels.Gather(rest)}}
}

func readArrayLabels(in *input, space *scratch.Space) (*store.Contents, error) {
	a, err := readArray(in, nil, false)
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
		cells.Values, err = decodeAll[float64](in.ctx, space, a)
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
