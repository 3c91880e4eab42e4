package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/nadir/nadir/report/internal/plot"
)

var english = message.NewPrinter(language.English)

// visible spells out the characters that would hide or reorder text, and bounds its
// length. The template passes all text through it, and then escapes it.
func visible(text string) string {
	const most = 700
	var out strings.Builder
	for _, r := range shorten(text, most) {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// name shortens a column's or a class's name, or says that it has none.
func name(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(blank)"
	}
	return shorten(text, 48)
}

// shorten cuts out the middle, since names that are alike tend to differ at an end.
func shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	tail := most / 3
	return string(runes[:most-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

func capital(phrase string) string {
	_, first := utf8.DecodeRuneInString(phrase)
	return strings.ToUpper(phrase[:first]) + phrase[first:]
}

// count writes "1 row" or "2,000 rows".
func count(n int, noun string) string {
	if n != 1 {
		if strings.HasSuffix(noun, "s") {
			noun += "e"
		}
		noun += "s"
	}
	return english.Sprintf("%d %s", n, noun)
}

// number writes so many significant digits, with no exponent for everyday sizes.
func number(v float64, digits int) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "none"
	case math.IsInf(v, 0):
		return strings.NewReplacer("+Inf", "∞", "-Inf", "−∞").Replace(strconv.FormatFloat(v, 'g', 1, 64))
	case size >= math.Pow10(max(digits-1, 2)) && size < 1e9:
		return plot.Tidy(english.Sprintf("%.0f", v))
	}
	return plot.Tidy(strconv.FormatFloat(v+0, 'g', digits, 64)) // the sum turns −0 into 0
}
