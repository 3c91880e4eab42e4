package problems

import "math"

// Problems after the CUTE collection and Andrei's (2008). Those of any size have 1,000 variables, or 100 if they are slow.

func small(name string, start []float64, r residuals, minima ...float64) Problem {
	return Problem{Name: name, Problem: r.problem(), Start: start, Minima: minima}
}

// pairs returns a sum over 500 separate pairs of variables, which each start at (a, b).
func pairs(name string, a, b float64, term func(x []num) num, minima ...float64) Problem {
	return separable(name, repeated(500, a, b), 500, func(s *sweep, i int) { s.add(term, 2*i, 2*i+1) }, minima...)
}

// chain returns a sum over every run of so many neighbouring variables.
func chain(name string, start []float64, width int, term func(x []num) num, minima ...float64) Problem {
	return separable(name, start, len(start)-width+1, func(s *sweep, i int) {
		s.add(term, series(width, func(k int) int { return i + k })...)
	}, minima...)
}

// Mixed returns problems of which many have singular minima.
func Mixed() []Problem {
	const n = 1000
	return []Problem{
		small("DENSCHND", repeated(3, 10), func(x []num) []num {
			a, b, c := x[0], x[1], x[2]
			return []num{a*a + b*b*b - sq(c*c), 2 * a * b * c, 2*a*b - 3*b*c + a*c}
		}, 0),
		small("SINEVAL", []float64{4.712389, -1}, func(x []num) []num { return []num{100 * (x[1] - sin(x[0])), x[0] / 2} }, 0),
		small("HATFLDFL", []float64{1.2, -1.2, 0.98}, fitting([]float64{0.032, 0.056, 0.099}, func(x []num, i num) num {
			return x[0] + x[1]*[]num{x[2], sq(x[2]), x[2] * sq(x[2])}[int(real(i))-1]
		})),
		small("HIMMELBF", []float64{2.7, 90, 1500, 10}, rows(7, func(x []num, i num) num {
			a := []num{0, 0.000428, 0.001, 0.00161, 0.00209, 0.00348, 0.00525}[int(real(i))-1]
			b := []num{7.391, 11.18, 16.44, 16.2, 22.2, 24.02, 31.32}[int(real(i))-1]
			return 100 * ((sq(x[0])+a*sq(x[1])+sq(a*x[2]))/(b*(1+a*sq(x[3]))) - 1)
		}), 318.572),
		small("Biggs EXP4", []float64{1, 2, 1, 1}, rows(10, func(x []num, i num) num {
			return x[2]*exp(-i/10*x[0]) - x[3]*exp(-i/10*x[1]) - exp(-i/10) + 5*exp(-i)
		}), 0),
		small("Hilbert", repeated(4, -3), rows(4, func(x []num, i num) num {
			return sum(4, func(j int) num { return x[j] / (i + re(j)) })
		}), 0),
		pairs("Extended tridiagonal 1", 2, 2, func(x []num) num { return sq(x[0]+x[1]-3) + sq(sq(x[0]-x[1]+1)) }, 0),
		pairs("Extended PSC1", 3, 0.1, func(x []num) num { return sq(sq(x[0])+sq(x[1])+x[0]*x[1]) + sq(sin(x[0])) + sq(cos(x[1])) }),
		pairs("Extended Hiebert", 0, 0, func(x []num) num { return sq(x[0]-10) + sq(x[0]*x[1]-50000) }, 0),
		chain("Extended tridiagonal 2", repeated(n, 1), 2, func(x []num) num { return sq(x[0]*x[1]-1) + (x[0]+1)*(x[1]+1)/10 }),
		chain("FLETCHCR", repeated(100, 0), 2, func(x []num) num { return 100 * sq(x[1]-x[0]+1-sq(x[0])) }, 0),
		chain("SCHMVETT", repeated(n, 3), 3, func(x []num) num {
			return -1/(1+sq(x[0]-x[1])) - sin((math.Pi*x[1]+x[2])/2) - exp(-sq((x[0]+x[2])/x[1]-2))
		}, -3*(n-2)),
		chain("TOINTGSS", repeated(n, 3), 3, func(x []num) num {
			return (10./(n+2) + sq(x[2])) * (2 - exp(-sq(x[0]-x[1])/(0.1+sq(x[2]))))
		}),
		separable("NONCVXU2", series(100, func(j int) float64 { return float64(j + 1) }), 100, func(s *sweep, i int) {
			s.add(func(x []num) num { u := x[0] + x[1] + x[2]; return u*u + 4*cos(u) }, i, (3*i+1)%100, (7*i+4)%100)
		}),
		separable("SPARSQUR", repeated(n, 0.5), n, func(s *sweep, i int) {
			s.add(func(x []num) num { return re(i+1) / 8 * sq(sum(6, func(k int) num { return sq(x[k]) })) },
				series(6, func(k int) int { return ([]int{1, 2, 3, 5, 7, 11}[k]*(i+1) - 1) % n })...)
		}, 0),
		chain("Generalized quartic", repeated(n, 1), 2, func(x []num) num { return sq(x[0]) + sq(x[1]+sq(x[0])) }, 0),
	}
}

