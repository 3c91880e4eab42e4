package family

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
)

// A DualStep is one step of dual descent. It replaces a row's slope a by the one
// that agrees with the score it leads to, a′ = ℓ′(z − τ·(a′ − a)), and z by that score.
// That is the proximal operator of τ·ℓ, at z + τ·a.
type DualStep func(row int, z, slope []float64, tau float64)

// A differentiable is a loss with one output. Its slope and curvature are not weighted.
type differentiable interface {
	derivatives(row int, z float64) (slope, curvature float64)
}

// proxTolerance is the share of a row's first error that may remain. The next epoch comes back to it.
const proxTolerance = 1e-2

func scalarStep(l differentiable, smooth bool) DualStep {
	return func(row int, z, slope []float64, tau float64) {
		z[0], slope[0] = scalarProx(l, row, z[0], slope[0], tau, smooth)
	}
}

// scalarProx solves z′ + τ·ℓ′(z′) = z + τ·a by Newton's method, inside a bracket.
func scalarProx(l differentiable, row int, z, a, tau float64, smooth bool) (score, slope float64) {
	goal := z + tau*a
	slope, curvature := l.derivatives(row, z)
	miss := tau * (slope - a)
	// Over a short step a smooth slope is as good as straight, which spares an exponential.
	if step := -miss / (1 + tau*curvature); smooth && math.Abs(step) < 2*proxTolerance {
		return z + step, slope + curvature*step
	}
	low, high := min(z, z-miss), max(z, z-miss)
	allowed := proxTolerance * min(math.Abs(miss)/(1+tau*curvature), 1)
	for tries, stretch := 0, 1.0; math.Abs(miss) > allowed; tries++ {
		if tries == 200 { // the miss is rounding error
			return z, a
		}
		if z -= stretch * miss / (1 + tau*curvature); !(z > low && z < high) && tries > 0 {
			z = (low + high) / 2
		}
		before := miss
		slope, curvature = l.derivatives(row, z)
		if miss = z + tau*slope - goal; miss > 0 {
			high = z
		} else {
			low = z
		}
		// Down an exponential, Newton's steps are all of length one.
		if stretch *= 2; miss/before < 0.01 || tries == 0 {
			stretch = 1
		}
	}
	return z, slope
}

// A softmaxProx solves z′ + τ·p(z′) = goal, the minimum of τ·logΣexp(z′) + ½‖z′ − goal‖².
type softmaxProx struct {
	y                       []float64
	goal, prob, step, trial []float64
}

// solve is Newton's method with backtracking.
func (s *softmaxProx) solve(row int, z, slope []float64, tau float64) {
	class := int(s.y[row])
	for k := range z {
		s.goal[k] = z[k] + tau*slope[k]
	}
	s.goal[class] += tau
	value, allowed := s.at(z, tau), 0.0
	for tries := range 50 {
		gain, miss := s.newtonStep(z, tau)
		if tries == 0 {
			length := kernel.Dot(s.step, s.step)
			if allowed = proxTolerance * proxTolerance * min(length, 1); length > 9 {
				s.level(z, tau)
				value = s.at(z, tau)
				continue
			}
		}
		if !(miss > allowed) {
			break
		}
		for length, before := 1.0, value; length > 1e-9; length /= 2 {
			for k := range z {
				s.trial[k] = z[k] - length*s.step[k]
			}
			// A short step is safe, and its gain may be lost in rounding.
			if value = s.at(s.trial, tau); value <= before-1e-4*length*gain || length*length*gain < 1e-2 {
				break
			}
		}
		copy(z, s.trial)
	}
	copy(slope, s.prob)
	slope[class]--
}

// level sets z to the answer for a very large τ, where Newton's method would
// be slow: the goals, cut off at the height that takes τ off their sum.
func (s *softmaxProx) level(z []float64, tau float64) {
	height := math.Inf(-1)
	for range z {
		sum, above := 0.0, 0.0
		for _, goal := range s.goal {
			if goal > height {
				sum, above = sum+goal, above+1
			}
		}
		next := (sum - tau) / above
		if !(next > height) {
			break
		}
		height = next
	}
	for k, goal := range s.goal {
		z[k] = min(goal, height)
	}
}

// at sets the probabilities and returns the function to minimise.
func (s *softmaxProx) at(z []float64, tau float64) float64 {
	goal, prob := s.goal[:len(z)], s.prob[:len(z)]
	distance, largest := 0.0, math.Inf(-1)
	for k, score := range z {
		if distance += (score - goal[k]) * (score - goal[k]); score > largest {
			largest = score
		}
	}
	for k, score := range z {
		prob[k] = score - largest
	}
	kernel.Exp(prob, prob)
	sum := floats.Sum(prob)
	kernel.Scale(1/sum, prob)
	return tau*(largest+math.Log(sum)) + distance/2
}

// newtonStep solves with I + τ·(diag p − ppᵀ) by the Sherman-Morrison formula.
// It returns the step's product with the gradient, and the gradient's squared length.
func (s *softmaxProx) newtonStep(z []float64, tau float64) (gain, miss float64) {
	goal, prob, step, damped := s.goal[:len(z)], s.prob[:len(z)], s.step[:len(z)], s.trial[:len(z)]
	var overlap, total float64
	for k, p := range prob {
		gradient, inverse := z[k]+tau*p-goal[k], 1/(1+tau*p)
		own, share := gradient*inverse, p*inverse
		step[k], damped[k] = own, share
		overlap, total = overlap+share*gradient, total+share
		gain, miss = gain+gradient*own, miss+gradient*gradient
	}
	multiple := tau * overlap / total
	kernel.Axpy(multiple, damped, step)
	return gain + multiple*overlap, miss
}
