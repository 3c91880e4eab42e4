package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
)

// A page is text for a person, in paragraphs and aligned rows.
type page struct{ columns *tabwriter.Writer }

// line adds a line. Its cells line up with those of the lines around it.
func (p *page) line(cells ...string) {
	_, _ = io.WriteString(p.columns, strings.Join(lists.Map(cells, wording.Plain), "\t")+"\n") // it writes to memory
}

// row is [page.line] for a name and a list of cells.
func (p *page) row(name string, cells []string) { p.line(append([]string{name}, cells...)...) }

func (p *page) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

// list adds items in a column beside their heading, if there are any.
func (p *page) list(heading string, items []string) {
	for _, line := range wrap(items) {
		p.line("  "+heading, line)
		heading = ""
	}
}

// withoutControls escapes the control characters in JSON, of which package json escapes only the first 32.
func withoutControls(text string) string {
	return wording.ReplaceControls(text, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// count writes "1 row" or "2 rows".
func count(n int, noun string) string { return strconv.Itoa(n) + " " + wording.Plural(n, noun) }

// wrap joins items into a few short lines, and counts those that do not fit.
func wrap(items []string) (lines []string) {
	const width, most = 60, 8
	for i, item := range items {
		switch last := len(lines) - 1; {
		case i == 0:
			lines = []string{item}
		case len(lines[last])+len(item) < width:
			lines[last] += ", " + item
		case len(lines) < most:
			lines[last] += ","
			lines = append(lines, item)
		default:
			return append(lines, fmt.Sprintf("and %d more", len(items)-i))
		}
	}
	return lines
}

// fourDigits writes a number to four significant digits, with no exponent for everyday sizes.
func fourDigits(v float64) string {
	if size := math.Abs(v); size >= 1e4 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// signed leaves room for a sign, so that numbers line up.
func signed(v float64) string {
	if v < 0 {
		return fourDigits(v)
	}
	return " " + fourDigits(v)
}

// twoDigits writes a standard error, which is known to two digits at best.
func twoDigits(v float64) string {
	if v >= 99 && v < 1e9 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.2g", v)
}

// tenDigits writes the value of a formula or of its variables.
func tenDigits(v float64) string {
	if v == 0 { // of either sign
		return "0"
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}

// allDigits writes a number exactly, and nothing for NaN.
func allDigits(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// orNull stands for a number that may not exist.
func orNull(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
