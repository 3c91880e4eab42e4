package family

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/validate"
)

var squares = Family{
	Name: "linear", Title: "Linear regression", Link: Identity, NewLoss: newSquares, Domain: reals, Gaussian: true,
	Metrics:     []validate.Metric{validate.MSE, validate.RMSE, validate.MAE, validate.R2},
	FoldMetrics: []validate.Metric{validate.MSE, validate.RMSE, validate.MAE},
	Likelihood: &Likelihood{Dispersed: true, Log: func(_ Targets, cases, loss float64) float64 {
		return -cases / 2 * (math.Log(2*math.Pi*2*loss) + 1)
	}},
}

// squaresLoss is ½(z − y)². Its curvature is always one, so it needs no state.
type squaresLoss struct{ common }

func newSquares(t Targets, p Params) (Loss, error) {
	t, center := t.centered(p, (*Targets).mean)
	base := Baseline{Intercept: []float64{0}, Curvature: 1, Quadratic: true, Center: center}
	base.Loss = t.Sum(func(i int) float64 { return t.Weights[i] * t.Y[i] * t.Y[i] / 2 })
	if base.Loss < leastSpread*leastSpread && t.Largest(sizesOf(t.Y)) > 0 {
		return nil, errNoSpread
	}
	base.Size = base.Loss
	return &squaresLoss{common{t, base}}, nil
}

func (l *squaresLoss) Evaluate(b design.Batch, _ design.Mat) float64 {
	y, weights := l.Of(b)
	residuals := b.Scratch[0]
	copy(residuals, b.Z.Data)
	kernel.Axpy(-1, y, residuals)
	kernel.Times(b.Z.Data, weights, residuals)
	return kernel.Dot(b.Z.Data, residuals) / 2
}

func (l *squaresLoss) HessianTimes(b design.Batch, _ design.Mat) int {
	_, weights := l.Of(b)
	kernel.Times(b.Z.Data, weights, b.Z.Data)
	return 0
}

func (l *squaresLoss) Curvature(b design.Batch, _ design.Mat) {
	_, weights := l.Of(b)
	copy(b.Z.Data, weights)
}

func (l *squaresLoss) derivatives(row int, z float64) (slope, curvature float64) {
	return z - l.Y[row], 1
}

func (l *squaresLoss) DualStep() DualStep { return scalarStep(l, true) }
