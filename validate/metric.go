package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Predictions are what a model said of some rows, beside the truth.
type Predictions struct {
	// Values has a number for each row, or each row's probability of every class.
	Values []float64
	// Logs may hold the logarithms of the Values, which may then be nil. A row of classes may be off by
	// a constant, as a softmax's scores are. They keep the digits that a probability loses near 0 and 1.
	Logs []float64
	// Y has the targets. Classes are numbered from 0.
	Y []float64
	// Weights say how much each row counts. Nil means all ones.
	Weights []float64
	// UnitDeviance is a row's [Deviance], given the logarithm of its predicted mean. Nil is Poisson's.
	UnitDeviance func(logMean, y float64) float64 `json:"-"`
	// Quantile is the one that the Values are of, for [Pinball]. Zero stands for the median.
	Quantile float64 `json:",omitempty"`
	// Threshold is the least probability at which the second of two classes is predicted. At zero the likelier one is.
	Threshold float64 `json:",omitempty"`
}

// A Metric is a way to score predictions.
type Metric string

// Metrics for classes, and then for numbers.
const (
	Accuracy Metric = "accuracy"
	LogLoss  Metric = "log_loss" // without Logs, a probability counts as at least 1e-300
	AUC      Metric = "auc"      // with many classes, the mean of each against the rest
	// SquaredHinge is for scores that are not probabilities: max(0, 1 − the true class's score)².
	SquaredHinge Metric = "squared_hinge"

	// These are for the second of two classes. The first two are NaN unless the rows have both.
	AveragePrecision Metric = "average_precision" // the mean, over its rows, of the precision down to each
	F1               Metric = "f1"                // the harmonic mean of precision and recall
	Brier            Metric = "brier"             // the mean squared error of its probability

	MSE      Metric = "mse"
	RMSE     Metric = "rmse"
	MAE      Metric = "mae"
	R2       Metric = "r2"
	Deviance Metric = "deviance" // per row; see [Predictions.UnitDeviance]
	Pinball  Metric = "pinball"  // q for each unit by which a prediction is too low, and 1 − q if too high; see [Predictions.Quantile]
)

// Metrics lists them all.
func Metrics() []Metric {
	return []Metric{Accuracy, LogLoss, AUC, SquaredHinge, AveragePrecision, F1, Brier, MSE, RMSE, MAE, R2, Deviance, Pinball}
}

var metricNames = map[Metric]string{
	LogLoss: "log loss", AUC: "AUC", SquaredHinge: "squared hinge",
	AveragePrecision: "average precision", F1: "F1", Brier: "Brier score",
	MSE: "mean squared error", RMSE: "root mean squared error", MAE: "mean absolute error",
	R2: "R²", Deviance: "mean deviance", Pinball: "pinball loss",
}

// Name is the metric in words.
func (m Metric) Name() string { return cmp.Or(metricNames[m], string(m)) }

// Loss returns the value if less is better, and otherwise how far it falls short of 1.
func (m Metric) Loss(value float64) float64 {
	if m == Accuracy || m == R2 || m.ComparesClasses() {
		return 1 - value
	}
	return value
}

// ComparesClasses reports whether the metric sets the rows of one class against those of another.
// It is then no mean over the rows, and does not exist unless they have two classes.
func (m Metric) ComparesClasses() bool { return m == AUC || m == AveragePrecision || m == F1 }

// Scores holds the values of some metrics. One that does not exist is NaN.
type Scores map[Metric]float64

// Score applies each of the metrics.
func (p Predictions) Score(metrics ...Metric) Scores {
	return p.ScoreContext(context.Background(), metrics...)
}

// ScoreContext is [Predictions.Score] within a fit, whose context may limit the threads.
func (p Predictions) ScoreContext(ctx context.Context, metrics ...Metric) Scores {
	const manyRows = 10_000
	values, squared := make([]float64, len(metrics)), slices.Index(metrics, MSE)
	second := sync.OnceValue(func() ranking { return p.rank(1, p.odds()) })
	each(ctx, len(metrics), len(p.Y) < manyRows, func(at int) {
		switch m, two := metrics[at], p.width() == 2; {
		case two && m == AUC:
			values[at] = second().auc()
		case two && m == AveragePrecision:
			values[at] = second().averagePrecision()
		case m != RMSE || squared < 0:
			values[at] = p.score(ctx, m)
		}
	})
	scores := Scores{}
	for at, m := range metrics {
		if scores[m] = values[at]; m == RMSE && squared >= 0 {
			scores[m] = math.Sqrt(values[squared])
		}
	}
	return scores
}

