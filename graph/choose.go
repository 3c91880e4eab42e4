package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// A Criterion scores penalties. It is an [EBIC] or a [CrossValidation].
type Criterion interface {
	paths(ctx context.Context, c *Covariance, p problem) ([]*path, error)
}

// A Point is how one penalty fared.
type Point struct {
	L1    float64 `json:"l1"`
	Score float64 `json:"score"` // less is better
	Edges int     `json:"edges"` // for cross-validation, the mean over the folds
}

// A Curve is the penalties tried, from the largest down.
type Curve struct {
	Points []Point `json:"points"`
	Best   int     `json:"best"` // an index into Points
}

// L1 returns the best penalty.
func (c Curve) L1() float64 { return c.Points[c.Best].L1 }

const (
	stepsPerDecade = 8
	patience       = 3    // rises in a row that end the search
	pathTol        = 1e-6 // the gap that serves for comparing penalties
)

// Choose walks down from the least penalty that leaves no edge, until the score
// keeps rising, or the penalty is too small to matter or to be fitted in float64.
func Choose(ctx context.Context, c *Covariance, by Criterion, o Options) (Curve, error) {
	p, err := c.problem(o)
	if err != nil {
		return Curve{}, err
	}
	p.Tol, p.Progress = max(p.Tol, pathTol), nil
	paths, err := by.paths(ctx, c, p)
	if err != nil {
		return Curve{}, err
	}
	var curve Curve
	lastFall := 0
	for k, l1 := range p.penalties(c.rows) {
		o.say(fmt.Sprintf("choosing the penalty: l1 = %v", l1))
		point, err := try(ctx, paths, l1)
		if errors.Is(err, validate.ErrOutOfReach) && k > 0 {
			break
		}
		if err != nil {
			return curve, err
		}
		curve.Points = append(curve.Points, point)
		if point.Score < curve.Points[curve.Best].Score {
			curve.Best = k
		}
		if k == 0 || point.Score <= curve.Points[k-1].Score {
			lastFall = k
		} else if k-lastFall == patience {
			break
		}
	}
	return curve, nil
}

// penalties returns those worth trying, each with three digits so that it can be typed again.
func (p *problem) penalties(rows int) []float64 {
	largest := 0.0 // the least penalty that leaves no edge
	for i := range p.size() {
		for j := range i {
			largest = max(largest, p.covariance(i, j))
		}
	}
	if largest == 0 {
		return []float64{0}
	}
	// With too few rows the likelihood grows without bound as the penalty falls.
	ratio := 1e-4
	if rows <= p.size() {
		ratio = 1e-2
	}
	unit := slices.Max(p.unit)
	least := ratio * min(largest, 1/(unit*unit)) // small even relative to the least variance
	const most = 20 * stepsPerDecade
	var penalties []float64
	for l1 := 1.01 * largest; l1 >= least && l1 > 0 && len(penalties) < most; l1 /= math.Pow(10, 1.0/stepsPerDecade) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(l1, 'e', 2, 64), 64) // it was a number
		penalties = append(penalties, rounded)
	}
	return penalties
}

// A path fits one problem under falling penalties, so that each fit can start from the last.
type path struct {
	problem
	score func(s *solution) float64 // its part of the criterion
	last  *solution
}

// try takes every path on to a penalty.
func try(ctx context.Context, paths []*path, l1 float64) (Point, error) {
	errs := make([]error, len(paths))
	kernel.Parallel(ctx, len(paths), func(i int) { errs[i] = paths[i].next(ctx, l1) })
	if err := cmp.Or(errs...); err != nil {
		return Point{}, err
	}
	point := Point{L1: l1}
	for _, p := range paths {
		point.Score += p.score(p.last)
		point.Edges += p.last.edges
	}
	if kernel.NotFinite(point.Score) {
		return Point{}, fmt.Errorf("%w: at %v the held-out loss is %v", validate.ErrOutOfReach, l1, point.Score)
	}
	point.Edges /= len(paths)
	return point, nil
}

func (p *path) next(ctx context.Context, l1 float64) (err error) {
	p.l1 = l1
	if p.last, err = p.solve(ctx, p.last); err != nil {
		return err
	}
	switch p.last.status {
	case optimize.Converged, optimize.Interrupted:
		return ctx.Err()
	case optimize.Limit:
		return fmt.Errorf("choosing the penalty: the fit at %v %w within %d iterations",
			l1, optimize.ErrNotConverged, p.MaxIterations)
	default:
		return fmt.Errorf("%w: the fit at %v is %s", validate.ErrOutOfReach, l1, p.last.status)
	}
}

