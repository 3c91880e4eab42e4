package validate

import "cmp"

var metricNames = map[Metric]string{
	LogLoss: "log loss", AUC: "AUC", SquaredHinge: "squared hinge",
	MSE: "mean squared error", RMSE: "root mean squared error", MAE: "mean absolute error",
	R2: "R²", Deviance: "mean deviance",
}

// Name is the metric in words.
func (m Metric) Name() string { return cmp.Or(metricNames[m], string(m)) }
