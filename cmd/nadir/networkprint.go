package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
)

// A shape is a network's layers, as the commands print them in JSON.
type shape struct {
	Hidden     []int             `json:"hidden"`
	Activation neural.Activation `json:"activation"`
	Weights    int               `json:"weights"` // and biases
}

// shapeOf returns nil for a linear model.
func shapeOf(m *nadir.Model) *shape {
	n := m.Network()
	if n == nil {
		return nil
	}
	s := &shape{Hidden: n.Hidden(), Activation: n.Activation}
	for _, layer := range n.Layers {
		s.Weights += len(layer.Weights)
		if n.Family != neural.ICA {
			s.Weights += len(layer.Bias) + len(n.DecoderBias)
		}
	}
	return s
}

func listUnits(hidden []int) string { return strings.Join(lists.Map(hidden, strconv.Itoa), " → ") }

// describeNetwork gives a network's layers, and what penalises its codes.
func describeNetwork(p *page, m *nadir.Model) {
	s := shapeOf(m)
	if s == nil {
		return
	}
	p.linef("Network: %s → %s %s units, with %s", count(m.Encoding().Len(), "feature"), listUnits(s.Hidden), s.Activation, count(s.Weights, "weight"))
	switch sparsity := m.Training().Sparsity; {
	case sparsity == nil:
	case sparsity.Kind == neural.KL:
		p.linef("Sparsity: %g × KL from a mean activation of %g", sparsity.Weight, sparsity.Rate)
	default:
		p.linef("Sparsity: %g × smooth L1 of the codes", sparsity.Weight)
	}
}

// describeEarlyStop gives the scores of the rows that chose a network's weights.
func describeEarlyStop(p *page, stop *nadir.EarlyStop) {
	if stop == nil || len(stop.Scores) == 0 {
		return
	}
	p.line()
	p.linef("Score on %s held out of training", count(stop.Rows, "row"))
	for _, metric := range shownMetrics {
		if e, ok := stop.Scores[metric]; ok && !math.IsNaN(e.Mean) {
			p.line("  "+metric.Name(), fourDigits(e.Mean))
		}
	}
	p.line("  These rows chose the weights, so the score is optimistic; nadir cv gives a fair one.")
}

// describeLayers is what show prints for a network, in place of coefficients.
func describeLayers(p *page, n *neural.Model) {
	p.line("Layer", "inputs", "outputs", "root mean square weight")
	for l, layer := range n.Layers {
		size := 0.0
		for _, weight := range layer.Weights {
			size = math.Hypot(size, weight)
		}
		p.line("  "+strconv.Itoa(l+1), strconv.Itoa(len(layer.Weights)/len(layer.Bias)), strconv.Itoa(len(layer.Bias)),
			fourDigits(size/math.Sqrt(float64(len(layer.Weights)))))
	}
	if neural.Reconstructs(n.Family) {
		p.line("  The decoder has the same weights, transposed.")
	}
	p.line()
}

// nameModel describes a model that is yet to be fitted. An autoencoder has no target.
func nameModel(family linear.Family, hidden []int, target string) string {
	name := string(family)
	if len(hidden) > 0 {
		name += fmt.Sprintf(" with %s hidden units", listUnits(hidden))
	}
	if target != "" {
		name += ", for " + target
	}
	return name
}
