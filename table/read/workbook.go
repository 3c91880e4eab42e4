package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// recoverDamaged turns a library's panic on a damaged file into an error.
func recoverDamaged(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the %s is damaged: %v", format, cause)
	}
}

func (j job) readWorkbook(ctx context.Context, content *io.SectionReader) error {
	if j.Labels != "" {
		return errOwnTargets
	}
	s, err := j.loadSheet(ctx, content)
	if err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return errNoRows
	}
	if err := usualExpansion.checkCells(int64(len(s.rows)), s.right-s.left, content.Size()); err != nil {
		return err
	}
	l, err := j.arrange(s.sample(), 0)
	if err != nil {
		return err
	}
	s.inferNotations(l, j.Options)
	if l.width > 1 {
		l.caveats = append(l.caveats, j.skipped(s.gaps(l.firstLine))...)
	}
	emit := j.emit
	j.emit = func(c *store.Contents) error {
		s.declare(c.Columns, l.firstLine, j.version1())
		return emit(c)
	}
	return j.readGrid(s, l, len(s.rows), nil)
}

func (j job) loadSheet(ctx context.Context, content *io.SectionReader) (s *sheet, err error) {
	defer recoverDamaged("workbook", &err)
	// The size has been checked, and a lower limit would leave temporary files behind at Ctrl-C.
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer book.Close() //nolint:errcheck // it was only read
	name, err := chooseSheet(book, j.Sheet)
	if err != nil {
		return nil, err
	}
	cellFormatter, err := newCellFormatter(book, j.Options)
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
	s = &sheet{left: math.MaxInt, uncalculated: calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad}
	for line, held := 1, 0; rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		s.types = append(s.types, make([]columnTypes, max(len(cells)-len(s.types), 0))...)
		for _, t := range structure.types[line] {
			if k := int(t.column); k < len(cells) {
				s.types[k].note(t, cellFormatter.formats[t.style], cells[k], line)
				cells[k] = cellFormatter.spell(cells[k], t)
			}
		}
		cells = structure.fillMerged(cells, line)
		held += len(cells)
		if err := errors.Join(err, ctx.Err(), usualExpansion.check(float64(held)*bytesInString, content.Size())); err != nil {
			return nil, err
		}
		s.add(cells, line)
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
	return "", errNoRows
}

func hasTable(book *excelize.File, name string, columns int) bool {
	rows, err := book.Rows(name)
	if visible, _ := book.GetSheetVisible(name); err != nil || !visible {
		return false
	}
	for rows.Next() {
		if cells, _ := rows.Columns(excelize.Options{RawCellValue: true}); filled(cells) >= columns { // a fault recurs when it is read
			return true
		}
	}
	return false
}

// A sheet is a rowSource over the part of a worksheet that has cells.
type sheet struct {
	rows         []row // those that are not empty
	left, right  int
	types        []columnTypes
	uncalculated bool // a program wrote it, and no spreadsheet has calculated its formulas since
}

func (s *sheet) add(cells []string, line int) {
	for k, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			s.left, s.right = min(s.left, k), max(s.right, k+1)
		}
	}
	if filled(cells) > 0 {
		s.rows = append(s.rows, row{cells: cells, line: line})
	}
}

// gaps returns the lines of the empty rows, from the given one on.
func (s *sheet) gaps(from int) (lines []int) {
	for _, r := range s.rows {
		for ; from < r.line; from++ {
			lines = append(lines, from)
		}
		from = max(from, r.line+1)
	}
	return lines
}

func (s *sheet) crop(cells []string) []string {
	crop := make([]string, s.right-s.left)
	copy(crop, cells[min(s.left, len(cells)):])
	return crop
}

func (s *sheet) sample() (rows []row) {
	for _, r := range s.rows[:min(len(s.rows), max(sampleLines, batchCells/(s.right-s.left)))] {
		rows = append(rows, row{cells: lists.Map(s.crop(r.cells), strings.TrimSpace), line: r.line})
	}
	return rows
}

func (s *sheet) next() (cells []string, line int, err error) {
	if len(s.rows) == 0 {
		return nil, 0, io.EOF
	}
	r := s.rows[0]
	s.rows[0], s.rows = row{}, s.rows[1:]
	return s.crop(r.cells), r.line, nil
}
