package nadir

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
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

func (f *fitting) tracePath(ctx context.Context, fitter *linear.Fitter) (path []PathPoint, err error) {
	err = tune.Retrace(ctx, fitter, f.model.training.Validation.Curve, f.options.Mix, func(penalty linear.Penalty, fit linear.Result) {
		point := PathPoint{Penalty: penalty, Status: fit.Status, Intercept: fit.Model.InterceptAtZero()}
		for k, coef := range fit.Model.Coef {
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

// Largest returns up to n of the coefficients that move the score most for a
// standard deviation of their feature, the largest first. A feature appears once.
func (m *Model) Largest(n int) []Coefficient {
	if m.linear() == nil {
		return nil
	}
	coef, _ := m.Coefficients()
	return largest(coef, m.Deviations(), n)
}

func largest(coef [][]float64, deviation []float64, n int) (found []Coefficient) {
	size := func(c Coefficient) float64 { return math.Abs(c.Value * deviation[c.Feature]) }
	for j := range deviation {
		strongest := Coefficient{Feature: j}
		for k := range coef {
			if math.Abs(coef[k][j]) > math.Abs(strongest.Value) {
				strongest.Output, strongest.Value = k, coef[k][j]
			}
		}
		if size(strongest) > 0 {
			found = append(found, strongest)
		}
	}
	slices.SortStableFunc(found, func(a, b Coefficient) int { return cmp.Compare(size(b), size(a)) })
	return found[:min(len(found), n)]
}

// A Trail follows one coefficient along the penalties tried.
type Trail struct {
	Output, Feature int
	// Values has the coefficient times its feature's standard deviation, for each of [Validation]'s points.
	Values []float64
}

// Trails fits all the rows under each penalty tried, and follows up to n
// coefficients: the model's [Model.Largest], and then those that enter under smaller penalties.
// The table and options must be those that the model was fitted with.
//
// Unlike [Options.KeepPath] it needs little memory, and is only as precise as the folds were.
func (m *Model) Trails(ctx context.Context, t *table.Table, o Options, n int) ([]Trail, error) {
	return alone(ctx, t, o, func(ctx context.Context) ([]Trail, error) { return m.trails(ctx, t, o, n) })
}

func (m *Model) trails(ctx context.Context, t *table.Table, o Options, n int) (trails []Trail, err error) {
	v := m.training.Validation
	switch {
	case m.Additive() != nil:
		return nil, option.Errorf("a model with terms has no path; to get one, fit with %s lines", option.Terms)
	case v == nil || m.linear() == nil:
		return nil, errors.New("the model has no path, since it is not a linear one whose penalty was chosen")
	}
	o = m.withoutSearch(o)
	o.Trace = nil
	f, err := prepare(ctx, t, o)
	if err != nil {
		return nil, err
	}
	f.linear.Settings.Tol = tune.Tolerance(f.rows, f.linear, o.Mix)
	fitter, err := linear.NewFitter(ctx, f.rows.Data, f.linear)
	if err != nil {
		return nil, err
	}
	follow := func(candidates []Coefficient) {
		for _, c := range candidates {
			if len(trails) < n && !slices.ContainsFunc(trails, func(t Trail) bool { return t.Feature == c.Feature }) {
				trails = append(trails, Trail{c.Output, c.Feature, make([]float64, len(v.Points))})
			}
		}
	}
	follow(m.Largest(n))
	point := 0
	err = tune.Retrace(ctx, fitter, v.Curve, o.Mix, func(_ linear.Penalty, fit linear.Result) {
		if len(trails) < n {
			follow(largest(fit.Model.Coef, fit.Deviation, n))
		}
		for _, trail := range trails {
			trail.Values[point] = fit.Model.Coef[trail.Output][trail.Feature] * fit.Deviation[trail.Feature]
		}
		point++
	})
	return trails, err
}
