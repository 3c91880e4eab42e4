package linear

import (
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/optimize"
)

// A shape is how much of the Hessian a preconditioner keeps.
type shape int

const (
	diagonal shape = iota
	blocks         // one for each output
	whole
)

// A plan is the preconditioner to build for a budget.
type plan struct {
	shape  shape
	effort effort
	cost   float64 // in passes
}

var (
	NegligibleCost = 2e6
	MinRows        = 3.0
	WholeRows      = 8.0
	RowsPer        = 2.0
	Free           = 16.0
	NewtonBudget   = 3.0
)

const maxBlockValues = 1e8

// plan returns the best preconditioner that costs about so many passes.
func (o *objective) plan(passes float64) plan {
	var (
		pass           = o.design.PassCost(o.outputs)
		budget         = max(passes*pass, NegligibleCost)
		n, width, k    = float64(o.design.Rows()), float64(o.design.Width()), float64(o.outputs)
		pairs, unknown = max(k*(k-1)/2, 1), width * k
	)
	// afford spends what a fixed cost leaves of the budget on the rows of so many
	// Gram matrices. Beyond those that are useful it takes only what is nearly free.
	afford := func(s shape, fixed, grams, needed, useful float64) (plan, bool) {
		if all := fixed + grams*n*o.design.GramCost(false); all <= budget && (n <= useful || all <= NewtonBudget*pass || all <= NegligibleCost) {
			return plan{s, exactly, all / pass}, true
		}
		// Rounding limits what float32 can do for a badly conditioned problem, so a large budget goes without.
		e := effort{rough: passes < proofBudget/2}
		perRow := grams * o.design.GramCost(e.rough)
		e.rows = min((budget-fixed)/perRow, max(useful, budget/Free/perRow), n)
		return plan{s, e, (fixed + e.rows*perRow) / pass}, e.rows >= min(needed, n)
	}
	factoring := func(size float64) float64 { return size * size * (size/2 + 100) }

	if o.fixedGram.Data != nil {
		return plan{whole, exactly, factoring(width) / pass}
	}
	if unknown <= spd.MaxSize && k > 1 {
		weighing := 40 * n * pairs
		if p, ok := afford(whole, factoring(unknown)+weighing, pairs, WholeRows*unknown/pairs, RowsPer*passes*unknown/pairs*4); ok {
			return p
		}
	}
	if width <= spd.MaxSize && k*width*width <= maxBlockValues {
		if p, ok := afford(blocks, k*factoring(width), k, MinRows*width, RowsPer*passes*width); ok {
			if k == 1 {
				p.shape = whole
			}
			return p
		}
	}
	return plan{shape: diagonal, cost: 2}
}

// A Solver names a way to reach the optimum.
type Solver string

// The solvers. All reach the same answer.
const (
	Auto     Solver = "auto" // chooses among the others by the shape of the data
	LBFGS    Solver = "lbfgs"
	NewtonCG Solver = "newton-cg"
	Newton   Solver = "newton"
)

var methods = map[Solver]optimize.Method{LBFGS: optimize.LBFGS{}, NewtonCG: optimize.NewtonCG{}, Newton: optimize.Newton{}}

// quickest returns the solver that [Auto] stands for.
func (o *objective) quickest() Solver {
	// L-BFGS reads its 40 remembered vectors twice in each iteration.
	const historyCost = 80 * 8
	switch p := o.plan(NewtonBudget); {
	case p.shape == whole && p.effort == exactly:
		return Newton
	case historyCost*float64(o.variables()) > o.design.PassCost(o.outputs):
		return NewtonCG
	default:
		return LBFGS
	}
}
