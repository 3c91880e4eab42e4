// Package read makes tables from files: delimited text such as CSV and TSV, Excel
// workbooks, Parquet, Feather, JSON Lines, LIBSVM, IDX and NumPy's .npy and .npz, each plain
// or under gzip, bzip2, xz or zstd. It knows a format by its content, never by the file's name.
//
// [Files] joins several files, [Share] divides them among the ranks of a cluster, and
// [Convert] writes them in a binary format for data that is larger than memory.
//
// The formats' libraries are large. A program that needs only some can import [lean] in place of this package.
// It has the same functions, and describes them and the [Options] in full.
package read

import (
	"context"
	"io"
	"iter"

	"github.com/nadir/nadir/table"
	_ "github.com/nadir/nadir/table/format/charset" // this package has every format
	_ "github.com/nadir/nadir/table/format/compressed"
	_ "github.com/nadir/nadir/table/format/excel"
	_ "github.com/nadir/nadir/table/format/feather"
	_ "github.com/nadir/nadir/table/format/parquet"
	lean "github.com/nadir/nadir/table/lean/read"
)

type (
	// Options says how to read a file that could be read in several ways. The zero value suits most files.
	Options = lean.Options
	// Header says whether a table's first row holds names.
	Header = lean.Header
	// Converted is what [Convert] wrote.
	Converted = lean.Converted
)

// The choices of Header.
const (
	DetectHeader = lean.DetectHeader
	WithHeader   = lean.WithHeader
	NoHeader     = lean.NoHeader
)

// ErrNoRows is wrapped by the error for a file that is empty, or has only a header.
var ErrNoRows = lean.ErrNoRows

// File reads the table in a file or pipe, or on standard input if path is "-". See [lean.File].
func File(ctx context.Context, path string, o Options) (*table.Table, error) {
	return lean.File(ctx, path, o)
}

// Bytes is [File] for a file that is already in memory, such as an upload. See [lean.Bytes].
func Bytes(ctx context.Context, name string, content []byte, o Options) (*table.Table, error) {
	return lean.Bytes(ctx, name, content, o)
}

// Batches reads a file as [File] does, a few thousand rows at a time and in order. See [lean.Batches].
func Batches(ctx context.Context, path string, o Options) iter.Seq2[*table.Table, error] {
	return lean.Batches(ctx, path, o)
}

// Files reads several files as one table, with their rows in the order given. See [lean.Files].
func Files(ctx context.Context, paths []string, o Options) (*table.Table, error) {
	return lean.Files(ctx, paths, o)
}

// Share reads one rank's share of the table that [Files] would read. See [lean.Share].
func Share(ctx context.Context, paths []string, o Options, rank, ranks int,
	gather func(ctx context.Context, mine []byte) (all [][]byte, err error),
) (*table.Table, error) {
	return lean.Share(ctx, paths, o, rank, ranks, gather)
}

// Convert writes the table that [Files] would read in Nadir's binary format. See [lean.Convert].
func Convert(ctx context.Context, w io.Writer, paths []string, o Options, near string) (Converted, error) {
	return lean.Convert(ctx, w, paths, o, near)
}

// Expand returns the files that some names, patterns and folders stand for. See [lean.Expand].
func Expand(names ...string) (paths []string, err error) { return lean.Expand(names...) }

// Unmapped returns the size on disk of those files that reading would bring onto the heap. See [lean.Unmapped].
func Unmapped(ctx context.Context, paths []string) (size int64) { return lean.Unmapped(ctx, paths) }
