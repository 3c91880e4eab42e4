package family

import "math"

// loglinear predicts an amount's mean through a log link. It is fitted by Poisson's deviance, which needs no
// correction to give the mean, and is scored like least squares, so that any new target has a score.
var loglinear = Family{
	Name: "log-linear", Title: "Log-linear regression", Link: Log, NewLoss: newPoisson, Domain: reals,
	Trains: &Domain{
		Most: math.Inf(1), Wider: "linear",
		Rule: "a log-linear model cannot be fitted to a negative target", Noun: "a log-linear model's target",
	},
	Metrics: squares.Metrics, FoldMetrics: squares.FoldMetrics,
}
