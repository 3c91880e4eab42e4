package problems

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// The 35 sums of squares of Moré, Garbow and Hillstrom, "Testing unconstrained
// optimization software" (1981), in its order.

type residuals func(x []num) []num

type sumOfSquares struct {
	name      string
	start     []float64
	minima    []float64
	residuals residuals
}

// MoreGarbowHillstrom returns the 35 problems from their standard starts.
func MoreGarbowHillstrom() []Problem {
	return lists.Map(slices.Concat(mghOfFixedSize, mghOfAnySize), func(p sumOfSquares) Problem {
		return Problem{Name: p.name, Problem: p.residuals.problem(), Start: p.start, Minima: p.minima}
	})
}

// FromFurther returns them from ten times as far, as the paper suggests. It leaves out two that then begin where f is level,
// and one whose start is zero.
func FromFurther() (further []Problem) {
	for _, p := range MoreGarbowHillstrom() {
		if !slices.ContainsFunc([]string{"Jennrich and Sampson", "Gulf research and development", "Watson"}, p.IsA) {
			p.Name, p.Start = p.Name+", from 10x₀", lists.Map(p.Start, func(x float64) float64 { return 10 * x })
			further = append(further, p)
		}
	}
	return further
}

func (r residuals) problem() optimize.Problem {
	return optimize.Func(func(x, grad []float64) (value float64, _ error) {
		z := lists.Map(x, re)
		for j := range x {
			z[j], value = complex(x[j], tiny), 0
			for _, v := range r(z) {
				value += real(v) * real(v)
				grad[j] += 2 * real(v) * (imag(v) / tiny)
			}
			z[j] = re(x[j])
		}
		return value, nil
	})
}

// fitting returns the residuals of a model, given each row's number from 1, to data.
func fitting(y []float64, model func(x []num, i num) num) residuals {
	return func(x []num) []num { return series(len(y), func(i int) num { return model(x, re(i+1)) - re(y[i]) }) }
}

func rows(m int, residual func(x []num, i num) num) residuals {
	return fitting(make([]float64, m), residual)
}

// padded returns x[j], or zero beyond either end.
func padded(x []num, j int) num {
	if j < 0 || j >= len(x) {
		return 0
	}
	return x[j]
}

func repeated(times int, x ...float64) []float64 { return slices.Repeat(x, times) }

func extendedRosenbrock(x []num) (r []num) {
	for x := range slices.Chunk(x, 2) {
		r = append(r, 10*(x[1]-sq(x[0])), 1-x[0])
	}
	return r
}

func extendedPowell(x []num) (r []num) {
	for x := range slices.Chunk(x, 4) {
		r = append(r, x[0]+10*x[1], sqrt(5)*(x[2]-x[3]), sq(x[1]-2*x[2]), sqrt(10)*sq(x[0]-x[3]))
	}
	return r
}

// grid is the start of the two discretised equations, which have ten points.
var grid = series(10, func(j int) float64 { t := float64(j+1) / 11; return t * (t - 1) })

