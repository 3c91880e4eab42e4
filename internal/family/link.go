package family

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Link says how a model's outputs become its predictions.
type Link int

// The links. All but Multinomial have one output, z.
const (
	Identity    Link = iota + 1 // the mean is z
	Log                         // the mean is exp(z)
	Logit                       // z is the log odds of the second of two classes
	Multinomial                 // each class has an output, and their softmax is the probabilities
	Margin                      // z is above zero for the second of two classes, and there are no probabilities
	Share                       // the mean is 1/(1 + exp(−z))
)

// Binary reports whether one output stands for two classes.
func (l Link) Binary() bool { return l == Logit || l == Margin }

// Classifies reports whether the targets are classes.
func (l Link) Classifies() bool { return l.Binary() || l == Multinomial }

// Probabilities reports whether the predictions are the classes' probabilities.
func (l Link) Probabilities() bool { return l == Logit || l == Multinomial }

// Logarithmic reports whether the scores are logarithms: of means, or of probabilities but for a constant.
func (l Link) Logarithmic() bool { return l == Log || l.Probabilities() }

// LayOut turns the outputs of some rows into their scores. A binary link has two to a row.
func (l Link) LayOut(scores, outputs []float64) {
	switch l {
	case Logit:
		for i, z := range outputs {
			scores[2*i], scores[2*i+1] = 0, z
		}
	case Margin:
		for i, z := range outputs {
			scores[2*i], scores[2*i+1] = -z, z
		}
	default:
		copy(scores, outputs)
	}
}

// Invert turns finite scores, so many to a row, into predictions in place.
// It returns the first row that overflows, or −1.
func (l Link) Invert(scores []float64, width int) (overflow int) {
	switch {
	case l == Log:
		kernel.Exp(scores, scores)
		return slices.IndexFunc(scores, kernel.NotFinite)
	case l == Share:
		for i, z := range scores {
			scores[i] = math.Exp(logSigmoid(z))
		}
	case l.Probabilities():
		rows := len(scores) / width
		kernel.Softmax(kernel.Wrap(rows, width, scores), make([]float64, rows))
	}
	return -1
}

// logSigmoid is the logarithm of 1/(1 + exp(−z)).
func logSigmoid(z float64) float64 { return min(z, 0) - math.Log1p(math.Exp(-math.Abs(z))) }
