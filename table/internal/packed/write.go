package packed

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"unsafe"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Write writes c from start to end, with no seeking.
func Write(ctx context.Context, to io.Writer, c *store.Contents) error {
	w := &writer{ctx: ctx, to: to, err: checkProcessor()}
	w.write(binary.LittleEndian.AppendUint32([]byte(Magic), version))
	d := directory{Rows: c.Rows, Files: c.Files, Lines: put(w, c.Lines), Metadata: c.Metadata}
	for _, cells := range c.Columns {
		d.Columns = append(d.Columns, column{
			Name: cells.Name, Unnamed: cells.Unnamed, Aliases: cells.Aliases, Declared: cells.Declared,
			Notation: cells.Notation, Reading: cells.Reading, Doubt: cells.Doubt,
			Values: put(w, cells.Values), Decimals: put(w, cells.Decimals), Codes: put(w, cells.Codes),
			Blanks: put(w, cells.Blanks),
			Text:   put(w, cells.Spellings.Text), Ends: put(w, cells.Spellings.Ends), Repeats: cells.Spellings.Repeats,
		})
	}
	if c.Matrix != nil {
		d.Matrix = w.matrix(c.Matrix, c.Indices)
	}
	return w.finish(d)
}

// A writer keeps a checksum for each block that it writes. Its first failure is final.
type writer struct {
	ctx  context.Context
	to   io.Writer
	size int
	sums []uint32
	err  error
}

func (w *writer) write(p []byte) {
	for len(p) > 0 && w.err == nil {
		if w.size%blockSize == 0 {
			w.sums = append(w.sums, 0)
		}
		n, sum := min(len(p), blockSize-w.size%blockSize), &w.sums[len(w.sums)-1]
		*sum = crc32.Update(*sum, castagnoli, p[:n])
		if w.err = w.ctx.Err(); w.err == nil {
			_, w.err = w.to.Write(p[:n])
		}
		w.size, p = w.size+n, p[n:]
	}
}

func put[T scratch.Plain](w *writer, array []T) extent {
	if len(array) == 0 {
		return extent{}
	}
	w.write(make([]byte, -w.size&(alignment-1)))
	e := extent{w.size, len(array)}
	w.write(unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), len(array)*sizeOf[T]()))
	return e
}

func (w *writer) matrix(x matrix.Matrix, indices []int) *features {
	f := &features{}
	switch _, f.Columns = x.Dims(); x := x.(type) {
	case *matrix.Dense[float32]:
		f.Layout, f.Values = dense32, put(w, x.Values())
	case *matrix.Dense[float64]:
		f.Layout, f.Values = dense64, put(w, x.Values())
	case *matrix.Sparse[float64]:
		offsets, places, values := x.Slices()
		f.Layout, f.Offsets, f.Places, f.Values = sparse64, put(w, offsets), put(w, places), put(w, values)
	default:
		w.err = fmt.Errorf("the format has no layout for a %T", x)
	}
	if indices != nil {
		f.Indices = new(put(w, indices))
	}
	return f
}

func (w *writer) finish(d directory) error {
	text, err := json.Marshal(d)
	if err := cmp.Or(w.err, err); err != nil {
		return err
	}
	tail, _ := binary.Append(nil, binary.LittleEndian, w.sums) // they have a fixed size
	tail = append(tail, text...)
	tail = binary.LittleEndian.AppendUint64(tail, uint64(w.size))
	tail = binary.LittleEndian.AppendUint64(tail, uint64(len(text)))
	tail = binary.LittleEndian.AppendUint32(tail, crc32.Checksum(tail, castagnoli))
	_, err = w.to.Write(append(tail, Magic...))
	return err
}
