package optimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A model is what the second derivatives say of the nearest stationary point.
type model struct {
	step     []float64 // Newton's step, or nil if they show none
	distance float64   // the step's relative size
	gap      float64   // the same, or +Inf if the true distance may be greater
	rounding float64   // what rounding x would change in f, if f is a sum of squared residuals

	valley    []float64 // the part of the way from the start that lies where f is flat, or nil
	tooCoarse error     // the ending, if x is rounded too coarsely for the model to hold

	// These are set only if the whole Hessian was seen.
	flattest []float64                       // the direction of least curvature, one search length long
	least    float64                         // that curvature, as a share of the greatest
	across   func(slope []float64) []float64 // gives Newton's step in the directions that are not flat

	inBasin      bool // see [basin]
	convex       bool // the whole Hessian was seen, and is clearly positive definite
	onlyRounding bool // the rounding of x would account for the gradient
}

var noModel = model{distance: math.Inf(1), gap: math.Inf(1)}

// fewVariables is the most for which a model is made from the whole Hessian.
const fewVariables = 40

// model solves for Newton's step in the free coordinates. It may give up on one whose relative size is above longest.
func (c curvature) model(at *Point, longest float64) model {
	measureLinearity(c.f, at)
	var m model
	if active := c.f.active(at); len(at.X)-len(active) <= fewVariables {
		m = c.modelByEigenvalues(at, active)
	} else {
		m = c.modelByProducts(at, active, longest)
	}
	if c.f.err != nil || m.step == nil || !allFinite(m.step) {
		return noModel
	}
	m.distance = c.scales.distance(at, m.step, 0.01)
	m.gap = max(m.gap, m.distance)
	if m.tooCoarse != nil {
		m.gap = math.Inf(1)
	}
	return m
}

// modelByProducts solves by conjugate gradients.
func (c curvature) modelByProducts(at *Point, active []int, longest float64) model {
	// Solving in units of each coordinate's size makes the answer independent of the user's.
	units := c.scales.sizes(at)
	if 2*len(lists.Filter(c.scales.linearity.radius, isFinite)) > len(units)-len(active) { // then the sizes are only approximate
		units = c.equilibrate(at, active)
	}
	solver := CG{
		Precondition: func(dst, v []float64) {
			kernel.Times(dst, v, units)
			kernel.Times(dst, dst, units)
		},
		Tol:           1e-6,
		MaxIterations: min(4*len(at.X)+10, max(100, int(c.f.account.passes()/2)), 1000), // noise may put Tol out of reach
	}
	// The iterates only grow, so one that is too long answers the question.
	tooLong, solvedToRounding, steps := false, false, 0
	var norms []float64
	solver.Stop = func(x, residual []float64) bool {
		// A solve that went on past rounding would wander along a valley of minima. A short one need not pay to find out.
		if steps++; steps == 10 {
			norms = c.rowNorms(at, units)
		}
		unexplained := func(j int) bool { return math.Abs(residual[j])*units[j] > 64*epsilon*norms[j] }
		tooLong = c.scales.distance(at, x, 0) > longest
		solvedToRounding = norms != nil && len(where(len(x), unexplained)) == 0
		return tooLong || solvedToRounding
	}
	solved := c.f.solve(solver, restrict(c.f.hessian(at), active), scaled(-1, at.slope))
	// What a solve leaves of the gradient may hide a long step.
	if tooLong || !(solved.Residual <= 1e-2 || solvedToRounding) {
		return model{}
	}
	m := model{step: solved.X}
	if !c.scales.linearity.shortened {
		return m
	}
	spacing := scaled(epsilon, at.X)
	zeroAt(spacing, active)
	costs := c.rowNorms(at, spacing)
	if blur := c.roundingError(at, costs); blur > 0 && c.f.err == nil {
		if _, least := c.least(at); least < blur {
			m.tooCoarse = c.tooCoarse(at, costs)
		}
	}
	return m
}

