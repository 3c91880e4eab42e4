package additive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/validate"
)

// A fit is a model in the making, on the rows of one frame. A stage of the search works on a clone, and may be discarded.
type fit struct {
	*likelihood
	frame *frame
	terms []*term

	scores     design.Mat
	value      float64    // of the loss there
	slopes     design.Mat // weighted; within a step, those of its quadratic model
	curvature  *curvature // at these scores, or at some near them
	dispersion float64    // the noise's variance, in units of the loss's curvature
}

// newFit starts from the intercept alone.
func newFit(l *likelihood, rows *frame) *fit {
	f := &fit{likelihood: l, frame: rows, dispersion: 1}
	f.scores = kernel.Wrap(rows.rows, len(l.base.Intercept), slices.Repeat(l.base.Intercept, rows.rows))
	f.measureDispersion(f.differentiate())
	return f
}

// differentiate brings the loss and its derivatives up to date with the scores. It returns the sum of the true curvature.
func (f *fit) differentiate() float64 {
	state, second := kernel.NewMat[float64](f.scores.Rows, f.scores.Cols), kernel.NewMat[float64](f.scores.Rows, f.scores.Cols)
	f.slopes = cloneOf(f.scores)
	f.value = f.evaluate(0, f.slopes, state)
	f.loss.Curvature(batchOf(0, second), state)
	const fewCurved = 0.1
	if f.family.HasDelta && floats.Sum(second.Data) < fewCurved { // under a small δ, the quadratic that lies above the loss serves
		for i, residual := range state.Data {
			second.Data[i] = f.loss.Rows().Weights[i] * min(1, f.base.Delta/math.Abs(residual))
		}
	}
	if f.base.Width > 0 {
		f.shareCurvature(second.Data)
	}
	if f.curvature == nil || !f.curvature.isNear(second) {
		f.curvature = newCurvature(f.frame, second)
	}
	return floats.Sum(second.Data)
}

// with returns a clone that has more terms, each at zero.
func (f *fit) with(bases ...*basis) *fit {
	clone := *f
	clone.scores, clone.slopes = cloneOf(f.scores), cloneOf(f.slopes)
	clone.terms = lists.Map(f.terms, func(t *term) *term { return &term{t.basis, slices.Clone(t.coef), t.variance, t.freedom} })
	for _, b := range bases {
		clone.terms = append(clone.terms, f.newTerm(b))
	}
	return &clone
}

// newTerm guesses a variance, as a share of what is still unexplained. The intercept's leaves it all but free.
func (f *fit) newTerm(b *basis) *term {
	const share, vague = 0.02, 1e4
	t := &term{basis: b, coef: make([]float64, b.size*f.scores.Cols), variance: share * f.dispersion / f.base.Curvature}
	if b.group == interceptGroup {
		t.variance = vague * f.unit()
	}
	return t
}

// leastVariance, in units of [likelihood.unit], leaves a term next to nothing.
const leastVariance = 1e-8

// ridge is a term's L2 penalty, beside the mean loss.
func (f *fit) ridge(t *term) float64 { return max(f.dispersion/f.cases/t.variance, f.leastRidge()) }

func (f *fit) penalty() (sum float64) {
	for _, t := range f.terms {
		sum += f.ridge(t) * kernel.Dot(t.coef, t.coef) / 2
	}
	return sum
}

// measureDispersion uses Pearson's residuals. Classes have no dispersion to measure.
func (f *fit) measureDispersion(curvature float64) {
	if f.family.Link.Classifies() {
		return
	}
	squares, freedom := 0.0, f.cases
	for i, weight := range f.loss.Rows().Weights {
		if weight > 0 { // one that is tiny beside the others may have become zero
			squares += f.slopes.Data[i] * f.slopes.Data[i] / weight
		}
	}
	for _, t := range f.terms {
		freedom -= t.freedom
	}
	const least = 1e-10 // of that with no model, which keeps some ridge on data that has no noise
	f.dispersion = max(squares/curvature*f.cases/max(freedom, 1), least*f.base.Curvature*f.unit())
}

// improve takes Newton steps by backfitting, each followed by an update of the variances, until the loss is steady.
// A term's variance is shrunk towards its group's by so many degrees of freedom.
func (f *fit) improve(ctx context.Context, pooling float64) error {
	const fewestSteps, mostSteps, steady = 2, 15, 0.005
	blocks := partition(f.terms, searchBlock)
	sweeps := min(len(blocks), 2) // for each step
	for step := 1; step <= mostSteps; step++ {
		for _, b := range blocks {
			if b.curvature != f.curvature {
				b.form(ctx, f.curvature)
			}
			if err := b.factor(ctx, f.ridge, nil); err != nil {
				return err
			}
			b.countFreedom(ctx, f.ridge)
		}
		start := f.with()
		for range sweeps {
			for _, b := range blocks {
				f.solveBlock(b)
			}
		}
		f.measureDispersion(f.backtrack(start))
		f.updateVariances(pooling)
		if step >= fewestSteps && math.Abs(start.value-f.value) <= steady*f.value {
			break
		}
	}
	return ctx.Err()
}

