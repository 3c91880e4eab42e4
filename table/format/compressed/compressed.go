// Package compressed lets the reader take files under gzip, bzip2, xz or zstd. Import it for that effect alone.
package compressed

import (
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/nadir/nadir/table/internal/codec"
)

func init() { codec.Compressed = expand }

func expand(method string, packed io.Reader) (io.Reader, error) {
	switch method {
	case "gzip":
		return gzip.NewReader(packed)
	case "bzip2":
		return bzip2.NewReader(packed), nil
	case "xz":
		return xz.NewReader(&xzSource{source: packed})
	default:
		return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1)) // this starts no goroutine, so needs no Close
	}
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
