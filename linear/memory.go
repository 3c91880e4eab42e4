package linear

import (
	"context"
	"fmt"

	"github.com/nadir/nadir/internal/memory"
)

// reserve finds room for a solver's work, or refuses it. See [memory.Reserve].
func (p *problem) reserve(ctx context.Context, solver Solver) (release func(), err error) {
	const fewestVectors, likelyVectors = 6, 50 // as long as the coefficients
	perRow := 0.0                              // values for each output
	if p.warm == nil {
		perRow++ // the loss's state
	}
	if solver == ProxNewton && !p.workingSets().Allocated() {
		perRow += 5
	}
	rows, features, variables := p.Design.Rows(), len(p.Design.Scale), float64(p.Variables())
	scores, vector := 8*perRow*float64(rows*p.Outputs), 8*variables
	work := fmt.Sprintf("a fit to %d rows and %d features", rows, features)
	if p.Outputs > 1 {
		work = fmt.Sprintf("a fit to %d rows, %d features and %d classes", rows, features, p.Outputs)
	}
	least := scores + fewestVectors*vector
	if !p.Design.Local() { // where folds always take turns
		return func() {}, p.Design.Agree(memory.Check(work, least))
	}
	matrices := 8 * min(3*variables*variables, p.Planner().MatrixRoom())
	return memory.Reserve(ctx, work, least, 2*scores+likelyVectors*vector+matrices, func() { p.trim(0) })
}

// Trim frees what the fitter has kept to make its next fit quicker, if that is more than about so many bytes.
func (f *Fitter) Trim(bytes int) { f.work.trim(bytes) }
