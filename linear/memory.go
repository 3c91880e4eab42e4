package linear

import (
	"context"
	"fmt"

	"github.com/nadir/nadir/internal/memory"
)

// reserve finds room for a solver's work, or refuses it. See [memory.Reserve].
func (f *Fitter) reserve(ctx context.Context, o *objective, solver Solver) (release func(), err error) {
	const fewestVectors, likelyVectors = 6, 50 // as long as the coefficients
	perRow := 1.0                              // values for each output: the loss's state
	if solver == ProxNewton && f.elastic.set.scores == nil {
		perRow += 5 // see [workingSet.allocate]
	}
	scores, vector := 8*perRow*float64(o.design.Rows()*o.outputs), 8*float64(o.variables())
	if o.resumable != nil || o.latest != nil { // its state serves again
		scores -= scores / perRow
	}
	work := fmt.Sprintf("a fit to %d rows and %d features", o.design.Rows(), len(o.design.Scale))
	if o.outputs > 1 {
		work = fmt.Sprintf("a fit to %d rows, %d features and %d classes", o.design.Rows(), len(o.design.Scale), o.outputs)
	}
	least := scores + fewestVectors*vector
	if ranks := o.design.Ranks(); ranks != nil { // where folds always take turns
		return func() {}, ranks.Agree(memory.Check(work, least))
	}
	matrices := 8 * min(3*float64(o.variables())*float64(o.variables()), o.matrixRoom())
	return memory.Reserve(ctx, work, least, 2*scores+likelyVectors*vector+matrices, func() { f.Trim(0) })
}

// matrixRoom is how many values a solver may spend on matrices that it could do without.
func (o *objective) matrixRoom() float64 {
	const most = 2e8             // 1.6 GB
	if o.design.Ranks() != nil { // all must choose alike, whatever their limits
		return most
	}
	return min(most, memory.Limit()/8/3)
}
