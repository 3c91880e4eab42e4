package linear

import (
	"fmt"

	"github.com/nadir/nadir/internal/family"
)

// A Family is a kind of model, named for its loss.
type Family string

// The families, and the targets that they take.
const (
	Logistic     Family = "logistic" // log loss; 0 or 1
	Softmax      Family = "softmax"  // cross-entropy; classes numbered from 0
	LeastSquares Family = "linear"   // ½(z − y)²; any number
	Poisson      Family = "poisson"  // half the deviance, with mean exp(z); counts
	Huber        Family = "huber"    // ½(z − y)² up to a residual of δ, and straight beyond; any number
	SVM          Family = "svm"      // the squared hinge, max(0, 1 ∓ z)²; 0 or 1
)

// Families lists them all.
func Families() (names []Family) {
	for _, f := range family.All {
		names = append(names, Family(f.Name))
	}
	return names
}

func (f Family) check() error {
	if family.Of(f).NewLoss == nil {
		return fmt.Errorf("there is no model %q; there are %v", f, Families())
	}
	return nil
}

// Classifies reports whether the family's targets are classes.
func (f Family) Classifies() bool { return family.Of(f).Link.Classifies() }

// Respond turns finite scores, so many to a row, into predictions in place. The error is a [RowError].
func (f Family) Respond(scores []float64, width int) ([]float64, error) {
	if row := family.Of(f).Link.Invert(scores, width); row >= 0 {
		return nil, errTooLarge(row)
	}
	return scores, nil
}

func errTooLarge(row int) error {
	return &RowError{Row: row, Cause: "the prediction is too large for float64"}
}
