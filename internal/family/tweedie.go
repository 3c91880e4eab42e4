package family

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// tweedie is for amounts whose variance is a power of their mean. From 1 to 2, that is the law of a
// Poisson number of gamma amounts, such as the claims of an insurance policy.
var tweedie = Parameter{Name: "power", takes: func(p float64) bool { return p >= 1 && p <= 2 }, member: tweedieOf}.at(1.5)

func tweedieOf(value float64) Family {
	p := power(value)
	f := Family{
		Name: "tweedie", Title: "Tweedie regression", Link: Log, NewLoss: p.newLoss, Deviance: p.scalar().deviance,
		Domain:  Domain{Most: math.Inf(1), Rule: "Tweedie amounts cannot be negative", Noun: "a Tweedie amount", Wider: "linear"},
		Metrics: poisson.Metrics, FoldMetrics: poisson.FoldMetrics,
		Likelihood: &Likelihood{
			Log:      func(Targets, float64, float64) float64 { return math.NaN() },
			Variance: func(mean float64) float64 { return math.Pow(mean, value) }, Deviation: fmt.Sprintf("predicted^%g", value/2),
			Dispersed: true, Ratio: "ratio of means",
		},
	}
	if p == 2 {
		f.Domain = gamma.Domain
		f.Domain.Wider = "log-linear"
	}
	return f
}

// A power p gives the loss whose slope is μ^(1−p)·(μ − y), where μ = exp(z).
type power float64

func (p power) scalar() scalar {
	return scalar{growth: [2]float64{float64(1 - p), float64(2 - p)}, at: func(z, y float64) (value, slope, curvature float64) {
		if y == 0 {
			return p.atZero(math.Exp(float64(2-p) * z))
		}
		logY := math.Log(y)
		return p.at(z-logY, math.Exp(float64(2-p)*logY))
	}}
}

// atZero is the loss of a target of zero, given μ^(2−p).
func (p power) atZero(raised float64) (value, slope, curvature float64) {
	return raised / float64(2-p), raised, float64(2-p) * raised
}

// at is the loss of any other target, given z − log y and y^(2−p).
func (p power) at(excess, size float64) (value, slope, curvature float64) {
	up, down := float64(2-p), float64(1-p)
	rising, risen := expAndIntegral(up, excess)
	falling, fallen := expAndIntegral(down, excess)
	return size * (risen - fallen), size * (up*risen - down*fallen), size * (up*rising - down*falling)
}

// expAndIntegral returns exp(k·x) and its integral from 0 to x, which keeps its digits when k·x is small.
func expAndIntegral(k, x float64) (exp, integral float64) {
	switch {
	case k == 0:
		return 1, x
	case math.Abs(k*x) < 0.1:
		rise := math.Expm1(k * x)
		return 1 + rise, rise / k
	}
	exp = math.Exp(k * x)
	return exp, (exp - 1) / k
}

// powerLoss is the scalar loss made faster: it takes the zeros' exponentials a batch at a time, and logarithms once.
type powerLoss struct {
	scalarLoss
	power      power
	logY, size []float64
}

func (p power) newLoss(t Targets, _ Params) (Loss, error) {
	plain, err := p.scalar().newLoss(t)
	if err != nil {
		return nil, err
	}
	l := &powerLoss{*plain, p, make([]float64, len(t.Y)), make([]float64, len(t.Y))}
	for i, y := range t.Y {
		if y > 0 {
			l.logY[i] = math.Log(y)
			l.size[i] = math.Exp(float64(2-p) * l.logY[i])
		}
	}
	return l, nil
}

func (l *powerLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	y, weights := l.Of(b)
	z, logY, size := l.scores(b), l.logY[b.First:b.End], l.size[b.First:b.End]
	copy(state.Data, z)
	kernel.Scale(float64(2-l.power), state.Data)
	kernel.Exp(state.Data, state.Data)
	for i, raised := range state.Data {
		value, slope, curvature := l.power.atZero(raised)
		if y[i] > 0 {
			value, slope, curvature = l.power.at(z[i]-logY[i], size[i])
		}
		sum += weights[i] * value
		z[i], state.Data[i] = weights[i]*slope, curvature
	}
	return sum
}
