package nadir

import "github.com/nadir/nadir/neural"

// networkFile is what a network has in the model file, in place of coefficients.
type networkFile struct {
	Activation  neural.Activation `json:"activation"`
	Scale       numbers           `json:"scale"`
	Layers      []layerFile       `json:"layers"`
	DecoderBias numbers           `json:"decoder_bias,omitempty"`
}

type layerFile struct {
	Weights numbers `json:"weights"`
	Bias    numbers `json:"bias"`
}

func (f *file) putNetwork(n *neural.Model) {
	f.Center, f.Fill, f.Network = n.Center, n.Fill, &networkFile{
		Activation: n.Activation, Scale: n.Scale, DecoderBias: n.DecoderBias,
		Layers: convert(n.Layers, func(l neural.Layer) layerFile { return layerFile{l.Weights, l.Bias} }),
	}
}

func (f *file) network() *neural.Model {
	n := f.Network
	return &neural.Model{
		Family: f.Model, Activation: n.Activation, Center: f.Center, Scale: n.Scale, Fill: f.Fill, DecoderBias: n.DecoderBias,
		Layers: convert(n.Layers, func(l layerFile) neural.Layer { return neural.Layer{Weights: l.Weights, Bias: l.Bias} }),
	}
}
