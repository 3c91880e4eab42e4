package nadir

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nadir/nadir/table"
)

// weighClasses multiplies each row's weight by its class's.
func (t *task) weighClasses() error {
	o, m := t.options, t.model
	if !o.Balanced && len(o.ClassWeights) == 0 {
		return nil
	}
	if m.classes == nil {
		return fmt.Errorf("class weights are for a classifier, and this model is %s", m.family)
	}
	rows := slices.Clone(t.data.Weights)
	if rows == nil {
		rows = slices.Repeat([]float64{1}, len(t.data.Y))
	}
	weights := slices.Repeat([]float64{1}, len(m.classes))
	if o.Balanced {
		totals, all := make([]float64, len(weights)), 0.0
		for row, y := range t.data.Y {
			totals[int(y)], all = totals[int(y)]+rows[row], all+rows[row]
		}
		o.Ranks.Sum(totals)
		all = o.Ranks.Total(all)
		weights = convert(totals, func(total float64) float64 { return all / total / float64(len(totals)) })
	}
	for _, label := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		class, weight := table.Texts(m.target, []string{label}).ClassIndices(m.classes)[0], o.ClassWeights[label]
		if class < 0 {
			return fmt.Errorf("class weights: %s has no class %q; it has %s", m.target, label, listSome(m.classes))
		}
		weights[class] *= weight
	}
	for row, y := range t.data.Y {
		rows[row] *= weights[int(y)]
	}
	t.data.Weights, m.training.ClassWeights = rows, weights
	return nil
}
