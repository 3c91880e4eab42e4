package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// shieldFrom turns a library's panic on a damaged file into an error.
func shieldFrom(format string, err *error) {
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
	if err := checkCells(int64(len(s.rows)), s.right-s.left, content.Size()); err != nil {
		return err
	}
	l, err := j.arrange(s.sample(), 0)
	if err != nil {
		return err
	}
	// Numbers that the sheet stores as such must not follow the decimal mark of its text.
	l.notations = inferNotations(nil, l.width, j.Decimal)
	if l.caveats = append(l.caveats, s.caveats...); l.width > 1 {
		l.caveats = append(l.caveats, j.skipped(s.gaps(l.firstLine))...)
	}
	return j.readGrid(s, l, len(s.rows))
}

func (j job) loadSheet(ctx context.Context, content *io.SectionReader) (s *sheet, err error) {
	defer shieldFrom("workbook", &err)
	// The size has been checked, and a lower limit would leave temporary files behind at Ctrl-C.
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer book.Close() //nolint:errcheck // it was only read
	if j.Decimal == "," {
		keepTextApart(book)
	}
	name, err := chooseSheet(book, j.Sheet)
	if err != nil {
		return nil, err
	}
	speller, err := newSpeller(book, j.Options)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	// One pass gives the values as stored, and another what their formats say that they are.
	stored, err := book.Rows(name)
	shown, errShown := book.Rows(name)
	if err := errors.Join(err, errShown); err != nil {
		return nil, fmt.Errorf("the sheet %q cannot be read: %w", name, err)
	}
	const bytesInString = 16 // which an empty cell takes too
	source := sheetXML(book, name)
	s = &sheet{left: math.MaxInt, caveats: uncomputed(source)}
	merged := findMerges(source)
	for line, held := 1, 0; stored.Next() && shown.Next(); line++ {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		marks, errShown := shown.Columns()
		for k := range min(len(cells), len(marks)) {
			cells[k] = speller.spell(cells[k], marks[k])
		}
		cells = merged.fill(cells, line)
		held += len(cells)
		if err := errors.Join(err, errShown, ctx.Err(), checkExpansion(float64(held)*bytesInString, content.Size())); err != nil {
			return nil, err
		}
		s.add(cells, line)
	}
	return s, stored.Error()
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
		tables := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !hasTable(book, name, columns) })
		if len(tables) == 1 {
			return tables[0], nil
		} else if len(tables) > 1 {
			return "", fmt.Errorf("the workbook has tables on the sheets %q; choose one with read.Options.Sheet", tables)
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
	rows        []row // those that are not empty
	left, right int
	caveats     []string
}

func (s *sheet) add(cells []string, line int) {
	for k := range cells {
		if filled(cells[k:k+1]) > 0 {
			if len(s.rows) == 0 || s.rows[len(s.rows)-1].line < line {
				s.rows = append(s.rows, row{cells: cells, line: line})
			}
			s.left, s.right = min(s.left, k), max(s.right, k+1)
		}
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

func (s *sheet) framed(cells []string) []string {
	framed := make([]string, s.right-s.left)
	copy(framed, cells[min(s.left, len(cells)):])
	return framed
}

func (s *sheet) sample() (rows []row) {
	for _, r := range s.rows[:min(len(s.rows), max(sampleLines, batchCells/(s.right-s.left)))] {
		rows = append(rows, newRow(s.framed(r.cells), r.line))
	}
	return rows
}

func (s *sheet) next() (cells []string, line int, err error) {
	if len(s.rows) == 0 {
		return nil, 0, io.EOF
	}
	r := s.rows[0]
	s.rows[0], s.rows = row{}, s.rows[1:]
	return s.framed(r.cells), r.line, nil
}
