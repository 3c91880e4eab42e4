package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/nadir/nadir/table/internal/packed"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Converted is what [Convert] wrote.
type Converted struct {
	Rows     int      `json:"rows"`
	Columns  int      `json:"columns"`  // named ones, such as the label
	Features int      `json:"features"` // numbered ones
	Caveats  []string `json:"-"`
}

// Convert writes the table that [Files] would read in Nadir's binary format, which
// [File] maps from disk with no parsing. Memory does not grow with the rows, but for
// those of a workbook or of a text file of labels.
//
// Its working files take up to twice the result's size. They go in $TMPDIR if that
// is set, and otherwise beside the file that near names.
func Convert(ctx context.Context, w io.Writer, paths []string, o Options, near string) (Converted, error) {
	d, err := newDataSet(paths, o)
	if err != nil {
		return Converted{}, err
	}
	d.near = cmp.Or(near, here)
	d.spool = &spool{space: scratch.Near(d.near)}
	contents, err := d.read(ctx)
	if err != nil {
		return Converted{}, err
	}
	result := Converted{Rows: contents.Rows, Columns: len(contents.Columns), Caveats: contents.Caveats}
	if contents.Matrix != nil {
		_, result.Features = contents.Matrix.Dims()
	}
	err = contents.Mappings.Guard(func() error { return packed.Write(ctx, w, contents) })
	return result, errors.Join(err, contents.Close())
}

// A spool keeps parts in a working file, in the binary format, until all have been seen.
type spool struct {
	space  *scratch.Space
	file   *os.File
	size   int64
	buffer bytes.Buffer // every part has passed through it, so it has room for any
}

// A spoolEntry is where a part lies in the spool.
type spoolEntry struct {
	offset, size int64
	unnumbered   bool // the binary format does not record this
}

func (s *spool) put(ctx context.Context, rows *store.Contents) (p part, err error) {
	if s.file == nil {
		if s.file, err = s.space.File(); err != nil {
			return p, err
		}
	}
	s.buffer.Reset()
	if err := packed.Write(ctx, &s.buffer, rows); err != nil {
		return p, err
	}
	if _, err := s.file.Write(s.buffer.Bytes()); err != nil {
		return p, scratch.Explain(s.file, err)
	}
	p.spooled = spoolEntry{s.size, int64(s.buffer.Len()), rows.Unnumbered}
	s.size += p.spooled.size
	return p, nil
}

// get returns rows that last until the next call.
func (s *spool) get(ctx context.Context, e spoolEntry) (*store.Contents, error) {
	content := s.buffer.Bytes()[:e.size]
	if _, err := s.file.ReadAt(content, e.offset); err != nil {
		return nil, err
	}
	file, err := packed.Open(content)
	if err != nil {
		return nil, err
	}
	rows, err := file.Read(ctx, 0, file.Rows)
	rows.Unnumbered = e.unnumbered
	return rows, err
}
