package optimize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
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
	// Running, if set, returns the mean of the batches' own values over the epoch that has just ended at x.
	// While that is below the start it takes the place of Value, unless a rule for stopping needs the function
	// itself. It is too rough to choose among epochs by, so the latest then counts as the lowest.
	Running func(x []float64) float64
}

// batches divides a run's terms into the batches of each epoch.
type batches struct {
	SparseTerms
	options Batching
	run     *Run
	order   []int
	count   int   // in an epoch
	batch   []int // the terms that are loaded
	spanned []int // the coordinates of the latest spans
}

func (b Batching) open(r *Run, start *Point) (*batches, error) {
	if !(b.Step >= 0) || math.IsInf(b.Step, 1) || b.BatchSize < 0 || b.Epochs < 0 {
		return nil, fmt.Errorf("the step (%g), the batch size (%d) and the epochs (%d) must be finite and not negative",
			b.Step, b.BatchSize, b.Epochs)
	}
	n, terms := len(start.X), max(r.Terms(), 1)
	d := &batches{options: b, run: r, order: lists.UpTo(terms), count: 1 + (terms-1)/cmp.Or(b.BatchSize, DefaultBatchSize)}
	if b.Sparse == nil {
		all := lists.UpTo(n)
		d.Load = func([]int) []int { return all }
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
	if s := d.Spans; s != nil && (len(s) < 2 || s[0] != 0 || s[len(s)-1] != n || !slices.IsSorted(s)) {
		return nil, fmt.Errorf("the spans must rise from 0 to %d", n)
	}
	return d, nil
}

// coordinates returns those of a batch, given what Load returned for it.
func (b *batches) coordinates(loaded []int) []int {
	if b.Spans == nil {
		return loaded
	}
	if len(loaded) == len(b.Spans)-1 && len(b.spanned) == len(b.Ridge) {
		return b.spanned
	}
	b.spanned = b.spanned[:0]
	for _, s := range loaded {
		for j := b.Spans[s]; j < b.Spans[s+1]; j++ {
			b.spanned = append(b.spanned, j)
		}
	}
	return b.spanned
}

// atBatch is [Run.AtSample], but for all the terms it evaluates the problem itself.
func (b *batches) atBatch(terms []int, x []float64) *Point {
	if len(terms) >= b.run.Terms() {
		return b.run.f.at(x)
	}
	return b.run.f.atSample(terms, x)
}

func (b *batches) shuffle() {
	b.run.Rand().Shuffle(len(b.order), func(i, j int) { b.order[i], b.order[j] = b.order[j], b.order[i] })
}

// remember keeps the order, since each shuffle starts from the last.
func (b *batches) remember(s *snapshot) {
	keepAll(s, "order", b.order)
	if s.restoring && !slices.Equal(slices.Sorted(slices.Values(b.order)), lists.UpTo(len(b.order))) {
		s.err = fmt.Errorf("its order is not of %d terms", len(b.order))
	}
}

// terms returns batch i. The sizes differ by one at most, since a small last batch would be a noisy one.
func (b *batches) terms(i int) []int {
	size, larger := len(b.order)/b.count, len(b.order)%b.count
	return b.order[i*size+min(i, larger) : (i+1)*size+min(i+1, larger)]
}

// each loads the batches of an epoch in turn, and calls step with its number and what Load returned.
func (b *batches) each(step func(i int, loaded []int)) {
	b.shuffle()
	for i := 0; i < b.count && b.run.f.ready(); i++ {
		b.batch = b.terms(i)
		step(i, b.Load(b.batch))
	}
}

// gradient finds that of the loaded batch, and sees that it is counted.
func (b *batches) gradient(grad, x []float64) {
	switch f := b.run.f; {
	case f.err != nil:
	case b.options.Sparse != nil:
		if f.problem.Meter == nil {
			b.run.Charge(1 / float64(b.count))
		}
		f.fail(b.Gradient(grad, x))
	case allFinite(x): // or else the epoch is lost, and the function need not see it
		at := b.atBatch(b.batch, slices.Clone(x))
		copy(grad, at.Grad)
		if !at.finite() {
			kernel.Scale(math.NaN(), grad)
		}
	}
}

// firstStep returns one over the greatest curvature of a few batches, which is
// more than the whole function's, and the more so the smaller they are.
func (b *batches) firstStep(at *Point) float64 {
	const tried, products = 8, 6
	roots, greatest := lists.Map(b.Scale, math.Sqrt), 0.0
	b.shuffle()
	for i := range min(tried, b.count) {
		hessian := inUnits(b.run.f.hessian(b.atBatch(b.terms(i), at.X)), roots)
		spectrum := b.run.f.extremes(Lanczos{MaxIterations: products, Seed: uint64(i)}, hessian, len(at.X))
		greatest = max(greatest, spectrum.Greatest.Value, -spectrum.Least.Value)
	}
	if step := 1 / greatest; isFinite(step) {
		return step
	}
	return orOne(maxAbs(at.X)) / maxAbs(at.Grad)
}
