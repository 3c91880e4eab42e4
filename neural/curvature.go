package neural

import "github.com/nadir/nadir/internal/kernel"

// A Hessian product differentiates each step of backpropagation along a direction v,
// by the R operator (Pearlmutter, 1994). A Gauss-Newton product omits every term that
// contains the cost's gradient, which leaves Jᵀ·cost″·J·v (Schraudolph, 2002).

// pushForward finds the change in the outputs of the layers, after [block.forward].
func pushForward(b *block[float64], layers, v []layer[float64]) {
	resize(b.shape, len(b.rows), &b.da, &b.dg, &b.dDelta, &b.spare)
	for l := range layers {
		change := b.da[l]
		if l == 0 {
			b.input.Mul(change, v[0].w)
		} else {
			kernel.Mul(change, b.a[l-1], v[l].w)
			addMul(change, b.spare[l], b.da[l-1], layers[l].w)
		}
		addToRows(change, v[l].bias)
		timesDerivative(layers[l].sigma, change.Data, change.Data, b.a[l].Data)
	}
}

// pullBack adds the product to sum, after [pushForward]. If exact is set it needs [block.backpropagate] too.
func pullBack(b *block[float64], layers, v, sum []layer[float64], klChange []float64, exact bool) {
	last := len(layers) - 1
	// The cost's Hessian takes the change in the outputs to that in its slopes.
	copy(b.dg[last].Data, b.da[last].Data)
	if b.tied {
		kernel.ScaleRows(b.dg[last], b.weights)
	} else {
		b.loss.HessianTimes(b.rows, b.dg[last].Data, b.state)
		ratio := b.loss.Reach / b.loss.Spread
		kernel.Scale(b.factor*ratio*ratio, b.dg[last].Data)
	}
	for l := last; l >= 0; l-- {
		if l == 0 {
			addSparsityHessianTimes(b, klChange)
		}
		change := b.dDelta[l]
		timesDerivative(layers[l].sigma, change.Data, b.dg[l].Data, b.a[l].Data)
		if exact {
			addSecondOrder(layers[l].sigma, change.Data, b.g[l].Data, b.da[l].Data, b.a[l].Data)
		}
		addRowsTo(sum[l].bias, change)
		if l == 0 {
			b.input.AddMulT(sum[0].w, change)
			return
		}
		addOuter(b.shape, sum, l, b.a[l-1], change)
		kernel.Mul(b.dg[l-1], change, layers[l].wT)
		if exact {
			addOuter(b.shape, sum, l, b.da[l-1], b.delta[l])
			addMul(b.dg[l-1], b.spare[l-1], b.delta[l], v[l].wT)
		}
	}
}

// addMul adds a·b to c, by way of spare.
func addMul(c, spare, a, b kernel.Mat[float64]) {
	kernel.Mul(spare, a, b)
	kernel.Axpy(1, spare.Data, c.Data)
}
