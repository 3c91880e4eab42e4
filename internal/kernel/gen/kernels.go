package main

// A kernel is one assembly function. Its strides count bytes, and its other
// sizes count elements and must be positive.
type kernel struct {
	name, signature string
	element         int // bytes in a lane
	emit            func(m *machine)
}

const (
	rowsSignature = "(z *float64, stride, rows, cols int, perRow *float64)"
	packSignature = "(dst *byte, dstStride int, src *byte, srcStride int, rows *int, count, cols, ahead int, " +
		"fill, shift, scale, factor *float64, factorStride int)"
	inPlaceSignature = "(perRow, perCol *float64, src *byte, srcStride int, rows *int, count, cols int, " +
		"shift, scale *float64, ahead, aheadStep int)"
	stripSignature = "(c *byte, cStride int, a *byte, aRowStride, aColStride int, b *byte, bStride, rows, depth, cols int, " +
		"add bool, sign " // the type of sign follows
	sparseSignature = "(own *float64, ownStride int, indexed *float64, indexedStride, rows, cols int, " +
		"starts, ends *int64, indices *int32, values *float64, lastEntry int)"
	sparseVectorSignature = "(perRow *float64, stride, rows int, starts, ends *int64, indices *int32, values, dense *float64)"
)

var kernels = []kernel{
	{"dot", "(x, y *float64, n int) float64", 8, dot},
	{"axpy", "(a float64, x, y *float64, n int)", 8, axpy},
	{"scale", "(a float64, x *float64, n int)", 8, scale},
	{"times", "(dst, x, y *float64, n int)", 8, times},
	{"excess", "(dst, x, y, unit *float64, n int, weight, margin float64)", 8, excess},
	{"fourDots", "(c *float64, cStride int, vectors *[]float64, b *float64, bStride, rows, cols int)", 8, fourDots},
	{"fourAxpys", "(multiples *float64, vectors *[]float64, y *float64, n int)", 8, fourAxpys},

	{"exp", "(dst, x *float64, n int)", 8, exponential},
	{"log", "(dst, x *float64, n int)", 8, logarithm},
	{"decay", "(dst, t *float64, n int)", 8, expNegAbs},
	{"softplus", "(value, sigmoid, t, decayed *float64, n int)", 8, softplus},

	{"subtractLargest", rowsSignature, 8, subtractLargest},
	{"normalise", rowsSignature, 8, normalise},
	{"scaleRows", rowsSignature, 8, scaleRows},
	{"softmaxTangent", "(z *float64, stride, rows, cols int, perRow, p *float64, pStride int)", 8, softmaxTangent},

	{"pack32From32", packSignature, 8, packer{4, 4}.emit},
	{"pack32From64", packSignature, 8, packer{4, 8}.emit},
	{"pack64From32", packSignature, 8, packer{8, 4}.emit},
	{"pack64From64", packSignature, 8, packer{8, 8}.emit},

	{"mulRows32", inPlaceSignature, 8, inPlace(4, mulRows)},
	{"mulRows64", inPlaceSignature, 8, inPlace(8, mulRows)},
	{"addRows32", inPlaceSignature, 8, inPlace(4, addRows)},
	{"addRows64", inPlaceSignature, 8, inPlace(8, addRows)},
	{"addMoments32", inPlaceSignature, 8, inPlace(4, addMoments)},
	{"addMoments64", inPlaceSignature, 8, inPlace(8, addMoments)},

	{"strip32", stripSignature + "float32)", 4, stripProduct},
	{"strip64", stripSignature + "float64)", 8, stripProduct},
	{"stream32", stripSignature + "float32)", 4, streamProduct},
	{"stream64", stripSignature + "float64)", 8, streamProduct},
	{"matVec", "(c, a *float64, stride, rows, cols int, b *float64)", 8, matVec},

	{"sparseGather", sparseSignature, 8, bySparseRow(sparseGather)},
	{"sparseScatter", sparseSignature, 8, bySparseRow(sparseScatter)},
	{"sparseDots", sparseVectorSignature, 8, sparseDots},
	{"sparseAxpys", sparseVectorSignature, 8, sparseAxpys},

	{"adam", "(x, grad, first, second *float64, n int, gain, ridge, floor, forget1, forget2, rate, tiny float64)", 8, adam},
	{"narrow", "(dst *float32, x *float64, n int, flush float64)", 8, toFloat32},
	{"addWide", "(sum *float64, x *float32, n int)", 8, addToFloat64},
	{"add32", "(sum, x *float32, n int)", 4, add32},
	{"rectify32", "(x *float32, n int)", 4, rectify32},
	{"logistic32", "(x *float32, n int, k, drop float32)", 4, logistic32},
	{"gate32", "(dst, u, a *float32, n int)", 4, gate32},

	{"peak", "(operations int)", 8, peak},
}
