package kernel

import "unsafe"

// prefetchBytes is how far Pack reads ahead: about what memory delivers in the time it takes to answer.
const prefetchBytes = 1536

// Pack gathers and standardises rows, with the arithmetic in float64:
//
//	dst[i,j] = (src[rows[i],j] - shift[j]) · scale[j] · factor[i]
//
// Unless fill is nil, fill[j] stands in for a NaN in src. A nil factor means 1.
func Pack[T, S Float](dst Mat[T], src Mat[S], rows []int, fill, shift, scale, factor []float64) {
	require(src.valid() && src.has(rows) && dst.is(len(rows), src.Cols) && len(shift) == src.Cols && len(scale) == src.Cols &&
		(fill == nil || len(fill) == src.Cols) && (factor == nil || len(factor) == len(rows)), "Pack")
	if active < tierAVX2 || dst.empty() {
		packGo(dst, src, rows, fill, shift, scale, factor)
		return
	}

	fillAt, one, ahead := unsafe.SliceData(fill), 1.0, 1+prefetchBytes/(src.Cols*sizeOf[S]())
	for i, n := range chunks(len(rows), maxCall/src.Cols) {
		factorAt, factorStride := &one, 0
		if factor != nil {
			factorAt, factorStride = &factor[i], 8
		}
		to, from := untyped(dst.at(i, 0)), untyped(src.at(0, 0))
		toStride, fromStride := dst.strideBytes(), src.strideBytes()
		switch [2]int{sizeOf[T](), sizeOf[S]()} {
		case [2]int{4, 4}:
			pack32From32Asm(to, toStride, from, fromStride, &rows[i], n, src.Cols, ahead, fillAt, &shift[0], &scale[0], factorAt, factorStride)
		case [2]int{4, 8}:
			pack32From64Asm(to, toStride, from, fromStride, &rows[i], n, src.Cols, ahead, fillAt, &shift[0], &scale[0], factorAt, factorStride)
		case [2]int{8, 4}:
			pack64From32Asm(to, toStride, from, fromStride, &rows[i], n, src.Cols, ahead, fillAt, &shift[0], &scale[0], factorAt, factorStride)
		case [2]int{8, 8}:
			pack64From64Asm(to, toStride, from, fromStride, &rows[i], n, src.Cols, ahead, fillAt, &shift[0], &scale[0], factorAt, factorStride)
		}
	}
}

// InPlace is the matrix that [Pack] would write, with entries
//
//	(Src[Rows[i],j] - Shift[j]) · Scale[j]
//
// for products with a vector, which are too cheap to repay the copy.
//
// A pass calls Mul and then AddMulT on one block of rows after another. Each
// prefetches half a block, so that memory is kept busy during both. That pays
// only where [InPlace.Streams] holds.
type InPlace[S Float] struct {
	Src          Mat[S]
	Rows         []int
	Shift, Scale []float64
}

// Streams reports whether the rows seem to ascend with few gaps, as a fold's do.
func (a InPlace[S]) Streams() bool {
	n := len(a.Rows)
	return n > 0 && n <= a.span() && a.span() <= 2*n
}

func (a InPlace[S]) span() int { return a.Rows[len(a.Rows)-1] - a.Rows[0] + 1 }

// Mul sets c = a·b.
func (a InPlace[S]) Mul(c, b []float64) {
	require(a.is(len(c), len(b)), "InPlace.Mul")
	if active < tierAVX2 || len(c) == 0 || len(b) == 0 {
		mulInPlaceGo(c, a, b)
		return
	}
	a.run(c, b, multiply)
}

// AddMulT adds aᵀ·b to c.
func (a InPlace[S]) AddMulT(c, b []float64) {
	require(a.is(len(b), len(c)), "InPlace.AddMulT")
	if active < tierAVX2 || len(c) == 0 || len(b) == 0 {
		addMulTInPlaceGo(c, a, b)
		return
	}
	a.run(b, c, transpose)
}

// AddMoments adds aᵀ·weights to the first half of c, and the same of the entries' squares to the second. It leaves out Scale.
func (a InPlace[S]) AddMoments(c, weights []float64) {
	require(a.is(len(weights), len(c)/2), "InPlace.AddMoments")
	if active < tierAVX2 || len(c) == 0 || len(weights) == 0 {
		addMomentsInPlaceGo(c, a, weights)
		return
	}
	a.run(weights, c, moments)
}

type inPlaceStage int

const (
	multiply inPlaceStage = iota
	transpose
	moments
)

func (a InPlace[S]) is(rows, cols int) bool {
	return a.Src.is(a.Src.Rows, cols) && a.Src.has(a.Rows) && len(a.Rows) == rows && len(a.Shift) == cols && len(a.Scale) == cols
}

func (a InPlace[S]) run(perRow, perCol []float64, stage inPlaceStage) {
	const cacheLine = 64
	src, stride, cols := untyped(a.Src.at(0, 0)), a.Src.strideBytes(), a.Src.Cols
	block, step := a.span()*stride, cacheLine*a.span()/len(a.Rows)
	start := a.Rows[0]*stride + block*5/8 // so that Mul's prefetches end an eighth of the way into the next block
	if stage != multiply {
		start += block / 2
	}
	for i, n := range chunks(len(a.Rows), max(4, maxCall/cols&^3)) {
		ahead := start + block/2*i/len(a.Rows)
		switch single := sizeOf[S]() == 4; {
		case stage == moments && single:
			addMoments32Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, 2*step)
		case stage == moments:
			addMoments64Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, 2*step)
		case stage == transpose && single:
			addRows32Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, step)
		case stage == transpose:
			addRows64Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, step)
		case single:
			mulRows32Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, step)
		default:
			mulRows64Asm(&perRow[i], &perCol[0], src, stride, &a.Rows[i], n, cols, &a.Shift[0], &a.Scale[0], ahead, step)
		}
	}
}
