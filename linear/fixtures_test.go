package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/matrix"
)

var (
	families = []Family{Logistic, Softmax, LeastSquares, Poisson}
	solvers  = []Solver{Auto, LBFGS, NewtonCG, Newton}
)

// smoothFamilies are those whose objective is the very function that their solvers see.
func smoothFamilies() []Family {
	return slices.DeleteFunc(Families(), func(f Family) bool { return f == Quantile })
}

func each[T ~string](t *testing.T, values []T, test func(t *testing.T, value T)) {
	t.Helper()
	for _, value := range values {
		t.Run(string(value), func(t *testing.T) { test(t, value) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dense(rows [][]float64) matrix.Matrix {
	return must(matrix.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)))
}

// sparse stores rows with so many empty columns after them that they stay sparse.
func sparse(rows [][]float64) matrix.Matrix {
	offsets, indices, values := []int64{0}, []int32{}, []float64{}
	for _, row := range rows {
		for j, v := range row {
			if v != 0 {
				indices, values = append(indices, int32(j)), append(values, v)
			}
		}
		offsets = append(offsets, int64(len(values)))
	}
	return must(matrix.NewSparse(5*len(rows[0]), offsets, indices, values))
}

// eight has one positive in four at x = 0 and three in four at x = 1, so its
// logistic fit has intercept −ln 3 and slope ln 9.
func eight(row func(x float64) []float64) (rows [][]float64, y []float64) {
	for _, x := range []float64{0, 0, 0, 0, 1, 1, 1, 1} {
		rows = append(rows, row(x))
	}
	return rows, []float64{1, 0, 0, 0, 1, 1, 1, 0}
}

func alone(x float64) []float64 { return []float64{x} }

// simulate draws rows, a third of their values zero, and targets from a model of the family.
func simulate(rng *rand.Rand, family Family, n, cols int) (rows [][]float64, y []float64) {
	const classes = 4
	truth := make([]float64, cols*classes)
	for j := range truth {
		truth[j] = rng.NormFloat64() / math.Sqrt(float64(cols))
	}
	for i := range n {
		row, z := make([]float64, cols), make([]float64, classes)
		for j := range row {
			if rng.IntN(3) > 0 {
				row[j] = rng.NormFloat64() + 0.5
			}
			for k := range z {
				z[k] += truth[j*classes+k] * row[j]
			}
		}
		rows, y = append(rows, row), append(y, drawTarget(rng, family, z, i))
	}
	return rows, y
}

func drawTarget(rng *rand.Rand, name Family, z []float64, row int) float64 {
	switch f := family.Of(name); f.Link {
	case family.Identity:
		return z[0] + rng.NormFloat64()
	case family.Log:
		if f.Domain.Excludes(0) {
			return math.Exp(z[0]) * rng.ExpFloat64()
		}
		count := 0.0
		for wait := rng.ExpFloat64(); wait < math.Exp(z[0]); wait += rng.ExpFloat64() {
			count++
		}
		return count
	case family.Share:
		return math.Round(8/(1+math.Exp(rng.NormFloat64()-z[0]))) / 8
	case family.Logit, family.Margin:
		z = z[:2]
	default:
	}
	if row < len(z) { // every class occurs
		return float64(row)
	}
	for k := range z {
		z[k] -= math.Log(rng.ExpFloat64())
	}
	return float64(slices.Index(z, slices.Max(z)))
}

// plainObjective is the documented objective, written with none of the package's machinery.
func plainObjective(m *Model, d Data, l2 float64) float64 {
	sum := plainMean(m, d, func(z []float64, y float64) float64 { return plainLoss(m.Family, z, y) })
	for _, w := range slices.Concat(m.Coef...) {
		sum += l2 / 2 * w * w
	}
	return sum
}

func plainMean(m *Model, d Data, loss func(z []float64, y float64) float64) float64 {
	sum, total := 0.0, 0.0
	for i, y := range d.Y {
		z := m.InterceptAtZero()
		d.X.Row(i, func(j int, value float64) {
			for k := range z {
				z[k] += m.Coef[k][j] * value
			}
		})
		weight := 1.0
		if d.Weights != nil {
			weight = d.Weights[i]
		}
		if d.Offsets != nil {
			z[0] += d.Offsets[i]
		}
		sum, total = sum+weight*loss(z, y), total+weight
	}
	return sum / total
}

func plainLoss(family Family, z []float64, y float64) float64 {
	mean, logY := math.Exp(z[0]), math.Log(max(y, 1e-300))
	switch _, parameter := family.Parameter(); family.Base() {
	case Quantile:
		return max(parameter*(y-z[0]), (1-parameter)*(z[0]-y))
	case Gamma:
		return y/mean - 1 - logY + z[0]
	case Tweedie:
		return 2 * math.Pow(math.Sqrt(y)-math.Sqrt(mean), 2) / math.Sqrt(mean)
	case NegativeBinomial:
		if parameter == 0 {
			return plainLoss(Poisson, z, y)
		}
		return y*(logY-z[0]) - (y+1/parameter)*(math.Log1p(parameter*y)-math.Log1p(parameter*mean))
	case Shares:
		return math.Log1p(mean) - y*z[0] + y*logY + (1-y)*math.Log(max(1-y, 1e-300))
	case Logistic:
		return math.Log1p(math.Exp((1 - 2*y) * z[0]))
	case Softmax:
		sum := 0.0
		for _, score := range z {
			sum += math.Exp(score - z[int(y)])
		}
		return math.Log(sum)
	case Poisson, LogLinear:
		return mean - y*z[0] - (y - y*logY)
	default:
		return (z[0] - y) * (z[0] - y) / 2
	}
}

func fit(t *testing.T, d Data, l2 float64, o Options) Result {
	t.Helper()
	result, err := Fit(t.Context(), d, l2, o)
	if err != nil {
		t.Fatalf("after %d iterations of %s: %v", result.Iterations, result.Solver, err)
	}
	return result
}

// near checks each value to within tol times the larger of 1 and its size.
func near(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= tol*max(1, math.Abs(w)) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// skipIfShort spares an emulator, or the race detector, a long test that tries no more of the kernels or threads than others do.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("a long test")
	}
}
