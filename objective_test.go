package nadir_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table/read"
	"github.com/nadir/nadir/validate"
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

func TestAHoldOutRespectsTimeAndGroups(t *testing.T) {
	// Only the last quarter of the rows, which is one site's, has a target that is not zero.
	text := "site,x,y\n"
	for row := range 40 {
		text += fmt.Sprintf("s%d,%d,%g\n", row/10, row%7, float64(row/30)*(1+float64(row)/1000))
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	data, err := read.File(t.Context(), path, read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []validate.Scheme{{Kind: validate.TimeOrdered}, {Kind: validate.Grouped, Column: "site"}} {
		for seed := range uint64(5) {
			o := nadir.Options{Target: "y", Features: []string{"x"}, L2: new(0.01), Seed: seed, Validating: nadir.Validating{Scheme: scheme}}
			f, err := nadir.HoldOut(t.Context(), data, o, 0.25)
			if err != nil {
				t.Fatal(err)
			}
			// At the start every prediction is the training mean, so the loss tells which rows are held out.
			loss, _ := f.HeldOutLoss(t.Context(), f.Start)
			lastSite, otherSite := loss > 1, scheme.Kind == validate.Grouped && math.Abs(loss-1.0345*1.0345/9) < 1e-9
			if _, held := f.Rows(); held != 10 || !lastSite && !otherSite {
				t.Errorf("%s: %d rows are held out, with a loss of %v", scheme, held, loss)
			}
		}
	}
}
