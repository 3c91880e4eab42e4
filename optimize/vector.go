package optimize

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// epsilon is the distance from 1 to the next float64.
const epsilon = 0x1p-52

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func allFinite(x []float64) bool {
	// The sum of squares decides all but the rare case that overflows.
	return isFinite(dot(x, x)) || !slices.ContainsFunc(x, kernel.NotFinite)
}

// shortVector is the length below which a loop is done before a vector kernel has started.
const shortVector = 16

func dot(x, y []float64) (sum float64) {
	if len(x) >= shortVector {
		return kernel.Dot(x, y)
	}
	y = y[:len(x)]
	for j, v := range x {
		sum += v * y[j]
	}
	return sum
}

// axpy adds a·x to y.
func axpy(a float64, x, y []float64) {
	if len(x) >= shortVector {
		kernel.Axpy(a, x, y)
		return
	}
	y = y[:len(x)]
	for j, v := range x {
		y[j] += a * v
	}
}

// along returns x + step·d.
func along(x []float64, step float64, d []float64) []float64 {
	moved := slices.Clone(x)
	axpy(step, d, moved)
	return moved
}

// alongAxis returns x with coordinate j moved by step.
func alongAxis(x []float64, j int, step float64) []float64 {
	moved := slices.Clone(x)
	moved[j] += step
	return moved
}

func difference(x, y []float64) []float64 { return along(x, -1, y) }

func quotient(x, y []float64) []float64 { return floats.DivTo(make([]float64, len(x)), x, y) }

func scaled(factor float64, x []float64) []float64 {
	product := make([]float64, len(x))
	axpy(factor, x, product)
	return product
}

func maxAbs(x []float64) float64 {
	largest := 0.0
	for _, v := range x {
		if a := math.Abs(v); a > largest {
			largest = a
		}
	}
	return largest
}

// largestAt returns the index of the first entry whose absolute value is the greatest.
func largestAt(x []float64) int {
	largest := maxAbs(x)
	return max(slices.IndexFunc(x, func(v float64) bool { return math.Abs(v) == largest }), 0)
}

// axis returns the vector of n coordinates that is zero but for coordinate j.
func axis(n, j int, length float64) []float64 {
	v := make([]float64, n)
	v[j] = length
	return v
}

func zeroAt(x []float64, coordinates []int) {
	for _, j := range coordinates {
		x[j] = 0
	}
}

// where lists the coordinates, of n, for which a condition holds.
func where(n int, holds func(j int) bool) []int { return lists.Filter(lists.UpTo(n), holds) }

// orOne stands 1 in for a size of zero, which says nothing about units.
func orOne(size float64) float64 { return cmp.Or(size, 1) }

// norm returns the Euclidean norm, even where its square would overflow or vanish.
func norm(x []float64) float64 {
	if square := dot(x, x); square > 1e-280 && square < 1e280 {
		return math.Sqrt(square)
	}
	size, sum := orOne(maxAbs(x)), 0.0
	for _, v := range x {
		sum += (v / size) * (v / size)
	}
	return size * math.Sqrt(sum)
}

// restrict returns a's block for the free coordinates, given vectors that are zero in the fixed ones.
func restrict(a linearMap, fixed []int) linearMap {
	return func(dst, v []float64) {
		a(dst, v)
		zeroAt(dst, fixed)
	}
}

// shifted returns A + γI.
func shifted(a linearMap, gamma float64) linearMap {
	return func(dst, v []float64) {
		a(dst, v)
		axpy(gamma, v, dst)
	}
}

// inUnits returns DAD, where D is the diagonal matrix of the units.
func inUnits(a linearMap, units []float64) linearMap {
	scratch := make([]float64, len(units))
	return func(dst, v []float64) {
		kernel.Times(scratch, v, units)
		a(dst, scratch)
		kernel.Times(dst, dst, units)
	}
}

// stream is the second half of every generator's seed.
const stream = 0x9e3779b97f4a7c15

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

func randomNormal(random *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for j := range v {
		v[j] = random.NormFloat64()
	}
	return v
}
