// Package problems has the standard test problems of nonlinear optimization, for tests and benchmarks.
package problems

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/optimize"
)

// A Problem is a function, with its standard start.
type Problem struct {
	optimize.Problem
	Name  string
	Start []float64
	// Minima has the least value known, and then any other local minima that are published.
	Minima []float64
}

// Functions take complex arguments, so that a tiny imaginary step gives their exact derivatives.
type num = complex128

const tiny = 0x1p-200

func re[T int | float64](v T) num { return complex(float64(v), 0) }
func sq(z num) num                { return z * z }
func exp(z num) num               { e := math.Exp(real(z)); return complex(e, e*imag(z)) }
func ln(z num) num                { return complex(math.Log(real(z)), imag(z)/real(z)) }
func sin(z num) num               { s, c := math.Sincos(real(z)); return complex(s, c*imag(z)) }
func cos(z num) num               { s, c := math.Sincos(real(z)); return complex(c, -s*imag(z)) }
func atan(z num) num              { return complex(math.Atan(real(z)), imag(z)/(1+real(z)*real(z))) }
func sqrt(z num) num              { s := math.Sqrt(real(z)); return complex(s, imag(z)/(2*s)) }

func series[T any](n int, term func(i int) T) []T {
	terms := make([]T, n)
	for i := range terms {
		terms[i] = term(i)
	}
	return terms
}

func sum(n int, term func(i int) num) (total num) {
	for i := range n {
		total += term(i)
	}
	return total
}

// WithoutHessians returns the problem as a program would give it that has only gradients.
func (p Problem) WithoutHessians() optimize.Problem {
	plain := p.Problem
	plain.At = onlyGradient(p.At)
	plain.Constraints = slices.Clone(p.Constraints)
	for i, c := range p.Constraints {
		plain.Constraints[i].At = onlyGradient(c.At)
	}
	return plain
}

type function = func(context.Context, []float64) (*optimize.Point, error)

func onlyGradient(f function) function {
	return func(ctx context.Context, x []float64) (*optimize.Point, error) {
		at, err := f(ctx, x)
		if err != nil {
			return nil, err
		}
		return &optimize.Point{F: at.F, Grad: at.Grad}, nil
	}
}

// IsA reports whether it is the named problem, of any size and from any start.
func (p Problem) IsA(name string) bool { return p.Name == name || strings.HasPrefix(p.Name, name+", ") }
