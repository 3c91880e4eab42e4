package linear

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// robustDelta is 1.345 standard deviations, which keeps 95% of least squares' efficiency on normal errors.
// The deviation is estimated from a quantile of the residuals' sizes, which stands for their median.
// If that is zero, their mean serves.
func (t *targets) robustDelta(residuals []float64, share float64) float64 {
	const normalQuartile = 0.6744897501960817
	sizes := sizesOf(residuals)
	return 1.345 * cmp.Or(t.quantile(sizes, share)/normalQuartile, t.mean(sizes)*math.Sqrt(math.Pi/2))
}

func sizesOf(residuals []float64) []float64 {
	sizes := make([]float64, len(residuals))
	for i, r := range residuals {
		sizes[i] = math.Abs(r)
	}
	return sizes
}

// leastDelta is a share of the targets' spread. Below it, rounding in the scores would defeat the proof.
const leastDelta = 1e-9

// learnDelta sets δ from the residuals of pilot fits. They owe nothing to the caller's penalty, so one δ serves a whole path.
func (f *Fitter) learnDelta(ctx context.Context, l *huber) error {
	const crowded = 0.9 // coefficients for each row, beyond which too few residuals are left to go by
	p := &pilot{objective: f.objective, huber: *l}
	p.huber.y, p.loss, p.penalised = slices.Clone(l.y), &p.huber, true
	coefficients := float64(p.intercepts())
	for _, scale := range p.design.Scale {
		if scale != 0 {
			coefficients++
		}
	}
	learn := p.byResiduals
	if coefficients > crowded*float64(p.design.AllRows()) {
		learn = p.byHeldOutRows
	}
	delta, err := learn(ctx, coefficients)
	if err != nil {
		return err
	}
	const negligible = 1e-6
	switch farthest := l.ranks.Max(sizesOf(p.huber.y)); {
	case delta > leastDelta*l.delta:
		l.setDelta(delta)
	case farthest > negligible*l.delta: // most rows fit exactly, so there is no noise to go by
		l.setDelta(max(negligible*min(farthest, l.delta), leastDelta*l.delta))
	default: // all rows do, and a vanishing δ would only let any penalty crush the fit
	}
	f.objective.base = l.base
	return nil
}

// A pilot is a Huber fit whose targets are the residuals of its last round. Its ridge
// therefore pulls towards that round and not towards zero, and leaves no bias in the end.
type pilot struct {
	objective
	huber huber // the objective's loss
}

// refit takes one round.
func (p *pilot) refit(ctx context.Context, delta, ridge, tol float64) error {
	p.huber.setDelta(delta)
	p.base, p.penalty = p.huber.base, make([]float64, p.design.Width())
	for j := range p.design.Scale {
		p.penalty[j] = ridge
	}
	method, _, err := p.method(Auto, Tuning{})
	if err != nil {
		return err
	}
	run, err := optimize.Minimize(ctx, p.problem(), p.baselinePoint(), method, optimize.Settings{Tol: tol, MaxIterations: 200})
	if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
		return err
	}
	at, err := p.at(ctx, run.X)
	if err != nil {
		return err
	}
	copy(p.huber.y, at.state)
	kernel.Scale(-1, p.huber.y)
	return nil
}

// byResiduals alternates a fit with setting δ, until that settles.
func (p *pilot) byResiduals(ctx context.Context, coefficients float64) (float64, error) {
	const maxRounds, steady = 100, 1e-3
	delta, least := p.huber.delta, leastDelta*p.huber.delta
	ridge := min(math.Pow(coefficients/float64(p.design.AllRows()), 3), 1e-6)
	// A fit can zero as many residuals as it has coefficients. Beyond a quarter of the rows, that drags the median down.
	crowding := coefficients * p.huber.ranks.Total(kernel.Dot(p.weights, p.weights))
	share := min(max(math.Sqrt(crowding), 0.5), 0.95)
	for range maxRounds {
		if err := p.refit(ctx, delta, ridge, 1e-8); err != nil {
			return 0, err
		}
		before := delta
		if delta = max(p.huber.robustDelta(p.huber.y, share), least); math.Abs(delta-before) <= steady*before {
			break
		}
	}
	return delta, nil
}

// byHeldOutRows is for wide data, which could be fitted exactly. There the noise is what
// cannot be predicted, so it lowers the ridge for as long as that helps the rows it holds out.
func (p *pilot) byHeldOutRows(ctx context.Context, coefficients float64) (float64, error) {
	const heldShare, patience, progress = 0.25, 2, 0.9
	const negligible = 1e-12 // stands for a weight of zero, which solvers divide by
	held := targets{weights: make([]float64, len(p.huber.y)), ranks: p.huber.ranks}
	kept, total := slices.Clone(p.weights), 0.0
	for row, weight := range kept {
		if uniform(0, p.design.Share().First+row) < heldShare {
			held.weights[row], kept[row], total = weight, negligible*weight, total+weight
		}
	}
	delta, least := p.huber.delta, leastDelta*p.huber.delta
	if total = p.huber.ranks.Total(total); total == 0 {
		return delta, nil
	}
	kernel.Scale(1/total, held.weights)
	p.weights, p.huber.weights = kept, kept
	best := held.robustDelta(p.huber.y, 0.5)
	for ridge, idle := coefficients/float64(p.design.AllRows()), 0; idle < patience && delta > least; ridge /= 10 {
		if err := p.refit(ctx, delta, ridge, 1e-2); err != nil {
			return 0, err
		}
		idle++
		if scale := held.robustDelta(p.huber.y, 0.5); scale < progress*best {
			best, delta, idle = scale, min(delta, scale), 0
		}
	}
	return delta, nil
}

// grip is the share of the baseline's curvature that holds the rows at their distance from it.
// It is small if Huber's δ is, and a penalty must then be as much smaller to leave a feature free.
func (o *objective) grip() float64 {
	if l, ok := o.loss.(*huber); ok && o.base.loss > 0 {
		return min(l.delta*l.delta/o.base.loss, 1)
	}
	return 1
}
