package export_test

import (
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/neural"
)

// derivedTrials have features that formulas and texts give.
func derivedTrials() []*trial {
	every := []string{"-x^2/3 - -X", "1/2*X + 2^-1*x", "min(x, 1/0)", "max(x, X)", "atan(1e30*x)", "erf(9*x)", "(stamp-1.7e12)*`2 x`"}
	for _, function := range formula.Functions() {
		if slices.Contains([]string{"log", "log10", "sqrt"}, function) {
			every = append(every, function+"(cost)")
		} else if function != "max" && function != "min" {
			every = append(every, function+"(x)")
		}
	}
	products := []string{"x*color", "color*size*X", "max(-99.9, 100*X)", "coded*x"} // only a cell of -99.9 is missing
	sized, notes := []string{"size"}, []string{"note", "reply"}
	codes := nadir.Options{Model: neural.Autoencoder, L2: new(0.01), Features: []string{"x", "color"}}
	codes.Hidden, codes.Tuning.Epochs = []int{2}, 5
	formulaCodes, textCodes := codes, codes
	formulaCodes.Add, textCodes.Add, textCodes.Text = []string{"X*color"}, []string{"x*X"}, notes[:1]
	return []*trial{
		{name: "functions", needsFloat64: true, bad: row{"x": "1", "cost": "-1"}, options: nadir.Options{
			Target: "amount", Features: []string{"X"}, Add: every, L2: new(0.01),
		}},
		{name: "products", needsFloat64: true, options: nadir.Options{
			Target: "class", Features: []string{"x"}, Categorical: sized, Add: products, L2: new(0.01),
		}},
		{name: "references", needsFloat64: true, options: nadir.Options{
			Target: "amount", Features: []string{"x", "color", "size"}, Categorical: sized,
			Add: []string{"x*color", "color*size"}, L2: new(0.0),
		}},
		{name: "addedterms", needsFloat64: true, has: []string{"curve"}, options: nadir.Options{
			Target: "bent", Features: []string{"x"}, Add: []string{"tanh(X)*color", "X^3"},
		}},
		{name: "addedcodes", needsFloat64: true, options: formulaCodes},
		{name: "texts", options: nadir.Options{Target: "class", Features: notes, Text: notes}},
		{name: "textterms", has: []string{"curve"}, options: nadir.Options{
			Target: "bent", Features: []string{"x", "color", "note"}, Text: notes[:1], Add: []string{"abs(X)^0.1"},
		}},
		{name: "textcodes", options: textCodes},
	}
}

// addTexts gives a row two texts in many scripts, which tell of its targets. A fresh row's may be typed in other ways.
func addTexts(r row, random *rand.Rand, fresh bool) {
	words := strings.Fields("café Việt ậu ǖber 한국어 दिन दान क़लम 最高 がっこう ラーメン " +
		"สวัสดี οδός İstanbul straße a 42 null NA " +
		"co\u00adop می\u200cخواهم one\u200btwo \u212bngström \uf900 q\u0323\u0307 a\u0315\u0300 x² `\"\\ \u202eab")
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	for _, name := range []string{"note", "reply"} {
		text := map[bool]string{true: "rising", false: "falling"}[value(r["x"]) > 0]
		if strings.HasPrefix(r["bent"], "-") {
			text += " under"
		}
		for range random.IntN(12) {
			text += pick(" ", " ", ", ", "\n", "") + pick(words...)
		}
		if fresh {
			swapped := strings.ReplaceAll(norm.NFD.String(text), "\u0323\u0302", "\u0302\u0323")
			wordless := pick("", "?!", "zzz qqq", "null", "NA", "\u0301a")
			text = pick(text, strings.ToUpper(text), norm.NFD.String(text), swapped, wordless)
		}
		r[name] = text
	}
}
