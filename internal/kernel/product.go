package kernel

// Mul sets c = a·b.
func Mul(c, a, b Mat[float64]) {
	require(a.valid() && b.is(a.Cols, b.Cols) && c.is(a.Rows, b.Cols), "Mul")
	switch {
	case active == tierGo || a.empty() || b.empty():
		mulGo(c, a, b)
	case active >= tierAVX2 && b.isVector() && c.isVector():
		for i, rows := range chunks(a.Rows, 4*maxCall/a.Cols) {
			matVecAsm(&c.Data[i], a.at(i, 0), a.strideBytes(), rows, a.Cols, &b.Data[0])
		}
	default:
		p := product[float64]{c: c, a: a.Data, aRowStep: a.Stride, aColStep: 1, b: b, sign: 1, overwrite: true}
		p.run()
	}
}

// AddMulT adds aᵀ·b to c.
func AddMulT(c, a, b Mat[float64]) {
	require(a.valid() && b.is(a.Rows, b.Cols) && c.is(a.Cols, b.Cols), "AddMulT")
	addMulT(c, a, b, 1)
}

// addMulT adds sign·aᵀ·b to c.
func addMulT(c, a, b Mat[float64], sign float64) {
	if active == tierGo || a.empty() || b.empty() {
		addMulTGo(c, a, b, sign)
		return
	}
	if c.isVector() { // cᵀ += bᵀ·a runs along the rows of a
		c, a, b = Wrap(1, c.Rows, c.Data), b, a
	}
	p := product[float64]{c: c, a: a.Data, aRowStep: 1, aColStep: a.Stride, b: b, sign: sign}
	p.run()
}

// AddGram adds aᵀ·a to the upper triangle of c, and may leave junk below the diagonal.
func AddGram[T Float](c, a Mat[T]) {
	require(a.valid() && c.is(a.Cols, a.Cols), "AddGram")
	addGram(c, a, 1)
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
