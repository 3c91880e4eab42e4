package family

import (
	"fmt"
	"math"
)

// binomial is logistic regression for targets from 0 to 1, each the share of some trials that succeeded.
var binomial = Family{
	Name: "shares", Title: "Logistic regression of shares", Link: Share, NewLoss: newShares, Deviance: shareDeviance,
	Domain:  Domain{Most: 1, Rule: "shares are from 0 to 1", Noun: "a share from 0 to 1", Wider: "linear"},
	Metrics: poisson.Metrics, FoldMetrics: poisson.FoldMetrics,
	Likelihood: &Likelihood{
		Log: binomialLikelihood, Variance: func(p float64) float64 { return p * (1 - p) }, Deviation: "√(predicted·(1 − predicted))",
		Trials: true, Law: "the binomial law", Ratio: "odds ratio",
	},
}

// shareScalar is y·log(y/p) + (1 − y)·log((1 − y)/(1 − p)).
var shareScalar = scalar{growth: [2]float64{-1, 1}, capped: true, at: func(z, y float64) (value, slope, curvature float64) {
	logP, logQ := logSigmoid(z), logSigmoid(-z)
	p, q := math.Exp(logP), math.Exp(logQ)
	return divergence(y, p, logP) + divergence(1-y, q, logQ), (1-y)*p - y*q, p * q
}}

// divergence is y·log(y/p) + p − y. Over the two outcomes the last terms cancel, and with them each part is a square.
func divergence(y, p, logP float64) float64 {
	value, _ := poissonAt(p, y, logP-math.Log(y))
	return value
}

func shareDeviance(logP, y float64) float64 {
	q := max(-math.Expm1(logP), math.SmallestNonzeroFloat64)
	return 2 * (divergence(y, math.Exp(logP), logP) + divergence(1-y, q, math.Log(q)))
}

func newShares(t Targets, _ Params) (Loss, error) {
	mean := t.mean(t.Y)
	if !(mean > 0 && mean < 1) {
		return nil, fmt.Errorf("every share is %g, so the intercept has no best value", mean)
	}
	return shareScalar.startAt(t, mean, math.Log(mean/(1-mean)), t.mean(t.Offsets)), nil
}

// binomialLikelihood counts the orders in which each row's successes could have come.
func binomialLikelihood(t Targets, cases, loss float64) float64 {
	part := func(outcomes, trials float64) float64 {
		if outcomes == 0 {
			return 0
		}
		return outcomes*math.Log(outcomes/trials) - logGamma(outcomes+1)
	}
	return t.Sum(func(row int) float64 {
		trials := cases * t.Weights[row]
		return logGamma(trials+1) + part(trials*t.Y[row], trials) + part(trials*(1-t.Y[row]), trials)
	}) - cases*loss
}
