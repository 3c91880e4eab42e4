package read

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

func (j job) readWorkbook(ctx context.Context, content *io.SectionReader) error {
	if j.Labels != "" {
		return errOwnTargets
	}
	s, err := j.loadSheet(ctx, content)
	if err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return codec.ErrNoRows
	}
	if err := codec.UsualExpansion.CheckCells(int64(len(s.rows)), s.right-s.left, content.Size()); err != nil {
		return err
	}
	s.respell(inferNotations(nil, s.right-s.left, j.Decimal)) // a header may have numbers too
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

// A sheet is a rowSource over the part of a worksheet that has cells.
type sheet struct {
	rows         []codec.SheetRow // those that are not empty
	left, right  int
	types        []codec.ColumnTypes
	uncalculated bool // a program wrote it, and no spreadsheet has calculated its formulas since
}

func (j job) loadSheet(ctx context.Context, content *io.SectionReader) (s *sheet, err error) {
	if codec.Excel == nil {
		return nil, codec.NotLinked("workbooks", "excel")
	}
	defer recoverDamaged("workbook", &err)
	stored, err := codec.Excel(ctx, content, j.request())
	if err != nil {
		return nil, err
	}
	s = &sheet{rows: stored.Rows, left: math.MaxInt, types: stored.Types, uncalculated: stored.Uncalculated}
	for _, r := range s.rows {
		for k, cell := range r.Cells {
			if strings.TrimSpace(cell) != "" {
				s.left, s.right = min(s.left, k), max(s.right, k+1)
			}
		}
	}
	return s, nil
}

// gaps returns the lines of the empty rows, from the given one on.
func (s *sheet) gaps(from int) (lines []int) {
	for _, r := range s.rows {
		for ; from < r.Line; from++ {
			lines = append(lines, from)
		}
		from = max(from, r.Line+1)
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
		rows = append(rows, row{cells: lists.Map(s.crop(r.Cells), strings.TrimSpace), line: r.Line})
	}
	return rows
}

func (s *sheet) next() (cells []string, line int, err error) {
	if len(s.rows) == 0 {
		return nil, 0, io.EOF
	}
	r := s.rows[0]
	s.rows[0], s.rows = codec.SheetRow{}, s.rows[1:]
	return s.crop(r.Cells), r.Line, nil
}

// declare gives the columns the types of their cells from a line on.
func (s *sheet) declare(columns []*store.Cells, line int, version1 bool) {
	// Some programs write every cell as text, which then says nothing.
	typed := slices.ContainsFunc(s.types, func(c codec.ColumnTypes) bool { return c.Numbers >= line })
	for k, c := range s.types[s.left:min(s.right, s.left+len(columns))] {
		switch cells := columns[k]; {
		// XlsxWriter saves 0 for the result of a formula, unless it is told the true one.
		case c.NoResult >= line || s.uncalculated && c.Zero >= line && c.OtherResult < line:
			cells.Type = store.Formulas
		case version1:
		case c.Numbers >= line:
			cells.Type = store.Numbers
		case c.DeclaredStrings >= line && c.Strings < line && typed:
			cells.Type = store.Strings
		case c.Strings >= line && typed:
			cells.Type = store.LooseStrings
		}
	}
}

// inferNotations finds the decimal mark from the cells of text alone, since the point of a stored number says nothing of it.
func (s *sheet) inferNotations(l *layout, o Options) {
	if o.Decimal != "" || o.version1() {
		l.notations = inferNotations(nil, l.width, o.Decimal)
		return
	}
	rows := s.sample()
	for i, r := range rows {
		for k, cell := range r.cells {
			if strings.Contains(cell, ".") && s.rows[i].Stored[s.left+k] {
				r.cells[k] = ""
			}
		}
	}
	l.findNotations(slices.DeleteFunc(rows, func(r row) bool { return r.line < l.firstLine }), o)
	for k := range l.notations {
		if s.types[s.left+k].Numbers >= l.firstLine && !s.hasNumberAsText(s.left+k, l.firstLine) {
			l.notations[k] = store.Plain
		}
	}
	s.respell(l.notations)
}

// hasNumberAsText looks in a column from a line on.
func (s *sheet) hasNumberAsText(column, line int) bool {
	return slices.ContainsFunc(s.rows, func(r codec.SheetRow) bool {
		return r.Line >= line && column < len(r.Cells) && !r.Stored[column] &&
			store.IsNumber(store.StripSymbol(strings.TrimSpace(r.Cells[column])))
	})
}

// respell puts the stored numbers in their columns' notations, so that they keep their values.
func (s *sheet) respell(notations []store.Notation) {
	for _, r := range s.rows {
		for k, stored := range r.Stored {
			if stored && k < s.left+len(notations) {
				r.Cells[k] = notations[k-s.left].Respell(r.Cells[k])
			}
		}
	}
}
