package read

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// hasSoundSchema reports whether an Arrow file or stream is large enough for the lists
// that its schema claims. The library would allocate any length without checking.
func hasSoundSchema(content *io.SectionReader, isStream bool) (sound bool) {
	defer func() { sound = recover() == nil && sound }() // an offset leads outside
	// A stream begins with a Message, whose field 2 is the schema. A file ends with a Footer, whose field 1 is.
	lengthAt, field := int64(len(arrowStreamMagic)), 2
	if !isStream {
		lengthAt, field = content.Size()-int64(len("....ARROW1")), 1
	}
	var length uint32
	err := binary.Read(io.NewSectionReader(content, lengthAt, 4), binary.LittleEndian, &length)
	if err != nil || int64(length) > content.Size() {
		return false
	}
	buffer, start := make([]byte, length), lengthAt+4
	if !isStream {
		start = lengthAt - int64(length)
	}
	if _, err := content.ReadAt(buffer, start); err != nil {
		return false
	}
	w := schemaWalk{buffer, len(buffer) / 4}
	root := flatbuffers.GetUOffsetT(buffer)
	// The numbers are those of fields in Arrow's Schema.fbs.
	return w.fits(w.follow(root+w.place(root, field)), 1, 2)
}

// A schemaWalk counts the elements of a flatbuffer's lists, each of which takes four bytes or more.
type schemaWalk struct {
	buffer []byte
	room   int
}

func (w *schemaWalk) follow(at flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	return at + flatbuffers.GetUOffsetT(w.buffer[at:])
}

// place returns where a table has a field, or 0 if it has none.
func (w *schemaWalk) place(table flatbuffers.UOffsetT, field int) flatbuffers.UOffsetT {
	t := flatbuffers.Table{Bytes: w.buffer, Pos: table}
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*field)))
}

// list returns where the elements of a table's list begin, and how many there are.
func (w *schemaWalk) list(table flatbuffers.UOffsetT, field int) (first flatbuffers.UOffsetT, n int) {
	if place := w.place(table, field); place != 0 {
		at := w.follow(table + place)
		first, n = at+4, int(flatbuffers.GetUOffsetT(w.buffer[at:]))
	}
	w.room -= n
	return first, n
}

// fits takes a Schema or a Field, and the numbers of its lists of fields and of metadata.
func (w *schemaWalk) fits(table flatbuffers.UOffsetT, fields, metadata int) bool {
	w.list(table, metadata)
	first, n := w.list(table, fields)
	for k := 0; k < n && w.room >= 0; k++ {
		w.fits(w.follow(first+flatbuffers.UOffsetT(4*k)), 5, 6)
	}
	return w.room >= 0
}

// A cappedAllocator enforces the limit on expansion, since the library allocates whatever size a buffer claims.
type cappedAllocator struct {
	memory.GoAllocator
	stored int64
	total  float64
	err    error
}

func (c *cappedAllocator) Allocate(size int) []byte {
	c.total += float64(size)
	if c.err = sparseExpansion.check(c.total, c.stored); c.err != nil {
		panic(c.err) // which the library returns as an error
	}
	return c.GoAllocator.Allocate(size)
}

func (c *cappedAllocator) Reallocate(size int, b []byte) []byte {
	grown := c.Allocate(size)
	copy(grown, b)
	return grown
}

func (c *cappedAllocator) explain(err error) error {
	return cmp.Or(c.err, fmt.Errorf("the Arrow file is truncated or damaged: %w", err))
}
