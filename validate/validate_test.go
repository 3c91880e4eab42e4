package validate_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/nadir/nadir/validate"
)

func TestKFoldHoldsEachRowOutOnceAndSharesEveryStratum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(200) {
		strata, sizes := make([]int, 8+rng.IntN(60)), map[int]int{}
		for row := range strata {
			strata[row] = min(int(rng.ExpFloat64()), 5)
			sizes[strata[row]]++
		}
		splits, err := validate.KFold(strata, 2+rng.IntN(12), seed)
		if err != nil {
			t.Fatal(err)
		}
		held := make([]int, len(strata))
		for _, split := range splits {
			checkSplit(t, split, strata, sizes, len(splits))
			for _, row := range split.Test {
				held[row]++
			}
		}
		for row, times := range held {
			if want := min(sizes[strata[row]]-1, 1); times != want {
				t.Fatalf("a row in a stratum of %d was held out %d times", sizes[strata[row]], times)
			}
		}
	}
}

func checkSplit(t *testing.T, split validate.Split, strata []int, sizes map[int]int, folds int) {
	t.Helper()
	all, share := slices.Sorted(slices.Values(slices.Concat(split.Train, split.Test))), map[int]int{}
	if len(all) != len(strata) || len(slices.Compact(all)) != len(strata) || len(split.Test) == 0 {
		t.Fatalf("%v is no split of %d rows", split, len(strata))
	}
	for _, row := range split.Test {
		share[strata[row]]++
	}
	for stratum, size := range sizes {
		if math.Abs(float64(share[stratum])-float64(size)/float64(folds)) >= 1 || share[stratum] == size {
			t.Fatalf("one of %d folds has %d of a stratum of %d", folds, share[stratum], size)
		}
	}
}

func TestKFoldFollowsItsSeedAndRefusesTheImpossible(t *testing.T) {
	deal := func(seed uint64) []validate.Split {
		splits, _ := validate.KFold(make([]int, 30), 3, seed)
		return splits
	}
	if first := deal(1); !reflect.DeepEqual(first, deal(1)) || reflect.DeepEqual(first, deal(2)) {
		t.Error("the folds do not follow the seed")
	}
	for k, strata := range map[int][]int{1: {0, 0}, 2: {0, 1}, 3: {0, -1}} {
		if _, err := validate.KFold(strata, k, 0); err == nil {
			t.Errorf("made %d folds of %v", k, strata)
		}
	}
}

func TestMetricsByHand(t *testing.T) {
	binary := validate.Predictions{Values: []float64{0.9, 0.1, 0.6, 0.4, 0.6, 0.4, 0.2, 0.8}, Y: []float64{0, 0, 1, 1}}
	three := validate.Predictions{Values: []float64{1, 0, 0, 0.5, 0.3, 0.2, 0.6, 0, 0.4}, Y: []float64{0, 0, 1}}
	numbers := validate.Predictions{Values: []float64{1, 2, 1e300, 6}, Y: []float64{0, 2, 5, 4}, Weights: []float64{2, 1, 0, 1}}
	for _, c := range []struct {
		p    validate.Predictions
		want validate.Scores
	}{
		{binary, validate.Scores{validate.Accuracy: 0.75, validate.AUC: 3.5 / 4, validate.LogLoss: -math.Log(0.9*0.6*0.4*0.8) / 4}},
		{validate.Predictions{Values: []float64{2, -2, -0.5, 0.5}, Y: []float64{0, 0}}, validate.Scores{validate.SquaredHinge: 1.5 * 1.5 / 2}},
		{three, validate.Scores{validate.AUC: (0.5 + 0.25) / 2, validate.LogLoss: (math.Ln2 + 300*math.Ln10) / 3}},
		{numbers, validate.Scores{
			validate.MSE: 1.5, validate.RMSE: math.Sqrt(1.5), validate.MAE: 1, validate.R2: 1 - 1.5/2.75,
			validate.Deviance: 2 * (2 + 2 + 4*math.Log(4.0/6)) / 4,
		}},
	} {
		for metric, want := range c.want {
			if got := c.p.Score(metric)[metric]; !(math.Abs(got-want) <= 1e-12) {
				t.Errorf("%s is %v, want %v", metric, got, want)
			}
		}
	}
	constant := validate.Predictions{Values: []float64{1, 2, 3}, Y: []float64{0.1, 0.1, 0.1}}
	if got := constant.Score(validate.R2)[validate.R2]; !math.IsNaN(got) {
		t.Errorf("R² of a constant is %v", got)
	}
}

// folds returns two folds whose loss is a function of the penalty's logarithm to base ten.
func folds(loss func(exponent float64) (float64, error)) []validate.Fold {
	fold := validate.Fold{Weight: 1, Score: func(_ context.Context, penalty float64) (validate.Scores, error) {
		value, err := loss(math.Log10(penalty))
		return validate.Scores{validate.MSE: value}, err
	}}
	return []validate.Fold{fold, fold}
}

