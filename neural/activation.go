package neural

import "github.com/nadir/nadir/internal/kernel"

// An Activation is the function σ that a layer applies to each of its sums.
type Activation string

// The activations.
const (
	ReLU     Activation = "relu"
	Tanh     Activation = "tanh"
	Sigmoid  Activation = "sigmoid"
	Identity Activation = "identity" // of a network's last layer, and of [ICA]
)

// Activations lists those that a network's hidden layers can have.
func Activations() []Activation { return []Activation{ReLU, Tanh, Sigmoid} }

// activate replaces sums z by a = σ(z).
func activate[T kernel.Float](sigma Activation, z []T) {
	switch sigma {
	case ReLU:
		kernel.Rectify(z)
	case Sigmoid:
		kernel.Sigmoid(z)
	case Tanh:
		kernel.Tanh(z)
	case Identity:
	}
}

// timesDerivative sets dst = σ′·u, where σ gave a. It allows dst to be u.
func timesDerivative[T kernel.Float](sigma Activation, dst, u, a []T) {
	dst, u = dst[:len(a)], u[:len(a)]
	switch sigma {
	case ReLU:
		kernel.Gate(dst, u, a)
	case Sigmoid:
		for i, v := range a {
			dst[i] = u[i] * v * (1 - v)
		}
	case Tanh:
		for i, v := range a {
			dst[i] = u[i] * (1 - v*v)
		}
	case Identity:
		copy(dst, u)
	}
}

// addSecondOrder adds g·(σ″/σ′)·change to dst, which is the change in σ′·g for a given change in a.
func addSecondOrder(sigma Activation, dst, g, change, a []float64) {
	switch sigma {
	case Sigmoid:
		for i, v := range a {
			dst[i] += g[i] * (1 - 2*v) * change[i]
		}
	case Tanh:
		for i, v := range a {
			dst[i] -= g[i] * 2 * v * change[i]
		}
	case ReLU, Identity:
	}
}
