// Package spd factors symmetric matrices that ought to be positive definite and may not be.
package spd

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// MaxSize is the largest matrix to factor. It takes 200 MB and about half a second.
const MaxSize = 5000

// ErrNotFinite is the error for a matrix that no shift can mend.
var ErrNotFinite = errors.New("the Hessian is not finite")

// Factor returns the Cholesky factor of H + γD, given H's upper triangle. It
// starts from γ = shift and raises it until the sum is positive definite. D is
// the size of H's own diagonal, not the identity, so that units do not matter.
func Factor(ctx context.Context, h kernel.Mat[float64], shift float64) (factor kernel.Mat[float64], gamma float64, err error) {
	factor = kernel.NewMat[float64](h.Rows, h.Cols)
	for gamma = shift; gamma < 1e100 && ctx.Err() == nil; gamma = max(100*gamma, 1e-14) {
		for j := range h.Rows {
			row := h.Row(j)[j:]
			copy(factor.Row(j)[j:], row)
			factor.Row(j)[j] += gamma * cmp.Or(math.Abs(row[0]), 1)
		}
		if kernel.Cholesky(ctx, factor) {
			return factor, gamma, nil
		}
	}
	return factor, gamma, cmp.Or(ctx.Err(), ErrNotFinite)
}
