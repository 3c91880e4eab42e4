package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A ridgeLogistic is a mean of log(1 + exp(−aᵢ·x)), plus a ridge, on rows that are mostly zeros.
type ridgeLogistic struct {
	rows  [][]float64
	ridge float64
}

func newRidgeLogistic(terms, n int, density float64) ridgeLogistic {
	random, l := seeded(7), ridgeLogistic{ridge: 0.05}
	for range terms {
		row := make([]float64, n)
		for j := range row {
			if random.Float64() < density {
				row[j] = random.NormFloat64() + 0.3
			}
		}
		l.rows = append(l.rows, row)
	}
	return l
}

func (l ridgeLogistic) start() []float64 { return slices.Repeat([]float64{0.25}, len(l.rows[0])) }

func (l ridgeLogistic) problem() Problem {
	p := l.sample(lists.UpTo(len(l.rows)))
	p.Terms, p.Sample = len(l.rows), l.sample
	return p
}

// combine sets dst to the mean of the rows times their factors, and returns their variance.
func (l ridgeLogistic) combine(dst []float64, terms []int, factor func(row []float64) float64) float64 {
	clear(dst)
	squares := 0.0
	for _, i := range terms {
		f := factor(l.rows[i])
		kernel.Axpy(f/float64(len(terms)), l.rows[i], dst)
		squares += f * f * kernel.Dot(l.rows[i], l.rows[i]) / float64(len(terms))
	}
	return squares - kernel.Dot(dst, dst)
}

func (l ridgeLogistic) sample(terms []int) Problem {
	return Problem{At: func(_ context.Context, x []float64) (*Point, error) {
		wrong := func(row []float64) float64 { return 1 / (1 + math.Exp(kernel.Dot(row, x))) }
		hessianProduct := func(dst, v []float64) float64 {
			return l.combine(dst, terms, func(row []float64) float64 { return wrong(row) * (1 - wrong(row)) * kernel.Dot(row, v) })
		}
		at := &Point{F: l.ridge / 2 * kernel.Dot(x, x), Grad: make([]float64, len(x))}
		variance := l.combine(at.Grad, terms, func(row []float64) float64 {
			at.F += math.Log1p(math.Exp(-kernel.Dot(row, x))) / float64(len(terms))
			return -wrong(row)
		})
		kernel.Axpy(l.ridge, x, at.Grad)
		at.Hessian = func(dst, v []float64) error {
			hessianProduct(dst, v)
			kernel.Axpy(l.ridge, v, dst)
			return nil
		}
		at.GradVariance = func() (float64, error) { return variance, nil }
		at.HessianVariance = func(v []float64) (float64, error) { return hessianProduct(make([]float64, len(v)), v), nil }
		at.Gap = func(float64) (float64, error) { return kernel.Dot(at.Grad, at.Grad) / (2 * l.ridge), nil }
		return at, nil
	}}
}

// sparse hides from the method all that lies outside a batch's coordinates.
func (l ridgeLogistic) sparse(context.Context) (*SparseTerms, error) {
	var batch, coordinates []int
	n := len(l.rows[0])
	return &SparseTerms{
		Ridge: slices.Repeat([]float64{l.ridge}, n),
		Load: func(terms []int) []int {
			batch = terms
			coordinates = slices.DeleteFunc(lists.UpTo(n), func(j int) bool {
				return !slices.ContainsFunc(terms, func(i int) bool { return l.rows[i][j] != 0 })
			})
			return coordinates
		},
		Gradient: func(grad, x []float64) error {
			full := make([]float64, n)
			l.combine(full, batch, func(row []float64) float64 { return -1 / (1 + math.Exp(kernel.Dot(row, x))) })
			kernel.Scale(math.NaN(), grad)
			for _, j := range coordinates {
				grad[j] = full[j]
			}
			return nil
		},
	}, nil
}

func (l ridgeLogistic) run(t *testing.T, p Problem, m Method, s Settings, want Status) Result {
	t.Helper()
	result, err := Minimize(t.Context(), p, l.start(), m, s)
	if result.Status != want {
		t.Fatalf("%s, want %s: %s (%v)", result.Status, want, result.Reason, err)
	}
	return result
}

