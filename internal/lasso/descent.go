package lasso

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nadir/nadir/internal/kernel"
)

// A Variable is one coefficient's step.
type Variable struct {
	ID     int // the same in every call
	Output int // the score that it moves
	Column kernel.Vector
	Term

	Slope, Curvature float64 // of all but the term, at a step of zero; see [Curvature.Measure]
	Slack            float64 // the violation that is as good as none

	Step float64 // the answer

	unmet           bool    // when it was last counted
	member, staying bool    // of the solver's factor, and after its next update
	seen            float64 // the slope, as [Solver.pivot] knows it
}

// Unpenalised reports whether nothing but a slope of zero can prove v optimal.
func (v *Variable) Unpenalised() bool { return v.L1 == 0 && v.L2 == 0 }

// Progress sums up the violations of some variables.
type Progress struct {
	Gain  float64 // twice what moving each alone would gain
	Unmet int     // how many are beyond their slack

	unmetUnpenalised int
}

// Count adds v, whose smooth part has the given slope, and returns the size of its violation.
func (p *Progress) Count(v *Variable, slope float64) float64 {
	violation := math.Abs(v.Violation(v.Step, slope))
	p.Gain += violation * violation / (v.Curvature + v.L2)
	if v.unmet = violation > v.Slack; v.unmet {
		p.Unmet++
		if v.Unpenalised() {
			p.unmetUnpenalised++
		}
	}
	return violation
}

// A Solver keeps its memory, and what it can of a factor, from one model to the next.
type Solver struct {
	// Values counts the columns' values that have been read.
	Values float64

	rng         *rand.Rand
	curvature   Curvature
	bent, trial bending
	unmoved     bool // every step is still zero
	factor      factor
	scratch     []float64
	byBlocks    *blockDescent
	patience    int     // see [leastPatience]
	cost        float64 // so far, in the units of [costOf]
}

// NewSolver returns a solver whose order of visiting follows from the seed.
func NewSolver(seed uint64) *Solver { return &Solver{rng: rand.New(rand.NewPCG(seed, 1))} }

// Forget frees the solver's memory.
func (s *Solver) Forget() {
	*s = Solver{Values: s.Values, rng: s.rng, patience: s.patience, cost: s.cost}
}

// costOf is the cost of reading a column, in multiply-adds of dense vectors.
func costOf(v *Variable) float64 {
	const scattered, overhead = 5, 40
	if v.Column.Dense() {
		return float64(len(v.Column.Values)) + overhead
	}
	return scattered*float64(len(v.Column.Values)) + overhead
}

func (s *Solver) read(v *Variable) *Variable {
	s.Values, s.cost = s.Values+float64(len(v.Column.Values)), s.cost+costOf(v)
	return v
}

func (s *Solver) slope(v *Variable) float64 {
	if s.unmoved {
		return v.Slope
	}
	return v.Slope + v.L2*v.Step + s.bent.slope(s.read(v))
}

// maxSweeps ends a descent that rounding keeps from its goal. The caller can start another.
const maxSweeps = 100

// Minimize sets each variable's Step, which starts at zero. They are in order of ID.
// It stops when every
// violation is within its slack, or their gain is down to enough.
func (s *Solver) Minimize(ctx context.Context, variables []Variable, c Curvature, enough float64) error {
	s.patience = max(s.patience/2, 2*leastPatience)
	var order, unpenalised []*Variable
	for at := range variables {
		if order = append(order, &variables[at]); variables[at].Unpenalised() {
			unpenalised = append(unpenalised, &variables[at])
		}
	}
	since := s.cost
	if suitsBlocks(order, c) && s.minimizeByBlocks(ctx, order, unpenalised, c, enough) {
		return ctx.Err()
	}
	s.begin(order, c)
	s.factor.adopt(order, c)
	if len(s.factor.members) == 0 || !s.pivot(ctx, order) {
		s.descend(ctx, order, enough, since)
	}
	// The other variables' last moves have unsettled these, which have the least slack.
	for range maxSweeps / 5 {
		if s.sweep(ctx, unpenalised).Unmet == 0 {
			break
		}
	}
	return ctx.Err()
}

// descend alternates sweeps with steps on the face. The model's cost counts from since.
func (s *Solver) descend(ctx context.Context, order []*Variable, enough, since float64) {
	previous := math.Inf(1)
	for sweeps := range maxSweeps {
		s.rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		progress := s.sweep(ctx, order)
		if progress.Unmet == 0 || progress.Gain <= enough {
			break
		}
		// Pay for a factor once the sweeps have cost as much, and turn to conjugate gradients if they crawl.
		iterate := 0.0
		if focused := s.focus(ctx, order); sweeps >= 3 && progress.Gain > 0.4*previous && (!focused || sweeps >= 20) {
			iterate = max(enough, progress.Gain/1e4)
		}
		if previous = progress.Gain; s.descendFace(ctx, order, s.cost-since, iterate) {
			since = s.cost
		}
	}
}

// focus sweeps again over the variables that were beyond their slack, if they
// are few, and reports whether they were. The last are often rare features that hold each other up.
func (s *Solver) focus(ctx context.Context, all []*Variable) bool {
	var unmet []*Variable
	whole, part := 0.0, 0.0
	for _, v := range all {
		if whole += costOf(v); v.unmet {
			unmet, part = append(unmet, v), part+costOf(v)
		}
	}
	for spent := part; spent < whole/4; spent += part {
		if s.sweep(ctx, unmet).Unmet == 0 {
			break
		}
	}
	return part < whole/4
}

// sweep minimises over each variable in turn, and sums up the violations that it met.
func (s *Solver) sweep(ctx context.Context, order []*Variable) (progress Progress) {
	for _, v := range order {
		if ctx.Err() != nil {
			return Progress{}
		}
		slope := s.slope(v)
		if progress.Count(v, slope) <= v.Slack/4 {
			continue
		}
		if best := v.Best(v.Step, slope, v.Curvature+v.L2); best != v.Step {
			s.bent.move(s.read(v), best-v.Step)
			v.Step, s.unmoved = best, false
		}
	}
	return progress
}
