package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"

	"github.com/nadir/nadir/option"
)

// note writes a message to standard error, with a flag for each option that it names.
func (a *app) note(format string, args ...any) {
	a.progress.clear()
	lines := strings.Split(option.Sprintf(format, args...).WithFlags(), "\n")
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	_, _ = fmt.Fprintln(a.stderr, "nadir:", strings.Join(lines, "\n")) // there is nowhere to report a failure
}

// printJSON writes one object to standard output.
func (a *app) printJSON(object any) error {
	a.progress.clear()
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return a.write(withoutControls(string(text)) + "\n")
}

// withoutControls escapes the control characters in JSON, of which package json escapes only the first 32.
func withoutControls(text string) string {
	return spellOut(text, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// write puts text on standard output. A reader such as head may stop early, which is no failure.
func (a *app) write(text string) error {
	if _, err := io.WriteString(a.stdout, text); err != nil && !isUnread(err) {
		return outputError{err}
	}
	return nil
}

// isUnread reports whether an error says that the reader of standard output has gone.
func isUnread(err error) bool {
	onFile, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(onFile, syscall.EPIPE)
}

// orNull stands for a number that may not exist.
func orNull(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// A page is text for a person, in paragraphs and aligned rows.
type page struct{ text strings.Builder }

// line adds a line. Its cells line up with those of the lines around it.
func (p *page) line(cells ...string) {
	for i, cell := range cells {
		if i > 0 {
			p.text.WriteByte('\t')
		}
		p.text.WriteString(plain(cell))
	}
	p.text.WriteByte('\n')
}

func (p *page) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

func (a *app) print(p *page) error {
	a.progress.clear()
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if _, err := columns.Write([]byte(p.text.String())); err != nil {
		return err
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	return a.write(aligned.String())
}

// plain spells out the characters that a terminal would obey instead of showing.
func plain(text string) string {
	return spellOut(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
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

// digits writes a number to four significant digits, with no exponent for everyday sizes.
func digits(v float64) string {
	if size := math.Abs(v); size >= 1e4 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// wrap joins items into a few short lines, and counts those that do not fit.
func wrap(items []string) []string {
	const width, most = 60, 8
	lines := []string{items[0]}
	for i, item := range items[1:] {
		switch last := &lines[len(lines)-1]; {
		case len(*last)+len(item) < width:
			*last += ", " + item
		case len(lines) < most:
			*last += ","
			lines = append(lines, item)
		default:
			return append(lines, fmt.Sprintf("and %d more", len(items)-1-i))
		}
	}
	return lines
}

// signed leaves room for a sign, so that numbers line up.
func signed(v float64) string {
	if v < 0 {
		return digits(v)
	}
	return " " + digits(v)
}

// roughly writes a standard error, which is known to two digits at best.
func roughly(v float64) string {
	if v >= 99 && v < 1e9 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.2g", v)
}

// exact writes a number with all its digits, and nothing for NaN.
func exact(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
