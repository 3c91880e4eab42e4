package optimize

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// stiffness estimates the norm of each row of the Hessian in the given units, from its products with random signs.
func (r *Run) stiffness(at *Point, units []float64) ([]float64, error) {
	const products = 3
	hessian, random := r.Hessian(at), seeded(r.settings.Seed)
	norms, v, product := make([]float64, len(units)), make([]float64, len(units)), make([]float64, len(units))
	for range products {
		for j, unit := range units {
			v[j] = math.Copysign(unit, random.Float64()-0.5)
		}
		if err := hessian(product, v); err != nil {
			return nil, err
		}
		kernel.Times(product, product, units)
		for j, p := range product {
			norms[j] = math.Hypot(norms[j], p)
		}
	}
	return norms, nil
}

// balanced returns units in which the function curves about alike along every axis, and zero for those that are
// held. Otherwise the steepest would hide the rest from [CG] and [Lanczos].
func (r *Run) balanced(at *Point, held []int) ([]float64, error) {
	const chance, maxRounds = 100, 6 // random signs alone may spread the estimates by that factor
	units := r.sizes(at)
	zeroAt(units, held)
	for range maxRounds {
		norms, err := r.stiffness(at, units)
		most := maxAbs(norms)
		if err != nil || !slices.ContainsFunc(norms, func(n float64) bool { return n > 0 && n < most/chance }) {
			return units, err
		}
		for j, n := range norms {
			if factor := math.Sqrt(most / n); isFinite(factor) {
				units[j] *= factor
			}
		}
	}
	return units, nil
}
