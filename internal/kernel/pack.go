package kernel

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

	var fillAt *float64
	if fill != nil {
		fillAt = &fill[0]
	}
	one, ahead := 1.0, 1+prefetchBytes/(src.Cols*sizeOf[S]())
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
