package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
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

func (t *task) checkMetric() error {
	metric, all := t.options.Metric, allMetrics(t.model.family)
	if metric == "" || slices.Contains(all, metric) {
		return nil
	}
	return fmt.Errorf("a %s model has no metric %q; it has %s", t.model.family, metric,
		strings.Join(convert(all, func(m validate.Metric) string { return string(m) }), ", "))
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
		metrics = []validate.Metric{validate.MAE, validate.RMSE}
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

// values predicts the rows of t in the layout of [validate.Predictions].
func (m *Model) values(ctx context.Context, t *table.Table) ([]float64, error) {
	x, _, err := m.encoding.Apply(t.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	offsets, err := m.rowOffsets(t)
	if err != nil {
		return nil, err
	}
	values, err := m.scorable(ctx, m.predictor, x, offsets)
	return values, m.locate(t, err)
}

// scorable predicts in the layout of [validate.Predictions]. An autoencoder gives the root of
// each row's error against a target of zero, so the mean squared error is that of reconstruction.
func (m *Model) scorable(ctx context.Context, p predictor, x matrix.Matrix, offsets []float64) ([]float64, error) {
	values, err := p.Predict(ctx, x, offsets)
	if err != nil || !m.reconstructs() {
		return values, err
	}
	var roots []float64
	for row := range slices.Chunk(values, p.Width()) {
		roots = append(roots, math.Sqrt(row[len(row)-1]))
	}
	return roots, nil
}

// MaxConfusionClasses is the most classes that [Model.Confusion] takes.
const MaxConfusionClasses = 1000

// Confusion returns a row for each true class, which counts the rows of t by
// their predicted class. It takes rows and weights as [Model.Evaluate] does.
func (m *Model) Confusion(ctx context.Context, t *table.Table) ([][]float64, error) {
	switch {
	case t == nil:
		return nil, errNoTable
	case m.classes == nil:
		return nil, errors.New("only a classifier has a confusion matrix")
	case len(m.classes) > MaxConfusionClasses:
		return nil, fmt.Errorf("%d classes are past the limit of %d for a confusion matrix", len(m.classes), MaxConfusionClasses)
	}
	t, p, _, err := m.truth(t, nil)
	if err != nil {
		return nil, err
	}
	if p.Values, err = m.values(ctx, t); err != nil {
		return nil, err
	}
	return p.Confusion(), nil
}

// truth returns the rows of t that can be scored, with their targets and weights.
func (m *Model) truth(t *table.Table, ranks *cluster.Group) (usable *table.Table, p validate.Predictions, skipped Skipped, err error) {
	if usable, skipped, err = m.usableRows(t, ranks); err != nil {
		return nil, p, skipped, err
	}
	if p.Y, err = m.rowTargets(usable); err == nil {
		p.Weights, err = m.rowWeights(usable)
	}
	return usable, p, skipped, ranks.Agree(err)
}
