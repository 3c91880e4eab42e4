package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/optimize"
)

// A narrowing is the objective in a working set of sparse columns that is kept by
// rows. A pass over those uses every core and finds the coefficients in cache, while
// coordinate descent uses one and waits for the rows' scores. Where rows far
// outnumber the columns, OWL-QN needs few enough passes to come out ahead.
type narrowing struct {
	elastic
	whole *elastic
	ids   []int   // of the set, in the whole
	tol   float64 // the gap that is wanted

	// These are sizes of the [narrowing.violations].
	least     []float64 // so far, at each iterate
	lookOut   float64   // at which to look at the other coefficients
	promising float64   // above which the gap is not worth finding

	scratch []float64
}

var errCrawling = errors.New("the working set is too ill-conditioned for OWL-QN")

// rowsPerColumn is the least for which a [narrowing] is tried.
const rowsPerColumn = 2

// mayGoByRows is [workingSet.suitsRows] before the set is chosen.
func (w *workingSet) mayGoByRows() bool {
	return !w.crawled && w.outputs == 1 && w.design.Sparse() && min(w.design.Width(), w.design.Rows()/rowsPerColumn) > lasso.MaxFactor
}

// suitsRows reports whether to try a [narrowing] on a working set. A small one is
// better off with a factor, and a free feature needs Newton's steps for its proof.
func (w *workingSet) suitsRows(ids []int) bool {
	free := func(j int) bool { return j < len(w.design.Scale) && w.l1[j]+w.penalty[j] == 0 }
	return w.mayGoByRows() && len(ids) > lasso.MaxFactor && w.design.Rows() >= rowsPerColumn*len(ids) && !slices.ContainsFunc(ids, free)
}

// improveByRows is like [workingSet.improve], from the known evaluation. If it does badly it is not tried again.
func (w *workingSet) improveByRows(ctx context.Context, ids []int, tol float64) (_ []float64, err error) {
	const memory = 40 // its steps cost little beside a pass
	from, features := w.known, ids[:len(ids)-w.intercepts()]
	if w.narrow, err = w.design.Subset(ctx, features, w.narrow); err != nil {
		return nil, err
	}
	defer w.design.ChargeFor(w.narrow)
	o := *w.objective
	o.design, o.penalty, o.latest, o.resumable = w.narrow, kernel.Pick(w.penalty, ids), nil, nil
	n := narrowing{whole: w.elastic, ids: ids, tol: tol, promising: math.Inf(1), elastic: elastic{
		moments:   design.Moments{Mean: kernel.Pick(w.moments.Mean, features), Deviation: kernel.Pick(w.moments.Deviation, features)},
		objective: &o, l1: kernel.Pick(w.l1, ids), lower: kernel.Pick(w.lower, ids), upper: kernel.Pick(w.upper, ids),
		known: evaluation{x: kernel.Pick(from.x, ids), grad: kernel.Pick(from.grad, ids), penalty: o.penalty, f: from.f},
	}}
	n.lookOutAfter(n.violations(n.known.x, n.known.grad), w.crowded)

	problem := n.problem(n.at)
	problem.Spike = n.spike()
	result, err := optimize.Minimize(ctx, problem, n.known.x, optimize.OWLQN{Memory: memory}, optimize.Settings{})
	if w.crawled = err != nil || result.Iterations == 0; w.crawled {
		w.narrow = nil
	} else if n.lookOut < n.least[len(n.least)-1] && o.design.Ones {
		result.X = n.settleIntercept(ctx, result.X)
	}
	return n.widen(result.X), ctx.Err()
}

// widen returns all the coefficients, given the set's.
func (n *narrowing) widen(x []float64) []float64 {
	all := make([]float64, n.whole.variables())
	for at, id := range n.ids {
		all[id] = x[at]
	}
	return all
}

