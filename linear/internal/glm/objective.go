// Package glm is the objective of a generalised linear model, and its derivatives at a point. It knows no solver.
package glm

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/optimize"
)

const epsilon = 0x1p-52

// An Objective is the mean loss plus a penalty, as a function of the design's coefficients. They are laid out
// feature by feature, each with a value for every output, intercepts last. It is never changed.
type Objective struct {
	Design  *design.Design
	Loss    family.Loss
	Base    family.Baseline
	Weights []float64
	Outputs int
	Penalty
}

// A Penalty has an entry in each list for each of the design's columns, in the design's units. The intercept is free.
type Penalty struct {
	Lasso, Ridge float64 // the sizes of the L1 and L2 penalties

	L1Factors    []float64 // which Lasso multiplies
	L2           []float64 // with Ridge multiplied in
	Lower, Upper []float64 // nil for no bounds
}

// HeaviestPenalty already pins a coefficient, and leaves room to multiply.
const HeaviestPenalty = 1e200

// New returns the objective of a loss under a penalty.
func New(x *design.Design, loss family.Loss, p Penalty) *Objective {
	base := loss.Baseline()
	return &Objective{Design: x, Loss: loss, Base: base, Weights: loss.Rows().Weights, Outputs: len(base.Intercept), Penalty: p}
}

// Under returns the same loss under another penalty.
func (o *Objective) Under(p Penalty) *Objective { return New(o.Design, o.Loss, p) }

// Variables returns the number of coefficients, with the intercepts.
func (o *Objective) Variables() int { return o.Design.Width() * o.Outputs }

// Intercepts returns how many of the variables are intercepts.
func (o *Objective) Intercepts() int {
	if o.Design.Ones {
		return o.Outputs
	}
	return 0
}

// Penalised reports whether there is an L2 penalty.
func (p *Penalty) Penalised() bool { return p.Ridge > 0 }

// L1 returns the L1 penalty of column j.
func (p *Penalty) L1(j int) float64 {
	if l1 := p.L1Factors[j] * p.Lasso; l1 < HeaviestPenalty {
		return l1
	}
	return HeaviestPenalty
}

// Term returns the penalties and bounds of column j.
func (p *Penalty) Term(j int) lasso.Term {
	t := lasso.Term{L1: p.L1(j), L2: p.L2[j], Lower: math.Inf(-1), Upper: math.Inf(1)}
	if p.Lower != nil {
		t.Lower, t.Upper = p.Lower[j], p.Upper[j]
	}
	return t
}

// InterceptOnly returns the coefficients of the best model that uses no feature.
func (o *Objective) InterceptOnly() []float64 {
	x := make([]float64, o.Variables())
	copy(x[len(x)-o.Intercepts():], o.Base.Intercept)
	return x
}

// AddPenalty adds Λv to dst and returns vᵀΛv.
func (o *Objective) AddPenalty(dst, v []float64) (quadratic float64) {
	const features = 256 // at a time, to stay in cache
	scaled := make([]float64, min(features*o.Outputs, len(v)))
	for first := 0; first < len(o.L2); first += features {
		weights, at := o.L2[first:min(first+features, len(o.L2))], first*o.Outputs
		part := scaled[:copy(scaled, v[at:])]
		kernel.ScaleRows(kernel.Wrap(len(weights), o.Outputs, part), weights)
		kernel.Axpy(1, part, dst[at:at+len(part)])
		quadratic += kernel.Dot(part, v[at:at+len(part)])
	}
	return quadratic
}

// Candidates lists the coefficients that are not zero, or whose gradient is not within a share of their L1 penalty.
func (o *Objective) Candidates(share float64, x, grad []float64) (ids []int) {
	x = x[:len(grad)]
	for j, id, end, limit := 0, 0, 0, 0.0; id < len(grad); id++ {
		if id == end {
			j, end, limit = j+1, end+o.Outputs, share*o.L1(j)
		}
		if !(math.Abs(grad[id]) < limit) || x[id] != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// SlopeSize bounds the root mean square of the loss's slopes, where the objective is f.
func (o *Objective) SlopeSize(f float64) float64 { return math.Sqrt(f) * math.Sqrt(2*o.Base.Curvature) }

// SlopeNoise is the rounding error in the gradient, where the objective is f.
func (o *Objective) SlopeNoise(f float64) float64 { return 64 * epsilon * o.SlopeSize(f) }

// StateOf returns a batch's part of a list that has a value for every row and output.
func (o *Objective) StateOf(state []float64, b design.Batch) design.Mat {
	return kernel.Wrap(b.Z.Rows, o.Outputs, state[b.First*o.Outputs:])
}

// Problem describes the objective to package optimize, given a way to evaluate its smooth part.
func (o *Objective) Problem(at func(context.Context, []float64) (*optimize.Point, error)) optimize.Problem {
	p := optimize.Problem{
		At: at, Terms: o.Design.AllRows(), Sample: o.estimate, Floor: epsilon * o.Base.Size,
		Meter: func() float64 { return o.Design.Work(o.Outputs) },
		Lower: o.forEachOutput(o.Lower), Upper: o.forEachOutput(o.Upper),
	}
	if o.Lasso > 0 && slices.ContainsFunc(o.L1Factors, func(factor float64) bool { return factor > 0 }) {
		l1 := make([]float64, len(o.L1Factors))
		for j := range l1 {
			l1[j] = o.L1(j)
		}
		p.L1 = o.forEachOutput(l1)
	}
	return p
}

func (o *Objective) forEachOutput(values []float64) []float64 {
	if values == nil || o.Outputs == 1 {
		return values
	}
	all := make([]float64, 0, o.Variables())
	for _, value := range values {
		for range o.Outputs {
			all = append(all, value)
		}
	}
	return all
}

// Curvature sets b.Z to the diagonal of ℓ″. If b.Z has one column, that is for the given output alone.
func (o *Objective) Curvature(b design.Batch, state design.Mat, output int) {
	if b.Z.Cols == o.Outputs {
		o.Loss.Curvature(b, state)
		return
	}
	for i, weight := range o.Weights[b.First:b.End] {
		probability := state.Row(i)[output]
		b.Z.Data[i] = weight * probability * (1 - probability)
	}
}
