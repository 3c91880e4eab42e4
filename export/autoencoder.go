package export

import (
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/neural"
)

// noFeature is the feature of a reference level, of unknown text, or of a missing cell that has no indicator.
const noFeature = -1

// A slot is one of the values that an autoencoder reconstructs: a number less
// its centre, then an indicator for each level, then one for each number that may be missing,
// then the features of texts and formulas.
// The model knows it as value·scale + shift, and decodes that from the codes.
type slot struct {
	scale, shift float64
	weights      []float64 // by code
	bias         float64
	share        float64 // the weight of its squared residual in the error; 0 if it is not a feature
}

func (p *predictor) reconstructs() bool { return neural.Reconstructs(p.Family()) }

// slots returns an autoencoder's decoder, in the order in which an export reads a row.
func (p *predictor) slots() (slots []slot) {
	network := p.Network()
	decoder, count := network.Decoder(), len(network.Center)
	add := func(j int, center float64) {
		s := slot{weights: make([]float64, len(p.bias))}
		if j != noFeature {
			s.scale, s.shift = network.Scale[j], (center-network.Center[j])*network.Scale[j]
			s.bias, s.share = decoder.Bias[j], 1/float64(count)
			for k := range s.weights {
				s.weights[k] = decoder.Weights[k*count+j]
			}
		}
		slots = append(slots, s)
	}
	for _, n := range p.numbers {
		add(n.feature, n.center)
	}
	for _, c := range p.categories {
		for _, l := range c.levels {
			add(l.feature, 0)
		}
	}
	if p.imputes() {
		for _, n := range p.numbers {
			add(n.indicator, 0)
		}
	}
	for _, n := range p.derived() {
		add(n.feature, n.center)
	}
	return slots
}

// reconstruct declares an autoencoder's outputs.
func (g *graph) reconstruct(p *predictor, row encoded, codes, valid string) {
	var values []string
	if p.imputes() {
		row.centred = g.op("Where", row.missing, g.vector("fill", lists.Map(p.numbers, func(n number) float64 { return n.fill })...), row.centred)
	}
	if row.centred != "" {
		values = append(values, row.centred)
	}
	for j, c := range p.categories {
		all := lists.UpTo(len(c.levels))
		indicators := g.cast(g.op("Equal", g.op("Unsqueeze", row.levels[j], g.integers(1)), g.integers(all...)), g.float)
		for k, l := range c.levels {
			if l.Shares != nil {
				shares := g.vector("shares", slices.Concat(l.Shares, make([]float64, len(all)-k))...)
				indicators = g.op("Add", indicators, g.op("Mul", g.columns(indicators, g.integers(k)), shares))
			}
		}
		values = append(values, indicators)
	}
	if p.imputes() {
		values = append(values, g.cast(row.missing, g.float))
	}
	if row.derived != "" {
		values = append(values, row.derived)
	}
	slots := p.slots()
	list := func(stem string, part func(slot) float64) string { return g.vector(stem, lists.Map(slots, part)...) }
	scaled := g.op("Mul", g.concat(values...), list("scale", func(s slot) float64 { return s.scale }))
	scaled = g.op("Add", scaled, list("shift", func(s slot) float64 { return s.shift }))
	weights := g.matrix("decoder", lists.Map(slots, func(s slot) []float64 { return s.weights }))
	residual := g.op("Sub", g.layer(codes, weights, list("bias", func(s slot) float64 { return s.bias }), p.activation), scaled)
	squares := g.op("Mul", g.op("Mul", residual, residual), list("share", func(s slot) float64 { return s.share }))

	g.output(g.orNaN(valid, codes), Tensor{Name: "codes", Type: g.float, Columns: len(p.bias), Meaning: "the hidden units"})
	g.output(g.flat(g.orNaN(valid, g.op("ReduceSum", squares, g.integers(1)))),
		Tensor{Name: "reconstruction_error", Type: g.float, Meaning: "the mean squared error of the scaled features"})
}
