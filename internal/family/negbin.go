package family

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/nadir/nadir/internal/lists"
)

// negbin is the negative binomial, for counts whose variance is μ + αμ². With a dispersion α of 0 it is Poisson's law.
var negbin = Parameter{
	Name: "dispersion", Estimate: likeliestDispersion, Fitted: true, member: negbinOf,
	takes: func(alpha float64) bool { return alpha >= 0 && alpha <= mostDispersion },
}.at(0)

const mostDispersion = 1e8

func negbinOf(alpha float64) Family {
	f, law := poisson, *poisson.Likelihood
	f.Name, f.Title, f.Likelihood, law.Law = "negbin", "Negative binomial regression", &law, ""
	f.Domain.Rule, f.Domain.Noun = "counts cannot be negative", "a count"
	if alpha == 0 {
		f.Deviance = poissonScalar.deviance
		return f
	}
	s := negbinScalar(1 / alpha)
	f.NewLoss, f.Deviance = func(t Targets, _ Params) (Loss, error) { return s.newLoss(t) }, s.deviance
	law.Variance, law.Deviation = func(mean float64) float64 { return mean + alpha*mean*mean }, "standard deviation"
	law.Log = func(t Targets, cases, loss float64) float64 { return cases * (negbinSaturated(t, 1/alpha) - loss) }
	return f
}

// negbinScalar is (y + θ)·log((μ + θ)/(y + θ)) − y·log(μ/y), where θ is 1/α.
func negbinScalar(theta float64) scalar {
	return scalar{growth: [2]float64{-1, 1}, at: func(z, y float64) (value, slope, curvature float64) {
		mean, excess := math.Exp(z), z-math.Log(y)
		miss := mean - y
		if math.Abs(excess) < 0.1 { // the miss would cancel
			miss = y * math.Expm1(excess)
		}
		rise := math.Log1p(miss / (y + theta))
		if rise < -0.5 {
			rise = math.Log((mean + theta) / (y + theta))
		}
		value = theta * rise
		if change := -miss / mean * theta / (y + theta); y > 0 && math.Abs(change) < 0.5 { // large counts' logarithms would cancel
			value += y * math.Log1p(change)
		} else if y > 0 {
			value += y * (rise - excess)
		}
		share := theta / (mean + theta)
		return value, miss * share, mean * share * (y + theta) / (mean + theta)
	}}
}

// negbinSaturated is the mean log-likelihood if every row's mean is its own target.
func negbinSaturated(t Targets, theta float64) float64 {
	return t.Sum(func(row int) float64 {
		y := t.Y[row]
		if y == 0 {
			return 0
		}
		ways := logGamma(y+theta) - logGamma(theta) - logGamma(y+1)
		return t.Weights[row] * (ways - y*math.Log1p(theta/y) - theta*math.Log1p(y/theta))
	})
}

// likeliestDispersion is 0 if the counts vary no more than Poisson's law allows. Otherwise it finds where the
// likelihood's slope in log α is zero.
func likeliestDispersion(t Targets, scores []float64, guess float64) float64 {
	means := lists.Map(scores, math.Exp)
	excess := t.Sum(func(i int) float64 { return t.Weights[i] * ((t.Y[i]-means[i])*(t.Y[i]-means[i]) - t.Y[i]) })
	if !(excess > 0) {
		return 0
	}
	if guess == 0 {
		guess = excess / t.Sum(func(i int) float64 { return t.Weights[i] * means[i] * means[i] }) // by moments
	}
	slope := func(logAlpha float64) float64 {
		theta := math.Exp(-logAlpha)
		return -theta * t.Sum(func(i int) float64 {
			y, mean := t.Y[i], means[i]
			return t.Weights[i] * (digammaRise(theta, y) - math.Log1p(mean/theta) + (mean-y)/(mean+theta))
		})
	}
	limit := math.Log(mostDispersion)
	return min(math.Exp(fallingRoot(slope, min(max(math.Log(guess), -limit), limit), limit)), mostDispersion)
}

// digammaRise is ψ(θ + y) − ψ(θ). For a small count that is a short sum, which does not cancel.
func digammaRise(theta, y float64) (sum float64) {
	const small = 50
	if y > small || y != math.Trunc(y) {
		return mathext.Digamma(theta+y) - mathext.Digamma(theta)
	}
	for j := range int(y) {
		sum += 1 / (theta + float64(j))
	}
	return sum
}

// fallingRoot finds where a falling function crosses zero, within ±limit. It steps from a until it has
// a bracket, and then takes the Illinois method's secants.
func fallingRoot(f func(float64) float64, a, limit float64) float64 {
	const closeEnough, mostSecants = 1e-10, 100
	fa := f(a)
	b, fb := a, fa
	for step := math.Copysign(0.1, fa); fa*fb > 0; step *= 4 {
		if b*math.Copysign(1, step) >= limit {
			return b
		}
		a, fa, b = b, fb, min(max(b+step, -limit), limit)
		fb = f(b)
	}
	for tries := 0; tries < mostSecants && fb != 0 && math.Abs(b-a) > closeEnough; tries++ {
		next := b - fb*(b-a)/(fb-fa)
		value := f(next)
		if fa /= 2; value*fb < 0 {
			a, fa = b, fb
		}
		b, fb = next, value
	}
	return b
}
