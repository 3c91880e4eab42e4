package optimize

import (
	"context"

	"github.com/nadir/nadir/internal/kernel"
)

// Maximize is like [Minimize], for the greatest value. An L1 term is subtracted.
func Maximize(ctx context.Context, p Problem, x []float64, m Method, s Settings) (Result, error) {
	if trace := s.Trace; trace != nil {
		s.Trace = func(r Result) { r.F = -r.F; trace(r) }
	}
	result, err := Minimize(ctx, Negate(p), x, m, s)
	result.F = 0 - result.F // never −0
	return result, err
}

// Negate returns the problem whose minima are p's maxima. A Point's GaussNewton,
// Precondition and Gap are kept as they are, so they must describe −f.
func Negate(p Problem) Problem {
	negated := p
	negated.negated = !p.negated
	if p.Sample != nil {
		negated.Sample = func(terms []int) Problem { return Negate(p.Sample(terms)) }
	}
	if p.At != nil {
		negated.At = func(ctx context.Context, x []float64) (*Point, error) {
			at, err := p.At(ctx, x)
			if err != nil || at == nil {
				return nil, err
			}
			return at.negated(), nil
		}
	}
	return negated
}

func (p *Point) negated() *Point {
	n := *p
	n.F, n.Grad = -p.F, scaled(-1, p.Grad)
	if p.Hessian != nil {
		n.Hessian = func(dst, v []float64) error {
			err := p.Hessian(dst, v)
			kernel.Scale(-1, dst)
			return err
		}
	}
	if p.DenseHessian != nil {
		n.DenseHessian = func() ([]float64, error) {
			values, err := p.DenseHessian()
			return scaled(-1, values), err
		}
	}
	return &n
}
