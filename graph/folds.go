package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/validate"
)

// maxFoldCells is the most folds × variables², which keeps the folds' matrices within 3 GB.
const maxFoldCells = 5 * 5000 * 5000

// CrossValidation scores a penalty by tr(SΘ) − log det Θ for the S of held-out
// rows: twice their mean negative log-likelihood, up to a constant.
type CrossValidation struct {
	Splits []validate.Split // as [validate.KFold] makes them
}

func (v CrossValidation) check(c *Covariance) error {
	if c.sample == nil {
		return errors.New("cross-validation needs the rows themselves, not only their covariance")
	}
	n := len(c.names)
	if most := maxFoldCells / (n * n); len(v.Splits) == 0 || len(v.Splits) > most {
		return fmt.Errorf("cross-validation of %d variables takes from 1 to %d splits, not %d", n, most, len(v.Splits))
	}
	outside := func(row int) bool { return row < 0 || row >= c.rows }
	for _, split := range v.Splits {
		if train, test := len(split.Train), len(split.Test); train < 2 || test == 0 {
			return fmt.Errorf("a split needs 2 rows to learn from and 1 to hold out, but has %d and %d", train, test)
		}
		if slices.ContainsFunc(split.Train, outside) || slices.ContainsFunc(split.Test, outside) {
			return fmt.Errorf("a split has a row that is not among the %d", c.rows)
		}
	}
	return memory.Check(fmt.Sprintf("cross-validating %d variables", n), 2*float64(len(v.Splits))*squareBytes(n))
}

func (v CrossValidation) scorer(ctx context.Context, c *Covariance, p problem) (_ scorer, err error) {
	if err := v.check(c); err != nil {
		return nil, err
	}
	folds, heldOut := make([]*fold, len(v.Splits)), 0
	for i, split := range v.Splits {
		if folds[i], err = c.newFold(ctx, split, p.Options); err != nil {
			return nil, err
		}
		heldOut += len(split.Test)
	}
	return func(l1 float64) (Point, error) {
		errs := make([]error, len(folds))
		kernel.Parallel(ctx, len(folds), func(i int) { _, errs[i] = folds[i].next(ctx, l1) })
		if err := cmp.Or(errs...); err != nil {
			return Point{}, err
		}
		point := Point{L1: l1}
		for i, f := range folds {
			point.Score += float64(len(v.Splits[i].Test)) / float64(heldOut) * f.heldOutLoss()
			point.Edges += f.last.edges
		}
		if kernel.NotFinite(point.Score) {
			return Point{}, fmt.Errorf("%w: at %v the held-out loss is %v", validate.ErrOutOfReach, l1, point.Score)
		}
		point.Edges /= len(folds)
		return point, nil
	}, nil
}

// A fold is a path fitted to some rows, and the other rows in its units.
type fold struct {
	path
	heldOut kernel.Mat[float64] // the upper triangle of their S
	offset  float64             // takes the loss to the units of all rows
}

// newFold learns means and standard deviations from the training rows alone.
func (c *Covariance) newFold(ctx context.Context, split validate.Split, o Options) (*fold, error) {
	mean, _, err := c.sample.means(ctx, split.Train)
	if err != nil {
		return nil, err
	}
	train, err := c.sample.covariance(ctx, c.names, split.Train, mean)
	if err != nil {
		return nil, err
	}
	f := &fold{}
	scale := make([]float64, len(mean))
	for j := range scale {
		// A column that varies only in the held-out rows has no edges here, and needs some scale.
		train.deviation[j] = cmp.Or(train.deviation[j], c.deviation[j])
		scale[j] = 1 / train.deviation[j]
		f.offset += 2 * math.Log(train.deviation[j]/c.deviation[j])
	}
	if f.problem, err = train.problem(o); err != nil {
		return nil, err
	}
	f.heldOut, err = c.sample.expectedMoments(ctx, split.Test, mean, scale, false)
	return f, err
}

// heldOutLoss puts the held-out rows' S in place of the training rows' in the last fit's loss.
func (f *fold) heldOutLoss() float64 {
	loss := f.last.loss + f.offset
	f.last.each(func(i, j int, value float64) {
		if i != j {
			value *= 2
		}
		loss += value * (f.heldOut.Row(i)[j] - f.s.Row(i)[j])
	})
	return loss
}
