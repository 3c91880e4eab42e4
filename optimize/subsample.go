package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Sampling says how to take curvature from a fresh sample of the terms in each
// iteration. In a problem with no [Problem.Sample] the whole function is the only term.
type Sampling struct {
	// Share is the Hessian's share of the gradient's terms. By default it is 5%,
	// or 1,000 terms if that is more, and doubles whenever a step proves too long.
	Share float64
	// CGSteps is the most products for one step. It defaults to 10.
	CGSteps int
	// VarianceStop also ends CG once its residual is within the sampled
	// Hessian's own error, if the Point has a HessianVariance.
	VarianceStop bool
}

// A sampler draws terms, and solves with their Hessian.
type sampler struct {
	Sampling
	run   *Run
	order []int
	boost float64 // on the default size
}

func (s Sampling) open(r *Run) (*sampler, error) {
	if !(s.Share >= 0 && s.Share <= 1) || s.CGSteps < 0 {
		return nil, fmt.Errorf("the sample's share (%g) must be between 0 and 1, and the CG steps (%d) not negative", s.Share, s.CGSteps)
	}
	return &sampler{Sampling: s, run: r, order: upTo(r.Terms()), boost: 1}, nil
}

// draw returns so many of the terms, without replacement and in order.
func (s *sampler) draw(size int) []int {
	for i := range size {
		j := i + s.run.Rand().IntN(len(s.order)-i)
		s.order[i], s.order[j] = s.order[j], s.order[i]
	}
	terms := slices.Clone(s.order[:size])
	slices.Sort(terms)
	return terms
}

// size returns the number of terms for the Hessian when the gradient has so many.
func (s *sampler) size(terms int) int {
	wanted := cmp.Or(s.Share*float64(terms), s.boost*max(0.05*float64(terms), 1000))
	return int(min(math.Ceil(wanted), float64(terms)))
}

// solve approximates H⁻¹b at a point whose gradient has so many terms.
func (s *sampler) solve(at *Point, terms int, b []float64, precondition func(dst, v []float64)) (_ Solution, err error) {
	size := s.size(terms)
	if size < terms {
		if at, err = s.run.AtSample(s.draw(size), at.X); err != nil {
			return Solution{}, err
		}
	}
	solver := CG{Precondition: precondition, MaxIterations: cmp.Or(s.CGSteps, 10), Tol: 1e-4}
	if s.VarianceStop && at.HessianVariance != nil && size < len(s.order) {
		if solver.Stop, err = withinSamplingError(at, size, b, precondition); err != nil {
			return Solution{}, err
		}
	}
	return solver.Solve(s.run.Hessian(at), b)
}

// withinSamplingError returns the test ‖r‖² ≤ γ‖d‖², where γ is the expected
// squared error of the sample's product with a unit vector, measured along CG's first direction.
func withinSamplingError(sample *Point, size int, b []float64, precondition func(dst, v []float64)) (func(d, r []float64) bool, error) {
	p := slices.Clone(b)
	if precondition != nil {
		precondition(p, b)
	}
	kernel.Scale(1/orOne(norm(p)), p)
	variance, err := sample.HessianVariance(p)
	relative := math.Sqrt(variance / float64(size))
	return func(d, r []float64) bool { return norm(r) <= relative*norm(d) }, err
}

// newtonStep searches along the step that a sample's Hessian gives.
func (s *sampler) newtonStep(at *Point, terms int, precondition func(dst, v []float64)) (*Point, error) {
	step, err := s.solve(at, terms, scaled(-1, at.Grad), precondition)
	if err != nil {
		return nil, err
	}
	next, err := s.run.newtonSearch(at, step.X, step.Concave == nil)
	if err == nil {
		s.review(at, next, step.X)
	}
	return next, err
}

// review enlarges the sample if the search took less than step d, the sign that it lacked some curvature.
func (s *sampler) review(from, to *Point, d []float64) {
	if maxAbs(difference(to.X, from.X)) < 0.9*maxAbs(d) {
		s.boost = min(2*s.boost, 20)
	}
}

// SubsampledNewton is Newton-CG with the gradient of all the terms and the
// Hessian of a few (Byrd, Chin, Neveitt and Nocedal, 2011). Ten products with
// 5% of the terms cost half a pass. On a strictly convex function it converges
// for any sample size and any number of CG steps.
type SubsampledNewton struct{ Sampling }

// Minimize implements [Method].
func (m SubsampledNewton) Minimize(r *Run, at *Point) error {
	s, err := m.open(r)
	if err != nil {
		return err
	}
	return s.iterate(at)
}

func (s *sampler) iterate(at *Point) error {
	var upkeep preconditioning
	r := s.run
	for r.Continue(at) {
		precondition, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		if at, err = s.newtonStep(at, r.Terms(), precondition); err != nil {
			return err
		}
	}
	return nil
}
