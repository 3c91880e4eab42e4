package leastsq

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/autodiff"
)

// A Loss ρ is what stands in the sum for a squared residual s. The zero value is s itself.
type Loss struct {
	Kind LossKind
	// Delta is the size of a residual beyond which a robust loss grows more slowly than its square.
	Delta float64
}

// A LossKind is the shape of a [Loss].
type LossKind string

// The kinds of loss.
const (
	Squares LossKind = ""
	Huber   LossKind = "huber"  // s up to δ², and then 2δ√s − δ², so an outlier's pull is bounded
	Cauchy  LossKind = "cauchy" // δ²·log(1 + s/δ²), so its pull fades; it may have more local minima
)

// shapes has each robust loss for a Delta of one.
var shapes = map[LossKind]*autodiff.Unary{
	Huber: {
		Value: func(s float64) float64 { return min(s, 2*math.Sqrt(max(s, 1))-1) },
		First: func(s, _ float64) float64 { return 1 / math.Sqrt(max(s, 1)) },
		Second: func(s, _ float64) float64 {
			if s <= 1 {
				return 0
			}
			return -0.5 / s / math.Sqrt(s)
		},
	},
	Cauchy: {
		Value:  math.Log1p,
		First:  func(s, _ float64) float64 { return 1 / (1 + s) },
		Second: func(s, _ float64) float64 { return -1 / (1 + s) / (1 + s) },
	},
}

// Check refuses an unknown kind, and a Delta that does not suit the kind.
func (l Loss) Check() error {
	switch square := l.Delta * l.Delta; {
	case l.Kind == Squares && l.Delta != 0:
		return fmt.Errorf("a delta needs a robust loss: %s or %s", Huber, Cauchy)
	case l.Kind == Squares:
	case shapes[l.Kind] == nil:
		return fmt.Errorf("there is no loss %q; the robust ones are %s and %s", l.Kind, Huber, Cauchy)
	case !(l.Delta > 0 && square > 1/math.MaxFloat64 && square < math.MaxFloat64):
		return fmt.Errorf("the loss's delta is %v, and it must be a positive number whose square float64 can hold", l.Delta)
	}
	return nil
}

// Of returns ρ of each square.
func (l Loss) Of(squares autodiff.Value) autodiff.Value {
	if shape := shapes[l.Kind]; shape != nil {
		return squares.Scale(1 / l.Delta / l.Delta).Map(shape).Scale(l.Delta * l.Delta)
	}
	return squares
}

// Weight returns ρ′ at a square. With these weights, least squares has the loss's own gradient.
func (l Loss) Weight(square float64) float64 {
	if shape := shapes[l.Kind]; shape != nil {
		return shape.First(square/l.Delta/l.Delta, 0)
	}
	return 1
}
