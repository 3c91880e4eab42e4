package read

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/codec"
)

var compressions = map[string][]string{
	"gzip":  {"\x1f\x8b"},
	"bzip2": {"BZh"},
	"xz":    {"\xfd7zXZ\x00"},
	"zstd":  {"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, // pzstd begins with a skippable frame
}

// decompress calls parse with what the input holds, compressed or not.
func (in *input) decompress(stored *progressReader, parse func(*input) error) error {
	for method, magics := range compressions {
		if !in.startsWith(magics...) {
			continue
		} else if codec.Compressed == nil {
			return codec.NotLinked(method, "compressed")
		}
		r, err := codec.Compressed(method, in.Reader)
		if err != nil {
			return damaged(err)
		}
		return parse(expanding(in.ctx, r, func() int64 { return stored.done - int64(in.Buffered()) }))
	}
	return parse(in)
}

// expanding returns the output of a decompressor as an input. packed counts the compressed bytes consumed so far.
func expanding(ctx context.Context, r io.Reader, packed func() int64) *input {
	return &input{Reader: bufio.NewReaderSize(&expansionGuard{ctx: ctx, source: r, packed: packed}, bufferSize), ctx: ctx}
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
		if err := g.limit().Check(float64(g.expanded), g.packed()); err != nil {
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

func (g *expansionGuard) limit() codec.Expansion { return codec.ExpansionFor(g.lines, g.packed()) }

func (g *expansionGuard) tooFast() bool { return g.expanded > g.limit().Ratio*g.packed() }

const zipMagic = "PK\x03\x04"

// An archive is a zip file: a workbook, an .npz file, or one data file zipped.
type archive struct {
	ctx     context.Context
	members map[string]*zip.File
	names   []string
	stored  int64 // bytes
}

func (j job) readArchive(ctx context.Context, content *io.SectionReader) error {
	z, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fmt.Errorf("the workbook or zip archive is truncated or damaged: %w", err)
	}
	a, size := archive{ctx: ctx, members: map[string]*zip.File{}, stored: content.Size()}, 0.0
	for _, f := range z.File {
		size += float64(f.UncompressedSize64) // package zip fails if a member is larger than it claims
		if !f.FileInfo().IsDir() && !strings.HasPrefix(path.Base(f.Name), ".") {
			a.members[f.Name], a.names = f, append(a.names, f.Name)
		}
	}
	isWorkbook := func(name string) bool {
		return strings.HasPrefix(name, "xl") && strings.HasSuffix(name, "workbook.xml")
	}
	switch err := codec.SparseExpansion.Check(size, content.Size()); {
	case err != nil:
		return err
	case slices.ContainsFunc(a.names, isWorkbook):
		if err := codec.UsualExpansion.Check(size, a.stored); err != nil {
			return err
		}
		return j.byRows(func(j job) error { return j.readWorkbook(ctx, content) })
	case a.members["content.xml"] != nil && a.members["mimetype"] != nil:
		return codec.Unsupported("an OpenDocument (.ods) file", "save it as .xlsx or CSV")
	case a.members["xl/workbook.bin"] != nil:
		return codec.Unsupported("a binary (.xlsb) workbook", "save it as .xlsx")
	case j.Sheet != "":
		return errNoSheets
	case a.members["format.npy"] != nil && a.members["shape.npy"] != nil:
		return j.byRows(func(j job) error { return j.emitMatrix(j.readSparse(a)) })
	case len(a.names) == 1:
		return a.open(a.names[0], j.parse)
	default:
		return fmt.Errorf("the archive is no .xlsx workbook or sparse matrix, and holds %d files, such as %.80q; "+
			"unpack the one to read", len(a.names), a.names[:min(len(a.names), 4)])
	}
}

func (a archive) open(name string, parse func(*input) error) error {
	member := a.members[name]
	if member == nil {
		return fmt.Errorf("the archive has no %s", name)
	}
	r, err := member.Open()
	if err != nil {
		return damaged(err)
	}
	defer r.Close() //nolint:errcheck // it was only read
	in := expanding(a.ctx, r, func() int64 { return a.stored })
	in.zipped = true
	return parse(in)
}
