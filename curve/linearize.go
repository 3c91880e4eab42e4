package curve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/marquardt"
)

const epsilon = 0x1p-52

var errJacobian = errors.New("the curve's derivatives are not finite")

// A linearization is the residuals r + J·step near a point, reduced by J = QR
// to as many rows as parameters. Forming JᵀJ instead would lose half the digits.
type linearization struct {
	r     *mat.Dense
	qr    *mat.VecDense // Qᵀr
	norms []float64     // of J's columns
	rows  int

	latest *axes // of [linearization.Solve]
}

// linearize factors [J r] block by block, each under the triangle of those before it. A robust loss weights the rows.
func (m *Model) linearize(ctx context.Context, b []float64) (*linearization, error) {
	p, width := len(b), len(b)+1
	most := max(m.block(), len(m.only))
	stack := mat.NewDense(width+most, width, nil)
	axis, column := make([]float64, p), make([]float64, most)
	tau, work := make([]float64, width), make([]float64, width)
	err := m.sweep(ctx, b, unchanged, func(tape *autodiff.Tape, residuals []float64) {
		rows := len(residuals)
		block := stack.Slice(width, width+rows, 0, width).(*mat.Dense)
		for j := range axis {
			axis[j] = 1
			tape.Tangent(column[:rows], axis)
			axis[j] = 0
			block.SetCol(j, column[:rows])
		}
		block.SetCol(p, residuals)
		if loss := m.loss(); loss.Delta > 0 {
			for i, r := range residuals {
				floats.Scale(math.Sqrt(loss.Weight(r*r)), block.RawRowView(i))
			}
		}
		// The reflections are zero below the triangle's diagonal, so it stays a triangle.
		lapack64.Geqrf(stack.Slice(0, width+rows, 0, width).(*mat.Dense).RawMatrix(), tau, work, width)
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(stack.RawMatrix().Data[:width*width], kernel.NotFinite) {
		return nil, errJacobian
	}
	r, qr := mat.DenseCopyOf(stack.Slice(0, p, 0, p)), mat.NewVecDense(p, mat.Col(nil, p, stack)[:p])
	norms := lists.Map(lists.UpTo(p), func(j int) float64 { return mat.Norm(r.ColView(j), 2) })
	return &linearization{r: r, qr: qr, norms: norms, rows: m.Rows()}, nil
}

// Norms implements [marquardt.Linearization].
func (l *linearization) Norms() []float64 { return l.norms }

// Gain implements [marquardt.Linearization].
func (l *linearization) Gain(move []float64) float64 {
	var change mat.VecDense
	change.MulVec(l.r, mat.NewVecDense(len(move), move))
	return -mat.Dot(&change, l.qr) - mat.Dot(&change, &change)/2
}

// Solve implements [marquardt.Linearization]. One decomposition serves every damping.
func (l *linearization) Solve(units []float64, damping float64) (step marquardt.Step, err error) {
	if l.latest == nil || !slices.Equal(l.latest.units, units) {
		if l.latest, err = l.decompose(units); err != nil {
			return step, err
		}
	}
	a := l.latest
	distances := a.distances(damping)
	length := floats.Norm(distances, 2)
	shrinkage := func() (sum float64, _ error) {
		for k, d := range distances {
			sum += (d / length) * (d / length) / (a.sigma[k]*a.sigma[k] + damping)
		}
		return sum, nil
	}
	move := a.move(make([]float64, len(units)), distances)
	return marquardt.Step{Move: move, Length: length, Gain: a.gain(distances), Shrinkage: shrinkage}, nil
}

// axes are the right singular vectors of a linearization, along which it separates
// into problems of one variable: residual[k] + sigma[k]·distance[k].
type axes struct {
	units    []float64 // a distance of one is 1/units[j] of parameter j
	sigma    []float64 // falling, and without those that are lost in rounding
	residual []float64
	v        mat.Dense // its columns are the directions, and the lost ones come last
	held     []int     // the parameters that were kept still on purpose
}

// decompose finds the axes in the given units. A parameter whose unit is zero or infinite is held still.
func (l *linearization) decompose(units []float64) (*axes, error) {
	a := &axes{units: lists.Map(units, func(unit float64) float64 { return cmp.Or(unit, math.Inf(1)) })}
	var scaled, u mat.Dense
	scaled.Apply(func(_, j int, r float64) float64 { return r / a.units[j] }, l.r)
	var svd mat.SVD
	if slices.ContainsFunc(scaled.RawMatrix().Data, kernel.NotFinite) || !svd.Factorize(&scaled, mat.SVDFull) {
		return nil, errJacobian
	}
	svd.UTo(&u)
	svd.VTo(&a.v)
	// Columns that are dependent in theory differ by a few roundings in every row.
	rank := svd.Rank(32 * epsilon * math.Sqrt(float64(l.rows)))
	a.sigma = svd.Values(nil)[:rank]
	a.residual = lists.Map(lists.UpTo(rank), func(k int) float64 { return mat.Dot(u.ColView(k), l.qr) })
	return a, nil
}

// axesAt measures each parameter by its effect at b, so that the rank is free of units. Those that are held do not move.
func (m *Model) axesAt(ctx context.Context, b []float64, held ...int) (*axes, error) {
	l, err := m.linearize(ctx, b)
	if err != nil {
		return nil, err
	}
	for _, j := range held {
		l.norms[j] = 0
	}
	a, err := l.decompose(l.norms)
	if err == nil {
		a.held = held
	}
	return a, err
}

// distances returns the step along each axis that minimises ‖r + J·step‖² + damping·‖step‖².
func (a *axes) distances(damping float64) []float64 {
	d := make([]float64, len(a.sigma))
	for k, sigma := range a.sigma {
		d[k] = -a.residual[k] / (sigma + damping/sigma)
	}
	return d
}

// gain returns the fall in half the sum of squares that the linearization predicts.
func (a *axes) gain(distances []float64) (fall float64) {
	for k, d := range distances {
		change := a.sigma[k] * d
		fall -= change * (a.residual[k] + change/2)
	}
	return fall
}

// move returns the parameters at the given distances from b.
func (a *axes) move(b, distances []float64) []float64 {
	moved := slices.Clone(b)
	for j := range moved {
		moved[j] += floats.Dot(a.v.RawRowView(j)[:len(distances)], distances) / a.units[j]
	}
	return moved
}
