// Package read is [github.com/nadir/nadir/table/read] without its large libraries. It makes tables from
// delimited text such as CSV and TSV, JSON Lines, LIBSVM, IDX, NumPy's .npy and .npz, and converted files.
// For another format, import its package from table/format, as with package image:
//
//	import _ "github.com/nadir/nadir/table/format/parquet"
//
// It knows a format by its content, and the error for one that is not linked names the import to add.
package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/packed"
	"github.com/nadir/nadir/table/internal/store"
)

// ErrNoRows is wrapped by the error for a file that is empty, or has only a header.
var ErrNoRows = codec.ErrEmpty

var errEmpty = fmt.Errorf("the file is %w", ErrNoRows)

// A lineError is a fault on one line of a text file.
type lineError struct{ error }

func (e lineError) Unwrap() error { return e.error }

func atLine(line int, format string, args ...any) error {
	return lineError{fmt.Errorf("line %d: %w", line, option.Errorf(format, args...))}
}

// File reads the table in a file or pipe, or on standard input if path is "-".
//
// A file from [Convert], or a plain .npy file of floats, is mapped into memory rather
// than copied, so it must not change until [table.Table.Close]. [table.Table.Guard] finds out if it does.
func File(ctx context.Context, path string, o Options) (*table.Table, error) {
	var contents *store.Contents
	j := job{Options: o, partitions: o.partitionsOf(path)[0]}
	err := j.run(ctx, path, func(c *store.Contents) error {
		contents = c
		return nil
	})
	return newTable(contents, err)
}

// newTable wraps what was read, or releases it if reading failed.
func newTable(c *store.Contents, err error) (*table.Table, error) {
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return store.NewTable(c).(*table.Table), nil
}

// Batches reads a file as [File] does, a few thousand rows at a time and in order. A
// batch must not be used after the next is asked for, and an error ends the sequence.
//
// Memory does not grow with the rows of text, Parquet or a mapped file.
func Batches(ctx context.Context, path string, o Options) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		stopped := errors.New("the caller wants no more batches")
		j := job{Options: o, partitions: o.partitionsOf(path)[0], inBatches: true, eager: o.Eager}
		err := j.run(ctx, path, func(part *store.Contents) error {
			defer part.Close() //nolint:errcheck // it was only read
			return eachBatch(part, func(batch *store.Contents) error {
				if !yield(newTable(batch, nil)) {
					return stopped
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// eachBatch calls use with the rows in slices that are small enough to be copied to the heap.
func eachBatch(c *store.Contents, use func(*store.Contents) error) (err error) {
	rows := min(batchRows, batchCells/max(len(c.Columns), 1)+1)
	for from := 0; from < c.Rows && err == nil; from += rows {
		var batch *store.Contents
		err = c.Mappings.Guard(func() (err error) {
			batch, err = c.Slice(from, min(from+rows, c.Rows))
			return err
		})
		if err == nil {
			batch.Mapped, batch.Release = "", nil
			err = use(batch)
		}
	}
	return err
}

// A job is one reading of one file.
type job struct {
	Options
	inBatches  bool
	eager      bool     // a batch also ends where a pipe's writer pauses
	oneColumn  bool     // so spaces separate nothing
	raw        bool     // the rows will be joined with others, and interpreted then
	portion    *portion // nil for the whole file
	near       string   // if set, what is large goes in working files beside it
	partitions []partition
	emit       func(*store.Contents) error
}

// run calls use with each part of the file, in order. The reading has a goroutine of its own,
// because opening or reading a pipe can block for ever and cannot be interrupted.
func (j job) run(ctx context.Context, path string, use func(*store.Contents) error) error {
	if err := j.check(); err != nil {
		return err
	}
	j.Missing = j.missing()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts, done := make(chan *store.Contents), make(chan error, 1)
	j.emit = func(part *store.Contents) error {
		part, err := j.withPartitions(part)
		if err != nil {
			return err
		}
		select {
		case parts <- part:
			return nil
		case <-ctx.Done():
			return errors.Join(ctx.Err(), part.Close())
		}
	}
	go func() { done <- j.load(ctx, path) }()
	for {
		select {
		case part := <-parts:
			if err := use(part); err != nil {
				return err
			}
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (j job) load(ctx context.Context, path string) error {
	emit, unlabelled := j.emit, (*store.Contents)(nil)
	j.emit = func(contents *store.Contents) error {
		if contents.Source = sourceName(path); j.Labels == "" {
			return emit(contents)
		}
		unlabelled = contents
		return nil
	}
	err := withInput(ctx, path, j.Progress, j.parse)
	if err == nil && unlabelled != nil {
		err = addLabels(ctx, unlabelled, j)
	}
	if err != nil || unlabelled == nil {
		return errors.Join(err, unlabelled.Close())
	}
	return emit(unlabelled)
}

const (
	parquetMagic     = "PAR1\x15"
	featherMagic     = "ARROW1\x00\x00"
	arrowStreamMagic = "\xff\xff\xff\xff"
)

// parse finds the format, and emits the rows.
func (j job) parse(in *input) error {
	switch err := in.checkFormat(); {
	case err != nil:
		return err
	case in.startsWith(zipMagic) && in.zipped:
		return errors.New("the zip archive holds another, or a workbook; unpack it first")
	case in.startsWith(zipMagic):
		return in.withRandomAccess(j.near, j.readArchive)
	case j.Sheet != "":
		return errNoSheets
	case startsArray(in):
		return j.byRows(func(j job) error { return j.emitMatrix(j.readMatrix(in)) })
	case in.startsWith(packed.Magic):
		return j.byRows(func(j job) error { return j.readConverted(in) })
	case in.startsWith("\x89NA", "\ufffdNADIR", "\u0089NADIR", "\u2030NADIR"):
		return errors.New("the converted file is truncated, or was copied as text; copy or convert it again")
	case j.Labels != "":
		return errOwnTargets
	case in.startsWith(parquetMagic) && codec.Parquet == nil:
		return codec.NotLinked("Parquet", "parquet")
	case in.startsWith(parquetMagic):
		return j.byRows(func(j job) error { return j.readRecords(in, "Parquet file", codec.Parquet) })
	case in.startsWith(featherMagic, arrowStreamMagic) && codec.Feather == nil:
		return codec.NotLinked("Arrow and Feather", "feather")
	case in.startsWith(featherMagic, arrowStreamMagic):
		return j.byRecords(func(j job) error { return j.readRecords(in, "Arrow file", codec.Feather) })
	}
	text, err := j.openText(in)
	switch {
	case err != nil:
		return err
	case isJSON(text.sample):
		return j.byRecords(func(j job) error { return j.readJSON(text) })
	case j.Delimiter == "" && isLIBSVM(text.sample, j.model().Numbered != nil):
		return j.byLines(text, dialect{}, func(rows io.Reader, before int) error { return j.readLIBSVM(in.ctx, text, rows, before) })
	default:
		return j.readDelimited(text)
	}
}

var (
	errNoSheets   = option.Errorf("%s goes with a workbook, and this is none", option.Sheet)
	errOwnTargets = option.Errorf("%s goes with a .npy, .npz or IDX matrix; this file holds its own targets", option.Labels)
)

// emitMatrix emits numbered features, or releases them if reading them has failed.
func (j job) emitMatrix(contents *store.Contents, err error) error {
	if err == nil && len(j.Missing) > 0 {
		err = option.Errorf("%s applies to named columns, not to numbered features", option.Missing)
	}
	if err != nil {
		return errors.Join(err, contents.Close())
	}
	return j.emit(contents)
}
