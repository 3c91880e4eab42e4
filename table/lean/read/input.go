package read

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/packed"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

const bufferSize = 256 << 10

// An input is the bytes of a file, after any decompression.
type input struct {
	*bufio.Reader
	ctx    context.Context
	file   *os.File    // nil unless the bytes are those of a regular file
	info   os.FileInfo // of file, before it was read
	size   int64       // of file
	held   []byte      // nil unless the bytes are already in memory
	zipped bool
	piped  bool // the writer may be waiting for an answer
	// mappings holds file once that is mapped, and so is no longer the input's to close.
	mappings store.Mappings
}

func sourceName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// withInput opens a path for parse, and puts its name on the error.
func withInput(ctx context.Context, path string, progress func(done, total int64), parse func(*input) error) error {
	name, file, in := sourceName(path), os.Stdin, &input{ctx: ctx}
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer func() {
			if in.mappings == nil {
				_ = file.Close() // it was only read
			}
		}()
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, not a file", name)
	}
	if err == nil && info.Mode().IsRegular() && path != "-" {
		in.file, in.info, in.size = file, info, info.Size()
	}
	in.piped = err == nil && !info.Mode().IsRegular()
	stored := &progressReader{ctx: ctx, source: file, total: in.size, progress: progress}
	in.Reader = bufio.NewReaderSize(stored, bufferSize)

	return in.mappings.Guard(func() error { return explain(name, in.decompress(stored, parse)) })
}

// explain puts a file's name on an error, if there is one.
func explain(name string, err error) error {
	if _, onLine := errors.AsType[lineError](err); onLine {
		return fmt.Errorf("%s %w", name, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// here stands for a file in the working directory.
const here = "."

// location returns a path that working files may go beside.
func (in *input) location() string {
	if in.file == nil {
		return here
	}
	return in.file.Name()
}

// rest returns the bytes that are left after the offset, which has been read, and how
// to release them. It maps a file, and takes up to the limit from a stream into the space.
func (in *input) rest(space *scratch.Space, offset, limit int64) (content []byte, release func() error, err error) {
	// Some file systems cannot map, and are read like a pipe.
	if in.file != nil {
		if mapped, err := store.Map(in.file, in.info); err == nil {
			in.mappings = store.Mappings{mapped}
			return mapped.Bytes[offset:], mapped.Release, nil
		}
	}
	if content, err = space.ReadAll(io.LimitReader(in, limit)); err != nil {
		return nil, nil, errors.Join(err, space.Release())
	}
	return content, space.Release, nil
}

// withRandomAccess calls read with all the input, for a format that is read from its end.
// A stream is first copied to memory, or to a working file if near is set.
func (in *input) withRandomAccess(near string, read func(context.Context, *io.SectionReader) error) error {
	if in.file != nil {
		return read(in.ctx, io.NewSectionReader(in.file, 0, in.size))
	}
	if in.held != nil {
		return read(in.ctx, io.NewSectionReader(bytes.NewReader(in.held), 0, int64(len(in.held))))
	}
	space := scratch.Near(near)
	defer space.Release() //nolint:errcheck // it was only read
	content, err := space.ReadAll(in)
	if err != nil {
		return err
	}
	return read(in.ctx, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// head returns the first n bytes, or fewer if the input is short. A pipe may have no more to give after a line.
func (in *input) head(n int) (head []byte) {
	var err error // it recurs at the next read
	for err == nil && len(head) < n && (!in.piped || !bytes.Contains(head, newline)) {
		_, err = in.Peek(len(head) + 1)
		head, _ = in.Peek(min(n, in.Buffered()))
	}
	return head
}

func (in *input) startsWith(magics ...string) bool {
	head := in.head(16)
	return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(string(head), magic) })
}

// A progressReader reports progress and stops when its context ends. Its first failure is final.
type progressReader struct {
	ctx         context.Context
	source      io.Reader
	done, total int64
	progress    func(done, total int64)
	err         error
}

func (m *progressReader) Read(p []byte) (n int, err error) {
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

// Unmapped returns the size on disk of those files that reading would bring onto
// the heap. It passes over pipes, and over faults, which reading reports.
func Unmapped(ctx context.Context, paths []string) (size int64) {
	for _, path := range paths {
		stored := fileSize(path)
		if stored == 0 {
			continue
		}
		_ = withInput(ctx, path, nil, func(in *input) error {
			if !in.startsWith(packed.Magic) && !holdsFloatRows(in) {
				size += stored
			}
			return nil
		})
	}
	return size
}

// fileSize returns 0 for all but a regular file.
func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && path != "-" {
		return info.Size()
	}
	return 0
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
