package optimize

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack"
	lapackgo "gonum.org/v1/gonum/lapack/gonum"
)

// Lanczos finds the extreme eigenvalues of a symmetric matrix from its
// products (Golub and Van Loan, section 10.1). The zero value gives the defaults.
type Lanczos struct {
	// Tol bounds each eigenpair's residual, relative to its value. It defaults to 1e-6.
	Tol float64
	// MaxIterations defaults to 300, or as many vectors as fit in 400 MB.
	MaxIterations int
	// Start is the first vector. It defaults to a random one, drawn from Seed.
	Start []float64
	Seed  uint64

	noise float64 // the relative error of a product, if it is more than rounding
}

// An Eigenpair is an estimate. The matrix has an eigenvalue within Residual of Value.
type Eigenpair struct {
	Value, Residual float64
	Vector          []float64 // of length one
}

// A Spectrum is what [Lanczos] found. Its estimates lie inside the true range.
type Spectrum struct {
	Least, Greatest Eigenpair
	Iterations      int
	Converged       bool
}

var errMatrixNotFinite = errors.New("the matrix is not finite")

// Extremes returns the least and greatest eigenpairs of an n × n matrix.
func (l Lanczos) Extremes(a Operator, n int) (Spectrum, error) {
	if n <= 0 || l.MaxIterations < 0 {
		return Spectrum{}, errors.New("there are no eigenvalues to find")
	}
	limit := min(n, cmp.Or(l.MaxIterations, lanczosLimit(n)))
	next := randomNormal(seeded(l.Seed), n)
	if maxAbs(l.Start) > 1e-300 {
		copy(next, l.Start)
	}
	// In this orthonormal basis the matrix is tridiagonal.
	var basis [][]float64
	var diagonal, subdiagonal []float64
	for length, due := norm(next), 8; ; {
		q := scaled(1/length, next)
		if err := a(next, q); err != nil {
			return Spectrum{}, err
		}
		basis, diagonal = append(basis, q), append(diagonal, dot(q, next))
		for range 2 { // one orthogonalisation is not enough in floating point
			for _, b := range basis {
				axpy(-dot(b, next), b, next)
			}
		}
		if length = norm(next); !isFinite(length) {
			return Spectrum{}, errMatrixNotFinite
		}
		subdiagonal = append(subdiagonal, length)
		rounding := max(16*epsilon, l.noise) * maxAbs(diagonal)
		last := len(basis) == limit || length <= max(rounding, 1e-300)
		if !last && len(basis) < due {
			continue
		}
		due += due / 2
		s, err := ritzPairs(basis, diagonal, subdiagonal)
		converged := func(e Eigenpair) bool { return e.Residual <= max(cmp.Or(l.Tol, 1e-6)*math.Abs(e.Value), rounding) }
		s.Converged = converged(s.Least) && converged(s.Greatest)
		if s.Converged || last || err != nil {
			return s, err
		}
	}
}

func lanczosLimit(n int) int { return min(300, max(50_000_000/n, 10)) }

// ritzPairs returns the extreme eigenpairs within the span of a basis.
func ritzPairs(basis [][]float64, diagonal, subdiagonal []float64) (Spectrum, error) {
	m := len(basis)
	values, vectors := slices.Clone(diagonal), make([]float64, m*m)
	work := make([]float64, 2*m)
	if !(lapackgo.Implementation{}).Dsteqr(lapack.EVTridiag, m, values, slices.Clone(subdiagonal), vectors, m, work) {
		return Spectrum{}, errors.New("the eigenvalues did not converge")
	}
	pair := func(i int) Eigenpair {
		vector := make([]float64, len(basis[0]))
		for row, b := range basis {
			axpy(vectors[row*m+i], b, vector)
		}
		return Eigenpair{Value: values[i], Residual: math.Abs(subdiagonal[m-1] * vectors[(m-1)*m+i]), Vector: vector}
	}
	return Spectrum{Least: pair(0), Greatest: pair(m - 1), Iterations: m}, nil
}
