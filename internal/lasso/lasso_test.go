package lasso

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
)

func Example() {
	// −3d + d² + |d| is least at 1.
	variables := []Variable{{Column: kernel.Vector{Values: []float64{1, 1}}, Term: Term{L1: 1, Lower: -5, Upper: 5}, Slope: -3, Curvature: 2}}
	NewSolver(0).Minimize(context.Background(), variables, Curvature{H: [][]float64{{1, 1}}}, 0)
	fmt.Println(variables[0].Step)
	// Output: 1
}

// randomModel has columns so alike that coordinate descent alone would be slow.
func randomModel(rng *rand.Rand, cols, outputs int, sparse bool) ([]Variable, Curvature) {
	const rows = 300
	c, slopes, common := Curvature{}, make([][]float64, outputs), make([]float64, rows)
	for k := range outputs {
		p := make([]float64, rows)
		for i := range p {
			p[i], common[i] = float64(1+(i+k)%outputs)/float64(outputs*(outputs+1)/2), rng.NormFloat64()
			slopes[k] = append(slopes[k], p[i]*float64((i+k)%3-1))
		}
		if c.H = append(c.H, p); outputs > 1 {
			c.P = append(c.P, p)
		}
	}
	var variables []Variable
	for id := range cols {
		v := Variable{ID: id, Output: id % outputs, Tol: 1e-10, Term: Term{L1: 0.1, Zero: rng.NormFloat64(), Lower: -3, Upper: 1e3}}
		for i := range rows {
			if sparse && i%4 == 0 {
				continue
			} else if sparse {
				v.Column.Indices = append(v.Column.Indices, int32(i))
			}
			v.Column.Values = append(v.Column.Values, common[i]+0.02*rng.NormFloat64())
		}
		v.Slope, v.Curvature = c.Measure(&v, slopes[v.Output])
		variables = append(variables, v)
	}
	return variables, c
}

// hessianEntry is one entry of XᵀHX, by its definition.
func hessianEntry(a, b Variable, c Curvature) (sum float64) {
	for e, value := range a.Column.Values {
		i, share := a.Column.Index(e), 0.0
		if a.Output == b.Output {
			share = 1
		}
		if c.P != nil {
			share -= c.P[b.Output][i]
		}
		sum += value * b.Column.Values[e] * c.H[a.Output][i] * share
	}
	return sum
}

func TestTheStepIsOptimal(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 20 {
		variables, c := randomModel(rng, 25+35*(trial/12), 1+2*(trial%2), trial%4 < 2) // the larger, if sparse, go by blocks
		solver := NewSolver(0)
		c.Constant = true
		for _, l1 := range []float64{0.1, 0.05} { // the second starts from the first's factor
			for at := range variables {
				variables[at].L1, variables[at].Step = l1, 0
			}
			solver.Minimize(t.Context(), variables, c, 0)
			for _, v := range variables {
				slope := v.Slope
				for _, other := range variables {
					slope += hessianEntry(v, other, c) * other.Step
				}
				if violation := v.Violation(v.Step, slope); math.Abs(violation) > 1e-8 {
					t.Fatalf("trial %d: variable %d violates by %g", trial, v.ID, violation)
				}
			}
		}
	}
}

func TestTheActiveSetMethodFollowsAPath(t *testing.T) {
	variables, c := randomModel(rand.New(rand.NewPCG(4, 4)), 40, 1, false)
	s, all := NewSolver(0), make([]*Variable, len(variables))
	c.Constant = true
	for at := range variables {
		all[at] = &variables[at]
		all[at].Zero, all[at].Tol = 0, 1e-4
	}
	for l1 := 0.2; l1 > 0.01; l1 *= 0.8 {
		for _, v := range all {
			v.L1 = l1
		}
		s.begin(nil, c)
		if s.factor.reuse(all, c); len(s.factor.members) == 0 {
			s.descend(t.Context(), slices.Clone(all), 0, math.Inf(-1))
		} else if !s.activeSetMethod(t.Context(), all) {
			t.Fatalf("it gave up at %g", l1)
		}
		for _, v := range all { // the next model starts where this one ends
			for _, other := range variables {
				v.Slope += hessianEntry(*v, other, c) * other.Step
			}
		}
		for _, v := range all {
			if v.Term, v.Step = v.From(v.Step), 0; math.Abs(v.Violation(0, v.Slope)) > v.Tol {
				t.Fatalf("at %g variable %d violates by %g", l1, v.ID, v.Violation(0, v.Slope))
			}
		}
	}
	if len(s.factor.members) < 10 {
		t.Errorf("only %d variables entered", len(s.factor.members))
	}
}

func TestAFactorFollowsItsMembers(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 4 {
		variables, c := randomModel(rng, 25, 1+2*(trial%2), trial < 2)
		s := NewSolver(0)
		s.begin([]*Variable{&variables[0]}, c)
		for range 20 {
			var free []*Variable
			for at := range variables {
				if rng.IntN(6) > 0 {
					free = append(free, &variables[at])
				}
			}
			if !s.updateFactor(t.Context(), free) || len(s.factor.members) != len(free) {
				t.Fatal("there is no factor")
			}
			checkFactor(t, &s.factor, c)
		}
	}
}

func checkFactor(t *testing.T, f *factor, c Curvature) {
	t.Helper()
	u := f.upper()
	for a, first := range f.members {
		for b, second := range f.members {
			product := 0.0
			for i := range min(a, b) + 1 {
				product += u.Row(i)[a] * u.Row(i)[b]
			}
			if want := hessianEntry(*first, *second, c); math.Abs(product-want) > 1e-9 {
				t.Fatalf("entry (%d, %d) is %v, not %v", a, b, product, want)
			}
		}
	}
}

func TestConjugateGradientsSolveForTheFreeVariables(t *testing.T) {
	variables, c := randomModel(rand.New(rand.NewPCG(3, 3)), 25, 3, true)
	s := NewSolver(0)
	s.begin([]*Variable{&variables[0]}, c)
	s.cgIterations = maxCGIterations
	var all []*Variable
	for at := range variables {
		variables[at].Term = Term{Lower: math.Inf(-1), Upper: math.Inf(1)}
		all = append(all, &variables[at])
	}
	s.cgStep(t.Context(), s.freeSet(all), 1e-22)
	if slopes := s.freeSet(all).slopes; kernel.Dot(slopes, slopes) > 1e-16 {
		t.Errorf("the slopes are still %v", slopes)
	}
}
