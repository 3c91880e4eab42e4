package design

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Express undoes [Basis.Restore], by multiplying with R. It drops the coefficients of aliased columns.
func (b *Basis) Express(coef []float64, outputs int) []float64 {
	original, product := kernel.Wrap(b.width, outputs, coef), kernel.NewMat[float64](len(b.kept), outputs)
	for k, column := range b.r {
		for row, value := range column {
			kernel.Axpy(value, original.Row(b.kept[k]), product.Row(row))
		}
	}
	if b.Ones {
		return slices.Concat(product.Data[outputs:], product.Data[:outputs])
	}
	return product.Data
}
