package validate

import (
	"encoding/json"
	"math"
)

// An Estimate is a metric's mean over the splits, each counting by the weight
// of its held-out rows, and the standard error of that mean. One that does not
// exist, as the standard error of one split, is NaN, and null in JSON.
type Estimate struct{ Mean, StdErr float64 }

// Estimates holds an Estimate for each of some metrics.
type Estimates map[Metric]Estimate

// combine sums up the splits' scores.
func combine(scores []Scores, weights []float64) Estimates {
	estimates := Estimates{}
	for metric := range scores[0] {
		var values, counted []float64
		for i, s := range scores {
			// A split can be too small for these. For any other, NaN is a failure, and must show.
			if optional := metric == AUC || metric == R2; weights[i] > 0 && !(optional && math.IsNaN(s[metric])) {
				values, counted = append(values, s[metric]), append(counted, weights[i])
			}
		}
		estimates[metric] = estimate(values, counted)
	}
	// A mean of roots would shrink with the splits, down to the mean absolute error.
	mse, squared := estimates[MSE]
	if _, rooted := estimates[RMSE]; rooted && squared {
		root := math.Sqrt(mse.Mean)
		estimates[RMSE] = Estimate{root, mse.StdErr / (2 * max(root, math.SmallestNonzeroFloat64))}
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

type estimateJSON struct {
	Mean   *float64 `json:"mean"`
	StdErr *float64 `json:"stderr"`
}

// MarshalJSON writes null for a number that is not finite.
func (e Estimate) MarshalJSON() ([]byte, error) {
	finite := func(v float64) *float64 {
		if math.Abs(v) <= math.MaxFloat64 {
			return &v
		}
		return nil
	}
	return json.Marshal(estimateJSON{finite(e.Mean), finite(e.StdErr)})
}

// UnmarshalJSON reads null as NaN.
func (e *Estimate) UnmarshalJSON(text []byte) error {
	read := struct{ Mean, StdErr float64 }{math.NaN(), math.NaN()} // null leaves a field as it is
	err := json.Unmarshal(text, &read)
	*e = read
	return err
}
