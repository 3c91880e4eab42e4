// Package parquet lets the reader take Parquet files. Import it for that effect alone.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

func init() { codec.Parquet = decode }

func decode(ctx context.Context, content *io.SectionReader, r codec.Request, to codec.Records) error {
	// The library allocates whatever length the footer claims.
	var end [8]byte
	if _, err := content.ReadAt(end[:], content.Size()-8); err != nil || string(end[4:]) != "PAR1" ||
		int64(binary.LittleEndian.Uint32(end[:])) > content.Size() {
		return errors.New("the Parquet file is truncated")
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged: %w", err)
	}
	if err := prepareChunks(file); err != nil {
		return err
	}
	leaves, schema := leavesOf(file, r)
	to.Declare(schema)
	to.Expect(file.NumRows())
	a := &assembler{to, newNode(file.Root(), 0), leaves, make([][]parquet.Value, len(leaves))}
	addRow := a.addRow
	if r.Version1 {
		addRow = a.byPosition(file.Schema())
	}
	for _, group := range file.RowGroups() {
		if to.Skip(int(group.NumRows()), int(max(file.NumRows(), 0))) {
			continue
		}
		if err := a.addGroup(ctx, group, addRow); err != nil {
			return err
		}
	}
	if to.Count() != file.NumRows() {
		return fmt.Errorf("the Parquet file is damaged: it claims %d rows and holds %d", file.NumRows(), to.Count())
	}
	return nil
}

// prepareChunks refuses columns that are too large, or compressed in a way that the library lacks.
// It has the others read from their very start.
func prepareChunks(file *parquet.File) error {
	size := 0.0
	for _, group := range file.Metadata().RowGroups {
		for i := range group.Columns {
			c := &group.Columns[i].MetaData
			if c.Codec == format.Lz4 || c.Codec == format.LZO {
				return codec.Unsupported("a Parquet file compressed with legacy "+c.Codec.String(), "save it with Snappy or zstd")
			}
			size += max(float64(c.TotalUncompressedSize), 2*float64(c.NumValues))
			if c.DictionaryPageOffset > 0 { // older versions of DuckDB give a wrong offset for the page after a dictionary
				c.DataPageOffset = c.DictionaryPageOffset
			}
		}
	}
	limit := codec.ExpansionFor(file.NumRows(), file.Size())
	if err := limit.Check(size, file.Size()); err != nil {
		return err
	}
	return limit.CheckCells(file.NumRows(), len(file.Schema().Columns()), file.Size())
}

func (a *assembler) addGroup(ctx context.Context, group parquet.RowGroup, addRow func(parquet.Row)) error {
	rows := group.Rows()
	defer rows.Close() //nolint:errcheck // it was only read
	block := make([]parquet.Row, 64)
	for ctx.Err() == nil {
		n, err := rows.ReadRows(block)
		for _, row := range block[:n] {
			if err := a.StartRow(0); err != nil {
				return err
			}
			addRow(row)
		}
		if errors.Is(err, io.EOF) || err == nil && n == 0 {
			return nil
		} else if err != nil {
			return fmt.Errorf("the Parquet file is damaged: %w", err)
		}
	}
	return ctx.Err()
}

// A node is a field of a Parquet schema.
type node struct {
	name     string // empty for the groups that only wrap the items of a list or map
	members  []*node
	from, to int  // its leaves
	level    int  // of repetition, if it is repeated, and otherwise 0
	isEntry  bool // of a map: a key, and then its value
	isVector bool // as Spark stores it
}

// newNode follows the format's LogicalTypes.md, with its rules for the lists of older writers.
func newNode(c *parquet.Column, from int) *node {
	n := &node{name: c.Name(), from: from, to: from}
	if c.Repeated() {
		n.level = c.MaxRepetitionLevel()
	}
	if c.Leaf() {
		n.to++
		return n
	}
	var names []string
	for _, member := range c.Columns() {
		m := newNode(member, n.to)
		n.members, n.to, names = append(n.members, m), m.to, append(names, m.name)
	}
	n.isVector = c.MaxRepetitionLevel() == 0 && slices.Equal(names, codec.VectorFields) && n.to-n.from == len(codec.VectorFields)
	if len(n.members) != 1 || n.members[0].level == 0 || c.Type().LogicalType() == nil {
		return n
	}
	item := n.members[0]
	switch c.Type().LogicalType().Value.(type) {
	case *format.MapType:
		item.isEntry = len(item.members) == 2 && item.members[0].members == nil
	case *format.ListType:
		if len(item.members) == 1 && item.members[0].level == 0 && item.name != "array" && item.name != n.name+"_tuple" {
			item.members[0].name = ""
		}
	}
	item.name = ""
	return n
}

