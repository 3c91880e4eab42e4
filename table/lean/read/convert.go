package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/nadir/nadir/option"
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
		return Converted{}, errors.Join(err, contents.Close())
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
	p = part{offset: s.size, size: int64(s.buffer.Len()), rawIndices: rows.RawIndices}
	s.size += p.size
	return p, nil
}

// get returns rows that last until the next call.
func (s *spool) get(ctx context.Context, p part) (*store.Contents, error) {
	content := s.buffer.Bytes()[:p.size]
	if _, err := s.file.ReadAt(content, p.offset); err != nil {
		return nil, err
	}
	file, err := packed.Open(content)
	if err != nil {
		return nil, err
	}
	rows, err := file.Read(ctx, 0, file.Rows)
	rows.RawIndices = p.rawIndices
	return rows, err
}

// readConverted maps a file that [Convert] wrote.
func (j job) readConverted(in *input) error {
	if j.Header != DetectHeader || j.Encoding != "" || j.Delimiter != "" || j.Decimal != "" {
		return option.Errorf("%s, %s, %s and %s are for text; give them to convert, which made this file",
			option.Encoding, option.Delimiter, option.Decimal, option.Header)
	}
	space := scratch.Near(cmp.Or(j.near, here)) // for a pipe or a compressed file
	content, unmap, err := in.rest(space, 0, math.MaxInt64)
	if err != nil {
		return err
	}
	file, err := packed.Open(content)
	if err != nil {
		return errors.Join(err, unmap())
	}
	from, to := j.portion.of(file.Rows)
	contents, err := file.Read(in.ctx, from, to)
	if err != nil {
		return errors.Join(err, unmap())
	}
	contents.Mapped, contents.Mappings, contents.Release = in.location(), in.mappings, sync.OnceValue(unmap)
	if len(contents.Files) == 0 { // another program wrote it
		contents.Files = []store.File{{Name: contents.Mapped}}
	}
	switch {
	case j.Labels != "" && (contents.Matrix == nil || len(contents.Columns) > 0):
		err = errOwnTargets
	case contents.Matrix != nil:
		return j.emitIndexed(contents, nil)
	case !j.raw && j.readsOtherwise(contents):
		contents, err = j.reinterpret(in.ctx, contents)
	}
	if err != nil {
		return errors.Join(err, contents.Close())
	}
	return j.emit(contents)
}

// readsOtherwise reports whether the options or the model could give a cell another value than it was converted with.
func (o Options) readsOtherwise(c *store.Contents) bool {
	if len(union(c.Missing, o.Missing)) > len(c.Missing) || len(union(c.NotMissing, o.NotMissing)) > len(c.NotMissing) ||
		o.Dates != "" && o.Dates != c.Dates || o.Percent != "" && o.Percent != c.Percent {
		return true
	}
	hints := o.hints()
	return slices.ContainsFunc(c.Columns, func(cells *store.Cells) bool {
		trained := hints(cells.Name).Trained
		return trained != nil && (cells.Doubt != nil || cells.Reading != *trained)
	})
}

func (j job) reinterpret(ctx context.Context, c *store.Contents) (*store.Contents, error) {
	d, err := newDataSet([]string{c.Mapped}, j.Options)
	if err == nil {
		err = d.keep(ctx, 0, c)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return d.joinAlone(ctx)
}
