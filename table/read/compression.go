package read

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// decompress calls parse with what the input holds, compressed or not.
func (in *input) decompress(stored *progressReader, parse func(*input) error) (err error) {
	var r io.Reader
	switch {
	case in.startsWith("\x1f\x8b"):
		r, err = gzip.NewReader(in.Reader)
	case in.startsWith("BZh"):
		r = bzip2.NewReader(in.Reader)
	case in.startsWith("\xfd7zXZ\x00"):
		r, err = xz.NewReader(&xzSource{source: in.Reader})
	case in.startsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame
		r, err = zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1)) // this starts no goroutine, so needs no Close
	default:
		return parse(in)
	}
	if err != nil {
		return damaged(err)
	}
	return parse(expanding(in.ctx, r, func() int64 { return stored.done - int64(in.Buffered()) }))
}

// expanding returns the output of a decompressor as an input. packed counts the compressed bytes consumed so far.
func expanding(ctx context.Context, r io.Reader, packed func() int64) *input {
	return &input{Reader: bufio.NewReaderSize(&expansionGuard{ctx: ctx, source: r, packed: packed}, bufferSize), ctx: ctx}
}

// An xzSource fails unless it ends as a stream of xz does, with YZ and any padding.
// The library takes a file that is cut between two blocks for a whole one.
type xzSource struct {
	source io.Reader
	last   [2]byte // of those that are not 0
}

func (x *xzSource) Read(p []byte) (int, error) {
	n, err := x.source.Read(p)
	for _, b := range p[:n] {
		if b != 0 {
			x.last = [2]byte{x.last[1], b}
		}
	}
	if errors.Is(err, io.EOF) && string(x.last[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is truncated")
	}
	return fmt.Errorf("the compressed data is damaged: %w", err)
}

// An expansionGuard stops decompression bombs. While data expands too fast it is buffered
// rather than passed on, because it would take many times the memory once parsed.
type expansionGuard struct {
	ctx      context.Context // a little input can expand for a long time
	source   io.Reader
	packed   func() int64 // the compressed bytes that source has consumed
	expanded int64
	lines    int64
	held     [][]byte
	err      error
}

func (g *expansionGuard) Read(p []byte) (int, error) {
	for g.err == nil && len(p) > 0 && (len(g.held) == 0 || g.tooFast()) {
		n, err := g.source.Read(p[:min(len(p), bufferSize)])
		if unlessEOF(err) != nil {
			err = damaged(err) // so that no parser mistakes it for the end of the file
		}
		g.expanded, g.lines, g.err = g.expanded+int64(n), g.lines+int64(bytes.Count(p[:n], newline)), cmp.Or(g.ctx.Err(), err)
		if len(g.held) == 0 && !g.tooFast() {
			return n, g.err
		}
		g.held = append(g.held, bytes.Clone(p[:n]))
		if err := g.limit().check(float64(g.expanded), g.packed()); err != nil {
			g.held, g.err = nil, err
		}
	}
	if len(g.held) == 0 {
		return 0, g.err
	}
	n := copy(p, g.held[0])
	if g.held[0] = g.held[0][n:]; len(g.held[0]) == 0 {
		g.held[0], g.held = nil, g.held[1:]
	}
	return n, nil
}

func (g *expansionGuard) limit() expansion { return expansionFor(g.lines, g.packed()) }

func (g *expansionGuard) tooFast() bool { return g.expanded > g.limit().ratio*g.packed() }
