package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A DateOrder says where a date such as 01/02/03 has its day, month and year.
type DateOrder string

// The orders in use.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

const secondsInDay = 24 * 60 * 60

// A date is the parts of a written date, which may not say what order they are in.
type date struct {
	parts     [3]int
	order     DateOrder // empty if the spelling leaves it open
	shortYear bool
	farYear   bool // the year has four digits, and is outside the usual range
	dashed    bool
	monthOnly bool
	seconds   float64 // since midnight in UTC
}

// UsualFirstYear begins the century of a two-digit year, where nothing suggests another.
const UsualFirstYear = 1940

// part returns the year, month or day, by its letter in the order, as it was written.
func (d date) part(order DateOrder, letter byte) int {
	return d.parts[strings.IndexByte(string(cmp.Or(d.order, order)), letter)]
}

// days returns the days since 1970, and whether the date exists. The given order is used
// only if the spelling leaves it open. firstYear is as in a [Reading].
func (d date) days(order DateOrder, firstYear int) (float64, bool) {
	if d.order == "" && order == YearFirst && !d.shortYear {
		return 0, false
	}
	year, month, day := d.part(order, 'y'), d.part(order, 'm'), d.part(order, 'd')
	if d.shortYear || d.farYear && firstYear == 0 && d.order == YearFirst && year != 9999 {
		firstYear = cmp.Or(firstYear, UsualFirstYear)
		year = firstYear + (year+100-firstYear%100)%100
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return (float64(t.Unix()) + d.seconds) / secondsInDay, t.Day() == day && int(t.Month()) == month && year > 0
}

// parseDate reads a date with or without a time of day. Date libraries cannot serve, because
// the order of day and month must stay undecided until the whole column has been seen.
func parseDate(text string) (d date, ok bool) {
	if text, d.seconds, ok = cutClock(inUsualForm(text)); !ok {
		return d, false
	}
	words := strings.FieldsFunc(strings.ToLower(text), separatesDates)
	if len(words) == 4 && abbreviates(words[0], weekdays) > 0 {
		words = words[1:]
	}
	if len(words) == 2 && !strings.ContainsAny(text, ".,") { // not 2024.10, which is a number
		if d.monthOnly = true; isUsualYear(words[0]) {
			words = append(words, "1")
		} else if isUsualYear(words[1]) {
			words, d.order = append([]string{"1"}, words...), DayFirst
		}
	}
	if len(words) != 3 {
		return d, false
	}
	d.dashed = strings.Contains(text, "-")
	d.farYear = slices.ContainsFunc(words, func(word string) bool { return isYear(word) && !isUsualYear(word) })
	if d.farYear && len(text) < len("31.12.2999") && strings.Contains(text, ".") { // a version, such as 1.2.1034
		return d, false
	}
	named, ok := d.setParts(words)
	switch {
	case isYear(words[0]):
		d.order = YearFirst
		return d, ok && len(words[2]) < 5 && !isYear(words[2]) && named != 2
	case named == 0:
		d.order = MonthFirst
	case named == 1:
		d.order = DayFirst
	case strings.Contains(text, ",") || strings.Count(text, " ") == 2 && !strings.Contains(text, "."):
		return d, false // a list of numbers
	}
	d.shortYear = len(words[2]) == 2
	return d, ok && IsDigits(words[2]) && (d.shortYear || isYear(words[2]))
}

var (
	// runTogether matches 31JAN2024:18:30:00 from SAS and Stata, and 31/Jan/2024:18:30:00 from web servers.
	runTogether = Pattern(`^(\d\d?)/?([A-Za-z]{3})/?(\d{4})(?:[: ](.+))?$`)
	// compact matches 20240131T183000, the basic format of ISO 8601.
	compact = Pattern(`^(\d{4})(\d\d)(\d\d)T(\d\d):?(\d\d):?(\d\d(?:[.,]\d+)?)?(Z|[-+][\d:]+)?$`)
	// yearLast matches Wed Jan 31 18:30:00 2024, from C's ctime.
	yearLast = Pattern(`^([A-Za-z]{3} [A-Za-z]{3} +\d\d?) (\d\d:.+) (\d{4})$`)
)

func separatesDates(r rune) bool {
	return r == ' ' || r == ',' || r == '-' || r == '.' || r == '/' || r == '年' || r == '月' || r == '日'
}

// inUsualForm rewrites a date so that its parts have separators and come before the time.
func inUsualForm(text string) string {
	if len(text) > 8 && text[8] == 'T' {
		if m := compact().FindStringSubmatch(text); m != nil {
			return strings.Join(m[1:4], "-") + "T" + m[4] + ":" + m[5] + ":" + cmp.Or(m[6], "00") + m[7]
		}
	}
	if !strings.ContainsFunc(text[:min(len(text), 4)], unicode.IsLetter) {
		return text
	}
	return strings.TrimSpace(yearLast().ReplaceAllString(runTogether().ReplaceAllString(text, "$1 $2 $3 $4"), "$1 $3 $2"))
}

// setParts reads three words, and returns which is the name of a month, or -1.
func (d *date) setParts(words []string) (named int, ok bool) {
	named = -1
	for i, word := range words {
		if month := abbreviates(word, months); month > 0 && named < 0 {
			d.parts[i], named = month, i
			continue
		}
		if n := len(word) - 2; n > 0 && n <= 2 && slices.Contains([]string{"st", "nd", "rd", "th"}, word[n:]) {
			word = word[:n]
		}
		if !IsDigits(word) || len(word) == 3 || len(word) > 4 {
			return named, false
		}
		d.parts[i], _ = strconv.Atoi(word) // they are digits
	}
	return named, true
}

func isYear(word string) bool { return len(word) == 4 && IsDigits(word) }

func isUsualYear(word string) bool {
	return isYear(word) && word >= "1600" && word < "2300" || word == "9999"
}

// IsFar reports whether a date is outside the years 1600 to 2299, as are the stand-ins for "never".
// A model file of version 1 moves such a year if it comes first, and then only the spelling shows it.
func (c *Cells) IsFar(i int) bool {
	const first, end = -135140, 120530 // 1600-01-01 and 2300-01-01
	if v := c.Values[i]; c.FirstYear != 0 || !(v >= first && v < end) {
		return v < first || v >= end
	}
	text := c.Text(i)
	return len(text) > 4 && isYear(text[:4]) && !isUsualYear(text[:4])
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// abbreviates returns the position from 1 of the name that word is short for, or 0.
func abbreviates(word string, names []string) int {
	if len(word) < 3 || word[0] < 'a' {
		return 0
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, word) }) + 1
}

// cutClock returns a text without its time of day, and that time. It fails if the time is malformed.
func cutClock(text string) (rest string, seconds float64, ok bool) {
	before, _, found := strings.Cut(text, ":")
	if !found {
		return text, 0, true
	}
	start := strings.LastIndexAny(before, " T") + 1
	c, ok := parseClock(text[start:])
	return text[:max(start-1, 0)], c.seconds, ok && c.hours <= 24
}

// IsDateOrTime reports whether text could be a date or a time.
func IsDateOrTime(text string) bool {
	_, isClock := parseDuration(text)
	d, isDate := parseDate(text)
	_, dayFirst := d.days(DayFirst, UsualFirstYear)
	_, monthFirst := d.days(MonthFirst, UsualFirstYear)
	return isClock || isDate && (dayFirst || monthFirst)
}
