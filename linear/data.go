// Package linear fits linear models to their optimum and proves how close it got.
//
// With row weights s, scores z = Wx + b + offset, and a free intercept b, a fit minimises
//
//	Σ sᵢ·loss(zᵢ, yᵢ) / Σ sᵢ  +  l2/2 · ‖W‖²  +  l1 · ‖W‖₁
//
// [Fit] solves for one L2 penalty. A [Fitter] solves for any [Penalty], and for
// many, each from the last answer.
package linear

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// Data is the rows to fit to. It is read and never changed.
type Data struct {
	X       matrix.Matrix
	Y       []float64
	Weights []float64 // counted as repeats; nil for all ones
	Offsets []float64 // fixed terms in the scores; nil for none
	// Ranks, if set, share the rows, and these are this one's. Every rank then makes
	// the same calls, under a context from [cluster.Group.Watch], and gets the same answers.
	Ranks *cluster.Group
}

// Select returns the given rows. The features are shared, not copied.
func (d Data) Select(rows []int) Data {
	return Data{X: matrix.Select(d.X, rows), Y: kernel.Pick(d.Y, rows), Weights: kernel.Pick(d.Weights, rows), Offsets: kernel.Pick(d.Offsets, rows), Ranks: d.Ranks}
}

func (d Data) targets() family.Targets {
	return family.Targets{Y: d.Y, Weights: d.Weights, Offsets: d.Offsets, Ranks: d.Ranks}
}

// counted returns the rows whose weight is not zero, with weights that sum to
// one, and their places in d if some were left out.
func (d Data) counted() (kept Data, rows []int) {
	if slices.Contains(d.Weights, 0) {
		rows = lists.Filter(lists.UpTo(len(d.Weights)), func(i int) bool { return d.Weights[i] != 0 })
		d = d.Select(rows)
	}
	if d = d.alikeOnAllRanks(); d.Weights == nil {
		d.Weights = slices.Repeat([]float64{1 / float64(d.Ranks.Count(len(d.Y)))}, len(d.Y))
		return d, rows
	}
	heaviest, total := d.Ranks.Max(d.Weights), 0.0 // their own sum might overflow
	for _, weight := range d.Weights {
		total += weight / heaviest
	}
	d.Weights, total = slices.Clone(d.Weights), d.Ranks.Total(total)
	for i := range d.Weights {
		d.Weights[i] = d.Weights[i] / heaviest / total
	}
	return d, rows
}

// alikeOnAllRanks gives a share the lists that others have, so that no rank skips a sum for lack of one.
func (d Data) alikeOnAllRanks() Data {
	alike := func(list []float64, neutral float64) []float64 {
		if d.Ranks.Any(list != nil) && list == nil {
			return slices.Repeat([]float64{neutral}, len(d.Y))
		}
		return list
	}
	d.Y, d.Weights, d.Offsets = alike(d.Y, 0), alike(d.Weights, 1), alike(d.Offsets, 0)
	return d
}

// design returns the rows as they are stored. It and [Data.targets] are all that a fit knows of the ranks.
func (d Data) design() *design.Design { return design.Shared(d.Ranks, d.X, design.Transform{}) }

// check refuses data and options that cannot be fitted, on every rank if they are wrong on any.
func (d Data) check(o Options) error {
	if err := d.Ranks.Agree(d.checkRows(family.Of(o.Family), d.Ranks.Count(len(d.Y)))); err != nil {
		return err
	}
	_, cols := d.X.Dims()
	if d.Ranks.Any(d.Ranks.Max([]float64{float64(cols)}) != float64(cols)) {
		return errors.New("the ranks have different numbers of features")
	}
	if d.Ranks != nil && slices.Contains([]Solver{CD, DualCD, ProxNewton}, o.Solver) {
		return fmt.Errorf("the solver %s takes one row or column at a time, so it cannot work across ranks; use %s, or under L1 %s",
			o.Solver, LBFGS, OWLQN)
	}
	return o.check(cols)
}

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
	case f.Fits().Excludes(y) || f.Link == family.Multinomial && y >= float64(allRows):
		return "target", fmt.Sprintf("the target is %v, and %s", y, f.Fits().Rule)
	}
	return "", ""
}
