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
	// Method returns the method that a solver stands for here, with nothing left from earlier runs.
	Method(linear.Solver, linear.Tuning) (optimize.Method, error)
	// Variables names the coordinates.
	Variables() []string
	// Flat returns a direction along which the function is constant by design, or nil.
	Flat() []float64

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

func (s linearStudy) Method(solver linear.Solver, tuning linear.Tuning) (optimize.Method, error) {
	s.Forget()
	return s.Function.Method(solver, tuning)
}

func (s linearStudy) Variables() []string {
	names := make([]string, len(s.Start))
	features := append(s.model.Features(), "intercept")
	for j := range names {
		if names[j] = features[j/s.Outputs]; s.Outputs > 1 {
			names[j] += " for " + s.model.classes[j%s.Outputs]
		}
	}
	return names
}

// Flat raises all of softmax's intercepts together.
func (s linearStudy) Flat() []float64 {
	if s.model.family != linear.Softmax || s.model.training.NoIntercept {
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

func (s networkStudy) Variables() (names []string) {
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

// Flat raises all of softmax's last biases together.
func (s networkStudy) Flat() []float64 {
	if s.model.family != linear.Softmax {
		return nil
	}
	return raiseLast(len(s.model.classes), len(s.Start))
}
