package family

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// Targets is what every loss knows of the rows. They may be one rank's share of them, so a family takes any
// sum or extreme over the rows by the methods here, which cover all the ranks.
type Targets struct {
	Y       []float64
	Weights []float64 // above zero, and summing to one over all the ranks
	Offsets []float64 // nil for none
	Ranks   *cluster.Group
}

// Sum returns the sum of a term for each row.
func (t Targets) Sum(term func(row int) float64) float64 {
	sum := 0.0
	for row := range t.Y {
		sum += term(row)
	}
	return t.total(sum)
}

// total completes a sum over this rank's rows.
func (t *Targets) total(sum float64) float64 { return t.Ranks.Total(sum) }

// Largest returns the largest of a value for each row.
func (t *Targets) Largest(values []float64) float64 { return t.Ranks.Max(values) }

// Of returns a batch's targets and weights.
func (t *Targets) Of(b design.Batch) (y, weights []float64) {
	return t.Y[b.First:b.End], t.Weights[b.First:b.End]
}

func (t *Targets) offset(row int) float64 {
	if t.Offsets == nil {
		return 0
	}
	return t.Offsets[row]
}

// scores returns a single output's scores, with their offsets added.
func (t *Targets) scores(b design.Batch) []float64 {
	if t.Offsets != nil {
		kernel.Axpy(1, t.Offsets[b.First:b.End], b.Z.Data)
	}
	return b.Z.Data
}

// centered returns a copy for a loss of the residual alone. It takes the offsets off the targets, and then, if there is
// an intercept, their location too, so that a large one costs the residuals no digits.
func (t Targets) centered(p Params, location func(t *Targets, y []float64) float64) (_ Targets, center float64) {
	t.Y = slices.Clone(t.Y)
	if t.Offsets != nil {
		kernel.Axpy(-1, t.Offsets, t.Y)
		t.Offsets = nil
	}
	if p.Intercept {
		center = location(&t, t.Y)
	}
	for i := range t.Y {
		t.Y[i] -= center
	}
	return t, center
}

// mean is exact if the values are all the same, and zero if there are none.
func (t *Targets) mean(values []float64) float64 {
	if values == nil {
		return 0
	}
	first := 0.0
	if heaviest := t.Ranks.ArgMax(t.Weights); heaviest >= 0 {
		first = values[heaviest]
	}
	first = t.total(first)
	return first + t.Sum(func(i int) float64 { return t.Weights[i] * (values[i] - first) })
}

// classes returns each class's share of the weight, and the baseline's loss and curvature.
func (t *Targets) classes(count int) ([]float64, Baseline, error) {
	shares := make([]float64, count)
	for i, y := range t.Y {
		shares[int(y)] += t.Weights[i]
	}
	t.Ranks.Sum(shares)
	var base Baseline
	for class, share := range shares {
		if share == 0 {
			return nil, base, fmt.Errorf("class %d has no rows, so its intercept has no best value", class)
		}
		base.Loss -= share * math.Log(share)
		base.Curvature += share * (1 - share) / float64(count)
	}
	base.Size, base.Saturates = base.Loss, true
	return shares, base, nil
}

func (t *Targets) median(values []float64) float64 { return t.quantile(values, 0.5) }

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
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.key&bit != answer&bit })
	}
	if answer < sign {
		return math.Float64frombits(^answer)
	}
	return math.Float64frombits(answer - sign)
}
