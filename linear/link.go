package linear

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// LayOut writes the outputs of some rows as [Model.Scores] returns them.
func (f Family) LayOut(scores, outputs []float64) {
	switch f {
	case Logistic:
		for i, z := range outputs {
			scores[2*i], scores[2*i+1] = 0, z
		}
	case SVM:
		for i, z := range outputs {
			scores[2*i], scores[2*i+1] = -z, z
		}
	default:
		copy(scores, outputs)
	}
}

// Logarithmic reports whether the family's scores are logarithms: of rates, or of probabilities but for a constant.
func (f Family) Logarithmic() bool { return f == Logistic || f == Softmax || f == Poisson }

// Respond turns finite scores, so many to a row, into predictions in place. The error is a [RowError].
func (f Family) Respond(scores []float64, width int) ([]float64, error) {
	switch {
	case f == Poisson:
		kernel.Exp(scores, scores)
		if row := slices.IndexFunc(scores, kernel.NotFinite); row >= 0 {
			return nil, errTooLarge(row)
		}
	case f.Logarithmic():
		rows := len(scores) / width
		kernel.Softmax(kernel.Wrap(rows, width, scores), make([]float64, rows))
	}
	return scores, nil
}

func errTooLarge(row int) error {
	return &RowError{Row: row, Cause: "the prediction is too large for float64"}
}
