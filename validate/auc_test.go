package validate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/validate"
)

// pairwiseAUC compares every two rows.
func pairwiseAUC(p validate.Predictions, classes int) (mean float64) {
	for class := range classes {
		wins, pairs := 0.0, 0.0
		for i, in := range p.Y {
			for j, out := range p.Y {
				if a, b := p.Values[i*classes+class], p.Values[j*classes+class]; int(in) == class && int(out) != class {
					pairs += p.Weights[i] * p.Weights[j]
					wins += p.Weights[i] * p.Weights[j] * (0.5 + math.Copysign(0.5, a-b)*min(math.Abs(a-b)*1e300, 1))
				}
			}
		}
		mean += wins / pairs / float64(classes)
	}
	return mean
}

func TestLogarithmsScoreAsTheirProbabilitiesDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, classes := range []int{2, 3, 7} {
		var values validate.Predictions
		var logs []float64
		for row := range 300 {
			kind, scores := rand.New(rand.NewPCG(rng.Uint64N(40), 0)), make([]float64, classes) // few kinds, so that rows tie
			for k := range scores {
				scores[k] = kind.NormFloat64()
			}
			for _, score := range scores {
				values.Values = append(values.Values, math.Exp(score-floats.LogSumExp(scores)))
			}
			logs, values.Y, values.Weights = append(logs, scores...), append(values.Y, float64(row%classes)), append(values.Weights, rng.Float64())
		}
		metrics := []validate.Metric{validate.Accuracy, validate.LogLoss, validate.AUC}
		want := values.Score(metrics...)
		if auc := pairwiseAUC(values, classes); !(math.Abs(want[validate.AUC]-auc) < 1e-9) {
			t.Errorf("%d classes: the AUC is %v, and by pairs %v", classes, want[validate.AUC], auc)
		}
		for metric, got := range (validate.Predictions{Logs: logs, Y: values.Y, Weights: values.Weights}).Score(metrics...) {
			if !(math.Abs(got-want[metric]) < 1e-9) {
				t.Errorf("%d classes: %s is %v from logarithms, and %v from probabilities", classes, metric, got, want[metric])
			}
		}
	}
}

func TestAUCTellsApartProbabilitiesThatRoundToOne(t *testing.T) {
	p := validate.Predictions{Logs: []float64{2000, 0, 0, 1000, 1, 0, 900, 0, 1}, Y: []float64{0, 1, 2}}
	// The first class ranks its row first. The others rank theirs second and first.
	if got, want := p.Score(validate.AUC)[validate.AUC], (1+0.5+1)/3; math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}
