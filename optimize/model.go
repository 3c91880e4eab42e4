package optimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	lapackgo "gonum.org/v1/gonum/lapack/gonum"

	"github.com/nadir/nadir/internal/kernel"
)

// A model is what the second derivatives say of the nearest stationary point.
type model struct {
	step     []float64 // Newton's, or nil if they show none
	distance float64   // the step's relative size
	gap      float64   // the same, or +Inf if the true distance may be greater
	rounding float64   // in f, if it is a sum of squared residuals that rounding x would change

	valley []float64 // the part of the way from the start that lies where f is flat, or nil
	coarse error     // the ending, if x is rounded too coarsely for the model to hold

	convex       bool // the whole Hessian was seen, and is clearly positive definite
	onlyRounding bool // of x would account for the gradient
}

// fewVariables is the most for which a model is made from the whole Hessian.
const fewVariables = 40

func (r *Run) model(at *Point) (model, error) {
	none := model{distance: math.Inf(1), gap: math.Inf(1)}
	if err := r.measureBends(at); err != nil {
		return none, err
	}
	solve, held := r.modelByProducts, r.held(at)
	if len(at.X)-len(held) <= fewVariables {
		solve = r.modelByEigenvalues
	}
	m, err := solve(at, held)
	if err != nil || m.step == nil || !allFinite(m.step) {
		return none, err
	}
	m.distance = r.relative(at, m.step, 0.01)
	if m.gap = max(m.gap, m.distance); m.coarse != nil {
		m.gap = math.Inf(1)
	}
	return m, nil
}

func (r *Run) modelByProducts(at *Point, held []int) (model, error) {
	// Solving in units of each coordinate's size makes the answer independent of the user's.
	units := r.sizes(at)
	if 2*r.bends.count() > len(units)-len(held) { // then the sizes are only rough
		var err error
		if units, err = r.balanced(at, held); err != nil {
			return model{}, err
		}
	}
	solver := CG{
		Precondition: func(dst, v []float64) {
			kernel.Times(dst, v, units)
			kernel.Times(dst, dst, units)
		},
		Tol:           1e-6,
		MaxIterations: min(4*len(at.X)+10, 1000),
	}
	solved, err := solver.Solve(restrict(r.Hessian(at), held), scaled(-1, at.slope))
	// What a solve leaves of the gradient may hide a long step.
	if err != nil || !(solved.Residual <= 1e-2) {
		return model{}, err
	}
	m := model{step: solved.X}
	if !r.bends.any {
		return m, nil
	}
	spacing := scaled(epsilon, at.X)
	zeroAt(spacing, held)
	costs, err := r.stiffness(at, spacing)
	if grain := r.grain(at, costs); err == nil && grain > 0 {
		var least float64
		if _, least, err = r.flattest(at); least < grain {
			m.coarse = r.tooCoarse(at, costs)
		}
	}
	return m, err
}

// modelByEigenvalues also sees directions that are flat, or that hardly show in the gradient.
func (r *Run) modelByEigenvalues(at *Point, held []int) (model, error) {
	m := model{step: make([]float64, len(at.X))}
	b, err := r.freeBlock(at, held)
	n := len(b.free)
	if err != nil || n == 0 {
		return m, err
	}
	m.onlyRounding = b.explains(r, at) && !r.fled(at)
	vectors, values, work := b.hessian, make([]float64, n), make([]float64, 3*n)
	if !allFinite(vectors) || !(lapackgo.Implementation{}).Dsyev(lapack.EVCompute, blas.Upper, n, vectors, n, values, work, len(work)) {
		return model{}, nil
	}
	// Curvature below this is lost in the Hessian's own error.
	flat := 1e-14 * max(values[n-1], 1)
	if at.Hessian == nil {
		flat *= 1e7
	}
	m.convex = values[0] > clearCurvature && n+len(r.pressed(at)) >= len(at.X)
	for k, value := range values {
		if math.Abs(value) < flat {
			if m.valley == nil {
				m.valley = make([]float64, len(at.X))
			}
			b.addPart(m.valley, vectors[k:], difference(at.X, r.start.X))
			if value = flat; !m.onlyRounding {
				m.gap = math.Inf(1)
			}
		}
		slope := 0.0
		for i, j := range b.free {
			slope += vectors[i*n+k] * at.slope[j] * b.units[i]
		}
		for i, j := range b.free {
			m.step[j] -= slope / value * vectors[i*n+k] * b.units[i]
		}
	}
	costs := make([]float64, len(at.X))
	for i, j := range b.free {
		m.rounding += 16 * epsilon * math.Sqrt(math.Abs(at.F)) * r.magnitude(at, j) / b.units[i]
		spacing := epsilon * at.X[j] / b.units[i]
		costs[j] = spacing * spacing
	}
	if grain := r.grain(at, costs); grain > 0 && values[0] < grain {
		m.coarse = r.tooCoarse(at, costs)
	}
	return m, nil
}

// A block is the Hessian of the free coordinates, in units that make its diagonal ±1.
type block struct {
	free           []int
	units, hessian []float64
}

func (r *Run) freeBlock(at *Point, held []int) (b block, err error) {
	product, axis := r.Hessian(at), make([]float64, len(at.X))
	var columns [][]float64
	for j, size := range r.sizes(at) {
		if _, isHeld := slices.BinarySearch(held, j); isHeld {
			continue
		}
		column := make([]float64, len(at.X))
		axis[j] = 1
		if err := product(column, axis); err != nil {
			return b, err
		}
		axis[j] = 0
		unit := 1 / math.Sqrt(math.Abs(column[j]))
		switch {
		case column[j] == 0 && at.slope[j] == 0 && maxAbs(column) == 0: // f does not depend on it
			continue
		case column[j] == 0:
			unit = math.Sqrt(size / orOne(max(math.Abs(at.slope[j]), maxAbs(column)*size)))
		}
		b.free, b.units, columns = append(b.free, j), append(b.units, unit), append(columns, column)
	}
	for i, row := range b.free {
		for k, col := range b.free {
			b.hessian = append(b.hessian, (columns[i][col]+columns[k][row])/2*b.units[i]*b.units[k])
		}
	}
	return b, nil
}

// addPart adds to dst the part of v that lies along an eigenvector, the first column of vectors.
func (b block) addPart(dst, vectors, v []float64) {
	n, part := len(b.free), 0.0
	for i, j := range b.free {
		part += vectors[i*n] * v[j] / b.units[i]
	}
	for i, j := range b.free {
		dst[j] += part * vectors[i*n] * b.units[i]
	}
}

// explains reports whether rounding x could account for the whole gradient.
func (b block) explains(r *Run, at *Point) bool {
	for i, j := range b.free {
		shift := math.Abs(at.Grad[j]-at.slope[j]) * b.units[i] // the L1 weight
		for k, other := range b.free {
			shift += math.Abs(b.hessian[i*len(b.free)+k]) * r.magnitude(at, other) / b.units[k]
		}
		if math.Abs(at.slope[j])*b.units[i] > 256*epsilon*shift {
			return false
		}
	}
	return true
}
