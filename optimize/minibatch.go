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
	// [Adam] then monitor their epochs by it, and work out no gradient for that.
	Value func(x []float64) (float64, error)
}

// batches divides a run's terms into the batches of each epoch.
type batches struct {
	SparseTerms
	options Batching
	run     *Run
	order   []int
	count   int // in an epoch

	loadSpans func(terms []int) []int // the caller's own Load, if there are spans
}

func (b Batching) open(r *Run, start *Point) (*batches, error) {
	if !(b.Step >= 0) || math.IsInf(b.Step, 1) || b.BatchSize < 0 || b.Epochs < 0 {
		return nil, fmt.Errorf("the step (%g), the batch size (%d) and the epochs (%d) must be finite and not negative",
			b.Step, b.BatchSize, b.Epochs)
	}
	n, terms := len(start.X), max(r.Terms(), 1)
	d := &batches{options: b, run: r, order: kernel.UpTo(terms), count: 1 + (terms-1)/cmp.Or(b.BatchSize, DefaultBatchSize)}
	if b.Sparse == nil {
		d.SparseTerms = denseTerms(r, n)
	} else if sparse, err := b.Sparse(r.Context()); err != nil {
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
	return d, d.openSpans(n)
}

// openSpans checks the spans, and makes Load return coordinates for the methods that want those.
func (b *batches) openSpans(n int) error {
	if b.Spans == nil {
		return nil
	}
	if len(b.Spans) < 2 || b.Spans[0] != 0 || b.Spans[len(b.Spans)-1] != n || !slices.IsSorted(b.Spans) {
		return fmt.Errorf("the spans must rise from 0 to %d", n)
	}
	var coordinates []int
	b.loadSpans = b.Load
	b.Load = func(terms []int) []int {
		spans := b.loadSpans(terms)
		if len(spans) == len(b.Spans)-1 && len(coordinates) == n {
			return coordinates
		}
		coordinates = coordinates[:0]
		for _, s := range spans {
			for j := b.Spans[s]; j < b.Spans[s+1]; j++ {
				coordinates = append(coordinates, j)
			}
		}
		return coordinates
	}
	return nil
}

// denseTerms takes every term to depend on all n coordinates.
func denseTerms(r *Run, n int) SparseTerms {
	var batch []int
	all := kernel.UpTo(n)
	return SparseTerms{
		Load: func(terms []int) []int {
			batch = terms
			return all
		},
		Gradient: func(grad, x []float64) error {
			if !allFinite(x) { // the epoch is lost, and the function need not see it
				return nil
			}
			at := atBatch(r, batch, slices.Clone(x))
			copy(grad, at.Grad)
			if !at.finite() {
				kernel.Scale(math.NaN(), grad)
			}
			return r.f.err
		},
	}
}

// atBatch is [Run.AtSample], but for all the terms it evaluates the problem itself.
func atBatch(r *Run, terms []int, x []float64) *Point {
	if len(terms) >= r.Terms() {
		return r.f.at(x)
	}
	return r.f.atSample(terms, x)
}

func (b *batches) shuffle() {
	b.run.Rand().Shuffle(len(b.order), func(i, j int) { b.order[i], b.order[j] = b.order[j], b.order[i] })
}

// remember keeps the order, since each shuffle starts from the last.
func (b *batches) remember(s *snapshot) {
	keepAll(s, "order", b.order)
	if s.restoring && !slices.Equal(slices.Sorted(slices.Values(b.order)), kernel.UpTo(len(b.order))) {
		s.err = fmt.Errorf("its order is not of %d terms", len(b.order))
	}
}

// terms returns batch i. The sizes differ by one at most, since a small last batch would be a noisy one.
func (b *batches) terms(i int) []int {
	size, larger := len(b.order)/b.count, len(b.order)%b.count
	return b.order[i*size+min(i, larger) : (i+1)*size+min(i+1, larger)]
}

// each loads the batches of an epoch in turn, and calls step with its number and its coordinates.
func (b *batches) each(step func(i int, coordinates []int)) {
	b.shuffle()
	for i := 0; i < b.count && b.run.f.ready(); i++ {
		step(i, b.Load(b.terms(i)))
	}
}

// gradient finds that of the loaded batch, and sees that it is counted.
func (b *batches) gradient(grad, x []float64) {
	f := b.run.f
	if f.err != nil {
		return
	}
	if b.options.Sparse != nil && f.problem.Meter == nil {
		b.run.Charge(1 / float64(b.count))
	}
	f.fail(b.Gradient(grad, x))
}

// firstStep returns one over the greatest curvature of a few batches, which is
// more than the whole function's, and the more so the smaller they are.
func (b *batches) firstStep(at *Point) float64 {
	const tried, products = 8, 6
	roots, greatest := slices.Clone(b.Scale), 0.0
	for j, scale := range roots {
		roots[j] = math.Sqrt(scale)
	}
	b.shuffle()
	for i := range min(tried, b.count) {
		hessian := inUnits(b.run.f.hessian(atBatch(b.run, b.terms(i), at.X)), roots)
		spectrum := b.run.f.extremes(Lanczos{MaxIterations: products, Seed: uint64(i)}, hessian, len(at.X))
		greatest = max(greatest, spectrum.Greatest.Value, -spectrum.Least.Value)
	}
	if step := 1 / greatest; isFinite(step) {
		return step
	}
	return orOne(maxAbs(at.X)) / maxAbs(at.Grad)
}
