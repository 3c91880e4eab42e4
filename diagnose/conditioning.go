package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

// resolution is the share of the greatest eigenvalue below which another is lost in rounding.
const resolution = 1e-14

// Conditioning is what the Hessian's extreme eigenvalues at a point imply for
// the quadratic that they describe. Unless the Hessian is positive definite,
// the steps, the momentum and the rates are NaN.
type Conditioning struct {
	// If the Spectrum has not Converged, the true Kappa may be larger.
	optimize.Spectrum
	// Kappa is greatest over least: +Inf if the Hessian is singular, and NaN if it has negative curvature.
	Kappa float64
	// MaxStep is the step beyond which gradient descent diverges, or NaN if nothing curves upward.
	MaxStep float64
	// With the best Step, gradient descent multiplies the distance to the minimum by Rate, (κ−1)/(κ+1).
	Step, Rate float64
	// With the best MomentumStep and Momentum, the heavy ball has MomentumRate, (√κ−1)/(√κ+1).
	MomentumStep, Momentum, MomentumRate float64
}

// Condition finds the Hessian's extreme eigenvalues at x by Lanczos's method.
func Condition(ctx context.Context, p optimize.Problem, x []float64, o Options) (Conditioning, error) {
	at, err := evaluate(ctx, p, x)
	if err != nil {
		return Conditioning{}, err
	}
	hessian := at.Hessian
	if o.Flat != nil {
		if hessian, err = deflate(hessian, o.Flat, len(x)); err != nil {
			return Conditioning{}, err
		}
	}
	spectrum, err := optimize.Lanczos{Seed: o.Seed}.Extremes(hessian, len(x))
	if errors.Is(err, optimize.ErrNotConverged) { // how a run says that a product was not finite
		err = errors.New("the Hessian is not finite at that point")
	}
	if err != nil {
		return Conditioning{}, err
	}
	return conditioningOf(spectrum), nil
}

func conditioningOf(s optimize.Spectrum) Conditioning {
	nan := math.NaN()
	c := Conditioning{s, nan, nan, nan, nan, nan, nan, nan}
	least, greatest := s.Least.Value, s.Greatest.Value
	if greatest > resolution*math.Abs(least) {
		c.MaxStep = 2 / greatest
	}
	switch {
	case math.Abs(least) <= resolution*math.Abs(greatest):
		c.Kappa = math.Inf(1)
	case least > 0:
		c.Kappa = greatest / least
		root := math.Sqrt(c.Kappa)
		c.Step, c.Rate = 2/(greatest+least), (c.Kappa-1)/(c.Kappa+1)
		c.MomentumStep, c.MomentumRate = 4/least/((root+1)*(root+1)), (root-1)/(root+1)
		c.Momentum = c.MomentumRate * c.MomentumRate
	}
	return c
}

// deflate moves the zero eigenvalue of a flat direction in among the others,
// by giving it the curvature of a direction across it.
func deflate(hessian optimize.Operator, flat []float64, n int) (optimize.Operator, error) {
	length := floats.Norm(flat, 2)
	if len(flat) != n || n < 2 || !(length > 0) {
		return nil, fmt.Errorf("the flat direction must be one among several, with %d coordinates", n)
	}
	unit := floats.ScaleTo(make([]float64, n), 1/length, flat)
	across, product := make([]float64, n), make([]float64, n)
	j := 0
	if math.Abs(unit[1]) < math.Abs(unit[0]) {
		j = 1
	}
	floats.ScaleTo(across, -unit[j], unit)
	across[j]++
	err := hessian(product, across)
	curvature := floats.Dot(across, product) / floats.Dot(across, across)
	return func(dst, v []float64) error {
		err := hessian(dst, v)
		floats.AddScaled(dst, curvature*floats.Dot(unit, v), unit)
		return err
	}, err
}
