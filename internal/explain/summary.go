package explain

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// A Summary is what the training rows showed of one effect. Its JSON is part of the model file.
type Summary struct {
	Name       string    `json:"name"`
	Importance float64   `json:"importance"`
	Mean       []float64 `json:"mean"` // for each output, before centring
	// Points are where to draw a number that has no curve.
	Points []float64 `json:"points,omitempty"`
	// Shares are those of a column's places. A cycle's or a pair's are in its term.
	Shares []float64 `json:"shares,omitempty"`
}

// SampleRows is enough for [Model.Measure] to get an importance right to a few percent.
const SampleRows = 5000

// Measure summarises the effects on some training rows, whose weights may be nil.
func (m *Model) Measure(x matrix.Matrix, weights []float64) []Summary {
	rows, _ := x.Dims()
	if weights = slices.Clone(weights); weights == nil {
		weights = slices.Repeat([]float64{1}, rows)
	}
	kernel.Scale(1/floats.Max(weights), weights) // so that their sum cannot overflow
	kernel.Scale(1/floats.Sum(weights), weights)

	m.placePoints(x)
	axes := make([]additive.Axis, len(m.parts))
	for at, p := range m.parts {
		if p.Shares = nil; p.hasOwnAxis() {
			axes[at] = m.axisOf(p)
			p.Shares = make([]float64, axes[at].Slots())
		}
	}
	s, outputs := m.newSplitter(m.parts), len(m.Lines.Intercept)
	mean, squares, seen := make([]float64, len(s.effects)), make([]float64, len(s.effects)), 0.0
	for i, weight := range weights {
		seen += weight
		for at, value := range s.split(x, i) { // Welford's update
			if step := value - mean[at]; weight > 0 {
				mean[at] += step * weight / seen
				squares[at] += weight * step * (value - mean[at])
			}
		}
		for at, p := range m.parts {
			if len(p.Shares) > 0 {
				axes[at].Spread(p.Shares, s.row, weight)
			}
		}
	}
	summaries := make([]Summary, len(m.parts))
	for at, p := range m.parts {
		p.Mean, p.Shares = mean[at*outputs:][:outputs], lists.Map(p.Shares, toFourDigits)
		p.Importance = rootMean(squares[at*outputs:][:outputs])
		summaries[at] = p.Summary
	}
	return summaries
}

// rootMean stays finite, so that the model can be saved.
func rootMean(variances []float64) float64 {
	if root := math.Sqrt(max(stat.Mean(variances, nil), 0)); !kernel.NotFinite(root) {
		return root
	}
	return math.MaxFloat64
}

func toFourDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 3, 64), 64)
	return rounded
}

// placePoints gives some quantiles to each number that has no knots.
func (m *Model) placePoints(x matrix.Matrix) {
	const steps = 16
	rows, features := x.Dims()
	cells := make([][]float64, features)
	straight := lists.Filter(m.parts, func(p *part) bool { return p.isNumber() && p.pointsOfTerms() == nil })
	for _, p := range straight {
		cells[p.first] = make([]float64, rows)
	}
	for i := range rows {
		x.Row(i, func(j int, value float64) {
			if cells[j] != nil {
				cells[j][i] = value
			}
		})
	}
	for _, p := range straight {
		sorted := slices.DeleteFunc(cells[p.first], func(cell float64) bool { return m.limit(p.first, cell) != cell })
		slices.Sort(sorted)
		if p.Points = slices.Compact(slices.Clone(sorted)); len(p.Points) > steps {
			quantile := func(step int) float64 { return sorted[step*(len(sorted)-1)/steps] }
			p.Points = slices.Compact(lists.Map(lists.UpTo(steps+1), quantile))
		}
	}
}

// Restore takes the summaries that [Model.Measure] gave.
func (m *Model) Restore(summaries []Summary) error {
	if len(summaries) != len(m.parts) {
		return fmt.Errorf("it has %d effects and describes %d", len(m.parts), len(summaries))
	}
	for at, p := range m.parts {
		p.Summary = summaries[at]
		places := 0
		if p.hasOwnAxis() {
			axis := m.axisOf(p)
			places = axis.Slots()
		}
		if len(p.Mean) != len(m.Lines.Intercept) || len(p.Shares) != places || p.Importance < 0 || !slices.IsSorted(p.Points) {
			return fmt.Errorf("the description of effect %q does not fit its coefficients", p.Name)
		}
	}
	return nil
}

// estimate summarises a part without the rows. That is exact for a model that has only lines and keeps its
// features' means, but it takes words, and terms, to be uncorrelated.
func (m *Model) estimate(p *part) {
	lines := m.Lines
	means := lines.Fill
	if means == nil {
		means = lines.Center
	}
	p.Mean = make([]float64, len(lines.Coef))
	variances := make([]float64, len(lines.Coef))
	for k, coef := range lines.Coef {
		earlier := 0.0
		for j := p.first; j < p.end; j++ {
			spread, mean := coef[j]*m.deviation[j], coef[j]*means[j]
			p.Mean[k] += coef[j] * (means[j] - lines.Center[j])
			variances[k] += spread * spread
			if p.kind == effect.Levels || p.kind == effect.Formula { // no two of their features are in one row
				variances[k], earlier = variances[k]-2*mean*earlier, earlier+mean
			}
		}
		for _, t := range p.terms {
			mean, variance := moments(t.Coef[k], t.Shares)
			p.Mean[k], variances[k] = p.Mean[k]+mean, variances[k]+variance
		}
	}
	p.Importance = rootMean(variances)
	if !p.hasOwnAxis() {
		return
	}
	switch c, mean, reach := p.columns[0], means[p.first], 2*m.deviation[p.first]; {
	case !p.isNumber():
		if p.Shares = slices.Clone(means[p.first:p.end]); c.Reference {
			p.Shares = slices.Insert(p.Shares, 0, max(1-floats.Sum(p.Shares), 0))
		}
	case c.Binary:
		p.Points = []float64{0, 1}
	default:
		p.Points = slices.Compact([]float64{mean - reach, mean + reach})
	}
}

// moments returns the mean and the variance of values that have these shares of the rows. The other rows have zero.
func moments(values, shares []float64) (mean, variance float64) {
	mean = kernel.Dot(values, shares)
	variance = max(1-floats.Sum(shares), 0) * mean * mean
	for at, value := range values {
		variance += shares[at] * (value - mean) * (value - mean)
	}
	return mean, variance
}
