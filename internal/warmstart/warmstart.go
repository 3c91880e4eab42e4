// Package warmstart carries a saved model over to the features of a new fit, which it matches by name.
package warmstart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// A Start is a saved model, lined up with the features of a fit.
type Start struct {
	Added []string // the features that the saved model lacks, which start at zero
	Lost  []string // those of its features that the fit lacks

	saved  dataset.Predictor
	places []int // of each of the fit's features in the saved model, or -1
}

// New lines a saved model up with a fit, or says why it cannot be.
func New(saved dataset.Predictor, from, to *dataset.Schema, toNetwork bool) (*Start, error) {
	family := from.Family
	if terms, ok := saved.(*additive.Model); ok {
		lines := linesOf(terms, to.Family)
		saved, family = lines, lines.Family
	}
	switch network, isNetwork := saved.(*neural.Model); {
	case saved == nil:
		return nil, errors.New("the model to start from is empty")
	case family.Base() != to.Family.Base():
		return nil, fmt.Errorf("the model to start from is %s, and this one is %s", from.Family, to.Family)
	case toNetwork && !isNetwork:
		return nil, errors.New("the model to start from has no hidden layers, and this one is a network")
	case isNetwork && !toNetwork:
		return nil, option.Errorf("the model to start from is a network; to go on with it, give %s %s",
			option.Hidden, strings.Join(lists.Map(network.Hidden(), strconv.Itoa), ","))
	case len(to.Classes) == 2 && slices.Equal(from.Classes, []string{to.Classes[1], to.Classes[0]}):
		return nil, option.Errorf("the model to start from has %q as its positive class; name that in %s", from.Classes[1], option.Positive)
	case !slices.Equal(from.Classes, to.Classes):
		return nil, fmt.Errorf("the model to start from has the classes %s, and this data has %s",
			lists.Brief(from.Classes), lists.Brief(to.Classes))
	}
	if err := checkUnits(from.Encoding, to.Encoding); err != nil {
		return nil, err
	}
	ours, theirs := to.Encoding.Names(), from.Encoding.Names()
	unmatched := make(map[string]int, len(theirs))
	for j, name := range theirs {
		unmatched[name] = j
	}
	s := &Start{saved: saved, places: slices.Repeat([]int{-1}, len(ours))}
	for j, name := range ours {
		if place, ok := unmatched[name]; ok {
			s.places[j] = place
			delete(unmatched, name)
		} else {
			s.Added = append(s.Added, name)
		}
	}
	if len(s.Added) == len(ours) && len(ours) > 0 {
		return nil, fmt.Errorf("the model to start from has none of this data's features: it has %s, and the data has %s",
			lists.Brief(theirs), lists.Brief(ours))
	}
	s.Lost = lists.Filter(theirs, func(name string) bool {
		_, lost := unmatched[name]
		return lost
	})
	return s, nil
}

// linesOf returns the lines of a model with terms. If it chose a log link where the
// fit is least squares, they are its tangents at the center.
func linesOf(m *additive.Model, to linear.Family) *linear.Model {
	lines := m.Lines
	if lines.Family != linear.LogLinear || to != linear.LeastSquares {
		return lines
	}
	mean := math.Exp(lines.Intercept[0])
	slopes := lists.Map(lines.Coef[0], func(coef float64) float64 { return mean * coef })
	return &linear.Model{Family: to, Center: lines.Center, Intercept: []float64{mean}, Coef: [][]float64{slopes}}
}

// checkUnits refuses a column that has kept its name and changed its meaning.
func checkUnits(from, to *table.Encoding) error {
	kind := func(f table.Field) string {
		if f.Levels != nil {
			return "categories"
		}
		if f.Vocabulary != nil {
			return "words"
		}
		return cmp.Or(map[string]string{"date": "dates", "time": "times"}[f.Unit], "numbers")
	}
	kinds := map[string]string{}
	plain := func(f table.Field) bool { return f.Vocabulary == nil } // words are features of other names
	for _, field := range lists.Filter(from.Fields, plain) {
		kinds[field.Name] = kind(field)
	}
	for _, field := range lists.Filter(to.Fields, plain) {
		if was, ok := kinds[field.Name]; ok && was != kind(field) {
			return fmt.Errorf("column %s holds %s in the model to start from, and %s in this data", field.Name, was, kind(field))
		}
	}
	return nil
}

// arrange puts the saved model's value for each feature in its place, and zero where it has none.
func (s *Start) arrange(values []float64) []float64 {
	return lists.Map(s.places, func(place int) float64 {
		if place < 0 {
			return 0
		}
		return values[place]
	})
}

// Apply has a linear fitter's next fit, which is to be under p, start from the saved model. A nil Start does nothing.
func (s *Start) Apply(fitter *linear.Fitter, p linear.Penalty) error {
	if s == nil {
		return nil
	}
	from := s.saved.(*linear.Model)
	return fitter.StartFrom(&linear.Model{
		Family: from.Family, Intercept: from.Intercept, Center: s.arrange(from.Center), Coef: lists.Map(from.Coef, s.arrange),
	}, p)
}

// Network returns a copy of the saved network that takes the fit's features, or nil for a nil Start.
func (s *Start) Network() (*neural.Model, error) {
	if s == nil {
		return nil, nil
	}
	from := s.saved.(*neural.Model)
	if neural.Reconstructs(from.Family) && (len(s.Added) > 0 || len(s.places) != len(from.Center)) {
		return nil, errors.New("an autoencoder can only start from one with the same features")
	}
	to, units := *from, len(from.Layers[0].Bias)
	for _, list := range []*[]float64{&to.Center, &to.Scale, &to.Fill, &to.DecoderBias} {
		if len(*list) > 0 {
			*list = s.arrange(*list)
		}
	}
	to.Layers = slices.Clone(from.Layers)
	to.Layers[0].Weights = make([]float64, len(s.places)*units)
	for j, place := range s.places {
		if place >= 0 {
			copy(to.Layers[0].Weights[j*units:], from.Layers[0].Weights[place*units:][:units])
		}
	}
	return &to, nil
}
