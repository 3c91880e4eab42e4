package read

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/nadir/nadir/table/internal/store"
)

const bufferSize = 256 << 10

// An input is the bytes of a file, after any decompression.
type input struct {
	*bufio.Reader
	ctx  context.Context
	file *os.File // nil unless the bytes are those of a regular file
	size int64    // of file
}

// withInput opens a path for parse, and puts its name on the result or the error.
func withInput(ctx context.Context, path string, progress func(done, total int64),
	parse func(*input) (*store.Contents, error)) (*store.Contents, error) {
	name, file := "standard input", os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // it was only read
		name = path
	}
	in := &input{ctx: ctx}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory, not a file", name)
	}
	if err == nil && info.Mode().IsRegular() && path != "-" {
		in.file, in.size = file, info.Size()
	}
	in.Reader = bufio.NewReaderSize(&meter{ctx: ctx, source: file, total: in.size, progress: progress}, bufferSize)

	contents, err := in.decompressed(parse)
	if _, onLine := errors.AsType[*lineError](err); onLine {
		return nil, fmt.Errorf("%s %w", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	contents.Source = name
	return contents, nil
}

func (in *input) startsWith(magics ...string) bool {
	head, _ := in.Peek(16) // a short file has no magic, and a failure recurs at the next read
	for _, magic := range magics {
		if strings.HasPrefix(string(head), magic) {
			return true
		}
	}
	return false
}

// decompressed calls parse with what the input holds, compressed or not.
func (in *input) decompressed(parse func(*input) (*store.Contents, error)) (*store.Contents, error) {
	var r io.Reader
	switch {
	case in.startsWith("\x1f\x8b"):
		z, err := gzip.NewReader(in.Reader)
		if err != nil {
			return nil, damaged(err)
		}
		r = z
	case in.startsWith("BZh"):
		r = bzip2.NewReader(in.Reader)
	case in.startsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame
		z, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, damaged(err)
		}
		defer z.Close()
		r = z
	default:
		return parse(in)
	}
	// A little input can expand for a long time, so the output watches the context too.
	r = &meter{ctx: in.ctx, source: decompressor{r}}
	return parse(&input{Reader: bufio.NewReaderSize(r, bufferSize), ctx: in.ctx})
}

// A decompressor explains its failures, so that no parser takes one for the end of the file.
type decompressor struct{ io.Reader }

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is truncated")
	}
	return fmt.Errorf("the compressed data is damaged: %w", err)
}

// A meter reports progress and stops when its context ends. Its first failure is final.
type meter struct {
	ctx         context.Context
	source      io.Reader
	done, total int64
	progress    func(done, total int64)
	err         error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.source.Read(p[:min(len(p), bufferSize)])
	m.done += int64(n)
	if m.progress != nil && n > 0 && m.ctx.Err() == nil {
		m.progress(m.done, m.total)
	}
	return n, m.err
}
