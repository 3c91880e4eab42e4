package family

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// robustDelta is 1.345 standard deviations, which keeps 95% of least squares' efficiency on normal errors.
// The deviation is estimated from a quantile of the residuals' sizes, which stands for their median.
// If that is zero, their mean serves.
func (t *Targets) robustDelta(residuals []float64, share float64) float64 {
	const normalQuartile = 0.6744897501960817
	sizes := sizesOf(residuals)
	return 1.345 * cmp.Or(t.quantile(sizes, share)/normalQuartile, t.mean(sizes)*math.Sqrt(math.Pi/2))
}

// MedianSize returns the median of the targets' distances from zero.
func (t *Targets) MedianSize() float64 { return t.median(sizesOf(t.Y)) }

func sizesOf(residuals []float64) []float64 { return lists.Map(residuals, math.Abs) }

// leastDelta is a share of the targets' spread. Below it, rounding in the scores would defeat the proof.
const leastDelta = 1e-9

// Calibrate sets δ from the residuals of pilot fits.
// They owe nothing to the caller's penalty, so one δ serves a whole path.
func (l *huberLoss) Calibrate(fits Pilot) error {
	if l.given {
		return nil
	}
	const crowded = 0.9 // coefficients for each row, beyond which too few residuals are left to go by
	p := &pilot{Pilot: fits, huber: *l}
	p.huber.Y = slices.Clone(l.Y)
	learn := p.byResiduals
	if p.Coefficients > crowded*float64(p.Rows) {
		learn = p.byHeldOutRows
	}
	delta := learn()
	const negligible = 1e-6
	switch farthest := l.Largest(sizesOf(p.huber.Y)); {
	case p.err != nil:
	case delta > leastDelta*l.base.Delta:
		l.setDelta(delta)
	case farthest > negligible*l.base.Delta: // most rows fit exactly, so there is no noise to go by
		l.setDelta(max(negligible*min(farthest, l.base.Delta), leastDelta*l.base.Delta))
	default: // all rows do, and a vanishing δ would only let any penalty crush the fit
	}
	return p.err
}

// A pilot is a Huber fit whose targets are the residuals of its last round. Its ridge
// therefore pulls towards that round and not towards zero, and leaves no bias in the end.
type pilot struct {
	Pilot
	huber huberLoss
	err   error // of the last round, after which none is taken
}

func (p *pilot) refit(delta, ridge, tol float64) {
	p.huber.setDelta(delta)
	var residuals []float64
	residuals, p.err = p.Fit(&p.huber, ridge, tol)
	copy(p.huber.Y, residuals)
	kernel.Scale(-1, p.huber.Y)
}

// byResiduals alternates a fit with setting δ, until that converges.
func (p *pilot) byResiduals() float64 {
	const maxRounds, steady = 100, 1e-3
	delta, least := p.huber.base.Delta, leastDelta*p.huber.base.Delta
	ridge := min(math.Pow(p.Coefficients/float64(p.Rows), 3), 1e-6)
	// A fit can zero as many residuals as it has coefficients. Beyond a quarter of the rows, that drags the median down.
	crowding := p.Coefficients * p.huber.total(kernel.Dot(p.huber.Weights, p.huber.Weights))
	share := min(max(math.Sqrt(crowding), 0.5), 0.95)
	// At the start all the rows of a rare level can lie beyond δ, where there is no curvature and Newton's method
	// is slow. An inexact round under a firm ridge brings them near.
	p.refit(delta, 1, 1e-2)
	for round := 0; round < maxRounds && p.err == nil; round++ {
		p.refit(delta, ridge, 1e-8)
		before := delta
		if delta = max(p.huber.robustDelta(p.huber.Y, share), least); math.Abs(delta-before) <= steady*before {
			break
		}
	}
	return delta
}

// byHeldOutRows is for wide data, which could be fitted exactly. There the noise is what
// cannot be predicted, so it lowers the ridge for as long as that helps the rows it holds out.
func (p *pilot) byHeldOutRows() float64 {
	const heldShare, patience, progress = 0.25, 2, 0.9
	const negligible = 1e-12 // stands for a weight of zero, which solvers divide by
	held := p.huber.Targets
	held.Weights = make([]float64, len(held.Y))
	kept, total := slices.Clone(p.huber.Weights), 0.0
	for row, weight := range kept {
		if p.Uniform(row) < heldShare {
			held.Weights[row], kept[row], total = weight, negligible*weight, total+weight
		}
	}
	delta, least := p.huber.base.Delta, leastDelta*p.huber.base.Delta
	if total = p.huber.total(total); total == 0 {
		return delta
	}
	kernel.Scale(1/total, held.Weights)
	p.huber.Weights = kept
	best := held.robustDelta(p.huber.Y, 0.5)
	for ridge, idle := p.Coefficients/float64(p.Rows), 0; idle < patience && delta > least && p.err == nil; ridge /= 10 {
		p.refit(delta, ridge, 1e-2)
		idle++
		if scale := held.robustDelta(p.huber.Y, 0.5); scale < progress*best {
			best, delta, idle = scale, min(delta, scale), 0
		}
	}
	return delta
}
