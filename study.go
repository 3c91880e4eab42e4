package nadir

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
)

// A study is the part of a [Function] that depends on the kind of model.
type study interface {
	method(linear.Solver, linear.Tuning) (optimize.Method, error)
	variables() []string
	flat() []float64
	at(x []float64) predictor
}

type linearStudy struct {
	*linear.Function
	model *Model
}

func (f *Function) studyLinear(ctx context.Context) error {
	t := f.task
	fitter, err := linear.NewFitter(ctx, f.train, t.linear)
	if err != nil {
		return err
	}
	if err := t.warmStart(fitter); err != nil {
		return err
	}
	function, err := fitter.FunctionUnder(t.model.training.penalty())
	if err == nil {
		f.Problem, f.Start, f.study = function.Problem, function.Start, linearStudy{function, t.model}
	}
	return err
}

func (s linearStudy) at(x []float64) predictor { return s.Model(x) }

func (s linearStudy) method(solver linear.Solver, tuning linear.Tuning) (optimize.Method, error) {
	s.Forget()
	return s.Method(solver, tuning)
}

func (s linearStudy) variables() []string {
	names := make([]string, len(s.Start))
	features := append(s.model.Features(), "intercept")
	for j := range names {
		if names[j] = features[j/s.Outputs]; s.Outputs > 1 {
			names[j] += " for " + s.model.classes[j%s.Outputs]
		}
	}
	return names
}

// flat raises all of softmax's intercepts together.
func (s linearStudy) flat() []float64 {
	if !s.model.perClass() || s.model.training.NoIntercept {
		return nil
	}
	return raiseLast(s.Outputs, len(s.Start))
}

func raiseLast(some, of int) []float64 {
	return append(make([]float64, of-some), slices.Repeat([]float64{1}, some)...)
}

type networkStudy struct {
	*neural.Function
	model *Model
}

func (f *Function) studyNetwork(ctx context.Context) error {
	o, err := f.task.neuralOptions()
	if err != nil {
		return err
	}
	o.Holdout, o.AllRows = 0, true // those to hold out are already left out
	function, err := neural.NewFunction(ctx, f.train, o)
	if err == nil {
		f.Problem, f.Start, f.study = function.Problem, function.Start, networkStudy{function, f.task.model}
	}
	return err
}

func (s networkStudy) at(x []float64) predictor { return s.Model(x) }

func (s networkStudy) method(solver linear.Solver, tuning linear.Tuning) (optimize.Method, error) {
	return s.Method(solver, tuning)
}

func (s networkStudy) variables() (names []string) {
	network, features := s.Model(s.Start), s.model.Features()
	inputs := features
	for l, layer := range network.Layers {
		units := make([]string, len(layer.Bias))
		for k := range units {
			units[k] = fmt.Sprintf("unit %d.%d", l+1, k+1)
		}
		for _, input := range append(slices.Clip(inputs), "bias") {
			for _, unit := range units {
				names = append(names, input+" → "+unit)
			}
		}
		inputs = units
	}
	for j := range network.DecoderBias {
		names = append(names, "bias → "+features[j])
	}
	return names[:len(s.Start)] // reconstruction ICA has no biases
}

// flat raises all of softmax's last biases together.
func (s networkStudy) flat() []float64 {
	if !s.model.perClass() {
		return nil
	}
	return raiseLast(len(s.model.classes), len(s.Start))
}
