package read

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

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
	r = &meter{ctx: in.ctx, source: decompressor{r}}
	r = &expansionGuard{source: r, packed: func() int64 { return stored.done - int64(in.Buffered()) }}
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

// An expansionGuard holds back data that expands too fast, until it proves to be
// within the limit. Parsed, it could take many times the memory.
type expansionGuard struct {
	source   io.Reader
	packed   func() int64 // the bytes that source has decompressed
	expanded int64
	held     bytes.Buffer
	err      error
}

func (g *expansionGuard) Read(p []byte) (int, error) {
	for g.err == nil && len(p) > 0 && (g.held.Len() == 0 || g.expanded > maxExpansion*g.packed()) {
		n, err := g.source.Read(p)
		g.held.Write(p[:n])
		g.expanded, g.err = g.expanded+int64(n), err
		if err := checkExpansion(float64(g.expanded), g.packed()); err != nil {
			g.held, g.err = bytes.Buffer{}, err
		}
	}
	if g.held.Len() == 0 {
		return 0, g.err
	}
	return g.held.Read(p)
}
