package family

import "math"

// gamma is for amounts above zero whose errors are in proportion to them. Its loss is Tweedie's at the power 2.
var gamma = Family{
	Name: "gamma", Title: "Gamma regression", Link: Log, NewLoss: power(2).newLoss, Deviance: power(2).scalar().deviance,
	Domain: Domain{
		Least: math.SmallestNonzeroFloat64, Most: math.Inf(1),
		Rule: "gamma amounts must be above zero", Noun: "a gamma amount", Wider: "tweedie",
	},
	Metrics: poisson.Metrics, FoldMetrics: poisson.FoldMetrics,
	Likelihood: &Likelihood{
		Log: gammaLikelihood, Variance: func(mean float64) float64 { return mean * mean }, Deviation: "predicted",
		Dispersed: true, Ratio: "ratio of means",
	},
}

// gammaLikelihood takes the mean deviance for the dispersion, as R does.
func gammaLikelihood(t Targets, cases, loss float64) float64 {
	shape := 1 / (2 * loss)
	meanLog := t.Sum(func(row int) float64 { return t.Weights[row] * math.Log(t.Y[row]) })
	return cases * (shape*(math.Log(shape)-1-loss) - logGamma(shape) - meanLog)
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}
