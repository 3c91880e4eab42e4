package lasso

import "github.com/nadir/nadir/internal/kernel"

// Curvature is the loss's Hessian in each row's scores. With one output, row i
// has H[0][i]. With several it is softmax's: entry (k, c) is H[k][i]·(δₖ_c − P[c][i]).
type Curvature struct {
	H, P [][]float64
	// Constant says that it is the same in every call, so a factor can be kept.
	Constant bool
}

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

// A bending is HXd, the change that a step d makes in the rows' slopes. For
// output k it is own[k] − P[k]·total, so that one variable's move touches two vectors and not all.
type bending struct {
	Curvature
	own            [][]float64
	total, scratch []float64
}

func (b *bending) reset(c Curvature) {
	if b.Curvature = c; b.own == nil {
		rows := len(c.H[0])
		for range c.H {
			b.own = append(b.own, make([]float64, rows))
		}
		b.total, b.scratch = make([]float64, rows), make([]float64, rows)
	}
	for _, own := range b.own {
		clear(own)
	}
	clear(b.total)
}

// slope returns the change in v's slope.
func (b *bending) slope(v *Variable) (sum float64) {
	own := b.own[v.Output]
	if b.P == nil {
		return v.Column.Dot(own)
	}
	p, total, values := b.P[v.Output], b.total, v.Column.Values
	if v.Column.Dense() {
		kernel.Times(b.scratch, p, total)
		return kernel.Dot(values, own) - kernel.Dot(values, b.scratch)
	}
	for e, i := range v.Column.Indices {
		sum += values[e] * (own[i] - p[i]*total[i])
	}
	return sum
}

// move accounts for a change in v.
func (b *bending) move(v *Variable, change float64) {
	own, h, total, values := b.own[v.Output], b.H[v.Output], b.total, v.Column.Values
	switch {
	case v.Column.Dense():
		kernel.Times(b.scratch, values, h)
		kernel.Axpy(change, b.scratch, own)
		if b.P != nil {
			kernel.Axpy(change, b.scratch, total)
		}
	case b.P == nil:
		for e, i := range v.Column.Indices {
			own[i] += change * values[e] * h[i]
		}
	default:
		for e, i := range v.Column.Indices {
			bent := change * values[e] * h[i]
			own[i] += bent
			total[i] += bent
		}
	}
}

func (b *bending) add(other *bending) {
	for k, own := range other.own {
		kernel.Axpy(1, own, b.own[k])
	}
	kernel.Axpy(1, other.total, b.total)
}
