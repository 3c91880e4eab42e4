package export

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/lists"
)

// sourceTerms are what the templates need for terms, formulas and words.
type sourceTerms struct {
	Axes    []sourceAxis
	Terms   []sourceTerm
	Cycles  bool
	Year    float64
	Ceiling *float64

	Derived      []sourceRow // the weights of the features of texts and formulas
	Formulas     []sourceFormula
	Softplus     bool
	MissingTexts []string
	Unicode      unicodeTables
}

type sourceAxis struct {
	Title         string
	Column, Slots int
	Cycle         additive.Cycle
	Pieces        []sourceRow
}

type sourceTerm struct {
	Title   string
	Axes    []int
	Effects []float64
}

type sourceFormula struct {
	Text, Value   string
	Operands      []operand
	First         int
	Centers, Fill []float64
	Lows, Highs   []float64
}

func (s *source) addDerived(p *predictor, taken map[string]bool) {
	first := 0
	for _, t := range p.texts {
		s.Texts = append(s.Texts, sourceColumn{Name: t.Name, Field: identifier(t.Name, taken), Vocabulary: t.Vocabulary, First: first})
		first += len(t.features)
	}
	if s.Texts != nil {
		s.MissingTexts, s.Unicode = p.missingTexts(), newUnicodeTables()
	}
	for _, f := range p.formulas {
		value := f.expression(f.root)
		s.Formulas = append(s.Formulas, sourceFormula{
			Text: f.text, Value: value, Operands: f.operands, First: first, Lows: f.lows, Highs: f.highs,
			Centers: lists.Map(f.features, func(n number) float64 { return n.center }),
			Fill:    lists.Map(f.features, func(n number) float64 { return n.fill }),
		})
		s.Softplus, first = s.Softplus || strings.Contains(value, "softplus"), first+len(f.features)
	}
	s.Derived = lists.Map(p.derived(), func(n number) sourceRow { return sourceRow{values: n.weights} })
}

// addTerms returns how many numbers the terms take.
func (s *source) addTerms(p *predictor) (count int) {
	s.Year, s.Ceiling = additive.Year, p.ceiling
	for _, a := range p.axes {
		pieces := lists.Map(a.pieces, func(p piece) sourceRow {
			if math.IsInf(p.edge, 0) { // Go has no literal for it, and the search does not look at either end
				p.edge = 0
			}
			return sourceRow{values: []float64{p.edge, float64(p.slot), p.start, p.width}}
		})
		s.Axes = append(s.Axes, sourceAxis{a.title(), a.column, a.slots(), a.Cycle, pieces})
		s.Cycles, count = s.Cycles || a.Cycle != "", count+4*len(pieces)
	}
	for _, t := range p.terms {
		titles := lists.Map(t.axes, func(at int) string { return s.Axes[at].Title })
		s.Terms = append(s.Terms, sourceTerm{strings.Join(titles, " with "), t.axes, slices.Concat(t.effects...)})
		count += len(t.effects) * len(p.bias)
	}
	return count
}
