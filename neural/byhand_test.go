package neural_test

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
)

// byHand is the objective as the documentation states it, in plain loops.
type byHand struct {
	linear.Data
	neural.Options
	f      *neural.Function
	scaled [][]float64
	unit   float64 // of the loss
}

func newByHand(data linear.Data, o neural.Options, f *neural.Function) *byHand {
	b, m := &byHand{Data: data, Options: o, f: f, unit: 1}, f.Model(f.Start)
	for i := range data.Y {
		row := make([]float64, len(m.Center))
		data.X.Row(i, func(j int, value float64) { row[j] = value })
		floats.Sub(row, m.Center)
		floats.Mul(row, m.Scale)
		b.scaled = append(b.scaled, row)
	}
	if o.Family != linear.LeastSquares && o.Family != linear.Huber && o.Family != linear.Quantile {
		return b
	}
	// Amounts are measured against the loss of their mean or median.
	amounts, order := plus(data.Y, -1, data.Offsets), make([]int, len(data.Y))
	center := stat.Mean(amounts, data.Weights)
	if floats.Argsort(amounts, order); o.Family != linear.LeastSquares {
		weights := make([]float64, len(order))
		for at, i := range order {
			weights[at] = data.Weights[i]
		}
		center = stat.Quantile(0.5, stat.Empirical, amounts, weights)
	}
	scores := make([]float64, len(amounts))
	floats.AddConst(center, scores)
	b.unit = 2 * b.cost(scores)
	return b
}

func through(l neural.Layer, sigma neural.Activation, a []float64) []float64 {
	sums := make([]float64, len(l.Bias))
	for k, z := range l.Bias {
		for j, v := range a {
			z += v * l.Weights[j*len(sums)+k]
		}
		sums[k] = map[neural.Activation]float64{
			neural.ReLU: max(z, 0), neural.Tanh: math.Tanh(z), neural.Sigmoid: 1 / (1 + math.Exp(-z)), neural.Identity: z,
		}[sigma]
	}
	return sums
}

// outputs returns each row's scores, or its codes and reconstruction.
func (b *byHand) outputs(x []float64) (all []float64) {
	m := b.f.Model(x)
	for _, a := range b.scaled {
		if neural.Reconstructs(m.Family) {
			codes := through(m.Layers[0], m.Activation, a)
			all = append(append(all, codes...), through(m.Decoder(), m.Activation, codes)...)
			continue
		}
		last := len(m.Layers) - 1
		for _, l := range m.Layers[:last] {
			a = through(l, m.Activation, a)
		}
		all = append(all, through(m.Layers[last], neural.Identity, a)...)
	}
	return all
}

func (b *byHand) cost(outputs []float64) (sum float64) {
	width, means := len(outputs)/len(b.Y), make([]float64, b.Hidden[0])
	for i, weight := range b.Weights {
		share, row := weight/floats.Sum(b.Weights), outputs[i*width:(i+1)*width]
		if !neural.Reconstructs(b.Family) {
			sum += share * b.loss(i, row) / b.unit
			continue
		}
		miss := floats.Distance(row[len(means):], b.scaled[i], 2)
		sum += share * miss * miss / 2
		for k, h := range row[:len(means)] {
			if means[k] += share * h; b.Sparsity == neural.SmoothL1 {
				sum += b.SparsityWeight * share * (math.Hypot(h, 0.01) - 0.01)
			}
		}
	}
	for _, mean := range means {
		if b.Sparsity == neural.KL {
			sum += b.SparsityWeight * stat.KullbackLeibler([]float64{b.Rate, 1 - b.Rate}, []float64{mean, 1 - mean})
		}
	}
	return sum
}

func (b *byHand) loss(i int, scores []float64) float64 {
	y := b.Y[i]
	if b.Family == linear.Softmax {
		return floats.LogSumExp(scores) - scores[int(y)]
	}
	switch z := scores[0] + b.Offsets[i]; {
	case b.Family == linear.Logistic:
		return math.Log1p(math.Exp(z)) - y*z
	case b.Family == linear.SVM:
		return math.Pow(max(0, 1-(2*y-1)*z), 2)
	case b.Family == linear.Poisson || b.Family == linear.LogLinear:
		return math.Exp(z) - y*z - y + y*math.Log(y)
	case b.Family == linear.Quantile && math.Abs(z-y) > b.Delta/2:
		return math.Abs(z-y)/2 - b.Delta/8
	case b.Family == linear.Quantile:
		return (z - y) * (z - y) / 2 / b.Delta
	case b.Family == linear.Gamma:
		return y/math.Exp(z) - 1 - math.Log(y) + z
	case b.Family == linear.Tweedie:
		return 2 * math.Pow(math.Sqrt(y)-math.Exp(z/2), 2) / math.Exp(z/2)
	case b.Family == linear.NegativeBinomial.With(0.5):
		return y*(math.Log(y)-z) - (y+2)*math.Log((y+2)/(math.Exp(z)+2))
	case b.Family == linear.Shares:
		return math.Log1p(math.Exp(z)) - y*z + y*math.Log(y) + (1-y)*math.Log(1-y)
	case b.Family == linear.Huber && math.Abs(z-y) > b.Delta:
		return b.Delta * (math.Abs(z-y) - b.Delta/2)
	default:
		return (z - y) * (z - y) / 2
	}
}

// decay is l2 times the inner product of two vectors' weights, plus the product of the means of softmax's biases.
func (b *byHand) decay(u, v []float64) (sum float64) {
	at := 0
	for _, l := range b.f.Model(u).Layers {
		sum += b.L2 * floats.Dot(u[at:at+len(l.Weights)], v[at:at+len(l.Weights)])
		at += len(l.Weights) + len(l.Bias)
	}
	if b.Family == linear.Softmax {
		sum += stat.Mean(u[at-3:], nil) * stat.Mean(v[at-3:], nil)
	}
	return sum
}
