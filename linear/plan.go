package linear

import (
	"math"

	"github.com/nadir/nadir/internal/spd"
)

// A shape is how much of the Hessian a preconditioner keeps.
type shape int

const (
	diagonal shape = iota
	blocks         // one for each output
	wide           // the same blocks, inverted through the rows
	whole
)

// A plan is the preconditioner to build for a budget.
type plan struct {
	shape  shape
	effort effort
	cost   float64 // in passes
}

const (
	negligibleCost = 2e6 // some tens of microseconds, which any problem can spare
	cheapPasses    = 3   // an exact Hessian at this cost beats any estimate
	maxBlockValues = 1e8 // 800 MB
)

// plan returns the best preconditioner that costs about so many passes.
func (o *objective) plan(passes float64) plan {
	if o.fixedGram.Data != nil {
		return plan{shape: whole, effort: exactly}
	}
	if cost := o.wideCost() / o.design.PassCost(o.outputs); cost <= passes && (o.outputs == 1 || o.exactHessianCost() > passes*o.design.PassCost(o.outputs)) {
		return plan{shape: wide, cost: cost}
	}
	for _, c := range o.candidates() {
		if p, ok := o.afford(c, passes); ok {
			return p
		}
	}
	return plan{shape: diagonal, cost: 2}
}

// wideCost is infinite unless the rows are fewer than the columns, and few enough to copy, and in one process.
func (o *objective) wideCost() float64 {
	n, width, k := float64(o.design.AllRows()), float64(o.design.Width()), float64(o.outputs)
	if !o.penalised || o.design.Ranks() != nil || 3*n > 2*width || max(n*width, k*n*n) > min(maxBlockValues/4, o.matrixRoom()/3) {
		return math.Inf(1)
	}
	return 2*n*n*width + k*factoringCost(n)
}

// exactHessianCost is the cost of a step of Newton's method.
func (o *objective) exactHessianCost() float64 {
	if all := o.candidates(); len(all) > 0 && all[0].shape == whole {
		return o.exactCost(all[0])
	}
	return math.Inf(1)
}

// candidates lists those that fit in memory, the best first.
func (o *objective) candidates() (all []candidate) {
	width, k := float64(o.design.Width()), float64(o.outputs)
	if unknowns, pairs := width*k, k*(k-1)/2; k > 1 && unknowns <= spd.MaxSize && 3*unknowns*unknowns <= o.matrixRoom() {
		weighing := 40 * float64(o.design.AllRows()) * pairs
		all = append(all, candidate{whole, factoringCost(unknowns) + weighing, pairs, 8 * unknowns / pairs})
	}
	if width <= spd.MaxSize && k*width*width <= maxBlockValues && (k+2)*width*width <= o.matrixRoom() {
		all = append(all, candidate{blocks, k * factoringCost(width), k, 3 * width})
		if k == 1 {
			all[0].shape = whole
		}
	}
	return all
}

// mostDraws bounds the rows in all of a preconditioner's samples, which take five values each while they are drawn.
func (o *objective) mostDraws() float64 {
	return min(max(1<<22, float64(o.design.AllRows()*o.outputs)/5), o.matrixRoom()/10)
}

func (o *objective) exactCost(c candidate) float64 {
	if o.fixedGram.Data != nil {
		return c.fixed
	}
	return c.fixed + c.grams*float64(o.design.AllRows())*o.design.GramCost(false)
}

func factoringCost(size float64) float64 { return size * size * (size/2 + 100) }

// A candidate is a preconditioner made of Gram matrices.
type candidate struct {
	shape shape
	fixed float64 // its cost apart from them
	grams float64
	rows  float64 // the fewest in each for which it is any good
}

// afford spends a budget on a candidate's rows, and reports whether it buys enough.
func (o *objective) afford(c candidate, passes float64) (plan, bool) {
	n, pass := float64(o.design.AllRows()), o.design.PassCost(o.outputs)
	budget := max(passes*pass, negligibleCost)
	// A sample's error falls only as the root of its size, so a larger one must be nearly free.
	useful := c.rows * passes
	if all := o.exactCost(c); all <= max(cheapPasses*pass, negligibleCost) || all <= budget && n <= useful {
		return plan{c.shape, exactly, all / pass}, true
	}
	// A problem that has used up the smaller budgets may be too badly conditioned for float32.
	e := effort{rough: passes < proofBudget/2}
	perRow := c.grams * o.design.GramCost(e.rough)
	e.rows = min((budget-c.fixed)/perRow, max(useful, budget/32/perRow), n, o.mostDraws()/c.grams)
	return plan{c.shape, e, (c.fixed + e.rows*perRow) / pass}, e.rows >= min(c.rows, n)
}
