package read

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/store"
)

// A cellFormat is what a number format says that a cell is.
type cellFormat uint8

const (
	generalFormat cellFormat = iota
	dateFormat
	timeFormat
	elapsedFormat // as [h]:mm
	percentFormat
	textFormat
)

// A cellFormatter writes the numbers of a workbook as a text file would have them, but unrounded.
type cellFormatter struct {
	Options
	from1904 bool
	formats  map[int32]cellFormat // by style
}

func newCellFormatter(book *excelize.File, o Options) (*cellFormatter, error) {
	properties, err := book.GetWorkbookProps()
	s := &cellFormatter{Options: o, from1904: properties.Date1904 != nil && *properties.Date1904, formats: map[int32]cellFormat{}}
	if err != nil || book.Styles == nil || book.Styles.CellXfs == nil {
		return s, err
	}
	for id := range book.Styles.CellXfs.Xf {
		style, err := book.GetStyle(id)
		if err != nil {
			return nil, err
		}
		s.formats[int32(id)] = s.formatOf(style)
	}
	return s, nil
}

var (
	// literal matches the parts of a number format that say nothing of its kind.
	literal = store.Pattern(`"[^"]*"|[\\_*].|\[[^\]]{3,}\]|general|am/pm`)
	elapsed = store.Pattern(`\[(h+|m+|s+)\]`)
)

func (s *cellFormatter) formatOf(style *excelize.Style) cellFormat {
	if style.CustomNumFmt != nil {
		whole := strings.ToLower(*style.CustomNumFmt)
		switch code := literal().ReplaceAllString(whole, ""); {
		case elapsed().MatchString(whole) && !s.version1():
			return elapsedFormat
		case strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm"):
			return dateFormat
		case strings.ContainsAny(code, "hs"):
			return timeFormat
		case strings.Contains(code, "%"):
			return percentFormat
		case code == "@":
			return textFormat
		}
		return generalFormat
	}
	// The built-in formats, of which those from 27 to 36 and from 50 up are East Asian.
	switch n := style.NumFmt; {
	case n == 9 || n == 10:
		return percentFormat
	case n == 46:
		return elapsedFormat
	case n == 49:
		return textFormat
	case n >= 18 && n <= 21 || n == 45 || n == 47 || n == 32 || n == 33:
		return timeFormat
	case n >= 14 && n <= 22 || n >= 27 && n <= 36 || n >= 50 && n <= 58:
		return dateFormat
	}
	return generalFormat
}

func (s *cellFormatter) spell(stored string, t cellType) string {
	const lastDay = 3e6
	v, isNumber := store.Parse(stored)
	switch {
	case !isNumber || t.text:
		return stored
	case t.boolean:
		return strings.ToUpper(strconv.FormatBool(v != 0))
	}
	switch format := s.resolveTime(s.formats[t.style], v); {
	case format == dateFormat && math.Abs(v) < lastDay:
		return spellTimestamp(s.timestamp(v))
	case format == elapsedFormat && math.Abs(v) < lastDay:
		return strings.TrimPrefix(spellDuration(milliseconds(v), time.Millisecond), "0")
	case format == percentFormat:
		return s.withDecimalMark(store.Format(store.MovePoint(v, 2))) + "%"
	case len(stored) > 15 && strings.Contains(stored, "."): // Excel stores 2.6 as 2.6000000000000001
		return s.withDecimalMark(store.Format(v))
	default:
		return s.withDecimalMark(stored)
	}
}

// resolveTime decides whether a cell in a time format is a duration, or a timestamp whose date is hidden.
func (s *cellFormatter) resolveTime(format cellFormat, days float64) cellFormat {
	const (
		longest         = 10_000 // days: 27 years, or a date in 1927
		longestVersion1 = 40
	)
	switch {
	case format != timeFormat && format != elapsedFormat:
		return format
	case s.version1() && days < 0:
		return generalFormat
	case s.version1() && days >= longestVersion1, format == timeFormat && days >= longest:
		return dateFormat
	default:
		return elapsedFormat
	}
}

func (s *cellFormatter) timestamp(days float64) time.Time {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if s.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days >= 1 && days < 60 && !s.version1() { // day 60 is a 29 February that 1900 did not have
		days++
	}
	return time.UnixMilli(epoch.UnixMilli() + milliseconds(days))
}

func milliseconds(days float64) int64 { return int64(math.Round(days * (secondsInDay * 1000))) }

// A columnTypes holds the last line on which a sheet's column has each type of cell,
// so that those of the titles and the header can be set aside later.
type columnTypes struct {
	numbers, strings, declaredStrings int
	// Of the formulas: one with no result, one whose result is 0, and one with any other.
	noResult, zero, otherResult int
}

// note takes a cell's value as it is stored.
func (c *columnTypes) note(t cellType, f cellFormat, value string, line int) {
	switch {
	case !t.formula:
	case value == "" && (!t.text || !t.hasResult):
		c.noResult = line
	case value == "0":
		c.zero = line
	default:
		c.otherResult = line
	}
	switch _, isNumber := store.Parse(value); {
	case value == "" || t.boolean:
	case !t.text && isNumber:
		c.numbers = line
	case f == textFormat:
		c.declaredStrings = line
	default:
		c.strings = line
	}
}

// declare gives the columns the types of their cells from a line on.
func (s *sheet) declare(columns []*store.Cells, line int, version1 bool) {
	// Some programs write every cell as text, which then says nothing.
	typed := slices.ContainsFunc(s.types, func(c columnTypes) bool { return c.numbers >= line })
	for k, c := range s.types[s.left:min(s.right, s.left+len(columns))] {
		switch cells := columns[k]; {
		// XlsxWriter saves 0 for the result of a formula, unless it is told the true one.
		case c.noResult >= line || s.uncalculated && c.zero >= line && c.otherResult < line:
			cells.Type = store.Formulas
		case version1:
		case c.numbers >= line:
			cells.Type = store.Numbers
		case c.declaredStrings >= line && c.strings < line && typed:
			cells.Type = store.Strings
		case c.strings >= line && typed:
			cells.Type = store.LooseStrings
		}
	}
}

// inferNotations finds the decimal mark from the columns of text alone. Numbers that
// the sheet stores as such say nothing of it, and must not follow it.
func (s *sheet) inferNotations(l *layout, o Options) {
	if o.Decimal != "" || o.version1() {
		l.notations = inferNotations(nil, l.width, o.Decimal)
		return
	}
	isStored := func(k int) bool { return s.types[s.left+k].numbers >= l.firstLine }
	rows := slices.DeleteFunc(s.sample(), func(r row) bool { return r.line < l.firstLine })
	for _, r := range rows {
		for k := range r.cells {
			if isStored(k) {
				r.cells[k] = ""
			}
		}
	}
	l.findNotations(rows, o)
	for k := range l.notations {
		if isStored(k) {
			l.notations[k] = store.Plain
		}
	}
}
