// Package diagnose explains what makes a function easy or hard to minimise:
// whether its derivatives are right, whether it is convex, and how it is conditioned.
package diagnose

import (
	"context"
	"errors"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

// Options say what is known beforehand. The zero value gives the defaults.
type Options struct {
	// Proof is the caller's reason, if it has one, why the function is convex.
	Proof string
	// Flat is a direction along which the function is constant by design, as
	// when all of softmax's intercepts rise together. The eigenvalues leave it out.
	Flat []float64
	Seed uint64
}

// A Report is the diagnosis of a function around one point.
type Report struct {
	// Gradient and Hessian compare the derivatives with central differences.
	Gradient, Hessian optimize.Check
	Convexity         Convexity
	Conditioning      Conditioning
}

// Problem diagnoses the smooth part of a problem at x, within its bounds.
func Problem(ctx context.Context, p optimize.Problem, x []float64, o Options) (r Report, err error) {
	if r.Conditioning, err = Condition(ctx, p, x, o); err != nil {
		return r, err
	}
	if r.Gradient, err = optimize.CheckGradient(ctx, p, x, o.Seed); err != nil {
		return r, err
	}
	if r.Hessian, err = optimize.CheckHessian(ctx, p, x, o.Seed); err != nil {
		return r, err
	}
	if o.Proof != "" {
		r.Convexity = Convexity{Verdict: Proved, Reason: o.Proof}
		return r, nil
	}
	r.Convexity, err = refute(ctx, p, x, r.Conditioning, o.Seed)
	return r, err
}

// Formula is like [Problem], and also tries to prove the formula convex
// between lower and upper, each of which may be nil.
func Formula(ctx context.Context, f *formula.Formula, x, lower, upper []float64, o Options) (Report, error) {
	if len(x) != len(f.Variables) {
		return Report{}, errors.New("the point must have a value for each of the formula's variables")
	}
	p := f.Problem()
	p.Lower, p.Upper = lower, upper
	at, err := evaluate(ctx, p, x)
	if err != nil {
		return Report{}, err
	}
	switch shape := (box{lower, upper}).shapeOf(f.Root); {
	case shape.convex:
		o.Proof = "the rules for sums, multiples and compositions of convex functions apply wherever it is defined"
	case shape.degree <= 2 && positiveDefinite(at):
		o.Proof = "it is a quadratic whose Hessian is positive definite"
	}
	return Problem(ctx, p, x, o)
}

// evaluate takes −Inf for a value that is not finite, where a run would take it for its end.
func evaluate(ctx context.Context, p optimize.Problem, x []float64) (*optimize.Point, error) {
	at, err := optimize.Evaluate(ctx, p, x)
	if errors.Is(err, optimize.ErrNotConverged) {
		return nil, errors.New("the function is not finite at that point")
	}
	return at, err
}

// positiveDefinite reports whether all of a Hessian's eigenvalues are clear of rounding and above zero.
func positiveDefinite(at *optimize.Point) bool {
	const most = 300 // Lanczos sees every eigenvalue only if it runs to its end
	if len(at.X) > most {
		return false
	}
	s, err := optimize.Lanczos{Tol: optimize.RoundingFloor, MaxIterations: most}.Extremes(at.Hessian, len(at.X))
	return err == nil && s.Least.Value > resolution*s.Greatest.Value
}