// watched returns the problem, and the samples that have been taken of it.
func (l ridgeLogistic) watched() (Problem, *[][]int) {
	p, samples := l.problem(), new([][]int)
	p.Sample = func(terms []int) Problem {
		*samples = append(*samples, slices.Clone(terms))
		return l.sample(terms)
	}
	return p, samples
}

func TestSubsampledNewtonConvergesForAnySampleAndAnyCGSteps(t *testing.T) {
	l := newRidgeLogistic(400, 5, 1)
	for _, size := range []float64{1, 4, 20, 80, 400} {
		for _, steps := range []int{1, 2, 10} {
			t.Run(fmt.Sprintf("%g terms, %d steps", size, steps), func(t *testing.T) {
				sampling := Sampling{Share: size / 400, CGSteps: steps}
				l.run(t, l.problem(), SubsampledLBFGS{Sampling: sampling}, Settings{}, Converged)

				// An iteration that takes the unit step evaluates the whole function once.
				p, evaluations, unit := l.problem(), 0, 0
				whole := p.At
				p.At = func(ctx context.Context, x []float64) (*Point, error) {
					evaluations++
					return whole(ctx, x)
				}
				result := l.run(t, p, SubsampledNewton{sampling}, Settings{Trace: func(r Result) {
					if r.Iterations > 0 && evaluations == 1 {
						unit++
					}
					evaluations = 0
				}}, Converged)
				// A sample must have several terms for each variable to know the step's length.
				if size >= 80 && 10*unit < 9*result.Iterations || size >= 20 && 2*unit <= result.Iterations {
					t.Errorf("only %d of %d steps were unit steps", unit, result.Iterations)
				}
			})
		}
	}
}

func TestTheVarianceStopSavesProducts(t *testing.T) {
	l := newRidgeLogistic(1000, 20, 1)
	perStep := func(stop bool) float64 {
		result := l.run(t, l.problem(), SubsampledNewton{Sampling{Share: 0.1, CGSteps: 50, VarianceStop: stop}}, Settings{}, Converged)
		return float64(result.HessianProducts) / float64(result.Iterations)
	}
	if with, without := perStep(true), perStep(false); with > without/2 {
		t.Errorf("%.1f products a step with the stop, and %.1f without", with, without)
	}
}

func TestTheGradientsSampleGrowsToTheWhole(t *testing.T) {
	l := newRidgeLogistic(3000, 5, 1)
	p, samples := l.watched()
	l.run(t, p, DynamicNewton{Sampling: Sampling{Share: 1}, FirstSize: 20}, Settings{}, Converged)
	var sizes []int
	for _, terms := range *samples {
		sizes = append(sizes, len(terms))
	}
	if sizes = slices.Compact(sizes); sizes[0] != 20 || len(sizes) < 3 || !slices.IsSorted(sizes) {
		t.Errorf("the samples had %v terms", sizes)
	}
}

func TestAnEpochTakesEachTermOnce(t *testing.T) {
	l := newRidgeLogistic(103, 3, 1)
	p, samples := l.watched()
	result := l.run(t, p, SGD{Batching: Batching{Step: 0.1, BatchSize: 10, Epochs: 2}}, Settings{}, Stopped)
	first, second := slices.Concat((*samples)[:11]...), slices.Concat((*samples)[11:]...)
	if slices.Equal(first, second) {
		t.Error("both epochs had the same order")
	}
	for _, epoch := range [][]int{first, second} {
		if slices.Sort(epoch); !slices.Equal(epoch, lists.UpTo(103)) {
			t.Errorf("an epoch took the terms %v", epoch)
		}
	}
	if math.Abs(result.Passes-3) > 1e-9 {
		t.Errorf("the start and two epochs took %v passes", result.Passes)
	}
}

func TestSchedulesAndAveragingQuietTheNoise(t *testing.T) {
	l := newRidgeLogistic(200, 5, 1)
	lowest := l.run(t, l.problem(), nil, Settings{}, Converged).F
	excess := func(m SGD) (last float64) {
		m.Batching = Batching{Step: 0.3, BatchSize: 4, Epochs: 40}
		l.run(t, l.problem(), m, Settings{Trace: func(r Result) { last = r.F - lowest }}, Stopped)
		return last
	}
	noise := excess(SGD{Schedule: Constant})
	for _, m := range []SGD{{}, {Schedule: Inverse}, {Schedule: InverseSqrt}, {Schedule: Constant, Average: true}} {
		if got := excess(m); got > noise/10 {
			t.Errorf("%q, averaged %v: %.2g above the minimum, against %.2g for a constant step", m.Schedule, m.Average, got, noise)
		}
	}
}

