package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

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

// leaveOneOut gives ridge's leave-one-out predictions from one fit.
type leaveOneOut struct {
	data    linear.Data
	options linear.Options
	// residuals are those under the last penalty. Any that is NaN has to be found by refitting.
	residuals []float64
}

// solve finds the residuals under a penalty. On nil it does nothing.
func (c *leaveOneOut) solve(ctx context.Context, l2 float64) error {
	if c == nil {
		return nil
	}
	fitter, err := linear.NewFitter(ctx, c.data, c.options)
	if err != nil {
		return err
	}
	first := c.residuals == nil
	c.residuals, err = fitter.LeaveOneOut(ctx, l2)
	rows, refits := len(c.residuals), floats.Count(math.IsNaN, c.residuals)
	switch {
	case err != nil || refits <= 100 || rows <= validate.MaxListed/refits:
		return err
	case first:
		return fmt.Errorf("with missing cells, or collinear or very many columns, leave-one-out has to refit, "+
			"and %d splits times %d rows is past the limit of %d", refits, rows, validate.MaxListed)
	}
	return validate.ErrOutOfReach // a path can end here
}

// predict returns one row's prediction by the fit to all the others, under the penalty that was solved for.
func (c *leaveOneOut) predict(ctx context.Context, l2 float64, row int) ([]float64, error) {
	if residual := c.residuals[row]; !math.IsNaN(residual) {
		return []float64{c.data.Y[row] - residual}, nil
	}
	split := allBut(row, len(c.residuals))
	refit := learner{fold: fold{Split: split, judged: split.Test}, data: c.data, options: c.options}
	return refit.predict(ctx, l2, 0, split.Test)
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
