package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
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

// open leaves the error of a bad parameter in the evaluator, so the method takes no step.
func (s Sampling) open(r *Run) *sampler {
	if !(s.Share >= 0 && s.Share <= 1) || s.CGSteps < 0 {
		r.f.fail(fmt.Errorf("the sample's share (%g) must be between 0 and 1, and the CG steps (%d) not negative",
			s.Share, s.CGSteps))
	}
	return &sampler{Sampling: s, run: r, order: lists.UpTo(r.Terms()), growth: 1}
}

// atSample evaluates at x so many of the terms, drawn without replacement.
func (s *sampler) atSample(size int, x []float64) *Point {
	for i := range size {
		j := i + s.run.Rand().IntN(len(s.order)-i)
		s.order[i], s.order[j] = s.order[j], s.order[i]
	}
	terms := slices.Clone(s.order[:size])
	slices.Sort(terms)
	return s.run.f.atSample(terms, x)
}

// subsample returns a point of so many terms again on a sample of the given size, unless that is no smaller.
func (s *sampler) subsample(at *Point, size, terms int) *Point {
	if size >= terms {
		return at
	}
	return s.atSample(size, at.X)
}

// size returns the number of terms for the Hessian when the gradient has so many.
func (s *sampler) size(terms int) int {
	wanted := cmp.Or(s.Share*float64(terms), s.growth*max(0.05*float64(terms), 1000))
	return int(min(math.Ceil(wanted), float64(terms)))
}

// solve approximates H⁻¹b at a point whose gradient has so many terms.
func (s *sampler) solve(at *Point, terms int, b []float64, precondition linearMap) Solution {
	f, size := s.run.f, s.size(terms)
	at = s.subsample(at, size, terms)
	solver := CG{Precondition: precondition, MaxIterations: cmp.Or(s.CGSteps, 10), Tol: 1e-4}
	if s.VarianceStop && at.HessianVariance != nil && size < len(s.order) && f.err == nil {
		// The test is ‖r‖² ≤ γ‖d‖², where γ is the expected squared error of
		// the sample's product with a unit vector, measured along CG's first direction.
		p := slices.Clone(b)
		if precondition != nil {
			precondition(p, b)
		}
		kernel.Scale(1/orOne(norm(p)), p)
		variance, err := at.HessianVariance(p)
		f.fail(err)
		solver.Stop = func(d, r []float64) bool { return norm(r) <= math.Sqrt(variance/float64(size))*norm(d) }
	}
	return f.solve(solver, f.hessian(at), b)
}

// newtonStep searches along the step that a sample's Hessian gives.
func (s *sampler) newtonStep(at *Point, terms int, precondition linearMap) *Point {
	step := s.solve(at, terms, scaled(-1, at.Grad), precondition)
	next := newtonSearch(s.run, at, step.X, step.Concave == nil)
	s.adapt(at, next, step.X)
	return next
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
func (m SubsampledNewton) Minimize(r *Run, at *Point) error { return m.open(r).iterate(at) }

func (s *sampler) iterate(at *Point) error {
	return iteratePreconditioned(s.run, at, func(at *Point, precondition linearMap) *Point {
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
	memory, s := newHistory(r, cmp.Or(m.Memory, 5)), m.open(r)
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		d := memory.twoLoop(at.Grad, func(q []float64) { copy(q, s.solve(at, r.Terms(), q, precondition).X) })
		if !(allFinite(d) && kernel.Dot(at.Grad, d) < 0) {
			d = r.scales.steepestStep(at)
		}
		next := wolfe(r.f, at, d, looseSearch)
		s.adapt(at, next, d)
		memory.update(at, next, nil)
		return next
	})
}
