package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// A text is a column that is read as words.
type text struct {
	table.Field
	features []number
}

// addText adds the column whose features start at j.
func (p *predictor) addText(field table.Field, j int) {
	features := lists.Map(lists.UpTo(field.Len()), func(k int) number { return number{feature: j + k, weights: p.uncenter(j + k)} })
	p.texts = append(p.texts, text{field, features})
}

// missingTexts lists the texts that stand for a missing cell, and so have no words.
func (p *predictor) missingTexts() []string {
	e := p.Encoding()
	usual := slices.DeleteFunc(table.MissingSpellings(), func(text string) bool { return slices.Contains(e.NotMissing, text) })
	return slices.Compact(slices.Sorted(slices.Values(append(usual, lists.Map(e.Missing, strings.TrimSpace)...))))
}

// unicodeTables hold what a Go export needs to compose accents, which the standard library cannot.
// An entry is a character and then its value.
type unicodeTables struct{ Decompositions, Composites, Classes []string }

func newUnicodeTables() (t unicodeTables) {
	const lastWithEntry = 0x2ffff
	for r := rune(0); r <= lastWithEntry; r++ {
		own := string(r)
		properties := norm.NFD.PropertiesString(own)
		if class := properties.CCC(); class != 0 {
			t.Classes = append(t.Classes, fmt.Sprintf("%c%03d", r, class))
		}
		if properties.Decomposition() == nil || unicode.Is(unicode.Hangul, r) { // its syllables follow a rule
			continue
		}
		parts := []rune(norm.NFD.String(own))
		if last := len(parts) - 1; norm.NFC.IsNormalString(own) {
			t.Composites = append(t.Composites, own+norm.NFC.String(string(parts[:last]))+string(parts[last]))
		} else {
			t.Decompositions = append(t.Decompositions, own+string(parts))
		}
	}
	return t
}

// stringsLiteral writes a []string, several to a line.
func stringsLiteral(texts []string, quote func(string) string) string {
	const perLine = 8
	var literal strings.Builder
	for line := range slices.Chunk(texts, perLine) {
		literal.WriteString(strings.Join(lists.Map(line, quote), ", ") + ",\n")
	}
	return "[]string{\n" + literal.String() + "}"
}
