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
	run    *Run
	order  []int
	growth float64 // the factor on the default size
}

func (s Sampling) open(r *Run) (*sampler, error) {
	if !(s.Share >= 0 && s.Share <= 1) || s.CGSteps < 0 {
		return nil, fmt.Errorf("the sample's share (%g) must be between 0 and 1, and the CG steps (%d) not negative",
			s.Share, s.CGSteps)
	}
	return &sampler{Sampling: s, run: r, order: upTo(r.Terms()), growth: 1}, nil
}

// atSample evaluates at x so many of the terms, drawn without replacement.
func (s *sampler) atSample(size int, x []float64) (*Point, error) {
	for i := range size {
		j := i + s.run.Rand().IntN(len(s.order)-i)
		s.order[i], s.order[j] = s.order[j], s.order[i]
	}
	terms := slices.Clone(s.order[:size])
	slices.Sort(terms)
	return s.run.AtSample(terms, x)
}

// subsample returns a point of so many terms again on a sample of the given size, unless that is no smaller.
func (s *sampler) subsample(at *Point, size, terms int) (*Point, error) {
	if size >= terms {
		return at, nil
	}
	return s.atSample(size, at.X)
}

// size returns the number of terms for the Hessian when the gradient has so many.
func (s *sampler) size(terms int) int {
	wanted := cmp.Or(s.Share*float64(terms), s.growth*max(0.05*float64(terms), 1000))
	return int(min(math.Ceil(wanted), float64(terms)))
}

// solve approximates H⁻¹b at a point whose gradient has so many terms.
func (s *sampler) solve(at *Point, terms int, b []float64, precondition linearMap) (_ Solution, err error) {
	size := s.size(terms)
	if at, err = s.subsample(at, size, terms); err != nil {
		return Solution{}, err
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
func withinSamplingError(sample *Point, size int, b []float64, precondition linearMap) (func(d, r []float64) bool, error) {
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
func (s *sampler) newtonStep(at *Point, terms int, precondition linearMap) (*Point, error) {
	step, err := s.solve(at, terms, scaled(-1, at.Grad), precondition)
	if err != nil {
		return nil, err
	}
	next, err := newtonSearch(s.run, at, step.X, step.Concave == nil)
	if err == nil {
		s.adapt(at, next, step.X)
	}
	return next, err
}

// adapt enlarges the sample if the search took less than step d, the sign that it lacked some curvature.
func (s *sampler) adapt(from, to *Point, d []float64) {
	if maxAbs(difference(to.X, from.X)) < 0.9*maxAbs(d) {
		s.growth = min(2*s.growth, 20)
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
	return iteratePreconditioned(s.run, at, func(at *Point, precondition linearMap) (*Point, error) {
		return s.newtonStep(at, s.run.Terms(), precondition)
	})
}

// SubsampledLBFGS is L-BFGS whose initial matrix is a few CG steps on the Hessian
// of a sample (Byrd, Chin, Neveitt and Nocedal, 2011). The remembered steps are
// of all the terms, so they correct the sample's errors.
type SubsampledLBFGS struct {
	Sampling
	// Memory is the number of steps remembered. It defaults to 5.
	Memory int
}

// Minimize implements [Method].
func (m SubsampledLBFGS) Minimize(r *Run, at *Point) error {
	memory, badMemory := newHistory(cmp.Or(m.Memory, 5))
	s, badSampling := m.open(r)
	if err := cmp.Or(badMemory, badSampling); err != nil {
		return err
	}
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) (_ *Point, err error) {
		d := memory.twoLoop(at.Grad, func(q []float64) {
			var solved Solution
			solved, err = s.solve(at, r.Terms(), q, precondition)
			copy(q, solved.X)
		})
		if err != nil {
			return nil, err
		}
		if !(allFinite(d) && kernel.Dot(at.Grad, d) < 0) {
			d = r.scales.steepestStep(at)
		}
		next, moved, err := wolfe(r.f, at, d, looseSearch)
		if err != nil {
			return nil, err
		}
		s.adapt(at, next, d)
		if moved {
			memory.push(at, next, nil)
		} else {
			memory.reset()
		}
		return next, nil
	})
}