// An assembler gives the values of a row the names of their paths, as in JSON.
// It is the record assembly of Melnik and others, Dremel (2010).
type assembler struct {
	codec.Records
	root   *node
	leaves []leaf
	values [][]parquet.Value // those of each leaf that are yet to be added
}

func (a *assembler) addRow(row parquet.Row) {
	for column, values := range row.Range {
		a.values[column] = values
	}
	a.addOne(a.root, "")
}

func (a *assembler) add(n *node, parent string) {
	name := codec.Nested(parent, n.name)
	if n.from == n.to {
		return
	} else if n.level == 0 {
		a.addOne(n, name)
		return
	}
	a.Open(name)
	for position := 1; !a.Failed(); position++ {
		if n.isEntry {
			a.addEntry(n, name)
		} else {
			a.addOne(n, codec.Nested(name, strconv.Itoa(position)))
		}
		if rest := a.values[n.from]; len(rest) == 0 || rest[0].RepetitionLevel() < n.level {
			return
		}
	}
}

func (a *assembler) addOne(n *node, name string) {
	switch {
	case n.isVector:
		a.addVector(name, a.values[n.from:n.to])
	case n.members == nil:
		a.set(name, n.from, a.take(n.from))
	default:
		for _, member := range n.members {
			a.add(member, name)
		}
	}
}

func (a *assembler) take(leaf int) parquet.Value {
	v := a.values[leaf][0]
	a.values[leaf] = a.values[leaf][1:]
	return v
}

func (a *assembler) set(name string, leaf int, v parquet.Value) {
	if cells := a.Cell(name, a.leaves[leaf].declared); v.IsNull() {
		cells.Add("")
	} else {
		a.leaves[leaf].add(cells, v)
	}
}

func (a *assembler) addEntry(n *node, name string) {
	if key := a.take(n.from); !key.IsNull() {
		spelled := store.Cells{Written: []string{}}
		a.leaves[n.from].add(&spelled, key)
		if value := n.members[1]; value.level == 0 {
			a.addOne(value, name+"."+spelled.Written[0])
		} else {
			a.add(value, name+"."+spelled.Written[0])
		}
		return
	}
	for leaf := n.from + 1; leaf < n.to; leaf++ { // the map is empty, and each leaf has one null for it
		a.take(leaf)
	}
}

func (a *assembler) addVector(name string, fields [][]parquet.Value) {
	present := func(v parquet.Value) bool { return !v.IsNull() }
	size := fields[1][0]
	indices := lists.Map(lists.Filter(fields[2], present), parquet.Value.Int32)
	values := lists.Map(lists.Filter(fields[3], present), parquet.Value.Double)
	a.SetVector(name, present(size), int(size.Int32()), indices, values)
}

// byPosition returns addRow for a model of version 1, whose columns are named by the
// stored path and then the place among all its values: tags.key_value.key.2.
func (a *assembler) byPosition(schema *parquet.Schema) func(parquet.Row) {
	var names []string
	var repeated []bool
	for _, path := range schema.Columns() {
		column, _ := schema.Lookup(path...)
		name := strings.Join(path, ".")
		if column.MaxRepetitionLevel > 0 {
			name = strings.NewReplacer(".list.element", "", ".list.item", "").Replace(name)
		}
		names, repeated = append(names, name), append(repeated, column.MaxRepetitionLevel > 0)
	}
	return func(row parquet.Row) {
		for leaf, values := range row.Range {
			for k, v := range values {
				if repeated[leaf] {
					a.set(codec.Nested(names[leaf], strconv.Itoa(k+1)), leaf, v)
				} else {
					a.set(names[leaf], leaf, v)
				}
			}
		}
	}
}
