package neural

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

// A Layer takes a row a to the sums Bias[k] + Σ a[j]·Weights[j·len(Bias) + k].
type Layer struct{ Weights, Bias []float64 }

// A Model takes each feature x[j] to (x[j] − Center[j])·Scale[j], and the result
// through its layers. Its methods are safe for concurrent use.
//
// In a network every layer but the last is followed by the activation. The last
// gives scores, which become predictions as those of a [linear.Model] do.
//
// An autoencoder has one layer, whose outputs are the codes. [Model.Decoder] takes
// them back to the scaled features. Both are followed by the activation.
type Model struct {
	Family        linear.Family
	Activation    Activation
	Center, Scale []float64
	// Fill stands in for NaN, before centring. If it is nil, NaN is refused.
	Fill   []float64
	Layers []Layer
	// DecoderBias is an autoencoder's, and nil in a network. All of [ICA]'s biases are zero.
	DecoderBias []float64
}

// Validate checks a model that did not come from a fit.
func (m *Model) Validate() error {
	features, tied := len(m.Center), Reconstructs(m.Family)
	switch err := checkKind(m.Family, m.Activation); {
	case err != nil:
		return err
	case features == 0 || len(m.Scale) != features || m.Fill != nil && len(m.Fill) != features:
		return fmt.Errorf("there are %d centres, %d scales and %d fill values", features, len(m.Scale), len(m.Fill))
	case len(m.Layers) == 0 || tied != (len(m.Layers) == 1):
		return fmt.Errorf("a %s model cannot have %d layers", m.Family, len(m.Layers))
	case tied && len(m.DecoderBias) != features || !tied && len(m.DecoderBias) > 0:
		return fmt.Errorf("a %s model of %d features cannot have %d biases in a decoder", m.Family, features, len(m.DecoderBias))
	}
	inputs, numbers := features, [][]float64{m.Center, m.Scale, m.Fill, m.DecoderBias}
	for l, layer := range m.Layers {
		if len(layer.Bias) == 0 || len(layer.Weights) != inputs*len(layer.Bias) {
			return fmt.Errorf("layer %d has %d inputs, %d biases and %d weights", l+1, inputs, len(layer.Bias), len(layer.Weights))
		}
		inputs, numbers = len(layer.Bias), append(numbers, layer.Weights, layer.Bias)
	}
	if !tied && (inputs > 1) != (family.Of(m.Family).Link == family.Multinomial) {
		return fmt.Errorf("a %s model cannot have %d outputs", m.Family, inputs)
	}
	if slices.ContainsFunc(numbers, func(values []float64) bool { return slices.ContainsFunc(values, kernel.NotFinite) }) {
		return errors.New("a weight is not a finite number")
	}
	return nil
}

// Hidden returns the number of units in each hidden layer.
func (m *Model) Hidden() []int {
	hidden := m.Layers[:max(len(m.Layers)-1, 1)] // an autoencoder has no other
	return lists.Map(hidden, func(l Layer) int { return len(l.Bias) })
}

// Decoder returns an autoencoder's second layer, whose weights are the first one's transposed.
func (m *Model) Decoder() Layer {
	w := kernel.Wrap(len(m.Center), len(m.Layers[0].Bias), m.Layers[0].Weights)
	return Layer{transposed(context.Background(), nil, w).Data, m.DecoderBias}
}

func (m *Model) shape() shape {
	return newShape(m.Family, m.Activation, len(m.Center), m.Hidden(), len(m.Layers[len(m.Layers)-1].Bias))
}

// layers have no transposes, so they serve only to go forward.
func (m *Model) layers(ctx context.Context, s shape) (layers []layer[float64]) {
	for l, own := range m.Layers {
		layers = append(layers, layer[float64]{w: kernel.Wrap(s.sizes[l], s.sizes[l+1], own.Weights), bias: own.Bias, sigma: s.hidden})
	}
	if s.tied {
		layers = append(layers, layer[float64]{w: transposed(ctx, nil, layers[0].w), bias: m.DecoderBias})
	}
	layers[len(layers)-1].sigma = s.last
	return layers
}

// Width is the number of values in a prediction. A network's are those of a
// [linear.Model]. An autoencoder's are the codes, and then the reconstruction
// error: the mean, over the scaled features, of the squared difference.
func (m *Model) Width() int {
	outputs := len(m.Layers[len(m.Layers)-1].Bias)
	if Reconstructs(m.Family) || family.Of(m.Family).Link.Binary() {
		return outputs + 1
	}
	return outputs
}

// Predict returns [Model.Width] values for each row of x, row after row. The offsets may be nil.
func (m *Model) Predict(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	values, err := m.Scores(ctx, x, offsets)
	if err != nil {
		return nil, err
	}
	return m.Family.Respond(values, m.Width())
}

