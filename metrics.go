package nadir

import (
	"fmt"
	"slices"

	"github.com/nadir/nadir/validate"
)

// allMetrics lists what the model's predictions can be scored by, in the order to read them.
func (m *Model) allMetrics() []validate.Metric {
	if m.reconstructs() {
		return []validate.Metric{validate.MSE, validate.RMSE}
	}
	return slices.Clone(m.kind().Metrics)
}

func (t *task) checkMetric() error {
	metric, all := t.options.Metric, t.model.allMetrics()
	if metric == "" || slices.Contains(all, metric) {
		return nil
	}
	return fmt.Errorf("a %s model has no metric %q; it has %s", t.model.family, metric, listAll(all))
}

// metrics lists what a fold is scored by. The first chooses the penalty.
func (t *task) metrics() []validate.Metric {
	metrics := slices.Clone(t.model.kind().FoldMetrics)
	if t.model.reconstructs() {
		metrics = t.model.allMetrics()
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
