package family

import (
	"errors"
)

// loglinear predicts an amount's mean through a log link. It is fitted by Poisson's deviance, which needs no
// correction to give the mean, and is scored like least squares, so that any new target has a score.
var loglinear = Family{
	Name: "log-linear", Title: "Log-linear regression", Link: Log, NewLoss: newLoglinear, Domain: reals,
	Metrics: squares.Metrics, FoldMetrics: squares.FoldMetrics,
}

func newLoglinear(t Targets, p Params) (Loss, error) {
	negative := t.Sum(func(row int) float64 { return min(t.Y[row], 0) })
	if negative < 0 {
		return nil, errors.New("a log-linear model cannot be fitted to a negative target")
	}
	return newPoisson(t, p)
}