func TestThePathFindsTheBestPenalty(t *testing.T) {
	dip := func(at, e float64) float64 { return 2 - math.Exp(-(e-at)*(e-at)) }
	for name, c := range map[string]struct {
		loss func(float64) (float64, error)
		path validate.Path
		want float64
	}{
		"inside":          {func(e float64) (float64, error) { return 1 + (e+3)*(e+3), nil }, validate.Path{}, 1e-3},
		"above the start": {func(e float64) (float64, error) { return 1 + (e-4)*(e-4), nil }, validate.Path{}, 1e4},
		"past a plateau":  {func(e float64) (float64, error) { return 1 + min(max(e, 0), 1) - min(max(-e-6, 0), 0.5), nil }, validate.Path{Decisive: 1e-7}, 1e-7},
		"past a hill":     {func(e float64) (float64, error) { return dip(-1, e) + 2*dip(-8, e), nil }, validate.Path{Decisive: 1e-7}, 1e-8},
		"on a grid":       {func(e float64) (float64, error) { return 100 + e, nil }, validate.Path{Length: 3, Ratio: 0.01}, 1},
		"at the last that can be fitted": {func(e float64) (float64, error) {
			if e < -2.2 {
				return 0, validate.ErrOutOfReach
			}
			return 100 + e, nil
		}, validate.Path{}, 1e-2},
	} {
		c.path.Metric, c.path.Largest = validate.MSE, 100
		curve, err := c.path.Choose(t.Context(), folds(c.loss))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if cut := name == "at the last that can be fitted"; cut != (curve.CutShort != "") {
			t.Errorf("%s: cut short by %q", name, curve.CutShort)
		}
		if got := curve.Points[curve.Best].Penalty; math.Abs(math.Log10(got/c.want)) > 0.51 || len(curve.Points) > 30 {
			t.Errorf("%s: chose %g of %d, want %g", name, got, len(curve.Points), c.want)
		}
	}
}

func TestThePathPassesOnAFailure(t *testing.T) {
	broken := errors.New("broken")
	curve, err := validate.Path{Metric: validate.MSE, Largest: 100}.Choose(t.Context(), folds(func(e float64) (float64, error) {
		if e < 1.2 {
			return 0, broken
		}
		return e, nil
	}))
	if !errors.Is(err, broken) || len(curve.Points) != 2 {
		t.Errorf("got %v with %d points", err, len(curve.Points))
	}
	if _, err := (validate.Path{Metric: validate.MSE, Largest: 1}).Choose(t.Context(), folds(func(float64) (float64, error) { return math.NaN(), nil })); err == nil {
		t.Error("chose among scores that are all NaN")
	}
}

func TestTheStandardErrorIsThatOfTheMean(t *testing.T) {
	got, err := validate.Runner{}.Run(t.Context(), 3, func(fold int) (validate.Outcome, error) {
		return validate.Outcome{Scores: validate.Scores{validate.MAE: []float64{1, 2, 6}[fold]}, Weight: 5}, nil
	})
	if e := got[validate.MAE]; err != nil || math.Abs(e.Mean-3) > 1e-14 || math.Abs(e.StdErr-math.Sqrt(7.0/3)) > 1e-14 {
		t.Errorf("got %v, %v", got, err)
	}
}

// A learner that shrinks the training mean towards zero.
func ExamplePath_Choose() {
	y := []float64{0.9, -0.4, 1.8, 0.2, 1.1, -0.7, 2.0, 0.3}
	splits, err := validate.KFold(make([]int, len(y)), len(y), 0)
	if err != nil {
		log.Fatal(err)
	}
	var folds []validate.Fold
	for _, split := range splits {
		folds = append(folds, validate.Fold{Weight: 1, Score: func(_ context.Context, penalty float64) (validate.Scores, error) {
			sum := 0.0
			for _, row := range split.Train {
				sum += y[row]
			}
			guess := sum / float64(len(split.Train)) / (1 + penalty)
			return validate.Predictions{Values: []float64{guess}, Y: []float64{y[split.Test[0]]}}.Score(validate.MSE), nil
		}})
	}
	curve, err := validate.Path{Metric: validate.MSE, Largest: 100}.Choose(context.Background(), folds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("best penalty %.2g\n", curve.Points[curve.Best].Penalty)
	// Output: best penalty 0.32
}

func TestAProbeSparesTheFitsFarPastTheBest(t *testing.T) {
	for second, want := range map[float64]float64{0: 1e-1, 2: 1e-8} { // the depth of a second dip
		score := func(_ context.Context, penalty float64) (validate.Estimates, error) {
			e := math.Log10(penalty)
			return validate.Estimates{validate.MSE: {Mean: 3 - e/100 - math.Exp(-(e+1)*(e+1)) - second*math.Exp(-(e+8)*(e+8)/4)}}, nil
		}
		curve, err := validate.Path{Metric: validate.MSE, Largest: 100, Decisive: 1e-9, Coarse: true, Probe: score}.Search(t.Context(), score)
		if err != nil {
			t.Fatal(err)
		}
		best, last := curve.Points[curve.Best].Penalty, curve.Points[len(curve.Points)-1].Penalty
		if math.Abs(math.Log10(best/want)) > 0.01 || second == 0 && last < 1e-3 {
			t.Errorf("chose %g, want %g; went down to %g", best, want, last)
		}
	}
}
