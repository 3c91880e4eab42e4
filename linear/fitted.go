package linear

import (
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
)

// fitted is the rows, with weights that sum to one, and what the model expects of each.
type fitted struct {
	Data
	family *family.Family
	means  []float64 // width to a row
	width  int
	cases  float64 // that the weights are shared among
	// caseWeights has the weight of each of a row's independent observations, where that of a mean case is 1.
	caseWeights []float64
	clustered   bool
	clusters    []int
}

func (f fitted) contrasts() int { return max(f.width-1, 1) }

// mean is a row's expected target, or its probability of the class of a contrast.
func (f fitted) mean(row, contrast int) float64 {
	return f.means[(row+1)*f.width-f.contrasts()+contrast]
}

// gain returns the slope of a number's mean in its score, and that over its variance.
func (f fitted) gain(mean float64) (slope, perVariance float64) {
	slope, variance := 1.0, 1.0
	switch f.family.Link {
	case family.Log:
		slope = mean
	case family.Share:
		slope = mean * (1 - mean)
	default:
	}
	if law := f.family.Likelihood; law.Varies() {
		variance = law.Variance(mean)
	}
	if slope == variance { // even if both have rounded to zero
		return slope, 1
	}
	return slope, slope / variance
}

// curvature is the loss's expected second derivative in the scores of contrasts a and b.
func (f fitted) curvature(row, a, b int) float64 {
	switch mean := f.mean(row, a); {
	case f.width == 1:
		slope, perVariance := f.gain(mean)
		return slope * perVariance
	case a == b:
		return mean * (1 - mean)
	default:
		return -mean * f.mean(row, b)
	}
}

// slope is the loss's derivative in the score of a contrast.
func (f fitted) slope(row, contrast int) float64 {
	switch mean := f.mean(row, contrast); {
	case f.width == 1:
		_, perVariance := f.gain(mean)
		return (mean - f.Y[row]) * perVariance
	case int(f.Y[row]) == contrast+1:
		return mean - 1
	default:
		return mean
	}
}

// slopeProduct is a term of the gradient's variance, in which a case's weight counts twice.
func (f fitted) slopeProduct(row, a, b int) float64 {
	return f.caseWeights[row] * f.slope(row, a) * f.slope(row, b)
}

// roundingNoise is the mean squared residual that the targets' last two bits could account for.
func (f fitted) roundingNoise() float64 {
	return f.targets().Sum(func(row int) float64 {
		bits := 0x1p-50 * f.Y[row]
		return f.Weights[row] * bits * bits
	})
}

// pearson is the mean of Pearson's squared residuals.
func (f fitted) pearson() float64 {
	return f.targets().Sum(func(row int) float64 {
		residual, variance := f.Y[row]-f.means[row], f.family.Likelihood.Variance(f.means[row])
		if !(variance > 0) {
			return 0
		}
		return f.Weights[row] * residual * residual / variance
	})
}

// sample returns the rows whose factor is above zero, each weighted by it.
func (f fitted) sample(factor func(row int) float64) (s design.Sample) {
	for row, weight := range f.Weights {
		if weight *= factor(row); weight > 0 {
			s.Add(row, weight)
		}
	}
	return s
}
