package nadir

import (
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/conformal"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/explain"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Model holds all that prediction needs. It never changes, and is safe for concurrent use.
type Model struct {
	schema    dataset.Schema
	predictor dataset.Predictor // a linear model or a network
	deviation []float64
	summaries []explain.Summary // of the effects, if the model has terms
	intervals *conformal.Model  // nil if it has none
	training  Training
	version   int // of the file that it was read from, if any

	// These are not saved.
	remarks   []Remark
	path      []PathPoint
	stoppedBy *validate.Predictions // of the rows of [Training.EarlyStop]

	workspaces *sync.Pool // for predicting one row
}

// Family returns the kind of model.
func (m *Model) Family() linear.Family { return m.schema.Family.Base() }

// Parameter returns Tweedie's "power", the negative binomial's "dispersion" or the "quantile".
// The name is "" if the family has none.
func (m *Model) Parameter() (name string, value float64) { return m.schema.Family.Parameter() }

// Target returns the name of the column that the model predicts, or "" for an autoencoder.
func (m *Model) Target() string { return m.schema.Columns.Target }

// Classes returns the labels in order, or nil if the model predicts a number.
// Logistic coefficients are for the second.
func (m *Model) Classes() []string { return slices.Clone(m.schema.Classes) }

// Features returns the name of each feature, such as "age" or "sex=male". Those of [Model.Encoding] come first.
// A model with terms then has one for each of their slots, such as "age@40" for a curve's knot.
func (m *Model) Features() []string {
	if m.terms() == nil {
		return m.schema.Encoding.Names()
	}
	return append(m.schema.Encoding.Names(), m.parts().SlotNames()...)
}

// Encoding returns the model's way from columns to features, which must not be changed. It does not give the slots of terms.
func (m *Model) Encoding() *table.Encoding { return m.schema.Encoding }

// Training returns how the model was fitted. Its slices and maps must not be changed.
func (m *Model) Training() Training { return m.training }

// Coefficients returns a coefficient for each output and feature, in the data's
// own units, and an intercept for each output. Softmax has an output for each
// class, and every other model has one. A network has none; see [Model.Layers].
//
// A model with terms has them for all its [Model.Features], so those of the encoding's features alone do not
// give its scores. It is easier to read by its [Model.Effects].
func (m *Model) Coefficients() (coef [][]float64, intercept []float64) {
	if m.linear() == nil {
		return nil, nil
	}
	coef = lists.Map(m.linear().Coef, slices.Clone)
	for _, t := range m.terms() {
		for k := range coef {
			coef[k] = append(coef[k], t.Coef[k]...)
		}
	}
	return coef, m.linear().InterceptAtZero()
}

// Used lists the features that have a coefficient other than zero, by their place in [Model.Features].
// It is nil for a network.
func (m *Model) Used() []int {
	if m.linear() == nil {
		return nil
	}
	used, first := m.linear().Used(), len(m.deviation)
	for _, t := range m.terms() {
		for slot := range t.Shares {
			if slices.ContainsFunc(t.Coef, func(coef []float64) bool { return coef[slot] != 0 }) {
				used = append(used, first+slot)
			}
		}
		first += len(t.Shares)
	}
	return used
}

// Deviations returns each feature's standard deviation in training. Coefficients
// can be compared once they are multiplied by it. Under L1 it is zero for a
// feature that the model does not use. A term's slot has that of an indicator with
// the same share of the rows, which is a little too high for a knot.
func (m *Model) Deviations() []float64 {
	deviations := slices.Clone(m.deviation)
	for _, t := range m.terms() {
		for _, share := range t.Shares {
			deviations = append(deviations, math.Sqrt(max(share*(1-share), 0)))
		}
	}
	return deviations
}

// Offset returns the name of the column that is added to the score, or "".
func (m *Model) Offset() string {
	if m.schema.Columns.Exposure {
		return ""
	}
	return m.schema.Columns.Offset
}

// Exposure returns the name of the column that multiplies the prediction, or "".
func (m *Model) Exposure() string {
	if !m.schema.Columns.Exposure {
		return ""
	}
	return m.schema.Columns.Offset
}

// Network returns the model's network, which must not be changed, or nil if the model is linear.
func (m *Model) Network() *neural.Model {
	network, _ := m.predictor.(*neural.Model)
	return network
}

// Additive returns the model with its terms, which must not be changed. It is nil unless the fit searched for terms.
func (m *Model) Additive() *additive.Model {
	model, _ := m.predictor.(*additive.Model)
	return model
}

// terms returns those that the model has beside its lines, if any.
func (m *Model) terms() []additive.Term {
	if m.Additive() == nil {
		return nil
	}
	return m.Additive().Terms
}

// linear returns the predictor's lines, or nil if it is a network.
func (m *Model) linear() *linear.Model {
	if terms := m.Additive(); terms != nil {
		return terms.Lines
	}
	model, _ := m.predictor.(*linear.Model)
	return model
}

// A Layer takes x to Activation(Weights·x + Bias).
type Layer struct {
	Weights    [][]float64 // a list for each output
	Bias       []float64
	Activation string // "relu", "tanh", "sigmoid", or "" for none
}

// Layers returns the steps from a row's features, less their [Model.Centers], to
// its scores. They are in the data's own units. A linear model has one, and so has
// an autoencoder, whose layer gives the codes.
//
// With terms, the layer takes all the [Model.Features]. [Model.Additive] has the way from the
// encoding's features to those, and any ceiling on the score.
func (m *Model) Layers() []Layer {
	n := m.Network()
	if n == nil {
		coef, _ := m.Coefficients()
		return []Layer{{Weights: coef, Bias: slices.Clone(m.linear().Intercept)}}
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
	center, fill = slices.Clone(m.linear().Center), slices.Clone(m.linear().Fill)
	for _, t := range m.terms() {
		center, fill = append(center, make([]float64, len(t.Shares))...), append(fill, make([]float64, len(t.Shares))...)
	}
	return center, fill
}
