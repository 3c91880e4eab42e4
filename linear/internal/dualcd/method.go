// Package dualcd is coordinate descent on the dual of a linear model (Shalev-Shwartz and Zhang, 2013).
//
// It keeps a slope aᵢ for each row, with w = −Λ⁻¹·Σ sᵢaᵢxᵢ, and takes the rows in
// random order, giving each the slope that its own new score calls for. A step
// costs one row, however many features there are, and is exact however long the row.
package dualcd

import (
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// Method minimises an objective that has an L2 penalty on every feature.
type Method struct {
	*glm.Evaluator
	// Prove bounds the gap at a point, given scores whose slopes are nearly the optimum's.
	Prove func(p *glm.Point, dualScores []float64, want float64) (float64, error)

	// Fallback, if set, takes over once Slow says so of the gains of the epochs so far.
	Fallback optimize.Method
	Slow     func(gains []float64) bool
}

// Traits says that f may rise for long while the dual makes progress.
func (m Method) Traits() optimize.Traits { return optimize.Traits{Noisy: m.Fallback == nil} }

// Minimize implements [optimize.Method].
func (m Method) Minimize(r *optimize.Run, at *optimize.Point) (err error) {
	if slices.Contains(m.L2[:len(m.Design.Scale)], 0) {
		return errors.New("dual-cd needs an L2 penalty on every feature; use another solver")
	}
	d := newDual(r.Context(), m.Objective, at)
	start, goal := at, r.Tolerance(at)
	proven := -1.0 // what the dual point proved of the last iterate, if it was tried
	for r.Continue(at) {
		if proven >= 0 { // that fell short, so aim lower by as much
			goal = d.likelyGap * min(max(r.Tolerance(at)/proven, 0.1), 1) / 1.5
		}
		goal = min(goal, r.Tolerance(at))
		slow := m.descend(r, d, goal)
		if at, err = r.At(d.coefficients()); err != nil {
			return err
		}
		if proven = -1; d.likelyGap <= r.Tolerance(at) {
			p := m.Latest()
			proven, at.Gap = 0, func(want float64) (_ float64, err error) {
				proven, err = m.Prove(p, d.scores.Data, want)
				return proven, err
			}
		}
		if !(at.F <= math.MaxFloat64) || slow && start.F < at.F {
			at = start
		}
		if slow {
			return m.Fallback.Minimize(r, at)
		}
	}
	return nil
}

// descend takes epochs until the gap should be within the goal, since a check costs more
// than an epoch. It never goes long without a check, and returns at once if the fallback would do better.
func (m Method) descend(r *optimize.Run, d *dual, goal float64) (slow bool) {
	const most = 16
	for range most {
		d.epoch(r.Context(), r.Rand())
		if d.likelyGap <= goal || r.Context().Err() != nil {
			break
		}
		if m.Fallback != nil && m.Slow(d.gains) {
			return true
		}
	}
	return false
}