// modelByEigenvalues also sees directions that are flat, or that hardly show in the gradient.
func (c curvature) modelByEigenvalues(at *Point, active []int) model {
	m := model{step: make([]float64, len(at.X))}
	b := c.freeBlock(at, active)
	n := len(b.free)
	if n == 0 {
		return m
	}
	m.onlyRounding = b.explainsGradient(c.scales, at) && !c.scales.escaped(at)
	vectors, values, work := b.hessian, make([]float64, n), make([]float64, 3*n)
	symmetric := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: vectors}
	if !allFinite(vectors) || !lapack64.Syev(lapack.EVCompute, symmetric, values, work, len(work)) {
		return model{}
	}
	if values[0] < -clearCurvature && at.Hessian == nil && b.overstepped(c.scales, at) {
		return model{}
	}
	// Curvature below this is lost in the Hessian's own error.
	flat := 1e-14 * max(values[n-1], 1)
	if at.Hessian == nil {
		flat *= 1e7
	}
	if n+len(c.f.stronglyActive(at)) >= len(at.X) {
		m.convex = values[0] > clearCurvature
		m.flattest, m.least = c.flattest(at, b, values, vectors, flat), values[0]/orOne(values[n-1])
	}
	for k, value := range values {
		if math.Abs(value) < flat {
			if m.valley == nil {
				m.valley = make([]float64, len(at.X))
			}
			b.addPart(m.valley, vectors[k:], difference(at.X, c.scales.start.X))
			value = flat
			if !m.onlyRounding {
				m.gap = math.Inf(1)
			}
		}
		b.addNewtonStep(m.step, vectors[k:], value, at.slope)
	}
	m.across = func(slope []float64) []float64 {
		step := make([]float64, len(slope))
		for k, value := range values {
			if value >= flat {
				b.addNewtonStep(step, vectors[k:], value, slope)
			}
		}
		return step
	}
	costs := make([]float64, len(at.X))
	for i, j := range b.free {
		m.rounding += 16 * epsilon * math.Sqrt(math.Abs(at.F)) * c.scales.roundingUnit(at, j) / b.units[i]
		spacing := epsilon * at.X[j] / b.units[i]
		costs[j] = spacing * spacing
	}
	if blur := c.roundingError(at, costs); blur > 0 && values[0] < blur {
		m.tooCoarse = c.tooCoarse(at, costs)
	}
	return m
}

// flattest returns the least eigenvector, one search length long. If several cannot be told apart, it mixes them at random.
func (c curvature) flattest(at *Point, b block, values, vectors []float64, flat float64) []float64 {
	n, random := len(b.free), seeded(c.seed)
	mix := make([]float64, n)
	for k := 0; k < n && values[k] <= values[0]+flat; k++ {
		share := random.NormFloat64()
		for i := range mix {
			mix[i] += share * vectors[i*n+k]
		}
	}
	d, doubt := make([]float64, len(at.X)), 1e-8*maxAbs(mix)
	for i, j := range b.free {
		if math.Abs(mix[i]) > doubt {
			d[j] = mix[i] * b.units[i]
		}
	}
	return scaled(1/orOne(c.scales.inSearchLengths(at, d)), d)
}

// A block is the Hessian of the free coordinates, in units that make its diagonal ±1.
type block struct {
	free           []int
	units, hessian []float64
}

func (c curvature) freeBlock(at *Point, active []int) (b block) {
	hessian := c.f.hessian(at)
	var columns [][]float64
	for j, size := range c.scales.sizes(at) {
		if _, isActive := slices.BinarySearch(active, j); isActive {
			continue
		}
		column := make([]float64, len(at.X))
		hessian(column, axis(len(at.X), j, 1))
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
	return b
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

// addNewtonStep adds to dst the part of Newton's step that lies along an eigenvector, the first column of vectors.
func (b block) addNewtonStep(dst, vectors []float64, value float64, slope []float64) {
	n, part := len(b.free), 0.0
	for i, j := range b.free {
		part += vectors[i*n] * slope[j] * b.units[i]
	}
	for i, j := range b.free {
		dst[j] -= part / value * vectors[i*n] * b.units[i]
	}
}

// overstepped reports whether a coordinate's value matters to f, though it is smaller than the steps
// of the differences. They then say nothing of how it bears on the others.
func (b block) overstepped(s *scales, at *Point) bool {
	sizes := s.sizes(at)
	for i, j := range b.free {
		if x := math.Abs(at.X[j]); x < math.Sqrt(epsilon)*sizes[j] && x/b.units[i] > math.Sqrt(s.floorNoise(at)) {
			return true
		}
	}
	return false
}

// explainsGradient reports whether rounding x could account for the whole gradient.
func (b block) explainsGradient(s *scales, at *Point) bool {
	for i, j := range b.free {
		shift := math.Abs(at.Grad[j]-at.slope[j]) * b.units[i] // the L1 weight
		for k, other := range b.free {
			shift += math.Abs(b.hessian[i*len(b.free)+k]) * s.roundingUnit(at, other) / b.units[k]
		}
		if math.Abs(at.slope[j])*b.units[i] > 256*epsilon*shift {
			return false
		}
	}
	return true
}
