package gram

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
)

// A hessian is an estimate of the loss's Hessian in a working set of coefficients.
type hessian struct {
	design.Mat
	ids   []int // the working set, in order
	exact bool

	loss   float64 // where it was formed
	credit float64 // the passes that forming it cost, less those that have been spent on correcting steps since
}

// workingSet lists the coefficients that are not zero, or may soon leave it. With one output they are few enough to take all.
func workingSet(o *glm.Objective, at point) []int {
	const nearly = 0.7 // of the penalty, which lasts for a step or two of a path
	if o.Outputs == 1 {
		return lists.UpTo(o.Variables())
	}
	return o.Candidates(nearly, at.x, at.grad)
}

// serves reports whether the estimate is still good for a step from a point. Curvature fades as the loss does.
func (h *hessian) serves(o *glm.Objective, at point) bool {
	const faded = 0.75
	outside := func(id int) bool {
		_, found := slices.BinarySearch(h.ids, id)
		return !found
	}
	return h.exact || at.loss >= faded*h.loss && h.credit > 0 && !slices.ContainsFunc(o.Candidates(1, at.x, at.grad), outside)
}

func formHessian(ctx context.Context, p *glm.Point, ids []int) *hessian {
	h := &hessian{Mat: kernel.NewMat[float64](len(ids), len(ids)), ids: ids, exact: p.Base.Quadratic, loss: p.F}
	before := p.Design.Work(p.Outputs)
	damping := 1e-5 * p.Base.Curvature * p.F / p.Base.Size // rows that are predicted with certainty would let a score run any distance
	switch {
	case h.exact:
		h.Mat = p.Design.Gram(ctx, design.EveryRow(p.Weights), false)
	case p.Outputs == 1:
		curvatures := p.PerRow(1, p.Loss.Curvature)
		kernel.Axpy(damping, p.Weights, curvatures) // on the diagonal, it would hide the difference of two like columns
		h.Mat = p.Design.Gram(ctx, design.EveryRow(curvatures), false)
	default:
		h.addPairs(ctx, p)
		for i := range h.Rows {
			h.Row(i)[i] += damping
		}
	}
	h.credit = p.Design.Work(p.Outputs) - before + 1
	for i := range h.Rows {
		row := h.Row(i)
		for j := range i {
			row[j] = h.Data[j*h.Stride+i]
		}
	}
	return h
}

// addPairs fills the upper triangle for softmax. A row's curvature is a sum over the pairs of classes,
//
//	Σ pₖ·p_c·(eₖ − e_c)(eₖ − e_c)ᵀ,
//
// of which few terms matter. So each pair takes a sample of the rows, in proportion to their terms.
func (h *hessian) addPairs(ctx context.Context, p *glm.Point) {
	const pairsPerRow = 3 // at most, on average
	classes, probabilities := p.Outputs, p.State()
	places := make([][]int, classes) // of each class's coefficients
	for at, id := range h.ids {
		places[id%classes] = append(places[id%classes], at)
	}
	total := 0.0
	for i, weight := range p.Weights {
		row := probabilities[i*classes:][:classes]
		total += weight * (1 - kernel.Dot(row, row)) / 2
	}
	certain := max(total/pairsPerRow/float64(len(p.Weights)), math.SmallestNonzeroFloat64) // a term this large is always taken
	for k := range classes {
		for c := 0; c < k && ctx.Err() == nil; c++ {
			var sample design.Sample
			due := 0.5
			for i, weight := range p.Weights {
				term := weight * probabilities[i*classes+k] * probabilities[i*classes+c]
				if due += min(term/certain, 1); due >= 1 {
					sample.Add(i, max(term, certain))
					due--
				}
			}
			gram := p.Design.Gram(ctx, sample, true)
			h.addBlock(gram, places[k], places[k], classes, 1)
			h.addBlock(gram, places[c], places[c], classes, 1)
			h.addBlock(gram, places[k], places[c], classes, -1)
			h.addBlock(gram, places[c], places[k], classes, -1)
		}
	}
}

// addBlock adds a multiple of the columns' Gram matrix to some places, above the diagonal.
func (h *hessian) addBlock(gram design.Mat, rows, cols []int, classes int, sign float64) {
	features := lists.Map(cols, func(at int) int { return h.ids[at] / classes })
	for _, i := range rows {
		dst, src := h.Row(i), gram.Row(h.ids[i]/classes)
		first, _ := slices.BinarySearch(cols, i)
		for at := first; at < len(cols); at++ {
			dst[cols[at]] += sign * src[features[at]]
		}
	}
}

func (h *hessian) times(v []float64) []float64 {
	product := kernel.Zeros(len(v))
	for i, multiple := range v {
		if multiple != 0 {
			kernel.Axpy(multiple, h.Row(i), product)
		}
	}
	return product
}

// learn makes the BFGS update for the secant between two points. A correction is a step that a better estimate might have saved.
func (h *hessian) learn(from, to point, correction bool) {
	if h.exact {
		return
	}
	if correction {
		h.credit--
	}
	s := lists.Map(h.ids, func(id int) float64 { return to.x[id] - from.x[id] })
	y := lists.Map(h.ids, func(id int) float64 { return to.grad[id] - from.grad[id] })
	hs := h.times(s)
	sy, shs := kernel.Dot(s, y), kernel.Dot(s, hs)
	if !(shs > 0 && sy > 1e-3*shs) { // along a flat or straight stretch, the update would leave the matrix all but singular
		h.credit = 0
		return
	}
	for i := range h.Rows {
		kernel.Axpy(y[i]/sy, y, h.Row(i))
		kernel.Axpy(-hs[i]/shs, hs, h.Row(i))
	}
}