func TestLazyStepsAreThoseOfEveryCoordinate(t *testing.T) {
	l := newRidgeLogistic(60, 30, 0.05)
	eager := func(ctx context.Context) (*SparseTerms, error) {
		terms, err := l.sparse(ctx)
		load, gradient := terms.Load, terms.Gradient
		terms.Load = func(batch []int) []int {
			load(batch)
			return lists.UpTo(30)
		}
		terms.Gradient = func(grad, x []float64) error {
			err := gradient(grad, x)
			for j, g := range grad {
				if math.IsNaN(g) {
					grad[j] = 0
				}
			}
			return err
		}
		return terms, err
	}
	for name, method := range map[string]func(Batching) Method{
		"sgd":      func(b Batching) Method { return SGD{Batching: b} },
		"averaged": func(b Batching) Method { return SGD{Batching: b, Average: true} },
		"svrg":     func(b Batching) Method { return SVRG{b} },
	} {
		b := Batching{Step: 0.3, BatchSize: 2, Epochs: 3, Sparse: l.sparse}
		lazy := l.run(t, l.problem(), method(b), Settings{}, Stopped)
		b.Sparse = eager
		if apart := maxAbs(difference(lazy.X, l.run(t, l.problem(), method(b), Settings{}, Stopped).X)); !(apart < 1e-12) || slices.Equal(lazy.X, l.start()) {
			t.Errorf("%s: the answers are %g apart", name, apart)
		}
	}
}

func TestMiniBatchMethodsNeedNoTuningInAnyUnits(t *testing.T) {
	l := newRidgeLogistic(100, 10, 0.2)
	lowest := l.run(t, l.problem(), nil, Settings{}, Converged).F
	times := func(unit float64, p Problem) Problem {
		return Problem{At: func(ctx context.Context, x []float64) (*Point, error) {
			at, err := p.At(ctx, x)
			return &Point{F: unit * at.F, Grad: scaled(unit, at.Grad)}, err
		}}
	}
	for _, name := range []string{"sgd", "adam", "svrg"} {
		check := func(p Problem, unit float64, b Batching) {
			b.BatchSize, b.Epochs = 4, 40
			method, _ := Named(name, Tuning{Batching: b})
			if result, err := Minimize(t.Context(), p, l.start(), method, Settings{}); err != nil || result.F/unit > lowest*1.001 {
				t.Errorf("%s in units of %g, sparse %v: %v, want %v (%v)", name, unit, b.Sparse != nil, result.F/unit, lowest, err)
			}
		}
		check(l.problem(), 1, Batching{Sparse: l.sparse})
		for _, unit := range []float64{1e-20, 1e20} {
			p := times(unit, l.problem())
			p.Terms, p.Sample = len(l.rows), func(terms []int) Problem { return times(unit, l.sample(terms)) }
			check(p, unit, Batching{})
		}
	}
}

func TestALongStepDivergesInANamedEpoch(t *testing.T) {
	l := newRidgeLogistic(100, 3, 1)
	b := Batching{Step: 1000, BatchSize: 4}
	for _, m := range []Method{SGD{Batching: b}, SVRG{b}} {
		result, err := Minimize(t.Context(), l.problem(), l.start(), m, Settings{})
		if result.Status != Diverged || !errors.Is(err, ErrNotConverged) || !strings.Contains(result.Reason, "epoch 1;") {
			t.Errorf("%T: %s: %v", m, result.Status, err)
		}
	}
}

func TestSampledMethodsRefuseBadParameters(t *testing.T) {
	l := newRidgeLogistic(10, 2, 1)
	for _, m := range []Method{
		SGD{Batching: Batching{Step: math.NaN()}}, SGD{Schedule: "weekly"}, SVRG{Batching{BatchSize: -1}}, Adam{Beta2: 1},
		SubsampledNewton{Sampling{Share: 2}}, SubsampledLBFGS{Memory: -1}, DynamicNewton{Theta: 1},
	} {
		l.run(t, l.problem(), m, Settings{}, Failed)
	}
}
