package kernel

// Mul sets c = a·b.
func Mul(c, a, b Mat[float64]) {
	require(a.valid() && b.is(a.Cols, b.Cols) && c.is(a.Rows, b.Cols), "Mul")
	mulGo(c, a, b)
}

// AddMulT adds aᵀ·b to c.
func AddMulT(c, a, b Mat[float64]) {
	require(a.valid() && b.is(a.Rows, b.Cols) && c.is(a.Cols, b.Cols), "AddMulT")
	addMulTGo(c, a, b)
}

// AddGram adds aᵀ·a to the upper triangle of c, and may leave junk below the diagonal.
func AddGram[T Float](c, a Mat[T]) {
	require(a.valid() && c.is(a.Cols, a.Cols), "AddGram")
	addGramGo(c, a)
}