func (p Predictions) score(ctx context.Context, m Metric) float64 {
	switch m {
	case Accuracy:
		values, decide := p.decider()
		return p.mean(values, func(v []float64, y float64) float64 { return float64(kernel.Bit(decide(v) == int(y))) })
	case F1:
		return p.f1()
	case Brier:
		return p.brier()
	case LogLoss:
		return p.mean(p.logLosses(), func(v []float64, _ float64) float64 { return v[0] })
	case AUC:
		return p.auc(ctx)
	case SquaredHinge:
		return p.mean(p.ordered(), func(v []float64, y float64) float64 { return math.Pow(max(1-v[int(y)], 0), 2) })
	case MSE:
		return p.meanSquare(p.amounts())
	case RMSE:
		return math.Sqrt(p.score(ctx, MSE))
	case MAE:
		return p.meanMiss(p.amounts())
	case R2:
		_, variance := p.targetMoments()
		return explained(p.score(ctx, MSE), variance)
	case Pinball:
		q := cmp.Or(p.Quantile, 0.5)
		return p.mean(p.amounts(), func(v []float64, y float64) float64 { return max(q*(y-v[0]), (1-q)*(v[0]-y)) })
	case Deviance:
		return p.mean(p.logMeans(), func(v []float64, y float64) float64 { return p.unitDeviance(v[0], y) })
	default:
		return math.NaN()
	}
}

func (p Predictions) unitDeviance(logMean, y float64) float64 {
	switch {
	case p.UnitDeviance != nil:
		return p.UnitDeviance(logMean, y)
	case y == 0:
		return 2 * math.Exp(logMean)
	}
	excess := logMean - math.Log(y)
	return 2 * y * (math.Expm1(excess) - excess)
}

func (p Predictions) width() int { return len(p.ordered()) / max(len(p.Y), 1) }

// ordered returns numbers that put each row's classes in the order of their probabilities.
func (p Predictions) ordered() []float64 {
	if p.Logs != nil {
		return p.Logs
	}
	return p.Values
}

func (p Predictions) amounts() []float64 {
	if p.Values != nil {
		return p.Values
	}
	amounts := make([]float64, len(p.Logs))
	kernel.Exp(amounts, p.Logs)
	return amounts
}

// WithValues returns the predictions with their Values, which it works out if they have only Logs.
func (p Predictions) WithValues() Predictions {
	switch {
	case p.Values != nil || p.Logs == nil:
	case p.width() == 1:
		p.Values = p.amounts()
	default:
		p.Values = slices.Clone(p.Logs)
		kernel.Softmax(kernel.Wrap(len(p.Y), p.width(), p.Values), make([]float64, len(p.Y)))
	}
	return p
}

// tiny stands in for a prediction that has rounded to zero, if its logarithm is not given.
const tiny = 1e-300

func (p Predictions) logMeans() []float64 {
	if p.Logs != nil {
		return p.Logs
	}
	return lists.Map(p.Values, func(mean float64) float64 { return math.Log(max(mean, tiny)) })
}

// logLosses returns −ln p of each row's true class.
func (p Predictions) logLosses() []float64 {
	width, losses := p.width(), make([]float64, len(p.Y))
	if p.Logs == nil {
		for row, y := range p.Y {
			losses[row] = -math.Log(max(p.Values[row*width+int(y)], tiny))
		}
		return losses
	}
	const blockRows = 256 // so that no copy of all the rows is made
	var block []float64
	for first := 0; first < len(p.Y); first += blockRows {
		end := min(first+blockRows, len(p.Y))
		block = append(block[:0], p.Logs[first*width:end*width]...)
		kernel.Softmax(kernel.Wrap(end-first, width, block), losses[first:end])
	}
	for row, y := range p.Y {
		losses[row] -= p.Logs[row*width+int(y)]
	}
	return losses
}

