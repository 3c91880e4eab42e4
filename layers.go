package nadir

import (
	"slices"

	"github.com/nadir/nadir/neural"
)

// A Layer takes x to Activation(Weights·x + Bias).
type Layer struct {
	Weights    [][]float64 // a list for each output
	Bias       []float64
	Activation string // "relu", "tanh", "sigmoid", or "" for none
}

// Layers returns the steps from a row's features, less their [Model.Centers], to
// its scores. They are in the data's own units. A linear model has one, and so has
// an autoencoder, whose layer gives the codes.
func (m *Model) Layers() []Layer {
	n := m.Network()
	if n == nil {
		return []Layer{{Weights: convert(m.linear.Coef, slices.Clone), Bias: slices.Clone(m.linear.Intercept)}}
	}
	layers := make([]Layer, len(n.Layers))
	for l, own := range n.Layers {
		units := len(own.Bias)
		layers[l] = Layer{Weights: make([][]float64, units), Bias: slices.Clone(own.Bias)}
		for at, weight := range own.Weights {
			if l == 0 {
				weight *= n.Scale[at/units]
			}
			layers[l].Weights[at%units] = append(layers[l].Weights[at%units], weight)
		}
		if l < len(n.Hidden()) && n.Activation != neural.Identity {
			layers[l].Activation = string(n.Activation)
		}
	}
	return layers
}

// Centers returns what is subtracted from each feature, and what a missing
// number becomes before that. Fill is nil if missing numbers are refused.
func (m *Model) Centers() (center, fill []float64) {
	if n := m.Network(); n != nil {
		return slices.Clone(n.Center), slices.Clone(n.Fill)
	}
	return slices.Clone(m.linear.Center), slices.Clone(m.linear.Fill)
}
