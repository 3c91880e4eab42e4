package nadir_test

import (
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table/read"
)

func TestAnObjectiveIsWhatFitMinimises(t *testing.T) {
	ctx, o := t.Context(), nadir.Options{Target: "species", L2: new(0.01)}
	data, err := read.File(ctx, "examples/penguins.csv", read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	model, err := nadir.Fit(ctx, data, o)
	if err != nil {
		t.Fatal(err)
	}
	f, err := nadir.Objective(ctx, data, o)
	if err != nil {
		t.Fatal(err)
	}
	result, err := optimize.Minimize(ctx, f.Problem, f.Start, nil, optimize.Settings{})
	if want := model.Training().Objective; err != nil || math.Abs(result.F/want-1) > 1e-8 {
		t.Errorf("the minimum is %v, and Fit's is %v (%v)", result.F, want, err)
	}
	if names := f.Variables(); len(names) != len(f.Start) || !strings.HasPrefix(names[len(names)-1], "intercept for ") {
		t.Errorf("the variables are %q", names)
	}

	// The two parts' losses make up the whole's.
	part, err := nadir.HoldOut(ctx, data, o, 0.25)
	if err != nil {
		t.Fatal(err)
	}
	training, heldOut := part.Rows()
	inside, _ := part.TrainingLoss(ctx, part.Start)
	outside, _ := part.HeldOutLoss(ctx, part.Start)
	whole, _ := f.TrainingLoss(ctx, part.Start)
	if mean := (float64(training)*inside + float64(heldOut)*outside) / float64(data.Rows()); heldOut != 86 || !(math.Abs(mean-whole) < 1e-12) {
		t.Errorf("%d and %d rows have a mean loss of %v, want %v", training, heldOut, mean, whole)
	}
}
