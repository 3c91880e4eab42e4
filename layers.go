package nadir

import "slices"

// A Layer takes x to Activation(Weights·x + Bias).
type Layer struct {
	Weights    [][]float64 // a list for each output
	Bias       []float64
	Activation string // "relu", "tanh", "sigmoid", or "" for none
}

// Layers returns the steps from a row's features, less their [Model.Centers], to
// its scores. They are in the data's own units. A linear model has one.
func (m *Model) Layers() []Layer {
	return []Layer{{Weights: convert(m.linear.Coef, slices.Clone), Bias: slices.Clone(m.linear.Intercept)}}
}

// Centers returns what is subtracted from each feature, and what a missing
// number becomes before that. Fill is nil if missing numbers are refused.
func (m *Model) Centers() (center, fill []float64) {
	return slices.Clone(m.linear.Center), slices.Clone(m.linear.Fill)
}

// Offset returns the name of the column that is added to the score, or "".
func (m *Model) Offset() string { return m.offset }
