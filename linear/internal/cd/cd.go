// Package cd is cyclic coordinate descent for a linear model, in which a move costs one column.
package cd

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// Method moves each coefficient once in an iteration, to the minimum of the quadratic model
// that it started with. For least squares that is the objective itself; for the
// other losses a search along the sum of the moves keeps it safe.
type Method struct{ *glm.Evaluator }

// Traits says that it takes any penalty, and many cheap iterations.
func (Method) Traits() optimize.Traits {
	return optimize.Traits{L1: true, Bounds: true, MaxIterations: 100_000}
}

// Minimize implements [optimize.Method].
func (m Method) Minimize(r *optimize.Run, at *optimize.Point) error {
	store := m.Design.Columns()
	columns := store.All(r.Context())
	values, n := 0, m.Design.Rows()
	for _, column := range columns {
		values += len(column.Values)
	}
	c := cycle{Evaluator: m.Evaluator, run: r, columns: columns, u: make([]float64, n), mean: make([]float64, n)}
	for r.Continue(at) {
		d, err := c.from(at)
		if err != nil {
			return err
		}
		store.Charge(2 * float64(values))
		if at, err = r.Armijo(at, d); err != nil {
			return err
		}
	}
	return nil
}

// A cycle moves the coefficients of one output after another.
type cycle struct {
	*glm.Evaluator
	run     *optimize.Run
	columns []kernel.Vector

	// For each row: the output's curvature, and the change in its score. Under
	// softmax mean is the change that the earlier outputs made in log Σ exp(z).
	h, u, mean []float64
}

// from returns the sum of the moves.
func (c *cycle) from(at *optimize.Point) ([]float64, error) {
	ctx, p, k := c.run.Context(), c.Latest(), c.Outputs
	if p == nil || !slices.Equal(p.X, at.X) {
		p = c.Known(ctx, at.X, at.F, at.Grad)
	}
	state, d := p.State(), make([]float64, len(at.X))
	clear(c.mean)
	for output := 0; output < k && ctx.Err() == nil; output++ {
		c.h = p.PerRow(1, func(b design.Batch, state design.Mat) { c.Curvature(b, state, output) })
		clear(c.u)
		var coupling []float64 // the change that the earlier outputs made in this one's slopes
		if output > 0 {
			coupling = make([]float64, len(c.u))
			for i := range coupling {
				coupling[i] = -c.Weights[i] * state[i*k+output] * c.mean[i]
			}
		}
		for j := 0; j < len(c.columns) && ctx.Err() == nil; j++ {
			column := c.columns[j]
			slope, curvature := c.along(column, coupling)
			d[j*k+output] = c.move(at, j*k+output, slope, curvature+c.L2[j])
			column.AddTo(d[j*k+output], c.u)
		}
		for i := 0; k > 1 && i < len(c.u); i++ {
			c.mean[i] += state[i*k+output] * c.u[i]
		}
	}
	if problem := c.run.Problem(); problem.L1 == nil && problem.Lower == nil {
		kernel.RemoveMean(d, k)
	}
	return d, ctx.Err()
}

// along returns the change so far in the slope along a column, and the loss's curvature there.
func (c *cycle) along(column kernel.Vector, coupling []float64) (slope, curvature float64) {
	for e, x := range column.Values {
		i := column.Index(e)
		slope += x * c.h[i] * c.u[i]
		curvature += x * c.h[i] * x
	}
	if coupling != nil {
		slope += column.Dot(coupling)
	}
	return slope, curvature
}

// move returns the best step for a variable. Like the search, it stops at a bound or at L1's zero.
func (c *cycle) move(at *optimize.Point, v int, change, curvature float64) float64 {
	problem, x, slope := c.run.Problem(), at.X[v], c.run.Slope(at)[v]
	lower, upper := math.Inf(-1), math.Inf(1)
	if problem.Lower != nil {
		lower, upper = problem.Lower[v], problem.Upper[v]
	}
	if problem.L1 != nil && problem.L1[v] > 0 {
		if x > 0 || x == 0 && slope <= 0 {
			lower = max(lower, 0)
		}
		if x < 0 || x == 0 && slope >= 0 {
			upper = min(upper, 0)
		}
	}
	if slope == 0 && (x == lower || x == upper) {
		return 0
	}
	// Huber's loss and the hinge can be straight along a column.
	step := -(slope + change) / max(curvature, 1e-12*c.Base.Curvature)
	return min(max(step, lower-x), upper-x)
}
