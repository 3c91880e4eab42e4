package family

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/validate"
)

var poisson = Family{
	Name: "poisson", Title: "Poisson regression", Link: Log, NewLoss: newPoisson,
	Domain:      Domain{Most: math.Inf(1), Rule: "Poisson counts cannot be negative", Noun: "a Poisson count", Wider: "linear"},
	Metrics:     []validate.Metric{validate.Deviance, validate.MSE, validate.RMSE, validate.MAE, validate.R2},
	FoldMetrics: []validate.Metric{validate.Deviance, validate.MAE},
	Likelihood: &Likelihood{
		Log: poissonLikelihood, Variance: func(mean float64) float64 { return mean }, Deviation: "√predicted",
		Law: "Poisson's law", Ratio: "rate ratio",
	},
}

var poissonScalar = scalar{growth: [2]float64{1, 1}, at: func(z, y float64) (value, slope, curvature float64) {
	mean := math.Exp(z)
	value, slope = poissonAt(mean, y, z-math.Log(y))
	return value, slope, mean
}}

// poissonAt returns half the deviance, exp(z) − y·z − (y − y·log y), and its slope. The excess is z − log y.
func poissonAt(mean, y, excess float64) (value, slope float64) {
	switch {
	case y == 0:
		return mean, mean
	case math.Abs(excess) < 0.1: // mean − y would cancel
		slope = y * math.Expm1(excess)
	default:
		slope = mean - y
	}
	return slope - y*excess, slope
}

func poissonLikelihood(t Targets, cases, loss float64) float64 {
	saturated := t.Sum(func(row int) float64 {
		y := t.Y[row]
		if y == 0 {
			return 0
		}
		return t.Weights[row] * (y*math.Log(y) - y - logGamma(y+1))
	})
	return -cases*loss + cases*saturated
}

// poissonLoss is the scalar loss made faster: it takes exponentials a batch at a time, and logarithms once.
type poissonLoss struct {
	scalarLoss
	logY []float64
}

func newPoisson(t Targets, _ Params) (Loss, error) {
	plain, err := poissonScalar.newLoss(t)
	if err != nil {
		return nil, err
	}
	return &poissonLoss{*plain, lists.Map(t.Y, math.Log)}, nil
}

func (l *poissonLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	z, logY := l.scores(b), l.logY[b.First:b.End]
	kernel.Exp(state.Data, z)
	for i, mean := range state.Data {
		value, slope := poissonAt(mean, y[i], z[i]-logY[i])
		sum += weights[i] * value
		z[i] = weights[i] * slope
	}
	return sum
}

func (l *poissonLoss) derivatives(row int, z float64) (slope, curvature float64) {
	mean := math.Exp(min(z+l.offset(row), farthestScore))
	return mean - l.Y[row], mean
}

func (l *poissonLoss) DualStep() DualStep { return scalarStep(l, true) }
