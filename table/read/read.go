// Package read makes tables from files: delimited text such as CSV and TSV, Excel
// workbooks, Parquet, JSON Lines, LIBSVM, IDX and NumPy's .npy and .npz, each plain or
// under gzip, bzip2 or zstd. It knows a format by its content, never by the file's name.
package read

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

var (
	errEmpty  = errors.New("the file is empty")
	errNoRows = errors.New("the table is empty: it has no rows of data")
)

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
func File(ctx context.Context, path string, o Options) (whole *table.Table, err error) {
	for t, err := range tables(ctx, path, job{Options: o}) {
		if err != nil {
			return nil, err
		}
		whole = t
	}
	return whole, nil
}

// Batches reads a file as [File] does, a few thousand rows at a time and in order. A
// batch must not be used after the next is asked for, and an error ends the sequence.
//
// Memory does not grow with the rows of text, Parquet or a mapped .npy file.
func Batches(ctx context.Context, path string, o Options) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		for t, err := range tables(ctx, path, job{Options: o, inBatches: true}) {
			if err != nil {
				yield(nil, err)
				return
			}
			more := yieldInParts(t, yield)
			_ = t.Close() // it was only read
			if !more {
				return
			}
		}
	}
}

func yieldInParts(t *table.Table, yield func(*table.Table, error) bool) bool {
	if t.Rows() <= batchRows {
		return yield(t, nil)
	}
	for start := 0; start < t.Rows(); start += batchRows {
		rows := make([]int, min(batchRows, t.Rows()-start))
		for i := range rows {
			rows[i] = start + i
		}
		if !yield(t.Select(rows), nil) {
			return false
		}
	}
	return true
}

// A job is one reading of one file.
type job struct {
	Options
	inBatches bool
	oneColumn bool // so spaces separate nothing
	emit      func(*store.Contents) error
}

// tables runs a job on a goroutine of its own, because opening or reading a pipe
// can block for ever and cannot be interrupted.
func tables(ctx context.Context, path string, j job) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		results, done := make(chan *table.Table), make(chan error, 1)
		j.emit = func(contents *store.Contents) error {
			t := table.FromStore(contents)
			select {
			case results <- t:
				return nil
			case <-ctx.Done():
				return errors.Join(ctx.Err(), t.Close())
			}
		}
		go func() { done <- j.load(ctx, path) }()
		for {
			select {
			case t := <-results:
				if !yield(t, nil) {
					return
				}
			case err := <-done:
				if err != nil {
					yield(nil, err)
				}
				return
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			}
		}
	}
}

func (j job) load(ctx context.Context, path string) error {
	if err := j.check(); err != nil {
		return err
	}
	if j.Like != nil {
		j.Missing = slices.Concat(j.Like.Missing, j.Missing)
	}
	emit, unlabelled := j.emit, (*store.Contents)(nil)
	j.emit = func(contents *store.Contents) error {
		if contents.Source = sourceName(path); j.Labels == "" {
			return emit(contents)
		}
		unlabelled = contents
		return nil
	}
	if err := withInput(ctx, path, j.Progress, j.parse); err != nil || unlabelled == nil {
		return err
	}
	if err := addLabels(ctx, unlabelled, j.Options); err != nil {
		return errors.Join(err, table.FromStore(unlabelled).Close())
	}
	return emit(unlabelled)
}

// parse finds the format, and emits the rows.
func (j job) parse(in *input) error {
	switch {
	case in.startsWith(zipMagic):
		return j.readArchive(in)
	case in.startsWith(oleMagic):
		return errors.New("this workbook is in the old .xls format or has a password; save it as .xlsx with none")
	case j.Sheet != "":
		return errNoSheets
	case startsArray(in):
		return j.emitMatrix(readMatrix(in))
	case j.Labels != "":
		return errOwnTargets
	case in.startsWith(parquetMagic):
		return j.readParquet(in)
	}
	text, err := openText(in, j.Encoding)
	switch {
	case err != nil:
		return err
	case isJSON(text.sample):
		return j.readJSON(text)
	case j.Delimiter == "" && isLIBSVM(text.sample, j.Like != nil && j.Like.Numbered != nil):
		return j.readLIBSVM(in.ctx, text)
	default:
		return j.readDelimited(text)
	}
}

var (
	errNoSheets   = errors.New("--sheet goes with a workbook, and this is none")
	errOwnTargets = errors.New("--labels goes with a .npy, .npz or IDX matrix; this file holds its own targets")
)

func (j job) emitMatrix(contents *store.Contents, err error) error {
	switch {
	case err != nil:
		return err
	case len(j.Missing) > 0:
		return errors.Join(errors.New("--missing applies to named columns, not to numbered features"), table.FromStore(contents).Close())
	default:
		return j.emit(contents)
	}
}
