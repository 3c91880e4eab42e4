package linear

import (
	"errors"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
)

// A CellError is a feature's value that cannot be fitted, with its Row and Col from 0.
type CellError = design.CellError

// A RowError is a target, weight or offset that cannot be fitted.
type RowError struct {
	Row   int    // from 0
	Of    string // "target", "weight" or "offset"; empty if no one value is at fault
	Cause string
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row, e.Cause) }

// largest keeps the square of a target or offset, and sums of such squares, finite.
const largest = 1e140

func (d Data) checkRows(f *family.Family, allRows int) error {
	if d.X == nil {
		return errors.New("there are no features")
	}
	rows, _ := d.X.Dims()
	switch {
	case len(d.Y) != rows:
		return fmt.Errorf("there are %d rows and %d targets", rows, len(d.Y))
	case d.Weights != nil && len(d.Weights) != rows:
		return fmt.Errorf("there are %d rows and %d weights", rows, len(d.Weights))
	case d.Offsets != nil && len(d.Offsets) != rows:
		return fmt.Errorf("there are %d rows and %d offsets", rows, len(d.Offsets))
	case d.Offsets != nil && f.Link == family.Multinomial:
		return errors.New("softmax takes no offset: the same term in every class's score changes nothing")
	}
	for i := range rows {
		if of, cause := d.fault(i, f, allRows); cause != "" {
			return &RowError{Row: i, Of: of, Cause: cause}
		}
	}
	return nil
}

// fault says which value of row i is wrong and why, if any is.
func (d Data) fault(i int, f *family.Family, allRows int) (of, cause string) {
	y := d.Y[i]
	switch {
	case d.Weights != nil && d.Weights[i] == 0:
		return "", ""
	case d.Weights != nil && !(d.Weights[i] > 0 && d.Weights[i] <= math.MaxFloat64):
		return "weight", fmt.Sprintf("the weight is %v, and weights must be finite and not negative", d.Weights[i])
	case d.Offsets != nil && !(math.Abs(d.Offsets[i]) <= largest):
		return "offset", fmt.Sprintf("the offset is %v, and offsets must be within ±%g", d.Offsets[i], largest)
	case !(math.Abs(y) <= largest):
		return "target", fmt.Sprintf("the target is %v, and targets must be within ±%g", y, largest)
	case f.Domain.Excludes(y) || f.Link == family.Multinomial && y >= float64(allRows):
		return "target", fmt.Sprintf("the target is %v, and %s", y, f.Domain.Rule)
	}
	return "", ""
}
