package problems

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// Problems of any size, from Moré, Garbow and Hillstrom and, with names in capitals, from the CUTE collection.
// Where no least value is published for a size, Minima is empty.

// A sweep adds up terms that each take a few coordinates, and their gradients.
type sweep struct {
	x, grad []float64
	value   float64
	z       []num
}

// add takes a coordinate beyond either end to be zero.
func (s *sweep) add(term func(x []num) num, coordinates ...int) {
	s.z = s.z[:0]
	for _, j := range coordinates {
		if s.z = append(s.z, 0); j >= 0 && j < len(s.x) {
			s.z[len(s.z)-1] = re(s.x[j])
		}
	}
	s.value += real(term(s.z))
	for k, j := range coordinates {
		if j >= 0 && j < len(s.x) {
			s.z[k] += tiny * 1i
			s.grad[j] += imag(term(s.z)) / tiny
			s.z[k] = re(s.x[j])
		}
	}
}

// separable returns the problem that is a sum over i of what terms adds.
func separable(name string, start []float64, count int, terms func(s *sweep, i int), minima ...float64) Problem {
	return byHand(name, start, func(x, grad []float64) float64 {
		s := sweep{x: x, grad: grad}
		for i := range count {
			terms(&s, i)
		}
		return s.value
	}, minima...)
}

func byHand(name string, start []float64, f func(x, grad []float64) float64, minima ...float64) Problem {
	p := optimize.Func(func(x, grad []float64) (float64, error) { return f(x, grad), nil })
	return Problem{Problem: p, Name: fmt.Sprintf("%s, n = %d", name, len(start)), Start: start, Minima: minima}
}

func (p Problem) within(lower, upper []float64) Problem {
	p.Name, p.Lower, p.Upper = p.Name+", bounded", lower, upper
	return p
}

func valley(x []num) num { return 100*sq(x[1]-sq(x[0])) + sq(1-x[0]) }

// Large returns problems of n variables, where n is a multiple of 4.
func Large(n int) []Problem {
	return []Problem{
		separable("Extended Rosenbrock", repeated(n/2, -1.2, 1), n/2, func(s *sweep, i int) { s.add(valley, 2*i, 2*i+1) }, 0),
		separable("Extended Powell singular", repeated(n/4, 3, -1, 0, 1), n/4, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return sq(x[0]+10*x[1]) + 5*sq(x[2]-x[3]) + sq(sq(x[1]-2*x[2])) + 10*sq(sq(x[0]-x[3]))
			}, 4*i, 4*i+1, 4*i+2, 4*i+3)
		}, 0),
		byHand("Penalty I", series(n, func(j int) float64 { return float64(j + 1) }), penalty),
		byHand("Variably dimensioned", series(n, func(j int) float64 { return 1 - float64(j+1)/float64(n) }), variablyDimensioned, 0),
		separable("Broyden tridiagonal", repeated(n, -1), n, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq((3-2*x[1])*x[1] - x[0] - 2*x[2] + 1) }, i-1, i, i+1)
		}, 0),
		separable("ARWHEAD", repeated(n, 1), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq(sq(x[0])+sq(x[1])) - 4*x[0] + 3 }, i, n-1)
		}, 0),
		separable("DQRTIC", repeated(n, 2), n, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq(sq(x[0] - re(i+1))) }, i)
		}, 0),
		separable("EDENSCH", repeated(n, 8), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq(sq(x[0]-2)) + sq(x[0]*x[1]-2*x[1]) + sq(x[1]+1) }, i, i+1)
		}),
		separable("LIARWHD", repeated(n, 4), n, func(s *sweep, i int) {
			s.add(func(x []num) num { return 4*sq(sq(x[0])-x[1]) + sq(x[0]-1) }, i, 0)
		}, 0),
		separable("BDQRTIC", repeated(n, 1), n-4, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return sq(3-4*x[0]) + sq(sq(x[0])+2*sq(x[1])+3*sq(x[2])+4*sq(x[3])+5*sq(x[4]))
			}, i, i+1, i+2, i+3, n-1)
		}),
		byHand("Trigonometric", repeated(n, 1/float64(n)), trigonometric),
		separable("Broyden banded", repeated(n, -1), n, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return sq(x[0]*(2+5*sq(x[0])) + 1 - sum(6, func(k int) num { return x[k+1] * (1 + x[k+1]) }))
			}, i, i-5, i-4, i-3, i-2, i-1, i+1)
		}, 0),
		separable("MCCORMCK", repeated(n, 0), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num { return -1.5*x[0] + 2.5*x[1] + 1 + sq(x[0]-x[1]) + sin(x[0]+x[1]) }, i, i+1)
		}).within(repeated(n, -1.5), repeated(n, 3)),
		torsion(int(math.Sqrt(float64(n)))),
	}
}

