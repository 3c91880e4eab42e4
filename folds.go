package nadir

import (
	"cmp"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/validate"
)

// Validating says how to score a model on rows that it has not seen.
type Validating struct {
	// Scheme holds out the rows that choose the penalty or, in [CrossValidate],
	// those that score the whole fit. By default it is stratified K-fold.
	Scheme validate.Scheme
	// Folds is the K that chooses the penalty, unless Scheme gives it. It
	// defaults to 10, or fewer for large data.
	Folds int
}

// reserved names the columns that validation needs, which are no features.
func (v Validating) reserved() []string {
	if v.Scheme.Kind != validate.Grouped {
		return nil
	}
	return []string{v.Scheme.Column}
}

// specialize replaces the folds that cannot, or need not, be fitted as they stand.
func (t *task) specialize(folds []validate.Fold, _ linear.Data, _ linear.Options, _ []validate.Split) []validate.Fold {
	return folds
}

// splits returns the folds that choose the penalty.
func (t *task) splits() ([]validate.Split, error) {
	return validate.KFold(t.strata(), cmp.Or(t.options.Folds, t.defaultFolds()), t.options.Seed)
}

// strata keeps every class in every training set, and for Poisson a count above zero.
func (t *task) strata() []int {
	strata := make([]int, len(t.data.Y))
	for row, y := range t.data.Y {
		switch {
		case t.model.family.Classifies():
			strata[row] = int(y)
		case t.model.family == linear.Poisson && y > 0:
			strata[row] = 1
		}
	}
	return strata
}

// defaultFolds falls as the data grows, since each fold costs more and tells more.
func (t *task) defaultFolds() int {
	switch size := len(t.data.Y) * max(len(t.model.classes)-1, 1); {
	case size <= 50_000:
		return 10
	case size <= 500_000:
		return 5
	default:
		return 3
	}
}

// metrics lists what a fold is scored by. The first chooses the penalty.
func (t *task) metrics() []validate.Metric {
	switch t.model.family {
	case linear.LeastSquares:
		return []validate.Metric{validate.MSE, validate.RMSE, validate.MAE}
	case linear.Poisson:
		return []validate.Metric{validate.Deviance, validate.MAE}
	default:
		return []validate.Metric{validate.LogLoss, validate.Accuracy}
	}
}
