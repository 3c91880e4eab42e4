package read

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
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
	d.spool = &spool{space: scratch.Near(d.near), counts: make([]int, len(paths))}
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

// A spool keeps parts on disk until all have been seen, and gives them back in the same order.
type spool struct {
	space  *scratch.Space
	file   *os.File
	counts []int // of each file's parts
	record bytes.Buffer
	back   *bufio.Reader
}

// A recordHeader comes before each part.
type recordHeader struct {
	Size       int64
	Unnumbered bool
}

func (s *spool) put(ctx context.Context, file int, part *store.Contents) (err error) {
	if s.file == nil {
		if s.file, err = s.space.File(); err != nil {
			return err
		}
	}
	s.record.Reset()
	if err := packed.Write(ctx, &s.record, part); err != nil {
		return err
	}
	s.counts[file]++
	if err = binary.Write(s.file, binary.LittleEndian, recordHeader{int64(s.record.Len()), part.Unnumbered}); err == nil {
		_, err = s.file.Write(s.record.Bytes())
	}
	if err != nil {
		return scratch.Explain(s.file, err)
	}
	return nil
}

// parts yields those of one file, each in the memory of the one before. Files are asked for in order.
func (s *spool) parts(ctx context.Context, file int) iter.Seq2[*store.Contents, error] {
	return func(yield func(*store.Contents, error) bool) {
		for range s.counts[file] {
			if !yield(s.next(ctx)) {
				return
			}
		}
	}
}

func (s *spool) next(ctx context.Context) (*store.Contents, error) {
	if s.back == nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		s.back = bufio.NewReader(s.file)
	}
	var header recordHeader
	if err := binary.Read(s.back, binary.LittleEndian, &header); err != nil {
		return nil, err
	}
	s.record.Reset()
	if _, err := io.CopyN(&s.record, s.back, header.Size); err != nil {
		return nil, err
	}
	file, err := packed.Open(s.record.Bytes())
	if err != nil {
		return nil, err
	}
	part, err := file.Read(ctx, 0, file.Rows)
	part.Unnumbered = header.Unnumbered
	return part, err
}