var mghOfFixedSize = []sumOfSquares{
	{"Rosenbrock", []float64{-1.2, 1}, []float64{0}, extendedRosenbrock},
	{"Freudenstein and Roth", []float64{0.5, -2}, []float64{0, 48.9842}, func(x []num) []num {
		return []num{-13 + x[0] + ((5-x[1])*x[1]-2)*x[1], -29 + x[0] + ((x[1]+1)*x[1]-14)*x[1]}
	}},
	{"Powell badly scaled", []float64{0, 1}, []float64{0}, func(x []num) []num {
		return []num{1e4*x[0]*x[1] - 1, exp(-x[0]) + exp(-x[1]) - 1.0001}
	}},
	{"Brown badly scaled", []float64{1, 1}, []float64{0}, func(x []num) []num {
		return []num{x[0] - 1e6, x[1] - 2e-6, x[0]*x[1] - 2}
	}},
	{"Beale", []float64{1, 1}, []float64{0}, func(x []num) []num {
		return []num{1.5 - x[0]*(1-x[1]), 2.25 - x[0]*(1-sq(x[1])), 2.625 - x[0]*(1-x[1]*sq(x[1]))}
	}},
	{"Jennrich and Sampson", []float64{0.3, 0.4}, []float64{124.362}, rows(10, func(x []num, i num) num {
		return 2 + 2*i - exp(i*x[0]) - exp(i*x[1])
	})},
	{"Helical valley", []float64{-1, 0, 0}, []float64{0}, func(x []num) []num {
		turn := atan(x[1]/x[0]) / (2 * math.Pi)
		if real(x[0]) < 0 {
			turn += 0.5
		}
		return []num{10 * (x[2] - 10*turn), 10 * (sqrt(sq(x[0])+sq(x[1])) - 1), x[2]}
	}},
	{"Bard", []float64{1, 1, 1}, []float64{8.21487e-3, 17.4286}, fitting(
		[]float64{0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39, 0.37, 0.58, 0.73, 0.96, 1.34, 2.10, 4.39},
		func(x []num, i num) num { return x[0] + i/((16-i)*x[1]+re(min(real(i), 16-real(i)))*x[2]) })},
	{"Gaussian", []float64{0.4, 1, 0}, []float64{1.12793e-8}, fitting(
		[]float64{0.0009, 0.0044, 0.0175, 0.0540, 0.1295, 0.2420, 0.3521, 0.3989, 0.3521, 0.2420, 0.1295, 0.0540, 0.0175, 0.0044, 0.0009},
		func(x []num, i num) num { return x[0] * exp(-x[1]*sq((8-i)/2-x[2])/2) })},
	{"Meyer", []float64{0.02, 4000, 250}, []float64{87.9458}, fitting(
		[]float64{34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872},
		func(x []num, i num) num { return x[0] * exp(x[1]/(45+5*i+x[2])) })},
	{"Gulf research and development", []float64{5, 2.5, 0.15}, []float64{0}, rows(99, func(x []num, i num) num {
		y := 25 + exp(ln(-50*ln(i/100))*2/3)
		return exp(-exp(x[2]*ln(sq(y-x[1]))/2)/x[0]) - i/100
	})},
	{"Box three-dimensional", []float64{0, 10, 20}, []float64{0}, rows(10, func(x []num, i num) num {
		return exp(-i/10*x[0]) - exp(-i/10*x[1]) - x[2]*(exp(-i/10)-exp(-i))
	})},
	{"Powell singular", []float64{3, -1, 0, 1}, []float64{0}, extendedPowell},
	{"Wood", []float64{-3, -1, -3, -1}, []float64{0}, func(x []num) []num {
		return []num{10 * (x[1] - sq(x[0])), 1 - x[0], sqrt(90) * (x[3] - sq(x[2])), 1 - x[2], sqrt(10) * (x[1] + x[3] - 2), (x[1] - x[3]) / sqrt(10)}
	}},
	{"Kowalik and Osborne", []float64{0.25, 0.39, 0.415, 0.39}, []float64{3.07505e-4, 1.02734e-3}, fitting(
		[]float64{0.1957, 0.1947, 0.1735, 0.1600, 0.0844, 0.0627, 0.0456, 0.0342, 0.0323, 0.0235, 0.0246},
		func(x []num, i num) num {
			u := []num{4, 2, 1, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625}[int(real(i))-1]
			return x[0] * (u*u + u*x[1]) / (u*u + u*x[2] + x[3])
		})},
	{"Brown and Dennis", []float64{25, 5, -5, -1}, []float64{85822.2}, rows(20, func(x []num, i num) num {
		return sq(x[0]+i/5*x[1]-exp(i/5)) + sq(x[2]+x[3]*sin(i/5)-cos(i/5))
	})},
	{"Osborne 1", []float64{0.5, 1.5, -1, 0.01, 0.02}, []float64{5.46489e-5}, fitting(
		[]float64{
			0.844, 0.908, 0.932, 0.936, 0.925, 0.908, 0.881, 0.850, 0.818, 0.784, 0.751, 0.718, 0.685, 0.658, 0.628, 0.603, 0.580,
			0.558, 0.538, 0.522, 0.506, 0.490, 0.478, 0.467, 0.457, 0.448, 0.438, 0.431, 0.424, 0.420, 0.414, 0.411, 0.406,
		},
		func(x []num, i num) num { return x[0] + x[1]*exp(-10*(i-1)*x[3]) + x[2]*exp(-10*(i-1)*x[4]) })},
	{"Biggs EXP6", []float64{1, 2, 1, 1, 1, 1}, []float64{0, 5.65565e-3}, rows(13, func(x []num, i num) num {
		t := i / 10
		return x[2]*exp(-t*x[0]) - x[3]*exp(-t*x[1]) + x[5]*exp(-t*x[4]) - (exp(-t) - 5*exp(-10*t) + 3*exp(-4*t))
	})},
	{"Osborne 2", []float64{1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5}, []float64{4.01377e-2}, fitting(
		[]float64{
			1.366, 1.191, 1.112, 1.013, 0.991, 0.885, 0.831, 0.847, 0.786, 0.725, 0.746, 0.679, 0.608, 0.655, 0.616, 0.606, 0.602,
			0.626, 0.651, 0.724, 0.649, 0.649, 0.694, 0.644, 0.624, 0.661, 0.612, 0.558, 0.533, 0.495, 0.500, 0.423, 0.395, 0.375,
			0.372, 0.391, 0.396, 0.405, 0.428, 0.429, 0.523, 0.562, 0.607, 0.653, 0.672, 0.708, 0.633, 0.668, 0.645, 0.632, 0.591,
			0.559, 0.597, 0.625, 0.739, 0.710, 0.729, 0.720, 0.636, 0.581, 0.428, 0.292, 0.162, 0.098, 0.054,
		},
		func(x []num, i num) num {
			t := (i - 1) / 10
			return x[0]*exp(-t*x[4]) + sum(3, func(k int) num { return x[1+k] * exp(-sq(t-x[8+k])*x[5+k]) })
		})},
}

