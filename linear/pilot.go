package linear

import (
	"context"
	"errors"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// pilot returns the means for a loss to learn a parameter.
func pilot(ctx context.Context, x *design.Design, o Options) family.Pilot {
	p := family.Pilot{Rows: x.AllRows(), Uniform: func(row int) float64 { return x.Uniform(0, row) }}
	for j := range x.Width() {
		if j == len(x.Scale) || x.Scale[j] != 0 {
			p.Coefficients++
		}
	}
	hessians := &hessian.Cache{Seed: o.Seed}
	p.Fit = func(loss family.Loss, ridge, tol float64) ([]float64, error) {
		penalty := glm.Penalty{Ridge: ridge, L2: make([]float64, x.Width())}
		for j := range x.Scale {
			penalty.L2[j] = ridge
		}
		problem := &problem{Evaluator: glm.New(x, loss, penalty).Evaluator(nil), workspace: &workspace{hessians: hessians}, alwaysProve: true}
		r, err := problem.route(Auto, Options{})
		if err != nil {
			return nil, err
		}
		run, err := optimize.Minimize(ctx, r.described, problem.InterceptOnly(), r.method, optimize.Settings{Tol: tol, MaxIterations: 200})
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			return nil, err
		}
		return problem.Known(ctx, run.X, run.F, nil).State()
	}
	return p
}
