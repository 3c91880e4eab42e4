package linear

import (
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/matrix"
)

// clusterProducts returns Σ ggᵀ, where g is one cluster's part of the gradient, and the number of clusters.
// It is the filling of Liang and Zeger's sandwich.
func (f fitted) clusterProducts(ctx context.Context, x *design.Design) (sum design.Mat, clusters int, err error) {
	sizes := make([]float64, 1+int(x.Largest(float64(slices.Max(append([]int{0}, f.clusters...))))))
	for _, cluster := range f.clusters {
		sizes[cluster]++
	}
	x.AllReduce(sizes)
	if clusters = len(lists.Filter(sizes, func(size float64) bool { return size > 0 })); clusters < 2 {
		return sum, 0, errors.New("the rows are all in one cluster")
	}
	size := f.contrasts() * x.Width()
	if err := x.Agree(memory.Check("holding the clusters' gradients", 8*float64(len(sizes))*float64(size))); err != nil {
		return sum, 0, err
	}
	gradients, err := matrix.NewDense(len(sizes), size, f.clusterGradients(ctx, x, len(sizes)).Data)
	if err != nil {
		return sum, 0, err
	}
	asStored := design.Transform{Shift: make([]float64, size), Scale: slices.Repeat([]float64{1}, size)}
	sum = kernel.NewMat[float64](size, size)
	addSymmetric(sum, 1, design.New(gradients, asStored).Gram(ctx, design.EveryRow(slices.Repeat([]float64{1}, len(sizes))), false))
	return sum, clusters, ctx.Err()
}

// clusterGradients has a row for each cluster. It reads a few columns at a time, and adds their rows up in order.
func (f fitted) clusterGradients(ctx context.Context, x *design.Design, clusters int) design.Mat {
	const atOnce = 16
	width := x.Width()
	gradients := kernel.NewMat[float64](clusters, f.contrasts()*width)
	for first := 0; first < width && ctx.Err() == nil; first += atOnce {
		k := min(atOnce, width-first)
		picker, cells := kernel.NewMat[float64](width, k), kernel.NewMat[float64](x.Rows(), k)
		for j := range k {
			picker.Row(first + j)[j] = 1
		}
		x.Sweep(ctx, design.Pass{Outputs: k, Coef: picker.Data, Visit: func(b design.Batch) { copy(cells.Data[b.First*k:], b.Z.Data) }})
		for row, cluster := range f.clusters {
			for a := range f.contrasts() {
				kernel.Axpy(f.Weights[row]*f.slope(row, a), cells.Row(row), gradients.Row(cluster)[a*width+first:][:k])
			}
		}
	}
	x.AllReduce(gradients.Data)
	return gradients
}