// EBIC is the extended Bayesian information criterion. With n rows and p variables it is
//
//	n·(tr(SΘ) − log det Θ) + edges·(log n + 4γ·log p)
//
// A Gamma of 0 gives the plain BIC, and 0.5 is the usual choice.
type EBIC struct{ Gamma float64 }

func (e EBIC) paths(_ context.Context, c *Covariance, p problem) ([]*path, error) {
	switch {
	case !(e.Gamma >= 0 && e.Gamma <= 1):
		return nil, fmt.Errorf("the extended BIC takes a gamma from 0 to 1, not %v", e.Gamma)
	case c.rows == 0:
		return nil, errors.New("the extended BIC needs the number of rows that the covariance came from")
	}
	n := float64(c.rows)
	price := math.Log(n) + 4*e.Gamma*math.Log(float64(len(c.names)))
	return []*path{{problem: p, score: func(s *solution) float64 { return n*s.loss + price*float64(s.edges) }}}, nil
}

// maxFoldCells is the most folds × variables², which keeps the folds' matrices within 3 GB.
const maxFoldCells = 5 * 5000 * 5000

// CrossValidation scores a penalty by tr(SΘ) − log det Θ for the S of held-out
// rows: twice their mean negative log-likelihood, up to a constant.
type CrossValidation struct {
	Splits []validate.Split // as [validate.KFold] makes them
}

func (v CrossValidation) paths(ctx context.Context, c *Covariance, p problem) (folds []*path, err error) {
	if c.sample == nil {
		return nil, errors.New("cross-validation needs the rows themselves, not only their covariance")
	}
	n, heldOut := len(c.names), 0
	if most := maxFoldCells / (n * n); len(v.Splits) == 0 || len(v.Splits) > most {
		return nil, fmt.Errorf("cross-validation of %d variables takes from 1 to %d splits, not %d", n, most, len(v.Splits))
	}
	outside := func(row int) bool { return row < 0 || row >= c.rows }
	for _, split := range v.Splits {
		if train, test := len(split.Train), len(split.Test); train < 2 || test == 0 {
			return nil, fmt.Errorf("a split needs 2 rows to learn from and 1 to hold out, but has %d and %d", train, test)
		}
		if slices.ContainsFunc(split.Train, outside) || slices.ContainsFunc(split.Test, outside) {
			return nil, fmt.Errorf("a split has a row that is not among the %d", c.rows)
		}
		heldOut += len(split.Test)
	}
	folds = make([]*path, len(v.Splits))
	err = memory.Check(fmt.Sprintf("cross-validating %d variables", n), 2*float64(len(folds))*squareBytes(n))
	for i := 0; i < len(folds) && err == nil; i++ {
		folds[i], err = c.newFold(ctx, v.Splits[i], heldOut, p.Options)
	}
	return folds, err
}

// newFold learns means and standard deviations from the training rows alone. Its score is weighted by its share of
// the rows that all the folds hold out.
func (c *Covariance) newFold(ctx context.Context, split validate.Split, heldOut int, o Options) (*path, error) {
	mean, _ := c.sample.means(ctx, split.Train)
	train := c.sample.covariance(ctx, c.names, split.Train, mean)
	scale, offset := make([]float64, len(mean)), 0.0 // the offset takes the loss to the units of all rows
	for j := range scale {
		// A column that varies only in the held-out rows has no edges here, and needs some scale.
		train.deviation[j] = cmp.Or(train.deviation[j], c.deviation[j])
		scale[j] = 1 / train.deviation[j]
		offset += 2 * math.Log(train.deviation[j]/c.deviation[j])
	}
	test := c.sample.expectedMoments(ctx, split.Test, mean, scale, false)
	// The score puts the held-out rows' S in place of the training rows' in a fit's loss.
	score := func(s *solution) float64 {
		loss := s.loss + offset
		s.each(func(i, j int, value float64) {
			if i != j {
				value *= 2
			}
			loss += value * (test.Row(i)[j] - train.correlation.Row(i)[j])
		})
		return float64(len(split.Test)) / float64(heldOut) * loss
	}
	p, err := train.problem(o)
	return &path{problem: p, score: score}, cmp.Or(ctx.Err(), err)
}
