// Package read makes tables from files: delimited text such as CSV and TSV, LIBSVM,
// and NumPy's .npy, each plain or under gzip, bzip2 or zstd. It knows a format by
// its content, never by the file's name.
package read

import (
	"context"
	"errors"
	"fmt"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

// Options settles what a file cannot say for itself. The zero value suits most files.
type Options struct {
	// Labels names a .npy file, or a text file with one on each line, that holds the
	// targets of a .npy matrix. They become the column [table.Label].
	Labels string
	// Missing holds more spellings of a missing cell. A number matches by value.
	Missing []string
	// Header says whether delimited text has a row of names.
	Header Header
	// Decimal is the decimal mark of delimited text: "." or ",", or "" to find out.
	Decimal string
	// Like is the encoding of the model that the rows are for. It brings the
	// training file's spellings of a missing cell, and lines up a file with no header.
	Like *table.Encoding
	// Progress is called from one goroutine at a time with the bytes read so far and
	// the size of the file, which is 0 for a pipe.
	Progress func(done, total int64)
}

// Header says whether a table's first row holds names.
type Header int

// The choices of Header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

var errEmpty = errors.New("the file is empty")

// A lineError is a fault on one line of a text file.
type lineError struct {
	line int
	text string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.text) }

func atLine(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

// File reads the table in a file or pipe, or on standard input if path is "-".
//
// A plain .npy file of floats is mapped into memory rather than copied, so it must
// not change until [table.Table.Close].
func File(ctx context.Context, path string, o Options) (*table.Table, error) {
	type result struct {
		table *table.Table
		err   error
	}
	// Opening or reading a pipe can block for ever, and cannot be interrupted.
	done := make(chan result)
	go func() {
		t, err := load(ctx, path, o)
		select {
		case done <- result{t, err}:
		case <-ctx.Done():
			if t != nil {
				_ = t.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case r := <-done:
		return r.table, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func load(ctx context.Context, path string, o Options) (*table.Table, error) {
	if o.Decimal != "" && o.Decimal != "." && o.Decimal != "," {
		return nil, fmt.Errorf("the decimal mark must be a point or a comma, not %q", o.Decimal)
	}
	if o.Like != nil {
		o.Missing = append(append([]string{}, o.Like.Missing...), o.Missing...)
	}
	contents, err := withInput(ctx, path, o.Progress, func(in *input) (*store.Contents, error) { return parse(in, o) })
	if err != nil {
		return nil, err
	}
	if o.Labels != "" {
		if err := addLabels(ctx, contents, o); err != nil {
			return nil, errors.Join(err, table.FromStore(contents).Close())
		}
	}
	return table.FromStore(contents), nil
}

func parse(in *input, o Options) (*store.Contents, error) {
	errMissing := errors.New("--missing applies to delimited text, not to numbered features")
	if in.startsWith(npyMagic) {
		if len(o.Missing) > 0 {
			return nil, errMissing
		}
		return readMatrix(in)
	}
	text, err := openText(in)
	switch {
	case err != nil:
		return nil, err
	case o.Labels != "":
		return nil, errors.New("--labels goes with a .npy matrix; a text file holds its own targets")
	case !isLIBSVM(text.sample, o.Like != nil && o.Like.Numbered != nil):
		return readDelimited(text, o)
	case len(o.Missing) > 0:
		return nil, errMissing
	default:
		return readLIBSVM(in.ctx, text)
	}
}
