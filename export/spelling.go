package export

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// spellings lists the texts that stand for each level, its own first, and then those
// for a missing cell. An export can only look text up, so the likely variants are
// encoded here, and each is listed under the level that it matches.
func spellings(levels []string, e *table.Encoding) [][]string {
	column := table.Encoding{
		Fields:  []table.Field{{Name: "cell", Levels: levels, Indicator: true}},
		Missing: e.Missing, NotMissing: e.NotMissing, Version1: e.Version1,
	}
	texts := slices.Concat(levels, table.MissingSpellings(), e.Missing, table.TruthSpellings())
	texts = append(texts, slices.Concat(lists.Map(texts, variants)...)...)
	byLevel, tried := make([][]string, len(levels)+1), map[string]bool{}
	for _, text := range texts {
		if !tried[text] {
			// A text is never refused as a level.
			_ = column.Record(map[string]any{"cell": text}, func(k int, _ float64) { byLevel[k] = append(byLevel[k], text) })
		}
		tried[text] = true
	}
	return byLevel
}

// variants returns a text in other letter cases, with its accents apart, as other programs
// print its number, and each of these with a full stop after it and without.
func variants(text string) (all []string) {
	text = strings.TrimSuffix(text, ".")
	_, first := utf8.DecodeRuneInString(text)
	forms := []string{
		strings.ToLower(text), strings.ToUpper(text), strings.ToUpper(text[:first]) + strings.ToLower(text[first:]),
		cases.Title(language.Und).String(text), norm.NFD.String(text),
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		forms = []string{strconv.FormatFloat(value, 'f', -1, 64), text + ".0"}
	}
	for _, form := range append(forms, text) {
		all = append(all, form, form+".")
	}
	return all
}

// padded adds the commonest forms of stray space, which ONNX has no way to trim.
func padded(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, slices.Compact([]string{text, " " + text, text + " "})...)
	}
	return all
}

// missingNumbers lists the values that training was told to take for missing.
func (p *predictor) missingNumbers() (values []float64) {
	for _, text := range p.Encoding().Missing {
		if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !kernel.NotFinite(value) && p.imputes() {
			values = append(values, value)
		}
	}
	return values
}
