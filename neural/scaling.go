package neural

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
)

// blank returns a model with the input's transform and no layers. It means nothing if ctx ends.
func blank(ctx context.Context, loss *linear.Loss, view func(design.Transform) *design.Design, o Options) Model {
	m := Model{Family: o.Family, Activation: o.Activation, Center: loss.Shift, Scale: make([]float64, len(loss.Mean))}
	if o.Impute {
		m.Fill = loss.Mean
	}
	sizes := o.pooled(loss.Deviation, slices.Max)
	switch {
	case Reconstructs(o.Family) && o.Start != nil: // tied weights cannot be moved to other units
		m.Center, m.Scale = o.Start.Center, o.Start.Scale
		return m
	case o.Family == Autoencoder: // its features are stretched over [0, 1]
		least, greatest, _ := view(design.Transform{}).Range(ctx)
		for j, deviation := range loss.Deviation {
			if deviation == 0 { // it may still differ by rounding
				greatest[j] = least[j]
			}
		}
		m.Center = o.pooled(least, slices.Min)
		floats.SubTo(sizes, o.pooled(greatest, slices.Max), m.Center)
	case o.Family == ICA:
		m.Center = loss.Mean
	}
	for j, size := range sizes {
		if Reconstructs(o.Family) || loss.Deviation[j] != 0 { // otherwise its weights would keep their random start
			m.Scale[j] = 1 / cmp.Or(size, 1)
		}
	}
	return m
}

// pooled returns a value for each column. Those with no scale of their own all get the extreme of theirs.
func (o Options) pooled(values []float64, extreme func([]float64) float64) []float64 {
	values = slices.Clone(values)
	rest := lists.Filter(lists.UpTo(len(values)), func(j int) bool { return o.Standardize == nil || !o.Standardize[j] })
	if len(rest) > 0 {
		shared := extreme(kernel.Pick(values, rest))
		for _, j := range rest {
			values[j] = shared
		}
	}
	return values
}

// Model returns the model at x.
func (f *Function) Model(x []float64) *Model {
	m, loss := f.blank, f.train.loss
	m.Center, m.Scale, m.Fill = slices.Clone(m.Center), slices.Clone(m.Scale), slices.Clone(m.Fill)
	for l, own := range split(f.train.shape, x) {
		bias := make([]float64, f.train.sizes[l+1])
		copy(bias, own.bias)
		m.Layers = append(m.Layers, Layer{slices.Clone(own.w.Data), bias})
	}
	if f.train.tied {
		m.Layers, m.DecoderBias = m.Layers[:1], m.Layers[1].Bias
		moveOrigin(m.Layers[0], -1, f.train.origin)
		return &m
	}
	last := m.Layers[len(m.Layers)-1]
	kernel.Scale(loss.Reach, last.Weights)
	kernel.Scale(loss.Reach, last.Bias)
	last.Bias[0] += loss.Center
	return &m
}

// moveOrigin changes a layer's biases so that it gives at zero what it gave at sign·origin.
func moveOrigin(l Layer, sign float64, origin []float64) {
	for j, value := range origin {
		kernel.Axpy(sign*value, l.Weights[j*len(l.Bias):][:len(l.Bias)], l.Bias)
	}
}

// variablesOf is the inverse of [Function.Model], for a model that may have been fitted to other rows.
func (f *Function) variablesOf(m *Model) []float64 {
	x, loss := make([]float64, f.train.variables()), f.train.loss
	layers := split(f.train.shape, x)
	for l, own := range m.Layers {
		copy(layers[l].w.Data, own.Weights)
		copy(layers[l].bias, own.Bias)
	}
	first, last := layers[0], layers[len(layers)-1]
	if f.train.tied {
		copy(last.bias, m.DecoderBias)
		moveOrigin(Layer{first.w.Data, first.bias}, 1, f.train.origin)
		return x
	}
	for j, scale := range f.blank.Scale {
		center, ratio := f.blank.Center[j], m.Scale[j]/scale
		if scale == 0 {
			center, ratio = loss.Mean[j], 0
		}
		kernel.Axpy((center-m.Center[j])*m.Scale[j], first.w.Row(j), first.bias)
		kernel.Scale(ratio, first.w.Row(j))
	}
	last.bias[0] -= loss.Center
	kernel.Scale(1/loss.Reach, last.w.Data)
	kernel.Scale(1/loss.Reach, last.bias)
	return x
}
