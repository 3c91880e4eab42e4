package graph

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
)

// A value is the objective at some Θ.
type value struct {
	loss     float64 // tr(SΘ) − log det Θ
	penalty  float64
	rounding float64 // how much of their sum may be rounding error
}

func (v value) total() float64 { return v.loss + v.penalty }

// evaluate leaves the Cholesky factor of Θ in factor. It reports false if Θ is
// not positive definite or ctx has ended.
func (p *problem) evaluate(ctx context.Context, theta sparse, factor kernel.Mat[float64]) (v value, ok bool) {
	for i := range p.size() {
		theta.scatter(i, factor.Row(i))
		var trace, penalty float64
		for j, entry := range theta.entries(i) {
			trace += p.s.Row(i)[j] * entry
			penalty += p.penalty(i, j) * math.Abs(entry)
			v.rounding += 4 * epsilon * math.Abs(entry)
		}
		v.loss, v.penalty = v.loss+trace, v.penalty+penalty
	}
	logDet, ok := logDeterminant(ctx, factor)
	v.loss -= logDet
	return v, ok
}

// logDeterminant factors a in place. It reports false if a is not positive definite or ctx has ended.
func logDeterminant(ctx context.Context, a kernel.Mat[float64]) (logDet float64, ok bool) {
	if ctx.Err() != nil || !kernel.Cholesky(ctx, a) {
		return 0, false
	}
	for i := range a.Rows {
		logDet += 2 * math.Log(a.Row(i)[i])
	}
	return logDet, true
}

// The dual problem is to maximise log det Z + n over the positive definite Z for which |Zᵢⱼ − Sᵢⱼ| is nowhere above
// the penalty. Any such feasible Z gives a lower bound on the minimum, and each bound here comes from one.

const epsilon = 0x1p-52

// selfConcordant bounds Σ μ − log(1+μ), over numbers μ of the given Euclidean norm.
func selfConcordant(norm float64) float64 {
	switch {
	case norm < 1e-3: // the series, where the logarithm would cancel
		return norm * norm / (2 * (1 - norm))
	case norm < 1:
		return -norm - math.Log1p(-norm)
	}
	return math.Inf(1)
}

// localGap bounds f − f* near the optimum, given tr(RΘRΘ) for the least subgradient R.
//
// Z = Θ⁻¹ + R is feasible, and leaves a gap of tr(ΘZ) − n − log det ΘZ. That is
// Σ μ − log(1+μ) over the eigenvalues of ΘR, so it takes no factorisation and
// no difference of large numbers.
func localGap(squaredNorm float64, theta sparse, inverse kernel.Mat[float64]) float64 {
	// Rounding in the inverse, which R inherits, grows with the condition number.
	inverseNorm := math.Sqrt(kernel.Dot(inverse.Data, inverse.Data))
	rounding := 4 * epsilon * inverseNorm * math.Sqrt(kernel.Dot(theta.values, theta.values))
	return selfConcordant(math.Sqrt(math.Abs(squaredNorm)) + rounding)
}

// shrunk returns the correlations, shrunk towards the identity as far as the penalty
// allows. That is feasible if S is positive semidefinite and the penalty above zero.
func (p *problem) shrunk(ctx context.Context) kernel.Mat[float64] {
	z, kept := newSquare(p.size()), make([]float64, p.size())
	eachRow(ctx, p.size(), func(i int) {
		share := 0.0
		for j, s := range p.s.Row(i) {
			if size, limit := math.Abs(s), p.penalty(i, j); j != i && size*(1-share) > limit {
				share = 1 - limit/size
			}
		}
		kept[i] = math.Sqrt(share)
	})
	eachRow(ctx, p.size(), func(i int) {
		row := floats.ScaleTo(z.Row(i), kept[i], kept)
		kernel.Times(row, row, p.s.Row(i))
		row[i] = 1
	})
	return z
}

// dualBound projects w onto the box that the penalty allows, to get Z, and leaves its factor in z. At the edges of Θ it
// takes the side of the box that is optimal for their signs, without which the gap would be of first order in w's error.
// It reports false if Z is not positive definite or ctx has ended.
func (p *problem) dualBound(
	ctx context.Context, w kernel.Mat[float64], theta sparse, z kernel.Mat[float64],
) (bound float64, ok bool) {
	n := p.size()
	eachRow(ctx, p.size(), func(i int) {
		row, s, w := z.Row(i), p.s.Row(i), w.Row(i)
		for j := i; j < n; j++ {
			row[j] = w[j]
			if math.Abs(w[j]-s[j]) > p.penalty(i, j) {
				row[j] = s[j] + math.Copysign(p.penalty(i, j), w[j]-s[j])
			}
		}
		for j, entry := range theta.entries(i) {
			row[j] = s[j] + math.Copysign(p.penalty(i, j), entry)
		}
	})
	logDet, ok := logDeterminant(ctx, z)
	for i := 0; ok && i < n; i++ { // a pivot this small may be nothing but rounding
		ok = z.Row(i)[i]*z.Row(i)[i] > 64*epsilon*float64(n)
	}
	return logDet + float64(n), ok
}
