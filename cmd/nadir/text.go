package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// A page is text for a person, in paragraphs and aligned rows.
type page struct{ columns *tabwriter.Writer }

// line adds a line. Its cells line up with those of the lines around it.
func (p *page) line(cells ...string) {
	_, _ = io.WriteString(p.columns, strings.Join(mapped(cells, plain), "\t")+"\n") // it writes to memory
}

func (p *page) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

// list adds items in a column beside their heading, if there are any.
func (p *page) list(heading string, items []string) {
	for _, line := range wrap(items) {
		p.line("  "+heading, line)
		heading = ""
	}
}

// mapped applies f to each item. The result is never nil, so that in JSON it is a list.
func mapped[Item, Result any](items []Item, f func(Item) Result) []Result {
	results := make([]Result, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// plain spells out the characters that a terminal would obey instead of showing.
func plain(text string) string {
	return spellOut(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// withoutControls escapes the control characters in JSON, of which package json escapes only the first 32.
func withoutControls(text string) string {
	return spellOut(text, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func spellOut(text string, spell func(control rune) string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(spell(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	default:
		return fmt.Sprintf("%d %ss", n, noun)
	}
}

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
