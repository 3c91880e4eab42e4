package nadir

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// EveryFeature is the key in [Options.Factors] and [Options.Bounds] for the features that no other names.
const EveryFeature = "*"

// An Interval bounds a coefficient. It must hold 0, and either end may be infinite.
type Interval struct{ Lower, Upper float64 }

// MarshalJSON writes a pair, with null for an infinite end.
func (i Interval) MarshalJSON() ([]byte, error) {
	var ends [2]*float64
	for side, end := range []float64{i.Lower, i.Upper} {
		if !math.IsInf(end, 0) {
			ends[side] = &end
		}
	}
	return json.Marshal(ends)
}

// UnmarshalJSON reads what [Interval.MarshalJSON] wrote.
func (i *Interval) UnmarshalJSON(text []byte) error {
	var ends [2]*float64
	err := json.Unmarshal(text, &ends)
	*i = Interval{*cmp.Or(ends[0], new(math.Inf(-1))), *cmp.Or(ends[1], new(math.Inf(1)))}
	return err
}

// constrain passes on the penalty factors and the bounds, feature by feature.
func (t *task) constrain() (err error) {
	o, m := t.options, t.model
	if t.linear.Factors, err = byFeature(m.encoding, o.Factors, 1); err != nil {
		return fmt.Errorf("penalty factors: %w", err)
	}
	penalises := func(factor float64) bool { return factor > 0 }
	if !o.fixesPenalty() && !o.scoreOnly && t.linear.Factors != nil && !slices.ContainsFunc(t.linear.Factors, penalises) {
		return option.Errorf("every penalty factor is 0, so there is no penalty to choose; use %s", option.NoPenalty)
	}
	bounds, err := byFeature(m.encoding, o.Bounds, Interval{math.Inf(-1), math.Inf(1)})
	if err != nil {
		return fmt.Errorf("bounds: %w", err)
	}
	for _, b := range bounds {
		t.linear.Lower, t.linear.Upper = append(t.linear.Lower, b.Lower), append(t.linear.Upper, b.Upper)
	}
	m.training.Factors, m.training.Bounds = maps.Clone(o.Factors), maps.Clone(o.Bounds)
	return nil
}

// byFeature gives each feature the value of the narrowest key that names it. It returns nil if there are no keys.
func byFeature[T any](e *table.Encoding, given map[string]T, otherwise T) ([]T, error) {
	if len(given) == 0 {
		return nil, nil
	}
	features, unused := e.Names(), maps.Clone(given)
	values := slices.Repeat([]T{otherwise}, len(features))
	apply := func(key string, to []T) {
		if value, ok := given[key]; ok {
			copy(to, slices.Repeat([]T{value}, len(to)))
			delete(unused, key)
		}
	}
	apply(EveryFeature, values)
	first := 0
	for _, field := range e.Fields {
		end := first + widthOf(field)
		apply(field.Name, values[first:end])
		first = end
	}
	for j, name := range features {
		apply(name, values[j:j+1])
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("there is no feature %s; there are %s", listSome(slices.Sorted(maps.Keys(unused))), listSome(features))
	}
	return values, nil
}
