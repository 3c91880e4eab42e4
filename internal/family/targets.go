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

// largest returns the largest of a value for each row.
func (t *Targets) largest(values []float64) float64 { return t.Ranks.Max(values) }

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

// lessOffsets returns a copy with the offsets taken off the targets, for a loss of the residual alone.
func (t Targets) lessOffsets() Targets {
	t.Y = slices.Clone(t.Y)
	if t.Offsets != nil {
		kernel.Axpy(-1, t.Offsets, t.Y)
		t.Offsets = nil
	}
	return t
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
