package validate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Predictions are what a model said of some rows, beside the truth.
type Predictions struct {
	// Values has a number for each row, or each row's probability of every class.
	Values []float64
	// Y has the targets. Classes are numbered from 0.
	Y []float64
	// Weights count as repeats. Nil means all ones.
	Weights []float64
}

// A Metric is a way to score predictions.
type Metric string

// Metrics for classes, and then for numbers.
const (
	Accuracy Metric = "accuracy"
	LogLoss  Metric = "log_loss" // a probability counts as at least 1e-300
	AUC      Metric = "auc"      // with many classes, the mean of each against the rest
	// SquaredHinge is for scores that are not probabilities: max(0, 1 − the true class's score)².
	SquaredHinge Metric = "squared_hinge"

	MSE      Metric = "mse"
	RMSE     Metric = "rmse"
	MAE      Metric = "mae"
	R2       Metric = "r2"
	Deviance Metric = "deviance" // Poisson's, per row
)

// Metrics lists them all.
func Metrics() []Metric {
	return []Metric{Accuracy, LogLoss, AUC, SquaredHinge, MSE, RMSE, MAE, R2, Deviance}
}

// Loss returns the value if less is better, and otherwise how far it falls short of 1.
func (m Metric) Loss(value float64) float64 {
	if m == Accuracy || m == AUC || m == R2 {
		return 1 - value
	}
	return value
}

// Scores holds the values of some metrics. One that does not exist is NaN.
type Scores map[Metric]float64

// Score applies each of the metrics.
func (p Predictions) Score(metrics ...Metric) Scores {
	const manyRows = 10_000
	values, each := make([]float64, len(metrics)), inTurn
	if len(p.Y) >= manyRows {
		each = kernel.Parallel
	}
	each(len(metrics), func(at int) { values[at] = p.score(metrics[at]) })
	scores := Scores{}
	for at, m := range metrics {
		scores[m] = values[at]
	}
	return scores
}

func (p Predictions) score(m Metric) float64 {
	const tiny = 1e-300
	switch m {
	case Accuracy:
		return p.mean(func(v []float64, y float64) float64 {
			return float64(kernel.Bit(likeliest(v) == int(y)))
		})
	case LogLoss:
		logs, width := Predictions{Values: make([]float64, len(p.Y)), Y: p.Y, Weights: p.Weights}, p.width()
		for row, y := range p.Y {
			logs.Values[row] = max(p.Values[row*width+int(y)], tiny)
		}
		kernel.Log(logs.Values, logs.Values)
		return logs.mean(func(v []float64, _ float64) float64 { return -v[0] })
	case AUC:
		return p.auc()
	case SquaredHinge:
		return p.mean(func(v []float64, y float64) float64 { return math.Pow(max(1-v[int(y)], 0), 2) })
	case MSE:
		return p.mean(func(v []float64, y float64) float64 { return (v[0] - y) * (v[0] - y) })
	case RMSE:
		return math.Sqrt(p.score(MSE))
	case MAE:
		return p.mean(func(v []float64, y float64) float64 { return math.Abs(v[0] - y) })
	case R2:
		_, variance := p.targetMoments()
		return explained(p.score(MSE), variance)
	case Deviance:
		return 2 * p.mean(func(v []float64, y float64) float64 {
			return max(v[0]-y+y*math.Log(max(y, tiny)/max(v[0], tiny)), 0)
		})
	}
	return math.NaN()
}

func (p Predictions) width() int { return len(p.Values) / max(len(p.Y), 1) }

func (p Predictions) weight(row int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[row]
}

// mean is the weighted mean of a function of each row's prediction and target.
func (p Predictions) mean(of func(values []float64, y float64) float64) float64 {
	// A running mean is exact for equal values, which R² relies on.
	width, mean, total := p.width(), 0.0, 0.0
	for row, y := range p.Y {
		if weight := p.weight(row); weight > 0 {
			total += weight
			mean += weight / total * (of(p.Values[row*width:(row+1)*width], y) - mean)
		}
	}
	if total == 0 {
		return math.NaN()
	}
	return mean
}

func (p Predictions) targetMoments() (mean, variance float64) {
	mean = p.mean(func(_ []float64, y float64) float64 { return y })
	return mean, p.mean(func(_ []float64, y float64) float64 { return (y - mean) * (y - mean) })
}

// explained is R².
func explained(mse, variance float64) float64 {
	if variance == 0 {
		return math.NaN()
	}
	return 1 - mse/variance
}

// Confusion returns the weight of the rows of each true class, by their likeliest class.
func (p Predictions) Confusion() [][]float64 {
	width := p.width()
	counts := make([][]float64, width)
	for class := range counts {
		counts[class] = make([]float64, width)
	}
	for row, y := range p.Y {
		counts[int(y)][likeliest(p.Values[row*width:(row+1)*width])] += p.weight(row)
	}
	return counts
}

func likeliest(values []float64) int {
	if len(values) == 2 && values[0]+values[1] > 0 { // probabilities, whose order no processor could predict
		return int(kernel.Bit(values[1] > values[0]))
	}
	return slices.Index(values, slices.Max(values))
}

// check refuses predictions that the metrics cannot score.
func (p Predictions) check(metrics []Metric) error {
	rows, width := len(p.Y), p.width()
	switch {
	case len(p.Values) != rows*width || rows > 0 && width == 0 || p.Weights != nil && len(p.Weights) != rows:
		return fmt.Errorf("there are %d targets, with %d predicted values and %d weights", rows, len(p.Values), len(p.Weights))
	case slices.ContainsFunc(p.Weights, func(weight float64) bool { return !(weight >= 0) }):
		return errors.New("a weight is negative or NaN")
	}
	for _, metric := range metrics {
		switch metric {
		case Accuracy, LogLoss, AUC, SquaredHinge:
			if row := slices.IndexFunc(p.Y, func(y float64) bool { return !(y >= 0 && y < float64(width)) }); row >= 0 {
				return fmt.Errorf("%s needs a value for every class, and there are %d to a row where a target is %v", metric, width, p.Y[row])
			}
		case MSE, RMSE, MAE, R2, Deviance:
		default:
			return fmt.Errorf("there is no metric %q", metric)
		}
	}
	return nil
}

// auc leaves out the classes that no row has.
func (p Predictions) auc() float64 {
	if p.width() == 2 {
		return p.classAUC(1)
	}
	sum, classes := 0.0, 0.0
	for class := range p.width() {
		if auc := p.classAUC(class); !math.IsNaN(auc) {
			sum, classes = sum+auc, classes+1
		}
	}
	return sum / classes
}

// classAUC is the chance that a row of the class outranks a row of another, ties counting half.
func (p Predictions) classAUC(class int) float64 {
	type ranked struct{ score, in, out float64 }
	width, rows := p.width(), make([]ranked, len(p.Y))
	for row, y := range p.Y {
		rows[row] = ranked{score: p.Values[row*width+class], out: p.weight(row)}
		if int(y) == class {
			rows[row].in, rows[row].out = p.weight(row), 0
		}
	}
	slices.SortFunc(rows, func(a, b ranked) int { return cmp.Compare(a.score, b.score) })
	var all, tie ranked
	wins := 0.0
	for at, r := range rows {
		tie.in, tie.out = tie.in+r.in, tie.out+r.out
		if at+1 == len(rows) || rows[at+1].score != r.score {
			wins += tie.in * (all.out + tie.out/2)
			all, tie = ranked{in: all.in + tie.in, out: all.out + tie.out}, ranked{}
		}
	}
	return wins / (all.in * all.out)
}
