package nadir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// A match gives each of a model's features its place in another model, or -1.
type match []int

// matchInit lines the task's model up with the one that it is to start from.
func (t *task) matchInit() (match, error) {
	m, from := t.model, t.options.Init
	switch {
	case from.encoding == nil:
		return nil, errors.New("the model to start from is empty")
	case from.family != m.family:
		return nil, fmt.Errorf("the model to start from is %s, and this one is %s", from.family, m.family)
	case from.Network() == nil && t.options.Neural():
		return nil, errors.New("the model to start from has no hidden layers, and this one is a network")
	case from.Network() != nil && !t.options.Neural():
		return nil, option.Errorf("the model to start from is a network; to go on with it, give %s %s",
			option.Hidden, strings.Join(convert(from.Network().Hidden(), strconv.Itoa), ","))
	case !slices.Equal(from.classes, m.classes):
		return nil, fmt.Errorf("the model to start from has the classes %s, and this data has %s", listSome(from.classes), listSome(m.classes))
	}
	ours, theirs := m.Features(), from.Features()
	if err := sameUnits(m.encoding, from.encoding); err != nil {
		return nil, err
	}
	places := make(map[string]int, len(theirs))
	for j, name := range theirs {
		places[name] = j
	}
	found, added := slices.Repeat(match{-1}, len(ours)), []string{}
	for j, name := range ours {
		if place, ok := places[name]; ok {
			found[j] = place
			delete(places, name)
		} else {
			added = append(added, name)
		}
	}
	if len(added) == len(ours) && len(ours) > 0 {
		return nil, fmt.Errorf("the model to start from has none of this data's features: it has %s, and the data has %s", listSome(theirs), listSome(ours))
	}
	remark := "The fit started from a saved model"
	if len(added) > 0 {
		remark += "; new features, which started at 0: " + listSome(added)
	}
	if lost := slices.DeleteFunc(theirs, func(name string) bool { _, left := places[name]; return !left }); len(lost) > 0 {
		remark += "; its features that the data lacks: " + listSome(lost)
	}
	m.remark(WarmStart, nil, "%s.", remark)
	return found, nil
}

// sameUnits refuses a column that has kept its name and changed its meaning.
func sameUnits(ours, theirs *table.Encoding) error {
	kind := func(f table.Field) string {
		if f.Levels != nil {
			return "categories"
		}
		return cmp.Or(map[string]string{"date": "dates", "time": "times"}[f.Unit], "numbers")
	}
	kinds := map[string]string{}
	for _, field := range theirs.Fields {
		kinds[field.Name] = kind(field)
	}
	for _, field := range ours.Fields {
		if was, ok := kinds[field.Name]; ok && was != kind(field) {
			return fmt.Errorf("column %s holds %s in the model to start from, and %s in this data", field.Name, was, kind(field))
		}
	}
	return nil
}

// arrange puts the other model's value for each feature in its place, and zero where it has none.
func (m match) arrange(values []float64) []float64 {
	return convert(m, func(place int) float64 {
		if place < 0 {
			return 0
		}
		return values[place]
	})
}

// warmStart has the fitter's next fit start from [Options.Init], if there is one.
func (t *task) warmStart(fitter *linear.Fitter) error {
	if t.options.Init == nil {
		return nil
	}
	from := t.options.Init.linear
	return fitter.StartFrom(&linear.Model{
		Family: from.Family, Intercept: from.Intercept, Center: t.match.arrange(from.Center), Coef: convert(from.Coef, t.match.arrange),
	}, t.model.training.penalty())
}
