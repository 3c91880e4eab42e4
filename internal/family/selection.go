package family

import "math"

// quantile is the value that has a share of the weight below it, halfway between two if they tie for it.
func (t *Targets) quantile(values []float64, share float64) float64 {
	const tie = 1e-9 // in a sum of weights
	return (t.leastAbove(values, share-tie) + t.leastAbove(values, share+tie)) / 2
}

// leastAbove returns the least value that has more than a share of the weight at or below it.
// It is radix selection: the answer's bits are found one by one, from the top, so no value is sorted or sent.
func (t *Targets) leastAbove(values []float64, share float64) float64 {
	const sign = 1 << 63
	type candidate struct {
		key    uint64 // in the order of the values
		weight float64
	}
	candidates := make([]candidate, len(values))
	for i, value := range values {
		key := math.Float64bits(value) | sign
		if value < 0 {
			key = ^key
		}
		candidates[i] = candidate{key, t.Weights[i]}
	}
	answer, below := uint64(0), 0.0
	for bit := uint64(sign); bit > 0; bit >>= 1 {
		lower := 0.0
		for _, c := range candidates {
			if c.key&bit == 0 {
				lower += c.weight
			}
		}
		if lower = t.total(lower); below+lower <= share {
			answer, below = answer|bit, below+lower
		}
		kept := candidates[:0]
		for _, c := range candidates {
			if c.key&bit == answer&bit {
				kept = append(kept, c)
			}
		}
		candidates = kept
	}
	if answer < sign {
		return math.Float64frombits(^answer)
	}
	return math.Float64frombits(answer - sign)
}