// solveBlock minimises the quadratic model over one block, and moves the model's slopes to match.
func (f *fit) solveBlock(b *block) {
	steps, change := make([][]float64, len(b.terms)), kernel.NewMat[float64](f.scores.Rows, f.scores.Cols)
	for at, t := range b.terms {
		steps[at] = f.frame.back(t.basis, f.slopes)
		kernel.Axpy(f.ridge(t), t.coef, steps[at])
	}
	b.solve(steps)
	for at, t := range b.terms {
		kernel.Scale(-1, steps[at])
		kernel.Axpy(1, steps[at], t.coef)
		f.frame.addScores(change, t.basis, t.values(steps[at]))
	}
	kernel.Axpy(1, change.Data, f.scores.Data)
	kernel.Times(change.Data, change.Data, b.curvature.rows.Data)
	kernel.Axpy(1, change.Data, f.slopes.Data)
}

// backtrack halves the step from start until the objective falls. It returns what [fit.differentiate] does.
func (f *fit) backtrack(start *fit) float64 {
	const mostHalvings = 30
	before := start.value + start.penalty()
	halve := func(x, from []float64) {
		kernel.Axpy(1, from, x)
		kernel.Scale(0.5, x)
	}
	for halvings := 0; ; halvings++ {
		curvature := f.differentiate()
		if f.value+f.penalty() <= before*(1+1e-12) || halvings == mostHalvings {
			return curvature
		}
		halve(f.scores.Data, start.scores.Data)
		for at, t := range f.terms {
			halve(t.coef, start.terms[at].coef)
		}
	}
}

// updateVariances is MacKay's update: a term's squared length over its degrees of freedom.
func (f *fit) updateVariances(pooling float64) {
	var squares, freedom [groups]float64
	for _, t := range f.terms {
		squares[t.group] += kernel.Dot(t.coef, t.coef)
		freedom[t.group] += t.freedom
	}
	for _, t := range f.terms[1:] { // but the intercept
		usual := squares[t.group] / max(freedom[t.group], 1e-6)
		t.variance = max((kernel.Dot(t.coef, t.coef)+pooling*usual)/(t.freedom+pooling), leastVariance*f.unit())
	}
}

// outputs returns those of a frame's rows, without their offsets or the baseline's center.
func (f *fit) outputs(ctx context.Context, rows *frame) design.Mat {
	rows.load(ctx, basesOf(f.terms))
	z := kernel.Wrap(rows.rows, len(f.base.Intercept), slices.Repeat(f.base.Intercept, rows.rows))
	for _, t := range f.terms {
		rows.addScores(z, t.basis, t.values(t.coef))
	}
	return z
}

// predict returns the scores of some other rows, beside their targets.
func (f *fit) predict(ctx context.Context, rows *frame, truth linear.Data) validate.Predictions {
	z := f.outputs(ctx, rows).Data
	for i := range z {
		if z[i] += f.base.Center; f.ceiling != nil {
			z[i] = min(z[i], *f.ceiling)
		}
		if truth.Offsets != nil {
			z[i] += truth.Offsets[i]
		}
	}
	scores := make([]float64, len(z)*(1+int(kernel.Bit(f.family.Link.Binary()))))
	f.family.Link.LayOut(scores, z)
	return f.family.Predictions(scores, truth.Y, truth.Weights)
}

func basesOf(terms []*term) []*basis {
	return lists.Map(terms, func(t *term) *basis { return t.basis })
}

// A trial is a new term, and its gain in the log of the marginal likelihood.
type trial struct {
	*term
	block *block // that it was tried in
	gain  float64
}

// try learns a new term's variance from the residuals. The other terms are held still, but for those in [fit.overlapping].
func (f *fit) try(ctx context.Context, b *basis) (trial, error) {
	const updates = 2 // of the variance
	t := f.newTerm(b)
	joint := alone(t)
	for _, other := range f.overlapping(b) {
		joint.terms, joint.size = slices.Insert(joint.terms, 0, new(*other)), joint.size+other.size
	}
	joint.form(ctx, f.curvature)
	grad := f.frame.back(b, f.slopes)
	for round := 0; ; round++ {
		if err := joint.factor(ctx, f.ridge, nil); err != nil {
			return trial{}, err
		}
		steps := lists.Map(joint.terms, func(t *term) []float64 { return make([]float64, len(t.coef)) })
		step := steps[len(steps)-1]
		copy(step, grad) // the others are at their best already
		joint.solve(steps)
		if round == updates {
			return trial{t, joint, (kernel.Dot(grad, step)*f.cases/f.dispersion - joint.logDeterminant(t.size, f.ridge(t))) / 2}, nil
		}
		joint.countFreedom(ctx, f.ridge)
		t.variance = max(kernel.Dot(step, step)/max(t.freedom, 1e-6), leastVariance*f.unit())
	}
}

// overlapping returns the intercept and a curve's own line. Held still, they would leave the curve to pay for a level
// and a slope that add nothing.
func (f *fit) overlapping(b *basis) []*term {
	if b.group != curveGroup || b.hasDiagonalGram() {
		return nil
	}
	return lists.Filter(f.terms, func(t *term) bool {
		return t.group == interceptGroup || t.line != nil && t.columns[0] == b.columns[0] && b.axes[0].Cycle == ""
	})
}
