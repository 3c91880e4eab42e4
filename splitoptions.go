package nadir

import (
	"maps"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// splitOptions returns the options for the fits inside [CrossValidate].
func (t *task) splitOptions() Options {
	o := t.options
	o.Model, o.Progress, o.Trace, o.scoreOnly, o.Scheme = t.model.family, nil, nil, true, validate.Scheme{}
	o.Checkpoint = nil
	if outer := t.scheme; !outer.Deals() {
		o.Scheme = validate.Scheme{Kind: outer.Kind, Column: outer.Column}
	}
	if t.model.encoding.Numbered != nil {
		return o
	}
	// A category stays one even if a split learns only the levels that look like numbers.
	o.Features, o.Categorical = nil, nil
	for _, field := range t.model.encoding.Fields {
		if len(t.options.Features) > 0 {
			o.Features = append(o.Features, field.Name)
		}
		if field.Levels != nil {
			o.Categorical = append(o.Categorical, field.Name)
		}
	}
	return o
}

// applicableTo leaves out what the options say of the columns, classes and levels that some training rows lack.
func (o Options) applicableTo(train *table.Table) Options {
	o.Categorical = notEmpty(train, o.Categorical, o.Ranks)
	if features := notEmpty(train, o.Features, o.Ranks); len(features) > 0 { // none would mean all
		o.Features = features
	}
	if len(o.ClassWeights)+len(o.Factors)+len(o.Bounds) == 0 {
		return o
	}
	bare := o
	bare.ClassWeights, bare.Factors, bare.Bounds = nil, nil, nil
	probe, err := newTask(train, bare)
	if err != nil {
		return bare // for Fit to refuse
	}
	m := probe.model
	o.Factors, o.Bounds, o.ClassWeights = applicable(m.encoding, o.Factors), applicable(m.encoding, o.Bounds), maps.Clone(o.ClassWeights)
	maps.DeleteFunc(o.ClassWeights, func(label string, _ float64) bool {
		return table.Texts(m.target, []string{label}).ClassIndices(m.classes)[0] < 0
	})
	return o
}

// notEmpty leaves out the columns whose cells are all missing.
func notEmpty(t *table.Table, names []string, ranks *cluster.Group) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		column, err := t.Find(name)
		filled := err != nil // for Fit to refuse
		for row := 0; row < t.Rows() && !filled; row++ {
			filled = !column.Missing(row)
		}
		return !ranks.Any(filled)
	})
}

// applicable returns the values whose keys name some of an encoding's features.
func applicable[T any](e *table.Encoding, given map[string]T) map[string]T {
	given = maps.Clone(given)
	maps.DeleteFunc(given, func(key string, value T) bool {
		_, err := byFeature(e, map[string]T{key: value}, value)
		return err != nil
	})
	return given
}
