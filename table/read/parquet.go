package read

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1\x15"

func (j job) readParquet(ctx context.Context, content *io.SectionReader) (err error) {
	defer recoverDamaged("Parquet file", &err)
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
	pandas, _ := file.Lookup("pandas")
	k := newRecordBuilder(j)
	k.stored, k.limit, k.types = file.Size(), expansionFor(file.NumRows(), file.Size()), pandasTypes(pandas)
	leaves := k.parquetLeaves(file)
	a := &assembler{k, newNode(file.Root(), 0), leaves, make([][]parquet.Value, len(leaves))}
	addRow := a.addRow
	if j.version1() {
		addRow = a.byPosition(file.Schema())
	}
	from, to := j.portion.of(int(max(file.NumRows(), 0)))
	for _, group := range file.RowGroups() {
		switch rows := int(group.NumRows()); {
		case j.portion != nil && k.Rows == 0 && k.Before+rows <= from:
			k.Before += rows
		case j.portion != nil && k.Before+k.Rows >= to:
			k.After += rows
		default:
			if err := k.addGroup(ctx, group, addRow); err != nil {
				return err
			}
		}
	}
	if rows := int64(k.Before + k.Rows + k.After); rows != file.NumRows() {
		return fmt.Errorf("the Parquet file is damaged: it claims %d rows and holds %d", file.NumRows(), rows)
	}
	return k.finish()
}

// prepareChunks refuses columns that are too large, or compressed in a way that the library lacks.
// It has the others read from their very start.
func prepareChunks(file *parquet.File) error {
	size := 0.0
	for _, group := range file.Metadata().RowGroups {
		for i := range group.Columns {
			c := &group.Columns[i].MetaData
			if codec := c.Codec; codec == format.Lz4 || codec == format.LZO {
				return errUnsupported("a Parquet file compressed with legacy "+codec.String(), "save it with Snappy or zstd")
			}
			size += max(float64(c.TotalUncompressedSize), 2*float64(c.NumValues))
			if c.DictionaryPageOffset > 0 { // older versions of DuckDB give a wrong offset for the page after a dictionary
				c.DataPageOffset = c.DictionaryPageOffset
			}
		}
	}
	limit := expansionFor(file.NumRows(), file.Size())
	if err := limit.check(size, file.Size()); err != nil {
		return err
	}
	return limit.checkCells(file.NumRows(), len(file.Schema().Columns()), file.Size())
}

func (k *recordBuilder) addGroup(ctx context.Context, group parquet.RowGroup, addRow func(parquet.Row)) error {
	rows := group.Rows()
	defer rows.Close() //nolint:errcheck // it was only read
	block := make([]parquet.Row, 64)
	for ctx.Err() == nil {
		n, err := rows.ReadRows(block)
		for _, row := range block[:n] {
			if err := k.startRow(0); err != nil {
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
