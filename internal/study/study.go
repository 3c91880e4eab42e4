// Package study presents what a fit minimises as a plain function, for comparing and diagnosing methods.
package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// Rows are those in a function, and those that are held out to score it by.
type Rows struct {
	Train  *dataset.Set
	Held   *dataset.Set // may be nil
	Metric validate.Metric
}

// A Function is what a fit minimises.
type Function struct {
	Problem optimize.Problem
	Start   []float64
	// Method returns the method that a solver stands for here, with nothing left from earlier runs.
	Method func(linear.Solver, linear.Tuning) (optimize.Method, error)
	// Variables names the coordinates.
	Variables func() []string

	rows      Rows
	l2        float64
	intercept bool
	model     func(x []float64) dataset.Predictor
}

// Linear presents a linear model's function.
func Linear(rows Rows, f *linear.Function, l2 float64, intercept bool) *Function {
	return &Function{
		Problem: f.Problem, Start: f.Start, rows: rows, l2: l2, intercept: intercept,
		model:     func(x []float64) dataset.Predictor { return f.Model(x) },
		Variables: func() []string { return coefficientNames(rows.Train.Schema, f) },
		Method: func(solver linear.Solver, tuning linear.Tuning) (optimize.Method, error) {
			f.Forget()
			return f.Method(solver, tuning)
		},
	}
}

// Network presents a network's function.
func Network(rows Rows, f *neural.Function, l2 float64) *Function {
	return &Function{
		Problem: f.Problem, Start: f.Start, rows: rows, l2: l2, intercept: true, Method: f.Method,
		model:     func(x []float64) dataset.Predictor { return f.Model(x) },
		Variables: func() []string { return weightNames(rows.Train.Encoding.Names(), f) },
	}
}

// Flat returns a direction along which the function is constant by design, or nil.
// It raises all of softmax's intercepts together.
func (f *Function) Flat() []float64 {
	if !f.rows.Train.PerClass() || !f.intercept {
		return nil
	}
	classes := len(f.rows.Train.Classes)
	return append(make([]float64, len(f.Start)-classes), slices.Repeat([]float64{1}, classes)...)
}

// Rows returns how many rows are in the function, and how many are held out.
func (f *Function) Rows() (training, heldOut int) {
	if f.rows.Held != nil {
		heldOut = f.rows.Held.Share.Total
	}
	return f.rows.Train.Share.Total, heldOut
}

// Family returns the kind of model.
func (f *Function) Family() linear.Family { return f.rows.Train.Family }

// L2 returns the penalty, which for a network need not have been given.
func (f *Function) L2() float64 { return f.l2 }

// Metric returns what the losses are measured by. It leaves out the penalty.
func (f *Function) Metric() validate.Metric { return f.rows.Metric }

// TrainingLoss scores the model at x on the rows that are in the function.
func (f *Function) TrainingLoss(ctx context.Context, x []float64) (float64, error) {
	return f.rows.Train.Loss(ctx, f.model(x), f.Metric())
}

// HeldOutLoss scores the model at x on the rows held out. It is NaN if there are none.
func (f *Function) HeldOutLoss(ctx context.Context, x []float64) (float64, error) {
	if f.rows.Held == nil {
		return math.NaN(), nil
	}
	return f.rows.Held.Loss(ctx, f.model(x), f.Metric())
}

func coefficientNames(s *dataset.Schema, f *linear.Function) []string {
	names, features := make([]string, len(f.Start)), append(s.Encoding.Names(), "intercept")
	for j := range names {
		names[j] = features[j/f.Outputs]
		if f.Outputs > 1 {
			names[j] += " for " + s.Classes[j%f.Outputs]
		}
	}
	return names
}

func weightNames(features []string, f *neural.Function) (names []string) {
	network, inputs := f.Model(f.Start), features
	for l, layer := range network.Layers {
		units := lists.Map(lists.UpTo(len(layer.Bias)), func(k int) string { return fmt.Sprintf("unit %d.%d", l+1, k+1) })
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
	return names[:len(f.Start)] // reconstruction ICA has no biases
}