// lookOutAfter plans a look at the other coefficients if the slopes have far enough to move for some to enter.
func (n *narrowing) lookOutAfter(size float64, crowded bool) {
	const far = 0.02 // as a share of their penalties
	switch n.lookOut = 0; {
	case crowded:
		n.lookOut = size / 30
	case size > far*far*kernel.Dot(n.l1, n.l1):
		n.lookOut = size / 1000
	}
}

// othersEnter makes a pass over all the columns, and reports whether any outside the set is about to enter.
func (n *narrowing) othersEnter(ctx context.Context, x []float64, size float64) (bool, error) {
	at, err := n.whole.at(ctx, n.widen(x))
	if err != nil {
		return false, err
	}
	drift, inSet := 2*math.Sqrt(size/float64(len(x))), n.ids // how far a slope may yet move
	for j, slope := range at.Grad {
		if len(inSet) > 0 && inSet[0] == j {
			inSet = inSet[1:]
		} else if slope != 0 && n.whole.term(j).Violation(0, slope+math.Copysign(drift, slope)) != 0 {
			return true, nil
		}
	}
	return false, nil
}

func (n *narrowing) at(ctx context.Context, x []float64) (*optimize.Point, error) {
	at, err := n.elastic.at(ctx, x)
	if err == nil {
		f, grad := at.F, at.Grad
		at.Gap = func(float64) (float64, error) {
			if done, err := n.done(ctx, x, f, grad); !done {
				return math.Inf(1), err
			}
			return 0, nil // which ends the descent, and proves nothing: the pass over all the columns does that
		}
	}
	return at, err
}

// done reports whether the set is solved, or it is time for another.
func (n *narrowing) done(ctx context.Context, x []float64, f float64, grad []float64) (bool, error) {
	const window, leastFall = 15, 10 // any slower, and coordinate descent is likely to win
	now, size := len(n.least), n.violations(x, grad)
	if n.least = append(n.least, size); now > 0 {
		n.least[now] = min(size, n.least[now-1])
	}
	if now >= window && n.least[now] > n.least[now-window]/leastFall {
		return false, errCrawling
	}
	if size <= n.lookOut {
		if enter, err := n.othersEnter(ctx, x, size); enter || err != nil {
			return enter, err
		}
		n.lookOutAfter(size, false)
	}
	if size > n.promising {
		return false, nil
	}
	want := n.tol * f
	if n.design.Ones { // settling it will move the other slopes a little
		grad, want = append(slices.Clone(grad[:len(grad)-1]), 0), want/2
	}
	gap, _, _ := n.bound(x, f, grad, 0)
	n.promising = size * min(10*want/gap, 1) // a gap falls no faster than the size, but for luck
	return gap <= want, nil
}

// violations returns the sum of their squares.
func (n *narrowing) violations(x, grad []float64) float64 {
	n.scratch = append(n.scratch[:0], grad...)
	kernel.LeastSubgradient(n.scratch, x, n.l1, n.lower, n.upper)
	return kernel.Dot(n.scratch, n.scratch)
}

// settleIntercept takes Newton's steps in it alone, since the proof needs its slope to be zero.
func (n *narrowing) settleIntercept(ctx context.Context, x []float64) []float64 {
	const maxSteps = 4
	best, least, last := x, math.Inf(1), len(x)-1
	for range maxSteps {
		p, err := n.objective.at(ctx, x)
		if err != nil || !(math.Abs(p.grad[last]) < least) {
			break
		}
		if best, least = x, math.Abs(p.grad[last]); least <= n.noise(p.f)/2 {
			break
		}
		_, curvature, err := p.sweep(design.Pass{Totals: 1}, func(b design.Batch, state design.Mat) {
			p.loss.Curvature(b, state)
			for _, h := range b.Z.Data {
				b.Totals[0] += h
			}
		})
		if err != nil {
			break
		}
		x = slices.Clone(x)
		x[last] -= p.grad[last] / curvature[0]
	}
	return best
}
