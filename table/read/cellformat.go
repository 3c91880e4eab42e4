package read

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/store"
)

// What a number in a workbook is shown as, once newSpeller has replaced the formats.
const (
	dateMark    = "date"
	timeMark    = "time"
	percentMark = "percent"
)

// A speller writes the numbers of a workbook as a text file would have them, but unrounded.
type speller struct {
	Options
	epoch time.Time
}

// newSpeller replaces each of a book's number formats by a word for its kind, because
// excelize streams a cell's formatted text but not its format.
func newSpeller(book *excelize.File, o Options) (*speller, error) {
	s := &speller{o, time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	properties, err := book.GetWorkbookProps()
	if err != nil || book.Styles == nil || book.Styles.CellXfs == nil {
		return s, err
	}
	if properties.Date1904 != nil && *properties.Date1904 {
		s.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	marks := make([]string, len(book.Styles.CellXfs.Xf))
	for id := range marks {
		style, err := book.GetStyle(id)
		if err != nil {
			return nil, err
		}
		marks[id] = markOf(style)
	}
	formats := map[string]*int{"": new(0)}
	for _, mark := range []string{dateMark, timeMark, percentMark} {
		id, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(strconv.Quote(mark))})
		if err != nil {
			return nil, err
		}
		formats[mark] = book.Styles.CellXfs.Xf[id].NumFmtID
	}
	for id, mark := range marks {
		book.Styles.CellXfs.Xf[id].NumFmtID = formats[mark]
	}
	return s, nil
}

// groupedText matches the XML of a text cell such as 1.500.
var groupedText = store.Pattern(`(<(?:\w+:)?t(?: [^>]*)?>[-+]?\d{1,3}\.\d{3})<`)

// keepTextApart puts a space after such text. Excelize streams no types, so it would
// pass for a stored number, whose point is always a decimal one.
func keepTextApart(book *excelize.File) {
	for name, part := range book.Pkg.Range {
		if content, ok := part.([]byte); ok {
			book.Pkg.Store(name, groupedText().ReplaceAll(content, []byte("$1 <")))
		}
	}
}

// literal matches the parts of a number format that say nothing of its kind.
var literal = store.Pattern(`"[^"]*"|[\\_*].|\[[^\]]{3,}\]|general|am/pm`)

func markOf(style *excelize.Style) string {
	if style.CustomNumFmt != nil {
		switch code := literal().ReplaceAllString(strings.ToLower(*style.CustomNumFmt), ""); {
		case strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm"):
			return dateMark
		case strings.ContainsAny(code, "hs"):
			return timeMark
		case strings.Contains(code, "%"):
			return percentMark
		}
		return ""
	}
	// The built-in formats, of which those from 27 up are East Asian.
	switch n := style.NumFmt; {
	case n == 9 || n == 10:
		return percentMark
	case n >= 18 && n <= 21 || n >= 45 && n <= 47 || n == 32 || n == 33:
		return timeMark
	case n >= 14 && n <= 22 || n >= 27 && n <= 36 || n >= 50 && n <= 58:
		return dateMark
	}
	return ""
}

func (s *speller) spell(stored, shown string) string {
	const millisecondsInDay, lastDay = 86_400_000, 3e6
	v, isNumber := store.Parse(stored)
	if !isNumber {
		return stored
	}
	if shown == "TRUE" || shown == "FALSE" {
		return shown
	}
	milliseconds := int64(math.Round(v * millisecondsInDay))
	clock := time.UnixMilli(milliseconds).UTC()
	switch mark := strings.TrimPrefix(shown, "-"); {
	case mark == dateMark && math.Abs(v) < lastDay:
		return spellMoment(time.UnixMilli(s.epoch.UnixMilli() + milliseconds))
	case mark == timeMark && v >= 0 && v < 40:
		return strconv.FormatInt(milliseconds/3_600_000, 10) + clock.Format(":04:05.999")
	case mark == timeMark && v >= 0 && v < lastDay: // a moment of which only the time is shown
		return spellMoment(time.UnixMilli(s.epoch.UnixMilli() + milliseconds))
	case mark == percentMark:
		return s.native(store.Format(store.Shift(v, 2))) + "%"
	case len(stored) > 15 && strings.Contains(stored, "."): // Excel stores 2.6 as 2.6000000000000001
		return s.native(store.Format(v))
	default:
		return s.native(stored)
	}
}

func spellMoment(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}
