package kernel

import "context"

// Mul sets c = a·b.
func Mul[T Float](c, a, b Mat[T]) {
	require(a.valid() && b.is(a.Cols, b.Cols) && c.is(a.Rows, b.Cols), "Mul")
	switch {
	case active == tierGo || a.empty() || b.empty():
		mulGo(c, a, b)
	case active >= tierAVX2 && sizeOf[T]() == 8 && b.isVector() && c.isVector():
		for i, rows := range chunks(a.Rows, 4*maxCall/a.Cols) {
			matVecAsm(as[float64](&c.Data[i]), as[float64](a.at(i, 0)), a.strideBytes(), rows, a.Cols, as[float64](&b.Data[0]))
		}
	default:
		p := product[T]{c: c, a: a.Data, aRowStep: a.Stride, aColStep: 1, b: b, sign: 1, overwrite: true}
		p.run()
	}
}

// AddMulT adds aᵀ·b to c.
func AddMulT[T Float](c, a, b Mat[T]) {
	require(a.valid() && b.is(a.Rows, b.Cols) && c.is(a.Cols, b.Cols), "AddMulT")
	if fasterTransposed(c, a.Rows) {
		addMulTTransposed(c, a, b)
	} else {
		addMulT(c, a, b, 1)
	}
}

// fasterTransposed reports whether the rows of c leave so many lanes empty that its transpose is quicker to work out.
// Both costs are for a row of c, in multiply-adds of a vector.
func fasterTransposed[T Float](c Mat[T], depth int) bool {
	const broadcast, turning = 0.25, 3 // of loading an element of a, and of adding an element of the transpose to c
	lanes := vectorBytes[active] / sizeOf[T]()
	if active < tierAVX2 || c.Cols < 2 || c.Cols > 2*lanes || c.Rows < 2*lanes {
		return false
	}
	vectors := max(float64(ceilDiv(2*c.Cols, lanes))/2, 1+broadcast)
	return float64(c.Cols)*(float64(depth)/float64(lanes)+turning) < float64(depth)*vectors
}

// addMulTTransposed works out bᵀ·a, a few columns at a time, and adds its transpose to c.
func addMulTTransposed[T Float](c, a, b Mat[T]) {
	var buffer [2048]T
	for first, rows := range chunks(c.Rows, len(buffer)/c.Cols&^63) {
		cT := Wrap(c.Cols, rows, buffer[:])
		columns := a.Slice(0, a.Rows, first, first+rows)
		p := product[T]{c: cT, a: b.Data, aRowStep: 1, aColStep: b.Stride, b: columns, sign: 1, overwrite: true}
		p.run()
		for j := range c.Cols {
			column, at := c.Data[first*c.Stride+j:], 0
			for _, v := range cT.Row(j) {
				column[at] += v
				at += c.Stride
			}
		}
	}
}

// AddMulTStreaming is [AddMulT] for a b of a few long rows that are not in cache.
// It prefetches them, which would slow a product whose operands are at hand.
func AddMulTStreaming[T Float](c, a, b Mat[T]) {
	require(a.valid() && b.is(a.Rows, b.Cols) && c.is(a.Cols, b.Cols), "AddMulTStreaming")
	if active == tierGo || a.empty() || b.empty() {
		addMulTGo(c, a, b, 1)
		return
	}
	p := product[T]{c: c, a: a.Data, aRowStep: 1, aColStep: a.Stride, b: b, sign: 1, streaming: true}
	p.run()
}

// addMulT adds sign·aᵀ·b to c.
func addMulT[T Float](c, a, b Mat[T], sign T) {
	if active == tierGo || a.empty() || b.empty() {
		addMulTGo(c, a, b, sign)
		return
	}
	if c.isVector() { // cᵀ += bᵀ·a runs along the rows of a
		c, a, b = Wrap(1, c.Rows, c.Data), b, a
	}
	p := product[T]{c: c, a: a.Data, aRowStep: 1, aColStep: a.Stride, b: b, sign: sign}
	p.run()
}

// AddGram adds aᵀ·a to the upper triangle of c, and may leave junk below the diagonal.
func AddGram[T Float](c, a Mat[T]) {
	require(a.valid() && c.is(a.Cols, a.Cols), "AddGram")
	addGram(c, a, 1)
}

// AddGramParallel adds sign·aᵀ·a as [AddGram] does, on several threads. If ctx ends, it leaves c unfinished.
func AddGramParallel(ctx context.Context, c, a Mat[float64], sign float64) {
	require(a.valid() && c.is(a.Cols, a.Cols), "AddGramParallel")
	inColumns(ctx, c.Cols, func(from, to int) {
		columns := a.Slice(0, a.Rows, from, to)
		addMulT(c.Slice(0, from, from, to), a.Slice(0, a.Rows, 0, from), columns, sign)
		addGram(c.Slice(from, to, from, to), columns, sign)
	})
}

// columnsPerTask is fixed, so that results do not depend on the number of threads.
const columnsPerTask = 192

// inColumns shares out n columns from the right, where an upper triangle has the most work.
func inColumns(ctx context.Context, n int, task func(from, to int)) {
	ParallelChunks(ctx, n, columnsPerTask, func(from, to int) { task(n-to, n-from) })
}

// addGram adds sign·aᵀ·a to the upper triangle of c.
func addGram[T Float](c, a Mat[T], sign T) {
	if active == tierGo || a.empty() {
		addGramGo(c, a, sign)
		return
	}
	p := product[T]{c: c, a: a.Data, aRowStep: 1, aColStep: a.Stride, b: a, sign: sign, upper: true}
	p.run()
}
