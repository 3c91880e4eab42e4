package excel

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/codec"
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
	codec.Request
	from1904 bool
	formats  map[int32]cellFormat // by style
}

func newCellFormatter(book *excelize.File, r codec.Request) (*cellFormatter, error) {
	properties, err := book.GetWorkbookProps()
	s := &cellFormatter{Request: r, from1904: properties.Date1904 != nil && *properties.Date1904, formats: map[int32]cellFormat{}}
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
		case elapsed().MatchString(whole) && !s.Version1:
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

// spell also reports whether the text is a number's, and so has a point whatever the sheet's own text has.
func (s *cellFormatter) spell(stored string, t cellType) (text string, isNumber bool) {
	const lastDay = 3e6
	v, isNumber := store.Parse(stored)
	switch {
	case !isNumber || t.text:
		return stored, false
	case t.boolean:
		return strings.ToUpper(strconv.FormatBool(v != 0)), false
	}
	switch format := s.resolveTime(s.formats[t.style], v); {
	case format == dateFormat && math.Abs(v) < lastDay:
		return codec.SpellTimestamp(s.timestamp(v)), false
	case format == elapsedFormat && math.Abs(v) < lastDay:
		return strings.TrimPrefix(store.SpellDuration(milliseconds(v), time.Millisecond), "0"), false
	case format == percentFormat:
		return store.Format(store.MovePoint(v, 2)) + "%", true
	case len(stored) > 15 && strings.Contains(stored, "."): // Excel stores 2.6 as 2.6000000000000001
		return store.Format(v), true
	default:
		return stored, true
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
	case s.Version1 && days < 0:
		return generalFormat
	case s.Version1 && days >= longestVersion1, format == timeFormat && days >= longest:
		return dateFormat
	default:
		return elapsedFormat
	}
}

func (s *cellFormatter) timestamp(days float64) time.Time {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if s.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days >= 1 && days < 60 && !s.Version1 { // day 60 is a 29 February that 1900 did not have
		days++
	}
	return time.UnixMilli(epoch.UnixMilli() + milliseconds(days))
}

func milliseconds(days float64) int64 { return int64(math.Round(days * (codec.SecondsInDay * 1000))) }

// noteType takes a cell's value as it is stored.
func noteType(c *codec.ColumnTypes, t cellType, f cellFormat, value string, line int) {
	switch {
	case !t.formula:
	case value == "" && (!t.text || !t.hasResult):
		c.NoResult = line
	case value == "0":
		c.Zero = line
	default:
		c.OtherResult = line
	}
	switch _, isNumber := store.Parse(value); {
	case value == "" || t.boolean:
	case !t.text && isNumber:
		c.Numbers = line
	case f == textFormat:
		c.DeclaredStrings = line
	default:
		c.Strings = line
	}
}
