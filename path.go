package nadir

import (
	"context"
	"errors"
	"fmt"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// A PathPoint is the fit to all the rows under one of the penalties tried.
type PathPoint struct {
	linear.Penalty
	Status    optimize.Status
	Intercept []float64
	Coef      []Coefficient // those that are not zero
}

// A Coefficient is one entry of [Model.Coefficients].
type Coefficient struct {
	Output, Feature int
	Value           float64
}

// Path returns a point for each of [Training.Validation]'s, if the model was
// fitted with [Options.KeepPath]. It is not saved, and must not be changed.
func (m *Model) Path() []PathPoint { return m.path }

func (t *task) tracePath(ctx context.Context, fitter *linear.Fitter) (path []PathPoint, err error) {
	err = t.walkPath(ctx, fitter, func(penalty linear.Penalty, result linear.Result) {
		point := PathPoint{Penalty: penalty, Status: result.Status, Intercept: result.Model.InterceptAtZero()}
		for k, coef := range result.Model.Coef {
			for j, value := range coef {
				if value != 0 {
					point.Coef = append(point.Coef, Coefficient{k, j, value})
				}
			}
		}
		path = append(path, point)
	})
	if err != nil {
		return nil, err
	}
	return path, nil
}

// walkPath fits all the rows under each penalty that validation tried, from the largest down.
func (t *task) walkPath(ctx context.Context, fitter *linear.Fitter, visit func(linear.Penalty, linear.Result)) error {
	if t.options.Mix > 0 { // to start from the top, where coming from below would leave a trace of a coefficient
		if _, _, err := fitter.LargestL1(ctx); err != nil {
			return err
		}
	}
	for _, tried := range t.model.training.Validation.Points {
		penalty := t.penalty(tried.Penalty)
		result, err := fitter.FitPenalty(ctx, penalty)
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			return fmt.Errorf("fitting the path: %w", err)
		}
		visit(penalty, result)
	}
	return nil
}
