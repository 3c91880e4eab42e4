package family

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/validate"
)

func TestTheScalarStepSolvesItsEquation(t *testing.T) {
	l := &logisticLoss{common{Targets: Targets{Y: []float64{1}}}}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		z, a, tau := 30*rng.NormFloat64(), -rng.Float64(), math.Pow(10, 12*rng.Float64()-3)
		_, slope := scalarProx(l, 0, z, a, tau, true)
		// The answer's score is within a hundredth of the one that has this slope.
		low, _ := l.derivatives(0, z-tau*(slope-a)-0.011)
		high, _ := l.derivatives(0, z-tau*(slope-a)+0.011)
		if slope < low-1e-15 || slope > high+1e-15 {
			t.Fatalf("from z = %v and a = %v with τ %v, the slope %v is not in [%v, %v]", z, a, tau, slope, low, high)
		}
	}
}

// someRows returns rows whose targets are in a family's domain, with unequal weights and with offsets where it takes them.
func someRows(f *Family, rng *rand.Rand) (t Targets) {
	const rows = 60
	fits := func(y float64) bool {
		return !f.Domain.Excludes(y) && !(f.Link.Classifies() && y > 2) && (f.Link != Log || y >= 0)
	}
	for i := 0; len(t.Y) < rows; i++ {
		if y := []float64{0, 1, 2, 0.3, -1.7, 6}[i%6]; fits(y) {
			t.Y, t.Weights = append(t.Y, y), append(t.Weights, (0.5+float64(len(t.Y)%2))/rows)
			t.Offsets = append(t.Offsets, rng.NormFloat64())
		}
	}
	if f.Link == Multinomial {
		t.Offsets = nil
	}
	return t
}

// oneRow returns a batch of one row, with a copy of its scores.
func oneRow(row int, z []float64) design.Batch {
	return design.Batch{First: row, End: row + 1, Z: kernel.Wrap(1, len(z), slices.Clone(z)), Scratch: [2][]float64{{0}, {0}}}
}

func evaluate(l Loss, row int, z []float64) (value float64, slopes []float64, state design.Mat) {
	b, state := oneRow(row, z), kernel.NewMat[float64](1, len(z))
	return l.Evaluate(b, state), b.Z.Data, state
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol*max(1, math.Abs(want))) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEveryFamilyHasTheDerivativesOfItsLoss(t *testing.T) {
	members := []*Family{Of("tweedie(1)"), Of("tweedie(1.000001)"), Of("tweedie(1.9)"), Of("tweedie(2)"), Of("quantile(0.9)"),
		Of("negbin(0.7)"), Of("negbin(1e-09)")}
	for _, f := range append(members, All...) {
		t.Run(f.Name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(5, 6))
			rows := someRows(f, rng)
			l, err := f.NewLoss(rows, Params{Intercept: true})
			if err != nil {
				t.Fatal(err)
			}
			for row := range rows.Y {
				z := make([]float64, len(l.Baseline().Intercept))
				for k := range z {
					z[k] = rng.NormFloat64()
				}
				checkDerivatives(t, l, row, z, rng.IntN(len(z)))
			}
		})
	}
}

// checkDerivatives compares a row's derivatives along output k with central differences.
func checkDerivatives(t *testing.T, l Loss, row int, z []float64, k int) {
	t.Helper()
	const h, tol = 1e-6, 1e-7
	up, down, unit := slices.Clone(z), slices.Clone(z), make([]float64, len(z))
	up[k], down[k], unit[k] = z[k]+h, z[k]-h, 1
	above, slopesAbove, _ := evaluate(l, row, up)
	below, slopesBelow, _ := evaluate(l, row, down)
	_, slopes, state := evaluate(l, row, z)
	near(t, "slope", slopes[k], (above-below)/(2*h), tol)

	product, diagonal := oneRow(row, unit), oneRow(row, z)
	l.HessianTimes(product, state)
	l.Curvature(diagonal, state)
	for j, got := range product.Z.Data {
		near(t, "Hessian", got, (slopesAbove[j]-slopesBelow[j])/(2*h), tol)
	}
	near(t, "curvature", diagonal.Z.Data[k], product.Z.Data[k], 1e-12)
	if single, ok := l.(differentiable); ok {
		slope, curvature := single.derivatives(row, z[0])
		weight := l.Rows().Weights[row]
		near(t, "the dual step's slope", weight*slope, slopes[0], 1e-12)
		near(t, "the dual step's curvature", weight*curvature, diagonal.Z.Data[0], 1e-12)
	}
	if s, ok := l.(interface{ definition() scalar }); ok {
		_, _, stateAbove := evaluate(l, row, up)
		growth, bounds := math.Log(stateAbove.Data[0]/state.Data[0])/h, s.definition().growth
		near(t, "ℓ‴/ℓ″ within its bounds", growth, min(max(growth, bounds[0]), bounds[1]), 1e-5)
	}
}

func (s scalar) definition() scalar { return s }

func TestPoissonsFastLossIsItsScalarLoss(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	rows := someRows(&poisson, rng)
	fast, err := newPoisson(rows, Params{})
	if err != nil {
		t.Fatal(err)
	}
	plain := &fast.(*poissonLoss).scalarLoss
	for row, y := range rows.Y {
		z := []float64{rng.NormFloat64()}
		checkDerivatives(t, plain, row, z, 0)
		got, _, _ := evaluate(plain, row, z)
		want, _, _ := evaluate(fast, row, z)
		near(t, "value", got, want, 1e-12)

		p := validate.Predictions{Logs: z, Y: []float64{y}}
		byDefault := p.Score(validate.Deviance)[validate.Deviance]
		p.UnitDeviance = poissonScalar.deviance
		near(t, "deviance", p.Score(validate.Deviance)[validate.Deviance], byDefault, 1e-12)
	}
}

func TestANameWithABadParameterIsNoFamily(t *testing.T) {
	for _, name := range []string{"tweedie(3)", "tweedie(NaN)", "tweedie(1.5", "tweedie()", "negbin(-1)", "poisson(1)", "(1)"} {
		if Of(name).NewLoss != nil {
			t.Errorf("%s was taken", name)
		}
	}
}

// Large counts have no noise of their own, so their law is the gamma whose shape is 1/α.
func TestTheNegativeBinomialOfLargeCounts(t *testing.T) {
	const y, shape = 1e14, 2
	for _, excess := range []float64{-3, -0.3, 0.01, 0.3, 3} {
		z := math.Log(y) + excess
		near(t, "the deviance", negbinScalar(shape).deviance(z, y), shape*gamma.Deviance(z, y), 1e-9)
	}
}
