package optimize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// DefaultBatchSize is the batch size of the zero [Batching].
const DefaultBatchSize = 32

// Batching is what the mini-batch methods share. An epoch takes every term once,
// in a new random order, and is one iteration of the run. In a problem with no
// [Problem.Sample] the whole function is the only term.
type Batching struct {
	// Step is the first step size. If it is zero it comes from the curvature,
	// and is cut whenever an epoch goes wrong.
	Step float64
	// BatchSize is the most terms in a batch. It defaults to [DefaultBatchSize].
	BatchSize int
	// Epochs ends the run as [Stopped]. For [SGD] and [Adam] it defaults to enough
	// for 20,000 steps, but at least 30 and at most 1,000.
	Epochs int
	// Sparse, if set, is called once in each run for a cheaper way to the batches' gradients.
	Sparse func(ctx context.Context) (*SparseTerms, error)
}

// SparseTerms describe terms that each depend on few coordinates, apart from a
// ridge ½·Σ Ridge[j]·x[j]² that they all share. A step then costs in proportion
// to its batch's coordinates, and the others catch up when they are next needed.
type SparseTerms struct {
	Ridge []float64
	// Scale multiplies each coordinate's step, unless the run is [Settings.Plain].
	Scale []float64
	// Load chooses a batch and returns its coordinates.
	Load func(terms []int) (coordinates []int)
	// Gradient finds the batch's mean gradient without the ridge. It reads x and
	// sets grad in the batch's coordinates only.
	Gradient func(grad, x []float64) error

	// Spans, if set, groups the coordinates: span s is from Spans[s] up to Spans[s+1].
	// Load then returns spans, and Ridge and Scale must not vary within one.
	Spans []int
	// Value, if set, returns the whole function to five digits or more. [SGD] and
	// [Adam] then watch their epochs by it, and work out no gradient for that.
	Value func(x []float64) (float64, error)
}

// batches deals a run's terms.
type batches struct {
	SparseTerms
	run   *Run
	order []int
	count int // in an epoch

	loadSpans func(terms []int) []int
}

func (b Batching) open(r *Run, start *Point) (*batches, error) {
	if !(b.Step >= 0) || math.IsInf(b.Step, 1) || b.BatchSize < 0 || b.Epochs < 0 {
		return nil, fmt.Errorf("the step (%g), the batch size (%d) and the epochs (%d) must be finite and not negative", b.Step, b.BatchSize, b.Epochs)
	}
	n, terms := len(start.X), max(r.Terms(), 1)
	d := &batches{run: r, order: upTo(terms), count: 1 + (terms-1)/cmp.Or(b.BatchSize, DefaultBatchSize)}
	if b.Sparse == nil {
		d.SparseTerms = r.denseTerms(n)
	} else if sparse, err := b.Sparse(r.ctx); err != nil {
		return nil, err
	} else {
		d.SparseTerms = *sparse
	}
	if d.Ridge == nil {
		d.Ridge = make([]float64, n)
	}
	if d.Scale == nil || r.settings.Plain {
		d.Scale = slices.Repeat([]float64{1}, n)
	}
	if len(d.Ridge) != n || len(d.Scale) != n {
		return nil, fmt.Errorf("the ridge has %d coordinates, the scale %d and x %d", len(d.Ridge), len(d.Scale), n)
	}
	if gradient := d.Gradient; b.Sparse != nil && r.problem.Meter == nil {
		d.Gradient = func(grad, x []float64) error {
			r.Charge(1 / float64(d.count))
			return gradient(grad, x)
		}
	}
	return d, d.openSpans(n)
}

// denseTerms takes every term to depend on all n coordinates.
func (r *Run) denseTerms(n int) SparseTerms {
	var batch []int
	all := upTo(n)
	return SparseTerms{
		Load: func(terms []int) []int {
			batch = terms
			return all
		},
		Gradient: func(grad, x []float64) error {
			if !allFinite(x) { // the epoch is lost, and the function need not see it
				return nil
			}
			at, err := r.atSome(batch, slices.Clone(x))
			if err != nil {
				return err
			}
			if copy(grad, at.Grad); !at.finite() {
				kernel.Scale(math.NaN(), grad)
			}
			return nil
		},
	}
}

// atSome is [Run.AtSample], but for all the terms it evaluates the problem itself.
func (r *Run) atSome(terms []int, x []float64) (*Point, error) {
	if len(terms) >= r.Terms() {
		return r.At(x)
	}
	return r.AtSample(terms, x)
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (b *batches) shuffle() {
	b.run.Rand().Shuffle(len(b.order), func(i, j int) { b.order[i], b.order[j] = b.order[j], b.order[i] })
}

// terms returns batch i. The sizes differ by one at most, since a small last batch would be a noisy one.
func (b *batches) terms(i int) []int {
	size, larger := len(b.order)/b.count, len(b.order)%b.count
	return b.order[i*size+min(i, larger) : (i+1)*size+min(i+1, larger)]
}

// each loads the batches of an epoch in turn, and calls step with its number and its coordinates.
func (b *batches) each(step func(i int, coordinates []int) error) error {
	b.shuffle()
	for i := range b.count {
		if err := cmp.Or(b.run.ctx.Err(), step(i, b.Load(b.terms(i)))); err != nil {
			return err
		}
	}
	return nil
}

// stableStep returns one over the greatest curvature of a few batches, which is
// more than the whole function's, and the more so the smaller they are.
func (b *batches) stableStep(at *Point) (float64, error) {
	const tried, products = 8, 6
	roots, scratch, greatest := slices.Clone(b.Scale), make([]float64, len(at.X)), 0.0
	for j, scale := range roots {
		roots[j] = math.Sqrt(scale)
	}
	b.shuffle()
	for i := range min(tried, b.count) {
		batch, err := b.run.atSome(b.terms(i), at.X)
		if err != nil {
			return 0, err
		}
		hessian := b.run.Hessian(batch)
		spectrum, err := Lanczos{MaxIterations: products, Seed: uint64(i)}.Extremes(func(dst, v []float64) error {
			kernel.Times(scratch, roots, v)
			err := hessian(dst, scratch)
			kernel.Times(dst, roots, dst)
			return err
		}, len(at.X))
		if err != nil {
			return 0, err
		}
		greatest = max(greatest, spectrum.Greatest.Value, -spectrum.Least.Value)
	}
	if step := 1 / greatest; isFinite(step) {
		return step, nil
	}
	return orOne(maxAbs(at.X)) / maxAbs(at.Grad), nil
}

// landed evaluates the end of an epoch, and returns nil if the function is not finite there.
func landed(evaluate func(x []float64) (*Point, error), x []float64) (*Point, error) {
	if !allFinite(x) {
		return nil, nil
	}
	at, err := evaluate(x)
	if err != nil || !at.finite() {
		return nil, err
	}
	return at, nil
}

// blownUp reports whether an epoch ended so far above the start that no noise explains it.
func blownUp(start, at *Point) bool { return at == nil || at.F-start.F > 1e6*orOne(math.Abs(start.F)) }

// cut returns the factor for a step that made things worse.
func cut(start, at *Point) float64 {
	if blownUp(start, at) {
		return 0.1
	}
	return 0.5
}

func (r *Run) divergeIn(epoch int, step float64) error {
	return r.Diverge(fmt.Sprintf("the function blew up in epoch %d; a step of %g is too long", epoch, step))
}

func (r *Run) stopAfter(epochs int) error {
	return r.Stop(fmt.Sprintf("epoch %d was the last", epochs))
}
