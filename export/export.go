// Package export writes a fitted model for use without Nadir: as an [ONNX] graph,
// or as one file of [Go] that needs only the standard library.
//
// Both hold the model's scaling, its levels, its terms and its treatment of missing cells.
// Neither parses values: dates, prices and percentages come to them as numbers.
package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// A predictor is a model with its encoding folded into its first layer, whose
// sums are the bias plus one list of weights for each cell of a row, plus the effects of any terms.
type predictor struct {
	*nadir.Model
	numbers    []number
	categories []category
	texts      []text
	formulas   []added
	bias       []float64
	axes       []axis
	terms      []term
	ceiling    *float64
	activation string
	later      []nadir.Layer

	first                   nadir.Layer // as the model has it
	center, fill, deviation []float64   // of each feature
}

// A number is a numeric column, or a numbered feature.
type number struct {
	name, unit string
	index      int // as a LIBSVM file has it
	center     float64
	size       float64   // of a typical value
	weights    []float64 // multiply the value less its centre
	ifMissing  []float64 // replaces that product; nil if a value is required
	fill       float64   // what a missing value becomes, less the centre

	feature, indicator int // the model's features for the value, and for its absence
}

// title names a number, with users' text quoted.
func (n number) title() string {
	if n.name == "" {
		return strconv.Itoa(n.index)
	}
	return strconv.Quote(n.name)
}

// A category is a column of levels.
type category struct {
	name   string
	input  additive.Input
	levels []level // then one for a missing cell, and one for unknown text
}

// A level has exported fields for the template of a Go export.
type level struct {
	Spellings []string
	weights   []float64
	feature   int
	Shares    []float64 // of the levels before this one, if its weights are their mean
	Row       int       // among the weights of a Go export
}

