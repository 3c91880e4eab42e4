package nadir

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/validate"
)

// ridge reports whether the task is least squares with an L2 penalty or none, solved to its optimum by one process.
func (t *task) ridge() bool {
	o := t.options
	smooth := !o.Neural() && o.Mix == 0 && t.model.training.L1 == 0 && t.linear.Lower == nil
	return t.model.kind().Gaussian && smooth && cmp.Or(o.Solver, linear.Auto) == linear.Auto && o.EarlyStopping == 0 && o.Ranks == nil
}

// closedLeaveOneOut reports whether the folds are those of [singleRows].
func (t *task) closedLeaveOneOut(folds []fold) bool { return t.ridge() && folds[0].Train == nil }

// singleRows is leave-one-out with the training rows unlisted, since the closed form needs none.
func singleRows(rows int) []validate.Split {
	splits := make([]validate.Split, rows)
	for row := range splits {
		splits[row].Test = []int{row}
	}
	return splits
}

// allBut is the split that leaves out one row.
func allBut(out, rows int) validate.Split {
	split := validate.Split{Train: make([]int, 0, rows-1), Test: []int{out}}
	for row := range rows {
		if row != out {
			split.Train = append(split.Train, row)
		}
	}
	return split
}

// A closedForm gives ridge's leave-one-out residuals, keeping those of the last penalty.
type closedForm struct {
	data    linear.Data
	options linear.Options

	lock      sync.Mutex
	solved    bool
	l2        float64
	residuals []float64
	err       error
}

// at returns the residuals under a penalty. Those that are NaN have to be found by refitting.
func (c *closedForm) at(ctx context.Context, l2 float64) ([]float64, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.solved || l2 != c.l2 {
		c.l2 = l2
		c.residuals, c.err = c.solve(ctx)
		c.solved = true
	}
	return c.residuals, c.err
}

func (c *closedForm) solve(ctx context.Context) ([]float64, error) {
	fitter, err := linear.NewFitter(ctx, c.data, c.options)
	if err != nil {
		return nil, err
	}
	residuals, err := fitter.LeaveOneOut(ctx, c.l2)
	refits := 0
	for _, residual := range residuals {
		if math.IsNaN(residual) {
			refits++
		}
	}
	if err != nil || refits <= 100 || len(residuals) <= validate.MaxListed/refits {
		return residuals, err
	}
	if c.solved { // for another penalty, at which a path can end
		return nil, validate.ErrOutOfReach
	}
	return nil, fmt.Errorf("with missing cells, or collinear or very many columns, leave-one-out has to refit, and %d splits times %d rows is past the limit of %d",
		refits, len(residuals), validate.MaxListed)
}

// leftOut predicts the one row that a fold of [singleRows] holds out.
func (l *learner) leftOut(ctx context.Context, l2 float64) ([]float64, error) {
	residuals, err := l.closed.at(ctx, l2)
	if err != nil {
		return nil, err
	}
	row := l.Test[0]
	if !math.IsNaN(residuals[row]) {
		return []float64{l.data.Y[row] - residuals[row]}, nil
	}
	refit := *l
	refit.Split, refit.closed = allBut(row, len(l.data.Y)), nil
	return refit.predict(ctx, l2, l.Test)
}
