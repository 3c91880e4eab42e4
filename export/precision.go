package export

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/family"
)

const (
	roundoff = 0x1p-24 // of float32
	// Values and weights between these are far from float32's underflow and overflow.
	tiny, huge = 1e-25, 1e25
	// tolerance is the rounding allowed in a score. In a logit it moves a probability by 1e-4.
	tolerance = 4e-4
)

// A signal is a value on its way through the model: its typical size, and the error that float32 leaves in it.
type signal struct{ size, noise float64 }

// fitsFloat32 estimates whether float32 keeps a model's predictions on rows like
// those of its training. A timestamp is the usual reason why not; large
// coefficients that cancel are another.
func (p *predictor) fitsFloat32() bool {
	if p.Network() == nil && !p.imputes() && len(p.numbers) > 0 && floats.Norm(p.bias, 1) == 0 {
		return false // with no intercept and nothing to impute, the model has no record of the features' means
	}
	allowed := tolerance
	if family.Of(p.Family()).Link == family.Identity {
		if p.Offset() != "" {
			return false // nothing is known of its size, which the prediction takes on
		}
		allowed *= math.Sqrt(2 * p.Training().Objective) // about the size of a residual
		if len(p.later) > 0 {                            // a network's objective is in units of the target's spread, which its last layer carries
			allowed *= floats.Norm(p.later[len(p.later)-1].Weights[0], 2)
		}
	}
	signals := each(p.bias, constant)
	for _, n := range p.numbers {
		for k, w := range n.weights {
			signals[k].add(w, constant(n.size))
		}
	}
	for _, c := range p.categories {
		for k := range signals {
			signals[k].add(slices.Max(each(c.levels, func(l level) float64 { return math.Abs(l.weights[k]) })), constant(1))
		}
	}
	for _, layer := range p.later { // no activation has a slope above 1
		inputs := signals
		signals = each(layer.Bias, constant)
		for k, weights := range layer.Weights {
			for j, w := range weights {
				signals[k].add(w, inputs[j])
			}
		}
	}
	if p.reconstructs() { // the scaled numbers enter the error as they are
		for _, n := range p.numbers {
			var scaled signal
			scaled.add(p.Network().Scale[n.feature], constant(n.size))
			signals = append(signals, scaled)
		}
	}
	return !slices.ContainsFunc(signals, func(s signal) bool { return !(s.noise <= allowed) })
}

func constant(value float64) signal {
	if value = math.Abs(value); value > huge {
		return signal{value, math.Inf(1)}
	}
	return signal{value, roundoff * max(value, tiny)}
}

// add adds a multiple of another signal, whose errors are independent.
func (s *signal) add(weight float64, other signal) {
	s.size = math.Hypot(s.size, weight*other.size)
	s.noise = math.Hypot(s.noise, math.Hypot(weight*other.noise, constant(weight).noise*other.size))
}