func newPredictor(m *nadir.Model) (*predictor, error) {
	layers := m.Layers()
	p := &predictor{Model: m, bias: layers[0].Bias, activation: layers[0].Activation, later: layers[1:], first: layers[0]}
	p.center, p.fill = m.Centers()
	p.deviation = m.Deviations()
	var terms []additive.Term
	if model := m.Additive(); model != nil {
		added := len(model.Lines.Center) // the first feature of the formulas, which limit their own values
		for _, a := range m.Encoding().Added {
			added -= a.Len()
		}
		ranges := lists.Filter(model.Ranges, func(r additive.Range) bool { return r.Feature < added })
		terms, p.ceiling = append(p.limitedLines(ranges), model.Terms...), model.Ceiling
	}
	if numbered := m.Encoding().Numbered; numbered != nil {
		p.addNumbered(numbered)
	}
	next := 0
	for _, field := range m.Encoding().Fields {
		if field.Vocabulary != nil {
			p.addText(field, next)
		} else {
			p.addField(field, next)
		}
		next += field.Len()
	}
	for _, field := range m.Encoding().Operands {
		p.addOperand(field)
	}
	for _, a := range m.Encoding().Added {
		if err := p.addFormula(a, next); err != nil {
			return nil, err
		}
		next += a.Len()
	}
	for _, t := range terms {
		if err := p.addTerm(t); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// columnOf returns the weights of input j, by output.
func columnOf(byOutput [][]float64, j int) []float64 {
	return lists.Map(byOutput, func(weights []float64) float64 { return weights[j] })
}

func (p *predictor) number(j int) number {
	mean := p.center[j]
	if p.fill != nil { // with no intercept the centre is 0, but the fill is still the mean
		mean = p.fill[j]
	}
	return number{feature: j, center: p.center[j], size: math.Hypot(mean, p.deviation[j]), weights: columnOf(p.first.Weights, j)}
}

// uncenter moves a feature's centre into the bias, so that a zero adds nothing, and returns its weights.
func (p *predictor) uncenter(j int) []float64 {
	weights := columnOf(p.first.Weights, j)
	kernel.Axpy(-p.center[j], weights, p.bias)
	return weights
}

func (p *predictor) addNumbered(numbered *table.Numbered) {
	// A centre this many deviations from zero would cost two digits if it went into the bias.
	const farOut = 100
	for j := range numbered.Count {
		n := p.number(j)
		n.index = numbered.First + j
		if numbered.Indices != nil {
			n.index = numbered.Indices[j]
		}
		unused := p.Network() == nil && p.Additive() == nil && !slices.ContainsFunc(n.weights, func(w float64) bool { return w != 0 })
		if numbered.LIBSVM && unused && j > 0 { // the first stays, since runtimes refuse an empty matrix
			continue
		}
		if numbered.LIBSVM && math.Abs(n.center) <= farOut*p.deviation[j] {
			n.center, n.weights = 0, p.uncenter(j)
		}
		p.numbers = append(p.numbers, n)
	}
}

// addField adds the column whose features start at j.
func (p *predictor) addField(field table.Field, j int) {
	indicator := func(exists bool) (weights []float64, feature int) {
		if !exists {
			return make([]float64, len(p.bias)), noFeature
		}
		j++
		return p.uncenter(j - 1), j - 1
	}
	if len(field.Levels) > 0 {
		c := category{name: field.Name, input: additive.Input{Feature: j, Levels: field.Len()}}
		for k, texts := range spellings(field.Levels, p.Encoding()) {
			exists := k < len(field.Levels) && (k > 0 || !field.Reference) || k == len(field.Levels) && field.Indicator
			weights, feature := indicator(exists)
			c.levels = append(c.levels, level{Spellings: texts, weights: weights, feature: feature})
		}
		c.levels = append(c.levels, level{weights: make([]float64, len(p.bias)), feature: noFeature})
		for k := len(field.Levels); k < len(c.levels); k++ {
			if l := &c.levels[k]; l.feature == noFeature && field.Shares != nil {
				l.Shares = make([]float64, k)
				for own, share := range field.Shares {
					l.Shares[own] = share
					kernel.Axpy(share, c.levels[own].weights, l.weights)
				}
			}
		}
		p.categories = append(p.categories, c)
		return
	}
	n := p.number(j)
	j++
	n.name, n.unit = field.Name, field.Unit
	weights, feature := indicator(field.Indicator)
	if p.fill != nil {
		n.ifMissing, n.indicator, n.fill = weights, feature, p.fill[n.feature]-n.center
		kernel.Axpy(n.fill, n.weights, n.ifMissing)
	}
	p.numbers = append(p.numbers, n)
}

// imputes reports whether a number may be missing.
func (p *predictor) imputes() bool { return len(p.numbers) > 0 && p.numbers[0].ifMissing != nil }

// Unit says how an export takes a column that has the given [table.Field] unit.
func Unit(unit string) string {
	switch unit {
	case "date":
		return "days since 1970-01-01 UTC"
	case "time":
		return "hours"
	case "%":
		return "a fraction, so that 12% is 0.12"
	default:
		return fmt.Sprintf("an amount in %q", unit)
	}
}

// meaning says what a regression predicts.
func (p *predictor) meaning() string {
	if name, value := p.Parameter(); name == "quantile" {
		return fmt.Sprintf("the target's %g quantile", value)
	}
	return "the expected target"
}

// summary describes the model in a phrase, with users' text quoted.
func (p *predictor) summary() string {
	var kind string
	switch {
	case p.reconstructs():
		kind = fmt.Sprintf("an autoencoder of %d codes", len(p.bias))
	case len(p.later) > 0:
		kind = fmt.Sprintf("a %s network for %q", p.Family(), p.Target())
	default:
		kind = fmt.Sprintf("a %s model of %q", p.Family(), p.Target())
	}
	return fmt.Sprintf("%s, fitted to %d rows with the status %q", kind, p.Training().Rows, p.Training().Status)
}