// HeldOut returns problems on which no constant of package optimize was tuned.
func HeldOut() []Problem {
	const n = 1000
	return []Problem{
		small("Biggs EXP5", []float64{1, 2, 1, 1, 1}, rows(11, func(x []num, i num) num {
			t := i / 10
			return x[2]*exp(-t*x[0]) - x[3]*exp(-t*x[1]) + 3*exp(-t*x[4]) - (exp(-t) - 5*exp(-10*t) + 3*exp(-4*t))
		}), 0),
		small("EXPFIT", []float64{0, 0}, rows(10, func(x []num, i num) num { return x[0]*exp(x[1]*i/4) - i/4 })),
		small("HIMMELBB", []float64{-1.2, 1}, func(x []num) []num {
			u := 1 - x[0]
			return []num{x[0] * x[1] * u * (1 - x[1] - x[0]*u*sq(u*u))}
		}, 0),
		small("S308", []float64{3, 0.1}, func(x []num) []num { return []num{sq(x[0]) + sq(x[1]) + x[0]*x[1], sin(x[0]), cos(x[1])} }),
		pairs("Extended BD1", 0.1, 0.1, func(x []num) num { return sq(sq(x[0])+sq(x[1])-2) + sq(exp(x[0]-1)-x[1]) }, 0),
		pairs("Extended Maratos", 1.1, 0.1, func(x []num) num { return x[0] + 100*sq(sq(x[0])+sq(x[1])-1) }),
		chain("Generalized tridiagonal 1", repeated(n, 2), 2, func(x []num) num { return sq(x[0]+x[1]-3) + sq(sq(x[0]-x[1]+1)) }),
		chain("GENHUMPS", append([]float64{-506}, repeated(4, 506.2)...), 2, func(x []num) num {
			return sq(sin(2*x[0])*sin(2*x[1])) + (sq(x[0])+sq(x[1]))/20
		}, 0),
		chain("BDEXP", repeated(n, 1), 3, func(x []num) num { return (x[0] + x[1]) * exp(-x[2]*(x[0]+x[1])) }, 0).
			within(repeated(n, 0), repeated(n, math.Inf(1))),
		separable("DIXMAANB", repeated(999, 2), 999, func(s *sweep, i int) {
			s.add(func(x []num) num {
				return 1./999 + sq(x[0]) + (sq(x[0])*(sq(x[1]+sq(x[1]))+sq(sq(x[2])))+x[0]*x[3])/16
			}, i, i+1, i+333, i+666)
		}, 1),
		separable("Perturbed tridiagonal quadratic", repeated(n, 0.5), n, func(s *sweep, i int) {
			s.add(func(x []num) num { return re(i+1)*sq(x[1]) + sq(x[0]+x[1]+x[2]) }, i-1, i, i+1)
		}, 0),
		separable("Diagonal 3", repeated(100, 1), 100, func(s *sweep, i int) {
			s.add(func(x []num) num { return exp(x[0]) - re(i+1)*sin(x[0]) }, i)
		}),
	}
}
