package kernel

import "context"

// SolveForwardColumns sets x = U⁻ᵀx for every column of x. It reports false if ctx ends, which leaves x unfinished.
func SolveForwardColumns(ctx context.Context, u, x Mat[float64]) (ok bool) {
	require(u.is(x.Rows, x.Rows) && x.valid(), "SolveForwardColumns")
	inColumns(ctx, x.Cols, func(from, to int) { solveTransposed(u, x.Slice(0, x.Rows, from, to)) })
	return ctx.Err() == nil
}
