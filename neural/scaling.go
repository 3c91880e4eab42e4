package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
)

// blank returns a model with the input's transform and no layers.
func blank(ctx context.Context, loss *linear.Loss, view func(design.Transform) *design.Design, o Options) (m Model, err error) {
	m = Model{Family: o.Family, Activation: o.Activation, Center: loss.Shift}
	if o.Impute {
		m.Fill = loss.Mean
	}
	own := o.Standardize
	if own == nil {
		own = make([]bool, len(loss.Mean))
	}
	switch {
	case Reconstructs(o.Family) && o.Start != nil: // tied weights cannot be moved to other units
		m.Center, m.Scale = o.Start.Center, o.Start.Scale
	case o.Family == Autoencoder:
		m.Center, m.Scale, err = toUnitInterval(ctx, view(design.Transform{}), loss.Deviation, own)
	case o.Family == ICA:
		m.Center, m.Scale = loss.Mean, toUnitSize(loss.Deviation, own)
	default:
		m.Scale = toUnitSize(loss.Deviation, own)
		for j, deviation := range loss.Deviation {
			if deviation == 0 { // its weights would keep their random start
				m.Scale[j] = 0
			}
		}
	}
	return m, err
}

// toUnitSize gives a deviation of one to each column with a scale of its own, and to the widest of the rest.
func toUnitSize(deviations []float64, own []bool) []float64 {
	widest, scale := 0.0, make([]float64, len(deviations))
	for j, deviation := range deviations {
		if !own[j] {
			widest = max(widest, deviation)
		}
	}
	for j, deviation := range deviations {
		if !own[j] {
			deviation = widest
		}
		scale[j] = 1 / cmp.Or(deviation, 1)
	}
	return scale
}

// toUnitInterval stretches each column with a scale of its own over [0, 1], and the rest together.
func toUnitInterval(ctx context.Context, x *design.Design, deviations []float64, own []bool) (center, scale []float64, err error) {
	least, greatest, err := x.Range(ctx)
	low, high := math.Inf(1), math.Inf(-1)
	for j := range least {
		if deviations[j] == 0 { // it may still differ by rounding
			greatest[j] = least[j]
		}
		if !own[j] {
			low, high = min(low, least[j]), max(high, greatest[j])
		}
	}
	scale = make([]float64, len(least))
	for j := range least {
		if !own[j] {
			least[j], greatest[j] = low, high
		}
		scale[j] = 1 / cmp.Or(greatest[j]-least[j], 1)
	}
	return least, scale, err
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

// checkStart refuses a model that is not of the shape to be trained.
func (o Options) checkStart(s shape) error {
	m := o.Start
	if m == nil {
		return nil
	}
	if err := m.Validate(); err != nil {
		return fmt.Errorf("the model to start from: %w", err)
	}
	if m.Family != o.Family || m.Activation != o.Activation {
		return fmt.Errorf("the model to start from is %s with %s units, and this one is %s with %s units",
			m.Family, m.Activation, o.Family, o.Activation)
	}
	if sizes := m.shape().sizes; !slices.Equal(sizes, s.sizes) {
		return fmt.Errorf("the model to start from has layers of sizes %v, and this one has %v", sizes, s.sizes)
	}
	return nil
}

var errNoFeatures = errors.New("there are no features")
