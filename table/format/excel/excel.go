// Package excel lets the reader take .xlsx workbooks. Import it for that effect alone.
package excel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
)

func init() { codec.Excel = decode }

func decode(ctx context.Context, content *io.SectionReader, r codec.Request) (*codec.Sheet, error) {
	// The size has been checked, and a lower limit would leave temporary files behind at Ctrl-C.
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer book.Close() //nolint:errcheck // it was only read
	name, err := chooseSheet(book, r.Sheet)
	if err != nil {
		return nil, err
	}
	cellFormatter, err := newCellFormatter(book, r)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	// One pass gives the types of the cells, and another their values.
	structure, errStructure := structureOf(ctx, book, name)
	rows, err := book.Rows(name)
	if err := cmp.Or(err, errStructure); err != nil {
		return nil, fmt.Errorf("the sheet %q cannot be read: %w", name, err)
	}
	const bytesInString = 16              // which an empty cell takes too
	calculation, _ := book.GetCalcProps() // the workbook's part has been read
	s := &codec.Sheet{Uncalculated: calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad}
	for line, held := 1, 0; rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		s.Types = append(s.Types, make([]codec.ColumnTypes, max(len(cells)-len(s.Types), 0))...)
		row := codec.SheetRow{Line: line, Cells: cells, Stored: make([]bool, len(cells))}
		for _, t := range structure.types[line] {
			if k := int(t.column); k < len(cells) {
				noteType(&s.Types[k], t, cellFormatter.formats[t.style], cells[k], line)
				row.Cells[k], row.Stored[k] = cellFormatter.spell(cells[k], t)
			}
		}
		structure.fillMerged(&row)
		held += len(row.Cells)
		if err := errors.Join(err, ctx.Err(), codec.UsualExpansion.Check(float64(held)*bytesInString, content.Size())); err != nil {
			return nil, err
		}
		if codec.Filled(row.Cells) > 0 {
			s.Rows = append(s.Rows, row)
		}
	}
	return s, rows.Error()
}

// chooseSheet returns the sheet that was asked for, or else the only visible one with a table.
func chooseSheet(book *excelize.File, asked string) (string, error) {
	names := book.GetSheetList()
	if asked != "" {
		if i, err := book.GetSheetIndex(asked); err == nil && i >= 0 {
			return asked, nil
		}
		if n, err := strconv.Atoi(asked); err == nil && n >= 1 && n <= len(names) {
			return names[n-1], nil
		}
		return "", fmt.Errorf("the workbook has no sheet %q; its sheets are %q", asked, names)
	}
	for _, columns := range []int{2, 1} { // a sheet of notes has one column
		tables := lists.Filter(names, func(name string) bool { return hasTable(book, name, columns) })
		if len(tables) == 1 {
			return tables[0], nil
		} else if len(tables) > 1 {
			return "", option.Errorf("the workbook has tables on the sheets %q; choose one with %s", tables, option.Sheet)
		}
	}
	return "", codec.ErrNoRows
}

func hasTable(book *excelize.File, name string, columns int) bool {
	rows, err := book.Rows(name)
	if visible, _ := book.GetSheetVisible(name); err != nil || !visible {
		return false
	}
	for rows.Next() {
		cells, _ := rows.Columns(excelize.Options{RawCellValue: true}) // a fault recurs when it is read
		if codec.Filled(cells) >= columns {
			return true
		}
	}
	return false
}