var mghOfAnySize = []sumOfSquares{
	{"Watson", make([]float64, 9), []float64{1.39976e-6}, func(x []num) []num {
		return append(series(29, func(i int) num {
			var value, slope num // of the polynomial, by Horner's rule
			for _, c := range slices.Backward(x) {
				value, slope = value*re(i+1)/29+c, slope*re(i+1)/29+value
			}
			return slope - sq(value) - 1
		}), x[0], x[1]-sq(x[0])-1)
	}},
	{"Extended Rosenbrock", repeated(5, -1.2, 1), []float64{0}, extendedRosenbrock},
	{"Extended Powell singular", repeated(3, 3, -1, 0, 1), []float64{0}, extendedPowell},
	{"Penalty I", series(10, func(j int) float64 { return float64(j + 1) }), []float64{7.08765e-5}, func(x []num) []num {
		return append(series(10, func(j int) num { return sqrt(1e-5) * (x[j] - 1) }), sum(10, func(j int) num { return sq(x[j]) })-0.25)
	}},
	{"Penalty II", repeated(10, 0.5), []float64{2.93660e-4}, func(x []num) []num {
		r := []num{x[0] - 0.2, sum(10, func(j int) num { return re(10-j) * sq(x[j]) }) - 1}
		for j := 1; j < 10; j++ {
			r = append(r, sqrt(1e-5)*(exp(x[j]/10)+exp(x[j-1]/10)-exp(re(j+1)/10)-exp(re(j)/10)), sqrt(1e-5)*(exp(x[j]/10)-exp(-0.1)))
		}
		return r
	}},
	{"Variably dimensioned", series(10, func(j int) float64 { return 1 - float64(j+1)/10 }), []float64{0}, func(x []num) []num {
		s := sum(10, func(j int) num { return re(j+1) * (x[j] - 1) })
		return append(series(10, func(j int) num { return x[j] - 1 }), s, sq(s))
	}},
	// The second value is the local minimum that later authors report for ten variables.
	{"Trigonometric", repeated(10, 0.1), []float64{0, 2.79506e-5}, func(x []num) []num {
		s := 10 - sum(10, func(j int) num { return cos(x[j]) })
		return series(10, func(j int) num { return s + re(j+1)*(1-cos(x[j])) - sin(x[j]) })
	}},
	{"Brown almost-linear", repeated(10, 0.5), []float64{0, 1}, func(x []num) []num {
		s, product := sum(10, func(j int) num { return x[j] }), num(1)
		for _, v := range x {
			product *= v
		}
		return append(series(9, func(j int) num { return x[j] + s - 11 }), product-1)
	}},
	{"Discrete boundary value", grid, []float64{0}, func(x []num) []num {
		return series(10, func(j int) num {
			u := x[j] + re(j+1)/11 + 1
			return 2*x[j] - padded(x, j-1) - padded(x, j+1) + u*u*u/(2*11*11)
		})
	}},
	{"Discrete integral equation", grid, []float64{0}, func(x []num) []num {
		return series(10, func(i int) num {
			return x[i] + sum(10, func(j int) num {
				u := x[j] + re(j+1)/11 + 1
				return re(min(i, j)+1) / 11 * (1 - re(max(i, j)+1)/11) * u * u * u
			})/(2*11)
		})
	}},
	{"Broyden tridiagonal", repeated(10, -1), []float64{0}, func(x []num) []num {
		return series(10, func(j int) num { return (3-2*x[j])*x[j] - padded(x, j-1) - 2*padded(x, j+1) + 1 })
	}},
	{"Broyden banded", repeated(10, -1), []float64{0}, func(x []num) []num {
		return series(10, func(i int) num {
			band := sum(7, func(k int) num { v := padded(x, i-5+k); return v * (1 + v) })
			return x[i]*(2+5*sq(x[i])) + 1 - (band - x[i]*(1+x[i]))
		})
	}},
	{"Linear, full rank", repeated(10, 1), []float64{20 - 10}, func(x []num) []num {
		s := sum(10, func(j int) num { return x[j] })
		return series(20, func(i int) num { return padded(x, i) - 2*s/20 - 1 })
	}},
	{"Linear, rank 1", repeated(10, 1), []float64{20. * 19 / (2 * 41)}, func(x []num) []num {
		s := sum(10, func(j int) num { return re(j+1) * x[j] })
		return series(20, func(i int) num { return re(i+1)*s - 1 })
	}},
	{"Linear, rank 1 with zero columns and rows", repeated(10, 1), []float64{(20.*20 + 3*20 - 6) / (2 * 37)}, func(x []num) []num {
		s := sum(8, func(j int) num { return re(j+2) * x[j+1] })
		return append(series(18, func(i int) num { return re(i+1)*s - 1 }), -1, -1)
	}},
	{"Chebyquad", series(8, func(j int) float64 { return float64(j+1) / 9 }), []float64{3.51687e-3}, func(x []num) []num {
		r := series(8, func(i int) num { return re(i%2) / re(max((i+1)*(i+1)-1, 1)) })
		for _, v := range x {
			before, t := num(1), 2*v-1
			for i := range r {
				r[i] += t / 8
				before, t = t, 2*(2*v-1)*t-before
			}
		}
		return r
	}},
}
