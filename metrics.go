package nadir

import (
	"fmt"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/validate"
)

// allMetrics lists what a family's predictions can be scored by, in the order to read them.
func allMetrics(family linear.Family) []validate.Metric {
	switch {
	case neural.Reconstructs(family):
		return []validate.Metric{validate.MSE, validate.RMSE}
	case family == linear.SVM: // it has no probabilities
		return []validate.Metric{validate.Accuracy, validate.SquaredHinge, validate.AUC}
	case family.Classifies():
		return []validate.Metric{validate.Accuracy, validate.LogLoss, validate.AUC}
	case family == linear.Poisson:
		return []validate.Metric{validate.Deviance, validate.MSE, validate.RMSE, validate.MAE, validate.R2}
	default:
		return []validate.Metric{validate.MSE, validate.RMSE, validate.MAE, validate.R2}
	}
}

// predictions puts a model's scores beside the truth.
func predictions(family linear.Family, scores, y, weights []float64) validate.Predictions {
	if family.Logarithmic() {
		return validate.Predictions{Logs: scores, Y: y, Weights: weights}
	}
	return validate.Predictions{Values: scores, Y: y, Weights: weights}
}

func (t *task) checkMetric() error {
	metric, all := t.options.Metric, allMetrics(t.model.family)
	if metric == "" || slices.Contains(all, metric) {
		return nil
	}
	return fmt.Errorf("a %s model has no metric %q; it has %s", t.model.family, metric, listAll(all))
}

// metrics lists what a fold is scored by. The first chooses the penalty.
func (t *task) metrics() []validate.Metric {
	var metrics []validate.Metric
	switch t.model.family {
	case linear.LeastSquares:
		metrics = []validate.Metric{validate.MSE, validate.RMSE, validate.MAE}
	case neural.Autoencoder, neural.ICA:
		metrics = allMetrics(t.model.family)
	case linear.Huber: // squares would let the outliers choose
		metrics = []validate.Metric{validate.MAE, validate.MSE, validate.RMSE}
	case linear.SVM:
		metrics = []validate.Metric{validate.SquaredHinge, validate.Accuracy}
	case linear.Poisson:
		metrics = []validate.Metric{validate.Deviance, validate.MAE}
	default:
		metrics = []validate.Metric{validate.LogLoss, validate.Accuracy}
	}
	switch t.options.Metric {
	case validate.MSE, validate.RMSE, validate.R2: // they put the penalties in the same order
		return putFirst(validate.MSE, putFirst(validate.RMSE, metrics))
	default:
		return putFirst(t.options.Metric, metrics)
	}
}

func putFirst(first validate.Metric, metrics []validate.Metric) []validate.Metric {
	if first == "" {
		return metrics
	}
	return slices.Insert(slices.DeleteFunc(metrics, func(m validate.Metric) bool { return m == first }), 0, first)
}
