package validate

import (
	"encoding/json"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// An Estimate is a metric's mean over the splits, each counting by the weight
// of its held-out rows, and the standard error of that mean. One that does not
// exist, as the standard error of one split, is NaN, and null in JSON.
type Estimate struct{ Mean, StdErr float64 }

// Estimates holds an Estimate for each of some metrics.
type Estimates map[Metric]Estimate

// combine sums up the folds' scores, and widens their standard errors by an [Overlap].
func combine(outcomes []Outcome, overlap float64) Estimates {
	estimates := Estimates{}
	for metric := range outcomes[0].Scores {
		var values, weights []float64
		for _, o := range outcomes {
			// A fold can be too small for these. For any other metric NaN is a failure, and must show.
			absent := (metric.ComparesClasses() || metric == R2) && math.IsNaN(o.Scores[metric])
			if o.Weight > 0 && !absent {
				values, weights = append(values, o.Scores[metric]), append(weights, o.Weight)
			}
		}
		estimates[metric] = estimate(values, weights)
	}
	// A mean of roots would shrink with the splits, down to the mean absolute error.
	mse, squared := estimates[MSE]
	if _, rooted := estimates[RMSE]; rooted && squared {
		root := math.Sqrt(mse.Mean)
		estimates[RMSE] = Estimate{root, mse.StdErr / (2 * max(root, math.SmallestNonzeroFloat64))}
	}
	for metric, e := range estimates {
		estimates[metric] = Estimate{e.Mean, e.StdErr * max(overlap, 1)}
	}
	return estimates
}

func estimate(values, weights []float64) (e Estimate) {
	if len(values) == 0 {
		return Estimate{math.NaN(), math.NaN()}
	}
	total := 0.0
	for i, value := range values { // a running mean is exact for equal scores
		total += weights[i]
		e.Mean += weights[i] / total * (value - e.Mean)
	}
	if len(values) == 1 {
		return Estimate{e.Mean, math.NaN()}
	}
	for i, value := range values {
		e.StdErr = math.Hypot(e.StdErr, (value-e.Mean)*math.Sqrt(weights[i]/total/float64(len(values)-1)))
	}
	return e
}

// Overlap is the factor by which the standard error over some splits is too small if they are taken for
// independent. It is 1 unless a row is held out twice. Then the mean of J splits varies not as 1/J of one
// split's variance, but as 1/J + held-out rows/training rows: more splits bring no new rows.
func Overlap(splits []Split) float64 {
	var held []bool
	tested, trained, again := 0, 0, false
	for _, split := range splits {
		tested, trained = tested+len(split.Test), trained+len(split.Train)
		for _, row := range split.Test {
			if row >= len(held) {
				held = append(held, make([]bool, row+1-len(held))...)
			}
			again, held[row] = again || held[row], true
		}
	}
	if !again || trained == 0 {
		return 1
	}
	return math.Sqrt(1 + float64(len(splits))*float64(tested)/float64(trained))
}

// MarshalJSON writes null for a number that is not finite.
func (e Estimate) MarshalJSON() ([]byte, error) {
	finite := func(v float64) *float64 {
		if kernel.NotFinite(v) {
			return nil
		}
		return &v
	}
	return json.Marshal(map[string]*float64{"mean": finite(e.Mean), "stderr": finite(e.StdErr)})
}

// UnmarshalJSON reads null as NaN.
func (e *Estimate) UnmarshalJSON(text []byte) error {
	read := struct{ Mean, StdErr float64 }{math.NaN(), math.NaN()} // null leaves a field as it is
	err := json.Unmarshal(text, &read)
	*e = read
	return err
}
