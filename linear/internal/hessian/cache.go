// Package hessian forms the Hessian of a linear model, or an estimate of it that fits a budget, and solves with it.
package hessian

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
)

// A Cache keeps the parts of a Hessian that do not change from point to point. It serves one design and loss.
type Cache struct {
	Seed uint64 // for sampling rows

	fixedGram design.Mat // the loss's exact Hessian once it has been formed, if that is the same at every point
	whitened  whitened

	leverage    []float64      // of each row, found on first use
	leverageFor *glm.Objective // at a penalty near this one's
}

// atPoint is the Hessian at a point.
type atPoint struct {
	*glm.Point
	*Cache
}

// Planner returns the planner for an objective.
func (c *Cache) Planner(o *glm.Objective) Planner { return Planner{o, c} }

// Begin prepares for a fit under a new penalty. Leverages cost a pass, so it keeps them if the penalty is near
// their own, or shrinks every column about as much.
func (c *Cache) Begin(o *glm.Objective) {
	const near = 300 // a ratio of penalties
	last := c.leverageFor
	if last != nil && o.Ridge > last.Ridge/near && o.Ridge < last.Ridge*near {
		return
	}
	alike := func(a, b float64) bool { return math.Abs(a-b) < 0.5 }
	if last == nil || c.leverage == nil || !slices.EqualFunc(shrinkage(last), shrinkage(o), alike) {
		c.leverage, c.leverageFor = nil, o
	}
}

// End frees what is as large as the data, since folds take turns and need not all hold it.
func (c *Cache) End() { c.whitened = whitened{} }

// shrinkage returns the factor by which the L2 penalty shrinks each column's coefficient, at the baseline.
func shrinkage(o *glm.Objective) []float64 {
	return lists.Map(o.L2, func(l2 float64) float64 { return o.Base.Curvature / (o.Base.Curvature + l2) })
}
