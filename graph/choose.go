package graph

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// A Criterion scores penalties. It is an [EBIC] or a [CrossValidation].
type Criterion interface {
	scorer(ctx context.Context, c *Covariance, p problem) (scorer, error)
}

// A scorer is called with falling penalties, so that each fit can start from the last.
type scorer func(l1 float64) (Point, error)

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
	score, err := by.scorer(ctx, c, p)
	if err != nil {
		return Curve{}, err
	}
	var curve Curve
	rises := 0
	for k, l1 := range p.penalties(c.rows) {
		o.say(fmt.Sprintf("choosing the penalty: l1 = %v", l1))
		point, err := score(l1)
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
		rises++
		if k == 0 || point.Score <= curve.Points[k-1].Score {
			rises = 0
		}
		if rises == patience {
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

// A path fits one problem under falling penalties.
type path struct {
	problem
	last *solution
}

func (p *path) next(ctx context.Context, l1 float64) (_ *solution, err error) {
	p.l1 = l1
	if p.last, err = p.solve(ctx, p.last); err != nil {
		return nil, err
	}
	switch p.last.status {
	case optimize.Converged:
		return p.last, ctx.Err()
	case optimize.Interrupted:
		return nil, ctx.Err()
	case optimize.Limit:
		return nil, fmt.Errorf("choosing the penalty: the fit at %v %w within %d iterations",
			l1, optimize.ErrNotConverged, p.MaxIterations)
	default:
		return nil, fmt.Errorf("%w: the fit at %v is %s", validate.ErrOutOfReach, l1, p.last.status)
	}
}

// EBIC is the extended Bayesian information criterion. With n rows and p variables it is
//
//	n·(tr(SΘ) − log det Θ) + edges·(log n + 4γ·log p)
//
// A Gamma of 0 gives the plain BIC, and 0.5 is the usual choice.
type EBIC struct{ Gamma float64 }

func (e EBIC) scorer(ctx context.Context, c *Covariance, p problem) (scorer, error) {
	switch {
	case !(e.Gamma >= 0 && e.Gamma <= 1):
		return nil, fmt.Errorf("the extended BIC takes a gamma from 0 to 1, not %v", e.Gamma)
	case c.rows == 0:
		return nil, errors.New("the extended BIC needs the number of rows that the covariance came from")
	}
	n, fits := float64(c.rows), &path{problem: p}
	price := math.Log(n) + 4*e.Gamma*math.Log(float64(len(c.names)))
	return func(l1 float64) (Point, error) {
		s, err := fits.next(ctx, l1)
		if err != nil {
			return Point{}, err
		}
		return Point{L1: l1, Score: n*s.loss + price*float64(s.edges), Edges: s.edges}, nil
	}, nil
}
