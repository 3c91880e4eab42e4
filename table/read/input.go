package read

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const bufferSize = 256 << 10

// An input is the bytes of a file, after any decompression.
type input struct {
	*bufio.Reader
	ctx    context.Context
	file   *os.File // nil unless the bytes are those of a regular file
	size   int64    // of file
	zipped bool
}

func sourceName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// withInput opens a path for parse, and puts its name on the error.
func withInput(ctx context.Context, path string, progress func(done, total int64), parse func(*input) error) error {
	name, file := sourceName(path), os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // it was only read
	}
	in := &input{ctx: ctx}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, not a file", name)
	}
	if err == nil && info.Mode().IsRegular() && path != "-" {
		in.file, in.size = file, info.Size()
	}
	stored := &meter{ctx: ctx, source: file, total: in.size, progress: progress}
	in.Reader = bufio.NewReaderSize(stored, bufferSize)

	err = in.decompress(stored, parse)
	if _, onLine := errors.AsType[*lineError](err); onLine {
		return fmt.Errorf("%s %w", name, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// whole returns the input for a format that is read from its end.
func (in *input) whole() (*io.SectionReader, error) {
	if in.file != nil {
		return io.NewSectionReader(in.file, 0, in.size), nil
	}
	content, err := io.ReadAll(in)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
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

// decompress calls parse with what the input holds, compressed or not.
func (in *input) decompress(stored *meter, parse func(*input) error) error {
	var r io.Reader
	switch {
	case in.startsWith("\x1f\x8b"):
		z, err := gzip.NewReader(in.Reader)
		if err != nil {
			return damaged(err)
		}
		r = z
	case in.startsWith("BZh"):
		r = bzip2.NewReader(in.Reader)
	case in.startsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame
		z, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return damaged(err)
		}
		defer z.Close()
		r = z
	default:
		return parse(in)
	}
	// A little input can expand for a long time, so the output watches the context too.
	r = &meter{ctx: in.ctx, source: decompressor{r}, packed: func() int64 { return stored.done - int64(in.Buffered()) }}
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
	packed      func() int64 // the bytes that source has decompressed, if it does that
	err         error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err == nil && m.packed != nil {
		m.err = checkExpansion(float64(m.done), m.packed())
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
