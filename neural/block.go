package neural

import (
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// A block is a few rows on their way through the layers and back.
type block[T kernel.Float] struct {
	*subset
	input   design.Rows[T]
	rows    []int // as the loss numbers them
	weights []T   // of those rows

	// For each layer: its outputs, and the cost's gradient with respect to those outputs and to its sums.
	a, g, delta []kernel.Mat[T]
	// scores and state are the loss's, which works in float64.
	scores, state []float64

	// A Hessian product finds the change in a, g and delta along its direction.
	da, dg, dDelta, spare []kernel.Mat[float64]
}

// choose makes room for rows first to end of a subset.
func (b *block[T]) choose(p *subset, first, end int) {
	b.subset, b.rows, b.weights = p, p.rows[first:end], b.weights[:0]
	for _, row := range b.rows {
		b.weights = append(b.weights, T(p.factor*p.loss.Weights[row]))
	}
	resize(b.shape, end-first, &b.a, &b.g, &b.delta)
}

// resize gives each list a matrix for each layer's outputs, and reuses its memory.
func resize[T kernel.Float](s shape, rows int, lists ...*[]kernel.Mat[T]) {
	for _, list := range lists {
		if *list == nil {
			*list = make([]kernel.Mat[T], len(s.sizes)-1)
		}
		for l, old := range *list {
			(*list)[l] = reshape(old.Data, rows, s.sizes[l+1])
		}
	}
}

func (b *block[T]) forward(layers []layer[T]) {
	b.input.Mul(b.a[0], layers[0].w)
	propagate(layers, b.a)
}

// propagate fills in every layer's outputs, given the input's product with the first one's weights.
func propagate[T kernel.Float](layers []layer[T], a []kernel.Mat[T]) {
	for l := range layers {
		if l > 0 {
			kernel.Mul(a[l], a[l-1], layers[l].w)
		}
		addToRows(a[l], layers[l].bias)
		activate(layers[l].sigma, a[l].Data)
	}
}

// addGradient adds to sum the gradient of the rows' part of the objective, and returns that part.
func (b *block[T]) addGradient(sum []T, layers []layer[T], kl klPenalty) float64 {
	b.forward(layers)
	cost, grad := b.cost(), split(b.shape, sum)
	b.backpropagate(layers, grad, kl)
	b.input.AddMulT(grad[0].w, b.delta[0])
	return cost
}

// backpropagate follows [block.cost]. Unless grad is nil, it adds the gradient of all but the first layer's weights.
func (b *block[T]) backpropagate(layers, grad []layer[T], kl klPenalty) {
	for l := range slices.Backward(layers) {
		if l == 0 {
			b.addSparsitySlopes(kl)
		}
		timesDerivative(layers[l].sigma, b.delta[l].Data, b.g[l].Data, b.a[l].Data)
		if grad != nil {
			addRowsTo(grad[l].bias, b.delta[l])
		}
		if l > 0 {
			kernel.Mul(b.g[l-1], b.delta[l], layers[l].wT)
			addOuter(b.shape, grad, l, b.a[l-1], b.delta[l])
		}
	}
}

// addOuter adds aᵀ·delta to the weights of a layer after the first, if there is a sum.
func addOuter[T kernel.Float](s shape, sum []layer[T], l int, a, delta kernel.Mat[T]) {
	switch {
	case sum == nil:
	case s.tied:
		kernel.AddMulT(sum[0].w, delta, a)
	default:
		kernel.AddMulT(sum[l].w, a, delta)
	}
}

// cost returns the rows' part of the objective, and sets its gradient with respect to the last layer's outputs.
// A network's is the loss of scores that are Reach times the outputs, in units of Spread².
func (b *block[T]) cost() float64 {
	if b.tied {
		return b.reconstructionCost() + b.smoothL1()
	}
	slopes, outputs := b.g[len(b.g)-1].Data, b.a[len(b.a)-1].Data
	spread, reach := b.loss.Spread, b.loss.Reach
	b.scores, b.state = reshape(b.scores, 1, len(outputs)).Data, reshape(b.state, 1, len(outputs)).Data
	for i, v := range outputs {
		b.scores[i] = reach * float64(v)
	}
	sum := b.loss.Evaluate(b.rows, b.scores, b.state)
	kernel.Scale(b.factor/spread*(reach/spread), b.scores)
	switch slopes := any(slopes).(type) {
	case []float32:
		kernel.ToSingle(slopes, b.scores)
	case []float64:
		copy(slopes, b.scores)
	}
	return sum / spread * b.factor / spread
}

// reconstructionCost is half the squared error.
func (b *block[T]) reconstructionCost() (sum float64) {
	for i, weight := range b.weights {
		x, slope, squares := b.input.Values.Row(i), b.g[1].Row(i), 0.0
		for j, v := range b.a[1].Row(i) {
			miss := float64(v-x[j]) - b.origin[j]
			slope[j] = weight * T(miss)
			squares += miss * miss
		}
		sum += float64(weight) * squares / 2
	}
	return sum
}
