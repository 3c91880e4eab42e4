package neural

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
)

// A shape lays out a model's variables: layer by layer, the weights input by
// input and then the biases. An autoencoder's second layer has biases only.
type shape struct {
	sizes        []int // the inputs, then each layer's outputs
	hidden, last Activation
	tied, biased bool
}

// newShape ignores the outputs of an autoencoder, which are its features.
func newShape(family linear.Family, hidden Activation, features int, units []int, outputs int) shape {
	s := shape{hidden: hidden, last: Identity, tied: Reconstructs(family), biased: family != ICA}
	if s.tied {
		s.last, outputs = hidden, features
	}
	s.sizes = slices.Concat([]int{features}, units, []int{outputs})
	return s
}

// counts returns how many weights and biases layer l has of its own.
func (s shape) counts(l int) (weights, biases int) {
	if !s.tied || l == 0 {
		weights = s.sizes[l] * s.sizes[l+1]
	}
	if s.biased {
		biases = s.sizes[l+1]
	}
	return weights, biases
}

// size counts the weights and biases, in float64 so that it cannot overflow before it is checked.
func (s shape) size() (n float64) {
	for l := range s.sizes[1:] {
		weights, biases := s.counts(l)
		n += float64(weights + biases)
	}
	return n
}

func (s shape) variables() int { return int(s.size()) }

// rowCost is the floating-point operations in a row's gradient.
func (s shape) rowCost(x *design.Design) float64 {
	cost := 4 * x.PerRow() * float64(s.sizes[1])
	for l := 1; l < len(s.sizes)-1; l++ {
		cost += float64(s.sizes[l]) * float64(6*s.sizes[l+1]+60)
	}
	return cost
}

// A layer takes a row a to σ(a·w + bias).
type layer[T kernel.Float] struct {
	w, wT kernel.Mat[T]
	bias  []T
	sigma Activation
}

// split views a vector of variables as layers, with no transposes.
func split[T kernel.Float](s shape, x []T) []layer[T] {
	layers := make([]layer[T], len(s.sizes)-1)
	for l := range layers {
		weights, biases := s.counts(l)
		w := kernel.Wrap(weights/s.sizes[l+1], s.sizes[l+1], x[:weights:weights])
		layers[l] = layer[T]{w: w, bias: x[weights : weights+biases], sigma: s.hidden}
		x = x[weights+biases:]
	}
	layers[len(layers)-1].sigma = s.last
	return layers
}

// layersAt is [split] with the transposes.
func (s shape) layersAt(ctx context.Context, x []float64) []layer[float64] {
	return transpose(ctx, s, split(s, x))
}

// transpose brings the layers' transposes up to date with their weights. The first layer needs none.
func transpose[T kernel.Float](ctx context.Context, s shape, layers []layer[T]) []layer[T] {
	if s.tied {
		layers[1].w, layers[1].wT = transposed(ctx, layers[1].w.Data, layers[0].w), layers[0].w
		return layers
	}
	for l := 1; l < len(layers); l++ {
		layers[l].wT = transposed(ctx, layers[l].wT.Data, layers[l].w)
	}
	return layers
}

// transposed returns mᵀ, in the buffer if that is large enough.
func transposed[T kernel.Float](ctx context.Context, buffer []T, m kernel.Mat[T]) kernel.Mat[T] {
	const band = 16 // rows of m, which make a cache line of the result
	t := reshape(buffer, m.Cols, m.Rows)
	kernel.Divide(ctx, (m.Rows+band-1)/band, len(t.Data), func(low, high int) {
		for first := band * low; first < band*high; first += band {
			for j := range m.Cols {
				line, from := t.Data[j*m.Rows+first:][:min(band, m.Rows-first)], first*m.Stride+j
				for i := range line {
					line[i] = m.Data[from]
					from += m.Stride
				}
			}
		}
	})
	return t
}

// reshape returns a matrix with no gaps, in the buffer if that is large enough.
func reshape[T kernel.Float](buffer []T, rows, cols int) kernel.Mat[T] {
	return kernel.Wrap(rows, cols, slices.Grow(buffer[:0], rows*cols))
}

func addToRows[T kernel.Float](z kernel.Mat[T], values []T) {
	for i := range z.Rows {
		kernel.Add(z.Row(i)[:len(values)], values)
	}
}

// addRowsTo adds each row of z to sum, which may be empty.
func addRowsTo[T kernel.Float](sum []T, z kernel.Mat[T]) {
	for i := range z.Rows {
		kernel.Add(sum, z.Row(i)[:len(sum)])
	}
}
