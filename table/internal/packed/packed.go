// Package packed writes and reads Nadir's binary format, which docs/reference/binary-format.md
// specifies: a table's arrays as they lie in memory, so that a mapped file needs no parsing.
package packed

import (
	"errors"
	"hash/crc32"
	"strconv"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Magic begins and ends a file. A transfer in text mode would change it.
const Magic = "\x89NADIR\r\n"

const (
	version     = 1
	headerSize  = len(Magic) + 4
	trailerSize = 8 + 8 + 4 + len(Magic)
	alignment   = 64      // of every array: a cache line
	blockSize   = 1 << 20 // bytes under one checksum, so that a reader of some rows checks only those
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A directory says what the arrays of a file are.
type directory struct {
	Rows    int          `json:"rows"`
	Files   []store.File `json:"files,omitempty"`
	Lines   extent       `json:"lines,omitzero"`
	Columns []column     `json:"columns,omitempty"`
	Matrix  *features    `json:"matrix,omitempty"`
	store.Metadata
}

// An extent is the place of an array, in bytes, and its length in elements.
type extent struct {
	At    int `json:"at"`
	Count int `json:"count"`
}

type column struct {
	Name     string         `json:"name"`
	Unnamed  bool           `json:"unnamed,omitempty"`
	Aliases  []string       `json:"aliases,omitempty"`
	Notation store.Notation `json:"notation,omitempty"`
	store.Reading
	Doubt *store.Doubt `json:"doubt,omitempty"`
	store.Declared

	Values   extent `json:"values"`
	Decimals extent `json:"decimals,omitzero"`
	Codes    extent `json:"codes,omitzero"`
	Blanks   extent `json:"blanks,omitzero"`
	Text     extent `json:"text,omitzero"`
	Ends     extent `json:"ends,omitzero"`
	Repeats  bool   `json:"repeats,omitempty"`
}

type features struct {
	Layout  string  `json:"layout"`
	Columns int     `json:"columns"`
	Values  extent  `json:"values"`
	Offsets extent  `json:"offsets,omitzero"`
	Places  extent  `json:"places,omitzero"`
	Indices *extent `json:"indices,omitempty"`
}

// The layouts of a matrix.
const (
	dense32  = "dense32"
	dense64  = "dense64"
	sparse64 = "sparse64"
)

func checkProcessor() error {
	if cpu.IsBigEndian || strconv.IntSize != 64 {
		return errors.New("converted files need a 64-bit little-endian processor")
	}
	return nil
}

func sizeOf[T scratch.Plain]() int { return int(unsafe.Sizeof(T(0))) }