func (p Predictions) weight(row int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[row]
}

// mean is the weighted mean of a function of each row's values and target.
func (p Predictions) mean(values []float64, of func(values []float64, y float64) float64) float64 {
	total := float64(len(p.Y))
	if p.Weights != nil {
		total = floats.Sum(p.Weights)
	}
	if !(total > 0) {
		return math.NaN()
	}
	// Measured from one of the values it is exact for equal ones, which R² relies on.
	width, first := len(values)/len(p.Y), max(slices.IndexFunc(p.Weights, func(weight float64) bool { return weight > 0 }), 0)
	origin, mean := of(values[first*width:][:width], p.Y[first]), 0.0
	for row, y := range p.Y {
		if weight := p.weight(row); weight > 0 {
			mean += weight / total * (of(values[row*width:][:width], y) - origin)
		}
	}
	return origin + mean
}

func (p Predictions) targetMoments() (mean, variance float64) {
	mean = p.mean(nil, func(_ []float64, y float64) float64 { return y })
	return mean, p.meanSquare(slices.Repeat([]float64{mean}, len(p.Y)))
}

// meanSquare is the mean squared error of each row's first value. A path needs it and [Predictions.meanMiss] for
// every row under every penalty, and without weights a bare loop spares the calls of [Predictions.mean].
func (p Predictions) meanSquare(values []float64) (sum float64) {
	if p.Weights != nil || len(values) != len(p.Y) {
		return p.mean(values, func(v []float64, y float64) float64 { return (v[0] - y) * (v[0] - y) })
	}
	for row, y := range p.Y {
		sum += (values[row] - y) * (values[row] - y)
	}
	return sum / float64(len(p.Y))
}

func (p Predictions) meanMiss(values []float64) float64 {
	if p.Weights != nil || len(values) != len(p.Y) {
		return p.mean(values, func(v []float64, y float64) float64 { return math.Abs(v[0] - y) })
	}
	return floats.Distance(values, p.Y, 1) / float64(len(p.Y))
}

// explained is R².
func explained(mse, variance float64) float64 {
	if variance == 0 {
		return math.NaN()
	}
	return 1 - mse/variance
}

// Confusion returns the weight of the rows of each true class, by their predicted class.
func (p Predictions) Confusion() [][]float64 {
	width := p.width()
	counts := make([][]float64, width)
	for class := range counts {
		counts[class] = make([]float64, width)
	}
	for row, class := range p.Predicted() {
		counts[int(p.Y[row])][class] += p.weight(row)
	}
	return counts
}

func likeliest(values []float64) int {
	if len(values) == 2 { // with no branch, since no processor could predict it
		return int(kernel.Bit(values[1] > values[0]))
	}
	return slices.Index(values, slices.Max(values))
}

// check refuses predictions that the metrics cannot score.
func (p Predictions) check(metrics []Metric) error {
	rows, width := len(p.Y), p.width()
	switch {
	case len(p.ordered()) != rows*width || rows > 0 && width == 0 || p.Weights != nil && len(p.Weights) != rows:
		return fmt.Errorf("there are %d targets, with %d predicted values and %d weights", rows, len(p.ordered()), len(p.Weights))
	case p.Values != nil && len(p.Values) != rows*width:
		return fmt.Errorf("there are %d predicted values and %d logarithms", len(p.Values), len(p.Logs))
	case slices.ContainsFunc(p.Weights, func(weight float64) bool { return !(weight >= 0) }):
		return errors.New("a weight is negative or NaN")
	}
	for _, metric := range metrics {
		switch metric {
		case Accuracy, LogLoss, AUC, SquaredHinge, AveragePrecision, F1, Brier:
			if row := slices.IndexFunc(p.Y, func(y float64) bool { return !(y >= 0 && y < float64(width)) }); row >= 0 {
				return fmt.Errorf("%s needs a value for every class, and there are %d to a row where a target is %v", metric, width, p.Y[row])
			}
		case MSE, RMSE, MAE, R2, Deviance, Pinball:
		default:
			return fmt.Errorf("there is no metric %q", metric)
		}
	}
	return nil
}
