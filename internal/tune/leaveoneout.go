package tune

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/validate"
)

// hasClosedForm reports whether a model is least squares, solved to its optimum by one process.
// Under an L2 penalty, its leave-one-out predictions then follow from one fit.
func hasClosedForm(set *dataset.Set, o linear.Options) bool {
	return set.Kind().Gaussian && o.Lower == nil && isAuto(o) && !set.Shared()
}

// allBut is the split that leaves out one row.
func allBut(out, rows int) validate.Split {
	return validate.Split{Train: slices.Delete(lists.UpTo(rows), out, out+1), Test: []int{out}}
}

// leaveOneOut gives ridge's leave-one-out residuals, and keeps those of the last penalty.
type leaveOneOut struct {
	data    linear.Data
	options linear.Options

	lock      sync.Mutex
	solved    bool
	l2        float64
	residuals []float64
	err       error
}

// predict returns one row's prediction by the fit to all the others.
func (c *leaveOneOut) predict(ctx context.Context, l2 float64, row int) ([]float64, error) {
	residuals, err := c.at(ctx, l2)
	if err != nil {
		return nil, err
	}
	if !math.IsNaN(residuals[row]) {
		return []float64{c.data.Y[row] - residuals[row]}, nil
	}
	split := allBut(row, len(residuals))
	refit := learner{fold: fold{Split: split, judged: split.Test}, data: c.data, options: c.options}
	return refit.predict(ctx, l2, split.Test)
}

// at returns the residuals under a penalty. Those that are NaN have to be found by refitting.
func (c *leaveOneOut) at(ctx context.Context, l2 float64) ([]float64, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.solved || l2 != c.l2 {
		c.residuals, c.err = c.solve(ctx, l2)
		c.solved, c.l2 = true, l2
	}
	return c.residuals, c.err
}

func (c *leaveOneOut) solve(ctx context.Context, l2 float64) ([]float64, error) {
	fitter, err := linear.NewFitter(ctx, c.data, c.options)
	if err != nil {
		return nil, err
	}
	residuals, err := fitter.LeaveOneOut(ctx, l2)
	refits := floats.Count(math.IsNaN, residuals)
	if err != nil || refits <= 100 || len(residuals) <= validate.MaxListed/refits {
		return residuals, err
	}
	if c.solved { // for another penalty, at which a path can end
		return nil, validate.ErrOutOfReach
	}
	return nil, fmt.Errorf("with missing cells, or collinear or very many columns, leave-one-out has to refit, "+
		"and %d splits times %d rows is past the limit of %d", refits, len(residuals), validate.MaxListed)
}

// aloneInALevel lists the rows that no other shares a level with. A model fitted without
// such a row gives it the other levels' mean effect, and not an indicator with no effect.
func aloneInALevel(set *dataset.Set) (rows []int) {
	for _, field := range set.Encoding.Fields {
		if field.Shares == nil {
			continue
		}
		column, _ := set.Table.Find(field.Name) // the encoding was learned from it
		levels, sizes := column.ClassIndices(field.Levels), map[int]int{}
		for _, level := range levels {
			sizes[level]++
		}
		for row, level := range levels {
			if sizes[level] == 1 {
				rows = append(rows, row)
			}
		}
	}
	return rows
}
