package lasso

import "github.com/nadir/nadir/internal/kernel"

// Curvature is the loss's Hessian in each row's scores. With one output, row i
// has H[0][i]. With several it is softmax's: entry (k, c) is H[k][i]·(δₖ_c − P[c][i]).
type Curvature struct {
	H, P [][]float64
	// Constant says that it is the same in every call, so a factor can be kept.
	Constant bool
}

func (c Curvature) rows() int { return len(c.H[0]) }

// Measure returns the variable's column times the rows' slopes, and its own entry in XᵀHX.
func (c Curvature) Measure(v *Variable, slopes []float64) (slope, curvature float64) {
	h, values := c.H[v.Output], v.Column.Values
	switch {
	case c.P != nil:
		p := c.P[v.Output]
		for e, x := range values {
			i := v.Column.Index(e)
			slope, curvature = slope+x*slopes[i], curvature+x*x*h[i]*(1-p[i])
		}
	case v.Column.Dense():
		var buffer [512]float64
		for first := 0; first < len(values); first += len(buffer) {
			x := values[first:min(first+len(buffer), len(values))]
			kernel.Times(buffer[:len(x)], x, h[first:first+len(x)])
			curvature += kernel.Dot(buffer[:len(x)], x)
		}
		slope = kernel.Dot(values, slopes)
	default:
		for e, i := range v.Column.Indices {
			x := values[e]
			slope, curvature = slope+x*slopes[i], curvature+x*x*h[i]
		}
	}
	return slope, curvature
}
