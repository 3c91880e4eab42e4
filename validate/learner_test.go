package validate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nadir/nadir/validate"
)

// replay is a learner whose predictions are given.
func replay(all validate.Predictions) validate.Learner {
	width := len(all.Values) / len(all.Y)
	return func(_ context.Context, split validate.Split) (p validate.Predictions, _ error) {
		for _, row := range split.Test {
			p.Values = append(p.Values, all.Values[row*width:][:width]...)
			p.Y, p.Weights = append(p.Y, all.Y[row]), append(p.Weights, all.Weights[row])
		}
		return p, nil
	}
}

func TestSplitsOfAnySizeScoreAsTheirRowsTogetherDo(t *testing.T) {
	all := validate.Predictions{Values: []float64{1, 2, 4, 6, 0, 9}, Y: []float64{0, 2, 5, 4, 4, 1e9}, Weights: []float64{2, 1, 3, 1, 1, 0}}
	metrics := []validate.Metric{validate.MSE, validate.RMSE, validate.MAE, validate.R2}
	for _, scheme := range []string{"leave-out:1", "leave-out:2", "kfold:4"} {
		got, err := validate.CrossValidate(t.Context(), replay(all), splitAs(t, scheme, validate.Rows{Count: 6}), metrics...)
		for metric, want := range all.Score(metrics...) {
			if err != nil || !(math.Abs(got[metric].Mean-want) < 1e-12 && got[metric].StdErr > 0) {
				t.Errorf("%s, %s: got %v, want %v: %v", scheme, metric, got[metric], want, err)
			}
		}
	}
}

// A learner that learns nothing scores the mean of its rows' losses, whose standard error is known.
func TestMoreSplitsOfTheSameRowsDoNotShrinkTheStandardError(t *testing.T) {
	y := make([]float64, 100)
	for row := range y {
		y[row] = float64(row % 2)
	}
	zero := func(_ context.Context, split validate.Split) (p validate.Predictions, err error) {
		for _, row := range split.Test {
			p.Values, p.Y = append(p.Values, 0), append(p.Y, y[row])
		}
		return p, nil
	}
	for _, scheme := range []string{"leave-out:1", "leave-out:2", "shuffle:2000:0.3"} {
		scores, err := validate.CrossValidate(t.Context(), zero, splitAs(t, scheme, validate.Rows{Count: len(y)}), validate.MAE)
		if got := scores[validate.MAE].StdErr; err != nil || !(math.Abs(got-0.05) < 0.003) {
			t.Errorf("%s: got %v, want 0.05: %v", scheme, got, err)
		}
	}
}

func TestAUCIsTheMeanOfTheSplitsThatHaveOne(t *testing.T) {
	learner := replay(validate.Predictions{Values: []float64{0.9, 0.1, 0.6, 0.4, 0.6, 0.4, 0.2, 0.8}, Y: []float64{0, 0, 1, 1}, Weights: []float64{1, 1, 1, 1}})
	pairs, err := validate.CrossValidate(t.Context(), learner, splitAs(t, "leave-out:2", validate.Rows{Count: 4}), validate.AUC)
	if err != nil || pairs[validate.AUC].Mean != 3.5/4 {
		t.Errorf("got %v, %v", pairs, err)
	}
	singles, _ := validate.CrossValidate(t.Context(), learner, splitAs(t, "leave-out:1", validate.Rows{Count: 4}), validate.AUC)
	text, err := json.Marshal(singles)
	if err != nil || string(text) != `{"auc":{"mean":null,"stderr":null}}` {
		t.Errorf("got %s, %v", text, err)
	}
	if err := json.Unmarshal(text, &pairs); err != nil || !math.IsNaN(pairs[validate.AUC].Mean) {
		t.Errorf("read back %v, %v", pairs, err)
	}
}

func TestAFaultyLearnerGetsAnErrorThatNamesTheFirstSplit(t *testing.T) {
	splits, broken := splitAs(t, "leave-out:1", validate.Rows{Count: 50}), errors.New("broken")
	_, err := validate.CrossValidate(t.Context(), func(_ context.Context, s validate.Split) (p validate.Predictions, err error) {
		if s.Test[0] >= 20 {
			err = broken
		}
		return p, err
	}, splits, validate.MSE)
	if !errors.Is(err, broken) || !strings.HasPrefix(err.Error(), "split 21 of 50") {
		t.Errorf("got %v", err)
	}
	for _, p := range []validate.Predictions{{Y: []float64{1}}, {Values: []float64{0.5}, Y: []float64{1}}} {
		if _, err := validate.CrossValidate(t.Context(), func(context.Context, validate.Split) (validate.Predictions, error) { return p, nil }, splits, validate.LogLoss); err == nil {
			t.Errorf("scored %v", p)
		}
	}
}

func TestTuningSeesOnlyItsTrainingRowsAndKeepsTheirGroups(t *testing.T) {
	rows := randomRows(1)
	outer, inner := splitAs(t, "group:g:3", rows)[0], atomic.Int64{}
	constant := func(guess float64) validate.Learner {
		return func(_ context.Context, s validate.Split) (validate.Predictions, error) {
			for _, row := range s.Test {
				leaks := slices.ContainsFunc(s.Train, func(other int) bool {
					return rows.Groups[other] == rows.Groups[row] || slices.Contains(outer.Test, other)
				})
				if leaks || slices.Contains(outer.Test, row) && !slices.Equal(s.Test, outer.Test) {
					t.Errorf("the split %v leaks", s)
				}
			}
			inner.Add(1)
			return validate.Predictions{Values: []float64{guess}, Y: []float64{2}}, nil
		}
	}
	tuned := validate.Tuned([]validate.Learner{constant(0), constant(2.5), constant(4)}, validate.MAE, validate.Scheme{Kind: validate.Grouped, Count: 2}, rows)
	if p, err := tuned(t.Context(), outer); err != nil || p.Values[0] != 2.5 || inner.Load() != 3*2+1 {
		t.Errorf("got %v after %d fits: %v", p, inner.Load(), err)
	}
}

// Nested cross-validation of a learner that averages nearby rows.
func ExampleTuned() {
	y := make([]float64, 60)
	for x := range y {
		y[x] = math.Sin(float64(x)/6) + 0.3*math.Sin(float64(x*x))
	}
	smoother := func(width float64) validate.Learner {
		return func(_ context.Context, split validate.Split) (p validate.Predictions, _ error) {
			for _, x := range split.Test {
				sum, total := 0.0, 0.0
				for _, other := range split.Train {
					weight := math.Exp(-math.Abs(float64(x-other)) / width)
					sum, total = sum+weight*y[other], total+weight
				}
				p.Values, p.Y = append(p.Values, sum/total), append(p.Y, y[x])
			}
			return p, nil
		}
	}
	scheme, rows := validate.Scheme{Kind: validate.Plain, Count: 5}, validate.Rows{Count: len(y)}
	splits, err := scheme.Split(rows)
	if err != nil {
		log.Fatal(err)
	}
	tuned := validate.Tuned([]validate.Learner{smoother(0.5), smoother(2), smoother(8)}, validate.MSE, scheme, rows)
	scores, err := validate.CrossValidate(context.Background(), tuned, splits, validate.R2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("R² %.1f\n", scores[validate.R2].Mean)
	// Output: R² 0.9
}
