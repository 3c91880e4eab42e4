package graph

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/matrix"
)

// waves is data that other software can make too. Column j has a size of about j.
func waves(rows, cols int) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	for i := 1; i <= rows; i++ {
		v := 0.0
		for j := 1; j <= cols; j++ {
			v = math.Sin(float64(i*i*j+j*j)) + 0.8*v
			x.Set(i-1, j-1, v*float64(j))
		}
	}
	return x
}

// chain is Gaussian rows in which each column depends on its neighbours, and on a factor common to all.
func chain(seed uint64, rows, cols int, rho, common float64) *mat.Dense {
	rng, x := rand.New(rand.NewPCG(seed, 0)), mat.NewDense(rows, cols, nil)
	for i := range rows {
		factor, v := common*rng.NormFloat64(), rng.NormFloat64()
		for j := range cols {
			v = rho*v + math.Sqrt(1-rho*rho)*rng.NormFloat64()
			x.Set(i, j, v+factor)
		}
	}
	return x
}

func dense(rows int, values ...float64) matrix.Matrix {
	return must(matrix.NewDense(rows, len(values)/rows, values))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func covarianceOf(t *testing.T, x *mat.Dense) *Covariance {
	t.Helper()
	return must(FromRows(t.Context(), dense(x.RawMatrix().Rows, x.RawMatrix().Data...), nil))
}

// sOf is S by gonum.
func sOf(x mat.Matrix, o Options) *mat.SymDense {
	var s mat.SymDense
	if rows, _ := x.Dims(); o.NoStandardize {
		stat.CovarianceMatrix(&s, x, nil)
		s.ScaleSym(1-1/float64(rows), &s)
	} else {
		stat.CorrelationMatrix(&s, x, nil)
	}
	return &s
}

// judge checks by gonum that Θ is symmetric and positive definite, and returns its loss and its inverse.
func judge(t *testing.T, g *Graph, s mat.Matrix) (loss float64, inverse *mat.SymDense) {
	t.Helper()
	n := len(g.Names)
	theta := mat.NewDense(n, n, g.Precision())
	var factor mat.Cholesky
	if !mat.Equal(theta, theta.T()) || !factor.Factorize(mat.NewSymDense(n, g.Precision())) {
		t.Fatal("the precision is not symmetric and positive definite")
	}
	inverse = &mat.SymDense{}
	if err := factor.InverseTo(inverse); err != nil {
		t.Fatal(err)
	}
	theta.MulElem(theta, s)
	return mat.Sum(theta) - factor.LogDet(), inverse
}

// checkObjective checks Θ and the objective that is claimed for it.
func checkObjective(t *testing.T, g *Graph, s mat.Matrix) {
	t.Helper()
	f, _ := judge(t, g, s)
	for _, e := range g.Edges {
		f += 2 * g.L1 * math.Abs(e.Precision)
	}
	if !near(g.Objective, f, 1e-9*(1+math.Abs(f))) {
		t.Errorf("the objective is %v, not %v", f, g.Objective)
	}
}

func near(a, b, within float64) bool { return math.Abs(a-b) <= within }
