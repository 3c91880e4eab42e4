package hessian

import (
	"math"

	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/linear/internal/glm"
)

// A Shape is how much of the Hessian a preconditioner keeps.
type Shape int

// The shapes, from the least to the most.
const (
	Diagonal Shape = iota
	Blocks         // one for each output
	Woodbury       // the same blocks, inverted through the rows
	Whole
)

// A Plan is the preconditioner to build for a budget.
type Plan struct {
	Shape  Shape
	Effort Effort
	Cost   float64 // in passes
}

// Costs are in the units of [design.Design.PassCost], and budgets are in passes.
const (
	ProofBudget    = 64                        // for a solve that must be exact
	NegligibleCost = 2e6                       // some tens of microseconds, which any problem can spare
	CheapPasses    = 3                         // an exact Hessian at this cost beats any estimate
	maxBlockValues = spd.MaxSize * spd.MaxSize // in the blocks of all the outputs
)

// A Planner estimates the costs of an objective's Hessian.
type Planner struct {
	*glm.Objective
	*Cache
}

// Plan returns the best preconditioner that costs about so many passes.
func (o Planner) Plan(passes float64) Plan {
	if o.fixedGram.Data != nil {
		return Plan{Shape: Whole, Effort: Exactly}
	}
	pass := o.Design.PassCost(o.Outputs)
	if cost := o.WoodburyCost() / pass; cost <= passes && (o.Outputs == 1 || o.ExactCost() > passes*pass) {
		return Plan{Shape: Woodbury, Cost: cost}
	}
	for _, c := range o.candidates() {
		if p, ok := o.afford(c, passes); ok {
			return p
		}
	}
	return Plan{Shape: Diagonal, Cost: 2}
}

// WoodburyCost is infinite unless the rows are fewer than the columns, and few enough to copy, and in one process.
func (o Planner) WoodburyCost() float64 {
	n, width, k := float64(o.Design.AllRows()), float64(o.Design.Width()), float64(o.Outputs)
	if !o.Penalised() || !o.Design.Local() || 3*n > 2*width || max(n*width, k*n*n) > min(maxBlockValues, o.MatrixRoom()/3) {
		return math.Inf(1)
	}
	return 2*n*n*width + k*factoringCost(n)
}

// ExactCost is the cost of a step of Newton's method.
func (o Planner) ExactCost() float64 {
	if all := o.candidates(); len(all) > 0 && all[0].Shape == Whole {
		return o.costWithAllRows(all[0])
	}
	return math.Inf(1)
}

// candidates lists those that fit in memory, the best first.
func (o Planner) candidates() (all []candidate) {
	width, k := float64(o.Design.Width()), float64(o.Outputs)
	if unknowns, pairs := width*k, k*(k-1)/2; k > 1 && unknowns <= spd.MaxSize && 3*unknowns*unknowns <= o.MatrixRoom() {
		weighing := 40 * float64(o.Design.AllRows()) * pairs
		all = append(all, candidate{Whole, factoringCost(unknowns) + weighing, pairs, 8 * unknowns / pairs})
	}
	if k*width*width <= maxBlockValues && (k+2)*width*width <= o.MatrixRoom() {
		all = append(all, candidate{Blocks, k * factoringCost(width), k, 3 * width})
		if k == 1 {
			all[0].Shape = Whole
		}
	}
	return all
}

// mostDraws bounds the rows in all of a preconditioner's samples, which take five values each while they are drawn.
func (o Planner) mostDraws() float64 {
	return min(max(1<<22, float64(o.Design.AllRows())/5), o.MatrixRoom()/10)
}

func (o Planner) costWithAllRows(c candidate) float64 {
	if o.fixedGram.Data != nil {
		return c.fixed
	}
	return c.fixed + c.grams*float64(o.Design.AllRows())*o.Design.GramCost(false)
}

func factoringCost(size float64) float64 { return size * size * (size/2 + 100) }

// A candidate is a preconditioner made of Gram matrices.
type candidate struct {
	Shape Shape
	fixed float64 // its cost apart from them
	grams float64
	rows  float64 // the fewest in each for which it is any good
}

// afford spends a budget on a candidate's rows, and reports whether it buys enough.
func (o Planner) afford(c candidate, passes float64) (Plan, bool) {
	n, pass := float64(o.Design.AllRows()), o.Design.PassCost(o.Outputs)
	budget := max(passes*pass, NegligibleCost)
	// A sample's error falls only as the root of its size, so a larger one must be nearly free.
	useful := c.rows * passes
	if all := o.costWithAllRows(c); all <= max(CheapPasses*pass, NegligibleCost) || all <= budget && n <= useful {
		return Plan{c.Shape, Exactly, all / pass}, true
	}
	// A problem that has used up the smaller budgets may be too badly conditioned for float32.
	e := Effort{Single: passes < ProofBudget/2}
	perRow := c.grams * o.Design.GramCost(e.Single)
	e.Rows = min((budget-c.fixed)/perRow, max(useful, budget/32/perRow), n, o.mostDraws()/c.grams)
	return Plan{c.Shape, e, (c.fixed + e.Rows*perRow) / pass}, e.Rows >= min(c.rows, n)
}

// MatrixRoom is how many values a solver may spend on matrices that it could do without.
func (o Planner) MatrixRoom() float64 {
	const most = 2e8       // 1.6 GB
	if !o.Design.Local() { // all the processes must choose alike, whatever their limits
		return most
	}
	return min(most, memory.Limit()/8/3)
}
