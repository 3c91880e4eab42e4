package nadir_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

func TestEveryWayToFitRefusesABadOptionByName(t *testing.T) {
	data := must(table.New(table.Numbers("x", noise(1, 30)), table.Numbers("y", noise(2, 30))))
	for name, o := range map[option.Name]nadir.Options{
		option.L1:           {L1: new(math.NaN())},
		option.Mix:          {Mix: 2},
		option.Threads:      {Threads: -1},
		option.Model:        {Model: "forest"},
		option.Factors:      {Factors: map[string]float64{"x": -1}},
		option.Bounds:       {Bounds: map[string]nadir.Interval{"x": {Lower: 1, Upper: 2}}},
		option.ClassWeights: {ClassWeights: map[string]float64{"yes": 0}},
		option.Hidden:       {Architecture: nadir.Architecture{Hidden: []int{2, 0}}},
		option.NoIntercept:  {NoIntercept: true, Architecture: nadir.Architecture{Hidden: []int{2}}},
		option.Folds:        {Validating: nadir.Validating{Folds: 1}},
		option.Solver:       {Solving: nadir.Solving{Solver: "guess"}},
		option.Momentum:     {Solving: nadir.Solving{Solver: linear.Adam, Tuning: linear.Tuning{Momentum: 1}}},
	} {
		o.Target = "y"
		_, ofFit := nadir.Fit(t.Context(), data, o)
		_, ofCV := nadir.CrossValidate(t.Context(), data, o)
		_, ofObjective := nadir.Objective(t.Context(), data, o)
		for _, err := range []error{o.Validate(), ofFit, ofCV, ofObjective} {
			if typed, ok := errors.AsType[*option.Error](err); !ok || slices.Index(typed.Text.Options(), name) != 0 {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestAnIgnoredOptionOrAZeroIsRefusedOnlyIfItWasGiven(t *testing.T) {
	x, y := table.Numbers("x", noise(1, 30)), table.Numbers("y", noise(2, 30))
	plain := fit(t, nadir.Options{L2: new(0.1)}, x, y).Training().Objective
	for name, o := range map[option.Name]nadir.Options{
		option.MaxIterations: {},
		option.Mix:           {Mix: 0.5},
		option.Metric:        {Validating: nadir.Validating{Metric: "mae"}},
		option.Folds:         {Validating: nadir.Validating{Folds: 3}},
		option.Patience:      {Solving: nadir.Solving{Patience: 3}},
		option.MaxPasses:     {Solving: nadir.Solving{MaxPasses: math.Inf(1)}},
		option.Momentum:      {Solving: nadir.Solving{Tuning: linear.Tuning{Momentum: 5}}},
	} {
		o.L2 = new(0.1)
		if got := fit(t, o, x, y).Training().Objective; got != plain {
			t.Errorf("%s moved the objective from %v to %v", name, plain, got)
		}
		err := o.ValidateGiven(func(n option.Name) bool { return n == name })
		if err == nil || !slices.Contains(option.TextOf(err).Options(), name) {
			t.Errorf("%s was given: got %v", name, err)
		}
	}
}
