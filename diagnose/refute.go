package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

// A Verdict says what is known of a function's convexity.
type Verdict string

// The verdicts.
const (
	Proved     Verdict = "proved"
	Refuted    Verdict = "refuted"
	NotRefuted Verdict = "not refuted"
)

// Convexity is a verdict and its grounds.
type Convexity struct {
	Verdict Verdict
	Reason  string
	Witness *Witness // if it is refuted
}

// A Witness is a place where the function lies above one of its chords:
// Value, which is f(T·A + (1−T)·B), exceeds Chord, which is T·f(A) + (1−T)·f(B).
type Witness struct {
	A, B            []float64
	T, Value, Chord float64
}

const (
	randomChords = 600
	randomPoints = 20 // at which to look for negative curvature
)

// refute looks for a witness: along the negative curvature at x, on random
// chords near and far, and along the negative curvature at random points.
// Curvature only suggests where to look, since rounding can make it negative.
func refute(ctx context.Context, p optimize.Problem, x []float64, at Conditioning, seed uint64) (Convexity, error) {
	s := &witnessSearch{ctx: ctx, problem: p, random: rand.New(rand.NewPCG(seed, 0))}
	s.along(x, at.Least)
	for i := 0; i < randomChords && s.going(); i++ {
		radius := s.radius(i, randomChords)
		s.try(s.near(x, radius), s.near(x, radius))
	}
	for i := 0; i < randomPoints && s.going(); i++ {
		y := s.near(x, s.radius(i, randomPoints))
		if there, err := optimize.Evaluate(ctx, p, y); err == nil { // a random point may be outside the domain
			if spectrum, err := (optimize.Lanczos{MaxIterations: 30, Seed: seed}).Extremes(there.Hessian, len(y)); err == nil {
				s.along(y, spectrum.Least)
			}
		}
	}
	if s.witness != nil {
		return Convexity{Refuted, "the function lies above one of its chords", s.witness}, nil
	}
	reason := fmt.Sprintf("no rule proves it, and it lies below the %d chords tried", s.chords)
	return Convexity{Verdict: NotRefuted, Reason: reason}, cmp.Or(s.err, ctx.Err())
}

// A witnessSearch goes on until it has a witness or an error.
type witnessSearch struct {
	ctx     context.Context
	problem optimize.Problem
	random  *rand.Rand
	chords  int
	witness *Witness
	err     error
}

func (s *witnessSearch) going() bool { return s.witness == nil && s.err == nil && s.ctx.Err() == nil }

// radius draws a distance from x. It starts at one, for a witness that is easy to read,
// and spreads to a thousand times more and less.
func (s *witnessSearch) radius(try, tries int) float64 {
	return math.Pow(1000, (2*s.random.Float64()-1)*float64(try)/float64(tries))
}

// near returns a random point around x. Half the time it takes x's own sizes
// for units, and half the time ones, since a coordinate may be small by chance.
func (s *witnessSearch) near(x []float64, radius float64) []float64 {
	y, relative := slices.Clone(x), s.random.IntN(2) == 0
	for j := range y {
		unit := max(math.Abs(x[j]), 1)
		if relative {
			unit = cmp.Or(math.Abs(x[j]), 1)
		}
		y[j] += radius * unit * s.random.NormFloat64()
	}
	return s.clamp(y)
}

func (s *witnessSearch) clamp(x []float64) []float64 {
	return box{s.problem.Lower, s.problem.Upper}.clamp(x)
}

// along tries chords through x in a direction of negative curvature, from long to short.
func (s *witnessSearch) along(x []float64, least optimize.Eigenpair) {
	longest := max(floats.Norm(x, math.Inf(1)), 1)
	for length := longest; least.Value < 0 && length > 1e-12*longest && s.going(); length /= 10 {
		end := func(step float64) []float64 {
			return s.clamp(floats.AddScaledTo(make([]float64, len(x)), x, step, least.Vector))
		}
		s.try(end(-length), end(length))
	}
}

// try compares the function with its chord at the midpoint. For a continuous
// function no other point need be tried (Jensen, 1906).
func (s *witnessSearch) try(a, b []float64) {
	middle := floats.AddTo(make([]float64, len(a)), a, b)
	floats.Scale(0.5, middle)
	var f [3]float64
	doubt := 0.0
	for i, x := range [][]float64{a, middle, b} {
		at, err := s.problem.At(s.ctx, x)
		s.err = err
		if err != nil || at == nil || math.IsNaN(at.F) || math.IsInf(at.F, 0) {
			return
		}
		f[i] = at.F
		doubt += 4*at.Rounding + 1e-12*math.Abs(at.F)
		for j, g := range at.Grad[:min(len(x), len(at.Grad))] { // the midpoint is rounded too
			doubt += 1e-15 * math.Abs(g*x[j])
		}
	}
	s.chords++
	if chord := f[0]/2 + f[2]/2; f[1]-chord > max(doubt, 1e-300) {
		s.witness = &Witness{A: a, B: b, T: 0.5, Value: f[1], Chord: chord}
	}
}