// OtherLarge is like [Large], with other problems.
func OtherLarge(n int) []Problem {
	third := n / 3
	return []Problem{
		separable("ENGVAL1", repeated(n, 2), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq(sq(x[0])+sq(x[1])) - 4*x[0] + 3 }, i, i+1)
		}),
		separable("COSINE", repeated(n, 1), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num { return cos(sq(x[0]) - x[1]/2) }, i, i+1)
		}, float64(1-n)),
		separable("DQDRTIC", repeated(n, 3), n-2, func(s *sweep, i int) {
			s.add(func(x []num) num { return sq(x[0]) + 100*sq(x[1]) + 100*sq(x[2]) }, i, i+1, i+2)
		}, 0),
		separable("WOODS", repeated(n/2, -3, -1), n/4, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return valley(x) + 90*sq(x[3]-sq(x[2])) + sq(1-x[2]) + 10*sq(x[1]+x[3]-2) + sq(x[1]-x[3])/10
			}, 4*i, 4*i+1, 4*i+2, 4*i+3)
		}, 0),
		separable("FREUROTH", append([]float64{0.5, -2}, repeated(n-2, 0)...), n-1, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return sq(x[0]-13+((5-x[1])*x[1]-2)*x[1]) + sq(x[0]-29+((x[1]+1)*x[1]-14)*x[1])
			}, i, i+1)
		}),
		separable("TRIDIA", repeated(n, 1), n, func(s *sweep, i int) {
			if i == 0 {
				s.add(func(x []num) num { return sq(x[0] - 1) }, 0)
			} else {
				s.add(func(x []num) num { return re(i+1) * sq(2*x[1]-x[0]) }, i-1, i)
			}
		}, 0),
		separable("DIXMAANE", repeated(3*third, 2), 3*third, func(s *sweep, i int) {
			share := re(i+1) / re(3*third)
			s.add(func(x []num) num {
				return 1/re(3*third) + share*sq(x[0]) + sq(x[0])*sq(sq(x[1]))/8 + share*x[0]*x[2]/8
			}, i, i+third, i+2*third)
		}, 1),
		separable("Extended Beale", repeated(n/2, 1, 0.8), n/2, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return sq(1.5-x[0]*(1-x[1])) + sq(2.25-x[0]*(1-sq(x[1]))) + sq(2.625-x[0]*(1-x[1]*sq(x[1])))
			}, 2*i, 2*i+1)
		}, 0),
		separable("NONSCOMP", repeated(n, 3), n, func(s *sweep, i int) {
			if i == 0 {
				s.add(func(x []num) num { return sq(x[0] - 1) }, 0)
			} else {
				s.add(func(x []num) num { return 4 * sq(x[1]-sq(x[0])) }, i-1, i)
			}
		}, 0).within(repeated(n/2, 1, -100), repeated(n, 100)),
		separable("Extended Rosenbrock", repeated(n/2, -1.2, 1), n/2, func(s *sweep, i int) { s.add(valley, 2*i, 2*i+1) }, float64(n)/8).
			within(repeated(n, -2), repeated(n/2, 0.5, 2)),
	}
}

func penalty(x, grad []float64) (value float64) {
	excess := -0.25
	for _, v := range x {
		excess += v * v
	}
	for j, v := range x {
		value, grad[j] = value+1e-5*(v-1)*(v-1), 2e-5*(v-1)+4*excess*v
	}
	return value + excess*excess
}

func variablyDimensioned(x, grad []float64) (value float64) {
	s := 0.0
	for j, v := range x {
		s += float64(j+1) * (v - 1)
	}
	for j, v := range x {
		value, grad[j] = value+(v-1)*(v-1), 2*(v-1)+(2*s+4*s*s*s)*float64(j+1)
	}
	return value + s*s + s*s*s*s
}

func trigonometric(x, grad []float64) (value float64) {
	shortfall, total := 0.0, 0.0
	for _, v := range x {
		shortfall += 1 - math.Cos(v)
	}
	for j, v := range x {
		s, c := math.Sincos(v)
		r := shortfall + float64(j+1)*(1-c) - s
		value, total, grad[j] = value+r*r, total+r, 2*r*(float64(j+1)*s-c)
	}
	for j, v := range x {
		grad[j] += 2 * total * math.Sin(v)
	}
	return value
}

// torsion is the elastic-plastic torsion of a square bar, on the inner points of a grid.
// The stress may nowhere be more than the distance to the edge.
func torsion(side int) Problem {
	h := 1 / float64(side+1)
	limit := series(side*side, func(k int) float64 { return h * float64(min(k/side+1, k%side+1, side-k/side, side-k%side)) })
	return byHand("TORSION", make([]float64, side*side), func(x, grad []float64) (value float64) {
		for k, v := range x {
			pull := 4 * v
			for _, step := range [][2]int{{-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
				if i, j := k/side+step[0], k%side+step[1]; min(i, j) >= 0 && max(i, j) < side {
					pull -= x[i*side+j]
				}
			}
			value, grad[k] = value+v*pull/2-5*h*h*v, pull-5*h*h
		}
		return value
	}).within(slices.Repeat([]float64{0}, len(limit)), limit)
}