// Scores is [Model.Predict] before the link, as [linear.Model.Scores] is.
func (m *Model) Scores(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	rows, cols := x.Dims()
	if cols != len(m.Center) || offsets != nil && len(offsets) != rows {
		return nil, fmt.Errorf("a model of %d features cannot predict from %d×%d values and %d offsets",
			len(m.Center), rows, cols, len(offsets))
	}
	s, width := m.shape(), m.Width()
	layers, predictions := m.layers(ctx, s), make([]float64, rows*width)
	scaled := design.New(x, design.Transform{Shift: m.Center, Scale: m.Scale, Fill: m.Fill})
	pool := sync.Pool{New: func() any { return &block[float64]{} }}
	_, err := scaled.Sum(ctx, design.Sum{RowCost: s.rowCost(scaled), Add: func(first, end int, _ []float64) {
		b := pool.Get().(*block[float64])
		defer pool.Put(b)
		resize(s, end-first, &b.a)
		b.input.Load(scaled, first, end, s.tied)
		b.input.Mul(b.a[0], layers[0].w)
		// An activation would turn an infinite sum into a prediction that looks sound.
		for at, z := range b.a[0].Data {
			if kernel.NotFinite(z) {
				b.a[0].Data[at] = math.NaN()
			}
		}
		propagate(layers, b.a)
		if outputs := b.a[len(b.a)-1]; offsets != nil && !s.tied && outputs.Cols == 1 {
			kernel.Axpy(1, offsets[first:end], outputs.Data)
		}
		m.layOut(predictions[first*width:end*width], b)
	}})
	if at := slices.IndexFunc(predictions, kernel.NotFinite); at >= 0 && err == nil {
		err = linear.Explain(x, at/width, m.Fill)
	}
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

// PredictRow is [Model.Predict] for one row.
func (m *Model) PredictRow(x []float64, offset float64) ([]float64, error) {
	if len(x) != len(m.Center) {
		return nil, fmt.Errorf("the model has %d features and the row has %d", len(m.Center), len(x))
	}
	return m.RowPredictor()(x, nil, offset)
}

// RowPredictor returns one for the network or the autoencoder.
func (m *Model) RowPredictor() linear.RowPredictor {
	s := m.shape()
	layers, respond := m.layers(context.Background(), s), m.Family.Responder(m.Width(), m.Fill)
	a := lists.Map(s.sizes, func(units int) []float64 { return make([]float64, units, units+1) }) // codes are followed by an error
	return func(row []float64, _ []int, offset float64) ([]float64, error) {
		for j, value := range row {
			if math.IsNaN(value) && m.Fill != nil {
				value = m.Fill[j]
			}
			a[0][j] = (value - m.Center[j]) * m.Scale[j]
		}
		for l, own := range layers {
			z := a[l+1]
			kernel.Mul(kernel.Wrap(1, len(z), z), kernel.Wrap(1, len(a[l]), a[l]), own.w)
			if kernel.Add(z, own.bias); slices.ContainsFunc(z, kernel.NotFinite) { // an activation would hide it
				return nil, linear.ExplainRow(row, m.Fill)
			}
			activate(own.sigma, z)
		}
		z := a[len(layers)]
		if s.tied {
			return respond(append(a[1], reconstructionError(z, a[0])), row)
		} else if len(z) == 1 {
			z[0] += offset
		}
		return respond(z, row)
	}
}

// reconstructionError overwrites the outputs.
func reconstructionError(outputs, inputs []float64) float64 {
	kernel.Axpy(-1, inputs, outputs)
	return kernel.Dot(outputs, outputs) / float64(len(outputs))
}

func (m *Model) layOut(dst []float64, b *block[float64]) {
	codes, outputs := b.a[0], b.a[len(b.a)-1]
	if !Reconstructs(m.Family) {
		family.Of(m.Family).Link.LayOut(dst, outputs.Data)
		return
	}
	for i := range codes.Rows {
		line := dst[i*(codes.Cols+1):]
		line[copy(line, codes.Row(i))] = reconstructionError(outputs.Row(i), b.input.Values.Row(i))
	}
}

// Filters draws the first layer's weights as a grid with a tile for each unit.
// A tile has the features row after row, width to a row; a width of 0 asks for a square.
// Zero is grey, and a unit's largest weight is white, or black if it is negative.
func (m *Model) Filters(width int) (*image.Gray, error) {
	features, first := len(m.Center), m.Layers[0]
	if width == 0 {
		width = rootAbove(features)
	}
	if width < 0 || width > features {
		return nil, fmt.Errorf("%d features cannot be drawn %d to a row", features, width)
	}
	units, height := len(first.Bias), (features+width-1)/width
	across := rootAbove(units)
	down := (units + across - 1) / across
	picture := image.NewGray(image.Rect(0, 0, across*(width+1)+1, down*(height+1)+1))
	for unit := range units {
		weights := make([]float64, features)
		for j, scale := range m.Scale {
			if scale != 0 {
				weights[j] = first.Weights[j*units+unit]
			}
		}
		largest := max(floats.Norm(weights, math.Inf(1)), math.SmallestNonzeroFloat64)
		left, top := 1+unit%across*(width+1), 1+unit/across*(height+1)
		for j, weight := range weights {
			picture.Pix[picture.PixOffset(left+j%width, top+j/width)] = uint8(math.Round(127.5 * (1 + weight/largest)))
		}
	}
	return picture, nil
}

func rootAbove(n int) int { return int(math.Ceil(math.Sqrt(float64(n)))) }
