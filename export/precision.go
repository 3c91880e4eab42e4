package export

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
)

const (
	unitRoundoff = 0x1p-24 // of float32
	// Values and weights between these are far from float32's underflow and overflow.
	tiny, huge = 1e-25, 1e25
	// tolerance is the rounding allowed in a score. In a logit it moves a probability by 1e-4.
	tolerance = 4e-4
)

// A roundedValue is the typical size of a value in the model, and the rounding error that float32 leaves in it.
type roundedValue struct{ size, roundoff float64 }

// fitsFloat32 estimates whether float32 keeps a model's predictions on rows like
// those of its training. A timestamp is the usual reason why not; large
// coefficients that cancel are another.
func (p *predictor) fitsFloat32() bool {
	if p.Network() == nil && !p.imputes() && len(p.numbers) > 0 && floats.Norm(p.bias, 1) == 0 {
		return false // with no intercept and nothing to impute, the model has no record of the features' means
	}
	if len(p.formulas) > 0 || slices.ContainsFunc(p.axes, jumpsInFloat32) {
		return false // a formula may magnify rounding by any amount
	}
	allowed := tolerance
	if family.Of(p.Family()).Link == family.Identity {
		if p.Offset() != "" {
			return false // nothing is known of its size, which the prediction takes on
		}
		residual := math.Sqrt(2 * p.Training().Objective) // or about its size
		if family.Of(p.Family()).Quantile != 0 {
			residual = 2 * p.Training().Objective
		}
		allowed *= residual
		if len(p.later) > 0 {
			// A network's objective is in units of the target's spread, and its last layer holds that factor.
			allowed *= floats.Norm(p.later[len(p.later)-1].Weights[0], 2)
		}
	}
	values := p.roundedSums()
	for _, layer := range p.later { // no activation has a slope above 1
		inputs := values
		values = lists.Map(layer.Bias, rounded)
		for k, weights := range layer.Weights {
			for j, w := range weights {
				values[k].add(w, inputs[j])
			}
		}
	}
	if p.reconstructs() { // the scaled numbers enter the error as they are
		for _, n := range p.numbers {
			var scaled roundedValue
			scaled.add(p.Network().Scale[n.feature], rounded(n.size))
			values = append(values, scaled)
		}
	}
	return !slices.ContainsFunc(values, func(s roundedValue) bool { return !(s.roundoff <= allowed) })
}

// roundedSums returns those of the first layer.
func (p *predictor) roundedSums() []roundedValue {
	values := lists.Map(p.bias, rounded)
	for _, n := range p.numbers {
		for k, w := range n.weights {
			values[k].add(w, rounded(n.size))
		}
	}
	for _, c := range p.categories {
		for k := range values {
			values[k].add(slices.Max(lists.Map(c.levels, func(l level) float64 { return math.Abs(l.weights[k]) })), rounded(1))
		}
	}
	for _, t := range p.terms {
		for k := range values {
			values[k].add(1, p.roundedEffect(t, k))
		}
	}
	return values
}

// jumpsInFloat32 reports whether rounding could take a cell to quite another slot: the last minute of a day to
// the next day, or a code to its neighbour.
func jumpsInFloat32(a axis) bool {
	points := lists.Map(slices.Concat(a.Knots, a.Values), func(v float64) float32 { return float32(v) })
	slices.Sort(points)
	return a.Cycle != "" || len(slices.Compact(points)) < len(a.Knots)+len(a.Values) ||
		slices.ContainsFunc(a.Values, func(code float64) bool { return math.Abs(code)*unitRoundoff >= 1 })
}

// roundedEffect returns a term's largest effect on output k, with the error that its steepest step makes of a rounded cell.
func (p *predictor) roundedEffect(t term, k int) roundedValue {
	effects := columnOf(t.effects, k)
	worst := rounded(floats.Norm(effects, math.Inf(1)))
	for d, at := range t.axes {
		a, stride := p.axes[at], p.stride(t, d)
		for row, effect := range effects {
			if slot := row / stride % a.slots(); slot+1 < len(a.Knots) {
				low, high := a.Knots[slot], a.Knots[slot+1]
				slope := math.Abs(effects[row+stride]-effect) / (high - low)
				worst.roundoff = max(worst.roundoff, slope*rounded(max(-low, high)).roundoff)
			}
		}
	}
	return worst
}

func rounded(value float64) roundedValue {
	value = math.Abs(value)
	if value > huge {
		return roundedValue{value, math.Inf(1)}
	}
	return roundedValue{value, unitRoundoff * max(value, tiny)}
}

// add adds a multiple of another value, whose errors are independent.
func (s *roundedValue) add(weight float64, other roundedValue) {
	s.size = math.Hypot(s.size, weight*other.size)
	s.roundoff = math.Hypot(s.roundoff, math.Hypot(weight*other.roundoff, rounded(weight).roundoff*other.size))
}
