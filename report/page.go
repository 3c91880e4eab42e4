// Package report describes a fit in one HTML page with inline SVG plots.
//
// A page has no scripts and loads nothing. It follows the reader's light or dark
// setting, fits a phone, and stays small however large the data.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Page is a report, ready to write.
type Page struct{ content }

// content is what the template shows.
type content struct {
	Command string // that the page is for
	Title   string
	Formula bool // the title is a formula
	Terms   bool // it needs the styles of a model with terms
	Verdict verdict
	Facts   []fact
	Remarks []string

	Sections []section
}

// A verdict says at the top how the run ended. Its tone is "good", "wary" or "bad".
type verdict struct{ Tone, Heading, Detail string }

type fact struct{ Name, Value, Aside string }

type section struct {
	Title, Text string
	Scores      []fact
	Figures     []figure
	Multiples   []figure // small, and all of one size
	Effects     []figure // in columns
}

// A figure has one of Chart, Forest, Matrix, Table, Map and Words.
type figure struct {
	Title, Caption string
	Chart          *plot.Drawing
	Forest         *forestPlot
	Matrix         *shadedTable
	Table          *listing
	Map            *plot.ShadedMap
	Words          []wordList
}

// A listing is a table whose first column names its rows.
type listing struct {
	Head []string
	Rows [][]string
}

//go:embed page.html page.css terms.html terms.css
var files embed.FS

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"text":          visible,
		"signed":        signed,
		"side":          func() int { return plot.Side },
		"seriesClasses": func() int { return seriesClasses },
	}).ParseFS(files, "*"))
})

// Write writes the page.
func (p *Page) Write(w io.Writer) error { return layout().Execute(w, p.content) }

func (p *Page) setFormulaTitle(text string) { p.Title, p.Formula = shorten(text, 200), true }

func (p *Page) addFact(name, value string) { p.Facts = append(p.Facts, fact{Name: name, Value: value}) }

// add adds a section, if there is anything in it.
func (p *Page) add(title, text string, figures ...figure) {
	if text != "" || len(figures) > 0 {
		p.Sections = append(p.Sections, section{Title: title, Text: text, Figures: figures})
	}
}

// verdictOn says how a run ended. It never calls a run that was only stopped converged.
func verdictOn(status optimize.Status, reason string) verdict {
	switch status {
	case optimize.Converged:
		return verdict{"good", "Converged", reason + "."}
	case optimize.Stopped:
		return verdict{"wary", "Stopped, not converged", reason + "."}
	default:
		return verdict{"bad", fmt.Sprintf("Not converged (%s)", status), reason + ". What follows is not the optimum."}
	}
}

// finished reports whether a run gave the answer that was asked for.
func finished(status optimize.Status) bool {
	return status == optimize.Converged || status == optimize.Stopped
}

// The style sheet has so many colours, and three kinds of dash to tell more series apart.
const (
	colours       = 8
	seriesClasses = 3 * colours
)

// seriesClass is the CSS class of the i-th series in a chart's key.
func seriesClass(i int) string {
	return fmt.Sprintf("k%d c%d d%d", i%seriesClasses, i%colours, i%seriesClasses/colours)
}

var english = message.NewPrinter(language.English)

// visible spells out the characters that would hide or reorder text, and bounds its
// length. The template passes all text through it, and then escapes it.
func visible(text string) string {
	const most = 700
	return wording.Plain(shorten(text, most))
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

// count writes "1 row" or "2,000 rows".
func count(n int, noun string) string { return english.Sprintf("%d %s", n, wording.Plural(n, noun)) }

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
